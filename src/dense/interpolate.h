/* The interpolative decomposition: a block's columns as combinations of a few of them. */
#ifndef HIERAX_DENSE_INTERPOLATE_H
#define HIERAX_DENSE_INTERPOLATE_H

#include "dense/block.h"

/* a(:, R) = a(:, S) T, where `order` lists the skeleton S and then the redundant columns R. */
typedef struct {
    int *order;
    block t;
} interpolation;

static inline const int *interpolation_redundant(const interpolation *id)
{
    return id->order + id->t.rows;
}

/* Meets a, which is in double precision, to within the threshold in the Frobenius norm, or each
 * column to within `noise` times the largest. The results, and some waste, go in the arena. */
hx_status interpolate(block a, double threshold, double noise, interpolation *id, hx_arena *arena);

/* error = op(a)(:, R) - op(a)(:, S) T */
hx_status interpolation_error(block error, const interpolation *id, block_op op, block a,
                              hx_arena *scratch);

/* Puts x's columns in the interpolation's order, and back. */
hx_status interpolation_sort(const interpolation *id, block x, hx_arena *scratch);
hx_status interpolation_unsort(const interpolation *id, block x, hx_arena *scratch);

/* skeleton = x(:, S) + x(:, R) op(T): what the skeleton carries for all of x's columns. */
hx_status interpolation_restrict(block skeleton, const interpolation *id, block_op op, block x,
                                 hx_arena *scratch);

/* Copies with T in another type, to the arena. */
hx_status interpolation_copy(interpolation *to, const interpolation *from, const scalar *type,
                             hx_arena *arena);

/* Moves redundant columns to the skeleton: those with a score of at least `limit`. */
hx_status interpolation_promote(interpolation *id, const double *scores, double limit,
                                hx_arena *arena);

#endif
