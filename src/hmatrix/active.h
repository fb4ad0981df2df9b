/* The unknowns that are still in play in each cell that a rank sees at one level. A cell starts
 * with its children's skeletons, or a leaf with all its unknowns, and shrinks to its own skeleton.
 */
#ifndef HIERAX_HMATRIX_ACTIVE_H
#define HIERAX_HMATRIX_ACTIVE_H

#include "dense/interpolate.h"
#include "geometry/buffer.h"
#include "geometry/relation.h"

typedef struct {
    const cluster_tree *tree;
    int level;
    int *ranks; /* the skeletons' sizes, by cell: for all cells of the finished levels */
    level_buffer records;
    int *counts; /* by local number: the records' own, as of the latest active_share */
    hx_arena memory;
} active_level;

/* How many unknowns a cell starts with, once the level below is finished. */
int cell_size(const cluster_tree *tree, const int *ranks, int cell);

/* Collective. Starts the leaves' level if `below` is NULL, else the one above it. The view is that
 * of the relation. Destroy the result whether or not this succeeds. */
hx_status active_create(active_level *a, const cluster_tree *tree, relation *view, int *ranks,
                        const active_level *below);
void active_destroy(active_level *a);

point_set active_points(const active_level *a, int cell);

static inline int active_count(const active_level *a, int cell)
{
    return a->counts[level_buffer_local(&a->records, cell)];
}

/* A skeleton takes on the weight of the unknowns that it interpolates. */
hx_status skeleton_weights(point_set points, const interpolation *id, double *result,
                           hx_arena *scratch);

/* On the owner. `weights` are the skeleton's, or NULL if they are not known yet. */
hx_status active_shrink(active_level *a, int cell, const interpolation *id, const double *weights,
                        hx_arena *scratch);

/* Collective. Tells every rank that sees them that the cells have shrunk. */
hx_status active_share(active_level *a);

/* Collective. Enters the level in `ranks`, once all its cells have shrunk. */
hx_status active_finish(active_level *a);

#endif
