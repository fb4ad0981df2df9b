/* A first look at the matrix, from a few of its entries. */
#ifndef HIERAX_SOLVER_SURVEY_H
#define HIERAX_SOLVER_SURVEY_H

#include "solver/vectors.h"

/* Collective. Once for each kernel: equilibrates, sets the magnitudes, and refuses a matrix that
 * lacks its declared symmetry. */
hx_status survey_matrix(hx_solver *s);

/* Local. Drops all that was learned of the present kernel. */
void survey_forget(hx_solver *s);

/* Collective. The least |in| / |out| in the batch, for out = M^-1 in, guessed from a few leaves'
 * diagonal blocks. A threshold t leaves a residual of about t over this. */
hx_status survey_ratio(const batch *b, double *ratio);

/* Collective. The least |out| / |in|, for out = M in, from a few exact rows. It overwrites out. */
hx_status survey_product_ratio(const batch *b, double *ratio);

/* The threshold whose errors, over all cells, add up to this much on a random unit vector. */
double threshold_for(const hx_solver *s, double error);

/* Collective. The same ratio, measured: of `image` = M `source`. */
hx_status measure_ratio(const batch *b, block image, block source, double *ratio);

#endif
