/* hierax solve: a kernel system on the points of a table. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/plot.h"
#include "cli/points.h"
#include "cli/rows.h"
#include "cli/system.h"

static const char DOC[] =
    "Solve A x = b, where A is a kernel between the rows of a table and b is one of its columns.\v"
    "Kernels, with r the distance and s = r / length:\n"
    "  exponential  exp(-s)\n"
    "  matern32     (1 + sqrt(3) s) exp(-sqrt(3) s)\n"
    "  matern52     (1 + sqrt(5) s + 5 s^2 / 3) exp(-sqrt(5) s)\n"
    "  matern       of any --smoothness nu, with the argument sqrt(2 nu) s\n"
    "  gaussian     exp(-s^2 / 2)\n"
    "  laplace      1 / (4 pi r), with --diagonal\n"
    "  yukawa       exp(-s) / (4 pi r), with --diagonal\n"
    "  helmholtz    exp(i k r) / (4 pi r), with --diagonal and --wavenumber\n\n"
    "Examples:\n"
    "  hierax solve data/field.csv --coords x,y --rhs value --kernel matern32 \\\n"
    "      --length 0.1 --nugget 0.01 --logdet --output x.csv\n"
    "  mpiexec -n 4 hierax solve charges.csv --coords 1,2,3 --rhs 4,5 \\\n"
    "      --kernel helmholtz --wavenumber 10 --diagonal 8+0.8i --json";

typedef struct {
    const char *path;
    cli_points points;
    cli_names rhs;
    cli_system system;
} settings;

/* Refuses a kernel that lacks a parameter, and says so where it ignores one. */
static hx_status check_parameter(const cli_session *cli, hx_family family, const char *name,
                                 bool is_needed, bool is_given)
{
    if (is_needed && !is_given)
        return hx_fail(HX_ERROR_ARGUMENT, "the %s kernel needs --%s", hx_family_name(family), name);
    if (is_given && !is_needed)
        cli_note(cli, "the %s kernel does not use --%s", hx_family_name(family), name);
    return HX_OK;
}

static hx_status check_kernel(const cli_session *cli, hx_builtin *kernel)
{
    const hx_family family = kernel->family;
    if (family == HX_FAMILY_COUNT)
        return hx_fail(HX_ERROR_ARGUMENT, "--kernel is missing; 'hierax solve --help' lists them");
    const bool is_covariance = hx_family_is_covariance(family);
    HX_TRY(check_parameter(cli, family, "length", is_covariance || family == HX_YUKAWA,
                           kernel->length > 0));
    HX_TRY(check_parameter(cli, family, "diagonal", !is_covariance, !isnan(kernel->diagonal[0])));
    HX_TRY(check_parameter(cli, family, "wavenumber", family == HX_HELMHOLTZ,
                           !isnan(kernel->wavenumber[0])));
    HX_TRY(check_parameter(cli, family, "smoothness", family == HX_MATERN, kernel->smoothness > 0));
    if (family != HX_MATERN)
        kernel->smoothness = 0;
    if (is_covariance)
        kernel->diagonal[0] = kernel->diagonal[1] = 0;
    if (family != HX_HELMHOLTZ)
        kernel->wavenumber[0] = 0;
    return HX_OK;
}

static hx_status parse(cli_session *cli, settings *s)
{
    hx_builtin *kernel = &s->points.kernel;
    kernel->diagonal[0] = kernel->wavenumber[0] = NAN;
    cli_option shared[CLI_POINT_OPTIONS + 1];
    cli_point_options(&s->points, shared);
    const cli_option options[] = {
        {"rhs", "COL[,COL...]", "the right-hand sides' columns", cli_read_names, &s->rhs},
        {"wavenumber", "k", "real, or complex as in 10+0.5i", cli_read_complex, kernel->wavenumber},
        {"diagonal", "D", "the diagonal, if the kernel is infinite there", cli_read_complex,
         kernel->diagonal},
        {"logdet", NULL, "also give the log-determinant", cli_read_flag, &s->system.logdet},
        {"plot", "FILE.svg", CLI_PLOT_HELP, cli_read_output, (void *)&s->system.plot},
        {0},
    };
    HX_TRY(cli_parse(cli, &(cli_usage){.doc = DOC,
                                       .options = options,
                                       .input_name = "POINTS.csv",
                                       .input = &s->path,
                                       .shared_options = shared}));
    HX_TRY(cli_check_points(&s->points));
    if (s->rhs.count == 0)
        return hx_fail(HX_ERROR_ARGUMENT, "--rhs must name the right-hand side's column");
    HX_TRY(check_kernel(cli, kernel));
    return hx_builtin_kernel(kernel, &s->system.kernel);
}

static hx_status solve_table(cli_session *cli, const table *t, cli_system *system)
{
    system->total = t->rows;
    system->names = t->names ? (const char *const *)t->names + system->dimension : NULL;
    HX_TRY(cli_system_allocate(cli, system));
    double *rows = NULL;
    HX_TRY(cli_deal(cli, t->rows, t->columns * sizeof *rows, t->values, &rows));
    for (int64_t i = 0; i < system->count; i++) {
        const double *row = rows + i * t->columns;
        cli_system_set_point(system, i, row);
        for (int64_t j = 0; j < system->columns; j++)
            cli_system_set_rhs(system, i, j, row[system->dimension + j]);
    }
    free(rows);
    return cli_system_solve(cli, system);
}

hx_status cli_solve(cli_session *cli)
{
    settings s = {0};
    HX_TRY(parse(cli, &s));
    const int dimension = s.points.coords.count;
    s.system.dimension = dimension;
    s.system.columns = s.rhs.count;

    const char *columns[3 + CLI_MAX_NAMES];
    memcpy(columns, s.points.coords.items, dimension * sizeof *columns);
    memcpy(columns + dimension, s.rhs.items, s.rhs.count * sizeof *columns);
    const table_request request = {
        .count = dimension + s.rhs.count, .columns = columns, .may_be_dates = dimension};
    table t;
    hx_status status = cli_read_table(cli, s.path, request, &s.points.missing, &t);
    if (status == HX_OK)
        status = solve_table(cli, &t, &s.system);
    status = cli_blame_duplicates(status, &s.points.kernel, "--nugget", &t, dimension);
    cli_system_free(&s.system);
    table_free(&t);
    return status;
}
