/* Giving the cells colors, so that no two near ones share one. */
#ifndef HIERAX_GEOMETRY_PAINT_H
#define HIERAX_GEOMETRY_PAINT_H

#include "geometry/neighbors.h"

/* Collective. Fills in the colors and their counts, which do not depend on the ranks. */
hx_status paint_cells(neighbors *n, const cluster_tree *tree, hx_arena *scratch);

#endif
