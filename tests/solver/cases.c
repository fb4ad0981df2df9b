/* Inputs that have broken other hierarchical solvers, with default options. */
#include <cblas.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "solver/trial.h"
#include "solver/tuning.h"

enum { SIZE = 1200, LARGE = 2000 };

#define DEFINITE .symmetry = HX_POSITIVE_DEFINITE

static double identity(const problem *p, int i, int j)
{
    (void)p;
    return i == j;
}

/* By collocation. Faces in one plane do not see each other. */
static double double_layer(const problem *p, int i, int j)
{
    const double outward = j % 6 >= 3 ? 1 : -1;
    const double height = outward * (p->points[j][j % 3] - p->points[i][j % 3]);
    const double area = 6.0 / p->size;
    return i == j ? 0.5 : area * height / (4 * M_PI * pow(problem_distance(p, i, j), 3));
}

static double cauchy(const problem *p, int i, int j)
{
    return i == j ? 0 : 1 / (p->points[i][0] - p->points[j][0]);
}

static double tridiagonal(const problem *p, int i, int j)
{
    (void)p;
    return abs(i - j) == 1;
}

/* Between equal patches of a unit sphere, or of two unit squares. */
#define SINGLE_LAYER(area) .profile = profile_inverse, .diagonal = 3.5449 / sqrt((area) / LARGE)

static const recipe *hard_case(int i)
{
    static recipe chosen;
    const recipe cases[] = {
        {SIZE, shape_line, profile_matern, 0.1, 0.01, DEFINITE},
        {SIZE, shape_plane, profile_matern, 0.1, 0.01, DEFINITE},
        {SIZE, shape_islands, profile_exponential, 1, 0.01, DEFINITE},
        {SIZE, shape_survey, profile_matern, 5, 0.01, DEFINITE},
        {SIZE, shape_spot, profile_matern, 1, 0.01, DEFINITE},
        {SIZE, shape_spot, profile_matern, 1, 0.01, .symmetry = HX_GENERAL},
        {SIZE, shape_duplicates, profile_matern, 0.1, 0.01, DEFINITE},
        {SIZE, .formula = identity},
        {SIZE, shape_square, profile_gaussian, 1e-9, DEFINITE},
        {6 * 14 * 14, shape_faces, .formula = double_layer},
        {LARGE, shape_square, profile_gaussian, 0.5, 1e-8, DEFINITE},
        {LARGE, shape_square, profile_gaussian, 0.1, 1e-8, DEFINITE},
        {LARGE, shape_square, profile_gaussian, 0.02, 1e-8, DEFINITE},
        {LARGE, shape_square, profile_wendland, 0.3, 1e-4, DEFINITE},
        {LARGE, shape_square, profile_matern, 1, 0.01, DEFINITE, .squeeze = 100},
        {LARGE, shape_square, profile_matern, 1, 0.01, DEFINITE, .squeeze = 100,
         .is_announced = true},
        {LARGE, shape_sphere, SINGLE_LAYER(4 * M_PI), DEFINITE, .decades = 3},
        {LARGE, shape_sphere, SINGLE_LAYER(4 * M_PI), .wavenumber = 30, .symmetry = HX_SYMMETRIC,
         .is_complex = true},
        {LARGE, shape_plates, SINGLE_LAYER(2.0), .symmetry = HX_SYMMETRIC},
        {SIZE, shape_sphere, profile_inverse, .symmetry = HX_SYMMETRIC},
        {SIZE, shape_cube, profile_linear, .symmetry = HX_GENERAL},
        {SIZE, shape_ruler, .formula = cauchy},
        {SIZE, shape_ruler, .formula = tridiagonal, .symmetry = HX_SYMMETRIC},
        {SIZE, shape_square, profile_matern, 0.1, 1e-4, DEFINITE, .scale = 1e-300},
        {SIZE, shape_square, profile_matern, 0.1, 0.01, .scale = 1e300},
    };
    if (i >= (int)(sizeof cases / sizeof *cases))
        return NULL;
    chosen = cases[i];
    return &chosen;
}

/* The determinants of the last two are far outside a double's range. */
START_TEST(agrees_with_dense_algebra)
{
    problem p = problem_create(*hard_case(_i));
    for (int method = HX_METHOD_DIRECT; method <= HX_METHOD_ITERATIVE; method++) {
        trial t = {.problem = &p, .options.method = (hx_method)method};
        ASSERT_OK(trial_create(&t));
        trial_assert(&t, hx_solve, HX_PLAIN, 1, NULL);
        if (method == HX_METHOD_DIRECT && p.size < LARGE)
            trial_assert_logdet(&t);
        trial_destroy(&t);
    }
    problem_destroy(&p);
}
END_TEST

