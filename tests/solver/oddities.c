/* oddities [N]: kernels with entries that no sample finds, on N points, with no option set. */
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solver/rough.h"
#include "solver/state.h"

enum { RUN = 128 };

static const double TOLERANCE = 1e-6;
static const hx_builtin MATERN = {HX_MATERN32, .length = 0.1, .nugget = 0.01};

static int size = 6000; /* enough for the check to take a sample */

/* A band, and six stations astride its seam. */
static void shape_stations(uint64_t seed, int i, int n, double p[3])
{
    shape_square(seed, i, n, p);
    p[0] = i < 6 ? (i % 2) + (i % 2 ? -1e-3 : 1e-3) * p[0] : 0.05 + 0.9 * p[0];
    p[1] = i < 6 ? 0.3 + 1e-3 * p[1] : p[1];
}

static rough case_of(int which)
{
    const rough cases[] = {{size,
                            shape_stations,
                            {HX_MATERN32, 2e-3, .nugget = 0.01, .periods = {1}},
                            .kind = ROUGH_WRAP},
                           {size,
                            shape_ruler,
                            {HX_GAUSSIAN, 2.0 / size, .nugget = 0.01, .periods = {1}},
                            .kind = ROUGH_WRAP},
                           {size,
                            shape_square,
                            {HX_MATERN32, 0.03, .nugget = 0.1, .periods = {1, 1}},
                            .kind = ROUGH_WRAP},
                           {size, shape_square, MATERN, ROUGH_SHARED, .odd = 5},
                           {size, shape_square, MATERN, ROUGH_TIES, .odd = 100},
                           {size, shape_square, MATERN, ROUGH_ONE_WAY, .odd = 1, .strength = 1e-3},
                           {size, shape_square, MATERN, .kind = ROUGH_LAGRANGE}};
    return cases[which];
}

static void assert_call(rough *r, bool is_solve, int count, const double *in)
{
    double *out = rough_zeros(r, count);
    ASSERT_OK(rough_call(r, is_solve, count, in, out));
    ck_assert_double_le(rough_residual(r, count, is_solve ? in : out, is_solve ? out : in),
                        TOLERANCE);
    free(out);
}

START_TEST(odd_entries_are_mended)
{
    rough r = case_of(_i);
    rough_create(&r);
    double *b = rough_noise(&r, 1);
    assert_call(&r, true, 1, b);
    assert_call(&r, false, 1, b);
    const hx_report *report = hx_solver_report(r.solver); /* and by no last resort */
    ck_assert_int_lt(report->factor_bytes, 2 * (int64_t)size * size);
    ck_assert_int_gt(report->operator_bytes, 0);
    free(b);
    rough_destroy(&r);
}
END_TEST

static double logdet_of(const rough *r)
{
    double value = 0;
    ASSERT_OK(hx_logdet(r->solver, &value, NULL));
    return value;
}

/* det(A + f f^T) = det(A) (1 + f^T A^-1 f) */
START_TEST(shared_effect_obeys_the_determinant_lemma)
{
    rough shared = {size, shape_square, MATERN, ROUGH_SHARED, .odd = 5};
    rough plain = {size, shape_square, MATERN, .kind = ROUGH_NONE};
    rough_create(&shared);
    rough_create(&plain);
    double *f = rough_zeros(&plain, 1);
    double *x = rough_zeros(&plain, 1);
    for (int i = 0; i < size; i++)
        f[i] = shared.group[i] == 0;
    const double before = logdet_of(&plain);
    ASSERT_OK(rough_call(&plain, true, 1, f, x));
    double form = 0;
    for (int i = 0; i < size; i++)
        form += f[i] * x[i];
    ck_assert_double_eq_tol(logdet_of(&shared), before + log1p(form), size * TOLERANCE);
    free(f);
    free(x);
    rough_destroy(&shared);
    rough_destroy(&plain);
}
END_TEST

static void note_reason(void *data, const char *phase, double fraction)
{
    *(int *)data += strstr(phase, "not declared smooth") && fraction == 1;
}

static int64_t entries_of(const rough *r)
{
    int64_t entries = r->entries;
    ASSERT_OK(hx_allreduce(test_context(), HX_INT64, HX_SUM, 1, &entries));
    return entries;
}

/* A line, on which compression itself asks for few entries. */
START_TEST(entries_are_compared_once_for_each_kernel)
{
    int passes = 0;
    rough r = {size, shape_ruler, MATERN, _i ? ROUGH_UNDECLARED : ROUGH_NONE,
               .options = {.progress = note_reason, .progress_data = &passes}};
    rough_create(&r);
    double *x = rough_noise(&r, 1);
    logdet_of(&r);
    ASSERT_OK(rough_call(&r, true, 1, x, x));
    ASSERT_OK(rough_call(&r, false, 1, x, x));
    ck_assert_int_eq(passes, _i);
    const double share = (double)entries_of(&r) / size / size;
    ck_assert(share > 0.5 * _i && share < 0.5 * _i + 2400.0 / size);
    ASSERT_OK(hx_solver_set_kernel(r.solver, &r.kernel));
    logdet_of(&r);
    ck_assert_int_eq(passes, 2 * _i);
    free(x);
    rough_destroy(&r);
}
END_TEST

