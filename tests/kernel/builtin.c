/* The built-in kernels against their formulas in long double. */
#include <complex.h>
#include <float.h>
#include <string.h>

#include <hierax/builtin.h>

#include "base/hash.h"
#include "kernel/vector_math.h"
#include "support/harness.h"

enum { COUNT = 601, FEW = 37 };

static double x[COUNT], y[COUNT], z[COUNT], noise[COUNT];
static int64_t indices[COUNT];
static double block[2 * COUNT * COUNT];

static void make_points(void)
{
    for (uint64_t i = 0; i < COUNT; i++) {
        x[i] = hx_noise(3 * i);
        y[i] = hx_noise(3 * i + 1);
        z[i] = hx_noise(3 * i + 2);
        noise[i] = 0.01 * (double)i;
        indices[i] = (int64_t)i;
    }
}

static hx_points range(int first, int count)
{
    return (hx_points){count,           x + first, y + first,    z + first,
                       indices + first, NULL,      noise + first};
}

static void fill(const hx_builtin *p, hx_points rows, hx_points columns, double *entries)
{
    hx_kernel kernel;
    ASSERT_OK(hx_builtin_kernel(p, &kernel));
    ck_assert_int_eq(kernel.entries(kernel.data, &rows, &columns, entries), 0);
}

static hx_builtin example(hx_family family)
{
    hx_builtin p = {.family = family, .length = 0.9, .variance = 2, .nugget = 0.25};
    p.point_noise = true;
    p.diagonal[0] = 7;
    if (hx_family_is_covariance(family))
        p.lengths[1] = 3;
    if (family == HX_HELMHOLTZ) {
        p.diagonal[1] = -1;
        p.wavenumber[0] = 3;
        p.wavenumber[1] = 0.5;
    }
    return p;
}

static long double complex formula(const hx_builtin *p, int i, int j)
{
    const bool is_covariance = hx_family_is_covariance(p->family);
    if (i == j)
        return (is_covariance ? 2 : 7 + p->diagonal[1] * I) + 0.25 + noise[i];
    const long double dx = x[i] - x[j], dy = y[i] - y[j], dz = z[i] - z[j];
    const long double dv = is_covariance ? dy * p->length / p->lengths[1] : dy;
    const long double r = sqrtl(dx * dx + dv * dv + dz * dz), s = r / p->length;
    switch (p->family) {
    case HX_EXPONENTIAL:
        return 2 * expl(-s);
    case HX_MATERN32:
    case HX_MATERN:
        return 2 * (1 + sqrtl(3) * s) * expl(-sqrtl(3) * s);
    case HX_MATERN52:
        return 2 * (1 + sqrtl(5) * s + 5 * s * s / 3) * expl(-sqrtl(5) * s);
    case HX_GAUSSIAN:
        return 2 * expl(-s * s / 2);
    case HX_YUKAWA:
        return 2 * expl(-s) / (4 * M_PIl * r);
    default:
        return 2 * cexpl(I * (p->wavenumber[0] + I * p->wavenumber[1]) * r) / (4 * M_PIl * r);
    }
}

START_TEST(entries_match_their_formulas)
{
    const hx_builtin p = example((hx_family)_i);
    fill(&p, range(0, COUNT), range(COUNT - FEW, FEW), block);
    long double worst = 0;
    for (int64_t k = 0; k < (int64_t)COUNT * FEW; k++) {
        const double complex entry =
            p.family == HX_HELMHOLTZ ? block[2 * k] + I * block[2 * k + 1] : block[k];
        const long double complex exact =
            formula(&p, (int)(k % COUNT), (int)(COUNT - FEW + k / COUNT));
        const long double error = cabsl(entry / exact - 1);
        worst = error <= worst ? worst : error;
        ck_assert(isfinite(worst));
    }
    /* Exponents and phases reach 10, which magnifies the distance's own rounding as much. */
    ck_assert_ldouble_le(worst, 20 * DBL_EPSILON);
}
END_TEST

/* K_nu(t) is the integral of exp(-t cosh u) cosh(nu u) over u > 0. */
static long double matern_by_bessel(long double nu, long double s)
{
    const long double t = sqrtl(2 * nu) * s, step = 0.02L;
    const long double scale = (1 - nu) * M_LN2l - lgammal(nu) + nu * logl(t);
    long double sum = 0;
    for (int k = 0; t * coshl(k * step) < 200 + 10 * nu; k++)
        sum += (k ? 1 : 0.5L) * expl(scale - t * coshl(k * step)) * coshl(nu * k * step);
    return step * sum;
}

static const double smoothnesses[] = {0.01, 0.2, 0.5, 0.93, 1, 1.37, 2, 3.5, 11, 80};

START_TEST(matern_matches_the_bessel_function)
{
    enum { DISTANCES = 150 };
    static const double zeros[DISTANCES];
    double distances[DISTANCES];
    for (int i = 0; i < DISTANCES; i++)
        distances[i] = i < 50 ? pow(1.8, i - 52) : pow(1.11, i - 70);
    const hx_builtin p = {HX_MATERN, 0.7, .variance = 2, .smoothness = smoothnesses[_i]};
    fill(&p, (hx_points){DISTANCES, distances, zeros, zeros, .index = indices + 1},
         (hx_points){1, zeros, zeros, zeros, .index = indices}, block);
    for (int i = 0; i < DISTANCES; i++)
        ck_assert_ldouble_eq_tol(block[i] / 2, matern_by_bessel(p.smoothness, distances[i] / 0.7L),
                                 1e-14);
}
END_TEST

