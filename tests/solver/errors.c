/* Each refusal is one status and one message on all ranks, and leaves the solver usable. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "solver/trial.h"

enum { SIZE = 950 };

static bool is_culprit(void)
{
    return test_rank() == test_size() / 2;
}

static hx_status solve_noise(const trial *t)
{
    double complex *b = problem_noise(t->problem, 1, 0);
    const hx_status status = trial_call(t, hx_solve, HX_PLAIN, 1, b, b);
    free(b);
    return status;
}

/* Gives the solver a sound matrix on the same points, which it must then solve. */
static void recover_and_end(trial *t)
{
    recipe r = recipe_of_kind(HX_POSITIVE_DEFINITE, t->problem->recipe.count);
    r.shape = t->problem->recipe.shape;
    r.seed = t->problem->recipe.seed;
    problem_destroy(t->problem);
    *t->problem = problem_create(r);
    const hx_kernel kernel = problem_kernel(t->problem);
    ASSERT_OK(hx_solver_set_kernel(t->solver, &kernel));
    trial_assert(t, hx_solve, HX_PLAIN, 1, NULL);
    ck_assert_int_eq(hx_solver_report(t->solver)->twins[0], -1);
    trial_finish(t);
}

/* Bad arguments */

typedef struct {
    double coordinates[2], radius;
    hx_cloud cloud;
    hx_kernel kernel;
    hx_options options;
} arguments;

/* Spoils one argument, and returns words of the message; NULL past the last way. */
static const char *spoil(arguments *a, int way)
{
    switch (way) {
    case 0:
        return a->cloud.count = -1, "count";
    case 1:
        return a->cloud.coordinates = NULL, "coordinates";
    case 2:
        return a->cloud.dimension = 4, "dimension";
    case 3:
        return a->coordinates[1] = NAN, "coordinate";
    case 4:
        return a->coordinates[0] = -INFINITY, "coordinate";
    case 5:
        return a->radius = -1, "radius";
    case 6:
        return a->cloud.payload_size = 8, "payload";
    case 7:
        return a->cloud.count = INT64_MAX, "at most";
    case 8:
        return a->kernel.entries = NULL, "function";
    case 9:
        return a->kernel.symmetry = (hx_symmetry)3, "symmetry";
    case 10:
        return a->kernel.unknowns = -1, "unknowns";
    case 11:
        return a->kernel.lengths[2] = NAN, "length";
    case 12:
        return a->options.tolerance = 1, "tolerance";
    case 13:
        return a->options.tolerance = NAN, "tolerance";
    case 14:
        return a->options.method = (hx_method)3, "method";
    case 15:
        return a->options.threads = -1, "threads";
    case 16:
        return a->options.transport = (hx_transport)9, "transport";
    case 17:
        return a->options.tolerance = 1e-3, "disagree on the options";
    case 18:
        return a->kernel.is_complex = true, "disagree on the kernel";
    default:
        return NULL;
    }
}

START_TEST(a_bad_argument_on_one_rank_fails_creation_on_all)
{
    problem p = problem_create((recipe){.count = 1});
    hx_solver *solver = NULL;
    for (int way = 0;; way++) {
        arguments good = {.coordinates = {test_rank(), 1}, .kernel = problem_kernel(&p)};
        arguments bad = good;
        good.cloud = (hx_cloud){1, 2, good.coordinates, &good.radius, NULL, 0};
        bad.cloud = (hx_cloud){1, 2, bad.coordinates, &bad.radius, NULL, 0};
        const char *words = spoil(&bad, way);
        if (!words)
            break;
        const arguments *a = is_culprit() ? &bad : &good;
        ASSERT_FAILS(hx_solver_create(test_context(), &a->cloud, &a->kernel, &a->options, &solver),
                     HX_ERROR_ARGUMENT, words);
        ck_assert_ptr_null(solver);
    }
    const hx_kernel kernel = problem_kernel(&p);
    const hx_cloud empty = {.dimension = 1};
    hx_context *context = test_context();
    ASSERT_FAILS(hx_solver_create(context, &empty, &kernel, NULL, &solver), HX_ERROR_ARGUMENT,
                 "no points");
    ASSERT_FAILS(hx_solver_create(context, is_culprit() ? NULL : &empty, &kernel, NULL, &solver),
                 HX_ERROR_ARGUMENT, "cloud");
    ASSERT_FAILS(hx_solver_create(context, &empty, is_culprit() ? NULL : &kernel, NULL, &solver),
                 HX_ERROR_ARGUMENT, "kernel");
    ASSERT_FAILS(hx_solver_create(context, &empty, &kernel, NULL, is_culprit() ? NULL : &solver),
                 HX_ERROR_ARGUMENT, "solver");
    ASSERT_FAILS(hx_solver_create(NULL, &empty, &kernel, NULL, &solver), HX_ERROR_ARGUMENT, "NULL");
    problem_destroy(&p);
}
END_TEST

