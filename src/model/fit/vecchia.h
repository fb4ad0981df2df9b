/* An estimate of the log-likelihood whose cost does not grow with the data: Vecchia's product of
 * each value's density given its nearest predecessors, from a sample of its factors. The order goes
 * from coarse to fine, and each of its levels is sampled and weighted by its size. So all scales
 * count as they do in the whole, where a random subset would lose the short ones, and a patch the
 * long ones. All calls are local. */
#ifndef HIERAX_MODEL_FIT_VECCHIA_H
#define HIERAX_MODEL_FIT_VECCHIA_H

#include "model/fit/curve.h"

typedef struct vecchia vecchia;

/* It samples about `sample` factors. The space and the curve must outlive the estimate. Destroy it
 * even if this fails. */
hx_status vecchia_create(const fit_space *space, const fit_curve *curve, int64_t sample,
                         vecchia **estimate);
void vecchia_destroy(vecchia *estimate);

/* For a fit_objective, whose data is the estimate. */
hx_status vecchia_evaluate(void *data, fit_point *point);

/* A distance, in the space's sides, below which few rows have a neighbor. */
double vecchia_spacing(const vecchia *estimate);

#endif
