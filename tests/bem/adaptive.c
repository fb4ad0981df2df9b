/* The commands' answers are for the shape, whatever its triangles. */
#include <stdio.h>

#include "bem/scene.h"

static const vec3 ORIGIN = {0, 0, 0};
static const vec3 UNIT = {1, 1, 1};
static const double CUBE = 0.66067815;        /* Helsing and Perfekt, 2013 */
static const double SQUARE_PLATE = 0.3667874; /* Read, 1997 */
static const double EPSILON0 = 8.8541878188e-12;

START_TEST(a_cube_and_a_plate_meet_the_accuracy)
{
    scene_start();
    if (_i % 2)
        scene_square("", ORIGIN, 1, 1);
    else
        scene_box("", ORIGIN, UNIT, 1);
    const json_t *result =
        command_succeeds(1, "capacitance a.obj %s", _i < 2 ? "" : "--accuracy 0.001");
    scene_assert_within(result, scene_entry(result, 0, 0), _i % 2 ? SQUARE_PLATE : CUBE,
                        _i < 2 ? 0.01 : 0.001);
    ck_assert_double_lt(command_number(result, "n"), 1500);
}

START_TEST(the_output_has_the_given_triangles_on_any_ranks)
{
    scene_start();
    scene_box("", ORIGIN, UNIT, 1);
    scene_box("", (vec3){0, 0, 1}, UNIT, 1);
    scene_square("", (vec3){0.2, 0.3, -0.02}, 0.5, 1);
    command_succeeds(1, "capacitance a.obj --accuracy 0.05 --output one.csv");
    const json_t *result =
        command_succeeds(3, "capacitance a.obj --accuracy 0.05 --output three.csv");
    ck_assert_double_gt(command_number(result, "refinement_steps"), 0);
    const double charge =
        4 * M_PI * EPSILON0 * (scene_entry(result, 0, 0) + scene_entry(result, 1, 0));
    command_shell("cmp one.csv three.csv");
    const table *t = command_read("one.csv", 1, (const char *[]){"density_part 1"});
    ck_assert_int_eq(t->rows, 24);
    double sum = 0;
    int hidden = 0;
    for (int i = 0; i < 24; i++) {
        sum += t->values[i] * (i < 22 ? 0.5 : 0.125);
        hidden += t->values[i] == 0;
    }
    ck_assert_int_eq(hidden, 2);
    ck_assert_double_eq_tol(sum / charge, 1, 1e-6);
}

/* The pad holds what it would against its image: area / gap, and a fringe that fades with the gap.
 * The first value is from a run to 0.15%. */
START_TEST(a_pad_finds_a_ground_plane_of_two_triangles)
{
    static const double cases[][2] = {{1e-2, 8.58}, {1e-5, 7959}};
    scene_start();
    scene_square("", (vec3){-100, -100, 0}, 200, 1);
    scene_square("", (vec3){2.8, 1.2, cases[_i][0]}, 1, 3);
    const json_t *result = command_succeeds(1, "capacitance a.obj");
    scene_assert_within(result, scene_entry(result, 1, 1), cases[_i][1], 0.01);
}

/* No sharp edge shows the plane where to be cut. By the series of images, a unit sphere with its
 * center at cosh(a) has sinh(a) times the sum of 1 / sinh(n a). */
START_TEST(a_sphere_finds_a_ground_plane_of_two_triangles)
{
    scene_start();
    scene_square("", (vec3){-200, -200, 0}, 400, 1);
    mesh m = {0};
    shape_sphere(&m, (vec3){31, 7, 1.5}, 1, 6);
    shape_save("a.obj", "", &m);
    double exact = 0;
    for (int n = 1; n < 40; n++)
        exact += sinh(acosh(1.5)) / sinh(n * acosh(1.5));
    const json_t *result = command_succeeds(1, "capacitance a.obj --accuracy 0.02");
    scene_assert_within(result, scene_entry(result, 1, 1), exact, 0.02);
}

/* Charges on either plate alone would gain nothing from finer triangles. */
START_TEST(a_narrow_gap_that_widens_is_resolved)
{
    scene_start();
    scene_square("", ORIGIN, 1, 1);
    mesh m = {0};
    shape_plate(&m, (vec3){0, 0, 1e-4}, (vec3){1, 0, 3e-4}, (vec3){0, 1, 0}, 1, 1);
    shape_save("a.obj", "", &m);
    const json_t *result = command_succeeds(1, "capacitance a.obj");
    scene_assert_within(result, scene_entry(result, 0, 0), log(4) / 3e-4 / (4 * M_PI), 0.01);
}

START_TEST(solids_that_meet_are_one_conductor_or_refused)
{
    static const struct {
        vec3 low;
        double capacitance;
    } cases[] = {{{0.6, 0.31, 0.27}, 0.821}, {{0, 0, 1}, 0.860}};
    scene_start();
    scene_box("pin", ORIGIN, UNIT, 1);
    scene_box("shield", cases[_i].low, UNIT, 2);
    command_fails(1 + _i, "capacitance a.obj", 2, "\"pin\" and \"shield\" touch at (");
    const json_t *result = command_succeeds(1, "capacitance a.obj --conductors parts");
    ck_assert_int_eq(json_array_size(json_object_get(result, "conductors")), 1);
    scene_assert_within(result, scene_entry(result, 0, 0), cases[_i].capacitance, 0.01);
}

