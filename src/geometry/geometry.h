/* All that follows from the points alone, which several matrices can share. */
#ifndef HIERAX_GEOMETRY_GEOMETRY_H
#define HIERAX_GEOMETRY_GEOMETRY_H

#include "geometry/neighbors.h"

typedef struct {
    cluster_tree tree; /* with no team: each user works on a view, with its own */
    neighbors neighbors;
    int users;
    hx_pool pool;
} geometry;

/* Collective. It has one user, or is NULL. */
hx_status geometry_create(hx_context *context, workers *team, const hx_cloud *cloud,
                          const tree_options *options, geometry **made);

/* Collective. Gives up one use, of which the last frees it, and clears the handle. */
void geometry_release(geometry **g);

#endif
