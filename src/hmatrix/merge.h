/* Forming a level's blocks from the skeletons of the level below. */
#ifndef HIERAX_HMATRIX_MERGE_H
#define HIERAX_HMATRIX_MERGE_H

#include "hmatrix/panel.h"
#include "hmatrix/post.h"

/* For all ranks, which wait for their neighbors alone. Gives the new front its blocks, from the
 * panels of the level below, whose cells have shrunk. That is NULL at the leaves. A failure is left
 * in the post. */
void merge_blocks(front *f, panel_table *below, post *mail);

#endif
