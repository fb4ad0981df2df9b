/* All of a model's rows on the root, sorted along a Z-order curve, which keeps neighbors close. */
#ifndef HIERAX_CLI_GP_CURVE_H
#define HIERAX_CLI_GP_CURVE_H

#include "cli/gp/space.h"

/* A row has three coordinates, the noise, and then its entries of [H r]. */
enum { GP_ROW_NOISE = 3, GP_ROW_KNOWN };

typedef struct {
    int64_t count;
    int width;
    double *rows;
    double averaged; /* each row is the mean of so many, and has that much less of the nugget */
} gp_curve;

/* Collective. The model must be fresh. The caller frees the rows, even after a failure. */
hx_status gp_curve_collect(const gp_model *model, const gp_space *space, gp_curve *curve);

/* Local. The mean of each `run` of rows, without those left over. The caller frees the new rows. */
hx_status gp_curve_average(const gp_curve *curve, int64_t run, gp_curve *means);

#endif
