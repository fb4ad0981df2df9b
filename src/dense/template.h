/* One scalar type's descriptor. The including file defines REAL, IS_COMPLEX, LETTER (as in BLAS),
 * DESCRIPTOR, WIDE_DESCRIPTOR and WIRE_TYPE. */
#include <float.h>

#include "dense/routines.h"

#if IS_COMPLEX
typedef REAL complex entry;
#else
typedef REAL entry;
#endif

enum { PARTS = IS_COMPLEX ? 2 : 1, IS_SINGLE = _Generic((REAL)0, float : 1, double : 0) };

/* A cache line of real numbers, which the compiler maps to whatever registers there are. */
typedef REAL lanes __attribute__((vector_size(LINE_BYTES), may_alias));
typedef lanes loose_lanes __attribute__((aligned(sizeof(REAL))));
typedef __typeof__((lanes){0} < 0) lane_mask;
enum { LANES = LINE_BYTES / sizeof(REAL) };

static inline entry *column(block a, int j)
{
    return (entry *)a.data + (size_t)j * (size_t)a.ld;
}

#include "dense/template_registers.h"

#include "dense/template_loops.h"
#include "dense/template_tiles.h"

#include "dense/template_blas.h"

static const struct block_routines routines = {
    .get = get,
    .take = take,
    .add = add,
    .conjugate = conjugate,
    .narrow = narrow,
    .widen = widen,
    .column_peaks = column_peaks,
    .squares = squares,
    .row_dots = row_dots,
    .row_axpy = row_axpy,
    .sketch_rows = sketch_rows,
    .sketch_cols = sketch_cols,
    .multiply = multiply,
    .multiply_both_ways = multiply_both_ways,
    .subtract_lower = subtract_lower,
    .gram = gram,
    .divide = divide,
    .cholesky = cholesky,
    .pivoted_cholesky = pivoted_cholesky,
    .lu = lu,
    .swap_cols = swap_cols,
};

const scalar DESCRIPTOR = {
    .size = sizeof(entry),
    .is_complex = IS_COMPLEX,
    .epsilon = (IS_SINGLE ? FLT_EPSILON : DBL_EPSILON) / 2,
    .wire = WIRE_TYPE,
    .wide = &WIDE_DESCRIPTOR,
    .routines = &routines,
};
