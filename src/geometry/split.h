/* Halving cells at the exact median of their longest side, ties by global index. */
#ifndef HIERAX_GEOMETRY_SPLIT_H
#define HIERAX_GEOMETRY_SPLIT_H

#include "geometry/tree.h"

/* What sorting needs of a point. */
typedef struct {
    double x[3];
    int64_t index;
    int slot; /* where the rest of it is */
} split_item;

/* For each level, the axes of the cells that hold this rank's first and last point. */
typedef struct {
    int of_ends[MOST_LEVELS][2];
} split_axes;

/* Collective. Splits the cells that straddle ranks, moving no point between ranks. The items for
 * rank r are then counts[r] in number, and follow those for the ranks before it. */
hx_status split_across_ranks(const cluster_tree *tree, split_item *items, int count, int *counts,
                             split_axes *axes, hx_arena *scratch);

/* Sorts the items of this rank's leaves into their positions. */
hx_status split_within_rank(const cluster_tree *tree, const split_axes *axes, split_item *items,
                            int count);

#endif
