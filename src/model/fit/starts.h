/* The hills of the likelihood, found on a cheap estimate of it. */
#ifndef HIERAX_MODEL_FIT_STARTS_H
#define HIERAX_MODEL_FIT_STARTS_H

#include "model/fit/vecchia.h"

enum { FIT_MAX_STARTS = 16 };

typedef struct {
    int count;
    fit_point points[FIT_MAX_STARTS];
    vecchia *estimate; /* of the rows themselves */
} fit_starts;

/* Local. The points near which the maximum may lie, or, if the guess has a length, the tops that it
 * leads to. The caller destroys the estimate, even after a failure. */
hx_status starts_find(const fit_space *space, const fit_curve *curve, fit_starts *starts);

/* Local. Moves a start to the top by a larger sample, which costs less than one exact step. */
hx_status starts_refine(const fit_space *space, const fit_curve *curve, const fit_starts *starts,
                        fit_point *point);

#endif
