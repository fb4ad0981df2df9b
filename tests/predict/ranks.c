/* Predictions on several ranks: the same bits on all, and the same failures. */
#include <math.h>
#include <stdlib.h>

#include "predict/scene.h"

/* A product in the first column, and the forms in the second. */
static void predict(scene *s, double complex *results)
{
    ASSERT_OK(scene_evaluate(s, 1, results));
    ASSERT_OK(scene_forms(s, (double *)(results + s->problem.size)));
}

START_TEST(same_bits)
{
    static const int LAYOUTS[][2] = {{1, 1}, {2, 2}, {3, 1}, {5, 1}}; /* ranks and threads */
    double complex *reference = NULL;
    for (size_t l = 0; l < sizeof LAYOUTS / sizeof *LAYOUTS; l++) {
        scene s = {recipe_of_kind(_i ? 5 : 2, _i ? 20 : 1100), _i ? 3 : 3100, shape_around,
                   (hx_options){.check = HX_CHECK_SAMPLED, .threads = LAYOUTS[l][1]},
                   .context = first_ranks(LAYOUTS[l][0])};
        if (!s.context)
            continue;
        ASSERT_OK(scene_create(&s));
        double complex *results = problem_noise(&s.problem, 2, 0);
        predict(&s, results);
        if (reference) {
            ck_assert_mem_eq(results, reference, 2 * (size_t)s.problem.size * sizeof *results);
            free(results);
        } else {
            reference = results;
        }
        scene_destroy(&s);
        hx_context_destroy(&s.context);
    }
    free(reference);
}
END_TEST

START_TEST(bad_arguments)
{
    scene s = {recipe_of_kind(2, 50), 40, .target_shape = shape_around};
    ASSERT_OK(scene_create(&s));
    double complex *v = problem_noise(&s.problem, 2, 0);
    const bool is_odd = test_rank() == 0;
    const hx_cloud good = scene_targets(&s);
    hx_cloud bad = good;
    ASSERT_FAILS(hx_evaluate(NULL, &good, 1, v, v), HX_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(hx_evaluate(s.solver, is_odd ? NULL : &good, 1, v, v), HX_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(hx_evaluate(s.solver, &good, 1, v, NULL), HX_ERROR_ARGUMENT, "vector");
    ASSERT_FAILS(hx_evaluate(s.solver, &good, is_odd, v, v), HX_ERROR_ARGUMENT, "disagree");
    ASSERT_FAILS(hx_quadratic_forms(s.solver, &good, NULL), HX_ERROR_ARGUMENT, "no place");
    bad.payload_size = is_odd;
    ASSERT_FAILS(hx_evaluate(s.solver, &bad, 1, v, v), HX_ERROR_ARGUMENT, "payloads");
    s.problem.points[s.recipe.count + 3][1] = NAN;
    ASSERT_FAILS(scene_forms(&s, (double *)v), HX_ERROR_ARGUMENT, "targets, point 3");
    s.problem.points[s.recipe.count + 3][1] = 0;
    s.problem.factors[s.recipe.count + 3][0] = INFINITY;
    ASSERT_FAILS(scene_forms(&s, (double *)v), HX_ERROR_KERNEL, "points 53 and");
    s.problem.factors[s.recipe.count + 3][0] = 1;

    const hx_cloud none = {.dimension = 3};
    ASSERT_OK(hx_evaluate(s.solver, &none, 1, v, NULL));
    ASSERT_OK(hx_quadratic_forms(s.solver, &none, NULL));
    predict(&s, v);
    ck_assert_double_le(scene_product_error(&s, 1, v), s.options.tolerance);
    free(v);
    scene_destroy(&s);
}
END_TEST

START_TEST(forms_need_a_definite_matrix)
{
    scene s = {recipe_of_kind(1, 50), 4, .target_shape = shape_around};
    ASSERT_OK(scene_create(&s));
    double forms[4];
    ASSERT_FAILS(scene_forms(&s, forms), HX_ERROR_ARGUMENT, "positive definite");
    scene_destroy(&s);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("ranks");
    tcase_add_loop_test(tests, same_bits, 0, 2);
    tcase_add_test(tests, bad_arguments);
    tcase_add_test(tests, forms_need_a_definite_matrix);
    return test_run("predict ranks", tests);
}
