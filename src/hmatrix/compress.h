/* Splitting a cell's unknowns into a skeleton and the redundant rest, as seen from afar. */
#ifndef HIERAX_HMATRIX_COMPRESS_H
#define HIERAX_HMATRIX_COMPRESS_H

#include "hmatrix/active.h"
#include "hmatrix/matrix.h"

/* How closely to follow the matrix, and in what type. A threshold of 0 compresses nothing. */
typedef struct {
    double threshold; /* absolute, at the leaves */
    const scalar *type;
} accuracy;

typedef struct {
    const kernel_matrix *matrix;
    const active_level *active;
    accuracy accuracy;
    atomic_int_fast64_t excess;   /* squared errors, in allowances, on the last of the samples */
    atomic_int_fast64_t unknowns; /* of the cells that gave those */
    int64_t starved; /* times that these were too large, with no more samples to be had */
} compressor;

/* Interpolates the cell's block column, on every side, in the rows of the `seen` cells and of all
 * cells beyond its close and far ones. stored[i] is the pair's data, or NULL where the kernel's
 * entries stand; `stored` may be NULL too. The result is in scratch, in double precision. */
hx_status compress_cell(compressor *c, int cell, cell_list seen, void *const *stored,
                        interpolation *id, hx_arena *scratch);

/* Collective. Runs tasks that call compress_cell, and again with twice the samples for as long as
 * those prove too few. What the tasks take from `results` is given back before a new try. */
hx_status compress_all(compressor *c, kernel_matrix *m, int64_t count, task function, void *data,
                       hx_arena *results);

/* As compress_cell, in these weighted rows alone. Some of the last `testable` ones test it. */
hx_status compress_against(compressor *c, int cell, point_set rows, int testable, interpolation *id,
                           hx_arena *scratch);

#endif
