/* Gmsh's MSH 2 and 4.1, as text and binary. Curved elements are read as flat ones. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/mesh/draft.h"

enum { SURFACE = 2, MAX_ELEMENTS = 10 * MESH_MAX_TRIANGLES };

/* From a tag to a vertex or a group. A surface may lie in a second group, which is kept only so
 * that the clash can be reported. */
typedef struct {
    int64_t tag;
    int32_t value, second;
} tag_entry;

typedef struct {
    tag_entry *entries;
    int64_t count, capacity;
} tag_map;

typedef struct {
    draft *d;
    scanner *in;
    bool has_format, version4, binary;
    scan_type size_type; /* of counts and of the tags of nodes */
    tag_map nodes, names, surfaces;
    int64_t solids;
} reader;

static void map_add(reader *r, tag_map *map, tag_entry entry)
{
    map->entries = draft_grow(r->d, map->entries, sizeof entry, map->count, &map->capacity);
    if (scan_ok(r->in))
        map->entries[map->count++] = entry;
}

static int compare_tags(const void *a, const void *b)
{
    return soup_compare((double)((const tag_entry *)a)->tag, (double)((const tag_entry *)b)->tag);
}

static void map_sort(reader *r, tag_map *map, const char *what)
{
    if (map->count && scan_ok(r->in))
        qsort(map->entries, (size_t)map->count, sizeof *map->entries, compare_tags);
    for (int64_t i = 1; i < map->count && scan_ok(r->in); i++)
        if (map->entries[i].tag == map->entries[i - 1].tag)
            scan_fail(r->in, "%s %" PRId64 " is given twice", what, map->entries[i].tag);
}

static const tag_entry *map_find(const tag_map *map, int64_t tag)
{
    const tag_entry key = {.tag = tag};
    return map->count ? bsearch(&key, map->entries, (size_t)map->count, sizeof key, compare_tags)
                      : NULL;
}

static int64_t read_count(reader *r, const char *items, int64_t limit)
{
    return scan_claim(r->in, scan_integer(r->in, r->size_type), items, 2, limit);
}

/* Moves from a line of text to the numbers on the next. */
static void begin_data(reader *r)
{
    if (r->binary)
        scan_skip_line(r->in);
    r->in->binary = r->binary;
}

static void read_format(reader *r)
{
    const double version = scan_real(r->in, SCAN_DOUBLE);
    r->version4 = version == 4.1;
    if (!r->version4 && floor(version) != 2)
        scan_fail(r->in, "MSH version %g is not read: save it with -format msh41 or msh22",
                  version);
    r->binary = scan_integer(r->in, SCAN_INT);
    const int64_t bytes = scan_integer(r->in, SCAN_INT);
    if (r->binary && bytes != sizeof(double) && !(r->version4 && bytes == sizeof(int32_t)))
        scan_fail(r->in, "a data size of %" PRId64 " is not read", bytes);
    if (!r->binary || !scan_ok(r->in))
        return;
    r->size_type = r->version4 ? (scan_type){SCAN_UNSIGNED, (int)bytes} : SCAN_INT;
    begin_data(r);
    r->in->big_endian = scan_remaining(r->in) && !*r->in->at;
    if (scan_integer(r->in, SCAN_INT) != 1)
        scan_fail(r->in, "the mark of the byte order is damaged");
}

static void read_names(reader *r)
{
    const int64_t count = read_count(r, "names", MESH_MAX_GROUPS);
    for (int64_t i = 0; i < count && scan_ok(r->in); i++) {
        const int64_t first = scan_integer(r->in, SCAN_INT);
        const scan_word next = scan_peek(r->in);
        const bool has_dimension = next.length && next.text[0] != '"'; /* since version 2.1 */
        const int64_t tag = has_dimension ? scan_integer(r->in, SCAN_INT) : first;
        const scan_word name = scan_rest(r->in);
        if (name.length && (!has_dimension || first == SURFACE))
            map_add(r, &r->names, (tag_entry){.tag = tag, .value = draft_find_group(r->d, name)});
    }
    map_sort(r, &r->names, "physical surface");
}

