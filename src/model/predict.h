/* Kriging at other sites. */
#ifndef HIERAX_MODEL_PREDICT_H
#define HIERAX_MODEL_PREDICT_H

#include "model/state.h"

/* Collective. mean + H beta + K weights at the targets, for `count` columns. */
hx_status predict_means(hx_model *m, const site_set *targets, int64_t count, const double *weights,
                        const double *beta, double *means);

#endif
