/* hierax solve and hierax bench, from the command line to the files that they write. */
#include <complex.h>
#include <lapacke.h>
#include <math.h>

#include "base/hash.h"
#include "cli/command.h"

enum { N = 900 };

static double coordinate(int i, int axis)
{
    return hx_noise(3 * (uint64_t)i + axis);
}

static double rhs(int i, int column)
{
    return column ? coordinate(i, 2) : cos(3 * coordinate(i, 0));
}

static void write_points(void)
{
    FILE *file = fopen("points.csv", "w");
    ck_assert_ptr_nonnull(file);
    (void)fputs("name,x,y,b,=c\n", file);
    for (int i = 0; i < N; i++)
        (void)fprintf(file, "p%d,%.17g,%.17g,%.17g,%.17g\n", i, coordinate(i, 0), coordinate(i, 1),
                      rhs(i, 0), rhs(i, 1));
    ck_assert_int_eq(fclose(file), 0);
}

static double complex entry(bool is_complex, int i, int j)
{
    const double dx = coordinate(i, 0) - coordinate(j, 0);
    const double dy = coordinate(i, 1) - coordinate(j, 1);
    if (!is_complex)
        return 2 * exp(-hypot(dx / 0.5, dy / 0.2)) + (i == j ? 0.1 : 0);
    const double r = hypot(dx, dy);
    return i == j ? 60 + 2 * I : cexp(I * (3 + 0.5 * I) * r) / (4 * M_PI * r);
}

static void assert_residual(bool is_complex, const table *x, int column)
{
    const int parts = is_complex ? 2 : 1;
    double error = 0, norm = 0;
    for (int i = 0; i < N; i++) {
        double complex residual = rhs(i, column);
        for (int j = 0; j < N; j++) {
            const double *value = x->values + j * x->columns + column * parts;
            residual -= entry(is_complex, i, j) * (value[0] + (is_complex ? I * value[1] : 0));
        }
        error += pow(cabs(residual), 2);
        norm += pow(rhs(i, column), 2);
    }
    ck_assert_double_le(sqrt(error / norm), 1e-6);
}

static double complex dense_logdet(bool is_complex)
{
    static double complex a[N * N];
    static lapack_int pivots[N];
    for (int k = 0; k < N * N; k++)
        a[k] = entry(is_complex, k % N, k / N);
    ck_assert_int_eq(LAPACKE_zgetrf(LAPACK_COL_MAJOR, N, N, a, N, pivots), 0);
    double complex sum = 0;
    for (int i = 0; i < N; i++)
        sum += clog(pivots[i] == i + 1 ? a[i * N + i] : -a[i * N + i]);
    return sum;
}

START_TEST(a_table_is_solved)
{
    const bool is_complex = _i;
    const char *kernel = is_complex ? "helmholtz --wavenumber 3+0.5i --diagonal 60+2i"
                                    : "exponential --length 0.5,0.2 --variance 2 --nugget 0.1";
    const char *command = "solve points.csv --coords X,y --rhs b,5 --logdet --kernel";
    write_points();
    command_succeeds(1, "%s %s --output one.csv", command, kernel);
    const json_t *result = command_succeeds(3, "%s %s --output three.csv", command, kernel);
    command_shell("cmp one.csv three.csv");
    ck_assert(command_number(result, "n") == N && command_number(result, "ranks") == 3);
    const double complex logdet = dense_logdet(is_complex);
    ck_assert_double_eq_tol(command_number(result, "logdet") / creal(logdet), 1, 1e-8);
    ck_assert_double_le(
        cabs(cexp(I * (command_number(result, "logdet_phase") - cimag(logdet))) - 1), 1e-6);
    const table *x =
        is_complex
            ? command_read("one.csv", 4, (const char *[]){"x_b_re", "x_b_im", "x_=c_re", "x_=c_im"})
            : command_read("one.csv", 2, (const char *[]){"x_b", "x_=c"});
    ck_assert_int_eq(x->rows, N);
    assert_residual(is_complex, x, 0);
    assert_residual(is_complex, x, 1);
}
END_TEST