START_TEST(periodic_axes_measure_chords)
{
    hx_builtin p = {.family = HX_EXPONENTIAL, .length = 0.9};
    for (int axis = 0; axis < 3; axis++)
        p.periods[axis] = _i >> axis & 1 ? 0.3 + 0.7 * axis : 0;
    fill(&p, range(0, FEW), range(0, COUNT), block);
    for (int k = 0; k < FEW * COUNT; k++) {
        const int i = k % FEW, j = k / FEW;
        const double differences[] = {x[i] - x[j], y[i] - y[j], z[i] - z[j]};
        double square = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double diameter = p.periods[axis] / M_PI;
            square += pow(
                diameter > 0 ? diameter * sin(differences[axis] / diameter) : differences[axis], 2);
        }
        ck_assert_double_eq_tol(block[k], exp(-sqrt(square) / p.length), 1e-14);
    }
}
END_TEST

START_TEST(bits_do_not_depend_on_the_place)
{
    const hx_builtin p = example((hx_family)_i);
    const int64_t parts = p.family == HX_HELMHOLTZ ? 2 : 1;
    fill(&p, range(0, COUNT), range(0, COUNT), block);
    static double part[2 * FEW * COUNT + 1];
    for (int rows = 1; rows <= FEW; rows++) {
        const int columns = rows % 2 ? rows + 2 : COUNT - 3;
        part[parts * rows * columns] = -1;
        fill(&p, range(rows, rows), range(3, columns), part);
        for (int64_t j = 0; j < columns; j++)
            ck_assert_mem_eq(part + parts * j * rows, block + parts * ((j + 3) * COUNT + rows),
                             parts * rows * sizeof *part);
        ck_assert_double_eq(part[parts * rows * columns], -1);
    }
}
END_TEST

START_TEST(a_duplicate_is_not_the_diagonal)
{
    hx_points twin = range(0, 1);
    twin.index = indices + 1;
    const hx_builtin p = example((hx_family)_i);
    fill(&p, range(0, 1), twin, block);
    ck_assert(hx_family_is_covariance(p.family) ? block[0] == 2 : !isfinite(block[0]));
}
END_TEST

START_TEST(far_covariances_are_zero)
{
    fill(&(hx_builtin){.family = (hx_family)_i, .length = 1e-200}, range(0, 2), range(0, 1), block);
    ck_assert_double_eq(block[0], 1);
    ck_assert_double_eq(block[1], 0);
}
END_TEST

START_TEST(elementary_functions_are_accurate)
{
    for (uint64_t i = 0; i < 20000; i++) {
        const double t = 700 * hx_noise(i), square = exp(t);
        const vector_phase phase = vector_cispi(t);
        ck_assert(fabsl(vector_exp(t) / expl(t) - 1) <= 2 * DBL_EPSILON);
        ck_assert(fabsl(vector_rsqrt(square) * sqrtl(square) - 1) <= 2 * DBL_EPSILON);
        ck_assert(cabsl(phase.cosine + I * phase.sine - cexpl(I * M_PIl * fmodl(t, 2))) <= 7e-16);
    }
    ck_assert(vector_exp(-INFINITY) == 0 && isinf(vector_exp(800)) && isinf(vector_rsqrt(0)));
}
END_TEST

START_TEST(parameters_are_checked)
{
    hx_kernel kernel;
    const hx_builtin bad[] = {{.family = HX_FAMILY_COUNT},
                              {HX_MATERN, .smoothness = -1},
                              {HX_MATERN32, .smoothness = 2},
                              {.length = -1},
                              {.lengths = {1, NAN}},
                              {.periods = {0, -1}},
                              {.family = HX_LAPLACE, .periods = {1}},
                              {.variance = INFINITY},
                              {.nugget = -1},
                              {.family = HX_LAPLACE, .lengths = {1, 2}},
                              {.family = HX_LAPLACE, .diagonal = {1, 1}}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        ASSERT_STATUS(hx_builtin_kernel(&bad[i], &kernel), HX_ERROR_ARGUMENT);
    const hx_builtin p = example(HX_MATERN32);
    ASSERT_OK(hx_builtin_kernel(&p, &kernel));
    ck_assert(kernel.lengths[0] == 0.9 && kernel.lengths[1] == 3 && kernel.lengths[2] == 0.9);

    hx_family family = HX_LAPLACE;
    ASSERT_OK(hx_family_from_name("Matern52", &family));
    ck_assert_str_eq(hx_family_name(family), "matern52");
    ASSERT_FAILS(hx_family_from_name("cubic", &family), HX_ERROR_ARGUMENT, "cubic");
}
END_TEST

int main(void)
{
    make_points();
    TCase *tests = tcase_create("builtin");
    tcase_add_loop_test(tests, periodic_axes_measure_chords, 1, 8);
    tcase_add_loop_test(tests, entries_match_their_formulas, 0, HX_FAMILY_COUNT);
    tcase_add_loop_test(tests, matern_matches_the_bessel_function, 0,
                        sizeof smoothnesses / sizeof *smoothnesses);
    tcase_add_loop_test(tests, bits_do_not_depend_on_the_place, 0, HX_FAMILY_COUNT);
    tcase_add_loop_test(tests, a_duplicate_is_not_the_diagonal, 0, HX_FAMILY_COUNT);
    tcase_add_loop_test(tests, far_covariances_are_zero, 0, HX_LAPLACE);
    tcase_add_test(tests, elementary_functions_are_accurate);
    tcase_add_test(tests, parameters_are_checked);
    return test_run("kernel", tests);
}