/* The points lie in several periods. */
static void shape_unwrapped(uint64_t seed, int i, int n, double p[3])
{
    shape_square(seed, i, n, p);
    p[0] += i % 5 - 2;
}

START_TEST(declared_periods_cost_little)
{
    rough open = {size, shape_square, MATERN, .kind = ROUGH_NONE};
    rough torus = {size, shape_unwrapped, MATERN, .kind = ROUGH_NONE};
    torus.builtin.periods[0] = torus.builtin.periods[1] = 1;
    rough_create(&open);
    rough_create(&torus);
    double *b = rough_noise(&open, 1);
    double *x = rough_zeros(&open, 1);
    ASSERT_OK(rough_call(&open, true, 1, b, x));
    ASSERT_OK(rough_call(&torus, true, 1, b, x));
    ck_assert_int_lt(entries_of(&torus), 2 * entries_of(&open));
    ck_assert_double_le(rough_residual(&torus, 1, b, x), TOLERANCE);
    ASSERT_FAILS(hx_solver_set_kernel(torus.solver, &open.kernel), HX_ERROR_ARGUMENT, "periods");
    free(b);
    free(x);
    rough_destroy(&open);
    rough_destroy(&torus);
}
END_TEST

/* Their errors lie in the few rows around each source. */
START_TEST(point_sources_among_clusters)
{
    enum { COUNT = 8 };
    rough r = {9000, shape_blobs, {HX_MATERN32, 0.02, .nugget = 1e-3}, .seed = (uint64_t)_i};
    rough_create(&r);
    double *b = rough_zeros(&r, COUNT);
    for (int c = 0; c < COUNT; c++)
        b[c * r.count + 1000 * c] = 1;
    assert_call(&r, true, COUNT, b);
    free(b);
    rough_destroy(&r);
}
END_TEST

/* The cells near this source see only the nearest points of some distant ones. */
START_TEST(point_source_under_a_short_gaussian)
{
    rough r = {8070, shape_square, {HX_GAUSSIAN, 0.0223232, .nugget = 0.00529991}, .seed = 58};
    rough_create(&r);
    double *b = rough_zeros(&r, 1);
    b[7528] = 1;
    assert_call(&r, true, 1, b);
    free(b);
    rough_destroy(&r);
}
END_TEST

/* A short Gaussian needs more samples, which the next kernel must not inherit. */
START_TEST(samples_grow_for_one_kernel_alone)
{
    enum { N = 4000 };
    const hx_options direct = {.method = HX_METHOD_DIRECT};
    rough used = {N, shape_square, {HX_GAUSSIAN, 0.035, .nugget = 1e-3}, .options = direct};
    rough fresh = {N, shape_square, MATERN, .options = direct};
    rough_create(&used);
    rough_create(&fresh);
    double *b = rough_noise(&used, 1);
    double *x = rough_zeros(&used, 1);
    ASSERT_OK(rough_call(&used, true, 1, b, x));
    ck_assert(samples_have_grown(&used.solver->matrix.samples));
    ASSERT_OK(hx_solver_set_kernel(used.solver, &fresh.kernel));
    ASSERT_OK(rough_call(&used, true, 1, b, x));
    ASSERT_OK(rough_call(&fresh, true, 1, b, b));
    ck_assert_mem_eq(x, b, N * sizeof *x);
    free(b);
    free(x);
    rough_destroy(&used);
    rough_destroy(&fresh);
}
END_TEST

/* The rows of K or of A, by columns, for free(). */
static double *dense_rows(rough *r, int first, int count)
{
    double *all = malloc((size_t)count * (size_t)r->count * sizeof *all);
    double *run = malloc(RUN * (size_t)r->count * sizeof *run);
    ck_assert(all && run);
    for (int i = 0; i < count; i += RUN) {
        rough_block(r, first + i, RUN, 0, r->count, run);
        for (int64_t j = 0; j < (int64_t)RUN * r->count; j++)
            all[(i + j % RUN) * r->count + j / RUN] = run[j];
    }
    free(run);
    return all;
}

