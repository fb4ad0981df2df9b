/* Work for ThreadSanitizer: every call on every kind of matrix, with 2 to 4 threads. With the
 * argument "kernel" or "blas" it runs a planted race instead, which must be reported. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <hierax/bem.h>

#include "dense/block.h"
#include "dense/workers.h"
#include "predict/scene.h"

enum { SIZE = 2100, METHODS = 2, COLUMNS = 3 };

static hx_options options_of(int i)
{
    return (hx_options){.method = (hx_method)(HX_METHOD_DIRECT + i % METHODS),
                        .check = HX_CHECK_SAMPLED,
                        .threads = 2 + i % 3};
}

/* The oracle is slow under the sanitizer, and other tests judge the answers. */
static void call_on_noise(const trial *t, solver_call *call, hx_operation operation, int count)
{
    double complex *x = problem_noise(t->problem, count, 0);
    ASSERT_OK(trial_call(t, call, operation, count, x, x));
    ck_assert_int_eq(hx_solver_report(t->solver)->threads, t->options.threads);
    free(x);
}

/* The last kind has a zero diagonal, so that pivots are put off. */
START_TEST(each_kind_and_method)
{
    const int kind = _i / METHODS;
    problem p =
        problem_create(kind < KINDS ? recipe_of_kind(kind, SIZE)
                                    : (recipe){SIZE, shape_ruler, .profile = profile_linear});
    trial t = {.problem = &p, .options = options_of(_i)};
    ASSERT_OK(trial_create(&t));
    call_on_noise(&t, hx_solve, HX_PLAIN, 1);
    call_on_noise(&t, hx_solve, HX_ADJOINT, COLUMNS);
    call_on_noise(&t, hx_multiply, HX_TRANSPOSE, COLUMNS);
    if (t.options.method == HX_METHOD_DIRECT) {
        ASSERT_OK(hx_logdet(t.solver, &(double){0}, NULL));
        if (p.recipe.symmetry == HX_POSITIVE_DEFINITE)
            call_on_noise(&t, trial_sample, HX_PLAIN, COLUMNS);
    }
    trial_finish(&t);
}
END_TEST

START_TEST(failures_on_several_threads)
{
    problem p = problem_create(recipe_of_kind(HX_GENERAL, SIZE));
    for (int64_t i = 0; i < SIZE; i += 7)
        p.dense[i + (i + 1) * SIZE] = NAN;
    trial t = {.problem = &p, .options = options_of(2)};
    ASSERT_OK(trial_create(&t));
    ASSERT_FAILS(hx_logdet(t.solver, &(double){0}, NULL), HX_ERROR_KERNEL, "not finite");
    trial_finish(&t);
}
END_TEST

START_TEST(predictions)
{
    scene s = {recipe_of_kind(_i % 2 ? 5 : 2, 1100), 1600, shape_around, .options = options_of(_i)};
    ASSERT_OK(scene_create(&s));
    double complex *vectors = problem_noise(&s.problem, COLUMNS, 0);
    ASSERT_OK(scene_evaluate(&s, COLUMNS, vectors));
    ASSERT_OK(scene_forms(&s, (double *)vectors));
    free(vectors);
    scene_destroy(&s);
}
END_TEST

/* Half of a cell in this rank's piece of a rippled sheet. */
static hx_triangle sheet_triangle(int i, int side)
{
    hx_triangle t = {.dipole_length = 0.1};
    const int cell[2] = {i / 2 % side + side * test_rank(), i / 2 / side};
    for (int c = 0; c < 3; c++) {
        for (int a = 0; a < 2; a++)
            t.corners[c][a] = (double)(cell[a] + ((c == a + 1) != i % 2)) / side;
        t.corners[c][2] = sin(5 * t.corners[c][0]) / 5;
    }
    return t;
}

START_TEST(boundary_elements)
{
    const hx_wavenumber k = {2, 0};
    const hx_kernel kernels[] = {hx_electrostatic_kernel(), hx_sound_soft_kernel(&k),
                                 hx_fine_electrostatic_kernel()};
    enum { SIDE = 22, MOST = 2 * SIDE * SIDE };
    static hx_triangle triangles[MOST];
    static double storage[4 * MOST], vector[2 * MOST];
    const int side = _i < 2 ? SIDE : 3 * SIDE / 4;
    const int count = 2 * side * side;
    for (int i = 0; i < count; i++)
        triangles[i] = sheet_triangle(i, side);
    for (int i = 0; i < 2 * MOST; i++)
        vector[i] = 1;
    const hx_cloud cloud = hx_triangle_cloud(count, triangles, storage);
    const hx_options options = options_of(_i);
    hx_solver *solver = NULL;
    ASSERT_OK(hx_solver_create(test_context(), &cloud, &kernels[_i], &options, &solver));
    ASSERT_OK(hx_solve(solver, HX_PLAIN, 1, vector, vector));
    hx_solver_destroy(&solver);
}
END_TEST

static int counting_entries(void *data, const hx_points *rows, const hx_points *columns,
                            void *entries)
{
    static volatile int calls;
    calls++;
    return problem_kernel(data).entries(data, rows, columns, entries);
}

START_TEST(a_race_in_the_kernel)
{
    problem p = problem_create(recipe_of_kind(HX_GENERAL, SIZE / 2));
    const hx_kernel kernel = {counting_entries, &p, .thread_safe = true};
    trial t = {.problem = &p, .kernel = &kernel, .options = options_of(0)};
    ASSERT_OK(trial_create(&t));
    call_on_noise(&t, hx_solve, HX_PLAIN, 1);
    trial_finish(&t);
}
END_TEST

/* Only LAPACK touches the shared entry. */
static hx_status factor_shared_block(void *data, int64_t index, hx_arena *scratch)
{
    (void)index, (void)scratch;
    block_lu(block_at(scalar_type(false, false), data, 1, 1), &(int){0});
    return HX_OK;
}

START_TEST(a_race_in_blas)
{
    static double entries[16] = {1};
    ASSERT_OK(workers_run(&(workers){.threads = 2}, 100000, factor_shared_block, entries));
}
END_TEST

int main(int argc, char **argv)
{
    TCase *tests = tcase_create("threads");
    if (argc > 1) {
        tcase_add_test(tests, strcmp(argv[1], "blas") == 0 ? a_race_in_blas : a_race_in_the_kernel);
    } else {
        tcase_add_loop_test(tests, each_kind_and_method, 0, (KINDS + 1) * METHODS);
        tcase_add_test(tests, failures_on_several_threads);
        tcase_add_loop_test(tests, predictions, 0, 3);
        tcase_add_loop_test(tests, boundary_elements, 0, 3);
    }
    return test_run("races", tests);
}
