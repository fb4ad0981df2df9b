/* What only large problems reach: teams that share large cells, and trees that no rank holds whole.
 */
#include <stdlib.h>

#include "predict/scene.h"

typedef struct {
    int ranks, threads;
} layout;

static int64_t bytes_sent(const hx_solver *solver, hx_verb verb)
{
    const hx_report *r = hx_solver_report(solver);
    int64_t bytes = 0;
    for (int level = 0; level < r->level_count; level++)
        bytes += r->levels[level].verb_bytes[verb];
    return bytes;
}

/* The last kind has zeros on its diagonal, so that eliminations start again. */
START_TEST(teams_give_the_same_bits)
{
    static const layout LAYOUTS[] = {{1, 1}, {1, 3}, {3, 2}, {8, 1}};
    recipe r = recipe_of_kind((int[]){0, 5, 1}[_i], _i == 1 ? 1500 : 2200);
    r.shape = shape_cube;
    if (_i == 2) {
        r.profile = profile_linear;
        r.diagonal = 0;
    }
    problem p = problem_create(r);
    double complex *b = problem_noise(&p, 1, 0);
    double complex *x = problem_zeros(&p, 2);
    for (const layout *l = LAYOUTS; l < LAYOUTS + sizeof LAYOUTS / sizeof *LAYOUTS; l++) {
        trial t = {&p,
                   {.method = HX_METHOD_DIRECT, .threads = l->threads},
                   .context = first_ranks(l->ranks)};
        if (!t.context)
            continue;
        double complex *result = l == LAYOUTS ? x : x + p.size;
        ASSERT_OK(trial_create(&t));
        ASSERT_OK(trial_call(&t, hx_solve, HX_PLAIN, 1, b, result));
        if (l == LAYOUTS)
            ck_assert_double_le(trial_error(&t, hx_solve, HX_PLAIN, 1, b, x), trial_tolerance(&t));
        if (test_rank() == 0)
            ck_assert_mem_eq(result, x, (size_t)p.size * sizeof *x);
        ck_assert_int_eq(bytes_sent(t.solver, HX_VERB_MERGE_MAIL) > 0, l->ranks > 1);
        if (l->ranks == 8)
            ck_assert_int_gt(bytes_sent(t.solver, HX_VERB_TEAM_MAIL), 0);
        trial_destroy(&t);
        hx_context_destroy(&t.context);
    }
    free(b);
    free(x);
    problem_destroy(&p);
}
END_TEST

/* Both trees have pages, which five ranks cut in the middle. */
START_TEST(pages_give_the_same_bits)
{
    enum { COUNT = 33000 };
    double complex *reference = NULL;
    for (int ranks = 1; ranks <= 5; ranks += 4) {
        scene s = {recipe_of_kind(2, COUNT), COUNT, shape_helix, (hx_options){.tolerance = 1e-3},
                   .context = first_ranks(ranks)};
        if (!s.context)
            continue;
        s.recipe.shape = shape_helix;
        ASSERT_OK(scene_create(&s));
        double complex *results = problem_noise(&s.problem, 2, 0);
        ASSERT_OK(scene_evaluate(&s, 1, results));
        ASSERT_OK(scene_forms(&s, (double *)(results + s.problem.size)));
        ck_assert_int_eq(hx_solver_report(s.solver)->level_count, 11);
        if (reference)
            ck_assert_mem_eq(results, reference, 2 * (size_t)s.problem.size * sizeof *results);
        free(reference);
        reference = results;
        scene_destroy(&s);
        hx_context_destroy(&s.context);
    }
    free(reference);
}
END_TEST

/* Each has scales of its own, and the second outlives the first. */
START_TEST(two_kernels_share_a_geometry)
{
    recipe r = recipe_of_kind(2, 1200);
    problem first = problem_create(r);
    r.symmetry = HX_GENERAL;
    r.decades = 1;
    problem second = problem_create(r);
    trial a = {.problem = &first};
    ASSERT_OK(trial_create(&a));
    trial b = a;
    b.problem = &second;
    b.options = (hx_options){.tolerance = 1e-9, .threads = 1};
    hx_kernel kernel = problem_kernel(&second);
    kernel.unknowns = 2;
    ASSERT_FAILS(hx_solver_create_beside(a.solver, &kernel, NULL, &b.solver), HX_ERROR_ARGUMENT,
                 "unknowns");
    kernel.unknowns = 1;
    ASSERT_OK(hx_solver_create_beside(a.solver, &kernel, &b.options, &b.solver));
    trial_assert(&a, hx_solve, HX_PLAIN, 1, NULL);
    trial_assert(&b, hx_solve, HX_PLAIN, 1, NULL);
    trial_assert(&a, hx_solve, HX_PLAIN, 1, NULL);
    trial_finish(&a);
    trial_assert(&b, hx_multiply, HX_PLAIN, 1, NULL);
    trial_finish(&b);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("scale");
    tcase_add_loop_test(tests, teams_give_the_same_bits, 0, 3);
    tcase_add_test(tests, pages_give_the_same_bits);
    tcase_add_test(tests, two_kernels_share_a_geometry);
    return test_run("solver scale", tests);
}
