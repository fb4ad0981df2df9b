/* hierax capacitance with dielectrics, FastCap's files, and fields at points. */
#include <stdio.h>

#include "bem/scene.h"

static const vec3 ORIGIN = {0, 0, 0};
static const vec3 UNIT = {1, 1, 1};
static const double CUBE = 0.66067815;        /* Helsing and Perfekt, 2013 */
static const double SQUARE_PLATE = 0.3667874; /* Read, 1997 */

/* Of a unit sphere under layers that end at radii 2 and 3. */
static double layered(double first, double second, double outside)
{
    return 1 / ((1 - 1 / 2.0) / first + (1 / 2.0 - 1 / 3.0) / second + 1 / 3.0 / outside);
}

/* A group of two shells is hollow, and where solids overlap the smaller counts. */
START_TEST(layers_on_a_sphere_have_their_series)
{
    static const struct {
        const char *inner, *options;
        double first, second, outside;
    } cases[] = {{"inner", "--dielectric inner=100 --dielectric outer=2", 100, 2, 1},
                 {"outer", "--dielectric outer=1.5 --permittivity 6", 6, 1.5, 6}};
    scene_start();
    shape_save_sphere("a.obj", "outer", ORIGIN, 3, 6);
    shape_save_sphere("a.obj", "core", ORIGIN, 1, 6);
    shape_save_sphere("a.obj", cases[_i].inner, ORIGIN, 2, 6);
    const json_t *result = command_succeeds(1, "capacitance a.obj %s", cases[_i].options);
    ck_assert_int_eq(json_array_size(json_object_get(result, "conductors")), 1);
    const double exact = layered(cases[_i].first, cases[_i].second, cases[_i].outside);
    ck_assert_double_eq_tol(scene_entry(result, 0, 0) / exact, 1, 1e-3);
}

/* There are too many points for an exact sum. They run from within the core to outside the coat. */
START_TEST(a_coated_sphere_has_its_potential_and_field_on_any_ranks)
{
    scene_start();
    shape_save_sphere("a.obj", "core", ORIGIN, 1, 6);
    shape_save_sphere("a.obj", "coat", ORIGIN, 2, 6);
    command_shell("seq 2000 | awk 'BEGIN { print \"x,y,z\" } "
                  "{ print $1 / 1500 \",\" $1 / 750 \",\" (-$1 / 750) }' >at.csv");
    for (int ranks = 1; ranks <= 3; ranks += 2)
        command_succeeds(ranks,
                         "capacitance a.obj --dielectric coat=4 --unit mm --points at.csv "
                         "--output %d.csv --vtk charge.vtk",
                         ranks);
    command_shell("cmp 1.csv 3.csv");
    const table *t = command_read(
        "1.csv", 4, (const char *[]){"potential_core", "ex_core", "ey_core", "ez_core"});
    ck_assert_int_eq(t->rows, 2000);
    static const double along[] = {1, 2, -2};
    const double charge = layered(4, 1, 1);
    for (int i = 0; i < 2000; i++) {
        const double r = (i + 1) / 500.0;
        const double potential = r < 1 ? 1 : r < 2 ? 1 - charge * (1 - 1 / r) / 4 : charge / r;
        const double field = 1000 * (r < 1 ? 0 : charge / (r * r) / (r < 2 ? 4 : 1));
        ck_assert_double_eq_tol(t->values[4 * i], potential, 5e-3);
        for (int axis = 0; axis < 3 && fabs(r - 1) > 0.2 && fabs(r - 2) > 0.4; axis++)
            ck_assert_double_eq_tol(t->values[4 * i + 1 + axis], field * along[axis] / 3, 1.5);
    }
}

/* A conductor that is symmetric about the surface of a half-space has the mean permittivity. The
 * block's faces are 2,000 times its size. */
START_TEST(a_conductor_in_the_surface_of_a_block_has_the_mean_permittivity)
{
    scene_start();
    scene_box("block", (vec3){-900, -1100, -2000}, vec3_scale(2000, UNIT), 1);
    if (_i)
        scene_box("metal", (vec3){0, 0, -0.5}, UNIT, 1);
    else
        scene_square("metal", ORIGIN, 1, 1);
    const json_t *result =
        command_succeeds(1, "capacitance a.obj --dielectric block=5 --accuracy 0.02");
    scene_assert_within(result, scene_entry(result, 0, 0), 3 * (_i ? CUBE : SQUARE_PLATE), 0.02);
}

