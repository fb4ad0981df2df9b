/* The block routines that work in vector registers, in each type and at ragged sizes. */
#include "dense/block.h"
#include "base/hash.h"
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

static block noise(int type, int rows, int cols)
{
    static uint64_t seed;
    const block wide = block_new(&arena, scalar_type(type % 2, false), rows, cols);
    ASSERT_OK(hx_arena_status(&arena));
    for (size_t i = 0; i < (size_t)block_bytes(wide) / sizeof(double); i++)
        ((double *)wide.data)[i] = hx_noise(seed++);
    block result;
    ASSERT_OK(block_as(scalar_type(type % 2, type / 2), wide, &result, &arena));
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
            block x;
            ASSERT_OK(block_clone(b, &x, &arena));
            block_divide(x, op, is_upper ? TRIANGLE_UPPER : TRIANGLE_LOWER,
                         is_upper ? upper : lower);
            assert_product(b, x, op, is_upper ? upper : lower);
        }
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
    tcase_add_loop_test(tests, transposes_listed_rows_and_columns, 0, TYPES);
    tcase_add_loop_test(tests, divides_by_triangles, 0, TYPES);
    tcase_add_loop_test(tests, multiplies_a_block_both_ways, 0, TYPES);
    return test_run("blocks", tests);
}
