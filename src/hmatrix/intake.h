/* Gathering what a cell's compression and its pivot need, from the front and from the earlier
 * panels. Most of it can be done ahead of the cell's turn, with the same result. */
#ifndef HIERAX_HMATRIX_INTAKE_H
#define HIERAX_HMATRIX_INTAKE_H

#include "hmatrix/compress.h"
#include "hmatrix/panel.h"

typedef struct {
    int cell;
    int row_colors, diagonal_colors; /* whose sources each has taken in */
    compression rows;
    block diagonal[2]; /* the cell's present block with itself, by side: the lower triangles */
} intake;

/* Starts with the front's blocks. The result is in scratch, which later calls must be given too. */
hx_status intake_begin(intake *in, const panel_table *t, compressor *c, int cell,
                       hx_arena *scratch);

/* Each takes in the sources of the colors before this one. */
hx_status intake_rows(intake *in, const panel_table *t, int color, hx_arena *scratch);
hx_status intake_diagonal(intake *in, const panel_table *t, int color, hx_arena *scratch);

#endif
