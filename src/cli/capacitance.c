/* hierax capacitance: the Maxwell capacitance matrix of a surface mesh. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/report.h"
#include "cli/rows.h"
#include "cli/surface.h"
#include "io/vtk.h"

static const double EPSILON0 = 8.8541878188e-12; /* F/m, CODATA 2022 */
static const double MOST_DOUBT = 1e-4; /* of a capacitance: below the usual error of a mesh */
enum { MAX_CONDUCTORS = 1000, LABEL_SIZE = MESH_NAME_SIZE + 32, NUMBER_WIDTH = 12 };

static const char DOC[] =
    "Compute the Maxwell capacitance matrix of the conductors in a surface mesh, open or closed: "
    "Gmsh, STL, OBJ, PLY or OFF. --output gets each triangle's charge density in C/m^2, with each "
    "conductor in turn at 1 V and the rest at 0.\v"
    "Examples:\n"
    "  hierax capacitance plates.stl --unit mm\n"
    "  mpiexec -n 4 hierax capacitance bus.msh --refine 1 --vtk charge.vtu";

static const char *const UNITS[] = {"m",  "km", "cm", "mm",  "um", "\u00b5m",
                                    "nm", "ft", "in", "mil", NULL};
static const double METERS[] = {1, 1e3, 1e-2, 1e-3, 1e-6, 1e-6, 1e-9, 0.3048, 0.0254, 2.54e-5};

