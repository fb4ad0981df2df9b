/* Geomview's OFF, as text. Colors, normals and texture coordinates are skipped.
 *
 * The format lets lines break anywhere, but many writers add values that their header does not
 * announce, which only the end of a line sets apart. So each layout is tried until one fits. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "io/mesh/draft.h"

enum { KEYWORD_LENGTH = 3, VERTEX_BYTES = 6, FACE_BYTES = 4 };

/* The length of the [ST][C][N]OFF that starts the word, or 0. Some writers join a count to it. */
static size_t keyword_length(scan_word word)
{
    size_t prefix = 0;
    while (prefix < word.length && strchr("STCNstcn", word.text[prefix]))
        prefix++;
    const bool found = word.length - prefix >= KEYWORD_LENGTH &&
                       scan_is((scan_word){word.text + prefix, KEYWORD_LENGTH}, "OFF");
    return found ? prefix + KEYWORD_LENGTH : 0;
}

bool draft_is_off_keyword(scan_word word)
{
    return word.length && keyword_length(word) == word.length;
}

typedef struct {
    bool vertex_lines, face_lines; /* the rest of its line belongs to each */
    int color_values;              /* of a vertex, if the keyword gives it a color */
} layout;

static const layout LAYOUTS[] = {
    {true, true, 0}, {false, true, 4}, {false, false, 4}, {false, true, 3}, {false, false, 3}};

/* The values that the keyword promises after each vertex's coordinates. */
static int extra_values(scan_word keyword, const layout *form)
{
    int count = 0;
    for (size_t i = 0; i + KEYWORD_LENGTH < keyword.length; i++) {
        const int letter = toupper((unsigned char)keyword.text[i]);
        count += letter == 'C' ? form->color_values : letter == 'N' ? 3 : 1;
    }
    return count;
}

static void end_item(scanner *in, bool has_line, int extras)
{
    if (has_line)
        scan_skip_line(in);
    else
        scan_skip_values(in, SCAN_DOUBLE, extras);
    scan_find_content(in);
}

static void read_face(draft *d)
{
    scanner *in = &d->in;
    const int64_t corners = scan_integer(in, SCAN_INT);
    if (corners == 1 || corners == 2) {
        scan_skip_values(in, SCAN_INT, corners);
        return;
    }
    for (int64_t c = 0; c < corners && scan_ok(in); c++)
        draft_add_corner(d, scan_integer(in, SCAN_INT), 0);
    draft_close_polygon(d, SOUP_NO_GROUP);
}

static void read_as(draft *d, const layout *form)
{
    scanner *in = &d->in;
    in->by_line = form->vertex_lines;
    in->comments = true;
    scan_find_content(in);
    const scan_word keyword = {in->at, keyword_length(scan_peek(in))};
    in->at += keyword.length;
    scan_find_content(in);
    if (scan_is(scan_peek(in), "BINARY"))
        scan_fail(in, "binary OFF is not read: save the mesh as text");
    const int64_t vertices =
        scan_claim(in, scan_integer(in, SCAN_INT), "vertices", VERTEX_BYTES, MESH_MAX_VERTICES);
    const int64_t faces =
        scan_claim(in, scan_integer(in, SCAN_INT), "faces", FACE_BYTES, MESH_MAX_TRIANGLES);
    end_item(in, form->vertex_lines, 1); /* the number of edges */
    for (int64_t i = 0; i < vertices && scan_ok(in); i++) {
        draft_scan_vertex(d, SCAN_DOUBLE);
        end_item(in, form->vertex_lines, extra_values(keyword, form));
    }
    for (int64_t i = 0; i < faces && scan_ok(in); i++) {
        read_face(d);
        end_item(in, form->face_lines, 0);
    }
    if (scan_remaining(in))
        scan_reject(in, "the end of the file after the faces that it claims", scan_next(in));
}

/* If none fits, the first layout's complaint is the one to give. */
void draft_read_off(draft *d)
{
    const scanner start = d->in;
    char complaint[HX_MESSAGE_SIZE] = "";
    for (size_t i = 0; i < sizeof LAYOUTS / sizeof *LAYOUTS; i++) {
        d->in = start;
        d->vertex_count = d->face_count = 0;
        read_as(d, &LAYOUTS[i]);
        if (d->in.status != HX_ERROR_ARGUMENT)
            return;
        if (i == 0)
            (void)snprintf(complaint, sizeof complaint, "%s", hx_error_message());
    }
    hx_set_message("%s", complaint);
}
