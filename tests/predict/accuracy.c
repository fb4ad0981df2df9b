/* Products and quadratic forms at targets, against dense algebra on all of them. */
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "predict/scene.h"

enum { SOURCES = 1500, TARGETS = 2700, FEW = 40 };

static void assert_product(scene *s, int count, double complex *vectors)
{
    ASSERT_OK(scene_evaluate(s, count, vectors));
    ck_assert_double_le(scene_product_error(s, count, vectors), s->options.tolerance);
}

static void check_product(scene s)
{
    ASSERT_OK(scene_create(&s));
    double complex *vectors = problem_noise(&s.problem, 1, 0);
    assert_product(&s, 1, vectors);
    free(vectors);
    scene_destroy(&s);
}

static void check_forms(scene s)
{
    ASSERT_OK(scene_create(&s));
    double *forms = (double *)problem_zeros(&s.problem, 1);
    ASSERT_OK(scene_forms(&s, forms));
    ck_assert_double_le(scene_form_error(&s, forms), s.options.tolerance);
    free(forms);
    scene_destroy(&s);
}

static recipe covariance(shape *sources, profile *profile, double length, double nugget)
{
    return (recipe){SOURCES, sources, profile, length, nugget, .symmetry = HX_POSITIVE_DEFINITE};
}

static const hx_options SAMPLED = {.method = HX_METHOD_DIRECT, .check = HX_CHECK_SAMPLED};

START_TEST(product_of_each_kind)
{
    recipe r = recipe_of_kind(_i, 500);
    r.unknowns = 1 + _i % 2;
    r.radius = _i < 3 ? 0 : 0.01;
    r.decades = 0.5;
    r.scale = (double[]){1, 1e-150, 1e150}[_i % 3];
    check_product((scene){r, 3700 / r.unknowns, shape_around, .options = SAMPLED});
    r.count = 300 / r.unknowns;
    check_product((scene){r, FEW, shape_around, .options = SAMPLED});
}
END_TEST

static const struct {
    shape *sources, *targets;
    profile *profile;
    double length, nugget, tolerance;
} PLACES[] = {
    {shape_square, shape_square, profile_matern, 0.1, 0.01, 1e-6}, /* targets on sources */
    {shape_holed, shape_square, profile_matern, 0.1, 0.01, 1e-9},
    {shape_holed, shape_around, profile_gaussian, 0.02, 1e-3, 1e-6},
    {shape_holed, shape_around, profile_gaussian, 0.3, 1e-4, 1e-3},
    {shape_holed, shape_around, profile_wendland, 0.15, 0.01, 1e-6},
    {shape_square, shape_afar, profile_exponential, 20, 0.01, 1e-6},
    {shape_square, shape_afar, profile_gaussian, 1, 0.01, 1e-6}, /* entries near 1e-190 */
    {shape_square, shape_above, profile_matern, 0.5, 1e-4, 1e-6},
    {shape_square, shape_outliers, profile_rational, 0.2, 0.01, 1e-6},
    {shape_clusters, shape_cube, profile_exponential, 0.05, 0.01, 1e-6},
    {shape_ruler, shape_duplicates, profile_matern, 0.3, 1e-4, 1e-6},
    {shape_sphere, shape_spot, profile_exponential, 1, 0.01, 1e-6},
    {shape_duplicates, shape_clusters, profile_matern, 0.2, 0.1, 1e-6},
};

static scene scene_of_place(int i)
{
    return (scene){
        covariance(PLACES[i].sources, PLACES[i].profile, PLACES[i].length, PLACES[i].nugget),
        TARGETS, PLACES[i].targets,
        .options = {.tolerance = PLACES[i].tolerance, .check = HX_CHECK_SAMPLED}};
}

START_TEST(product_in_each_place)
{
    check_product(scene_of_place(_i));
}
END_TEST

START_TEST(forms_in_each_place)
{
    check_forms(scene_of_place(_i));
}
END_TEST

