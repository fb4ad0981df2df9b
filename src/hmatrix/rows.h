/* Choosing the rows of kernel entries that a cell's compression looks at. */
#ifndef HIERAX_HMATRIX_ROWS_H
#define HIERAX_HMATRIX_ROWS_H

#include "hmatrix/active.h"
#include "hmatrix/matrix.h"

/* How closely to follow the matrix, and in what type. A threshold of 0 compresses nothing. */
typedef struct {
    double threshold; /* absolute, at the leaves */
    const scalar *type;
    bool is_preconditioner; /* no result rests on it, so a few rows may err more */
} accuracy;

/* An interpolation is fitted, but for a preconditioner, to all rows of the seen cells, of which any
 * one may be all that a short kernel shows it, and to the first samples. It is tested on others.
 * Only if that fails is it fitted to those and the reserve as well, and tested again on the last.
 * Weights make up for the samples left out. */
typedef enum { ROWS_FITTED, ROWS_TESTED, ROWS_RESERVE, ROWS_LAST } row_role;

/* The unknowns of the seen cells that have no stored block, and the cell's samples. */
typedef struct {
    const kernel_matrix *matrix;
    const active_level *active;
    int cell;
    cell_list seen;
    void *const *stored;
    bool thins; /* the far cells */
    sample_list samples;
    point_set given;         /* rows that the caller chose instead */
    int cuts[ROWS_LAST + 2]; /* where each role's samples, or given rows, start */
    int room;                /* the unknowns of all roles */
} row_plan;

/* `seen` and `stored` are as in compress.h. */
hx_status rows_plan(row_plan *p, const kernel_matrix *m, const active_level *active, int cell,
                    cell_list seen, void *const *stored, accuracy wanted, hx_arena *scratch);

/* A plan of these rows alone. Some of the last `testable` ones are tested. */
row_plan rows_given(int cell, point_set rows, int testable);

hx_status rows_gather(const row_plan *p, row_role role, point_set *rows, hx_arena *scratch);

#endif
