/* An estimate of the log-likelihood whose cost does not grow with the data: Vecchia's product of
 * each value's density given its nearest predecessors, from a sample of its factors. The order goes
 * from coarse to fine, and each of its levels is sampled and weighted by its size. So all scales
 * count as they do in the whole, where a random subset would lose the short ones, and a patch the
 * long ones. All calls are local. */
#ifndef HIERAX_CLI_GP_VECCHIA_H
#define HIERAX_CLI_GP_VECCHIA_H

#include "cli/gp/curve.h"

typedef struct gp_vecchia gp_vecchia;

/* The space and the curve must outlive the estimate. Destroy it even if this fails. */
hx_status gp_vecchia_create(const gp_space *space, const gp_curve *curve, gp_vecchia **estimate);
void gp_vecchia_destroy(gp_vecchia *estimate);

/* For a gp_objective, whose data is the estimate. */
hx_status gp_vecchia_evaluate(void *data, gp_point *point);

/* A distance, in the space's sides, below which few rows have a neighbor. */
double gp_vecchia_spacing(const gp_vecchia *estimate);

#endif
