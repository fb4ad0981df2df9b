/* The matrix as an H2 operator: the factorization's compression, with no elimination. */
#ifndef HIERAX_HMATRIX_OPERATOR_H
#define HIERAX_HMATRIX_OPERATOR_H

#include "hmatrix/compress.h"
#include "hmatrix/coupling.h"

typedef struct {
    kernel_matrix *matrix;
    accuracy accuracy;
    cell_table bases; /* the interpolations of this rank's own cells */
    active_level skeletons[MOST_LEVELS], leaves;
    coupling far[MOST_LEVELS], close;
    int64_t starved; /* levels whose samples were too few, with no more to be had */
    int64_t bytes;   /* on all ranks */
    hx_arena memory, table_memory;
} h2_operator;

/* Collective. Keeps as many blocks as fit in `room` bytes on this rank, and evaluates the others on
 * each use, with the same result. Destroy it whether or not this succeeds. */
hx_status operator_create(h2_operator *op, kernel_matrix *m, accuracy wanted, int64_t room);
void operator_destroy(h2_operator *op);

/* Collective. y = M_side x. The two may be one block. */
hx_status operator_apply(h2_operator *op, int side, block x, block y);

#endif
