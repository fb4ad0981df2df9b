/* Clouds of points of about unit size, and kernels' profiles. */
#ifndef HIERAX_TESTS_SOLVER_SHAPES_H
#define HIERAX_TESTS_SOLVER_SHAPES_H

#include <stdint.h>

/* The next number in [0, 1) of the stream that `state` began. */
double uniform(uint64_t *state);

/* The same between two bounds, uniform in its logarithm. */
double between(uint64_t *state, double low, double high);

/* Sets those coordinates of point i of n that are not zero. */
typedef void shape(uint64_t seed, int i, int n, double p[3]);

shape shape_ruler; /* evenly spaced on the x axis */
shape shape_square, shape_cube, shape_sphere;
shape shape_line, shape_plane; /* oblique ones, in space */
shape shape_helix;
shape shape_shell, shape_plates; /* two sheets 0.001 apart */
shape shape_faces;               /* point i is on face i % 6 of the unit cube */
shape shape_clusters;            /* within clusters, over five decades */
shape shape_blobs;               /* forty Gaussian ones of one width, in the square */
shape shape_islands;             /* two far clusters and one lone point */
shape shape_outliers;            /* a square, and one point in 100 up to 1,000 times as far */
shape shape_duplicates;          /* a fifth of the points at one spot, and a fifth in pairs */
shape shape_spot;
shape shape_survey; /* a grid of spacing 1, near 1e6 */

/* A function of the distance, in lengths. All but the last three are positive definite in space. */
typedef double profile(double s);

profile profile_exponential, profile_matern, profile_gaussian, profile_rational;
profile profile_wendland; /* of support 1 */
profile profile_inverse;  /* 1 / s, and 0 at 0 */
profile profile_linear;   /* s */
profile profile_step;     /* exp(-s), halved beyond 1 */

#endif
