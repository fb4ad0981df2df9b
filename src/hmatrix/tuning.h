/* The figures that tune compression and elimination. */
#ifndef HIERAX_HMATRIX_TUNING_H
#define HIERAX_HMATRIX_TUNING_H

/* In thresholds: the error, in the Frobenius norm, that a leaf's compression may leave. */
static const double CELL_ALLOWANCE = 2.4;

/* Of the threshold, from one level to the next above, where half as many cells add their errors. */
static const double THRESHOLD_GROWTH = 1.4142;

/* In roundoffs of a block's largest column: the noise that compression does not try to resolve. */
static const double NOISE_FLOOR = 2;

/* A sketch's rows for each column. A source's multipliers for the cells beyond another have far
 * lower rank than width, and need fewer. */
static const double SKETCH_ROWS = 2;
static const double FILL_IN_ROWS = 1.25;

/* For each of a cell's unknowns: the samples that are fitted first. */
static const double FITTED_SAMPLES = 1.5;
static const double LEAST_FITTED = 24;

/* A preconditioner is fitted to one in so many of a far cell's points. */
enum { PRECONDITIONER_STRIDE = 3 };

/* Below this threshold, samples are left out of a fit only to test it. */
static const double LOOSE_FIT = 1e-4;

/* The rows that test the fit, for each of those. */
static const double TESTED_SHARE = 0.25;

/* The share of the samples that is kept back to test every fit. */
static const double LAST_SHARE = 0.25;

/* In allowances: the error that fails the tested rows, which stand for many more, and the last. */
static const double TESTED_ERROR = 0.7;
static const double REFIT_ERROR = 1.7;

/* The squared errors in last tests, for each unknown of the level, that call for more samples. */
static const double STARVED_EXCESS = 0.06;

/* A cell with a smaller share of redundant unknowns passes all of them up. */
static const double LEAST_REDUNDANCY = 0.1;

/* From this many unknowns on, each near cell's rows of a panel are worth a task, or a message. */
static const int SHAREABLE_SIZE = 128;

/* With up to so many cells in a level, most ranks or threads wait, and so take on rows of panels.
 */
static const int FEW_CELLS_A_RANK = 2;
static const int FEW_CELLS_A_THREAD = 4;

/* From this many unknowns on, a cell has products that threads can share. */
static const int LARGE_CELL = 256;

/* The operations that a rank can do in the time that it takes to send it one entry. */
static const double OPERATIONS_AN_ENTRY = 40;

/* An unknown with a larger multiplier is not eliminated yet. */
static const double LARGEST_MULTIPLIER = 100;

/* Entries in one call of the kernel: few enough to stay in cache until they are scaled. */
static const int KERNEL_BATCH = 4096;

/* Rows that are evaluated at once for a sketch. */
static const int STACKED_ROWS = 128;

#endif
