/* Compressing and eliminating one level's cells, each as soon as its earlier near cells are done.
 */
#ifndef HIERAX_HMATRIX_STAGE_H
#define HIERAX_HMATRIX_STAGE_H

#include "hmatrix/compress.h"
#include "hmatrix/panel.h"
#include "hmatrix/post.h"

/* For the level's owners, which wait for their neighbors alone. Fills an empty table, and the own
 * cells' eliminations, which go in `lasting`. A failure is left in the post. */
void stage_run(panel_table *table, compressor *c, const cell_table *eliminations, hx_arena *lasting,
               post *mail);

#endif
