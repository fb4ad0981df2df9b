/* A model's solver: its kernel, and the solves that condition on the values. */
#ifndef HIERAX_MODEL_CONDITION_H
#define HIERAX_MODEL_CONDITION_H

#include "model/state.h"

/* Collective. Solves with this covariance, on the solver's old geometry if that still suits. */
hx_status condition_on(hx_model *m, const hx_covariance *covariance, double tolerance);

/* Collective. The same with the model's own, for the results, unless that is done already. */
hx_status condition_finally(hx_model *m);

/* Local. Adds one solver's work to a report. */
void condition_add_work(hx_report *sum, const hx_report *part);

/* Local. A's diagonal, without the nugget and the noise. */
double condition_variance(const hx_model *m);

/* Local. The entry of ROWS_OF_UNITS at a site, whose noise is listed unless that is NULL. */
double condition_unit(const hx_model *m, const double *noise, int64_t site);

/* Local. The covariance with its variance and nugget multiplied. */
hx_covariance condition_scaled(hx_covariance covariance, double scale);

#endif
