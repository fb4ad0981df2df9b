/* The mean of a radial function G over triangles that are well apart, by one smooth formula.
 *
 * Let R run from the source's centroid to the target, and y be the offset within the source. With
 * g_n = (d / r dr)^n G, the mean of G(R - y) is the sum of g_n E[(|y|^2 / 2 - R . y)^n] / n!, which
 * is kept to fourth order in y. A triangle's fourth moments follow from its second ones, M: they
 * are 4/5 of those of a Gaussian. */
#ifndef HIERAX_KERNEL_MOMENTS_H
#define HIERAX_KERNEL_MOMENTS_H

#include "kernel/facet.h"

/* The expansion serves where the centroids are further apart than the sum of the reaches, each this
 * many radii. The reach is the radius of support that the solver is given, so no block that it
 * compresses holds the small jump between formulas. The figure is not round, lest a regular mesh
 * have pairs at just that distance. */
#define MOMENTS_REACH 2.2371

enum { MOMENTS_BATCH = 64 };

/* A batch of triangles, an array for each quantity. Its last vector is filled with copies. */
typedef struct {
    int count, lanes;
    const hx_triangle *triangles;
    double center[3][MOMENTS_BATCH], reach[MOMENTS_BATCH];
    double first[3][MOMENTS_BATCH], second[3][MOMENTS_BATCH]; /* two corners, from the center */
    double covariance[6][MOMENTS_BATCH];                      /* M: xx, yy, zz, xy, xz, yz */
    double skew[3][MOMENTS_BATCH];                            /* E[|y|^2 y] */
    double spread[MOMENTS_BATCH], kurtosis[MOMENTS_BATCH];    /* E|y|^2 and E|y|^4 */
} moments;

static inline int moments_lanes(int count)
{
    return (count + VECTOR_LANES - 1) / VECTOR_LANES * VECTOR_LANES;
}

/* Takes the first MOMENTS_BATCH triangles, or all if they are fewer. */
void moments_compute(int64_t count, const hx_triangle *triangles, moments *batch);

/* hx_triangle_cloud, of payloads of `size` bytes that each start with a triangle. */
hx_cloud moments_cloud(int64_t count, const void *payloads, size_t size, double *storage);

/* The expectations of y that the expansion needs, for one R. */
typedef struct {
    vec3 pull;                  /* M R */
    double spread, kurtosis;    /* E|y|^2, E|y|^4 */
    double square, cube, quart; /* E(R . y)^n for n = 2, 3, 4 */
    double skew, mixed;         /* E[(R . y) |y|^2], E[(R . y)^2 |y|^2] */
} moments_view;

VECTOR_INLINE vec3 moments_vector(const double field[3][MOMENTS_BATCH], int i)
{
    return (vec3){field[0][i], field[1][i], field[2][i]};
}

VECTOR_INLINE moments_view moments_along(const moments *batch, int i, vec3 r)
{
    const double(*m)[MOMENTS_BATCH] = batch->covariance;
    const vec3 pull = {m[0][i] * r.x + m[3][i] * r.y + m[4][i] * r.z,
                       m[3][i] * r.x + m[1][i] * r.y + m[5][i] * r.z,
                       m[4][i] * r.x + m[5][i] * r.y + m[2][i] * r.z};
    const double square = vec3_dot(pull, r);
    const double a = vec3_dot(moments_vector(batch->first, i), r);
    const double b = vec3_dot(moments_vector(batch->second, i), r);
    return (moments_view){.pull = pull,
                          .spread = batch->spread[i],
                          .kurtosis = batch->kurtosis[i],
                          .square = square,
                          .cube = -0.1 * a * b * (a + b),
                          .quart = 2.4 * square * square,
                          .skew = vec3_dot(moments_vector(batch->skew, i), r),
                          .mixed = 0.8 * square * batch->spread[i] + 1.6 * vec3_dot(pull, pull)};
}

/* The sum of the products of the entries of two covariances. */
VECTOR_INLINE double moments_overlap(const moments *a, int i, const moments *b, int j)
{
    const double(*m)[MOMENTS_BATCH] = a->covariance;
    const double(*n)[MOMENTS_BATCH] = b->covariance;
    return m[0][i] * n[0][j] + m[1][i] * n[1][j] + m[2][i] * n[2][j] +
           2 * (m[3][i] * n[3][j] + m[4][i] * n[4][j] + m[5][i] * n[5][j]);
}

/* The factors of g_1 to g_4; that of g_0 is 1. */
typedef struct {
    double c1, c2, c3, c4;
} moments_factors;

VECTOR_INLINE moments_factors moments_expand(moments_view v)
{
    return (moments_factors){0.5 * v.spread, 0.5 * (v.square - v.skew) + 0.125 * v.kurtosis,
                             0.25 * v.mixed - (1.0 / 6) * v.cube, (1.0 / 24) * v.quart};
}

#endif
