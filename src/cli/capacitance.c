/* hierax capacitance: the Maxwell capacitance matrix of a surface mesh. */
#include <stdlib.h>

#include "bem/capacitance.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/surface.h"
#include "comm/context.h"

enum { LABEL_SIZE = MESH_NAME_SIZE + 32, NUMBER_WIDTH = 12 };
/* The columns of --points for each conductor. */
static const char *const QUANTITIES[] = {"potential", "ex", "ey", "ez"};
enum { QUANTITY_COUNT = sizeof QUANTITIES / sizeof *QUANTITIES };

static const char DOC[] =
    "Compute the Maxwell capacitance matrix of the conductors in a surface mesh, open or closed: "
    "Gmsh, STL, OBJ, PLY, OFF, or FastCap's .qui and .lst. The mesh is refined until the matrix is "
    "good to --accuracy. With each conductor in turn at 1 V and the rest at 0, --output gets the "
    "potential and the field at --points, or without them each triangle's charge density in "
    "C/m^2.\v"
    "Examples:\n"
    "  hierax capacitance plates.stl --unit mm\n"
    "  hierax capacitance board.obj --unit mil --dielectric substrate=4.4\n"
    "  mpiexec -n 4 hierax capacitance bus.lst --accuracy 0.001 --vtk charge.vtu";

static const char *const UNITS[] = {"m",  "km", "cm", "mm",  "um", "\u00b5m",
                                    "nm", "ft", "in", "mil", NULL};
static const double METERS[] = {1, 1e3, 1e-2, 1e-3, 1e-6, 1e-6, 1e-9, 0.3048, 0.0254, 2.54e-5};

typedef struct {
    surface_request request;
    int unit, division;
    double ambient, permittivities[SURFACE_MAX_GROUPS];
    surface_groups dielectrics;
    hx_capacitance *solution;

    /* The root's alone. */
    int64_t conductors;
    const double *matrix;
    char (*labels)[LABEL_SIZE]; /* of the conductors, and then of the columns of --points */
    const char **names;
    double *densities, *columns; /* on the refined mesh, and of --output */
} job;

static hx_status read_unit(const char *text, void *target)
{
    return cli_read_choice(text, UNITS, target);
}

static hx_status read_division(const char *text, void *target)
{
    static const char *const names[] = {
        [MESH_BY_GROUP] = "groups", [MESH_BY_PART] = "parts", [MESH_AS_ONE] = "one", NULL};
    return cli_read_choice(text, names, target);
}

static hx_status read_permittivity(const char *text, void *target)
{
    HX_TRY(cli_read_positive(text, target));
    return mesh_is_permittivity(*(double *)target)
               ? HX_OK
               : hx_fail(HX_ERROR_ARGUMENT, "%s cannot be a permittivity relative to the vacuum's",
                         text);
}

static hx_status read_dielectric(const char *text, void *target)
{
    job *j = target;
    int32_t label = 0;
    const char *value = NULL;
    HX_TRY(surface_split(text, &j->dielectrics, &label, &value));
    if (label == MESH_NO_LABEL || j->permittivities[label] > 0)
        return hx_fail(HX_ERROR_ARGUMENT, "expected GROUP=E once for each group, not '%s'", text);
    return read_permittivity(value, &j->permittivities[label]);
}

static hx_status parse(cli_session *cli, job *j)
{
    const cli_option options[] = {
        {"accuracy", "A", "relative, of the matrix (default 0.01); none takes the mesh as given",
         surface_read_accuracy, &j->request.options},
        {"unit", "U", "of the mesh's lengths: m (default), km, cm, mm, um, nm, ft, in or mil",
         read_unit, &j->unit},
        {"conductors", "WHICH",
         "groups (default: the file's named groups, else its connected parts), parts, or one",
         read_division, &j->division},
        {"permittivity", "E", "relative, of the space around (default 1); it multiplies a .lst's",
         read_permittivity, &j->ambient},
        {"dielectric", "GROUP=E",
         "the group encloses a solid of that permittivity; may be repeated", read_dielectric, j},
        {0}};
    static const char *const repeatable[] = {"dielectric", NULL};
    return surface_parse(cli, (cli_usage){.doc = DOC, .options = options, .repeatable = repeatable},
                         &j->request);
}

