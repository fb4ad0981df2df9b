/* Eliminating one cell's redundant unknowns R.
 *
 * Subtracting the T-combinations of the skeleton S leaves R coupled only to K, the active unknowns
 * of the near cells in order, with S for the cell's own. On each side,
 *
 *     panel       P = M(K, R) - M(K, S) T
 *     pivot       X = M(R, R) - M(R, S) T - T* P(S)
 *     multiplier  V = P X^-1
 *
 * and the Schur complement is M(K, K) -= V P*, with the other side's P. If the matrix is positive
 * definite, X = L L^H, and both P and V stand for P L^-H.
 *
 * The cell's block with itself cancels heavily on the way, so the pivot and the rows for S are
 * worked out in double precision, whatever the type of the rest. */
#ifndef HIERAX_HMATRIX_ELIMINATE_H
#define HIERAX_HMATRIX_ELIMINATE_H

#include "hmatrix/front.h"

/* What the sweeps need of a cell. */
typedef struct {
    interpolation id;
    block pivot;    /* L, or X's LU factors */
    int *exchanges; /* of those */
    block multipliers[2];
} elimination;

/* What the Schur complement needs of it, by side. */
typedef struct {
    block multipliers[2], panels[2];
    block diagonal[2]; /* M(S, S), already updated; on the owner alone */
} coupling_blocks;

/* Starts from the compressed cell's interpolation, and may move unknowns back to the skeleton for
 * stability. The elimination goes in `lasting`, and the rest of `coupling` in `passing`. */
hx_status eliminate_cell(const front *f, int cell, interpolation id, elimination *result,
                         coupling_blocks *coupling, hx_arena *lasting, hx_arena *passing,
                         hx_arena *scratch);

/* For a matrix that is kept whole: the root's elimination, with no front. */
hx_status eliminate_whole(const kernel_matrix *m, elimination *e, hx_arena *lasting);

/* The logarithm of the pivot's determinant: its real part, then its imaginary part over pi. */
void elimination_logdet(const elimination *e, double logarithm[2]);

#endif
