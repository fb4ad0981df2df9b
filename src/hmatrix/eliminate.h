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

#include "hmatrix/panel.h"

/* What the sweeps need of a cell. */
typedef struct {
    interpolation id;
    block pivot;    /* L, or X's LU factors */
    int *exchanges; /* of those */
    block multipliers[2];
} elimination;

/* What any rank that has a near cell needs to form that cell's rows of the panel. It is all in the
 * front's type. */
typedef struct {
    int cell;
    interpolation id;
    block pivot;
    int *exchanges;
    block (*combined)[2]; /* by slot of an earlier source, and side: P*(R) - P*(S) T of its panel */
} pivot_data;

/* One try at an elimination, in scratch. */
typedef struct {
    pivot_data shared;
    bool has_rows; /* the other near cells' rows are still to be formed */
    int *starts;   /* of each slot's rows */
    block blocks[MOST_BLOCKS];

    panel_table *table;
    hx_arena *lasting, *scratch;
    int64_t mark;
    const block *diagonal;
    /* In double precision */
    interpolation id;
    block pivot, own[MOST_BLOCKS], skeletons[2];
    double *scores; /* of each redundant unknown: its largest multiplier */
} candidate;

/* Starts from the compressed cell's interpolation, and the lower triangles of its present block
 * with itself. Both must last. The elimination will go in `lasting`. */
hx_status eliminate_begin(candidate *t, panel_table *table, int cell, interpolation id,
                          const block diagonal[2], hx_arena *lasting, hx_arena *scratch);

/* Whether the cell's panel is formed one near cell at a time, which any of their owners may do. */
bool is_shareable(const front *f, int cell);

/* Fills `rows`, for each block, with those of the slots from `first` to before `end`, which are not
 * the cell's own. */
hx_status eliminate_rows(const panel_table *table, const pivot_data *p, int first, int end,
                         const block *rows, hx_arena *scratch);

/* Where those go in the candidate. */
void candidate_rows(const candidate *t, int first, int end, block rows[MOST_BLOCKS]);

/* Forms the rows unless `has_rows` was cleared, and may start again with unknowns moved back to the
 * skeleton, for stability. Then enters the panel in the table. */
hx_status eliminate_end(candidate *t, elimination *result);

/* For a matrix that is kept whole: the root's elimination, with no front. */
hx_status eliminate_whole(const kernel_matrix *m, elimination *e, hx_arena *lasting);

/* The logarithm of the pivot's determinant: its real part, then its imaginary part over pi. */
void elimination_logdet(const elimination *e, double logarithm[2]);

#endif
