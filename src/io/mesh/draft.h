/* A mesh on its way from the file: the readers fill it, and the cleaning steps rework it. */
#ifndef HIERAX_IO_MESH_DRAFT_H
#define HIERAX_IO_MESH_DRAFT_H

#include "io/mesh/mesh.h"
#include "io/mesh/rounding.h"
#include "io/mesh/scanner.h"
#include "kernel/vec3.h"

enum { DRAFT_NO_GROUP = -1 };

typedef struct {
    int32_t vertex[3];
    int32_t group;
} draft_face;

typedef struct {
    int32_t index;
    char name[];
} draft_group;

typedef struct {
    scanner in; /* its status is the draft's */
    vec3 *vertices;
    draft_face *faces;
    int64_t vertex_count, vertex_capacity, face_count, face_capacity;
    const char **names; /* of the groups, which the search tree owns */
    int64_t group_count, group_capacity;
    void *group_tree;
    int corner_count; /* of the polygon being read */
    int32_t corners[MESH_MAX_CORNERS];
} draft;

/* The readers, and their ways to add to the draft. All report through the scanner. */
void draft_read_gmsh(draft *d);
void draft_read_obj(draft *d);
void draft_read_off(draft *d);
void draft_read_ply(draft *d);
void draft_read_stl(draft *d);
bool draft_is_binary_stl(const scanner *in);
bool draft_is_off_keyword(scan_word word);

void draft_add_vertex(draft *d, vec3 position);
void draft_scan_vertex(draft *d, scan_type type);
/* The group of that name, which is made if it is new. An empty name is no group. */
int32_t draft_find_group(draft *d, scan_word name);
/* A polygon is given corner by corner. `first` is the number of the file's first vertex. */
void draft_add_corner(draft *d, int64_t number, int64_t first);
void draft_close_polygon(draft *d, int32_t group);

/* Returns an array of `count` items with room for one more, or the same array after a failure. */
void *draft_grow(draft *d, void *items, size_t size, int64_t count, int64_t *capacity);
void draft_free(draft *d);

hx_triangle draft_shape(const draft *d, int64_t face);

/* Makes the faces use one vertex for each place. */
hx_status draft_weld(draft *d, const rounding *error);

/* Welds the draft, drops what cannot be integrated over, and divides the rest. */
hx_status draft_finish(draft *d, mesh_division division, mesh *surface);

/* The last of those steps, which leaves out what no field can reach. */
hx_status draft_divide(const draft *d, const rounding *error, mesh_division division,
                       mesh *surface);

static inline int draft_compare(double a, double b)
{
    return (a > b) - (a < b);
}

#endif
