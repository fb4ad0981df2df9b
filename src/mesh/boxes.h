/* A tree of bounding boxes over triangles, for finding those near a place or along a ray. */
#ifndef HIERAX_MESH_BOXES_H
#define HIERAX_MESH_BOXES_H

#include "kernel/facet.h"

typedef struct {
    double low[3], high[3];
} bounds;

typedef struct {
    bounds box;
    int32_t first, count; /* its run of the tree's order */
    int32_t piece;        /* that all its triangles have, or -1 */
} box_node;

typedef struct {
    box_node *nodes; /* the children of node i are 2 i + 1 and 2 i + 2 */
    int32_t *order;
} box_tree;

/* A search gives `visit` the triangles of every leaf that is within `limit` of `around`: along
 * `ray` from its low corner, unless that is zero. Nearer leaves tend to come first, and `visit` may
 * lower the limit. */
typedef struct box_search {
    bounds around;
    vec3 ray;
    double limit;
    double margin;        /* by which a ray may miss a box */
    const int32_t *avoid; /* a piece that is of no interest; may be NULL */
    void (*visit)(struct box_search *search, int32_t triangle);
    void *data;
} box_search;

/* The tree keeps no pointer, and is for box_tree_free in any case. `piece` may be NULL. */
hx_status box_tree_build(int64_t count, const hx_triangle *triangles, const int32_t *piece,
                         box_tree *tree);
void box_tree_free(box_tree *tree);
void box_tree_search(const box_tree *tree, box_search *search);

bounds bounds_of_points(vec3 a, vec3 b);
bounds bounds_of_triangle(const hx_triangle *triangle);
double bounds_distance(const bounds *a, const bounds *b);

#endif
