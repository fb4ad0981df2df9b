#include "dense/block.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "dense/board.h"
#include "dense/routines.h"

enum { LEAST_MIRROR = 16 };

static _Thread_local double flops;

double block_flops(void)
{
    return flops;
}

static void count_flops(block a, double operations)
{
    flops += a.type->is_complex ? 4 * operations : operations;
}

static bool is_empty(block a)
{
    return a.rows == 0 || a.cols == 0;
}

static block square(block a, int first, int count)
{
    return block_rows(block_cols(a, first, count), first, count);
}

/* About half, in whole vector registers. */
static int half_of(int n)
{
    return (n + 8) / 16 * 8;
}

double complex block_get(block a, int i, int j)
{
    return a.type->routines->get(a, i, j);
}

void block_zero(block a)
{
    if (is_empty(a))
        return;
    const int runs = a.ld == a.rows ? 1 : a.cols;
    for (int j = 0; j < runs; j++)
        memset(block_cols(a, j, 1).data, 0, (size_t)(block_bytes(a) / runs));
}

void block_take(block to, block_op op, block from, const int *rows, const int *cols)
{
    if (is_empty(to))
        return;
    if (op == OP_PLAIN && !rows && !cols && to.ld == to.rows && from.ld == to.rows)
        memcpy(to.data, from.data, (size_t)block_bytes(to));
    else
        to.type->routines->take(to, op, from, rows, cols);
}

void block_add(block to, block from)
{
    to.type->routines->add(to, from);
}

void block_mirror(block to, block_op op, block from)
{
    const int n = to.rows;
    if (n <= LEAST_MIRROR) {
        for (int j = 1; j < n; j++)
            block_take(block_rows(block_cols(to, j, 1), 0, j), op, block_rows(from, j, 1), NULL,
                       NULL);
        return;
    }
    const int h = half_of(n);
    block_take(block_rows(block_cols(to, h, n - h), 0, h), op, block_rows(from, h, n - h), NULL,
               NULL);
    block_mirror(square(to, 0, h), op, square(from, 0, h));
    block_mirror(square(to, h, n - h), op, square(from, h, n - h));
}

void block_conjugate(block a)
{
    a.type->routines->conjugate(a);
}

static bool is_uniform(const double *factors, int count)
{
    return !factors || memcmp(factors, factors + 1, (size_t)(count - 1) * sizeof *factors) == 0;
}

bool block_scale(block to, block from, const double *rows, const double *cols)
{
    if (is_empty(to))
        return true;
    const int64_t entries = (int64_t)to.rows * to.cols;
    const double common = (rows ? rows[0] : 1) * (cols ? cols[0] : 1);
    if (to.ld == to.rows && from.ld == to.rows && entries <= INT_MAX && isnormal(common) &&
        is_uniform(rows, to.rows) && is_uniform(cols, to.cols)) { /* one long run vectorizes best */
        to = block_at(to.type, to.data, (int)entries, 1);
        from = block_at(from.type, from.data, (int)entries, 1);
        rows = NULL;
        cols = &common;
    }
    if (to.type == to.type->wide)
        return from.type->routines->widen(to, from, rows, cols);
    return to.type->routines->narrow(to, from, rows, cols);
}

void block_convert(block to, block from)
{
    if (to.type != from.type)
        block_scale(to, from, NULL, NULL);
    else if (to.data != from.data)
        block_copy(to, from);
}

static hx_status convert_to_new(const scalar *type, block from, block *result, hx_arena *arena)
{
    *result = block_new(arena, type, from.rows, from.cols);
    HX_TRY(hx_arena_status(arena));
    block_convert(*result, from);
    return HX_OK;
}

hx_status block_clone(block from, block *result, hx_arena *arena)
{
    return convert_to_new(from.type, from, result, arena);
}

hx_status block_as(const scalar *type, block from, block *result, hx_arena *arena)
{
    *result = from;
    return type == from.type ? HX_OK : convert_to_new(type, from, result, arena);
}

void block_column_peaks(block a, double *peaks)
{
    a.type->routines->column_peaks(a, peaks);
}

double block_squares(block a)
{
    return a.type->routines->squares(a);
}

void block_row_dots(block a, block b, const double *weights, double complex *dots)
{
    a.type->routines->row_dots(a, b, weights, dots);
}

void block_row_axpy(block y, const double complex *factors, block x)
{
    y.type->routines->row_axpy(y, factors, x);
}

/* False, with nothing done, if it cannot be cut. */
static bool multiply_in_parts(product p)
{
    const bool can_be_cut = product_can_be_cut(&p);
    if (can_be_cut)
        board_multiply(&p);
    return can_be_cut;
}

void block_multiply(block c, double beta, double alpha, block_op op_a, block a, block_op op_b,
                    block b)
{
    const int inner = op_a == OP_PLAIN ? a.cols : a.rows;
    if (inner == 0 && beta == 0)
        block_zero(c);
    if (inner == 0 || is_empty(c))
        return;
    count_flops(c, 2.0 * c.rows * c.cols * inner);
    if (!multiply_in_parts((product){c, beta, alpha, op_a, a, op_b, b, false}))
        c.type->routines->multiply(c, beta, alpha, op_a, a, op_b, b);
}

