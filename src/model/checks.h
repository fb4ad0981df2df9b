/* What a model's public calls refuse. */
#ifndef HIERAX_MODEL_CHECKS_H
#define HIERAX_MODEL_CHECKS_H

#include "model/state.h"

/* Collective. Whether the settings make sense, and are the same on all ranks. */
hx_status check_settings(hx_context *context, const hx_model_settings *s, int dimension,
                         int outputs);

/* Collective. HX_ERROR_ARGUMENT unless every rank passes the same words. */
hx_status check_same(hx_context *context, const char *what, int count, const double *values);

/* What a call needs of the model. */
enum { NEEDS_PROCESS = 1, NEEDS_SPLINE = 2, NEEDS_VALUES = 4, NEEDS_ONE_OUTPUT = 8 };

/* Local. Whether results at its own sites need no room here. */
bool has_no_sites(const hx_model *m);

/* Collective, unless the model is NULL. `has_room` tells whether the results have a place. */
hx_status check_call(const hx_model *m, const char *what, int needs, bool has_room);

#endif
