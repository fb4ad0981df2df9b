/* Cuts triangles along segments, and collects the fragments. */
#ifndef HIERAX_MESH_CUT_H
#define HIERAX_MESH_CUT_H

#include "kernel/facet.h"
#include "mesh/mesh.h"

enum { CONVEX_CORNERS = 16 };

typedef struct {
    int count;
    vec3 corner[CONVEX_CORNERS];
} convex;

convex convex_of(const hx_triangle *triangle);

/* Keeps the part where normal . (x - point) is at most `offset`. */
void convex_clip(convex *shape, vec3 normal, vec3 point, double offset);

/* Triangles, each with the number of the one that it came from. */
typedef struct {
    int64_t count, capacity;
    hx_triangle *triangles;
    int32_t *parent;
} fragments;

/* HX_ERROR_ARGUMENT past MESH_MAX_TRIANGLES. */
hx_status fragments_add(fragments *list, const hx_triangle *triangle, int32_t parent);

/* Adds triangles that fill the shape and face as it does. */
hx_status fragments_add_convex(fragments *list, convex shape, int32_t parent);
void fragments_free(fragments *list);

/* Puts fragments of a mesh's triangles, but for flat ones, in their place, and frees the list. Does
 * only the latter, and returns `status`, if that is a failure. */
hx_status fragments_replace(hx_status status, fragments *list, mesh *surface);

typedef struct {
    vec3 start, end;
    double slack; /* no strip as narrow as this is cut off */
} cut_segment;

typedef struct {
    int64_t count, capacity;
    cut_segment *items;
} cut_list;

hx_status cut_list_add(cut_list *cuts, cut_segment segment);

/* Adds fragments of the triangle that no segment, projected onto it, runs through: the triangle
 * itself if none does. Empties the list. */
hx_status cut_triangle(const hx_triangle *triangle, int32_t parent, cut_list *cuts,
                       fragments *list);

static inline hx_triangle triangle_of(vec3 a, vec3 b, vec3 c)
{
    return (hx_triangle){.corners = {{a.x, a.y, a.z}, {b.x, b.y, b.z}, {c.x, c.y, c.z}}};
}

#endif
