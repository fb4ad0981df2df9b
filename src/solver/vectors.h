/* Batches of vectors: between the user's form and the solver's, and their inner products. */
#ifndef HIERAX_SOLVER_VECTORS_H
#define HIERAX_SOLVER_VECTORS_H

#include "geometry/targets.h"
#include "solver/state.h"
#include "solver/tuning.h"

/* A batch of the relation out = M_side in, or its inverse, as the rows of two blocks. */
typedef struct {
    hx_solver *solver;
    int side;
    block in, out;
    /* The user's norm of a row of M is its norm here with these weights, up to a constant factor.
     * NULL asks for the norm here. */
    const double *weights;
    double typical_weight; /* their root mean square */
    hx_arena *scratch;
    target_set *targets; /* at which `out` is, or NULL */
} batch;

/* The tree of `out`, and of the blocks in the calls below. */
static inline const cluster_tree *batch_rows(const batch *b)
{
    return b->targets ? &b->targets->tree : solver_tree(b->solver);
}

/* Collective. Fills b->out from b->in. */
typedef hx_status batch_work(batch *b);

/* What a public call does to the user's vectors: out = D^after work(D^before in). */
typedef struct {
    hx_operation operation;
    int before, after; /* -1, 0 or 1 */
    batch_work *work;
    target_set *targets; /* or NULL */
} vector_map;

/* Collective. Checks the arguments, then carries out the map batch by batch. */
hx_status vectors_map(hx_solver *s, vector_map map, int64_t count, const void *in, void *out);

/* Collective. A batch of unset vectors on side 0, measured in the plain norm. */
hx_status batch_create(batch *b, hx_solver *s, target_set *targets, int width, hx_arena *scratch);

/* Collective. A batch of one random vector, which is the same for any number of ranks. */
hx_status vectors_random(hx_solver *s, uint64_t seed, batch *b, hx_arena *scratch);

/* Collective. Takes such a batch's vector as one that the user gave, to be measured in that norm.
 */
hx_status vectors_adopt_user_norm(batch *b);

/* Collective. Another block of the shape of `out`, unset. */
hx_status vectors_new(const batch *b, block *x);

/* Collective. For each row, the sum of conj(x) y weights^2, with the same bits for any ranks. */
hx_status vectors_dot(const batch *b, block x, block y, const double *weights,
                      double complex *dots);
hx_status vectors_norm(const batch *b, block x, const double *weights, double *norms);

/* Collective. The plain norms of vectors at the solver's own points, whatever the batch's rows. */
hx_status vectors_source_norm(const batch *b, block x, double *norms);

/* y += factor x, for all rows */
void vectors_add(block y, double factor, block x);

#endif
