/* hierax capacitance and hierax scatter, as users run them. */
#include <stdlib.h>

#include "bem/scene.h"

static const vec3 ORIGIN = {0, 0, 0};
static const double FOUR_PI_EPSILON0 = 1.11265005620e-10;

static const json_t *item(const json_t *result, const char *key, size_t index)
{
    return json_array_get(json_object_get(result, key), index);
}

START_TEST(concentric_spheres_have_their_matrix_on_any_ranks)
{
    shape_save_sphere("shells.obj", "=core <\"a\"> & \u00b5", ORIGIN, 1, 8);
    shape_save_sphere("shells.obj", "caf\xe9", ORIGIN, 2, 8);
    command_succeeds(1, "capacitance shells.obj --unit mm --output one.csv --vtk charge.vtk");
    const json_t *result =
        command_succeeds(3, "capacitance shells.obj --unit MM --output three.csv --vtk charge.vtu");
    ck_assert_str_eq(json_string_value(item(result, "conductors", 0)), "=core <\"a\"> & \u00b5");
    ck_assert_str_eq(json_string_value(item(result, "conductors", 1)), "caf?");
    const double exact[2][2] = {{2, -2}, {-2, 4}};
    for (int i = 0; i < 4; i++) {
        const double value = scene_item(result, "normalized", i / 2, i % 2);
        ck_assert_double_eq_tol(value, exact[i / 2][i % 2], 3e-3);
        ck_assert_double_eq_tol(
            scene_item(result, "farads", i / 2, i % 2) / value / FOUR_PI_EPSILON0, 1e-3, 1e-12);
    }
    command_shell("cmp one.csv three.csv");
    command_shell(
        "grep -q 'Name=\"=core &.*;a&.*; &.*; ' charge.vtu && ! grep -q '<\"' charge.vtu");
    command_shell("grep -q '^=core%20<%22a%22>%20&%20%C2%B5 1 1536 double$' charge.vtk");

    /* With the shell at 1 V and the core at 0, the core's surface field is -2 V/mm. */
    const table *t = command_read("one.csv", 1, (const char *[]){"density_caf?"});
    ck_assert_int_eq(t->rows, 1536);
    for (int i = 0; i < 768; i++)
        ck_assert_double_eq_tol(t->values[i] / (FOUR_PI_EPSILON0 / (4 * M_PI)), -2000, 100);
}

static void save_plates(double gap)
{
    mesh m = {0};
    (void)remove("plates.obj");
    shape_plate(&m, ORIGIN, (vec3){1, 0, 0}, (vec3){0, 1, 0}, 6, 1);
    shape_save("plates.obj", "lower", &m);
    shape_facing_plate(&m, gap);
    shape_save("plates.obj", "upper", &m);
}

/* The fringe adds less than ten gaps to area / gap, as a part of it. */
START_TEST(close_plates_get_finer_integrals)
{
    const double gap = _i ? 1e-5 : 2e-2;
    save_plates(gap);
    const json_t *result = command_succeeds(1 + _i, "capacitance plates.obj --accuracy none");
    ck_assert(json_is_true(json_object_get(result, "fine_integrals")) == (_i > 0));
    ck_assert_double_eq_tol(scene_item(result, "normalized", 0, 0) * 4 * M_PI * gap, 1 + 5 * gap,
                            5 * gap);
}

START_TEST(plates_too_close_for_any_integrals_are_refused)
{
    save_plates(1e-9);
    command_fails(2, "capacitance plates.obj", 3, "too narrow for their triangles");
}

START_TEST(a_dirty_plate_is_cleaned_and_refined)
{
    command_write_file("plate.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 2 0 0\n"
                                    "g a\nf 1 2 3\nf 3 2 1\nf 1 2 5\ng b\nf 1 3 4\n");
    const json_t *result =
        command_succeeds(5, "capacitance plate.obj --conductors one --accuracy none");
    ck_assert(command_number(result, "n") == 2 &&
              json_is_null(json_object_get(result, "mesh_error")));
    ck_assert(command_number(result, "repeated_dropped") == 1);
    ck_assert(command_number(result, "zero_area_dropped") == 1);
    command_shell("grep -q 'dropped 1 rep' stderr");

    /* The error halves with the cells' size. */
    double values[2];
    for (int i = 0; i < 2; i++) {
        result = command_succeeds(
            1, "capacitance plate.obj --conductors parts --accuracy none --refine %d", 4 + i);
        values[i] = scene_item(result, "normalized", 0, 0);
    }
    ck_assert_double_eq_tol(2 * values[1] - values[0], 0.3667874, 3e-4);
}

/* Jech et al., 2015: a sphere of radius 0.01 m, and sound at 1477.3 m/s. */
START_TEST(a_bubble_has_its_published_target_strength)
{
    static const double hertz[] = {12e3, 38e3, 120e3};
    static const double strength[] = {-42.29, -45.00, -45.85};
    command_shell("rm -f bubble.obj");
    shape_save_sphere("bubble.obj", "", ORIGIN, 0.01, 14);
    const json_t *result =
        command_succeeds(1, "scatter bubble.obj --direction 1,2,3 --wavenumber %.17g",
                         2 * M_PI * hertz[_i] / 1477.3);
    ck_assert_double_eq_tol(command_number(result, "backscatter_db"), strength[_i], 0.05);
}

