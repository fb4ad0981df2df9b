/* The exact likelihood along one axis, in a few operations a row. A Matern field of smoothness 1/2,
 * 3/2 or 5/2 is a Markov process with a state of 1, 2 or 3 numbers, which Kalman's filter follows.
 */
#ifndef HIERAX_MODEL_FIT_KALMAN_H
#define HIERAX_MODEL_FIT_KALMAN_H

#include "model/fit/curve.h"

/* Local. Whether that holds at every point of the space. */
bool kalman_applies(const fit_space *space);

/* Local. Scores a point. */
void kalman_evaluate(const fit_space *space, const fit_curve *curve, fit_point *point);

#endif