START_TEST(there_may_be_more_ranks_than_rows)
{
    command_write_file("one-row.csv", "0.5;3\n");
    command_succeeds(3, "solve one-row.csv --coords 1 --rhs 2 --kernel laplace --diagonal 4 "
                        "--output x.csv");
    ck_assert_double_eq_tol(*command_read("x.csv", 1, (const char *[]){"1"})->values, 0.75, 1e-6);
}
END_TEST

#define SOLVE "solve small.csv --coords x --rhs b "
#define GAUSSIAN SOLVE "--kernel gaussian --length 1 "

static const struct {
    int ranks, status;
    const char *arguments, *words;
} failures[] = {
    {2, 2, "resolve", "is not a command"},
    {2, 2, SOLVE "--colour", "unrecognized option"},
    {1, 2, "solve", "POINTS.csv is missing"},
    {1, 2, SOLVE "--kernel cubic", "no kernel is called"},
    {1, 2, SOLVE "--kernel laplace", "needs --diagonal"},
    {2, 2, GAUSSIAN "--tol 0,1", "--tol: expected a number"},
    {1, 2, SOLVE "--kernel gaussian --length 1,2", "2 values for 1"},
    {2, 2, "solve small.csv --coords x --rhs gap --kernel gaussian --length 1",
     "small.csv: line 3"},
    {1, 2, GAUSSIAN "--output ./small.csv", "would replace the input"},
    {1, 2, GAUSSIAN "--output a --plot a", "would replace"},
    {2, 2, GAUSSIAN "--output absent/x.csv", "cannot write"},
    {2, 3, GAUSSIAN "--output kept.csv", "lines 2 and 4"},
    {1, 3, SOLVE "--kernel laplace --diagonal 1", "lines 2 and 4"},
    {1, 2, "bench --problem torus", "laplace-sphere"},
    {1, 2, "bench --n 0", "at least 1"},
};

START_TEST(a_failure_is_one_message_and_its_status)
{
    command_write_file("small.csv", "x,b,gap\n0,1,1\n1,2,\n0,3,1\n");
    command_write_file("kept.csv", "old\n");
    command_fails(failures[_i].ranks, failures[_i].arguments, failures[_i].status,
                  failures[_i].words);
    command_shell("grep -q old kept.csv");
}
END_TEST

/* By dense LU with NumPy, at N = 2,000. */
static const struct {
    const char *name;
    double logdet, last_unknown;
} problems[] = {
    {"laplace-sphere", -7942.38340662369, -8.45938230248},
    {"helmholtz-sphere", -7741.46378706103, -0.493293313888},
    {"matern-square", -6201.88179502339, -3.97988774234},
    {"exponential-cube", -2144.18051940016, 0.237026223312},
};

START_TEST(bench_solves_the_standard_problems)
{
    const json_t *result = command_succeeds(
        2,
        "bench --problem %s --n 2e3 --rhs-count 2 --logdet --tol 1e-8 --output x.csv --plot p.svg",
        problems[_i].name);
    ck_assert_double_eq_tol(command_number(result, "logdet") / problems[_i].logdet, 1, 1e-8);
    ck_assert_double_le(command_number(result, "residual"), 1e-8);
    ck_assert_double_gt(command_number(json_object_get(result, "seconds"), "total"), 0);
    ck_assert_double_gt(command_number(result, "peak_bytes"), 0);
    const table *x = command_read("x.csv", 1, (const char *[]){"1"});
    ck_assert_int_eq(x->rows, 2000);
    ck_assert_double_eq_tol(x->values[1999] / problems[_i].last_unknown, 1, 1e-5);
    command_shell("tail -n 1 p.svg | grep -q '</svg>'");
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("solve");
    tcase_add_loop_test(tests, a_table_is_solved, 0, 2);
    tcase_add_test(tests, there_may_be_more_ranks_than_rows);
    tcase_add_loop_test(tests, a_failure_is_one_message_and_its_status, 0,
                        sizeof failures / sizeof *failures);
    tcase_add_loop_test(tests, bench_solves_the_standard_problems, 0,
                        sizeof problems / sizeof *problems);
    return command_run_tests("cli", tests);
}
