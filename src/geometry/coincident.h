/* Finding points at the same spot, which the tree may have put in different leaves or ranks. */
#ifndef HIERAX_GEOMETRY_COINCIDENT_H
#define HIERAX_GEOMETRY_COINCIDENT_H

#include "geometry/tree.h"

/* Spot i has the positions from starts[i] to starts[i + 1] - 1, ascending. */
typedef struct {
    int count;
    int *starts;
    int64_t *positions;
    int64_t total; /* of the spots on all ranks */
} spot_list;

/* Collective. Each spot with several points comes to one rank, in the arena. */
hx_status find_coincident(const cluster_tree *tree, spot_list *spots, hx_arena *arena);

#endif
