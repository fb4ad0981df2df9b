/* Going up a level: siblings' skeletons become their parent's unknowns. */
#ifndef HIERAX_HMATRIX_MERGE_H
#define HIERAX_HMATRIX_MERGE_H

#include "hmatrix/panel.h"

/* Collective. Gives a new front its blocks: those of near cells, and those with a quadrant that the
 * finished level below has changed. That is NULL at the leaves, and its blocks are used up. */
hx_status merge_blocks(front *f, panel_table *below);

#endif
