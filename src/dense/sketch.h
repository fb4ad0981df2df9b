/* A short, random stand-in for a tall stack of blocks with n columns.
 *
 * Each row of the stack is added, with a random sign, to a few of up to 2 n rows. That keeps the
 * norm of every combination of columns to a small factor, for a few operations an entry where the
 * stack's Gram matrix would take n. */
#ifndef HIERAX_DENSE_SKETCH_H
#define HIERAX_DENSE_SKETCH_H

#include "dense/block.h"

typedef struct {
    int size;
    block plain; /* the sum of blocks given as they are, with rows past `size` yet to be wrapped */
    block mirrored; /* and of those given mirrored, itself mirrored */
    block_op mirror;
    uint64_t state;
} sketch;

/* It has at least these rows. With s rows and rank k, an interpolation errs s / (s - k) times more
 * than the sketch shows. */
hx_status sketch_create(sketch *s, const scalar *type, int rows, int cols, uint64_t seed,
                        hx_arena *arena);

/* Stacks op(a), with its rows multiplied by the weights. One sketch takes only one op besides
 * OP_PLAIN. */
void sketch_add(sketch *s, block_op op, block a, const double *weights);

/* The sketch so far, in double precision, with its columns multiplied by the weights. */
hx_status sketch_read(sketch *s, const double *weights, block *result, hx_arena *arena);

#endif
