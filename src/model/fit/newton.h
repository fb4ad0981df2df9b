/* Newton's method with few evaluations. Differences on a stencil give the gradient and, once the
 * top is within it, the observed information. All calls are local.
 *
 * Length and nugget trade off along a narrow ridge. So the stencil follows a *frame*: moves of
 * about one standard error each, in which a cheap estimate of the likelihood is round. */
#ifndef HIERAX_MODEL_FIT_NEWTON_H
#define HIERAX_MODEL_FIT_NEWTON_H

#include "model/fit/space.h"

typedef struct {
    int count;
    double moves[FIT_MAX_VARIABLES][FIT_MAX_VARIABLES];
    bool is_pinned[FIT_MAX_VARIABLES]; /* no move changes this variable */
} fit_frame;

typedef struct {
    const fit_space *space;
    fit_objective objective;
    fit_frame frame;
    double step; /* of the differences, in moves */

    fit_point center;                      /* scored */
    fit_point sides[2][FIT_MAX_VARIABLES]; /* a step forward and back by each move */
    double gradient[FIT_MAX_VARIABLES];
    small_matrix curvature;
    bool is_measured; /* the stencil is whole, and its curvature that of a hilltop */
} fit_stencil;

/* Pins the variables that lie near a bound, or on a plateau of `judge`, and makes the estimate
 * round in the others. Each is probed so far either way. */
#define NEWTON_PROBE 2.0
hx_status newton_frame(const fit_space *space, fit_objective judge, fit_objective estimate,
                       const fit_point *point, fit_frame *frame);

/* Moves the center uphill until the top is within the stencil, and gives that top, not scored. If
 * it meets a bound or no hilltop instead, the stencil is left unmeasured. */
hx_status newton_climb(fit_stencil *s, fit_point *top);

/* Fills the stencil about its center, which is at the top already. */
hx_status newton_measure(fit_stencil *s);

/* The variance of a function of the point, by the information; NaN unless that is measured. */
double newton_variance(const fit_stencil *s,
                       double (*function)(const void *data, const fit_point *), const void *data);

#endif