static void assert_near(const double value[2], double complex exact)
{
    ck_assert_double_lt(cabs((value[0] + I * value[1]) / exact - 1), 0.02);
}

START_TEST(many_waves_give_patterns_and_fields_on_any_ranks)
{
    const double complex k = 1 + 0.25 * I;
    mesh m = {0};
    shape_sphere(&m, ORIGIN, 1, 8);
    for (hx_triangle *t = m.triangles; t < m.triangles + m.count; t += 2) {
        const vec3 first = triangle_corner(t, 0);
        vec3_store(triangle_corner(t, 1), t->corners[0]);
        vec3_store(first, t->corners[1]);
    }
    shape_save("mixed.obj", "", &m);
    command_write_file("waves.csv", "X;Y;Z\n0;-2,5;0\n");
    command_write_file("probes.csv", "name,z,y,x\nbehind,0,-2,0\nwithin,0.1,0.2,0.3\n");
    for (int ranks = 1; ranks <= 3; ranks += 2) {
        const json_t *result = command_succeeds(
            ranks,
            "scatter mixed.obj --wavenumber 1+0.25i --direction 1,0,0 --directions waves.csv "
            "--points probes.csv --output field%d.csv --pattern far%d.csv --angles 8 --plot "
            "far.svg",
            ranks, ranks);
        ck_assert(command_number(result, "reoriented") == 384);
        ck_assert_double_eq_tol(json_number_value(item(result, "backscatter_db", 1)),
                                20 * log10(cabs(sphere_series(k, -1, INFINITY))), 0.1);
    }
    command_shell("cmp field1.csv field3.csv && cmp far1.csv far3.csv");
    command_shell("test \"$(grep -c '<polygon' far.svg)\" = 2");
    const table *t =
        command_read("far1.csv", 3, (const char *[]){"amplitude_re", "amplitude_im", "degrees"});
    ck_assert_int_eq(t->rows, 16);
    for (const double *row = t->values; row < t->values + 3 * t->rows; row += 3)
        assert_near(row, sphere_series(k, cos(row[2] * M_PI / 180), INFINITY));
    t = command_read("field1.csv", 4,
                     (const char *[]){"scattered2_re", "scattered2_im", "total1_re", "total1_im"});
    assert_near(&t->values[0], sphere_series(k, 1, 2));
    assert_near(&t->values[2], 1 + sphere_series(k, 0, 2));
    ck_assert(t->values[6] == 0 && t->values[7] == 0);
}

/* At the cube's lowest interior resonance, pi sqrt(3) / 2. */
START_TEST(a_coarse_mesh_is_refined_for_the_wavelength)
{
    mesh m = {0};
    shape_cube(&m, 1, 1);
    shape_save("coarse.obj", "", &m);
    shape_cube(&m, 14, 1.5);
    shape_save("graded.obj", "", &m);
    const json_t *result =
        command_succeeds(2, "scatter coarse.obj --wavenumber 2.720699 --accuracy none");
    const double level = command_number(result, "backscatter_db");
    command_shell("grep -q 'too coarse.*refined from 12 to 3072' stderr");
    result = command_succeeds(
        2, "scatter graded.obj --wavenumber 2.720699 --edges-per-wavelength 6 --accuracy none");
    ck_assert(json_is_false(json_object_get(result, "refined_for_wavelength")));
    ck_assert_double_eq_tol(level, command_number(result, "backscatter_db"), 0.1);
}

static const char *const MISTAKES[][2] = {
    {"capacitance absent.stl", "cannot open absent.stl"},
    {"capacitance .", "not a regular file"},
    {"capacitance one.obj --refine 13", "limit of 20000000"},
    {"capacitance one.obj --unit furlong", "--unit"},
    {"capacitance one.obj --vtk charge.png", "must end in .vtu or .vtk"},
    {"capacitance one.obj --accuracy 1", "neither a fraction"},
    {"scatter one.obj", "--wavenumber is needed"},
    {"scatter one.obj --wavenumber 1-2i", "damping is a positive imaginary part"},
    {"scatter one.obj --wavenumber 1e6", "in the mesh's units?"},
    {"scatter one.obj --wavenumber 1 --direction 0,0,0", "is no direction"},
    {"scatter one.obj --wavenumber 1 --points one.obj", "--points needs --output"}};

START_TEST(a_mistake_gets_one_message)
{
    command_write_file("one.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    command_fails(1 + _i % 2, MISTAKES[_i][0], 2, MISTAKES[_i][1]);
}

int main(void)
{
    TCase *tests = tcase_create("commands");
    tcase_add_test(tests, concentric_spheres_have_their_matrix_on_any_ranks);
    tcase_add_loop_test(tests, close_plates_get_finer_integrals, 0, 2);
    tcase_add_test(tests, plates_too_close_for_any_integrals_are_refused);
    tcase_add_test(tests, a_dirty_plate_is_cleaned_and_refined);
    tcase_add_loop_test(tests, a_bubble_has_its_published_target_strength, 0, 3);
    tcase_add_test(tests, many_waves_give_patterns_and_fields_on_any_ranks);
    tcase_add_test(tests, a_coarse_mesh_is_refined_for_the_wavelength);
    tcase_add_loop_test(tests, a_mistake_gets_one_message, 0, sizeof MISTAKES / sizeof *MISTAKES);
    return command_run_tests("bem", tests);
}
