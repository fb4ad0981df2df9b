/* One scalar type's routines and descriptor, for one width of register. See variant.h. */
#if IS_SINGLE
#define REAL float
#else
#define REAL double
#endif

#if IS_SINGLE && IS_COMPLEX
#define LETTER c
#define WIRE_TYPE HX_COMPLEX_FLOAT
#elif IS_COMPLEX
#define LETTER z
#define WIRE_TYPE HX_COMPLEX_DOUBLE
#elif IS_SINGLE
#define LETTER s
#define WIRE_TYPE HX_FLOAT
#else
#define LETTER d
#define WIRE_TYPE HX_DOUBLE
#endif

#define PASTE(a, b, c) a##b##c
#define JOIN(a, b, c) PASTE(a, b, c)
#define DESCRIPTOR(letter) JOIN(scalar_, letter, VECTOR_BYTES)

#if IS_COMPLEX
typedef REAL complex entry;
#else
typedef REAL entry;
#endif

enum { PARTS = IS_COMPLEX ? 2 : 1 };

static inline entry *column(block a, int j)
{
    return (entry *)a.data + (size_t)j * (size_t)a.ld;
}

#include "dense/template_registers.h"
#include "dense/template_transpose.h"

#include "dense/template_loops.h"
#include "dense/template_tiles.h"
#include "dense/template_triangles.h"

#include "dense/template_blas.h"
#include "dense/template_cholesky.h"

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
    .multiply_in_registers = HAS_FUSED ? multiply_in_registers : NULL,
    .multiply_both_ways = multiply_both_ways,
    .subtract_lower = subtract_lower,
    .gram = gram,
    .divide = divide,
    .multiply_triangle = multiply_triangle,
    .cholesky = cholesky,
    .pivoted_cholesky = pivoted_cholesky,
    .lu = lu,
    .swap_cols = swap_cols,
};

const scalar DESCRIPTOR(LETTER) = {
    .size = sizeof(entry),
    .is_complex = IS_COMPLEX,
    .epsilon = (IS_SINGLE ? FLT_EPSILON : DBL_EPSILON) / 2,
    .wire = WIRE_TYPE,
    .wide = IS_COMPLEX ? &DESCRIPTOR(z) : &DESCRIPTOR(d),
    .routines = &routines,
};
