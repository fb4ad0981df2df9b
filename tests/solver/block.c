/* The block routines that work in vector registers, in each type, in each width of register that
 * this processor has, and at ragged sizes. */
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "dense/routines.h"
#include "dense/sketch.h"
#include "support/harness.h"

enum { TYPES = 4, LONGEST = 300 };

static const int SIZES[] = {1, 2, 3, 7, 16, 17, 33, 70, LONGEST};
enum { SIZE_COUNT = sizeof SIZES / sizeof *SIZES };

static hx_pool pool;
static hx_arena arena = {.pool = &pool};

static void release(void)
{
    hx_arena_release(&arena);
    hx_pool_drain(&pool);
}

static const scalar *variant(int type)
{
    return scalar_variant(16 << type / TYPES, type % 2, type / 2 % 2);
}

static block noise(int type, int rows, int cols)
{
    static uint64_t seed;
    const block wide = block_new(&arena, variant(type)->wide, rows, cols);
    ASSERT_OK(hx_arena_status(&arena));
    for (size_t i = 0; i < (size_t)block_bytes(wide) / sizeof(double); i++)
        ((double *)wide.data)[i] = hx_noise(seed++);
    block result;
    ASSERT_OK(block_as(variant(type), wide, &result, &arena));
    return result;
}

static double complex entry_of(block_op op, block a, int i, int j)
{
    if (op == OP_PLAIN)
        return block_get(a, i, j);
    return op == OP_ADJOINT ? conj(block_get(a, j, i)) : block_get(a, j, i);
}

static void assert_product(block c, block a, block_op op, block b)
{
    bool is_right = true;
    for (int j = 0; j < c.cols; j++)
        for (int i = 0; i < c.rows; i++) {
            double complex error = block_get(c, i, j);
            for (int k = 0; k < a.cols; k++)
                error -= block_get(a, i, k) * entry_of(op, b, k, j);
            is_right &= cabs(error) <= 20 * a.cols * c.type->epsilon;
        }
    ck_assert_msg(is_right, "%d by %d by %d", c.rows, a.cols, c.cols);
}

START_TEST(transposes_listed_rows_and_columns)
{
    int list[LONGEST];
    for (int s = 0; s < 2 * SIZE_COUNT * SIZE_COUNT; s++) {
        const block from = noise(_i, LONGEST, LONGEST);
        const block around = noise(_i, SIZES[s / 2 % SIZE_COUNT] + 1, SIZES[s / 2 / SIZE_COUNT]);
        const block to = block_rows(around, 0, around.rows - 1);
        const double complex below = block_get(around, to.rows, 0);
        for (int i = 0; i < LONGEST; i++)
            list[i] = s % 2 ? i * 97 % LONGEST : i;
        block_take(to, OP_ADJOINT, from, s % 2 ? list : NULL, s % 2 ? list : NULL);
        bool is_right = block_get(around, to.rows, 0) == below;
        for (int j = 0; j < to.cols; j++)
            for (int i = 0; i < to.rows; i++)
                is_right &= block_get(to, i, j) == entry_of(OP_ADJOINT, from, list[i], list[j]);
        ck_assert_msg(is_right, "%d by %d", to.rows, to.cols);
        hx_arena_rewind(&arena, 0);
    }
    release();
}
END_TEST

/* A copy with a border of noise, which shifts it off any alignment. */
static block framed(int type, block a, block *frame)
{
    *frame = noise(type, a.rows + 3, a.cols + 2);
    const block inside = block_rows(block_cols(*frame, 1, a.cols), 1, a.rows);
    block_copy(inside, a);
    return inside;
}

static block copy_of(block a)
{
    block copy;
    ASSERT_OK(block_clone(a, &copy, &arena));
    return copy;
}

static bool has_same_bits(block a, block b)
{
    return memcmp(copy_of(a).data, copy_of(b).data, (size_t)block_bytes(a)) == 0;
}

typedef struct {
    enum { OVERWRITES, ADDS, SUBTRACTS_LOWER, GRAM } kind;
    block_op op_a, op_b;
    int rows, cols, inner;
} product;

