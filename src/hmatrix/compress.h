/* Splitting a cell's unknowns into a skeleton and the redundant rest, as seen from afar. */
#ifndef HIERAX_HMATRIX_COMPRESS_H
#define HIERAX_HMATRIX_COMPRESS_H

#include "dense/sketch.h"
#include "hmatrix/rows.h"

typedef struct {
    const kernel_matrix *matrix;
    const active_level *active;
    accuracy accuracy;
    atomic_int_fast64_t excess;   /* squared errors, in allowances, on the last of the samples */
    atomic_int_fast64_t unknowns; /* of the cells that gave those */
    bool is_starved;              /* the errors were too large at the latest vote */
} compressor;

/* One cell's compression in progress. */
typedef struct {
    compressor *compressor;
    const kernel_matrix *matrix;
    const scalar *type;
    row_plan plan;
    point_set own;
    double allowance; /* for the weighted error, in the Frobenius norm */
    bool is_alone;    /* nothing lies beyond its near cells, so it keeps no skeleton */
    bool is_needed;   /* there is a sketch, to which the caller may add rows */
    sketch sketch;
    hx_arena *scratch;
} compression;

/* Starts on the cell's block column, on every side, in the rows of the `seen` cells and of all
 * cells beyond its close and far ones. stored[i] is the pair's data, or NULL where the kernel's
 * entries stand; `stored` may be NULL too. */
hx_status compression_begin(compression *s, compressor *c, int cell, cell_list seen,
                            void *const *stored, hx_arena *scratch);

/* Interpolates it. The result is in the same scratch, in double precision. */
hx_status compression_end(compression *s, interpolation *id);

/* Collective. Agrees on a status. If the samples have proved too few and can be doubled, does so,
 * and says that the level must start again. */
hx_status compressor_vote(compressor *c, kernel_matrix *m, hx_status status, bool *must_repeat);

/* Both halves, in these weighted rows alone. Some of the last `testable` ones test it. */
hx_status compress_against(compressor *c, int cell, point_set rows, int testable, interpolation *id,
                           hx_arena *scratch);

#endif
