/* PLY, as text and in either byte order. */
#include "io/mesh/draft.h"

enum { MAX_ELEMENTS = 32, MAX_PROPERTIES = 256 };

typedef enum { ROLE_X, ROLE_Y, ROLE_Z, ROLE_CORNERS, ROLE_NONE } property_role;
typedef enum { KIND_OTHER, KIND_VERTEX, KIND_FACE } element_kind;

typedef struct {
    property_role role;
    bool is_list;
    scan_type length_type, type;
} property;

typedef struct {
    element_kind kind;
    int64_t count;
    int first, last; /* its range of the header's properties */
    unsigned roles;  /* a bit for each role among them */
} element;

typedef struct {
    bool binary;
    int element_count, property_count;
    element elements[MAX_ELEMENTS];
    property properties[MAX_PROPERTIES];
} header;

static scan_type read_type(scanner *in)
{
    static const struct {
        const char *name, *sized_name;
        scan_type type;
    } types[] = {{"char", "int8", {SCAN_SIGNED, 1}},    {"uchar", "uint8", {SCAN_UNSIGNED, 1}},
                 {"short", "int16", {SCAN_SIGNED, 2}},  {"ushort", "uint16", {SCAN_UNSIGNED, 2}},
                 {"int", "int32", {SCAN_SIGNED, 4}},    {"uint", "uint32", {SCAN_UNSIGNED, 4}},
                 {"int64", "int64", {SCAN_SIGNED, 8}},  {"uint64", "uint64", {SCAN_UNSIGNED, 8}},
                 {"float", "float32", {SCAN_FLOAT, 4}}, {"double", "float64", {SCAN_FLOAT, 8}}};
    const scan_word word = scan_next(in);
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (scan_is(word, types[i].name) || scan_is(word, types[i].sized_name))
            return types[i].type;
    scan_reject(in, "a type such as float or int", word);
    return SCAN_INT;
}

static void read_format(scanner *in, header *h)
{
    const scan_word word = scan_next(in);
    in->big_endian = scan_is(word, "binary_big_endian");
    h->binary = in->big_endian || scan_is(word, "binary_little_endian");
    if (!h->binary && !scan_is(word, "ascii"))
        scan_reject(in, "ascii, binary_little_endian or binary_big_endian", word);
}

static void declare_element(scanner *in, header *h)
{
    const scan_word name = scan_next(in);
    element e = {.first = h->property_count, .last = h->property_count};
    e.kind = scan_is(name, "vertex") ? KIND_VERTEX : e.kind;
    e.kind = scan_is(name, "face") ? KIND_FACE : e.kind;
    e.count = scan_claim(in, scan_integer(in, SCAN_INT), "elements", 1,
                         e.kind == KIND_FACE ? MESH_MAX_TRIANGLES : MESH_MAX_VERTICES);
    if (scan_is(name, "tristrips") && e.count)
        scan_fail(in, "triangle strips are not read: save the mesh with faces");
    if (h->element_count == MAX_ELEMENTS)
        scan_fail(in, "there are more kinds of element than the limit of %d", MAX_ELEMENTS);
    else
        h->elements[h->element_count++] = e;
}

static property_role role_of(element_kind kind, bool is_list, scan_word name)
{
    static const char *const axes[] = {"x", "y", "z"};
    for (property_role role = ROLE_X; role <= ROLE_Z; role++)
        if (kind == KIND_VERTEX && !is_list && scan_is(name, axes[role]))
            return role;
    const bool corners = scan_is(name, "vertex_indices") || scan_is(name, "vertex_index");
    return kind == KIND_FACE && is_list && corners ? ROLE_CORNERS : ROLE_NONE;
}

static void declare_property(scanner *in, header *h)
{
    if (!h->element_count || h->property_count == MAX_PROPERTIES) {
        scan_fail(in, "a property must follow its element, and at most %d may", MAX_PROPERTIES);
        return;
    }
    element *e = &h->elements[h->element_count - 1];
    property *p = &h->properties[h->property_count++];
    p->is_list = scan_is(scan_peek(in), "list");
    if (p->is_list) {
        scan_next(in);
        p->length_type = read_type(in);
    }
    p->type = read_type(in);
    p->role = role_of(e->kind, p->is_list, scan_next(in));
    e->roles |= 1U << p->role;
    e->last++;
}

/* Other lines are comments, which not every writer marks as such. */
static void read_header(scanner *in, header *h)
{
    scan_expect(in, "ply");
    in->by_line = true;
    for (bool ended = false; !ended && scan_ok(in);) {
        if (!scan_find_content(in))
            scan_expect(in, "end_header");
        const scan_word keyword = scan_next(in);
        if (scan_is(keyword, "format"))
            read_format(in, h);
        else if (scan_is(keyword, "element"))
            declare_element(in, h);
        else if (scan_is(keyword, "property"))
            declare_property(in, h);
        ended = scan_is(keyword, "end_header");
        scan_skip_line(in);
    }
    in->binary = h->binary;
}

static void read_item(draft *d, const header *h, const element *e)
{
    scanner *in = &d->in;
    double position[3] = {0};
    for (const property *p = &h->properties[e->first]; p < &h->properties[e->last]; p++) {
        const int64_t length = p->is_list ? scan_integer(in, p->length_type) : 1;
        if (p->role == ROLE_NONE)
            scan_skip_values(in, p->type, length);
        else if (p->role != ROLE_CORNERS)
            position[p->role] = scan_real(in, p->type);
        for (int64_t c = 0; p->role == ROLE_CORNERS && c < length && scan_ok(in); c++)
            draft_add_corner(d, scan_integer(in, p->type), 0);
    }
    if (!in->binary && scan_peek(in).length)
        scan_reject(in, "the end of the line", scan_next(in));
    if (e->kind == KIND_VERTEX)
        draft_add_vertex(d, vec3_load(position));
    if (e->kind == KIND_FACE)
        draft_close_polygon(d, SOUP_NO_GROUP);
}

static void read_element(draft *d, const header *h, const element *e)
{
    static const unsigned needed[] = {[KIND_VERTEX] = 1U << ROLE_X | 1U << ROLE_Y | 1U << ROLE_Z,
                                      [KIND_FACE] = 1U << ROLE_CORNERS};
    scanner *in = &d->in;
    if (e->count && (e->roles & needed[e->kind]) != needed[e->kind])
        scan_fail(in, "the header gives %s",
                  e->kind == KIND_FACE ? "faces no list of vertex_indices" : "no x, y and z");
    for (int64_t i = 0; i < e->count && e->first < e->last && scan_ok(in); i++) {
        if (!in->binary)
            scan_find_content(in);
        read_item(d, h, e);
    }
}

void draft_read_ply(draft *d)
{
    header h = {0};
    read_header(&d->in, &h);
    for (int i = 0; i < h.element_count; i++)
        read_element(d, &h, &h.elements[i]);
    if (scan_find_content(&d->in))
        scan_fail(&d->in, "the file holds more than its header claims");
}