static void multiply(product p, block c, block a, block b)
{
    if (p.kind == GRAM)
        block_gram(c, a);
    else if (p.kind == SUBTRACTS_LOWER)
        block_subtract_lower(c, a, p.op_b, b);
    else
        block_multiply(c, p.kind == ADDS, -1, p.op_a, a, p.op_b, b);
}

static block factor_for(int type, block_op op, int rows, int cols)
{
    return op == OP_PLAIN ? noise(type, rows, cols) : noise(type, cols, rows);
}

/* It is right, has the same bits wherever the blocks lie, and writes nothing around them. */
static void check_product(int type, product p)
{
    const block a = factor_for(type, p.op_a, p.rows, p.inner);
    const block b = p.kind == GRAM ? a : factor_for(type, p.op_b, p.inner, p.cols);
    const block before = noise(type, p.rows, p.cols);
    const block c = copy_of(before);
    if (p.kind == OVERWRITES)
        memset(c.data, 0xFF, (size_t)block_bytes(c)); /* NaN */
    multiply(p, c, a, b);
    bool is_right = true;
    const int stride = p.rows * p.cols > 10000 ? 13 : 1;
    for (int j = 0; j < p.cols; j++)
        for (int i = (p.kind >= SUBTRACTS_LOWER ? j : 0) + j % stride; i < p.rows; i += stride) {
            double complex error = block_get(c, i, j);
            if (p.kind == ADDS || p.kind == SUBTRACTS_LOWER)
                error -= block_get(before, i, j);
            for (int k = 0; k < p.inner; k++)
                error += (p.kind == GRAM ? -1 : 1) * entry_of(p.op_a, a, i, k) *
                         entry_of(p.op_b, b, k, j);
            is_right &= cabs(error) <= 20 * p.inner * c.type->epsilon;
        }
    block frame;
    block unused;
    const block moved = framed(type, before, &frame);
    const block expected = copy_of(frame);
    block_copy(block_rows(block_cols(expected, 1, p.cols), 1, p.rows), c);
    multiply(p, moved, framed(type, a, &unused), framed(type, b, &unused));
    ck_assert_msg(is_right && has_same_bits(frame, expected), "kind %d, ops %d %d, %d by %d by %d",
                  p.kind, p.op_a, p.op_b, p.rows, p.inner, p.cols);
    hx_arena_rewind(&arena, 0);
}

START_TEST(multiplies)
{
    for (int s = 0; s < 9 * 70; s++)
        check_product(_i,
                      (product){s % 2 ? ADDS : OVERWRITES, (block_op)(s % 3), (block_op)(s / 3 % 3),
                                2 + s / 9, 1 + s % 13, SIZES[s / 2 % 11 % SIZE_COUNT]});
    check_product(_i, (product){ADDS, OP_PLAIN, OP_PLAIN, 20, 9, 1001});
    check_product(_i, (product){OVERWRITES, OP_PLAIN, OP_ADJOINT, 129, 530, 501}); /* in BLAS */
    release();
}
END_TEST

START_TEST(multiplies_into_a_lower_triangle)
{
    for (int s = 0; s < SIZE_COUNT * SIZE_COUNT; s++) {
        const int n = SIZES[s % SIZE_COUNT] + 1;
        const int inner = SIZES[s / SIZE_COUNT];
        const block_op op = s % 2 ? OP_ADJOINT : OP_TRANSPOSE;
        check_product(_i, (product){SUBTRACTS_LOWER, OP_PLAIN, op, n, n, inner});
        check_product(_i, (product){GRAM, OP_ADJOINT, OP_PLAIN, n, n, inner});
    }
    check_product(_i, (product){GRAM, OP_ADJOINT, OP_PLAIN, 129, 129, 2100}); /* in BLAS */
    release();
}
END_TEST

