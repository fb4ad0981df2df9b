/* Products with the kernel's exact entries, none of which is kept. Their bits do not depend on the
 * ranks. `rows` is the matrix's tree or one of targets. */
#ifndef HIERAX_HMATRIX_EXACT_H
#define HIERAX_HMATRIX_EXACT_H

#include "hmatrix/matrix.h"

/* Collective. Sets y = M_side x at the listed rows, and leaves the rest of y alone. */
hx_status exact_rows(const kernel_matrix *m, const cluster_tree *rows, int side, position_list list,
                     block x, block y);

/* Collective. y = M_side x on all rows, for an x that is zero but at the listed points. */
hx_status exact_columns(const kernel_matrix *m, const cluster_tree *rows, int side,
                        position_list list, block x, block y);

/* Collective. y[side] = M_side x for each side, from one evaluation of the matrix, or of half if it
 * is its own mirror. Its progress is reported under this name. */
hx_status exact_sides(const kernel_matrix *m, const char *phase, block x, const block *y);

/* Collective. y = M_side x on all rows. */
hx_status exact_multiply(const kernel_matrix *m, const cluster_tree *rows, int side, block x,
                         block y);

#endif
