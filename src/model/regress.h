/* Least squares for the trend, in the metric that the model's `solved` gives. */
#ifndef HIERAX_MODEL_REGRESS_H
#define HIERAX_MODEL_REGRESS_H

#include "model/state.h"

/* Collective. Ordinary least squares, so that a large trend does not eat the solves' tolerance.
 * HX_ERROR_ARGUMENT if the sites do not determine the trend. */
hx_status regress_plainly(hx_model *m);

/* Collective, once `solved` is new. Sets the inverse, and moves beta, r and the misfit. */
hx_status regress_outputs(hx_model *m);

/* Collective, after that. Takes the trend out of `count` columns and out of their `weights`, which
 * are A^-1 times them, and adds its coefficients to the columns of `beta`. */
hx_status regress_columns(hx_model *m, int64_t count, double *columns, double *weights,
                          double *beta);

/* Collective. The largest ratio of an output's weights to its r, in norm. */
hx_status regress_largest_gain(const hx_model *m, double *gain);

/* Local. y += factor H beta for `count` columns, with H the terms at so many rows. */
void regress_add(const hx_model *m, int64_t rows, const double *h, double factor, int64_t count,
                 const double *beta, double *y);

/* Local. The log-likelihood with A times `scale`, from the logarithms of the determinants of A and
 * H^T A^-1 H, and from r^T A^-1 r. */
double regress_likelihood(const hx_model *m, int64_t rows, double logdet, double gram_logdet,
                          double misfit, double scale);

/* Local. How many independent values that likelihood counts. */
static inline double regress_freedom(const hx_model *m, int64_t rows)
{
    return (double)(m->settings.restricted ? rows - m->basis.terms : rows);
}

#endif
