/* Whole problems through the solver, against known answers and dense LAPACK. */
#include <lapacke.h>
#include <stdlib.h>

#include <hierax.h>

#include "base/memory.h"
#include "bem/shapes.h"
#include "support/harness.h"

static const vec3 ORIGIN = {0, 0, 0};
static const vec3 X = {1, 0, 0};
static const vec3 Y = {0, 1, 0};
static const double SQUARE_PLATE = 0.3667874; /* Read, 1997 */

enum { MAX_COUNT = 4096 };

static void solve(const mesh *m, hx_kernel kernel, void *vector)
{
    static double storage[4 * MAX_COUNT];
    ck_assert_int_le(m->count, MAX_COUNT);
    const hx_cloud cloud = hx_triangle_cloud(m->count, m->triangles, storage);
    hx_solver *solver = NULL;
    ASSERT_OK(hx_solver_create(test_context(), &cloud, &kernel,
                               &(hx_options){.check = HX_CHECK_ALL}, &solver));
    ASSERT_OK(hx_solve(solver, HX_PLAIN, 1, vector, vector));
    hx_solver_destroy(&solver);
}

/* With no far expansion and no compression. */
static void solve_densely(const mesh *m, double *vector)
{
    const int n = (int)m->count;
    double *matrix = NULL;
    ASSERT_OK(HX_NEW(matrix, n * n));
    for (int j = 0; j < n; j++)
        for (int i = j; i < n; i++)
            matrix[i + j * n] = hx_triangle_interaction(&m->triangles[i], &m->triangles[j]);
    ck_assert_int_eq(LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', n, 1, matrix, n, vector, n), 0);
    free(matrix);
}

/* The charges, over 4 pi eps0, on the first `live` triangles and on the rest, when the former are
 * at unit potential. */
static void find_charges(const mesh *m, int64_t live, bool dense, double charges[2])
{
    static double vector[MAX_COUNT];
    for (int64_t i = 0; i < m->count; i++)
        vector[i] = i < live;
    if (dense)
        solve_densely(m, vector);
    else
        solve(m, hx_electrostatic_kernel(), vector);
    charges[0] = charges[1] = 0;
    for (int64_t i = 0; i < m->count; i++)
        charges[i >= live] += vector[i] / (4 * M_PI);
}

/* Returns the dense solution's first charge. */
static double assert_as_dense(const mesh *m, int64_t live, double tolerance)
{
    double charges[2];
    double exact[2];
    find_charges(m, live, false, charges);
    find_charges(m, live, true, exact);
    ck_assert_double_eq_tol(charges[0], exact[0], tolerance * exact[0]);
    ck_assert_double_eq_tol(charges[1], exact[1], tolerance * exact[0]);
    return exact[0];
}

START_TEST(a_plate_whose_areas_span_1e9)
{
    enum { CELLS = 26, MIDDLE = CELLS * CELLS + CELLS };
    mesh m = {0};
    shape_plate(&m, ORIGIN, X, Y, CELLS, 4.6);
    ck_assert_double_gt(hx_triangle_area(&m.triangles[MIDDLE]),
                        1e9 * hx_triangle_area(m.triangles));
    ck_assert_double_eq_tol(assert_as_dense(&m, m.count, 1e-5), SQUARE_PLATE, 3e-5);
    mesh_free(&m);
}

START_TEST(two_spheres_match_their_series)
{
    mesh m = {0};
    shape_sphere(&m, ORIGIN, 1, 10);
    shape_sphere(&m, vec3_scale(4, X), 1, 10);
    double charges[2];
    find_charges(&m, m.count / 2, false, charges);
    ck_assert_double_eq_tol(charges[0], 1.07182145, 5e-4);
    ck_assert_double_eq_tol(charges[1], -0.26923836, 5e-4);
    mesh_free(&m);
}

/* The two meshes do not match, so the integrals' errors do not cancel as the two layers of charge
 * do, and weigh as 1 / gap. The fringe adds to area / gap, as a part of it that goes as the gap. */
static int64_t make_plates(mesh *m, double gap)
{
    shape_plate(m, ORIGIN, X, Y, 14, 1);
    const int64_t live = m->count;
    shape_facing_plate(m, gap);
    return live;
}

static void assert_fringe(double charge, double gap)
{
    ck_assert_double_gt(charge * gap - 1, 0);
    ck_assert_double_lt(charge * gap - 1, 10 * gap);
}

START_TEST(plates_closer_than_their_triangles)
{
    const double gap = pow(10, -_i);
    mesh m = {0};
    const int64_t live = make_plates(&m, gap);
    assert_fringe(4 * M_PI * assert_as_dense(&m, live, 1e-7 / gap), gap);
    mesh_free(&m);
}

/* The fine kernel is right, and the usual one's error is within its doubt. */
START_TEST(plates_ten_thousand_times_closer)
{
    const double gap = 1e-5;
    mesh m = {0};
    const int64_t live = make_plates(&m, gap);
    const hx_kernel kernels[2] = {hx_electrostatic_kernel(), hx_fine_electrostatic_kernel()};
    static double vector[MAX_COUNT];
    double charges[2] = {0};
    double doubt = 0;
    for (int k = 0; k < 2; k++) {
        for (int64_t i = 0; i < m.count; i++)
            vector[i] = i < live;
        solve(&m, kernels[k], vector);
        for (int64_t i = 0; i < m.count; i++) {
            charges[k] += i < live ? vector[i] : 0;
            doubt += hx_electrostatic_doubt(&kernels[k], &m.triangles[i], vector[i]);
        }
    }
    ck_assert_double_eq_tol(charges[0], charges[1], doubt / 2);
    assert_fringe(charges[1], gap);
    mesh_free(&m);
}

/* Its faces differ so little that it holds little more charge than one of them. */
START_TEST(a_wedge_of_four_degrees)
{
    const double angle = 4 * M_PI / 180;
    mesh m = {0};
    shape_plate(&m, ORIGIN, X, Y, 14, 2);
    shape_plate(&m, ORIGIN, (vec3){cos(angle), 0, sin(angle)}, Y, 13, 2);
    const double charge = assert_as_dense(&m, m.count, 1e-5);
    ck_assert_double_gt(charge, SQUARE_PLATE);
    ck_assert_double_lt(charge, 1.1 * SQUARE_PLATE);
    mesh_free(&m);
}

/* Of a wave along x. */
static hx_layer scatter(mesh *m, hx_wavenumber k, double dipole_length)
{
    static double complex densities[MAX_COUNT];
    for (int64_t i = 0; i < m->count; i++) {
        m->triangles[i].dipole_length = dipole_length;
        densities[i] = -cexp((I * k.real - k.imaginary) * triangle_centroid(&m->triangles[i]).x);
    }
    solve(m, hx_sound_soft_kernel(&k), densities);
    return (hx_layer){k, m->count, m->triangles, 1, densities};
}

/* A long wave, the first two interior resonances, and a damped wave. */
static const hx_wavenumber WAVENUMBERS[] = {{1e-4, 0}, {M_PI, 0}, {4.4934094579, 0}, {2, 0.5}};

START_TEST(a_sphere_matches_its_series)
{
    const hx_wavenumber k = WAVENUMBERS[_i];
    mesh m = {0};
    shape_sphere(&m, ORIGIN, 1, 14);
    const hx_layer layer = scatter(&m, k, hx_dipole_length(k, 4 * M_PI));
    for (int step = 0; step <= 6; step++) {
        const double u[] = {cos(step * M_PI / 6), 0, sin(step * M_PI / 6)};
        const double points[] = {1.2 * u[0], 0, 1.2 * u[2], 0.99 * u[0], 0, 0.99 * u[2]};
        double complex far = 0;
        double complex near = 0;
        bool inside[2];
        hx_layer_far_field(&layer, 1, u, &far);
        hx_layer_field(&layer, 1, points, &near);
        hx_layer_encloses(&layer, 2, points, inside);
        const double complex wavenumber = k.real + I * k.imaginary;
        ck_assert_double_lt(cabs(far / sphere_series(wavenumber, u[0], INFINITY) - 1), 0.01);
        ck_assert_double_lt(cabs(near / sphere_series(wavenumber, u[0], 1.2) - 1), 0.01);
        ck_assert(!inside[0] && inside[1]);
    }
    mesh_free(&m);
}

START_TEST(a_sheet_returns_a_long_wave_by_its_capacitance)
{
    mesh m = {0};
    shape_plate(&m, ORIGIN, X, Y, 20, 2.5);
    const hx_layer layer = scatter(&m, (hx_wavenumber){1e-4, 0}, 0);
    double complex far = 0;
    hx_layer_far_field(&layer, 1, (const double[]){0, 0, 1}, &far);
    ck_assert_double_lt(cabs(far / SQUARE_PLATE + 1), 2e-3);
    mesh_free(&m);
}

START_TEST(kernels_that_need_payloads_fail_without_them)
{
    const hx_wavenumber k = {1, 0};
    const hx_builtin noisy = {.family = HX_MATERN32, .point_noise = true};
    hx_kernel kernels[3] = {hx_electrostatic_kernel(), hx_sound_soft_kernel(&k)};
    ASSERT_OK(hx_builtin_kernel(&noisy, &kernels[2]));
    const hx_cloud cloud = {.count = 3, .dimension = 1, .coordinates = (const double[]){1, 2, 3}};
    double complex vector[3] = {1, 1, 1};
    hx_solver *solver = NULL;
    ASSERT_OK(hx_solver_create(test_context(), &cloud, &kernels[_i], NULL, &solver));
    ck_assert_int_eq(hx_solve(solver, HX_PLAIN, 1, vector, vector), HX_ERROR_KERNEL);
    hx_solver_destroy(&solver);
}

int main(void)
{
    TCase *tests = tcase_create("answers");
    tcase_add_test(tests, a_plate_whose_areas_span_1e9);
    tcase_add_test(tests, two_spheres_match_their_series);
    tcase_add_loop_test(tests, plates_closer_than_their_triangles, 2, 5);
    tcase_add_test(tests, plates_ten_thousand_times_closer);
    tcase_add_test(tests, a_wedge_of_four_degrees);
    tcase_add_loop_test(tests, a_sphere_matches_its_series, 0, 4);
    tcase_add_test(tests, a_sheet_returns_a_long_wave_by_its_capacitance);
    tcase_add_loop_test(tests, kernels_that_need_payloads_fail_without_them, 0, 3);
    return test_run("bem", tests);
}