void block_multiply_pair(block x_product, block x, block a, block y_product, block y, block_op op,
                         block b)
{
    if (a.data != b.data || is_empty(a) || x.ld > 1 || y_product.ld > 1) {
        block_multiply(x_product, 0, 1, OP_PLAIN, x, OP_PLAIN, a);
        block_multiply(y_product, 0, 1, OP_PLAIN, y, op, b);
        return;
    }
    count_flops(a, 4.0 * a.rows * a.cols);
    block_zero(y_product);
    a.type->routines->multiply_both_ways(a, x, x_product, y, y_product, op == OP_ADJOINT);
}

void block_subtract_lower(block c, block a, block_op op, block b)
{
    if (is_empty(a))
        return;
    count_flops(c, (double)c.rows * c.rows * a.cols);
    if (!multiply_in_parts((product){c, 1, -1, OP_PLAIN, a, op, b, true}))
        c.type->routines->subtract_lower(c, a, op, b);
}

void block_gram(block gram, block a)
{
    if (is_empty(a)) {
        block_zero(gram);
        return;
    }
    count_flops(a, (double)a.rows * a.cols * a.cols);
    if (!multiply_in_parts((product){gram, 0, 1, OP_ADJOINT, a, OP_PLAIN, a, true}))
        a.type->routines->gram(gram, a);
}

void block_multiply_triangle(block b, block_op op, triangle shape, block t)
{
    if (is_empty(b))
        return;
    count_flops(b, (double)b.rows * t.rows * t.rows);
    b.type->routines->multiply_triangle(b, op, shape, t);
}

void block_divide(block b, block_op op, triangle shape, block t)
{
    const int n = t.rows;
    if (is_empty(b))
        return;
    if (n <= SMALL_TRIANGLE || b.rows == 1) {
        count_flops(b, (double)b.rows * n * n);
        b.type->routines->divide(b, op, shape, t);
        return;
    }
    const int h = half_of(n);
    const block corner = shape == TRIANGLE_UPPER ? block_rows(block_cols(t, h, n - h), 0, h)
                                                 : block_rows(block_cols(t, 0, h), h, n - h);
    const block parts[2] = {block_cols(b, 0, h), block_cols(b, h, n - h)};
    const block triangles[2] = {square(t, 0, h), square(t, h, n - h)};
    const int first = (shape == TRIANGLE_UPPER) == (op == OP_PLAIN) ? 0 : 1;
    block_divide(parts[first], op, shape, triangles[first]);
    block_multiply(parts[1 - first], 1, -1, OP_PLAIN, parts[first], op, corner);
    block_divide(parts[1 - first], op, shape, triangles[1 - first]);
}

static bool factor_definite(block a)
{
    const int n = a.rows;
    if (n <= SMALL_TRIANGLE) {
        count_flops(a, (double)n * n * n / 3);
        return a.type->routines->cholesky(a);
    }
    const int h = half_of(n);
    const block below = block_rows(block_cols(a, 0, h), h, n - h);
    if (!factor_definite(square(a, 0, h)))
        return false;
    block_divide(below, OP_ADJOINT, TRIANGLE_LOWER, square(a, 0, h));
    block_subtract_lower(square(a, h, n - h), below, OP_ADJOINT, below);
    return factor_definite(square(a, h, n - h));
}

bool block_cholesky(block a)
{
    if (!factor_definite(a))
        return false;
    for (int j = 0; j < a.cols; j++)
        block_zero(block_rows(block_cols(a, j, 1), 0, j));
    return true;
}

int block_pivoted_cholesky(block a, double floor, int *order, double *work)
{
    const int rank = a.type->routines->pivoted_cholesky(a, floor, order, work);
    count_flops(a, (a.rows - 2.0 * rank / 3) * rank * rank);
    return rank;
}

int block_lu(block a, int *exchanges)
{
    if (is_empty(a))
        return -1;
    count_flops(a, 2.0 * a.rows * a.rows * a.rows / 3);
    const int info = a.type->routines->lu(a, exchanges);
    for (int i = 0; i < a.rows; i++)
        exchanges[i]--;
    return info - 1;
}

static void exchange_cols(block b, const int *exchanges, bool backward)
{
    for (int step = 0; b.rows > 0 && step < b.cols; step++) {
        const int j = backward ? b.cols - 1 - step : step;
        if (exchanges[j] != j)
            b.type->routines->swap_cols(b, j, exchanges[j]);
    }
}

/* With a = P L U: b a^-1 = b U^-1 L^-1 P^T, and b a^-T = b P L^-T U^-T. */
void block_lu_divide(block b, block_op op, block lu, const int *exchanges)
{
    if (op == OP_PLAIN) {
        block_divide(b, op, TRIANGLE_UPPER, lu);
        block_divide(b, op, TRIANGLE_UNIT_LOWER, lu);
        exchange_cols(b, exchanges, true);
    } else {
        exchange_cols(b, exchanges, false);
        block_divide(b, op, TRIANGLE_UNIT_LOWER, lu);
        block_divide(b, op, TRIANGLE_UPPER, lu);
    }
}

void block_lu_multiply(block b, block_op op, block lu, const int *exchanges)
{
    if (op == OP_PLAIN) {
        exchange_cols(b, exchanges, false);
        block_multiply_triangle(b, op, TRIANGLE_UNIT_LOWER, lu);
        block_multiply_triangle(b, op, TRIANGLE_UPPER, lu);
    } else {
        block_multiply_triangle(b, op, TRIANGLE_UPPER, lu);
        block_multiply_triangle(b, op, TRIANGLE_UNIT_LOWER, lu);
        exchange_cols(b, exchanges, true);
    }
}
