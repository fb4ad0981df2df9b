/* The kernels of splines, and their slopes.
 *
 * Most are positive definite only on weights that are orthogonal to some polynomials. Adding a
 * polynomial in r^2, which a tail of that degree absorbs, changes no spline, and makes them so on
 * all weights within a ball (Stein's intrinsic embedding, 2002). A spline is then kriging. */
#ifndef HIERAX_KERNEL_RADIAL_H
#define HIERAX_KERNEL_RADIAL_H

#include <hierax/model.h>

#include "kernel/profile.h"

typedef struct {
    profile value;
    profile slope; /* the derivative along an axis, over the difference along it */
} radial_kernel;

/* If it is to be definite, for points within a ball of this diameter, the tail must have the least
 * degree. Nothing is added to the diagonal yet. */
radial_kernel radial_kernel_of(hx_spline spline, double epsilon, double diameter, bool is_definite);

/* Fills a block with the derivatives along an axis, at the rows. */
int radial_fill_slopes(const radial_kernel *k, int axis, const hx_points *rows,
                       const hx_points *columns, double *block);

#endif
