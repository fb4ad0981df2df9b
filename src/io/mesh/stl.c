/* STL, as text and binary. */
#include <string.h>

#include "io/mesh/draft.h"

enum { HEADER_BYTES = 80, COUNT_BYTES = 4, FACET_BYTES = 50 };
static const scan_type BYTE = {SCAN_UNSIGNED, 1};
static const scan_type COUNT = {SCAN_UNSIGNED, COUNT_BYTES};
static const scan_type SINGLE = {SCAN_FLOAT, 4};

/* A binary header may start with "solid" too, but its count ends in a byte that text never has. */
bool draft_is_binary_stl(const scanner *in)
{
    return in->end - in->start >= HEADER_BYTES + COUNT_BYTES &&
           ((unsigned char)in->start[HEADER_BYTES + COUNT_BYTES - 1] < '\t' ||
            memchr(in->start, '\0', HEADER_BYTES + COUNT_BYTES));
}

static void read_corner(draft *d)
{
    draft_scan_vertex(d, SINGLE);
    draft_add_corner(d, d->vertex_count - 1, 0);
}

static void read_binary(draft *d)
{
    scanner *in = &d->in;
    in->binary = true;
    in->at = in->start + HEADER_BYTES;
    const int64_t count =
        scan_claim(in, scan_integer(in, COUNT), "triangles", FACET_BYTES, MESH_MAX_TRIANGLES);
    if (scan_remaining(in) / FACET_BYTES > count)
        scan_fail(in, "the file claims %lld triangles, but is long enough for %lld",
                  (long long)count, (long long)(scan_remaining(in) / FACET_BYTES));
    for (int64_t i = 0; i < count && scan_ok(in); i++) {
        scan_skip_values(in, SINGLE, 3);
        for (int c = 0; c < 3; c++)
            read_corner(d);
        scan_skip_values(in, BYTE, 2);
        draft_close_polygon(d, SOUP_NO_GROUP);
    }
}

/* The stated normal is often wrong, missing or not a number, and is not read. */
static void read_facet(draft *d, int32_t group)
{
    scanner *in = &d->in;
    if (scan_is(scan_peek(in), "normal"))
        scan_next(in);
    for (int i = 0; i < 3 && !scan_is(scan_peek(in), "outer"); i++)
        scan_next(in);
    scan_expect(in, "outer");
    scan_expect(in, "loop");
    while (scan_is(scan_peek(in), "vertex")) {
        scan_next(in);
        read_corner(d);
    }
    scan_expect(in, "endloop");
    scan_expect(in, "endfacet");
    draft_close_polygon(d, group);
}

static void read_solid(draft *d)
{
    scanner *in = &d->in;
    scan_expect(in, "solid");
    const int32_t group = draft_find_group(d, scan_rest(in));
    scan_word word = scan_next(in);
    for (; scan_is(word, "facet") || scan_is(word, "color"); word = scan_next(in)) {
        if (scan_is(word, "facet"))
            read_facet(d, group);
        else
            scan_skip_line(in);
    }
    if (!scan_is(word, "endsolid") && !scan_is(word, "end"))
        scan_reject(in, "facet or endsolid", word);
    scan_skip_line(in);
}

void draft_read_stl(draft *d)
{
    if (draft_is_binary_stl(&d->in)) {
        read_binary(d);
        return;
    }
    while (scan_find_content(&d->in))
        read_solid(d);
    /* A lone name is the file's title or its exporter's, and says nothing of what is joined. */
    for (int64_t i = 0; d->group_count == 1 && i < d->face_count; i++)
        d->faces[i].group = SOUP_NO_GROUP;
}