START_TEST(takes_each_size_near_a_limit)
{
    const int sizes[] = {1,
                         2,
                         8,
                         2 * LEAF_SIZE - 1,
                         2 * LEAF_SIZE + 1,
                         DENSE_SIZE,
                         DENSE_SIZE + 1,
                         8 * LEAF_SIZE + 1};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        problem p = problem_create(recipe_of_kind(_i, sizes[i]));
        trial t = {.problem = &p, .options.method = (hx_method)((i + (size_t)_i) % 3)};
        ASSERT_OK(trial_create(&t));
        trial_assert(&t, hx_solve, HX_ADJOINT, 2, NULL);
        trial_assert(&t, hx_multiply, HX_TRANSPOSE, 1, NULL);
        trial_assert_logdet(&t);
        trial_finish(&t);
    }
}
END_TEST

/* Counted in operations and bytes, which a busy machine does not change, for 16 times the points.
 */
START_TEST(coincident_points_take_nearly_linear_work)
{
    double flops[2];
    double bytes[2];
    for (int i = 0; i < 2; i++) {
        problem p = problem_create((recipe){1250 << 4 * i, _i ? shape_duplicates : shape_spot,
                                            profile_rational, 1, 1, DEFINITE});
        trial t = {.problem = &p, .options = {1e-4, HX_METHOD_DIRECT}};
        ASSERT_OK(trial_create(&t));
        trial_assert_on_rows(&t, 100);
        flops[i] = hx_solver_report(t.solver)->phases[HX_PHASE_FACTOR].flops;
        bytes[i] = (double)hx_solver_report(t.solver)->factor_bytes;
        trial_finish(&t);
    }
    ck_assert_double_le(flops[1], pow(16, 1.5) * flops[0]);
    ck_assert_double_le(bytes[1], pow(16, 1.25) * bytes[0]);
}
END_TEST

typedef struct {
    hx_kernel plain;
    _Atomic int most_threads, most_blas_threads;
} watcher;

static int watched_entries(void *data, const hx_points *rows, const hx_points *columns, void *block)
{
    watcher *w = data;
    if (omp_get_num_threads() > w->most_threads)
        w->most_threads = omp_get_num_threads();
    if (openblas_get_num_threads() > w->most_blas_threads)
        w->most_blas_threads = openblas_get_num_threads();
    return w->plain.entries(w->plain.data, rows, columns, block);
}

/* Cases: a kernel that is not thread-safe, and one that is. */
START_TEST(uses_no_more_threads_than_its_cores)
{
    ck_assert_int_eq(unsetenv("OMP_NUM_THREADS"), 0);
    const int blas_threads = openblas_get_num_threads();
    openblas_set_num_threads(2);
    const int asked = openblas_get_num_threads();
    problem p = problem_create(recipe_of_kind(HX_GENERAL, DENSE_SIZE + 20));
    watcher w = {.plain = problem_kernel(&p)};
    const hx_kernel kernel = {watched_entries, &w, .thread_safe = _i};
    trial t = {.problem = &p,
               .kernel = &kernel,
               .options = {.method = HX_METHOD_DIRECT, .threads = DEFAULT_THREADS}};
    ASSERT_OK(trial_create(&t));
    trial_assert(&t, hx_solve, HX_PLAIN, 1, NULL);
    ck_assert_int_eq(w.most_threads, _i ? hx_context_cores(test_context()) : 1);
    ck_assert_int_eq(w.most_blas_threads, 1);
    ck_assert_int_eq(openblas_get_num_threads(), asked);
    openblas_set_num_threads(blas_threads);
    trial_finish(&t);
}
END_TEST

int main(void)
{
    int count = 0;
    while (hard_case(count))
        count++;
    TCase *tests = tcase_create("cases");
    tcase_add_loop_test(tests, agrees_with_dense_algebra, 0, count);
    tcase_add_loop_test(tests, takes_each_size_near_a_limit, 0, KINDS);
    tcase_add_loop_test(tests, coincident_points_take_nearly_linear_work, 0, 2);
    tcase_add_loop_test(tests, uses_no_more_threads_than_its_cores, 0, 2);
    return test_run("solver cases", tests);
}
