/* The blocks that an H2 operator has at one level: between far skeletons, or between close leaves.
 *
 * A pair's block is kept once, at its home cell c, in a panel P = M(homes' unknowns, c). It gives
 * both y(others) += P x(c) and y(c) += P* x(others), with the other side's P, in one visit. */
#ifndef HIERAX_HMATRIX_COUPLING_H
#define HIERAX_HMATRIX_COUPLING_H

#include "hmatrix/active.h"
#include "hmatrix/matrix.h"

typedef struct {
    const kernel_matrix *matrix;
    const scalar *type;
    relation *homes;
    const active_level *active; /* sees every cell that `homes` lists */
    void **panels; /* for each own cell, side by side; NULL to evaluate them on each use */
    hx_arena memory;

    /* For a number of vectors */
    int width;
    level_buffer x; /* its own cells' blocks are the input */
    level_buffer y; /* and these the output; it shares x's plan */
    void **terms;
    hx_arena workspace; /* the first coupling's has what the others need too */
} coupling;

/* Local. What this rank's panels would take, once the active cells have shrunk. */
int64_t coupling_bytes(const coupling *c);

/* Local. Evaluates the panels and keeps them. */
hx_status coupling_store(coupling *c);

/* Collective. Makes x and y for this many vectors, in several couplings of one relation. */
hx_status couplings_prepare(int count, coupling *couplings, int width);

/* Collective. y = the coupling's blocks on this side times x. `local` is the status of this rank's
 * work so far, which is skipped after a failure; the caller agrees on it later. */
hx_status coupling_apply(coupling *c, int side, hx_status *local);

void coupling_destroy(coupling *c);

#endif