typedef struct {
    const char *path, *vtk;
    int64_t refinements;
    int unit, division;

    int64_t total, conductors;
    hx_triangle *triangles; /* this rank's share, as are the next two */
    int32_t *owners;
    double *charges; /* over the permittivity, with each conductor at unit potential */

    /* The root's alone. */
    mesh surface;
    char (*labels)[LABEL_SIZE];
    const char **names;
    double *all_charges;
    double *matrix; /* over 4 pi epsilon0, in the mesh's lengths */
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

static bool has_ending(const char *path, const char *ending)
{
    return strrchr(path, '.') && !strcasecmp(strrchr(path, '.'), ending);
}

static hx_status parse(cli_session *cli, job *j)
{
    const cli_option options[] = {
        {"refine", "R", "cut each triangle into four, R times", cli_read_count, &j->refinements},
        {"unit", "U", "of the mesh's lengths: m (default), km, cm, mm, um, nm, ft, in or mil",
         read_unit, &j->unit},
        {"conductors", "WHICH",
         "groups (default: the file's named groups, else its connected parts), parts, or one",
         read_division, &j->division},
        {"vtk", "FILE.vtu", "write the charge densities for ParaView; .vtk gives the legacy format",
         cli_read_output, &j->vtk},
        {0}};
    HX_TRY(cli_parse(
        cli,
        &(cli_usage){.doc = DOC, .options = options, .input_name = "MESH", .input = &j->path}));
    if (j->vtk && !has_ending(j->vtk, ".vtu") && !has_ending(j->vtk, ".vtk"))
        return hx_fail(HX_ERROR_ARGUMENT, "--vtk: '%s' must end in .vtu or .vtk", j->vtk);
    return HX_OK;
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

static hx_status label_conductors(job *j)
{
    HX_TRY(HX_NEW(j->labels, j->conductors));
    HX_TRY(HX_NEW(j->names, j->conductors));
    for (int c = 0, parts = 0; c < j->conductors; c++) {
        if (j->surface.pieces[c].name)
            (void)snprintf(j->labels[c], LABEL_SIZE, "%s", j->surface.pieces[c].name);
        else
            (void)snprintf(j->labels[c], LABEL_SIZE, "part %d", ++parts);
        make_printable(j->labels[c]);
        j->names[c] = j->labels[c];
    }
    return HX_OK;
}

static hx_status read_conductors(const cli_session *cli, job *j)
{
    HX_TRY(surface_read(cli, j->path, (mesh_division)j->division, j->refinements, &j->surface));
    j->total = j->surface.count;
    j->conductors = j->surface.piece_count;
    if (j->conductors > MAX_CONDUCTORS)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s has %" PRId64 " conductors, more than the limit of %d; if they are "
                       "pieces of one, give --conductors one",
                       j->path, j->conductors, MAX_CONDUCTORS);
    HX_TRY(label_conductors(j));
    const int32_t *touching = j->surface.touching;
    if (touching[0] != touching[1])
        cli_note(cli,
                 "\"%s\" and \"%s\" touch, so the capacitance between them grows with every "
                 "refinement; --conductors parts joins what touches",
                 j->names[touching[0]], j->names[touching[1]]);
    HX_TRY(HX_NEW(j->matrix, j->conductors * j->conductors));
    return HX_NEW(j->all_charges, j->total * j->conductors);
}

static hx_status deal_triangles(cli_session *cli, job *j)
{
    HX_TRY(hx_broadcast(cli->context, HX_INT64, 1, &j->total, 0));
    HX_TRY(hx_broadcast(cli->context, HX_INT64, 1, &j->conductors, 0));
    HX_TRY(cli_deal(cli, j->total, sizeof *j->triangles, j->surface.triangles, &j->triangles));
    HX_TRY(cli_deal(cli, j->total, sizeof *j->owners, j->surface.piece, &j->owners));
    return hx_agree(cli->context,
                    HX_NEW(j->charges, cli_share(cli, j->total).count * j->conductors));
}

/* The largest relative error that the kernel's integrals may leave on the matrix's diagonal. */
static double worst_doubt(const job *j, const hx_kernel *kernel)
{
    double worst = 0;
    for (int64_t c = 0; c < j->conductors; c++) {
        const double *charges = j->all_charges + c * j->total;
        double doubt = 0;
        double own = 0;
        for (int64_t i = 0; i < j->total; i++) {
            doubt += hx_electrostatic_doubt(kernel, &j->surface.triangles[i], charges[i]);
            own += j->surface.piece[i] == c ? charges[i] : 0;
        }
        worst = fmax(worst, doubt / fabs(own));
    }
    return worst;
}

static hx_status solve_with(cli_session *cli, job *j, hx_kernel kernel, double *doubt)
{
    const int64_t count = cli_share(cli, j->total).count;
    for (int64_t c = 0; c < j->conductors; c++)
        for (int64_t i = 0; i < count; i++)
            j->charges[i + c * count] = j->owners[i] == c;
    HX_TRY(surface_solve(cli, count, j->triangles, &kernel, j->conductors, j->charges, &(int){0}));
    HX_TRY(surface_collect(cli, j->total, j->conductors, sizeof *j->charges, j->charges,
                           j->all_charges));
    *doubt = cli->is_root ? worst_doubt(j, &kernel) : 0;
    return hx_broadcast(cli->context, HX_DOUBLE, 1, doubt, 0);
}

/* Across a narrow gap the usual integrals' error can even make the matrix indefinite. */
static hx_status solve_for_charges(cli_session *cli, job *j)
{
    HX_TRY(cli_start_clock(cli));
    double doubt = INFINITY;
    const hx_status status = solve_with(cli, j, hx_electrostatic_kernel(), &doubt);
    if (status != HX_ERROR_INDEFINITE)
        HX_TRY(status);
    cli_set(cli, "fine_integrals", json_boolean(doubt > MOST_DOUBT));
    if (doubt <= MOST_DOUBT)
        return HX_OK;
    cli_note(cli, "some surfaces are far closer than their triangles' size; solving again with "
                  "finer integrals");
    HX_TRY(solve_with(cli, j, hx_fine_electrostatic_kernel(), &doubt));
    if (doubt <= MOST_DOUBT)
        return HX_OK;
    return hx_fail(HX_ERROR_ACCURACY,
                   "the gap between some conductors is too narrow for their triangles, which may "
                   "leave an error of %.1g in a capacitance; refine the mesh there",
                   doubt);
}

/* The two triangles of the matrix differ by the solver's residual alone, and are averaged. */
static void sum_charges(job *j)
{
    const int64_t n = j->conductors;
    for (int64_t c = 0; c < n; c++)
        for (int64_t i = 0; i < j->total; i++)
            j->matrix[j->surface.piece[i] + c * n] += j->all_charges[i + c * j->total] / (4 * M_PI);
    for (int64_t c = 0; c < n; c++)
        for (int64_t r = 0; r < c; r++)
            j->matrix[r + c * n] = j->matrix[c + r * n] =
                (j->matrix[r + c * n] + j->matrix[c + r * n]) / 2;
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
    const double farads = 4 * M_PI * EPSILON0 * METERS[j->unit];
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

static void charges_to_densities(job *j)
{
    for (int64_t i = 0; i < j->surface.count; i++) {
        const double area = hx_triangle_area(&j->surface.triangles[i]);
        for (int64_t c = 0; c < j->conductors; c++)
            j->all_charges[i + c * j->total] *= EPSILON0 / (METERS[j->unit] * area);
    }
}

static hx_status write_vtk(FILE *file, const void *data)
{
    const job *j = data;
    const vtk_scene scene = {&j->surface, "conductor number", j->conductors, j->names,
                             j->all_charges};
    (has_ending(j->vtk, ".vtu") ? vtk_write_xml : vtk_write_legacy)(file, &scene);
    return HX_OK;
}

static hx_status write_densities(const cli_session *cli, job *j)
{
    charges_to_densities(j);
    const cli_columns columns = {.total = j->total,
                                 .count = j->conductors,
                                 .values = j->all_charges,
                                 .prefix = "density_",
                                 .names = j->names};
    HX_TRY(cli_write(cli, cli->output, cli_write_whole_columns, &columns));
    return cli_write(cli, j->vtk, write_vtk, j);
}

static hx_status run(cli_session *cli, job *j)
{
    HX_TRY(parse(cli, j));
    HX_TRY(hx_agree(cli->context, cli->is_root ? read_conductors(cli, j) : HX_OK));
    HX_TRY(deal_triangles(cli, j));
    HX_TRY(solve_for_charges(cli, j));
    if (cli->is_root) {
        sum_charges(j);
        report(cli, j);
    }
    return write_densities(cli, j);
}

hx_status cli_capacitance(cli_session *cli)
{
    job j = {.division = MESH_BY_GROUP};
    const hx_status status = run(cli, &j);
    mesh_free(&j.surface);
    free(j.triangles);
    free(j.owners);
    free(j.charges);
    free(j.labels);
    free(j.names);
    free(j.all_charges);
    free(j.matrix);
    return status;
}