/* Five discs in the square, with radii from 0.03 to 0.3. */
static void shape_discs(uint64_t seed, int i, int n, double p[3])
{
    (void)n;
    uint64_t disc = hx_hash(hx_hash(seed) + (uint64_t)(i % 5));
    uint64_t own = hx_hash(disc + (uint64_t)i);
    const double angle = 2 * M_PI * uniform(&own);
    const double radius = 0.3 * pow(10, -uniform(&disc)) * sqrt(uniform(&own));
    p[0] = uniform(&disc) + radius * cos(angle);
    p[1] = uniform(&disc) + radius * sin(angle);
}

/* Under so short a Gaussian, only a few targets that stray near a cell see it. With the seeds
 * below, probes that merely cover the targets pass over those, and miss the tolerance severalfold.
 */
static scene scene_of_strays(uint64_t seed, double length, int targets, double tolerance)
{
    scene s = {covariance(shape_discs, profile_gaussian, length, 1e-4), targets, shape_square,
               .options = {.tolerance = tolerance, .check = HX_CHECK_SAMPLED}};
    s.recipe.seed = seed;
    return s;
}

START_TEST(product_at_stray_targets)
{
    check_product(scene_of_strays(_i ? 44 : 92, 0.008, 6000, 2e-6));
}
END_TEST

START_TEST(forms_at_stray_targets)
{
    check_forms(scene_of_strays(_i ? 2 : 34, 0.009, TARGETS, 1e-4));
}
END_TEST

START_TEST(forms_of_other_kinds)
{
    recipe r = recipe_of_kind(_i % 2 ? 5 : 2, _i < 2 ? 400 : 30);
    r.unknowns = 2;
    r.radius = 0.01;
    r.squeeze = 5;
    r.is_announced = true;
    r.scale = _i % 2 ? 1e150 : 1e-150;
    check_forms((scene){r, _i < 2 ? 150 : 1, .target_shape = shape_around});
}
END_TEST

/* More than one batch of columns, most of them sparse, and one of zeros. */
START_TEST(many_vectors)
{
    enum { COUNT = 53 };
    scene s = {recipe_of_kind(0, 500), 3700, shape_square, .options = SAMPLED};
    ASSERT_OK(scene_create(&s));
    double complex *vectors = problem_zeros(&s.problem, COUNT);
    for (int64_t j = 1; j < COUNT; j++)
        vectors[j * s.problem.size + 7 * j] = pow(10, (double)j);
    assert_product(&s, COUNT, vectors);
    free(vectors);
    scene_destroy(&s);
}
END_TEST

/* The kernel's entries count the work, with no clock. */
START_TEST(work_is_far_below_quadratic)
{
    scene s = {covariance(shape_ruler, profile_matern, 0.01, 0.01), 20000, shape_ruler,
               .options = SAMPLED};
    s.recipe.count = 15000;
    ASSERT_OK(scene_create(&s));
    double complex *vectors = problem_noise(&s.problem, 1, 0);
    ASSERT_OK(_i ? scene_forms(&s, (double *)vectors) : scene_evaluate(&s, 1, vectors));
    int64_t entries = s.entries;
    ASSERT_OK(hx_allreduce(s.context, HX_INT64, HX_SUM, 1, &entries));
    ck_assert_int_lt(entries, (int64_t)s.rows * s.cols / 15);
    free(vectors);
    scene_destroy(&s);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("accuracy");
    tcase_add_loop_test(tests, product_of_each_kind, 0, KINDS);
    tcase_add_loop_test(tests, product_in_each_place, 0, sizeof PLACES / sizeof *PLACES);
    tcase_add_loop_test(tests, forms_in_each_place, 0, sizeof PLACES / sizeof *PLACES);
    tcase_add_loop_test(tests, product_at_stray_targets, 0, 2);
    tcase_add_loop_test(tests, forms_at_stray_targets, 0, 2);
    tcase_add_loop_test(tests, forms_of_other_kinds, 0, 4);
    tcase_add_test(tests, many_vectors);
    tcase_add_loop_test(tests, work_is_far_below_quadratic, 0, 2);
    return test_run("predict accuracy", tests);
}
