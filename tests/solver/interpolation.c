/* The interpolative decomposition, on blocks whose singular values are known. */
#include <math.h>

#include "base/hash.h"
#include "dense/interpolate.h"
#include "support/harness.h"

enum { ROWS = 90, COLS = 60 };

static hx_pool pool;
static hx_arena arena = {.pool = &pool};

static void release(void)
{
    hx_arena_release(&arena);
    hx_pool_drain(&pool);
}

/* Term k of the cosine basis, which is orthonormal, at a scrambled place and with a phase. */
static double complex basis(int k, int i, int n, bool is_complex)
{
    const double value = sqrt((k ? 2.0 : 1.0) / n) * cos(M_PI * k * (i * 7 % n + 0.5) / n);
    return is_complex ? value * cexp(I * M_PI * hx_noise((uint64_t)i)) : value;
}

/* Its singular values are 1, decay, decay^2, ..., `rank` of them. */
static block graded(bool is_complex, int rows, int rank, double decay)
{
    const block a = block_new(&arena, scalar_type(is_complex, false), rows, COLS);
    ASSERT_OK(hx_arena_status(&arena));
    for (int j = 0; j < COLS; j++)
        for (int i = 0; i < rows; i++) {
            double complex sum = 0;
            for (int k = rank - 1; k >= 0; k--)
                sum +=
                    pow(decay, k) * basis(k, i, rows, is_complex) * basis(k, j, COLS, is_complex);
            if (is_complex)
                ((double complex *)a.data)[i + j * rows] = sum;
            else
                ((double *)a.data)[i + j * rows] = creal(sum);
        }
    return a;
}

/* In the Frobenius norm. Also asserts that the order is a permutation, and that T is small. */
static double error_of(block a, const interpolation *id)
{
    bool is_listed[COLS] = {false};
    ck_assert_int_eq(id->t.rows + id->t.cols, COLS);
    for (int j = 0; j < COLS; j++) {
        ck_assert(id->order[j] >= 0 && id->order[j] < COLS && !is_listed[id->order[j]]);
        is_listed[id->order[j]] = true;
    }
    double total = 0;
    double largest = 0;
    for (int r = 0; r < id->t.cols; r++) {
        double square = 0;
        for (int i = 0; i < a.rows; i++) {
            double complex error = block_get(a, i, interpolation_redundant(id)[r]);
            for (int s = 0; s < id->t.rows; s++) {
                error -= block_get(a, i, id->order[s]) * block_get(id->t, s, r);
                largest = fmax(largest, cabs(block_get(id->t, s, r)));
            }
            square += creal(error * conj(error));
        }
        ck_assert(isfinite(square));
        total += square;
    }
    ck_assert_double_le(largest, 10);
    return sqrt(total);
}

/* A Gram matrix sees only 8 digits, so the lower thresholds take several passes. */
START_TEST(meets_each_threshold_at_nearly_the_least_rank)
{
    const double decay = 0.4;
    const block a = graded(_i, ROWS, COLS, decay);
    for (int digits = 1; digits <= 15; digits++) {
        const double threshold = pow(0.1, digits);
        interpolation id;
        ASSERT_OK(interpolate(a, threshold, 0, &id, &arena));
        ck_assert_double_le(error_of(a, &id), 1.1 * threshold + 1e-16);
        ck_assert_double_le(id.t.rows, log(threshold) / log(decay) + 2);
    }
    release();
}
END_TEST

START_TEST(finds_an_exact_rank)
{
    const int shapes[][2] = {{ROWS, 0}, {ROWS, 1}, {ROWS, 17}, {ROWS, COLS}, {20, 20}, {0, 0}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        const block a = graded(_i, shapes[i][0], shapes[i][1], 0.9);
        interpolation id;
        ASSERT_OK(interpolate(a, 1e-12, 0, &id, &arena));
        ck_assert_int_eq(id.t.rows, shapes[i][1]);
        ck_assert_double_le(error_of(a, &id), 1e-12);
    }
    release();
}
END_TEST

START_TEST(does_not_resolve_noise)
{
    const block a = graded(_i, ROWS, COLS, 0.1);
    interpolation id;
    ASSERT_OK(interpolate(a, 1e-30, 1e-6, &id, &arena));
    ck_assert_int_le(id.t.rows, 8);
    ck_assert_double_le(error_of(a, &id), 1e-6);
    release();
}
END_TEST

START_TEST(promotes_columns_and_keeps_the_others)
{
    const block a = graded(_i, ROWS, COLS, 0.4);
    interpolation id;
    ASSERT_OK(interpolate(a, 1e-6, 0, &id, &arena));
    const int rank = id.t.rows;
    const int chosen[2] = {interpolation_redundant(&id)[3], interpolation_redundant(&id)[9]};
    const double scores[COLS] = {[3] = 2, [5] = 1, [9] = INFINITY};
    ASSERT_OK(interpolation_promote(&id, scores, 2, &arena));
    ck_assert_int_eq(id.t.rows, rank + 2);
    ck_assert_mem_eq(id.order + rank, chosen, sizeof chosen);
    ck_assert_double_le(error_of(a, &id), 1.1e-6);
    release();
}
END_TEST

START_TEST(sorts_and_unsorts)
{
    const block a = graded(_i, ROWS, 10, 0.4);
    const block x = graded(_i, ROWS, 10, 0.4);
    interpolation id;
    ASSERT_OK(interpolate(a, 1e-6, 0, &id, &arena));
    ASSERT_OK(interpolation_sort(&id, x, &arena));
    for (int j = 0; j < COLS; j++)
        ck_assert(block_get(x, 1, j) == block_get(a, 1, id.order[j]));
    ASSERT_OK(interpolation_unsort(&id, x, &arena));
    ck_assert_mem_eq(x.data, a.data, (size_t)block_bytes(a));
    release();
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("real and complex");
    tcase_add_loop_test(tests, meets_each_threshold_at_nearly_the_least_rank, 0, 2);
    tcase_add_loop_test(tests, finds_an_exact_rank, 0, 2);
    tcase_add_loop_test(tests, does_not_resolve_noise, 0, 2);
    tcase_add_loop_test(tests, promotes_columns_and_keeps_the_others, 0, 2);
    tcase_add_loop_test(tests, sorts_and_unsorts, 0, 2);
    return test_run("interpolation", tests);
}
