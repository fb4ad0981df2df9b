/* Making the factorization and the operator at a threshold, and tighter when they fall short.
 *
 * A threshold falls until rounding stops it. Then comes the last resort, a threshold of 0, if the
 * matrix is small enough for its cost. The nth tightening in a row, from 0, divides by at least
 * TIGHTENING^n, so that six cross all the digits of a double. */
#ifndef HIERAX_SOLVER_BUILD_H
#define HIERAX_SOLVER_BUILD_H

#include "solver/state.h"

/* All that return a status are collective. */

/* The first two may be in single precision. */
typedef enum { FACTOR_PRECONDITIONS, FACTOR_SOLVES, FACTOR_IN_DOUBLE } factor_use;

/* Factors at the threshold, in the cheapest precision that can meet it, and tightens by itself
 * after a breakdown. */
hx_status build_factor(hx_solver *s, double threshold, factor_use use);

/* Keeps the operator if it is at least so accurate, and else builds it. At a threshold of 0, or for
 * a matrix too small to compress, it stands for exact products. */
hx_status build_operator(hx_solver *s, double threshold);

/* Whether its compression failed its own tests, with no more samples to be had. */
static inline bool is_starved(const hx_solver *s, solver_part part)
{
    return (part == PART_FACTOR ? s->factor.starved : s->operator.starved) > 0;
}

/* A last resort that is not promising must be cheap. */
bool can_tighten(const hx_solver *s, solver_part part, bool is_promising);

typedef struct {
    double excess; /* the threshold is to fall by at least this factor */
    double error;  /* that the part showed, on the scale of its threshold; 0 if unknown */
    int earlier;   /* tightenings in a row before this one */
} shortcoming;

/* Builds the part again in double precision, with a lower threshold, and with more samples if they
 * may be at fault. */
hx_status tighten(hx_solver *s, solver_part part, shortcoming what);

static inline bool operator_is_exact(const hx_solver *s)
{
    return !s->operator.matrix;
}

#endif
