/* Thinning a set of points to a few that cover it, outliers included. */
#ifndef HIERAX_GEOMETRY_COVER_H
#define HIERAX_GEOMETRY_COVER_H

#include "geometry/tree.h"

/* A point, in the tree's space, that stands for `count` points. Lists end early with a count of 0.
 */
typedef struct {
    double x[3];
    float count;
    int leaf;
    int64_t position;
} delegate;

typedef enum {
    COVER_EVENLY,  /* the candidates lie in the cell */
    COVER_INVERTED /* they lie outside it, and matter more the nearer they are */
} cover_metric;

/* Chooses up to `wanted` candidates, each the farthest from those before it, so that every leading
 * part of the list covers too; but some are drawn by their counts, to find dense clusters. Each
 * takes on the counts of the candidates nearest to it. */
hx_status cover(const delegate *candidates, int count, const cluster_tree *tree, int cell,
                cover_metric metric, delegate *chosen, int wanted, hx_arena *scratch);

#endif
