/* hierax interpolate. The splines themselves are compared with SciPy's in tests/bindings. */
#include <math.h>

#include "base/hash.h"
#include "cli/command.h"

enum { N = 1500, M = 50 };

static void write_points(const char *path, uint64_t first, uint64_t count)
{
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    (void)fputs("x,y,wave,plane\n0,NA,1,1\n", file);
    for (uint64_t i = first; i < first + count; i++) {
        const double shrink = first ? 0.8 : 1;
        const double x = shrink * hx_noise(2 * i), y = shrink * hx_noise(2 * i + 1);
        (void)fprintf(file, "%.17g,%.17g,%.17g,%.17g\n", x, y, sin(x + 2 * y), 5 + 3 * x - y);
    }
    ck_assert_int_eq(fclose(file), 0);
}

START_TEST(a_spline_follows_a_function_and_its_slopes)
{
    write_points("data.csv", 0, N);
    write_points("new.csv", N, M);
    const json_t *result =
        command_succeeds(3, "interpolate data.csv --coords x,y --value wave,plane "
                            "--kernel cubic --predict new.csv --gradient "
                            "--output out.csv");
    ck_assert(command_number(result, "degree") == 1 && command_number(result, "rows_skipped") == 1);
    command_shell("paste -d , new.csv out.csv | cut -d , -f 1,2,5- | sed 2d > both.csv");
    const table *t = command_read("both.csv", 8,
                                  (const char *[]){"x", "y", "wave", "dwave_dx", "dwave_dy",
                                                   "plane", "dplane_dx", "dplane_dy"});
    ck_assert_int_eq(t->rows, M);
    for (const double *row = t->values; row < t->values + 8 * M; row += 8) {
        const double phase = row[0] + 2 * row[1];
        ck_assert_double_eq_tol(row[2], sin(phase), 1e-4);
        ck_assert_double_lt(hypot(row[3] - cos(phase), row[4] - 2 * cos(phase)), 2e-3);
        ck_assert_double_eq_tol(row[5], 5 + 3 * row[0] - row[1], 1e-12);
        ck_assert_double_lt(hypot(row[6] - 3, row[7] + 1), 1e-12);
    }
}
END_TEST

#define SPLINE "interpolate small.csv --value v --coords "

static const struct {
    int status;
    const char *arguments, *words;
} failures[] = {
    {2, SPLINE "x,y,z,v", "1, 2 or 3 columns"},
    {2, SPLINE "x,z --smoothing 1", "do not determine a polynomial of degree 1"},
    {2, SPLINE "x,y --kernel gaussian", "needs an epsilon"},
    {2, SPLINE "x,y --degree 0.5", "whole number"},
    {2, SPLINE "x,y --gradient", "need an --output"},
    {3, SPLINE "x,y", "lines 2 and 5 are duplicate points"},
};

START_TEST(a_failure_is_one_message_and_its_status)
{
    command_write_file("small.csv", "x,y,z,v\n0,0,0,1\n1,5,2,2\n2,2,4,7\n0,0,0,3\n");
    command_fails(1, failures[_i].arguments, failures[_i].status, failures[_i].words);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("interpolate");
    tcase_add_test(tests, a_spline_follows_a_function_and_its_slopes);
    tcase_add_loop_test(tests, a_failure_is_one_message_and_its_status, 0,
                        sizeof failures / sizeof *failures);
    return command_run_tests("cli", tests);
}
