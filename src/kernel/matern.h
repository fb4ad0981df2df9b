/* The Matern correlation of any smoothness. */
#ifndef HIERAX_KERNEL_MATERN_H
#define HIERAX_KERNEL_MATERN_H

#include "kernel/profile.h"

#define MATERN_LEAST_SMOOTHNESS 0.01
#define MATERN_MOST_SMOOTHNESS 1000.0
#define MATERN_DEFAULT_SMOOTHNESS 1.5

/* A profile's map, of (r / length)^2, within 1e-14 of the amplitude. A thread takes a millisecond
 * to change from one smoothness to another. */
void matern_map(const profile *shape, int vectors, const double *restrict squares,
                double *restrict entries);

#endif
