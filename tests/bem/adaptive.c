/* The commands' answers are for the shape, whatever its triangles. */
#include <stdio.h>

#include "bem/shapes.h"
#include "cli/command.h"

static const vec3 ORIGIN = {0, 0, 0};
static const vec3 UNIT = {1, 1, 1};
static const double CUBE = 0.66067815;        /* Helsing and Perfekt, 2013 */
static const double SQUARE_PLATE = 0.3667874; /* Read, 1997 */
static const double EPSILON0 = 8.8541878188e-12;

static void start(void)
{
    (void)remove("a.obj");
}

static void add_box(const char *group, vec3 low, vec3 size, int cells)
{
    mesh m = {0};
    shape_box(&m, low, size, cells);
    shape_save("a.obj", group, &m);
}

static void add_square(vec3 low, double side, int cells)
{
    mesh m = {0};
    shape_plate(&m, low, (vec3){side, 0, 0}, (vec3){0, side, 0}, cells, 1);
    shape_save("a.obj", "", &m);
}

static double entry(const json_t *result, size_t row, size_t column)
{
    return json_number_value(
        json_array_get(json_array_get(json_object_get(result, "normalized"), row), column));
}

/* The estimate meets the accuracy, and the error is within the estimate. */
static void assert_within(const json_t *result, double value, double exact, double accuracy)
{
    ck_assert_double_le(command_number(result, "mesh_error"), accuracy);
    ck_assert_double_le(fabs(value / exact - 1), command_number(result, "mesh_error"));
}

START_TEST(a_cube_and_a_plate_meet_the_accuracy)
{
    start();
    if (_i % 2)
        add_square(ORIGIN, 1, 1);
    else
        add_box("", ORIGIN, UNIT, 1);
    const json_t *result =
        command_succeeds(1, "capacitance a.obj %s", _i < 2 ? "" : "--accuracy 0.001");
    assert_within(result, entry(result, 0, 0), _i % 2 ? SQUARE_PLATE : CUBE, _i < 2 ? 0.01 : 0.001);
    ck_assert_double_lt(command_number(result, "n"), 1500);
}

START_TEST(the_output_has_the_given_triangles_on_any_ranks)
{
    start();
    add_box("", ORIGIN, UNIT, 1);
    add_box("", (vec3){0, 0, 1}, UNIT, 1);
    add_square((vec3){0.2, 0.3, -0.02}, 0.5, 1);
    command_succeeds(1, "capacitance a.obj --accuracy 0.05 --output one.csv");
    const json_t *result =
        command_succeeds(3, "capacitance a.obj --accuracy 0.05 --output three.csv");
    ck_assert_double_gt(command_number(result, "refinement_steps"), 0);
    const double charge = 4 * M_PI * EPSILON0 * (entry(result, 0, 0) + entry(result, 1, 0));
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
    start();
    add_square((vec3){-100, -100, 0}, 200, 1);
    add_square((vec3){2.8, 1.2, cases[_i][0]}, 1, 3);
    const json_t *result = command_succeeds(1, "capacitance a.obj");
    assert_within(result, entry(result, 1, 1), cases[_i][1], 0.01);
}

/* No sharp edge shows the plane where to be cut. By the series of images, a unit sphere with its
 * center at cosh(a) has sinh(a) times the sum of 1 / sinh(n a). */
START_TEST(a_sphere_finds_a_ground_plane_of_two_triangles)
{
    start();
    add_square((vec3){-200, -200, 0}, 400, 1);
    mesh m = {0};
    shape_sphere(&m, (vec3){31, 7, 1.5}, 1, 6);
    shape_save("a.obj", "", &m);
    double exact = 0;
    for (int n = 1; n < 40; n++)
        exact += sinh(acosh(1.5)) / sinh(n * acosh(1.5));
    const json_t *result = command_succeeds(1, "capacitance a.obj --accuracy 0.02");
    assert_within(result, entry(result, 1, 1), exact, 0.02);
}

/* Charges on either plate alone would gain nothing from finer triangles. */
START_TEST(a_narrow_gap_that_widens_is_resolved)
{
    start();
    add_square(ORIGIN, 1, 1);
    mesh m = {0};
    shape_plate(&m, (vec3){0, 0, 1e-4}, (vec3){1, 0, 3e-4}, (vec3){0, 1, 0}, 1, 1);
    shape_save("a.obj", "", &m);
    const json_t *result = command_succeeds(1, "capacitance a.obj");
    assert_within(result, entry(result, 0, 0), log(4) / 3e-4 / (4 * M_PI), 0.01);
}

START_TEST(solids_that_meet_are_one_conductor_or_refused)
{
    static const struct {
        vec3 low;
        double capacitance;
    } cases[] = {{{0.6, 0.31, 0.27}, 0.821}, {{0, 0, 1}, 0.860}};
    start();
    add_box("pin", ORIGIN, UNIT, 1);
    add_box("shield", cases[_i].low, UNIT, 2);
    command_fails(1 + _i, "capacitance a.obj", 2, "\"pin\" and \"shield\" touch at (");
    const json_t *result = command_succeeds(1, "capacitance a.obj --conductors parts");
    ck_assert_int_eq(json_array_size(json_object_get(result, "conductors")), 1);
    assert_within(result, entry(result, 0, 0), cases[_i].capacitance, 0.01);
}

START_TEST(refinement_stops_at_its_limit)
{
    start();
    add_box("", ORIGIN, UNIT, 1);
    command_fails(2,
                  _i ? "scatter a.obj --wavenumber 0.1 --max-triangles 50"
                     : "capacitance a.obj --max-triangles 50",
                  3, "refinement reached an accuracy of 0.");
}

/* The body of one piece gives 5.60 dB. */
START_TEST(bars_that_cross_with_flush_faces_echo_as_one_body)
{
    start();
    add_box("", (vec3){-1.5, -0.5, -0.5}, (vec3){3, 1, 1}, 1);
    add_box("", (vec3){-0.5, -1.5, -0.5}, (vec3){1, 3, 1}, 1);
    const json_t *result = command_succeeds(1, "scatter a.obj --wavenumber 2 --accuracy none");
    ck_assert(command_number(result, "open_triangles") == 0);
    ck_assert_double_eq_tol(command_number(result, "area"), 22, 1e-9);
    ck_assert_double_eq_tol(command_number(result, "backscatter_db"), 5.60, 0.15);
}

/* A long wave's amplitude is the capacitance. There are more waves than refinement goes by. */
START_TEST(an_echo_meets_the_accuracy_at_sharp_edges)
{
    start();
    if (_i)
        add_square(ORIGIN, 1, 1);
    else
        add_box("", ORIGIN, UNIT, 1);
    command_shell("(echo x,y,z; seq -f 1,2,%g 20) >waves.csv");
    const json_t *result =
        command_succeeds(1 + _i, "scatter a.obj --wavenumber 1e-3 --directions waves.csv");
    const double level =
        json_number_value(json_array_get(json_object_get(result, "backscatter_db"), 19));
    assert_within(result, pow(10, level / 20), _i ? SQUARE_PLATE : CUBE, 0.01);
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
    tcase_add_loop_test(tests, refinement_stops_at_its_limit, 0, 2);
    tcase_add_test(tests, bars_that_cross_with_flush_faces_echo_as_one_body);
    tcase_add_loop_test(tests, an_echo_meets_the_accuracy_at_sharp_edges, 0, 2);
    return command_run_tests("bem", tests);
}
