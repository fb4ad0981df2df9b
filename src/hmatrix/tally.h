/* Counting what each level of a factorization costs. */
#ifndef HIERAX_HMATRIX_TALLY_H
#define HIERAX_HMATRIX_TALLY_H

#include <hierax/solver.h>

#include "hmatrix/eliminate.h"

enum { TALLY_SUMS = 4 + HX_VERB_COUNT, TALLY_PEAKS = 2 };

/* This rank's figures so far. */
typedef struct {
    const kernel_matrix *matrix;
    int finished; /* the highest level that is */
    double flops; /* that had been spent at the latest charge */
    hx_traffic traffic;
    double sums[MOST_LEVELS][TALLY_SUMS], peaks[MOST_LEVELS][TALLY_PEAKS];
    hx_traffic traffics[MOST_LEVELS];
} tally;

void tally_begin(tally *t, const kernel_matrix *m);

/* Charges the work and the traffic since the last time to a level. */
void tally_charge(tally *t, int level);

/* On all ranks alike, once the level's cells are eliminated, and have taken these bytes. */
void tally_level(tally *t, int level, const cell_table *eliminations, int64_t bytes);

/* Collective. Fills the reports of the finished levels. */
hx_status tally_end(tally *t, hx_level_report *reports);

#endif
