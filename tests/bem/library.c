/* The calls of surface.h, for which the ranks but the first pass nothing. */
#include <complex.h>
#include <math.h>

#include <hierax.h>

#include "support/fault.h"
#include "support/harness.h"

static const double CUBE = 0.66067815; /* Helsing and Perfekt, 2013 */
static const double FOUR_PI_EPSILON0 = 1.11265005620e-10;

/* A triangle of no area, a cube of side 1 about the origin as group 1, and one of side 3 as group
 * 0. */
enum { ONE_CUBE = 13, TWO_CUBES = 25 };
static double vertices[16][3];
static int64_t triangles[TWO_CUBES][3];
static int64_t groups[TWO_CUBES];

static const hx_mesh *cubes(int64_t count)
{
    static const int faces[6][4] = {{0, 1, 3, 2}, {4, 5, 7, 6}, {0, 1, 5, 4},
                                    {2, 3, 7, 6}, {0, 2, 6, 4}, {1, 3, 7, 5}};
    static hx_mesh shape;
    for (int v = 0; v < 16; v++)
        for (int axis = 0; axis < 3; axis++)
            vertices[v][axis] = (v < 8 ? 1 : 3) * ((v >> axis & 1) - 0.5);
    for (int t = 0; t < 24; t++) {
        for (int c = 0; c < 3; c++)
            triangles[1 + t][c] = t / 12 * 8 + faces[t / 2 % 6][c ? c + t % 2 : 0];
        groups[1 + t] = t < 12;
    }
    shape = (hx_mesh){16, count, &vertices[0][0], &triangles[0][0], 2, groups};
    return test_rank() ? NULL : &shape;
}

START_TEST(a_cube_has_its_capacitance_charge_and_field)
{
    hx_capacitance *job = NULL;
    ASSERT_OK(hx_capacitance_solve(test_context(), cubes(ONE_CUBE), test_rank() ? 0 : 2, NULL, NULL,
                                   &job));
    const hx_capacitance_report *result = hx_capacitance_result(job);
    ck_assert(result->conductors == 1 && result->groups[0] == 1 && result->mesh.error <= 0.01);
    ck_assert_double_eq_tol(result->farads[0] / FOUR_PI_EPSILON0 / (2 * CUBE), 1,
                            result->mesh.error);
    double densities[ONE_CUBE] = {1};
    double potential = 0;
    double field[3] = {0};
    ASSERT_OK(hx_capacitance_densities(job, test_rank() ? NULL : densities));
    ASSERT_OK(hx_capacitance_field(job, 1, (double[]){0, 100, 0}, &potential, field));
    double charge = 0;
    for (int t = 0; t < ONE_CUBE; t++)
        charge += densities[t] / 2;
    if (!test_rank()) {
        ck_assert(densities[0] == 0);
        ck_assert_double_eq_tol(charge / result->farads[0], 1, 1e-9);
        ck_assert_double_eq_tol(100 * potential / CUBE, 1, 0.01);
        ck_assert_double_eq_tol(100 * field[1] / potential, 1, 1e-3);
    }
    hx_capacitance_destroy(&job);
    ck_assert_ptr_null(job);
}

/* A long wave passes a hard body by, and one that swells is a source of its rate of volume. */
START_TEST(a_cube_answers_long_waves)
{
    const hx_boundary swelling[] = {{0}, {.hard = true, .velocity = {1, 0}}};
    const hx_wave waves[] = {{HX_PLANE_WAVE, {0, 0, 5}}, {.kind = HX_VIBRATION}};
    const double k = 0.01;
    hx_acoustics *job = NULL;
    double complex values[2 * ONE_CUBE];
    hx_mesh_report report;
    ASSERT_OK(hx_acoustics_create(test_context(), cubes(ONE_CUBE), NULL, swelling,
                                  &(hx_mesh_options){.accuracy = 0.1}, &job));
    ASSERT_FAILS(hx_acoustics_backscatter(job, values), HX_ERROR_ARGUMENT, "no wave");
    ASSERT_FAILS(hx_acoustics_solve(job, (hx_wavenumber){-1, 0}, 2, waves, NULL), HX_ERROR_ARGUMENT,
                 "negative part");
    ASSERT_OK(hx_acoustics_solve(job, (hx_wavenumber){k, 0}, test_rank() ? 0 : 2,
                                 test_rank() ? NULL : waves, &report));
    ck_assert(report.error <= 0.1 && report.triangles > 12);
    const double complex source = -I * k * 6 / (4 * M_PI);
    ASSERT_OK(hx_acoustics_far_field(job, 1, (double[]){1, 2, 3}, values));
    ck_assert(test_rank() || (cabs(values[0]) < k * k && cabs(values[1] / source - 1) < 1e-3));
    ASSERT_OK(hx_acoustics_field(job, 2, (double[]){50, 0, 0, 0.1, 0.2, 0.5}, NULL, values));
    ck_assert(test_rank() || (cabs(values[1] - 1) < 2 * k &&
                              cabs(values[2] * 50 / cexp(50 * I * k) / source - 1) < 1e-3));
    ASSERT_OK(hx_acoustics_pressures(job, values));
    for (int t = 0; t < ONE_CUBE && !test_rank(); t++)
        ck_assert_double_lt(cabs(values[t] - (t > 0)), 2 * k);
    hx_acoustics_destroy(&job);
}