START_TEST(predictions_see_odd_entries)
{
    enum { N = 16 * RUN, M = 16 * RUN };
    const roughness kinds[] = {ROUGH_SHARED, ROUGH_WRAP, ROUGH_NONE};
    rough r = {N,         shape_square, {HX_MATERN32, 0.02, .nugget = 0.01, .periods = {_i > 0}},
               kinds[_i], .odd = 5,     .targets = M};
    rough_create(&r);
    const hx_cloud targets = {
        .count = test_rank() == 0 ? M : 0, .dimension = 3, .coordinates = r.points[N]};
    double forms[M];
    double y[M];
    double *x = rough_noise(&r, 1);
    ASSERT_OK(hx_quadratic_forms(r.solver, &targets, forms));
    ASSERT_OK(hx_evaluate(r.solver, &targets, 1, x + r.first, y));
    if (test_rank() == 0) {
        double *a = dense_rows(&r, 0, N);
        double *k = dense_rows(&r, N, M);
        double squares[2] = {0, 0};
        for (int64_t t = 0; t < M; t++) {
            double exact = 0;
            for (int j = 0; j < N; j++)
                exact += k[t * N + j] * x[j];
            squares[0] += (y[t] - exact) * (y[t] - exact);
            squares[1] += exact * exact;
        }
        ck_assert_double_le(sqrt(squares[0] / squares[1]), TOLERANCE);
        ck_assert_int_eq(LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', N, a, N), 0);
        ck_assert_int_eq(LAPACKE_dtrtrs(LAPACK_COL_MAJOR, 'L', 'N', 'N', N, M, a, N, k, N), 0);
        for (int64_t t = 0; t < M; t++) {
            for (int j = 0; j < N; j++)
                forms[t] -= k[t * N + j] * k[t * N + j];
            ck_assert_double_le(fabs(forms[t]), TOLERANCE);
        }
        free(a);
        free(k);
    }
    free(x);
    rough_destroy(&r);
}
END_TEST

static int thin_plate(void *data, const hx_points *rows, const hx_points *columns, void *block)
{
    rough *r = data;
    r->entries += rows->count * columns->count;
    for (int64_t j = 0; j < columns->count; j++)
        for (int64_t i = 0; i < rows->count; i++) {
            const double d[2] = {rows->x[i] - columns->x[j], rows->y[i] - columns->y[j]};
            const double square = d[0] * d[0] + d[1] * d[1];
            ((double *)block)[i + j * rows->count] =
                (square > 0 ? square * log(square) / 2 : 0) +
                (rows->index[i] == columns->index[j] ? 1e-6 : 0);
        }
    return 0;
}

/* The weights that go through noise cancel almost wholly. A source then costs a fixed number of
 * entries, and so does a target. */
START_TEST(thin_plate_spline_is_evaluated_in_linear_work)
{
    rough r = {size, shape_square, MATERN, .targets = size};
    rough_create(&r);
    ASSERT_OK(hx_solver_set_kernel(
        r.solver, &(hx_kernel){thin_plate, &r, HX_SYMMETRIC, .thread_safe = true, .smooth = true}));
    double *w = rough_noise(&r, 1);
    double *y = rough_zeros(&r, 1);
    ASSERT_OK(rough_call(&r, true, 1, w, w));
    r.entries = 0;
    const hx_cloud targets = {
        .count = test_rank() == 0 ? r.targets : 0, .dimension = 3, .coordinates = r.points[size]};
    ASSERT_OK(hx_evaluate(r.solver, &targets, 1, w + r.first, y));
    ck_assert_int_lt(entries_of(&r), 3000 * (int64_t)(size + r.targets));
    free(w);
    free(y);
    rough_destroy(&r);
}
END_TEST

/* Many points lie at one spot, and two that are not neighbors in any order have no noise. */
START_TEST(twins_are_found_among_others)
{
    enum { N = 1000 };
    const int crowd = _i ? 200 : 3;
    double x[N];
    double noise[N];
    for (int i = 0; i < N; i++) {
        x[i] = i < crowd ? 0.5 : (double)i / N + 1e-4;
        noise[i] = i == 0 || i == crowd - 1 ? 0 : 0.1;
    }
    const hx_builtin builtin = {HX_EXPONENTIAL, .point_noise = true};
    const hx_cloud cloud = {test_rank() == 0 ? N : 0, 1, x, NULL, noise, sizeof *noise};
    hx_kernel kernel;
    hx_solver *solver = NULL;
    ASSERT_OK(hx_builtin_kernel(&builtin, &kernel));
    ASSERT_OK(hx_solver_create(test_context(), &cloud, &kernel, NULL, &solver));
    ASSERT_STATUS(hx_solve(solver, HX_PLAIN, 1, x, x), HX_ERROR_SINGULAR);
    const hx_report *report = hx_solver_report(solver);
    ck_assert(report->twins[0] == 0 && report->twins[1] == crowd - 1 &&
              report->factorizations == 0);
    hx_solver_destroy(&solver);
}
END_TEST

int main(int argc, char **argv)
{
    size = argc > 1 ? (int)strtol(argv[1], NULL, 10) : size;
    TCase *tests = tcase_create("oddities");
    tcase_add_loop_test(tests, odd_entries_are_mended, 0, 7);
    tcase_add_test(tests, shared_effect_obeys_the_determinant_lemma);
    tcase_add_loop_test(tests, entries_are_compared_once_for_each_kernel, 0, 2);
    tcase_add_test(tests, declared_periods_cost_little);
    tcase_add_loop_test(tests, point_sources_among_clusters, 0, 2);
    tcase_add_test(tests, point_source_under_a_short_gaussian);
    tcase_add_test(tests, samples_grow_for_one_kernel_alone);
    tcase_add_loop_test(tests, predictions_see_odd_entries, 0, 3);
    tcase_add_test(tests, thin_plate_spline_is_evaluated_in_linear_work);
    tcase_add_loop_test(tests, twins_are_found_among_others, 0, 2);
    return test_run("odd entries", tests);
}