START_TEST(a_bad_argument_on_one_rank_fails_a_call_on_all)
{
    problem p = problem_create(recipe_of_kind(HX_SYMMETRIC, SIZE));
    trial t = {.problem = &p};
    ASSERT_OK(trial_create(&t));
    hx_solver *s = t.solver;
    const bool bad = is_culprit();
    double x[2 * SIZE] = {0};
    ASSERT_FAILS(hx_solve(s, HX_PLAIN, bad ? -1 : 1, x, x), HX_ERROR_ARGUMENT, "count");
    ASSERT_FAILS(hx_solve(s, HX_PLAIN, bad ? 2 : 1, x, x), HX_ERROR_ARGUMENT, "disagree");
    ASSERT_FAILS(hx_solve(s, bad ? HX_ADJOINT : HX_PLAIN, 1, x, x), HX_ERROR_ARGUMENT, "disagree");
    ASSERT_FAILS(hx_solve(s, (hx_operation)3, 1, x, x), HX_ERROR_ARGUMENT, "operation");
    ASSERT_FAILS(hx_solve(s, HX_PLAIN, 1, bad ? NULL : x, x), HX_ERROR_ARGUMENT, "vector");
    ASSERT_FAILS(hx_multiply(s, HX_PLAIN, 1, x, bad ? NULL : x), HX_ERROR_ARGUMENT, "vector");
    ASSERT_FAILS(hx_logdet(s, bad ? NULL : x, NULL), HX_ERROR_ARGUMENT, "result");
    ASSERT_FAILS(hx_sample(s, 1, x, x), HX_ERROR_ARGUMENT, "positive definite");
    x[t.count + 1] = bad ? NAN : 0;
    ASSERT_FAILS(hx_solve(s, HX_PLAIN, 2, x, x), HX_ERROR_ARGUMENT, "vector 1 has a value");
    x[t.count + 1] = bad ? -INFINITY : 0;
    ASSERT_FAILS(hx_multiply(s, HX_PLAIN, 2, x, x), HX_ERROR_ARGUMENT, "vector 1 has a value");

    hx_kernel kernel = problem_kernel(&p);
    ASSERT_FAILS(hx_solver_set_kernel(s, bad ? NULL : &kernel), HX_ERROR_ARGUMENT, "kernel");
    kernel.unknowns = 2;
    ASSERT_FAILS(hx_solver_set_kernel(s, &kernel), HX_ERROR_ARGUMENT, "unknowns");
    ASSERT_FAILS(hx_solver_set_kernel(NULL, &kernel), HX_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(hx_solve(NULL, HX_PLAIN, 1, x, x), HX_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(hx_logdet(NULL, x, x), HX_ERROR_ARGUMENT, "NULL");
    ck_assert_ptr_null(hx_solver_report(NULL));
    hx_solver_destroy(NULL);
    trial_assert(&t, hx_solve, HX_PLAIN, 1, NULL);
    trial_finish(&t);
}
END_TEST

/* False claims */

START_TEST(a_false_symmetry_is_refused)
{
    const struct {
        int kind;
        hx_symmetry claim;
    } cases[] = {{HX_GENERAL, HX_SYMMETRIC},
                 {HX_GENERAL, HX_POSITIVE_DEFINITE},
                 {3 + HX_SYMMETRIC, HX_POSITIVE_DEFINITE},
                 {3 + HX_POSITIVE_DEFINITE, HX_SYMMETRIC}};
    problem p = problem_create(recipe_of_kind(cases[_i].kind, SIZE));
    hx_kernel kernel = problem_kernel(&p);
    kernel.symmetry = cases[_i].claim;
    trial t = {.problem = &p, .kernel = &kernel};
    double modulus = 0;
    ASSERT_OK(trial_create(&t));
    ASSERT_FAILS(solve_noise(&t), HX_ERROR_ARGUMENT, "is declared");
    ASSERT_FAILS(hx_logdet(t.solver, &modulus, NULL), HX_ERROR_ARGUMENT, "is declared");
    recover_and_end(&t);
}
END_TEST

/* As when a boundary condition replaces one row. */
START_TEST(one_unsymmetric_row_is_refused)
{
    problem p = problem_create(recipe_of_kind(HX_SYMMETRIC, SIZE));
    for (int j = 0; j < SIZE; j++)
        p.dense[100 * _i + j * SIZE] *= j == 100 * _i ? 1 : 0;
    trial t = {.problem = &p, .options.check = HX_CHECK_SAMPLED};
    ASSERT_OK(trial_create(&t));
    ASSERT_FAILS(solve_noise(&t), HX_ERROR_ARGUMENT, "is declared symmetric");
    trial_finish(&t);
}
END_TEST

START_TEST(an_indefinite_matrix_is_refused)
{
    recipe r = recipe_of_kind(HX_POSITIVE_DEFINITE, SIZE);
    r.diagonal = _i ? -0.1 : -1;
    problem p = problem_create(r);
    trial t = {.problem = &p, .options.method = (hx_method)_i};
    ASSERT_OK(trial_create(&t));
    ASSERT_FAILS(solve_noise(&t), HX_ERROR_INDEFINITE, "not positive definite");
    ck_assert_int_le(hx_solver_report(t.solver)->factorizations, 6);
    recover_and_end(&t);
}
END_TEST

/* Matrices with no answer */

START_TEST(duplicates_without_a_nugget_are_named)
{
    recipe r = recipe_of_kind(_i, SIZE);
    r.shape = shape_duplicates;
    r.diagonal = 0;
    problem p = problem_create(r);
    trial t = {.problem = &p};
    ASSERT_OK(trial_create(&t));
    const hx_status status = solve_noise(&t);
    const int64_t *twins = hx_solver_report(t.solver)->twins;
    char words[64];
    (void)snprintf(words, sizeof words, "points %" PRId64 " and %" PRId64, twins[0], twins[1]);
    ASSERT_FAILS(status, HX_ERROR_SINGULAR, words);
    ck_assert(twins[0] >= 0 && twins[0] < twins[1]);
    ck_assert_double_eq(problem_distance(&p, (int)twins[0], (int)twins[1]), 0);
    recover_and_end(&t);
}
END_TEST

static double all_zero(const problem *p, int i, int j)
{
    (void)p, (void)i, (void)j;
    return 0;
}

static double one_zero_row(const problem *p, int i, int j)
{
    return i == 7 ? 0 : exp(-problem_distance(p, i, j));
}

START_TEST(a_singular_matrix_is_refused)
{
    problem p = problem_create((recipe){.count = SIZE, .formula = _i ? one_zero_row : all_zero});
    trial t = {.problem = &p};
    double modulus = 0;
    ASSERT_OK(trial_create(&t));
    ASSERT_FAILS(solve_noise(&t), HX_ERROR_SINGULAR, "singular");
    ASSERT_FAILS(hx_logdet(t.solver, &modulus, NULL), HX_ERROR_SINGULAR, "singular");
    trial_assert(&t, hx_multiply, HX_PLAIN, 1, NULL);
    recover_and_end(&t);
}
END_TEST

/* Cases: each method, and then the log-determinant. */
START_TEST(a_tolerance_out_of_reach_is_refused_with_the_residual_reached)
{
    problem p = problem_create((recipe){.count = SIZE,
                                        .profile = profile_gaussian,
                                        .length = 0.5,
                                        .diagonal = 1e-8,
                                        .symmetry = HX_POSITIVE_DEFINITE});
    trial t = {.problem = &p, .options = {.tolerance = 1e-11, .method = (hx_method)(_i % 3)}};
    double modulus = 0;
    ASSERT_OK(trial_create(&t));
    ASSERT_FAILS(_i < 3 ? solve_noise(&t) : hx_logdet(t.solver, &modulus, NULL), HX_ERROR_ACCURACY,
                 "the residual reached");
    const hx_report *report = hx_solver_report(t.solver);
    double complex *b = problem_noise(&p, 1, 0);
    ck_assert_double_gt(report->residual, t.options.tolerance);
    ck_assert_double_lt(report->residual, 30 * oracle_reach(&p, HX_PLAIN, 1, b));
    ck_assert_int_le(report->factorizations, 2);
    free(b);
    recover_and_end(&t);
}
END_TEST

/* A x is so much smaller than |A| |x| that even the exact entries' product is inaccurate. */
START_TEST(a_product_lost_to_cancellation_is_refused)
{
    problem p = problem_create((recipe){.count = _i ? SIZE : 100,
                                        .profile = profile_gaussian,
                                        .diagonal = 1e-10,
                                        .symmetry = HX_POSITIVE_DEFINITE});
    trial loose = {.problem = &p, .options.tolerance = 1e-2};
    trial tight = {.problem = &p, .options.tolerance = 1e-9};
    double complex *x = problem_noise(&p, 1, 0);
    ASSERT_OK(trial_create(&loose));
    ASSERT_OK(trial_create(&tight));
    ASSERT_OK(trial_call(&loose, hx_solve, HX_PLAIN, 1, x, x));
    trial_assert(&loose, hx_multiply, HX_PLAIN, 1, x);
    ASSERT_FAILS(trial_call(&tight, hx_multiply, HX_PLAIN, 1, x, x), HX_ERROR_ACCURACY, "reach");
    free(x);
    trial_destroy(&loose);
    trial_finish(&tight);
}
END_TEST

/* Cases: the solution is too large for a double, and too small. */
START_TEST(a_solution_out_of_range_is_refused)
{
    recipe r = recipe_of_kind(HX_GENERAL, 50);
    r.scale = _i ? 1e200 : 1e-200;
    problem p = problem_create(r);
    trial t = {.problem = &p};
    double complex *b = problem_noise(&p, 1, 0);
    for (int i = 0; i < p.size; i++)
        b[i] *= _i ? 1e-120 : 1e120;
    ASSERT_OK(trial_create(&t));
    ASSERT_FAILS(trial_call(&t, hx_solve, HX_PLAIN, 1, b, b), HX_ERROR_ACCURACY,
                 _i ? "underflows" : "overflows");
    free(b);
    recover_and_end(&t);
}
END_TEST

/* A kernel that goes wrong on one rank */

typedef struct {
    hx_kernel sound;
    int64_t calls, bad_call;
    bool gives_nan;
    int64_t entry[2]; /* the one that went wrong */
} flaky;

static int flaky_entries(void *data, const hx_points *rows, const hx_points *columns, void *block)
{
    flaky *f = data;
    const int code = f->sound.entries(f->sound.data, rows, columns, block);
    if (!is_culprit() || f->calls++ != f->bad_call)
        return code;
    const int64_t i = f->gives_nan ? rows->count / 2 : 0;
    const int64_t j = f->gives_nan ? columns->count - 1 : 0;
    f->entry[0] = rows->index[i];
    f->entry[1] = columns->index[j];
    ((double *)block)[i + j * rows->count] = NAN;
    return f->gives_nan ? 0 : 42;
}

/* The bad call comes later each time, until it has passed through every phase. */
START_TEST(a_failing_kernel_is_named_on_all_ranks)
{
    problem p = problem_create(recipe_of_kind(_i ? HX_POSITIVE_DEFINITE : HX_GENERAL, SIZE));
    flaky f = {.sound = problem_kernel(&p), .bad_call = -1};
    hx_kernel kernel = f.sound;
    kernel.entries = flaky_entries;
    kernel.data = &f;
    trial t = {.problem = &p, .kernel = &kernel, .options.method = HX_METHOD_ITERATIVE};
    ASSERT_OK(trial_create(&t));
    ASSERT_OK(solve_noise(&t));
    int64_t calls = f.calls;
    ASSERT_OK(hx_allreduce(test_context(), HX_INT64, HX_MAX, 1, &calls));
    const int tries = 24;
    for (int k = 0; k <= tries; k++) {
        f = (flaky){.sound = f.sound, .bad_call = k * (calls - 1) / tries, .gives_nan = k % 2};
        ASSERT_OK(hx_solver_set_kernel(t.solver, &kernel));
        ASSERT_STATUS(solve_noise(&t), HX_ERROR_KERNEL);
        ASSERT_OK(hx_allreduce(test_context(), HX_INT64, HX_MAX, 2, f.entry));
        char words[64];
        (void)snprintf(words, sizeof words, "points %" PRId64 " and %" PRId64, f.entry[0],
                       f.entry[1]);
        test_assert_message(words, __FILE__, __LINE__);
        if (k % 3 == 0)
            trial_assert(&t, hx_solve, HX_PLAIN, 1, NULL);
    }
    trial_finish(&t);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("refusals");
    tcase_add_test(tests, a_bad_argument_on_one_rank_fails_creation_on_all);
    tcase_add_test(tests, a_bad_argument_on_one_rank_fails_a_call_on_all);
    tcase_add_loop_test(tests, a_false_symmetry_is_refused, 0, 4);
    tcase_add_loop_test(tests, one_unsymmetric_row_is_refused, 0, 2);
    tcase_add_loop_test(tests, an_indefinite_matrix_is_refused, 0, 3);
    tcase_add_loop_test(tests, duplicates_without_a_nugget_are_named, 1, 4);
    tcase_add_loop_test(tests, a_singular_matrix_is_refused, 0, 2);
    tcase_add_loop_test(tests, a_tolerance_out_of_reach_is_refused_with_the_residual_reached, 1, 4);
    tcase_add_loop_test(tests, a_product_lost_to_cancellation_is_refused, 0, 2);
    tcase_add_loop_test(tests, a_solution_out_of_range_is_refused, 0, 2);
    tcase_add_loop_test(tests, a_failing_kernel_is_named_on_all_ranks, 0, 2);
    return test_run("solver errors", tests);
}
