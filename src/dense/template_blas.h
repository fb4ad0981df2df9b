/* The part of template.h that calls BLAS and LAPACK. */
#include <cblas.h>
#include <lapacke.h>

#include "dense/blas.h"

#define BLAS(name) JOIN(cblas_, LETTER, name)
#define LAPACK(name) JOIN(LAPACKE_, LETTER, name##_work)

#if IS_COMPLEX
#define FACTOR(value) (&(entry){(REAL)(value)})
#define HERK BLAS(herk)
#else
#define FACTOR(value) ((REAL)(value))
#define HERK BLAS(syrk)
#endif

static enum CBLAS_TRANSPOSE blas_op(block_op op)
{
    if (op == OP_PLAIN)
        return CblasNoTrans;
    return op == OP_ADJOINT && IS_COMPLEX ? CblasConjTrans : CblasTrans;
}

/* A single row times op(b) is a matrix-vector product with the opposite op, if BLAS has that. */
static bool is_level_two(block row, block_op op)
{
    return row.rows == 1 && blas_op(op) != CblasConjTrans;
}

static enum CBLAS_TRANSPOSE opposite_op(block_op op)
{
    return op == OP_PLAIN ? CblasTrans : CblasNoTrans;
}

static void multiply(block c, double beta, double alpha, block_op op_a, block a, block_op op_b,
                     block b)
{
    if (op_a == OP_PLAIN && is_level_two(c, op_b)) {
        if (beta == 0) /* OpenBLAS's gemv would scale what is there, NaN included */
            block_zero(c);
        BLAS_IN_TURN(BLAS(gemv)(CblasColMajor, opposite_op(op_b), b.rows, b.cols, FACTOR(alpha),
                                b.data, b.ld, a.data, a.ld, FACTOR(1), c.data, c.ld));
        return;
    }
    if (HAS_FUSED)
        multiply_in_registers(c, false, beta != 0, alpha, op_a, a, op_b, b);
    else
        BLAS_IN_TURN(BLAS(gemm)(CblasColMajor, blas_op(op_a), blas_op(op_b), c.rows, c.cols,
                                op_a == OP_PLAIN ? a.cols : a.rows, FACTOR(alpha), a.data, a.ld,
                                b.data, b.ld, FACTOR(beta), c.data, c.ld));
}

/* BLAS has no such product for two different factors, so it goes in a few steps down the diagonal.
 */
static void subtract_lower(block c, block a, block_op op, block b)
{
    if (HAS_FUSED) {
        multiply_in_registers(c, true, true, -1, OP_PLAIN, a, op, b);
        return;
    }
    const int step = (int)hx_max(c.rows / 64 * 8, 32);
    for (int first = 0; first < c.rows; first += step) {
        const int count = (int)hx_min(step, c.rows - first);
        multiply(block_cols(block_rows(c, first, count), 0, first + count), 1, -1, OP_PLAIN,
                 block_rows(a, first, count), op, block_rows(b, 0, first + count));
    }
}

static void gram(block g, block a)
{
    if (HAS_FUSED)
        multiply_in_registers(g, true, false, 1, OP_ADJOINT, a, OP_PLAIN, a);
    else
        BLAS_IN_TURN(HERK(CblasColMajor, CblasLower, blas_op(OP_ADJOINT), a.cols, a.rows, 1, a.data,
                          a.ld, 0, g.data, g.ld));
}

static enum CBLAS_UPLO half_of(triangle shape)
{
    return shape == TRIANGLE_UPPER ? CblasUpper : CblasLower;
}

static enum CBLAS_DIAG diagonal_of(triangle shape)
{
    return shape == TRIANGLE_UNIT_LOWER ? CblasUnit : CblasNonUnit;
}

static void multiply_triangle(block b, block_op op, triangle shape, block t)
{
    const enum CBLAS_UPLO half = half_of(shape);
    const enum CBLAS_DIAG diagonal = diagonal_of(shape);
    if (is_level_two(b, op))
        BLAS_IN_TURN(BLAS(trmv)(CblasColMajor, half, opposite_op(op), diagonal, t.rows, t.data,
                                t.ld, b.data, b.ld));
    else
        BLAS_IN_TURN(BLAS(trmm)(CblasColMajor, CblasRight, half, blas_op(op), diagonal, b.rows,
                                b.cols, FACTOR(1), t.data, t.ld, b.data, b.ld));
}

static void divide(block b, block_op op, triangle shape, block t)
{
    const enum CBLAS_UPLO half = half_of(shape);
    const enum CBLAS_DIAG diagonal = diagonal_of(shape);
    if (is_level_two(b, op)) {
        BLAS_IN_TURN(BLAS(trsv)(CblasColMajor, half, opposite_op(op), diagonal, t.rows, t.data,
                                t.ld, b.data, b.ld));
    } else if (t.rows <= SMALL_TRIANGLE && b.rows > 1) {
        divide_by_small(b, op, shape, t);
    } else {
        BLAS_IN_TURN(BLAS(trsm)(CblasColMajor, CblasRight, half, blas_op(op), diagonal, b.rows,
                                b.cols, FACTOR(1), t.data, t.ld, b.data, b.ld));
    }
}

static int lu(block a, int *exchanges)
{
    int info = 0;
    BLAS_IN_TURN(info = LAPACK(getrf)(LAPACK_COL_MAJOR, a.rows, a.cols, a.data, a.ld, exchanges));
    return info;
}

static void swap_cols(block a, int i, int j)
{
    BLAS_IN_TURN(BLAS(swap)(a.rows, column(a, i), 1, column(a, j), 1));
}
