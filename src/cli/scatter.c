/* hierax scatter: plane waves on a sound-soft body. */
#include "cli/scatter.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/rows.h"
#include "kernel/facet.h"

static const double EDGES_PER_WAVELENGTH = 10;
/* The natural logarithm of the most that a damped wave may grow or fade from the origin. */
static const double MAX_DAMPING = 100;
enum { DEFAULT_ANGLES = 720, MAX_ANGLES = 100000 };

static const char DOC[] =
    "Scatter plane waves exp(i k d.x) off a sound-soft body, given as a surface mesh: Gmsh, STL, "
    "OBJ, PLY or OFF. The backscatter is 20 log10 of the far-field amplitude in the mesh's "
    "lengths: "
    "for meters, the target strength. --output gets the scattered and the total field at --points, "
    "or without them each triangle's density.\v"
    "Examples:\n"
    "  hierax scatter fish.stl --wavenumber 161.6 --direction 0,0,-1 --plot far.svg\n"
    "  hierax scatter hull.msh --wavenumber 8+0.1i --points at.csv --output p.csv\n"
    "  mpiexec -n 4 hierax scatter hull.msh --wavenumber 8 --directions sweep.csv";

static hx_status normalize(const double v[3], vec3 *unit)
{
    const double length = hypot(hypot(v[0], v[1]), v[2]);
    if (!isnormal(length))
        return hx_fail(HX_ERROR_ARGUMENT, "%g,%g,%g is no direction", v[0], v[1], v[2]);
    *unit = (vec3){v[0] / length, v[1] / length, v[2] / length};
    return HX_OK;
}

static hx_status read_unit_vector(const char *text, void *target)
{
    double v[3];
    int count = 0;
    if (cli_read_list(text, 3, v, &count) != HX_OK || count != 3)
        return hx_fail(HX_ERROR_ARGUMENT, "'%s' is not three numbers such as 0,0,1", text);
    return normalize(v, target);
}

static hx_status check_room(const scatter_job *job, int64_t more)
{
    return job->count + more <= SCATTER_MAX_DIRECTIONS
               ? HX_OK
               : hx_fail(HX_ERROR_ARGUMENT, "there are more directions than the limit of %d",
                         SCATTER_MAX_DIRECTIONS);
}

static hx_status read_direction(const char *text, void *target)
{
    scatter_job *job = target;
    HX_TRY(check_room(job, 1));
    return read_unit_vector(text, &job->directions[job->count++]);
}

static hx_status parse(cli_session *cli, scatter_job *job)
{
    const cli_option options[] = {
        {"wavenumber", "K", "2 pi over the wavelength in the mesh's lengths; 8+0.1i is damped",
         cli_read_complex, job->wavenumber},
        {"direction", "X,Y,Z", "in which a wave travels (default 0,0,1); may be repeated",
         read_direction, job},
        {"directions", "FILE.csv", "more directions, from a table of x, y and z", cli_read_input,
         &job->directions_path},
        {"accuracy", "A", "of the far field, over its largest amplitude (default 0.01), or none",
         surface_read_accuracy, &job->goal.accuracy},
        {"max-triangles", "N", "at which refinement gives up (default 200000, or 4 times the mesh)",
         cli_read_positive_count, &job->goal.limit},
        {"refine", "R", "first cut each triangle into four, R times", cli_read_count,
         &job->refinements},
        {"edges-per-wavelength", "E", "halve edges until a wavelength holds E (default 10)",
         cli_read_positive, &job->edges_per_wavelength},
        {"pattern", "FILE.csv", "write the far field on a circle through each wave's direction",
         cli_read_output, &job->pattern_path},
        {"plot", "FILE.svg", "draw the pattern", cli_read_output, &job->plot_path},
        {"angles", "N", "the number on the pattern's circle (default 720)", cli_read_positive_count,
         &job->angles},
        {"toward", "X,Y,Z", "a second direction on the pattern's circle (default: an axis)",
         read_unit_vector, &job->toward},
        {"points", "FILE.csv", "a table of x, y and z at which --output gets the field",
         cli_read_input, &job->points_path},
        {"coords", "A,B,C", "the tables' columns, by name or number (default x,y,z)",
         cli_read_names, &job->coords},
        cli_missing_option(&job->missing),
        {0}};
    HX_TRY(cli_parse(cli, &(cli_usage){.doc = DOC,
                                       .options = options,
                                       .input_name = "MESH",
                                       .input = &job->path,
                                       .repeatable = (const char *[]){"direction", NULL}}));
    const hx_wavenumber k = scatter_wavenumber(job);
    if (isnan(k.real))
        return hx_fail(HX_ERROR_ARGUMENT, "--wavenumber is needed");
    if (k.real < 0 || k.imaginary < 0 || (k.real == 0 && k.imaginary == 0))
        return hx_fail(HX_ERROR_ARGUMENT,
                       "--wavenumber must not be zero, nor have a negative part: waves go as "
                       "exp(i k r), so damping is a positive imaginary part");
    if (job->coords.count != 3)
        return hx_fail(HX_ERROR_ARGUMENT, "--coords must name three columns");
    if (job->angles > MAX_ANGLES)
        return hx_fail(HX_ERROR_ARGUMENT, "--angles: the limit is %d", MAX_ANGLES);
    if (job->points_path && !cli->output)
        return hx_fail(HX_ERROR_ARGUMENT, "--points needs --output, which gets the field");
    return HX_OK;
}