/* Two slabs share a face, and each shares one with a plate. The fringe adds less than 1%. */
START_TEST(slabs_between_plates_are_in_series)
{
    scene_start();
    scene_box("lower", ORIGIN, (vec3){1, 1, 1e-3}, 1);
    scene_box("upper", (vec3){0, 0, 1e-3}, (vec3){1, 1, 2e-3}, 2);
    scene_square("ground", ORIGIN, 1, 1);
    scene_square("top", (vec3){0, 0, 3e-3}, 1, 1);
    const json_t *result =
        command_succeeds(2, "capacitance a.obj --dielectric lower=4 --dielectric upper=10");
    ck_assert_double_eq_tol(-4 * M_PI * scene_entry(result, 0, 1) * (1e-3 / 4 + 2e-3 / 10), 1,
                            0.01);
}

/* Half of its triangles face inward. */
static void save_qui(const char *path, double radius, int side, const char *ending)
{
    mesh m = {0};
    shape_sphere(&m, ORIGIN, radius, 6);
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    (void)fputs("0 a sphere, or half of one\r\n* a remark\n\n", file);
    for (int64_t i = 0; i < m.count; i++) {
        if (side * triangle_centroid(&m.triangles[i]).z < 0)
            continue;
        (void)fputs("T 1", file);
        for (int c = 0; c < 3; c++) {
            const vec3 p = triangle_corner(&m.triangles[i], i % 2 ? c : 2 - c);
            (void)fprintf(file, " %.9e %.9e %.9e", p.x, p.y, p.z);
        }
        (void)fputc('\n', file);
    }
    ck_assert(fputs(ending, file) >= 0 && fclose(file) == 0);
    mesh_free(&m);
}

static const char *conductor_name(const json_t *result, size_t index)
{
    return json_string_value(json_array_get(json_object_get(result, "conductors"), index));
}

/* A reference point is not moved with its panels. */
START_TEST(a_list_joins_moves_and_coats_its_files)
{
    command_shell("mkdir -p parts");
    save_qui("parts/north.qui", 1, 1, "N 1 ball\n");
    save_qui("parts/south.qui", 1, -1, "");
    save_qui("parts/coat.qui", 2, 0, "");
    command_write_file("parts/all.lst", "* a coated sphere, and a bare one far away\nG near\n"
                                        "C north.qui 4 7 0 0 +\nc south.qui 4.0 7 0 0\n"
                                        "D coat.qui 1 4 7 0 0 7 0 0 -\n"
                                        "C parts/coat.qui 1 0 0 9000\n");
    const json_t *result = command_succeeds(1, "capacitance parts/all.lst --permittivity 2");
    ck_assert_str_eq(conductor_name(result, 0), "ball%near");
    ck_assert_str_eq(conductor_name(result, 1), "1%GROUP3");
    ck_assert_double_eq_tol(scene_entry(result, 0, 0) / layered(8, 2, 2), 1, 1e-3);
    ck_assert_double_eq_tol(scene_entry(result, 1, 1), 4, 4e-3);
}

/* A unit square of two elements. The name is that of a patch, which holds the first. */
#define NEUTRAL                                                                                    \
    "25 0 0 1 0 0 0 0 0\na plate\n26 0 0 1 4 2 0 0 0\ndate\n"                                      \
    " 1 7 0 2 0 0 0 0 0\n 0.0E+00 0.0E+00 0.0E+00\n1G 6 0 0 000000\n"                              \
    " 1 2 0 2 0 0 0 0 0\n 0.1E+01 0.0E+00 0.0E+00\n1G 6 0 0 000000\n"                              \
    " 1 3 0 2 0 0 0 0 0\n 0.1E+01-0.1E+01-0.0E+00\n1G 6 0 0 000000\n"                              \
    " 1 4 0 2 0 0 0 0 0\n 0.0E+00-1.000E-00 0.0E+00\n1G 6 0 0 000000\n"                            \
    " 2 1 3 2 0 0 0 0 0\n 3 0 0 0 0.0 0.0 0.0\n 7 2 3\n"                                           \
    " 2 2 3 2 0 0 0 0 0\n 3 0 0 0 0.0 0.0 0.0\n 7 3 4\n"                                           \
    "21 1 4 2 0 0 0 0 0\nPAD  \n 1 1 3 5\n"                                                        \
    "45 1 1 3 0 0 0 0 0\n 3 5 3 0 1 1\n 5 3 3 0 3 5 0 0\n 1 2 3 0 -1\n"

