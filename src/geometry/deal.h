/* Sends the user's points to the ranks of their leaves. */
#ifndef HIERAX_GEOMETRY_DEAL_H
#define HIERAX_GEOMETRY_DEAL_H

#include "geometry/tree.h"

/* Collective. Fills the tree's points and shuffle, and gives each own point's radius, in scratch.
 * The cloud's global indices start at `first_index`. It ends with hx_veto. */
hx_status deal_points(cluster_tree *tree, const hx_cloud *cloud, int64_t first_index,
                      double **radii, hx_arena *scratch);

#endif