START_TEST(a_bad_argument_fails_on_every_rank)
{
    hx_context *context = test_context();
    hx_capacitance *job = NULL;
    const hx_mesh *shape = cubes(TWO_CUBES);
    ASSERT_FAILS(hx_capacitance_solve(context, NULL, 0, NULL, NULL, &job), HX_ERROR_ARGUMENT,
                 "NULL");
    ASSERT_FAILS(hx_capacitance_solve(context, shape, 0, (double[]){NAN, 0}, NULL, &job),
                 HX_ERROR_ARGUMENT, "permittivity of");
    ASSERT_FAILS(
        hx_capacitance_solve(context, shape, 0, NULL, &(hx_mesh_options){.accuracy = 1}, &job),
        HX_ERROR_ARGUMENT, "accuracy");
    ASSERT_FAILS(hx_capacitance_solve(context, shape, 0, NULL,
                                      &(hx_mesh_options){.max_triangles = 30}, &job),
                 HX_ERROR_ACCURACY, "more triangles");
    triangles[5][1] = 16;
    ASSERT_FAILS(hx_capacitance_solve(context, shape, 0, NULL, NULL, &job), HX_ERROR_ARGUMENT,
                 "triangle 5 uses vertex 16");
    ck_assert_ptr_null(job);
}

static hx_status solve_coated_cube(void *data)
{
    hx_capacitance *job = NULL;
    hx_status status = hx_capacitance_solve(test_context(), cubes(TWO_CUBES), 0, (double[]){3, 0},
                                            &(hx_mesh_options){.accuracy = 0.5}, &job);
    status = status == HX_OK ? hx_capacitance_densities(job, data) : status;
    status =
        status == HX_OK ? hx_capacitance_field(job, 1, (double[]){0, 0, 0}, data, NULL) : status;
    hx_capacitance_destroy(&job);
    return status;
}

static hx_status shake_cube(void *data)
{
    hx_acoustics *job = NULL;
    const hx_boundary shaking = {.hard = true, .velocity = {0, 1}};
    hx_status status = hx_acoustics_create(test_context(), cubes(ONE_CUBE), &shaking, NULL,
                                           &(hx_mesh_options){.accuracy = 0.5}, &job);
    if (status == HX_OK)
        status = hx_acoustics_solve(job, (hx_wavenumber){0.1, 0}, 1,
                                    &(hx_wave){.kind = HX_VIBRATION}, NULL);
    status = status == HX_OK ? hx_acoustics_backscatter(job, data) : status;
    status = status == HX_OK ? hx_acoustics_field(job, 1, (double[]){0, 0, 2}, data, NULL) : status;
    status = status == HX_OK ? hx_acoustics_pressures(job, data) : status;
    hx_acoustics_destroy(&job);
    return status;
}

START_TEST(any_allocation_may_fail)
{
    double complex results[TWO_CUBES];
    const int64_t stride = test_size() > 1 ? 37 : 3;
    ck_assert_int_gt(
        stride * fault_sweep(test_size() - 1, stride, _i ? shake_cube : solve_coated_cube, results),
        100);
}

int main(void)
{
    TCase *tests = tcase_create("library");
    tcase_add_test(tests, a_cube_has_its_capacitance_charge_and_field);
    tcase_add_test(tests, a_cube_answers_long_waves);
    tcase_add_test(tests, a_bad_argument_fails_on_every_rank);
    tcase_add_loop_test(tests, any_allocation_may_fail, 0, 2);
    return test_run("bem", tests);
}
