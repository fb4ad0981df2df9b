/* Wavefront OBJ. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "io/mesh/draft.h"

/* A corner is v, v/vt, v//vn or v/vt/vn. A negative v counts back from the latest vertex. */
static void read_face(draft *d, int32_t group)
{
    for (scan_word word = scan_next(&d->in); word.length; word = scan_next(&d->in)) {
        const char *slash = memchr(word.text + 1, '/', word.length - 1);
        word.length = slash ? (size_t)(slash - word.text) : word.length;
        const int64_t number = scan_word_integer(&d->in, word);
        draft_add_corner(d, number, number < 0 ? -d->vertex_count : 1);
    }
    draft_close_polygon(d, group);
}

/* A group within an object is "object/group", since two objects may use one name. */
static int32_t group_within(draft *d, int32_t object, scan_word name)
{
    if (!name.length || scan_is(name, "default") || scan_is(name, "(null)") || scan_is(name, "off"))
        return object;
    if (object == SOUP_NO_GROUP || scan_is(name, d->names[object]))
        return draft_find_group(d, name);
    char path[2 * MESH_NAME_SIZE + 1] = "";
    (void)snprintf(path, sizeof path, "%s/%.*s", d->names[object],
                   (int)hx_min((int64_t)name.length, MESH_NAME_SIZE), name.text);
    return draft_find_group(d, (scan_word){path, strlen(path)});
}

void draft_read_obj(draft *d)
{
    scanner *in = &d->in;
    in->by_line = in->comments = true;
    int32_t object = SOUP_NO_GROUP;
    int32_t group = SOUP_NO_GROUP;
    while (scan_find_content(in)) {
        const scan_word keyword = scan_next(in);
        if (scan_is(keyword, "v"))
            draft_scan_vertex(d, SCAN_DOUBLE);
        else if (scan_is(keyword, "f"))
            read_face(d, group);
        else if (scan_is(keyword, "o"))
            group = object = draft_find_group(d, scan_rest(in));
        else if (scan_is(keyword, "g"))
            group = group_within(d, object, scan_rest(in));
        else if (scan_is(keyword, "surf"))
            scan_fail(in, "free-form surfaces are not read: export the model as polygons");
        else if (!isalpha((unsigned char)keyword.text[0]) ||
                 (keyword.length > 1 && strchr("vVfFoOgG", keyword.text[0]) &&
                  !isalpha((unsigned char)keyword.text[1])))
            scan_reject(in, "a statement such as v or f", keyword);
        while (scan_next(in).length)
            continue;
    }
}