/* The Cholesky factor of a well-conditioned matrix. */
static block triangle_of(int type, int n)
{
    const block t = noise(type, n, n);
    block_zero(t);
    block_gram(t, noise(type, 4 * n, n));
    ck_assert(block_cholesky(t));
    return t;
}

START_TEST(divides_by_triangles)
{
    for (int s = 0; s < 3 * SIZE_COUNT * (SIZE_COUNT - 2); s++) {
        const block_op op = (block_op)(s % 3);
        const block b = noise(_i, SIZES[s / 3 % SIZE_COUNT], SIZES[s / 3 / SIZE_COUNT]);
        const block lower = triangle_of(_i, b.cols);
        const block upper = noise(_i, b.cols, b.cols);
        block_take(upper, OP_TRANSPOSE, lower, NULL, NULL);
        for (int is_upper = 0; is_upper < 2; is_upper++) {
            const block x = copy_of(b);
            block_divide(x, op, is_upper ? TRIANGLE_UPPER : TRIANGLE_LOWER,
                         is_upper ? upper : lower);
            assert_product(b, x, op, is_upper ? upper : lower);
        }
    }
    release();
}
END_TEST

static void poison_upper_triangle(block a)
{
    for (int j = 0; j < a.cols; j++)
        memset(block_cols(a, j, 1).data, 0xFF, (size_t)j * a.type->size);
}

/* The Gram matrix of so many random rows, with its entries below 1. */
static block gram_of(int type, int rows, int n)
{
    const block a = noise(type, n, n);
    double factors[LONGEST];
    block_gram(a, noise(type, rows, n));
    block_mirror(a, OP_ADJOINT, a);
    const block wide = block_new(&arena, a.type->wide, n, n);
    ASSERT_OK(hx_arena_status(&arena));
    for (int j = 0; j < n; j++)
        factors[j] = 0.5 / rows;
    block_scale(wide, a, factors, NULL);
    block_convert(a, wide);
    return a;
}

START_TEST(factors_only_definite_matrices)
{
    for (int s = 0; s < SIZE_COUNT - 1; s++) {
        const int n = SIZES[s];
        const block a = gram_of(_i, 4 * n, n);
        const block l = copy_of(a);
        poison_upper_triangle(l);
        ck_assert(block_cholesky(l));
        assert_product(a, l, OP_ADJOINT, l);
        for (int filling = 0; filling <= 0xFF; filling += 0xFF) { /* zero, then NaN */
            block_copy(l, a);
            memset(block_rows(block_cols(l, n / 2, 1), n / 2, 1).data, filling, l.type->size);
            ck_assert(!block_cholesky(l));
        }
    }
    release();
}
END_TEST

START_TEST(pivots_down_to_the_rank)
{
    const int shapes[][2] = {{1, 1},   {7, 3},   {16, 16}, {17, 17},
                             {40, 16}, {40, 32}, {70, 70}, {131, 50}};
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        const int n = shapes[s][0];
        const int rank = shapes[s][1];
        const block a = gram_of(_i, rank < n ? rank : 4 * n, n);
        block frame;
        const block l = framed(_i, a, &frame);
        int order[LONGEST];
        double work[2 * LONGEST];
        poison_upper_triangle(l);
        ck_assert_int_eq(block_pivoted_cholesky(l, 1, order, work), 0);
        ck_assert_int_eq(block_pivoted_cholesky(l, 100 * a.type->epsilon, order, work), rank);
        for (int j = 1; j < rank; j++) {
            ck_assert_double_le(creal(block_get(l, j, j)), creal(block_get(l, j - 1, j - 1)));
            block_zero(block_rows(block_cols(l, j, 1), 0, j));
        }
        const block sorted = copy_of(a);
        block_take(sorted, OP_PLAIN, a, order, order);
        assert_product(sorted, block_cols(l, 0, rank), OP_ADJOINT, block_cols(l, 0, rank));
    }
    release();
}
END_TEST

