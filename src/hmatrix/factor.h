/* Strong recursive skeletonization: a factorization that compresses its own fill-in. */
#ifndef HIERAX_HMATRIX_FACTOR_H
#define HIERAX_HMATRIX_FACTOR_H

#include <hierax/solver.h>

#include "hmatrix/compress.h"
#include "hmatrix/eliminate.h"

typedef struct {
    kernel_matrix *matrix;
    accuracy accuracy;
    cell_table cells; /* the eliminations of this rank's own */
    int64_t starved;  /* levels whose samples were too few, with no more to be had */
    hx_level_report levels[MOST_LEVELS];
    hx_arena memory, table_memory;
} factorization;

/* Collective. HX_ERROR_INDEFINITE or HX_ERROR_SINGULAR may only mean that the threshold is too
 * loose. Destroy the result whether or not this succeeds. */
hx_status factorization_create(factorization *f, kernel_matrix *m, accuracy wanted);
void factorization_destroy(factorization *f);

/* Collective. Of the user's matrix: the logarithm's real part, then its imaginary part. */
hx_status factorization_logdet(const factorization *f, double logarithm[2]);

#endif