/* A physical tag's sign gives an orientation, and 0 is no group. */
static int32_t group_of(reader *r, int64_t tag)
{
    const tag_entry *named = map_find(&r->names, imaxabs(tag));
    if (named || !tag)
        return named ? named->value : SOUP_NO_GROUP;
    char name[MESH_NAME_SIZE] = "";
    (void)snprintf(name, sizeof name, "group %jd", imaxabs(tag));
    return draft_find_group(r->d, (scan_word){name, strlen(name)});
}

static void read_entity(reader *r, int dimension)
{
    tag_entry entity = {scan_integer(r->in, SCAN_INT), SOUP_NO_GROUP, SOUP_NO_GROUP};
    scan_skip_values(r->in, SCAN_DOUBLE, dimension ? 6 : 3);
    const int64_t groups = read_count(r, "physical tags", MESH_MAX_GROUPS);
    for (int64_t i = 0; i < groups && scan_ok(r->in); i++) {
        const int64_t tag = scan_integer(r->in, SCAN_INT);
        if (dimension == SURFACE)
            *(i ? &entity.second : &entity.value) = group_of(r, tag);
    }
    if (dimension)
        scan_skip_values(r->in, SCAN_INT, scan_integer(r->in, r->size_type));
    if (dimension == SURFACE)
        map_add(r, &r->surfaces, entity);
}

static void read_entities(reader *r)
{
    begin_data(r);
    int64_t counts[4];
    for (int dimension = 0; dimension < 4; dimension++)
        counts[dimension] = read_count(r, "entities", MESH_MAX_VERTICES);
    for (int dimension = 0; dimension < 4; dimension++)
        for (int64_t i = 0; i < counts[dimension] && scan_ok(r->in); i++)
            read_entity(r, dimension);
    map_sort(r, &r->surfaces, "surface");
}

static void read_node_tag(reader *r)
{
    const int64_t tag = scan_integer(r->in, r->size_type);
    map_add(r, &r->nodes, (tag_entry){.tag = tag, .value = (int32_t)r->nodes.count});
}

/* Starts a section of version 4, and returns its number of blocks. */
static int64_t begin_blocks(reader *r, const char *items, int64_t limit)
{
    begin_data(r);
    const int64_t blocks = read_count(r, "blocks", limit);
    read_count(r, items, limit);
    scan_skip_values(r->in, r->size_type, 2);
    return blocks;
}

static void read_node_block(reader *r)
{
    const int64_t dimension = scan_integer(r->in, SCAN_INT);
    scan_skip_values(r->in, SCAN_INT, 1);
    const bool parametric = scan_integer(r->in, SCAN_INT);
    const int64_t count = read_count(r, "nodes", MESH_MAX_VERTICES);
    for (int64_t i = 0; i < count && scan_ok(r->in); i++)
        read_node_tag(r);
    for (int64_t i = 0; i < count && scan_ok(r->in); i++) {
        draft_scan_vertex(r->d, SCAN_DOUBLE);
        scan_skip_values(r->in, SCAN_DOUBLE, parametric ? dimension : 0);
    }
}

static void read_node_list(reader *r, bool parametric)
{
    int64_t count = read_count(r, "nodes", MESH_MAX_VERTICES);
    for (begin_data(r); count > 0 && scan_ok(r->in); count--) {
        read_node_tag(r);
        draft_scan_vertex(r->d, SCAN_DOUBLE);
        const int64_t dimension = parametric ? scan_integer(r->in, SCAN_INT) : 0;
        scan_skip_values(r->in, SCAN_INT, parametric);
        scan_skip_values(r->in, SCAN_DOUBLE, dimension <= SURFACE ? dimension : 0);
    }
}

static void read_nodes(reader *r)
{
    if (r->version4)
        for (int64_t i = begin_blocks(r, "nodes", MESH_MAX_VERTICES); i > 0 && scan_ok(r->in); i--)
            read_node_block(r);
    else
        read_node_list(r, false);
    map_sort(r, &r->nodes, "node");
}

