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

#include "hmatrix/offdiagonal.h"

/* What the sweeps need of a cell. */
typedef struct {
    interpolation id;
    block pivot;    /* L, or X's LU factors */
    int *exchanges; /* of those */
    block multipliers[2];
    const int *starts; /* of their rows for each near cell, and then their count */
} elimination;

static inline elimination *elimination_of(const cell_table *cells, int cell)
{
    return table_at(cells, cell);
}

/* One try at an elimination, in scratch. */
typedef struct {
    pivot_data shared;
    int *starts;
    block multipliers[2];
    panel_piece *pieces; /* with the blocks P */

    panel_table *table;
    hx_arena *lasting, *scratch;
    int64_t mark;
    const block *diagonal;
    /* In double precision */
    interpolation id;
    block pivot, own[MOST_BLOCKS], skeletons[2];
    double *scores; /* of each redundant unknown: its largest multiplier */
} candidate;

/* The steps of an elimination, in order. It will go in `lasting`. */

/* Starts from the compressed cell's interpolation, which must last. */
hx_status eliminate_begin(candidate *t, panel_table *table, int cell, interpolation id,
                          hx_arena *lasting, hx_arena *scratch);

/* Factors the pivot, from the lower triangles of the cell's present block with itself, which must
 * last too. */
hx_status eliminate_pivot(candidate *t, const block diagonal[2]);

/* Forms the panel's rows for the cell itself, and then either for all others or none. */
hx_status eliminate_own_rows(candidate *t);
hx_status eliminate_other_rows(candidate *t);

/* Takes rows for the slots from `first` to before `end` that were formed elsewhere. */
void eliminate_take_rows(const candidate *t, int first, int end, const block rows[MOST_BLOCKS]);

/* May start again with unknowns moved back to the skeleton, for stability. Then enters the panel in
 * the table. */
hx_status eliminate_end(candidate *t, elimination *result);

/* For a matrix that is kept whole: the root's elimination, with no front. */
hx_status eliminate_whole(const kernel_matrix *m, elimination *e, hx_arena *lasting);

/* The logarithm of the pivot's determinant: its real part, then its imaginary part over pi. */
void elimination_logdet(const elimination *e, double logarithm[2]);

#endif
