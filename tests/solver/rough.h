/* Large problems on a built-in kernel, which a callback may make rough. Every rank holds all
 * points.
 */
#ifndef HIERAX_TESTS_SOLVER_ROUGH_H
#define HIERAX_TESTS_SOLVER_ROUGH_H

#include <hierax.h>

#include "solver/shapes.h"
#include "support/harness.h"

/* All but the first are not declared smooth. */
typedef enum {
    ROUGH_NONE,
    ROUGH_UNDECLARED,
    ROUGH_WRAP,     /* the built-in kernel's periods are not told */
    ROUGH_SHARED,   /* `odd` scattered points share an effect */
    ROUGH_TIES,     /* `odd` pairs of points are tied by springs */
    ROUGH_ONE_WAY,  /* the same with one entry a pair, so that there is no symmetry */
    ROUGH_LAGRANGE, /* the last point's row and column are ones, with 0 on the diagonal */
    ROUGH_TAPER,    /* times the spherical covariance of range `reach` */
    ROUGH_JUMP,     /* zero beyond `reach` */
    ROUGH_KINDS
} roughness;

/* Starts with the fields up to the seed, of which the first three must be set. */
typedef struct {
    int count;
    shape *shape;
    hx_builtin builtin;
    roughness kind;
    int odd;
    double strength; /* of the odd entries; default 1 */
    double reach;
    int targets; /* further points of the same shape, which share the effect too */
    hx_options options;
    uint64_t seed;

    double (*points)[3];
    int *group; /* of each point among the odd ones, or -1 */
    hx_kernel base, kernel;
    hx_solver *solver;
    int first, mine;         /* this rank's points */
    int parts;               /* doubles in an entry */
    _Atomic int64_t entries; /* that this rank has evaluated */
} rough;

/* Collective, as are all below. */
void rough_create(rough *r);
void rough_destroy(rough *r);

/* Local. Columns of zeros, and of noise, for free(). */
double *rough_zeros(const rough *r, int count);
double *rough_noise(const rough *r, int count);

/* Local. The entries between two runs of points. */
void rough_block(rough *r, int first_row, int rows, int first_col, int cols, double *block);

/* hx_solve or hx_multiply, on whole vectors. */
hx_status rough_call(rough *r, bool is_solve, int count, const double *in, double *out);

/* The worst column's |image - A source| / |image|, from every entry. */
double rough_residual(rough *r, int count, const double *image, const double *source);

#endif
