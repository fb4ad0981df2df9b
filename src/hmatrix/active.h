/* The unknowns that are still in play in each cell that a rank sees at one level. A cell starts
 * with its children's skeletons, or a leaf with all its unknowns, and shrinks to its own skeleton.
 */
#ifndef HIERAX_HMATRIX_ACTIVE_H
#define HIERAX_HMATRIX_ACTIVE_H

#include "dense/interpolate.h"
#include "geometry/buffer.h"
#include "geometry/relation.h"

typedef struct {
    int count;
    int size;  /* that it started with */
    int split; /* of those, its first child's */
} active_sizes;

typedef struct {
    const cluster_tree *tree;
    int level;
    level_buffer records;
    active_sizes *sizes; /* by local number: the records' own, as they were last shared */
    char *children;      /* room for the records of the children of this rank's cells above */
    hx_arena memory, children_memory;
} active_level;

/* Collective, with every rank's `status` so far. Starts the leaves' level if `below` is NULL, else
 * the one above it. The view is that of the relation. Destroy it whether or not this succeeds. */
hx_status active_create(active_level *a, const cluster_tree *tree, hx_status status, relation *view,
                        active_level *below);
void active_destroy(active_level *a);

/* Shrinks the level's own cells. `below` is NULL at the leaves, and else has been shared. It may
 * return a failure of this rank's alone, provided that it has kept in step with the others. */
typedef hx_status level_step(void *data, active_level *level, active_level *below);

/* Collective. Takes the step at each level from the leaves up. The levels go in `kept`, by their
 * number, for the caller to destroy; or nowhere if that is NULL. */
hx_status active_walk(const cluster_tree *tree, relation *view, active_level *kept,
                      level_step *step, void *data);

point_set active_points(const active_level *a, int cell);

static inline active_sizes active_sizes_of(const active_level *a, int cell)
{
    return a->sizes[level_buffer_local(&a->records, cell)];
}

static inline int active_count(const active_level *a, int cell)
{
    return active_sizes_of(a, cell).count;
}

/* A skeleton takes on the weight of the unknowns that it interpolates. */
hx_status skeleton_weights(point_set points, const interpolation *id, double *result,
                           hx_arena *scratch);

/* On the owner. `weights` are the skeleton's, or NULL if they are not known yet. */
hx_status active_shrink(active_level *a, int cell, const interpolation *id, const double *weights,
                        hx_arena *scratch);

#endif