static hx_status read_triples(const cli_session *cli, const scatter_job *job, const char *path,
                              table *result)
{
    const table_request request = {.count = 3, .columns = job->coords.items};
    HX_TRY(cli_read_table_here(cli, path, request, &job->missing, result));
    for (int64_t i = 0; i < 3 * result->rows; i++)
        if (fabs(result->values[i]) > MESH_MAX_COORDINATE)
            return hx_fail(HX_ERROR_ARGUMENT, "%s, line %" PRId64 ": %g is past the limit of %g",
                           path, result->lines[i / 3], result->values[i], MESH_MAX_COORDINATE);
    return HX_OK;
}

static hx_status read_directions(const cli_session *cli, scatter_job *job)
{
    table rows = {0};
    hx_status status = read_triples(cli, job, job->directions_path, &rows);
    if (status == HX_OK)
        status = check_room(job, rows.rows);
    for (int64_t i = 0; i < rows.rows && status == HX_OK; i++)
        if (normalize(&rows.values[3 * i], &job->directions[job->count++]) != HX_OK)
            status = hx_fail(HX_ERROR_ARGUMENT, "%s, line %" PRId64 ": %s", job->directions_path,
                             rows.lines[i], hx_error_message());
    table_free(&rows);
    return status;
}

static hx_status resolve_wavelength(const cli_session *cli, scatter_job *job)
{
    const int64_t before = job->surface.count;
    const double wavelength = 2 * M_PI / hypot(job->wavenumber[0], job->wavenumber[1]);
    const hx_status status =
        mesh_limit_edges(&job->surface, wavelength / job->edges_per_wavelength);
    if (status != HX_OK)
        return hx_fail(status, "for a wavelength of %.4g, %s; is --wavenumber in the mesh's units?",
                       wavelength, hx_error_message());
    cli_set(cli, "refined_for_wavelength", json_boolean(job->surface.count > before));
    if (job->surface.count > before)
        cli_note(cli,
                 "the mesh is too coarse for a wavelength of %.4g: refined from %" PRId64
                 " to %" PRId64 " triangles",
                 wavelength, before, job->surface.count);
    return HX_OK;
}

static void report_bodies(const cli_session *cli, const scatter_job *job)
{
    const mesh *surface = &job->surface;
    int64_t open = 0;
    for (int64_t i = 0; i < surface->count; i++)
        open += !surface->pieces[surface->piece[i]].closed;
    cli_set(cli, "reoriented", json_integer(surface->turned));
    cli_set(cli, "open_triangles", json_integer(open));
    if (surface->turned)
        cli_note(cli, "turned %" PRId64 " triangle%s to face outward", surface->turned,
                 surface_plural(surface->turned));
    if (open)
        cli_note(cli, "the surface is open: %" PRId64 " triangle%s taken as thin sheets", open,
                 surface_plural(open));
}

static hx_status check_damping(const scatter_job *job)
{
    for (int64_t i = 0; i < job->surface.count; i++)
        if (job->wavenumber[1] * vec3_norm(triangle_centroid(&job->surface.triangles[i])) >
            MAX_DAMPING)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "the wave is damped by more than exp(%g) between the origin and the "
                           "mesh: center the mesh, or check --wavenumber",
                           MAX_DAMPING);
    return HX_OK;
}

static hx_status read_inputs(const cli_session *cli, scatter_job *job)
{
    if (job->directions_path)
        HX_TRY(read_directions(cli, job));
    if (!job->count)
        job->directions[job->count++] = (vec3){0, 0, 1};
    if (job->points_path)
        HX_TRY(read_triples(cli, job, job->points_path, &job->points));
    HX_TRY(surface_read(cli, job->path, MESH_BY_BODY, job->refinements, &job->surface));
    HX_TRY(check_damping(job));
    HX_TRY(resolve_wavelength(cli, job));
    report_bodies(cli, job);
    return HX_OK;
}

static hx_status write_densities(FILE *file, const void *data)
{
    const scatter_job *job = data;
    return surface_write_means(file, &job->surface,
                               (cli_columns){.count = job->count,
                                             .is_complex = true,
                                             .values = job->densities,
                                             .prefix = "density"});
}

static hx_status run(cli_session *cli, scatter_job *job)
{
    HX_TRY(parse(cli, job));
    HX_TRY(hx_agree(cli->context, cli->is_root ? read_inputs(cli, job) : HX_OK));
    HX_TRY(scatter_solve(cli, job));
    HX_TRY(scatter_report_backscatter(cli, job));
    if (job->pattern_path || job->plot_path)
        HX_TRY(scatter_write_pattern(cli, job));
    if (job->points_path)
        return scatter_write_field(cli, job);
    return cli_write(cli, cli->output, write_densities, job);
}

hx_status cli_scatter(cli_session *cli)
{
    scatter_job job = {.wavenumber = {NAN, 0},
                       .edges_per_wavelength = EDGES_PER_WAVELENGTH,
                       .goal = {.accuracy = SURFACE_ACCURACY},
                       .angles = DEFAULT_ANGLES,
                       .coords = {.count = 3, .items = {"x", "y", "z"}}};
    const hx_status status = run(cli, &job);
    hx_solver_destroy(&job.solver);
    mesh_free(&job.surface);
    table_free(&job.points);
    free(job.shares);
    free(job.densities);
    return status;
}
