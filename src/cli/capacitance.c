/* hierax capacitance: the Maxwell capacitance matrix of a surface mesh. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bem/charge_error.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/report.h"
#include "cli/rows.h"
#include "cli/surface.h"
#include "io/vtk.h"
#include "kernel/galerkin.h"

static const double EPSILON0 = 8.8541878188e-12; /* F/m, CODATA 2022 */
static const double MOST_DOUBT = 1e-4;  /* of a capacitance: below the usual error of a mesh */
static const double DOUBT_SHARE = 0.25; /* of --accuracy: what is not worth finer integrals */
enum { MAX_CONDUCTORS = 1000, LABEL_SIZE = MESH_NAME_SIZE + 32, NUMBER_WIDTH = 12 };

static const char DOC[] =
    "Compute the Maxwell capacitance matrix of the conductors in a surface mesh, open or closed: "
    "Gmsh, STL, OBJ, PLY or OFF. The mesh is refined until the matrix is good to --accuracy. "
    "--output gets each triangle's charge density in C/m^2, with each "
    "conductor in turn at 1 V and the rest at 0.\v"
    "Examples:\n"
    "  hierax capacitance plates.stl --unit mm\n"
    "  mpiexec -n 4 hierax capacitance bus.msh --accuracy 0.001 --vtk charge.vtu";

static const char *const UNITS[] = {"m",  "km", "cm", "mm",  "um", "\u00b5m",
                                    "nm", "ft", "in", "mil", NULL};
static const double METERS[] = {1, 1e3, 1e-2, 1e-3, 1e-6, 1e-6, 1e-9, 0.3048, 0.0254, 2.54e-5};

typedef struct {
    const char *path, *vtk;
    int64_t refinements;
    int unit, division;
    surface_goal goal;

    hx_solver *solver;
    hx_report solved; /* as of the latest solve */
    galerkin_memo memo;
    galerkin_layer layer;
    double doubt; /* the error that its integrals may leave */
    int64_t total, conductors;
    hx_triangle *triangles; /* this rank's share, as are the next two */
    int32_t *owners;
    double *charges; /* over the permittivity, with each conductor at unit potential */

    /* The root's alone. */
    mesh surface;
    char (*labels)[LABEL_SIZE];
    const char **names;
    double *all_charges;
    estimate_memory *memory;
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
        {"accuracy", "A", "relative, of the matrix (default 0.01); none takes the mesh as given",
         surface_read_accuracy, &j->goal.accuracy},
        {"max-triangles", "N", "at which refinement gives up (default 200000, or 4 times the mesh)",
         cli_read_positive_count, &j->goal.limit},
        {"refine", "R", "first cut each triangle into four, R times", cli_read_count,
         &j->refinements},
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
    j->conductors = j->surface.piece_count;
    if (j->conductors > MAX_CONDUCTORS)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s has %" PRId64 " conductors, more than the limit of %d; if they are "
                       "pieces of one, give --conductors one",
                       j->path, j->conductors, MAX_CONDUCTORS);
    HX_TRY(label_conductors(j));
    const int32_t *touching = j->surface.touching;
    const double *place = j->surface.contact;
    if (touching[0] != touching[1])
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: \"%s\" and \"%s\" touch at (%g, %g, %g), so they cannot be two "
                       "conductors; --conductors parts joins what touches",
                       j->path, j->names[touching[0]], j->names[touching[1]], place[0], place[1],
                       place[2]);
    HX_TRY(HX_NEW(j->matrix, j->conductors * j->conductors));
    HX_TRY(HX_NEW(j->memory, j->conductors));
    return j->goal.accuracy > 0 ? mesh_imprint(&j->surface) : HX_OK;
}

static void free_shares(job *j)
{
    free(j->triangles);
    free(j->owners);
    free(j->charges);
    free(j->all_charges);
    j->triangles = NULL;
    j->owners = NULL;
    j->charges = j->all_charges = NULL;
}