/* In the plane of a flat interface the field does not cross it, so its own panels are not needed.
 */
START_TEST(a_plate_in_any_of_fastcaps_forms_has_its_capacitance)
{
    static const struct {
        const char *file, *name;
        double permittivity;
    } cases[] = {{"plate.qui --permittivity 2.5", "pad", 2.5},
                 {"plate.neu", "PAD", 1},
                 {"plate.lst", "PAD%GROUP1", 4}};
    command_write_file("plate.qui", "0 a plate\nq pad 0 0 0  1 0 0  1 1 0  0 1 0\n");
    command_write_file("plate.neu", NEUTRAL "99 0 0 1 0 0 0 0 0\n");
    command_write_file("plate.lst", "B plate.neu 1 7 0 0 0 0 0 -1 -\n");
    const json_t *result = command_succeeds(1, "capacitance %s", cases[_i].file);
    ck_assert_str_eq(conductor_name(result, 0), cases[_i].name);
    scene_assert_within(result, scene_entry(result, 0, 0), cases[_i].permittivity * SQUARE_PLATE,
                        0.01);
}

/* A file, its text, the options, and the complaint. */
static const char *const MISTAKES[][4] = {
    {"a.obj", NULL, "--dielectric sheet=2", "\"sheet\" is not a closed surface"},
    {"a.obj", NULL, "--dielectric glass=2", "no group \"glass\"; it has \"box\", \"sheet\""},
    {"a.obj", NULL, "--dielectric box=1e6", "make the higher one a conductor"},
    {"a.obj", NULL, "--dielectric 2", "expected GROUP=E"},
    {"a.obj", NULL, "--permittivity 8.85e-12", "relative to the vacuum's"},
    {"a.qui", "0\nT 1 0 0 0 1 0 0 0 1\n", "", "line 2: expected a number"},
    {"a.qui", "0\nT 1 0 0 0 1 0 0 0 1 0 1 1 0\n", "", "expected the end of the line"},
    {"a.qui", "0\nN 1 2\n", "", "no conductor so far"},
    {"a.neu", NEUTRAL, "", "but the file ends"},
    {"a.lst", "*\nC none.qui 1 0 0 0\n", "", "a.lst, line 2: cannot open none.qui"},
    {"a.lst", "C a.lst 1 0 0 0\n", "", "starts with Q, T, N"},
    {"a.lst", "C one.qui -1 0 0 0\n", "", "cannot be a relative permittivity"},
    {"a.lst", "D one.qui 1 2 0 0 0 5 5 0\n", "", "on neither side"},
    {"a.lst", "D one.qui 1 2 0 0 0 5 5 5\n", "", "but no conductor"}};

START_TEST(a_mistake_gets_one_message)
{
    scene_start();
    scene_box("box", ORIGIN, UNIT, 1);
    scene_square("sheet", (vec3){0, 0, 2}, 1, 1);
    command_write_file("one.qui", "0\nT 1 0 0 0 1 0 0 0 1 0\n");
    if (MISTAKES[_i][1])
        command_write_file(MISTAKES[_i][0], MISTAKES[_i][1]);
    char arguments[100];
    (void)snprintf(arguments, sizeof arguments, "capacitance %s %s", MISTAKES[_i][0],
                   MISTAKES[_i][2]);
    command_fails(1, arguments, 2, MISTAKES[_i][3]);
}

int main(void)
{
    TCase *tests = tcase_create("dielectrics");
    tcase_add_loop_test(tests, layers_on_a_sphere_have_their_series, 0, 2);
    tcase_add_test(tests, a_coated_sphere_has_its_potential_and_field_on_any_ranks);
    tcase_add_loop_test(tests, a_conductor_in_the_surface_of_a_block_has_the_mean_permittivity, 0,
                        2);
    tcase_add_test(tests, slabs_between_plates_are_in_series);
    tcase_add_test(tests, a_list_joins_moves_and_coats_its_files);
    tcase_add_loop_test(tests, a_plate_in_any_of_fastcaps_forms_has_its_capacitance, 0, 3);
    tcase_add_loop_test(tests, a_mistake_gets_one_message, 0, sizeof MISTAKES / sizeof *MISTAKES);
    return command_run_tests("bem", tests);
}
