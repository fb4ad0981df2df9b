/* The exact likelihood, for a search that the root leads while the other ranks follow. */
#ifndef HIERAX_MODEL_FIT_EXACT_H
#define HIERAX_MODEL_FIT_EXACT_H

#include "model/fit/curve.h"

typedef struct {
    hx_model *model;
    const hx_fit_options *options;
    fit_space space;
    fit_curve curve;
    hx_status failure; /* of the latest point that was out of reach */
    int evaluations;
    fit_point best;
} exact_search;

/* On the root, for a fit_objective whose data is the search. */
hx_status exact_evaluate(void *data, fit_point *point);

/* Local. About how far off its values may be. */
double exact_noise(const exact_search *s);

/* Collective: the root calls the first once it is done, and the others the second at once. */
hx_status exact_dismiss(exact_search *s);
hx_status exact_follow(exact_search *s);

#endif
