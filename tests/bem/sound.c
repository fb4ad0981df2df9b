/* hierax scatter on surfaces that are not soft, with sources and in sweeps. */
#include "bem/scene.h"

static const vec3 ORIGIN = {0, 0, 0};

static double complex complex_at(const double *parts)
{
    return parts[0] + I * parts[1];
}

static double complex echo(const json_t *result, size_t wave)
{
    return scene_item(result, "backscatter_amplitudes", wave, 0) +
           I * scene_item(result, "backscatter_amplitudes", wave, 1);
}

static void make_sphere(double radius, int cells)
{
    scene_start();
    shape_save_sphere("a.obj", "ball", ORIGIN, radius, cells);
}

/* The first two are resonances of the interior, with the mesh as it is. */
START_TEST(a_hard_sphere_has_its_series)
{
    static const struct {
        double k, admittance[2];
        const char *accuracy;
    } cases[] = {{M_PI, {0, 0}, "none"},
                 {4.493409, {0, 0}, "none"},
                 {0.01, {0, 0}, "0.01"},
                 {2, {0.7, -0.4}, "0.01"}};
    const double *b = cases[_i].admittance;
    make_sphere(1, 10);
    command_succeeds(
        1,
        "scatter a.obj --wavenumber %.9g --admittance %g%+gi --accuracy %s --direction 1,2,3 "
        "--edges-per-wavelength 4 --pattern far.csv --angles 12",
        cases[_i].k, b[0], b[1], cases[_i].accuracy);
    const table *t =
        command_read("far.csv", 3, (const char *[]){"amplitude_re", "amplitude_im", "degrees"});
    double largest = 0;
    double worst = 0;
    for (const double *row = t->values; row < t->values + 3 * t->rows; row += 3) {
        const double complex exact =
            hard_sphere_series(cases[_i].k, complex_at(b), cos(row[2] * M_PI / 180), INFINITY);
        largest = fmax(largest, cabs(exact));
        worst = fmax(worst, cabs(complex_at(row) - exact));
    }
    ck_assert_double_lt(worst, (_i < 2 ? 0.015 : 0.01) * largest);
}

/* Jech et al., 2015: a rigid sphere of radius 0.01 m, and sound at 1477.3 m/s. */
START_TEST(a_sweep_keeps_its_order_and_has_the_published_target_strengths)
{
    static const double strength[] = {-49.09, -54.44, -47.85};
    make_sphere(0.01, 10);
    const json_t *result = command_succeeds(
        1, "scatter a.obj --boundary hard --frequency 38e3,12e3:20e3:8e3 --sound-speed 1477.3 "
           "--direction 1,2,3 --direction 0,0,1 --plot sweep.svg --pattern far.csv --angles 2 "
           "--output p.csv");
    for (int i = 0; i < 6; i++)
        ck_assert_double_eq_tol(scene_item(result, "backscatter_db", i / 2, i % 2), strength[i / 2],
                                0.1);
    command_shell(
        "test \"$(grep -c '<circle' sweep.svg)\" = 6 && grep -q 'frequency in Hz' sweep.svg");
    const table *t = command_read("far.csv", 2, (const char *[]){"frequency", "db"});
    ck_assert(t->rows == 12 && t->values[2 * 7] == 12e3);
    ck_assert_double_eq_tol(t->values[2 * 7 + 1], strength[1], 0.1);
    ck_assert_int_eq(command_read("p.csv", 1, (const char *[]){"density2_at_20000_im"})->rows,
                     1200);
}

/* With a velocity v, a unit sphere makes rho c v i k / (i k - 1) exp(i k (r - 1)) / r. */
START_TEST(a_sphere_pulsates_at_its_resonance_on_any_ranks)
{
    make_sphere(1, 8);
    command_shell("seq 1700 | awk 'BEGIN { print \"x,y,z\\n0,0,0.5\" } "
                  "{ print 1.2 + $1 / 200 \",0,0\" }' >at.csv");
    const double complex surface = 1.2 * 340 * 2e-3 * I * (I * M_PI) / (I * M_PI - 1);
    for (int ranks = 1; ranks <= 3; ranks += 2) {
        const json_t *result = command_succeeds(
            ranks,
            "scatter a.obj --frequency 170 --sound-speed 340 --density 1.2 --velocity ball=2e-3i "
            "--edges-per-wavelength 4 --accuracy 0.05 --points at.csv --output %d.csv --vtk %d.vtk",
            ranks, ranks);
        ck_assert_double_lt(cabs(echo(result, 0) / (surface * cexp(-I * M_PI)) - 1), 0.02);
    }
    command_shell("cmp 1.csv 3.csv && cmp 1.vtk 3.vtk");
    command_shell("(echo p; sed -n '/^pressure_abs/,/^pressure_re/p' 1.vtk | grep -v '^p') >p.csv");
    const table *t = command_read("p.csv", 1, (const char *[]){"p"});
    for (int i = 0; i < t->rows; i++)
        ck_assert_double_eq_tol(t->values[i] / cabs(surface), 1, 0.05);
    t = command_read("1.csv", 2, (const char *[]){"total_re", "total_im"});
    ck_assert(t->rows == 1701 && complex_at(t->values) == 0);
    for (int i = 1; i <= 1700; i++) {
        const double r = 1.2 + i / 200.0;
        ck_assert_double_lt(
            cabs(complex_at(&t->values[2 * i]) / (surface * cexp(I * M_PI * (r - 1)) / r) - 1),
            0.02);
    }
}

