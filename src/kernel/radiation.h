/* Helmholtz's single and double layers, radiated by triangles and taken at points. */
#ifndef HIERAX_KERNEL_RADIATION_H
#define HIERAX_KERNEL_RADIATION_H

#include "kernel/moments.h"

/* C's own complex product has a branch for NaN, which would keep the loops scalar. */
typedef struct {
    double re, im;
} pair;

VECTOR_INLINE pair pair_times(pair a, pair b)
{
    return (pair){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* a + s b */
VECTOR_INLINE pair pair_plus(pair a, double s, pair b)
{
    return (pair){a.re + s * b.re, a.im + s * b.im};
}

/* A unit density radiates the integral of single G + dipole dG/dn. */
typedef struct {
    pair single, dipole;
} layer_weights;

static inline layer_weights sound_soft_weights(const hx_triangle *triangle)
{
    return (layer_weights){{1, 0}, {0, triangle->dipole_length}};
}

/* Up to a batch of the points at which the field is taken. */
typedef struct {
    int count, lanes;
    double center[3][MOMENTS_BATCH], reach[MOMENTS_BATCH];
    int64_t own[MOMENTS_BATCH]; /* the index of the source whose centroid it is, or -1 */
    bool behind[MOMENTS_BATCH]; /* and whether it is taken just behind that, or just in front */
} radiation_targets;

/* Starts from a count of 0. Gives the point no source of its own. */
void radiation_add_target(radiation_targets *at, vec3 point, double reach);

/* The field of source j, which has that index. */
void radiation_column(hx_wavenumber k, const radiation_targets *at, const moments *sources, int j,
                      int64_t index, layer_weights weights, pair column[MOMENTS_BATCH]);

/* Its far-field amplitude along a unit vector. */
pair radiation_far(hx_wavenumber k, const hx_triangle *source, layer_weights weights,
                   vec3 direction);

#endif