static hx_status deal_triangles(cli_session *cli, job *j)
{
    free_shares(j);
    j->total = j->surface.count;
    HX_TRY(hx_broadcast(cli->context, HX_INT64, 1, &j->total, 0));
    HX_TRY(hx_broadcast(cli->context, HX_INT64, 1, &j->conductors, 0));
    HX_TRY(cli_deal(cli, j->total, sizeof *j->triangles, j->surface.triangles, &j->triangles));
    HX_TRY(cli_deal(cli, j->total, sizeof *j->owners, j->surface.piece, &j->owners));
    HX_TRY(hx_agree(cli->context, HX_NEW(j->all_charges, j->surface.count * j->conductors)));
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

static hx_status solve_once(cli_session *cli, job *j)
{
    const hx_kernel kernel = galerkin_kernel(&j->layer);
    const int64_t count = cli_share(cli, j->total).count;
    for (int64_t c = 0; c < j->conductors; c++)
        for (int64_t i = 0; i < count; i++)
            j->charges[i + c * count] = j->owners[i] == c;
    j->doubt = INFINITY;
    HX_TRY(hx_agree(cli->context, memo_prepare(&j->memo, j->total)));
    HX_TRY(surface_solve(cli, count, j->triangles, &kernel, j->conductors, j->charges, &j->solver));
    j->solved = *hx_solver_report(j->solver);
    HX_TRY(surface_collect(cli, j->total, j->conductors, sizeof *j->charges, j->charges,
                           j->all_charges));
    j->doubt = cli->is_root ? worst_doubt(j, &kernel) : 0;
    return hx_broadcast(cli->context, HX_DOUBLE, 1, &j->doubt, 0);
}

/* Across a narrow gap the usual integrals' error can even make the matrix indefinite. */
static hx_status solve_for_charges(cli_session *cli, job *j)
{
    const double most = fmax(MOST_DOUBT, DOUBT_SHARE * j->goal.accuracy);
    j->layer = (galerkin_layer){.memo = &j->memo};
    const hx_status status = solve_once(cli, j);
    if (status != HX_ERROR_INDEFINITE)
        HX_TRY(status);
    if (j->doubt <= most)
        return HX_OK;
    j->layer.fine = true;
    HX_TRY(solve_once(cli, j));
    if (j->doubt <= MOST_DOUBT)
        return HX_OK;
    return hx_fail(HX_ERROR_ACCURACY,
                   "the gap between some conductors is too narrow for their triangles, which may "
                   "leave an error of %.1g in a capacitance; refine the mesh there",
                   j->doubt);
}

/* The two triangles of the matrix differ by the solver's residual alone, and are averaged. */
static void sum_charges(job *j)
{
    const int64_t n = j->conductors;
    memset(j->matrix, 0, (size_t)(n * n) * sizeof *j->matrix);
    for (int64_t c = 0; c < n; c++)
        for (int64_t i = 0; i < j->total; i++)
            j->matrix[j->surface.piece[i] + c * n] += j->all_charges[i + c * j->total] / (4 * M_PI);
    for (int64_t c = 0; c < n; c++)
        for (int64_t r = 0; r < c; r++)
            j->matrix[r + c * n] = j->matrix[c + r * n] =
                (j->matrix[r + c * n] + j->matrix[c + r * n]) / 2;
}

/* Refines the root's mesh, unless the solution is good enough. */
static hx_status adapt(const cli_session *cli, job *j, bool *done)
{
    probe_set probes = {0};
    mesh_estimate estimate = {0};
    void *potentials = NULL;
    hx_status status =
        hx_agree(cli->context, cli->is_root ? probes_place(&j->surface, true, &probes) : HX_OK);
    if (status == HX_OK)
        status = surface_probe(cli, j->solver, &probes, j->conductors, sizeof *j->charges,
                               j->charges, &potentials);
    if (status == HX_OK && cli->is_root)
        status =
            estimate_capacitance(&j->surface, &probes, potentials, j->matrix, j->memory, &estimate);
    estimate.error += fmin(j->doubt, DOUBT_SHARE * j->goal.accuracy);
    if (status == HX_OK && cli->is_root)
        status = surface_adapt(&j->goal, &estimate, &j->surface, done);
    free(potentials);
    free(estimate.shares);
    probes_free(&probes);
    HX_TRY(hx_agree(cli->context, status));
    return hx_broadcast(cli->context, HX_BYTE, sizeof *done, done, 0);
}

static hx_status solve_to_accuracy(cli_session *cli, job *j)
{
    HX_TRY(cli_start_clock(cli));
    for (bool done = false; !done;) {
        HX_TRY(deal_triangles(cli, j));
        HX_TRY(solve_for_charges(cli, j));
        if (cli->is_root)
            sum_charges(j);
        done = j->goal.accuracy == 0;
        if (!done)
            HX_TRY(adapt(cli, j, &done));
    }
    cli_set(cli, "fine_integrals", json_boolean(j->layer.fine));
    if (j->layer.fine)
        cli_note(cli, "some surfaces are far closer than their triangles' size, and took finer "
                      "integrals");
    HX_TRY(cli_report(cli, &j->solved));
    surface_report(cli, &j->goal);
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

static hx_status write_table(FILE *file, const void *data)
{
    const job *j = data;
    return surface_write_means(file, &j->surface,
                               (cli_columns){.count = j->conductors,
                                             .values = j->all_charges,
                                             .prefix = "density_",
                                             .names = j->names});
}

static hx_status write_densities(const cli_session *cli, job *j)
{
    charges_to_densities(j);
    HX_TRY(cli_write(cli, cli->output, write_table, j));
    return cli_write(cli, j->vtk, write_vtk, j);
}

static hx_status run(cli_session *cli, job *j)
{
    HX_TRY(parse(cli, j));
    HX_TRY(hx_agree(cli->context, cli->is_root ? read_conductors(cli, j) : HX_OK));
    HX_TRY(solve_to_accuracy(cli, j));
    if (cli->is_root)
        report(cli, j);
    return write_densities(cli, j);
}

hx_status cli_capacitance(cli_session *cli)
{
    job j = {.division = MESH_BY_GROUP, .goal = {.accuracy = SURFACE_ACCURACY}};
    const hx_status status = run(cli, &j);
    hx_solver_destroy(&j.solver);
    mesh_free(&j.surface);
    free_shares(&j);
    free(j.labels);
    free(j.names);
    free(j.matrix);
    free(j.memory);
    memo_free(&j.memo);
    return status;
}
