/* PATRAN's neutral files, as FastCap takes them. A packet is a header and so many lines. A named
 * component lists elements, or patches, whose elements another packet lists. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "io/mesh/draft.h"

enum { NODE = 1, ELEMENT = 2, COMPONENT = 21, PATCH_MESH = 45, END = 99 };
enum { TRIANGLE = 3, QUADRILATERAL = 4 };
/* The kinds of a component's members. */
enum { PATCH_MEMBER = 3, TRIANGLE_MEMBER = 7, QUADRILATERAL_MEMBER = 8 };

typedef struct {
    int64_t type, id, size, lines;
} packet;

typedef struct {
    int64_t id, value;
} link;

typedef struct {
    link *items;
    int64_t count, capacity;
} index_list;

typedef struct {
    draft *d;
    index_list nodes;            /* to vertices */
    index_list patches, members; /* patches and elements, to groups */
    index_list meshed;           /* elements, to patches */
} reader;

static void add_link(const reader *r, index_list *list, int64_t id, int64_t value)
{
    list->items = draft_grow(r->d, list->items, sizeof *list->items, list->count, &list->capacity);
    if (scan_ok(&r->d->in))
        list->items[list->count++] = (link){id, value};
}

static int compare_links(const void *a, const void *b)
{
    return soup_compare((double)((const link *)a)->id, (double)((const link *)b)->id);
}

static int64_t look_up(const index_list *list, int64_t id)
{
    const link *found = list->count ? bsearch(&(link){.id = id}, list->items, (size_t)list->count,
                                              sizeof *list->items, compare_links)
                                    : NULL;
    return found ? found->value : -1;
}

static int64_t next_integer(const reader *r)
{
    return scan_integer(&r->d->in, SCAN_INT);
}

/* Coordinates have fields of a fixed width, which a minus sign may fill. */
static void read_node(reader *r, const packet *p)
{
    scanner *in = &r->d->in;
    const char *end = in->end;
    double position[3];
    for (int axis = 0; axis < 3; axis++) {
        const scan_word word = scan_peek(in);
        for (size_t i = 1; i < word.length && in->end == end; i++)
            if (word.text[i] == '-' && word.text[i - 1] >= '0' && word.text[i - 1] <= '9')
                in->end = word.text + i;
        position[axis] = scan_real(in, SCAN_DOUBLE);
        in->end = end;
    }
    add_link(r, &r->nodes, p->id, r->d->vertex_count);
    draft_add_vertex(r->d, vec3_load(position));
}

static void read_component(reader *r, const packet *p)
{
    scanner *in = &r->d->in;
    const int32_t group = draft_find_conductor(r->d, scan_rest(in));
    for (int64_t i = 0; i < p->size / 2 && scan_ok(in); i++) {
        const int64_t kind = next_integer(r);
        const int64_t id = next_integer(r);
        if (kind == PATCH_MEMBER)
            add_link(r, &r->patches, id, group);
        else if (kind == TRIANGLE_MEMBER || kind == QUADRILATERAL_MEMBER)
            add_link(r, &r->members, id, group);
    }
}

/* Each element is four of its nodes and its own number, whose sign does not count. */
static void read_patch_mesh(reader *r, const packet *p)
{
    scanner *in = &r->d->in;
    const int64_t kind = next_integer(r);
    const int64_t patch = next_integer(r);
    scan_skip_line(in);
    scan_skip_line(in);
    for (int64_t i = 0; kind == PATCH_MEMBER && i < p->size && scan_ok(in); i++) {
        scan_skip_values(in, SCAN_INT, 4);
        add_link(r, &r->meshed, llabs(next_integer(r)), patch);
    }
}

static void read_definition(reader *r, const packet *p)
{
    if (p->type == NODE)
        read_node(r, p);
    else if (p->type == COMPONENT)
        read_component(r, p);
    else if (p->type == PATCH_MESH)
        read_patch_mesh(r, p);
}

static void read_element(reader *r, const packet *p)
{
    if (p->type != ELEMENT || (p->size != TRIANGLE && p->size != QUADRILATERAL))
        return;
    scan_skip_line(&r->d->in);
    for (int c = 0; c < p->size; c++) {
        const int64_t node = next_integer(r);
        if (look_up(&r->nodes, node) < 0)
            scan_fail(&r->d->in, "an element uses node %" PRId64 ", which is not there", node);
        draft_add_corner(r->d, look_up(&r->nodes, node), 0);
    }
    int64_t group = look_up(&r->members, p->id);
    if (group < 0)
        group = look_up(&r->patches, look_up(&r->meshed, p->id));
    draft_close_polygon(r->d, (int32_t)group);
}

static void read_packets(reader *r, void (*read)(reader *, const packet *))
{
    scanner *in = &r->d->in;
    while (scan_ok(in)) {
        packet p = {.type = next_integer(r)};
        if (p.type == END)
            return;
        p.id = next_integer(r);
        p.size = next_integer(r);
        p.lines = scan_claim(in, next_integer(r), "lines", 1, INT32_MAX);
        scan_skip_line(in);
        const char *body = in->at;
        read(r, &p);
        const char *used = in->at;
        in->at = scan_ok(in) ? body : in->end;
        for (int64_t line = 0; line < p.lines; line++)
            scan_skip_line(in);
        if (used > in->at)
            scan_fail(in, "a packet holds more lines than its header says");
    }
}

void draft_read_patran(draft *d)
{
    reader r = {.d = d};
    index_list *const lists[] = {&r.nodes, &r.patches, &r.members, &r.meshed};
    const char *start = d->in.at;
    read_packets(&r, read_definition);
    for (int i = 0; i < 4; i++)
        if (lists[i]->count)
            qsort(lists[i]->items, (size_t)lists[i]->count, sizeof(link), compare_links);
    if (scan_ok(&d->in))
        d->in.at = start;
    read_packets(&r, read_element);
    for (int i = 0; i < 4; i++)
        free(lists[i]->items);
}