static void read_parametric_nodes(reader *r)
{
    read_node_list(r, true);
    map_sort(r, &r->nodes, "node");
}

typedef enum { OTHER, SOLID, TRIANGLE = 3, QUADRANGLE = 4 } element_shape;

typedef struct {
    element_shape shape;
    int nodes; /* corners first */
} element_type;

enum { LONGEST_RUN = 7 };

/* Types come in runs of one shape and rising order. A count of nodes is given for each. */
static const struct {
    int first;
    element_shape shape;
    int nodes[LONGEST_RUN];
} TYPES[] = {{1, OTHER, {2}},
             {2, TRIANGLE, {3}},
             {3, QUADRANGLE, {4}},
             {4, SOLID, {4, 8, 6, 5}},
             {8, OTHER, {3}},
             {9, TRIANGLE, {6}},
             {10, QUADRANGLE, {9}},
             {11, SOLID, {10, 27, 18, 14}},
             {15, OTHER, {1}},
             {16, QUADRANGLE, {8}},
             {17, SOLID, {20, 15, 13}},
             {20, TRIANGLE, {9, 10, 12, 15, 15, 21}},
             {26, OTHER, {4, 5, 6}},
             {29, SOLID, {20, 35, 56, 22, 28}},
             {36, QUADRANGLE, {16, 25, 36, 12, 16, 20}},
             {42, TRIANGLE, {28, 36, 45, 55, 66}},
             {47, QUADRANGLE, {49, 64, 81, 100, 121}},
             {52, TRIANGLE, {18, 21, 24, 27, 30}},
             {57, QUADRANGLE, {24, 28, 32, 36, 40}},
             {62, OTHER, {7, 8, 9, 10, 11}},
             {71, SOLID, {84, 120, 165, 220, 286}},
             {79, SOLID, {34, 40, 46, 52, 58}},
             {90, SOLID, {40, 75}},
             {92, SOLID, {64, 125, 216, 343, 512, 729, 1000}},
             {99, SOLID, {32, 44, 56, 68, 80, 92, 104}},
             {106, SOLID, {126, 196, 288, 405, 550}},
             {111, SOLID, {24, 33, 42, 51, 60, 69, 78}},
             {118, SOLID, {30, 55, 91, 140, 204, 285, 385}},
             {125, SOLID, {21, 29, 37, 45, 53, 61, 69}},
             {137, SOLID, {16}}};

static element_type find_type(reader *r, int64_t number)
{
    for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++) {
        const int64_t order = number - TYPES[i].first;
        if (order >= 0 && order < LONGEST_RUN && TYPES[i].nodes[order])
            return (element_type){TYPES[i].shape, TYPES[i].nodes[order]};
    }
    scan_fail(r->in, "elements of type %" PRId64 " are not read: save a first-order mesh", number);
    return (element_type){OTHER, 1};
}

static void read_element_nodes(reader *r, element_type type, int32_t group, int32_t second)
{
    const int corners = type.shape >= TRIANGLE ? (int)type.shape : 0;
    int32_t vertices[QUADRANGLE] = {0};
    for (int c = 0; c < corners && scan_ok(r->in); c++) {
        const int64_t tag = scan_integer(r->in, r->size_type);
        const tag_entry *node = map_find(&r->nodes, tag);
        if (node)
            vertices[c] = node->value;
        else
            scan_fail(r->in, "an element uses node %" PRId64 ", which is not given", tag);
    }
    scan_skip_values(r->in, r->size_type, type.nodes - corners);
    r->solids += type.shape == SOLID;
    for (int copy = 0; corners && copy <= (second != SOUP_NO_GROUP); copy++) {
        for (int c = 0; c < corners; c++)
            draft_add_corner(r->d, vertices[c], 0);
        draft_close_polygon(r->d, copy ? second : group);
    }
}