/* By reciprocity, what a source at x sends along -d is what a plane wave along d leaves at x. */
START_TEST(a_point_source_has_the_series_of_a_plane_wave)
{
    make_sphere(1, 8);
    const json_t *result = command_succeeds(
        1, "scatter a.obj --wavenumber 1 --source 0,1.2,1.6 --boundary %s", _i ? "hard" : "soft");
    const double complex exact = _i ? hard_sphere_series(1, 0, -1, 2) : sphere_series(1, -1, 2);
    ck_assert_double_lt(cabs(echo(result, 0) / exact - 1), 0.01);
}

/* A patch that lies on a face takes its place, and a soft one is the limit of a large admittance.
 */
START_TEST(a_soft_patch_on_a_hard_box_is_like_one_that_yields)
{
    static const char *const patches[] = {"--boundary hard --boundary patch=soft",
                                          "--admittance patch=1e4", "--boundary hard"};
    scene_start();
    scene_box("box", ORIGIN, (vec3){1, 1, 1}, 1);
    scene_square("patch", (vec3){0.2, 0.3, 0}, 0.5, 1);
    double complex echoes[3];
    for (int i = 0; i < 3; i++)
        echoes[i] = echo(
            command_succeeds(1, "scatter a.obj --wavenumber 1 --accuracy 0.05 %s", patches[i]), 0);
    ck_assert_double_lt(cabs(echoes[1] / echoes[0] - 1), 0.03);
    ck_assert_double_gt(cabs(echoes[2] / echoes[0] - 1), 0.5);
}

/* A long wave's echo from a rigid cube is k^2 / (4 pi) times the sum of its volume and the volume
 * times its polarizability for a permittivity of 0: -1.6384157 (Helsing and Perfekt, 2013). */
START_TEST(a_hard_cube_meets_the_accuracy_at_its_edges)
{
    scene_start();
    scene_box("", ORIGIN, (vec3){1, 1, 1}, 1);
    const json_t *result = command_succeeds(1, "scatter a.obj --wavenumber 0.02 --boundary hard");
    scene_assert_within(result, cabs(echo(result, 0)), 4e-4 / (4 * M_PI) * 2.6384157, 0.01);
}

static const char *const MISTAKES[][2] = {
    {"--wavenumber 1 --boundary hard", "a hard surface must be closed"},
    {"--wavenumber 1 --boundary hull=hard", "no group \"hull\""},
    {"--wavenumber 1 --boundary core=hard", "all of the group \"core\" is hidden"},
    {"--wavenumber 1 --boundary soft --admittance 1", "a soft surface takes no"},
    {"--wavenumber 1 --boundary soft --admittance box=-1", "negative real part"},
    {"--wavenumber 1 --boundary box=soft --boundary box=hard", "a second value"},
    {"--wavenumber 1 --source 0.1,0.1,0.1", "is within a body"},
    {"--wavenumber 1 --frequency 3", "and not both"},
    {"--frequency 3", "--sound-speed goes with"},
    {"--wavenumber 3:1:1", "FIRST:LAST:STEP"},
    {"--wavenumber 1,2 --vtk p.vtu", "--vtk takes one wavenumber"}};

START_TEST(a_mistake_gets_one_message)
{
    scene_start();
    scene_box("box", ORIGIN, (vec3){1, 1, 1}, 1);
    scene_box("core", (vec3){0.4, 0.4, 0.4}, (vec3){0.2, 0.2, 0.2}, 1);
    scene_square("sheet", (vec3){0, 0, 2}, 1, 1);
    char arguments[100];
    (void)snprintf(arguments, sizeof arguments, "scatter a.obj %s", MISTAKES[_i][0]);
    command_fails(1 + _i % 2, arguments, 2, MISTAKES[_i][1]);
}

int main(void)
{
    TCase *tests = tcase_create("sound");
    tcase_add_loop_test(tests, a_hard_sphere_has_its_series, 0, 4);
    tcase_add_test(tests, a_sweep_keeps_its_order_and_has_the_published_target_strengths);
    tcase_add_test(tests, a_sphere_pulsates_at_its_resonance_on_any_ranks);
    tcase_add_loop_test(tests, a_point_source_has_the_series_of_a_plane_wave, 0, 2);
    tcase_add_test(tests, a_soft_patch_on_a_hard_box_is_like_one_that_yields);
    tcase_add_test(tests, a_hard_cube_meets_the_accuracy_at_its_edges);
    tcase_add_loop_test(tests, a_mistake_gets_one_message, 0, sizeof MISTAKES / sizeof *MISTAKES);
    return command_run_tests("bem", tests);
}
