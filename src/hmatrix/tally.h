/* Counting what one level of a factorization costs. */
#ifndef HIERAX_HMATRIX_TALLY_H
#define HIERAX_HMATRIX_TALLY_H

#include <hierax/solver.h>

#include "hmatrix/matrix.h"

enum { TALLIED_STEPS = 16 }; /* a level's colors share these, but for the last, its merge */

typedef struct {
    const cluster_tree *tree;
    int level;
    const hx_arena *storage;
    double start_flops, step_flops; /* this rank's count when the level began, and the step */
    double steps[TALLIED_STEPS];
    int64_t start_bytes;
    hx_traffic start_traffic;
    hx_level_report report;
} level_tally;

level_tally tally_begin(const kernel_matrix *m, int level, const hx_arena *storage);

/* Local, at the end of each color. */
void tally_step(level_tally *t, int color);

/* Collective, once the level has merged. */
hx_status tally_end(level_tally *t, const int *ranks, hx_level_report *report);

#endif