static void read_element_block(reader *r)
{
    scan_skip_values(r->in, SCAN_INT, 1);
    const tag_entry *surface = map_find(&r->surfaces, scan_integer(r->in, SCAN_INT));
    const element_type type = find_type(r, scan_integer(r->in, SCAN_INT));
    for (int64_t i = read_count(r, "elements", MAX_ELEMENTS); i > 0 && scan_ok(r->in); i--) {
        scan_skip_values(r->in, r->size_type, 1);
        read_element_nodes(r, type, surface ? surface->value : SOUP_NO_GROUP,
                           surface ? surface->second : SOUP_NO_GROUP);
    }
}

/* Version 2 has "number type tag-count tags nodes" as text. In binary a run of elements shares a
 * header of "type count tag-count". Returns the number of elements read. */
static int64_t read_element_run(reader *r)
{
    scan_skip_values(r->in, SCAN_INT, !r->binary);
    const element_type type = find_type(r, scan_integer(r->in, SCAN_INT));
    const int64_t count = r->binary ? read_count(r, "elements", MAX_ELEMENTS) : 1;
    const int64_t tags = read_count(r, "tags", MESH_MAX_GROUPS);
    for (int64_t i = 0; i < count && scan_ok(r->in); i++) {
        scan_skip_values(r->in, SCAN_INT, r->binary);
        const int64_t physical = tags ? scan_integer(r->in, SCAN_INT) : 0;
        scan_skip_values(r->in, SCAN_INT, tags ? tags - 1 : 0);
        read_element_nodes(r, type, group_of(r, type.shape >= TRIANGLE ? physical : 0),
                           SOUP_NO_GROUP);
    }
    return count;
}

static void read_elements(reader *r)
{
    if (r->version4) {
        for (int64_t i = begin_blocks(r, "elements", MAX_ELEMENTS); i > 0 && scan_ok(r->in); i--)
            read_element_block(r);
    } else {
        int64_t count = read_count(r, "elements", MAX_ELEMENTS);
        for (begin_data(r); count > 0 && scan_ok(r->in);)
            count -= read_element_run(r);
    }
}

static void refuse_partitions(reader *r)
{
    scan_fail(r->in, "a partitioned mesh is not read: save it whole");
}

static const struct {
    const char *name;
    void (*read)(reader *);
} SECTIONS[] = {{"$MeshFormat", read_format},
                {"$PhysicalNames", read_names},
                {"$Entities", read_entities},
                {"$Nodes", read_nodes},
                {"$ParametricNodes", read_parametric_nodes},
                {"$Elements", read_elements},
                {"$PartitionedEntities", refuse_partitions}};
enum { SECTION_COUNT = sizeof SECTIONS / sizeof *SECTIONS };

/* A section may come any number of times. */
static void read_section(reader *r)
{
    const scan_word name = scan_next(r->in);
    if (name.text[0] != '$' || name.length > MESH_NAME_SIZE / 2) {
        scan_reject(r->in, "a section such as $MeshFormat or $Nodes", name);
        return;
    }
    char closing[MESH_NAME_SIZE] = "";
    (void)snprintf(closing, sizeof closing, "$End%.*s", (int)name.length - 1, name.text + 1);
    int s = 0;
    while (s < SECTION_COUNT && !scan_is(name, SECTIONS[s].name))
        s++;
    if (s == SECTION_COUNT) {
        const char *end = memmem(r->in->at, scan_remaining(r->in), closing, strlen(closing));
        if (!end)
            scan_reject(r->in, "a section of MSH 2 or 4.1 that has an end", name);
        r->in->at = end ? end : r->in->at;
    } else if (SECTIONS[s].read != read_format && !r->has_format) {
        scan_fail(r->in, "%s must come after $MeshFormat", SECTIONS[s].name);
    } else {
        r->has_format = true;
        SECTIONS[s].read(r);
    }
    scan_expect(r->in, closing);
    r->in->binary = false;
}

void draft_read_gmsh(draft *d)
{
    reader r = {.d = d, .in = &d->in, .size_type = SCAN_INT};
    while (scan_find_content(r.in))
        read_section(&r);
    if (r.solids && !d->face_count)
        scan_fail(r.in, "there are only volume elements: add a Physical Surface and save again");
    free(r.nodes.entries);
    free(r.names.entries);
    free(r.surfaces.entries);
}