/* Control characters, and the bytes of a name that is not UTF-8, become question marks. */
static void make_printable(char *label)
{
    json_t *text = json_string(label);
    for (unsigned char *c = (unsigned char *)label; *c; c++)
        if (*c < ' ' || *c == 0x7f || (*c > 0x7f && !text))
            *c = '?';
    json_decref(text);
}

static hx_status label_conductors(job *j, const mesh *surface)
{
    const int64_t n = j->conductors = mesh_conductors(surface);
    HX_TRY(HX_NEW(j->labels, (1 + QUANTITY_COUNT) * n));
    HX_TRY(HX_NEW(j->names, (1 + QUANTITY_COUNT) * n));
    for (int c = 0, parts = 0; c < n; c++) {
        char name[MESH_NAME_SIZE];
        if (surface->pieces[c].name)
            (void)snprintf(name, sizeof name, "%s", surface->pieces[c].name);
        else
            (void)snprintf(name, sizeof name, "part %d", ++parts);
        make_printable(name);
        (void)snprintf(j->labels[c], LABEL_SIZE, "%s", name);
        for (int q = 0; q < QUANTITY_COUNT; q++)
            (void)snprintf(j->labels[n + QUANTITY_COUNT * c + q], LABEL_SIZE, "%s_%s",
                           QUANTITIES[q], name);
    }
    for (int64_t c = 0; c < (1 + QUANTITY_COUNT) * n; c++)
        j->names[c] = j->labels[c];
    return HX_OK;
}

static hx_status read_conductors(const cli_session *cli, job *j, mesh *surface)
{
    const int32_t count = j->dielectrics.count;
    const mesh_recipe recipe = {(mesh_division)j->division, count, j->dielectrics.names,
                                count ? j->permittivities : NULL, j->ambient};
    HX_TRY(surface_read(cli, &j->request, recipe, surface));
    if (capacitance_check(surface) == HX_OK)
        return label_conductors(j, surface);
    const char *advice = "";
    if (mesh_conductors(surface) > CAPACITANCE_MAX_CONDUCTORS)
        advice = "; if they are pieces of one, give --conductors one";
    else if (surface->touching[0] != surface->touching[1])
        advice = "; --conductors parts joins what touches, and --dielectric names what insulates";
    return hx_fail(HX_ERROR_ARGUMENT, "%s: %s%s", j->request.path, hx_error_message(), advice);
}

static hx_status solve(cli_session *cli, job *j)
{
    mesh surface = {0};
    hx_status status = cli->is_root ? read_conductors(cli, j, &surface) : HX_OK;
    status = hx_agree(cli->context, status);
    if (status == HX_OK)
        status = cli_start_clock(cli);
    HX_TRY(surface_advise(
        capacitance_solve(cli->context, status, &surface, &j->request.options, &j->solution)));
    j->matrix = j->solution->matrix;
    cli_set(cli, "fine_integrals", json_boolean(j->solution->layer.fine));
    if (j->solution->layer.fine)
        cli_note(cli, "some surfaces are far closer than their triangles' size, and took finer "
                      "integrals");
    HX_TRY(cli_report(cli, &j->solution->base.solved));
    surface_report(cli, &j->solution->result.mesh);
    return HX_OK;
}

static json_t *json_matrix(const job *j, double factor)
{
    json_t *rows = json_array();
    for (int64_t r = 0; r < j->conductors; r++) {
        json_t *row = json_array();
        for (int64_t c = 0; c < j->conductors; c++)
            json_array_append_new(row, cli_number(factor * j->matrix[r + c * j->conductors]));
        json_array_append_new(rows, row);
    }
    return rows;
}

/* In characters, not the bytes that printf counts. */
static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

static void print_table(const cli_session *cli, const job *j, double factor)
{
    int margin = 0;
    for (int64_t c = 0; c < j->conductors; c++)
        margin = (int)hx_max(margin, width_of(j->names[c]));
    cli_print(cli, "  %*s", margin, "");
    for (int64_t c = 0; c < j->conductors; c++)
        cli_print(cli, "  %*s%s", (int)hx_max(0, NUMBER_WIDTH - width_of(j->names[c])), "",
                  j->names[c]);
    for (int64_t r = 0; r < j->conductors; r++) {
        cli_print(cli, "\n  %s%*s", j->names[r], margin - width_of(j->names[r]), "");
        for (int64_t c = 0; c < j->conductors; c++)
            cli_print(cli, "  %#*.6g", (int)hx_max(NUMBER_WIDTH, width_of(j->names[c])),
                      factor * j->matrix[r + c * j->conductors]);
    }
    cli_print(cli, "\n");
}

