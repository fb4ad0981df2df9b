/* Applying a factorization to vectors, by a sweep up the tree and a sweep down. */
#ifndef HIERAX_HMATRIX_SWEEP_H
#define HIERAX_HMATRIX_SWEEP_H

#include "geometry/colors.h"
#include "hmatrix/factor.h"

typedef struct {
    level_buffer x;         /* each cell's unknowns; once it is eliminated, the skeleton first */
    level_buffer skeletons; /* on their way to or from the parents */
    color_class cells;
    const void **terms;
} sweep_level;

/* The plans and buffers of one factorization's latest sweep. Zero is an empty one. */
typedef struct {
    const factorization *factor;
    int width;
    sweep_level levels[MOST_LEVELS];
    char *terms;      /* room for any one color's */
    hx_status status; /* of this rank's part in the sweep under way */
    hx_arena memory;
} sweeper;

void sweeper_destroy(sweeper *s);

/* The forward step within one cell, which leaves the skeleton's values and then y in x. */
hx_status sweep_within(const elimination *e, bool is_definite, block x, hx_arena *scratch);

/* Collective. x = M_side^-1 b. The two may be one block. */
hx_status sweep_solve(sweeper *s, const factorization *f, int side, block b, block x);

/* Collective. y = G z, where M = G G^H is positive definite. The two may be one block. */
hx_status sweep_root(sweeper *s, const factorization *f, block z, block y);

/* Collective. x = G^-H z, likewise. */
hx_status sweep_back(sweeper *s, const factorization *f, block z, block x);

/* Collective. y = M_side x, for the matrix that the factors stand for. The two may be one block. */
hx_status sweep_multiply(sweeper *s, const factorization *f, int side, block x, block y);

#endif
