/* Slow: reading takes linear time and memory, up to ten times the size of a usual file. */
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/mesh.h"
#include "io/table.h"
#include "support/harness.h"

enum { USUAL_TRIANGLES = 200000, USUAL_ROWS = 1000000, FACTOR = 10, ROW_LENGTH = 500 };

/* Over linear growth: what caches and arrays that double may add. Quadratic growth adds tenfold. */
static const double TIME_SLACK = 3;
static const double MEMORY_SLACK = 2;

typedef enum { OBJ, OFF, PLY, MSH, STL, CSV, FORMATS } format;
static const char *const PATHS[FORMATS] = {"growth.obj", "growth.off", "growth.ply",
                                           "growth.msh", "growth.stl", "growth.csv"};

static void write_header(FILE *file, format f, int count)
{
    if (f == OFF)
        (void)fprintf(file, "OFF\n%d %d 0\n", 3 * count, count);
    else if (f == PLY)
        (void)fprintf(file,
                      "ply\nformat ascii 1.0\nelement vertex %d\nproperty float x\n"
                      "property float y\nproperty float z\nelement face %d\n"
                      "property list uchar int vertex_indices\nend_header\n",
                      3 * count, count);
    else if (f == MSH)
        (void)fprintf(file, "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n%d\n", 3 * count);
    else if (f == STL)
        (void)fputs("solid plate\n", file);
}

/* Each triangle of the plate has corners of its own, which must be welded. */
static void write_corner(FILE *file, format f, int i)
{
    const int triangle = i / 3;
    const int x = triangle / 2 % ROW_LENGTH + ((i % 3 == 1) != triangle % 2);
    const int y = triangle / 2 / ROW_LENGTH + ((i % 3 == 2) != triangle % 2);
    if (f == MSH)
        (void)fprintf(file, "%d ", i + 1);
    if (f == STL && i % 3 == 0)
        (void)fputs("facet normal 0 0 1\nouter loop\n", file);
    (void)fprintf(file, "%s%d %d 0\n", f == OBJ ? "v " : f == STL ? "vertex " : "", x, y);
    if (f == STL && i % 3 == 2)
        (void)fputs("endloop\nendfacet\n", file);
}

static void write_mesh(FILE *file, format f, int count)
{
    write_header(file, f, count);
    for (int i = 0; i < 3 * count; i++)
        write_corner(file, f, i);
    if (f == MSH)
        (void)fprintf(file, "$EndNodes\n$Elements\n%d\n", count);
    for (int i = 0; f != STL && i < count; i++) {
        const int first = 3 * i + (f == OBJ || f == MSH);
        if (f == MSH)
            (void)fprintf(file, "%d 2 0", i + 1);
        else
            (void)fputs(f == OBJ ? "f" : "3", file);
        (void)fprintf(file, " %d %d %d\n", first, first + 1, first + 2);
    }
    (void)fputs(f == MSH ? "$EndElements\n" : f == STL ? "endsolid plate\n" : "", file);
}

static bool is_read_whole(format f, int count)
{
    static table t;
    static mesh m;
    const table_request request = {2, .columns = (const char *[]){"1", "2"}};
    return f == CSV ? table_read(PATHS[f], &request, &t) == HX_OK && t.rows == count
                    : mesh_read(PATHS[f], (mesh_recipe){.division = MESH_BY_PART}, &m) == HX_OK &&
                          m.count == count;
}

typedef struct {
    double seconds, bytes;
} cost;

/* In a child, whose peak and processor time are its own. */
static cost cost_of_reading(format f, int count)
{
    FILE *file = fopen(PATHS[f], "w");
    ck_assert_ptr_nonnull(file);
    for (int i = 0; f == CSV && i < count; i++)
        (void)fprintf(file, "%d,%d.5\n", i, i);
    if (f != CSV)
        write_mesh(file, f, count);
    ck_assert_int_eq(fclose(file), 0);
    const pid_t child = fork();
    if (child == 0)
        _exit(is_read_whole(f, count) ? EXIT_SUCCESS : EXIT_FAILURE);
    int outcome = -1;
    struct rusage usage = {0};
    ck_assert_int_eq(wait4(child, &outcome, 0, &usage), child);
    unlink(PATHS[f]);
    ck_assert_int_eq(outcome, 0);
    const cost c = {(double)usage.ru_utime.tv_sec + 1e-6 * (double)usage.ru_utime.tv_usec,
                    1024.0 * (double)usage.ru_maxrss};
    printf("%s, %d: %.2f s, %.0f MB\n", PATHS[f], count, c.seconds, c.bytes / 1e6);
    return c;
}

START_TEST(ten_times_the_file_costs_about_ten_times_as_much)
{
    const int count = _i == CSV ? USUAL_ROWS : USUAL_TRIANGLES;
    const cost usual = cost_of_reading((format)_i, count);
    const cost large = cost_of_reading((format)_i, FACTOR * count);
    ck_assert_double_le(large.seconds, TIME_SLACK * FACTOR * usual.seconds);
    ck_assert_double_le(large.bytes, MEMORY_SLACK * FACTOR * usual.bytes);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("growth");
    tcase_add_loop_test(tests, ten_times_the_file_costs_about_ten_times_as_much, 0, FORMATS);
    return test_run("io growth", tests);
}
