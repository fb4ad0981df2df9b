/* All of a model's rows on the root, sorted along a Z-order curve, which keeps neighbors close. */
#ifndef HIERAX_MODEL_FIT_CURVE_H
#define HIERAX_MODEL_FIT_CURVE_H

#include "model/fit/space.h"

/* A row has three coordinates, the noise, and then its entries of [H r]. */
enum { CURVE_NOISE = 3, CURVE_KNOWN };

typedef struct {
    int64_t count;
    int width;
    double *rows;
    double averaged; /* each row is the mean of so many, and has that much less of the nugget */
} fit_curve;

/* Collective. Along one axis, the order is that of the coordinate. The caller frees the rows, even
 * after a failure. */
hx_status curve_collect(const fit_space *space, fit_curve *curve);

/* Local. The mean of each `run` of rows, without those left over. The caller frees the new rows. */
hx_status curve_average(const fit_curve *curve, int64_t run, fit_curve *means);

#endif