static void report(const cli_session *cli, const job *j)
{
    static const char *const prefixes[] = {"", "m", "u", "n", "p", "f", "a"};
    const double farads = 4 * M_PI * CAPACITANCE_EPSILON0 * METERS[j->unit];
    json_t *names = json_array();
    double largest = 0;
    for (int64_t c = 0; c < j->conductors; c++) {
        json_array_append_new(names, json_string(j->names[c]));
        largest = fmax(largest, farads * j->matrix[c + c * j->conductors]);
    }
    cli_set(cli, "conductors", names);
    cli_set(cli, "unit", json_string(UNITS[j->unit]));
    cli_set(cli, "farads", json_matrix(j, farads));
    cli_set(cli, "normalized", json_matrix(j, 1));
    size_t prefix = 0;
    double scale = 1;
    for (; largest * scale < 1 && prefix + 1 < sizeof prefixes / sizeof *prefixes; prefix++)
        scale *= 1000;
    cli_print(cli, "\nMaxwell capacitance matrix in %sF, for lengths in %s:\n", prefixes[prefix],
              UNITS[j->unit]);
    print_table(cli, j, farads * scale);
    cli_print(cli, "\nThe same over 4 pi eps0, in %s:\n", UNITS[j->unit]);
    print_table(cli, j, 1);
}

static hx_status find_densities(job *j)
{
    const mesh *surface = &j->solution->base.surface;
    HX_TRY(capacitance_densities(j->solution, METERS[j->unit], &j->densities));
    if (j->request.points_path)
        return HX_OK;
    HX_TRY(HX_NEW(j->columns, j->conductors * surface->given_count));
    mesh_average(surface, j->conductors, 1, j->densities, j->columns);
    return HX_OK;
}

/* Each conductor's four columns, with the field in V/m. */
static hx_status find_fields(const cli_session *cli, job *j)
{
    const table *points = &j->request.points;
    const int64_t rows = points->rows;
    const int64_t size = rows * j->conductors;
    double *values = NULL;
    hx_status status = HX_NEW(j->columns, QUANTITY_COUNT * size);
    status =
        comm_agree(cli->context, status == HX_OK ? HX_NEW(values, QUANTITY_COUNT * size) : status);
    if (status == HX_OK)
        status = hx_capacitance_field(j->solution, rows, points->values, values, values + size);
    for (int64_t i = 0; status == HX_OK && i < size; i++) {
        double *row = &j->columns[i % rows + QUANTITY_COUNT * rows * (i / rows)];
        row[0] = values[i];
        for (int axis = 0; axis < 3; axis++)
            row[(1 + axis) * rows] = values[size + 3 * i + axis] / METERS[j->unit];
    }
    free(values);
    return status;
}

static hx_status write_files(const cli_session *cli, job *j)
{
    const mesh *surface = &j->solution->base.surface;
    cli_columns columns = {.total = surface->given_count,
                           .count = j->conductors,
                           .prefix = "density_",
                           .names = j->names};
    HX_TRY(hx_agree(cli->context, cli->is_root ? find_densities(j) : HX_OK));
    if (j->request.points_path) {
        HX_TRY(find_fields(cli, j));
        columns = (cli_columns){.total = j->request.points.rows,
                                .count = QUANTITY_COUNT * j->conductors,
                                .names = cli->is_root ? j->names + j->conductors : NULL};
    }
    columns.values = j->columns;
    HX_TRY(cli_write(cli, cli->output, cli_write_whole_columns, &columns));
    const vtk_scene scene = {surface, "conductor number", j->conductors, j->names, j->densities};
    return surface_write_vtk(cli, &j->request, &scene);
}

static hx_status run(cli_session *cli, job *j)
{
    HX_TRY(parse(cli, j));
    HX_TRY(solve(cli, j));
    if (cli->is_root)
        report(cli, j);
    return cli->output || j->request.vtk ? write_files(cli, j) : HX_OK;
}

hx_status cli_capacitance(cli_session *cli)
{
    job j = {.division = MESH_BY_GROUP};
    const hx_status status = run(cli, &j);
    hx_capacitance_destroy(&j.solution);
    table_free(&j.request.points);
    free(j.labels);
    free(j.names);
    free(j.densities);
    free(j.columns);
    return status;
}