START_TEST(finds_peaks_and_nan)
{
    for (int s = 0; s < SIZE_COUNT; s++) {
        const block a = noise(_i, SIZES[s], 2);
        double expected = 0;
        double peaks[2];
        for (int i = 0; i < a.rows; i++)
            expected = fmax(expected,
                            fmax(fabs(creal(block_get(a, i, 0))), fabs(cimag(block_get(a, i, 0)))));
        memset(block_rows(block_cols(a, 1, 1), a.rows / 2, 1).data, 0xFF, a.type->size);
        block_column_peaks(a, peaks);
        ck_assert(peaks[0] == expected && peaks[1] == INFINITY);
    }
    release();
}
END_TEST

static block sketch_of(block_op op, block a, const double *weights)
{
    sketch s;
    block result;
    const int width = op == OP_PLAIN ? a.cols : a.rows;
    ASSERT_OK(sketch_create(&s, a.type, 2 * width, width, 1, &arena));
    sketch_add(&s, op, a, weights);
    ASSERT_OK(sketch_read(&s, weights, &result, &arena));
    return result;
}

START_TEST(sketches_rows_and_columns_alike)
{
    double weights[LONGEST];
    for (int i = 0; i < LONGEST; i++)
        weights[i] = 1 + i % 3;
    for (int s = 0; s < SIZE_COUNT * SIZE_COUNT; s++) {
        const block a = noise(_i, SIZES[s % SIZE_COUNT], SIZES[s / SIZE_COUNT]);
        const block mirrored = noise(_i, a.cols, a.rows);
        block frame;
        block_take(mirrored, OP_ADJOINT, a, NULL, NULL);
        const block x = sketch_of(OP_PLAIN, framed(_i, a, &frame), weights);
        const block y = sketch_of(OP_ADJOINT, framed(_i, mirrored, &frame), weights);
        double norm = 0;
        double error = 0;
        for (int j = 0; j < x.cols; j++) {
            for (int i = 0; i < a.rows; i++)
                norm = hypot(norm, weights[i] * weights[j] * cabs(block_get(a, i, j)));
            for (int i = 0; i < x.rows; i++)
                error = hypot(error, cabs(block_get(x, i, j) - block_get(y, i, j)));
        }
        ck_assert_double_le(error, 10 * a.type->epsilon * norm);
        ck_assert_double_eq_tol(sqrt(block_squares(x)), norm, 0.5 * norm);
        hx_arena_rewind(&arena, 0);
    }
    release();
}
END_TEST

START_TEST(multiplies_a_block_both_ways)
{
    for (int s = 0; s < 2 * SIZE_COUNT * SIZE_COUNT; s++) {
        const block_op op = s % 2 ? OP_ADJOINT : OP_TRANSPOSE;
        const block a = noise(_i, SIZES[s / 2 % SIZE_COUNT], SIZES[s / 2 / SIZE_COUNT]);
        const block x[2] = {noise(_i, 1, a.rows), noise(_i, 1, a.cols)};
        const block y[2] = {noise(_i, 1, a.cols), noise(_i, 1, a.rows)};
        block_multiply_pair(x[1], x[0], a, y[1], y[0], op, a);
        assert_product(x[1], x[0], OP_PLAIN, a);
        assert_product(y[1], y[0], op, a);
    }
    release();
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("four types");
    int types = 0;
    while (variant(types))
        types += TYPES;
    tcase_add_loop_test(tests, multiplies, 0, types);
    tcase_add_loop_test(tests, multiplies_into_a_lower_triangle, 0, types);
    tcase_add_loop_test(tests, transposes_listed_rows_and_columns, 0, types);
    tcase_add_loop_test(tests, divides_by_triangles, 0, types);
    tcase_add_loop_test(tests, factors_only_definite_matrices, 0, types);
    tcase_add_loop_test(tests, pivots_down_to_the_rank, 0, types);
    tcase_add_loop_test(tests, finds_peaks_and_nan, 0, types);
    tcase_add_loop_test(tests, sketches_rows_and_columns_alike, 0, types);
    tcase_add_loop_test(tests, multiplies_a_block_both_ways, 0, types);
    return test_run("blocks", tests);
}