START_TEST(conductors_that_share_a_triangle_are_refused)
{
    command_write_file("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\ng a\nf 1 2 3\ng b\nf 3 2 1\n");
    command_fails(1, "capacitance a.obj", 2, "\"a\" and \"b\" touch at (");
}

static void add_tube(vec3 foot, int rows)
{
    enum { FACETS = 48 };
    mesh m = {0};
    for (int cell = 0; cell < rows * FACETS; cell++) {
        const int row = cell / FACETS;
        vec3 rim[2];
        for (int end = 0; end < 2; end++) {
            const double angle = 2 * M_PI * ((cell + end) % FACETS) / FACETS;
            rim[end] =
                vec3_add(foot, (vec3){0.07 * cos(angle), 0.07 * sin(angle), 0.6 * row / rows});
        }
        shape_plate(&m, rim[0], vec3_sub(rim[1], rim[0]), (vec3){0, 0, 0.6 / rows}, 1, 1);
    }
    shape_save("a.obj", "", &m);
}

/* Facets that run a tube's whole length, as CAD programs export them, give the answer of short
 * ones, and are cut into fewer triangles than those are. */
START_TEST(long_facets_are_cut_across_their_length)
{
    double couplings[2];
    double counts[2];
    for (int even = 0; even < 2; even++) {
        scene_start();
        add_tube(ORIGIN, even ? 12 : 1);
        add_tube((vec3){0.2, 0, 0}, even ? 12 : 1);
        const json_t *result = command_succeeds(1, "capacitance a.obj");
        couplings[even] = scene_entry(result, 0, 1);
        counts[even] = command_number(result, "n");
    }
    ck_assert_double_eq_tol(couplings[0] / couplings[1], 1, 0.01);
    ck_assert_double_lt(counts[0], counts[1]);
}

START_TEST(refinement_stops_at_its_limit)
{
    scene_start();
    scene_box("", ORIGIN, UNIT, 1);
    command_fails(2,
                  _i ? "scatter a.obj --wavenumber 0.1 --max-triangles 50"
                     : "capacitance a.obj --max-triangles 50",
                  3, "refinement reached an accuracy of 0.");
}

/* The body of one piece gives 5.60 dB. */
START_TEST(bars_that_cross_with_flush_faces_echo_as_one_body)
{
    scene_start();
    scene_box("", (vec3){-1.5, -0.5, -0.5}, (vec3){3, 1, 1}, 1);
    scene_box("", (vec3){-0.5, -1.5, -0.5}, (vec3){1, 3, 1}, 1);
    const json_t *result = command_succeeds(1, "scatter a.obj --wavenumber 2 --accuracy none");
    ck_assert(command_number(result, "open_triangles") == 0);
    ck_assert_double_eq_tol(command_number(result, "area"), 22, 1e-9);
    ck_assert_double_eq_tol(command_number(result, "backscatter_db"), 5.60, 0.15);
}

/* A long wave's amplitude is the capacitance. There are more waves than refinement goes by. */
START_TEST(an_echo_meets_the_accuracy_at_sharp_edges)
{
    scene_start();
    if (_i)
        scene_square("", ORIGIN, 1, 1);
    else
        scene_box("", ORIGIN, UNIT, 1);
    command_shell("(echo x,y,z; seq -f 1,2,%g 20) >waves.csv");
    const json_t *result =
        command_succeeds(1 + _i, "scatter a.obj --wavenumber 1e-3 --directions waves.csv");
    const double level =
        json_number_value(json_array_get(json_object_get(result, "backscatter_db"), 19));
    scene_assert_within(result, pow(10, level / 20), _i ? SQUARE_PLATE : CUBE, 0.01);
}

int main(void)
{
    TCase *tests = tcase_create("adaptive");
    tcase_add_loop_test(tests, a_cube_and_a_plate_meet_the_accuracy, 0, 4);
    tcase_add_test(tests, the_output_has_the_given_triangles_on_any_ranks);
    tcase_add_loop_test(tests, a_pad_finds_a_ground_plane_of_two_triangles, 0, 2);
    tcase_add_test(tests, a_sphere_finds_a_ground_plane_of_two_triangles);
    tcase_add_test(tests, a_narrow_gap_that_widens_is_resolved);
    tcase_add_loop_test(tests, solids_that_meet_are_one_conductor_or_refused, 0, 2);
    tcase_add_test(tests, conductors_that_share_a_triangle_are_refused);
    tcase_add_test(tests, long_facets_are_cut_across_their_length);
    tcase_add_loop_test(tests, refinement_stops_at_its_limit, 0, 2);
    tcase_add_test(tests, bars_that_cross_with_flush_faces_echo_as_one_body);
    tcase_add_loop_test(tests, an_echo_meets_the_accuracy_at_sharp_edges, 0, 2);
    return command_run_tests("bem", tests);
}
