/* Slow: sizes at which the check must sample, and at which a dense matrix's would overflow. */
#include <hierax/builtin.h>

#include "solver/trial.h"

enum { CHECKED_ROWS = 400 };

/* The solver gets the fast built-in kernel, and the oracle its own formula. */
START_TEST(one_tolerance_holds_at_every_size)
{
    const int sizes[] = {1000, 10000, 100000, 1000000};
    const hx_builtin matern = {.family = HX_MATERN32, .length = 0.1, .nugget = 0.01};
    hx_kernel kernel;
    ASSERT_OK(hx_builtin_kernel(&matern, &kernel));
    problem p = problem_create((recipe){sizes[_i / 2], shape_square, profile_matern, matern.length,
                                        matern.nugget, .symmetry = HX_POSITIVE_DEFINITE});
    trial t = {.problem = &p, .kernel = &kernel, .options.method = (hx_method)(1 + _i % 2)};
    ASSERT_OK(trial_create(&t));
    trial_assert_on_rows(&t, CHECKED_ROWS);
    trial_finish(&t);
}
END_TEST

/* Kernels whose errors gather in a few rows. The check draws one row in thirty, and this all. */
START_TEST(a_sampled_check_holds_on_all_rows)
{
    const int size = 12000;
    const hx_symmetry definite = HX_POSITIVE_DEFINITE;
    const recipe cases[] = {
        {size, shape_square, profile_wendland, 0.1, 1e-3, .symmetry = definite},
        {size, shape_helix, profile_wendland, 0.3, 1e-3, .symmetry = definite},
        {size, shape_faces, profile_matern, 0.01, 1e-3, .symmetry = definite},
        {size, shape_outliers, profile_matern, 0.3, 1e-2, .symmetry = definite},
        {size, shape_clusters, profile_exponential, 0.1, 1e-2, .symmetry = definite, .decades = 2},
        {size, shape_line, profile_step, 0.1, 1, .symmetry = HX_SYMMETRIC},
    };
    problem p = problem_create(cases[_i / 2]);
    trial t = {.problem = &p, .options.method = (hx_method)(1 + _i % 2)};
    ASSERT_OK(trial_create(&t));
    trial_assert(&t, hx_solve, HX_PLAIN, 1, NULL);
    trial_finish(&t);
}
END_TEST

/* Small cells see most points far off in one spot, and their samples must still stand for those. */
START_TEST(clusters_pass_the_first_check)
{
    problem p = problem_create((recipe){30000, shape_clusters, profile_matern, 0.1, 0.01,
                                        .symmetry = HX_POSITIVE_DEFINITE, .seed = (uint64_t)_i});
    trial t = {.problem = &p, .options.method = HX_METHOD_DIRECT};
    ASSERT_OK(trial_create(&t));
    trial_assert_on_rows(&t, CHECKED_ROWS);
    ck_assert_int_eq(hx_solver_report(t.solver)->factorizations, 1);
    ck_assert_int_eq(hx_solver_report(t.solver)->iterations, 0);
    trial_finish(&t);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("sizes");
    tcase_add_loop_test(tests, clusters_pass_the_first_check, 0, 3);
    tcase_add_loop_test(tests, a_sampled_check_holds_on_all_rows, 0, 12);
    tcase_add_loop_test(tests, one_tolerance_holds_at_every_size, 0, 8);
    return test_run("solver large", tests);
}
