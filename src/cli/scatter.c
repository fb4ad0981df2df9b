/* hierax scatter: sound that meets a body, or that a body makes. */
#include "cli/scatter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/report.h"
#include "comm/context.h"

/* Of a step: by how much rounding may put a range's last value past its end. */
static const double OVERSHOOT = 1e-9;
enum { DEFAULT_ANGLES = 720, MAX_ANGLES = 100000, ITEM_SIZE = 128 };

static const char DOC[] =
    "Scatter plane waves exp(i k d.x) or those of point sources off a body, or let it vibrate. The "
    "body is a surface mesh: Gmsh, STL, OBJ, PLY or OFF. The backscatter is 20 log10 of the "
    "far-field amplitude in the mesh's lengths: for meters, the target strength. --output gets the "
    "scattered and the total field at --points, or without them each triangle's density.\v"
    "Examples:\n"
    "  hierax scatter fish.stl --wavenumber 161.6 --direction 0,0,-1 --plot far.svg\n"
    "  hierax scatter fish.stl --boundary hard --frequency 12e3:80e3:2e3 \\\n"
    "      --sound-speed 1477.3 --plot sweep.svg\n"
    "  hierax scatter box.obj --wavenumber 8 --velocity cone=1 --vtk pressure.vtu\n"
    "  hierax scatter hull.msh --wavenumber 8+0.1i --points at.csv --output p.csv\n"
    "  mpiexec -n 4 hierax scatter hull.msh --wavenumber 8 --directions sweep.csv";

static hx_status read_triple(const char *text, double v[3])
{
    int count = 0;
    if (cli_read_list(text, 3, v, &count) != HX_OK || count != 3)
        return hx_fail(HX_ERROR_ARGUMENT, "'%s' is not three numbers such as 0,0,1", text);
    return HX_OK;
}

static hx_status read_unit_vector(const char *text, void *target)
{
    double v[3];
    HX_TRY(read_triple(text, v));
    return acoustics_normalize(v, target);
}

static hx_status add_wave(scatter_run *run, hx_wave_kind kind, const double v[3])
{
    if (kind == HX_PLANE_WAVE)
        HX_TRY(acoustics_normalize(v, &(vec3){0, 0, 0}));
    if (run->count == ACOUSTICS_MAX_WAVES)
        return hx_fail(HX_ERROR_ARGUMENT, "there are more waves than the limit of %d",
                       ACOUSTICS_MAX_WAVES);
    run->waves[run->count++] = (hx_wave){kind, {v[0], v[1], v[2]}};
    return HX_OK;
}

static hx_status read_direction(const char *text, void *target)
{
    double v[3];
    HX_TRY(read_triple(text, v));
    return add_wave(target, HX_PLANE_WAVE, v);
}

static hx_status read_source(const char *text, void *target)
{
    double v[3];
    HX_TRY(read_triple(text, v));
    return add_wave(target, HX_POINT_SOURCE, v);
}

static hx_status add_tone(scatter_run *run, double real, double imaginary)
{
    if (run->tone_count == SCATTER_MAX_TONES)
        return hx_fail(HX_ERROR_ARGUMENT, "a sweep has at most %d values", SCATTER_MAX_TONES);
    run->tones[run->tone_count] = (tone){{real, imaginary}, real, run->tone_count};
    run->tone_count++;
    return HX_OK;
}

/* A number, or FIRST:LAST:STEP. */
static hx_status read_tone(char *item, scatter_run *run)
{
    double v[3];
    if (!strchr(item, ':')) {
        v[1] = 0;
        HX_TRY((run->has_frequencies ? cli_read_positive : cli_read_complex)(item, v));
        return add_tone(run, v[0], v[1]);
    }
    for (char *colon = strchr(item, ':'); colon; colon = strchr(colon, ':'))
        *colon = ',';
    if (read_triple(item, v) != HX_OK || !(v[0] > 0 && v[1] >= v[0] && v[2] > 0))
        return hx_fail(HX_ERROR_ARGUMENT, "a range is FIRST:LAST:STEP, all above 0 and rising");
    for (int i = 0; i <= (v[1] - v[0]) / v[2] + OVERSHOOT; i++)
        HX_TRY(add_tone(run, v[0] + i * v[2], 0));
    return HX_OK;
}

static hx_status read_tones(const char *text, scatter_run *run)
{
    if (run->has_frequencies && run->has_wavenumbers)
        return hx_fail(HX_ERROR_ARGUMENT, "give wavenumbers or frequencies, and not both");
    run->tone_count = 0;
    for (const char *start = text;; start++) {
        const size_t length = strcspn(start, ",");
        char item[ITEM_SIZE] = "";
        if (length >= sizeof item)
            return hx_fail(HX_ERROR_ARGUMENT, "a number is too long");
        HX_TRY(read_tone(memcpy(item, start, length), run));
        start += length;
        if (!*start)
            return HX_OK;
    }
}

static hx_status read_wavenumbers(const char *text, void *target)
{
    ((scatter_run *)target)->has_wavenumbers = true;
    return read_tones(text, target);
}

static hx_status read_frequencies(const char *text, void *target)
{
    ((scatter_run *)target)->has_frequencies = true;
    return read_tones(text, target);
}

static hx_status check_options(scatter_run *run)
{
    if (!run->tone_count)
        return hx_fail(HX_ERROR_ARGUMENT, "--wavenumber is needed, or --frequency");
    if ((run->has_frequencies || run->density > 0) != (run->sound_speed > 0))
        return hx_fail(HX_ERROR_ARGUMENT,
                       "--sound-speed goes with --frequency or --density, and they with it");
    for (tone *t = run->tones; run->has_frequencies && t < run->tones + run->tone_count; t++)
        t->k.real = 2 * M_PI * t->given / run->sound_speed;
    for (const tone *t = run->tones; t < run->tones + run->tone_count; t++)
        HX_TRY(acoustics_check_wavenumber(t->k));
    if (run->angles > MAX_ANGLES)
        return hx_fail(HX_ERROR_ARGUMENT, "--angles: the limit is %d", MAX_ANGLES);
    if (run->tone_count > 1 && run->request.vtk)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "--vtk takes one wavenumber, since each has its own mesh");
    return HX_OK;
}

static hx_status parse(cli_session *cli, scatter_run *run)
{
    const cli_option options[] = {
        {"wavenumber", "K,...",
         "2 pi over the wavelength in the mesh's lengths; 8+0.1i is damped, 1:9:2 is a range",
         read_wavenumbers, run},
        {"frequency", "F,...", "in hertz, in place of wavenumbers", read_frequencies, run},
        {"sound-speed", "C", "in the mesh's lengths a second", cli_read_positive,
         &run->sound_speed},
        {"direction", "X,Y,Z", "in which a wave travels (default 0,0,1); may be repeated",
         read_direction, run},
        {"directions", "FILE.csv", "more directions, from a table of x, y and z", cli_read_input,
         &run->directions_path},
        {"source", "X,Y,Z", "a point source exp(i k r) / r; may be repeated", read_source, run},
        {"boundary", "[GROUP=]B", "soft (default) or hard; may be repeated, as may the next two",
         boundaries_read_kind, &run->boundaries},
        {"admittance", "[GROUP=]B", "of a hard surface: dp/dn + i k B p = 0, with n outward",
         boundaries_read_admittance, &run->boundaries},
        {"velocity", "[GROUP=]V", "outward, of a hard surface that vibrates",
         boundaries_read_velocity, &run->boundaries},
        {"density", "RHO", "of the fluid; without it a vibration's pressure is over rho c",
         cli_read_positive, &run->density},
        {"accuracy", "A", "of the far field, over its largest amplitude (default 0.01), or none",
         surface_read_accuracy, &run->request.options},
        {"edges-per-wavelength", "E", "halve edges until a wavelength holds E (default 10)",
         cli_read_positive, &run->edges_per_wavelength},
        {"pattern", "FILE.csv", "write the far field on a circle through each wave's direction",
         cli_read_output, &run->pattern_path},
        {"plot", "FILE.svg", "draw the pattern, or a sweep's backscatter", cli_read_output,
         &run->plot_path},
        {"angles", "N", "the number on the pattern's circle (default 720)", cli_read_positive_count,
         &run->angles},
        {"toward", "X,Y,Z", "a second direction on the pattern's circle (default: an axis)",
         read_unit_vector, &run->toward},
        {0}};
    static const char *const repeatable[] = {"direction",  "source",   "boundary",
                                             "admittance", "velocity", NULL};
    HX_TRY(surface_parse(cli, (cli_usage){.doc = DOC, .options = options, .repeatable = repeatable},
                         &run->request));
    return check_options(run);
}

static hx_status read_directions(const cli_session *cli, scatter_run *run)
{
    table rows = {0};
    hx_status status = surface_read_triples(cli, &run->request, run->directions_path, &rows);
    for (int64_t i = 0; i < rows.rows && status == HX_OK; i++)
        if (add_wave(run, HX_PLANE_WAVE, &rows.values[3 * i]) != HX_OK)
            status = hx_fail(HX_ERROR_ARGUMENT, "%s, line %" PRId64 ": %s", run->directions_path,
                             rows.lines[i], hx_error_message());
    table_free(&rows);
    return status;
}

static hx_status read_inputs(const cli_session *cli, scatter_run *run, hx_boundary *boundaries,
                             mesh *surface)
{
    bool vibrates = false;
    const double impedance = run->density > 0 ? run->density * run->sound_speed : 1;
    HX_TRY(boundaries_settle(&run->boundaries, impedance, boundaries, &vibrates));
    if (run->directions_path)
        HX_TRY(read_directions(cli, run));
    if (vibrates || !run->count)
        HX_TRY(add_wave(run, vibrates ? HX_VIBRATION : HX_PLANE_WAVE, (double[]){0, 0, 1}));
    const surface_groups *groups = &run->boundaries.groups;
    const mesh_recipe recipe = {
        .division = MESH_BY_BODY, .count = groups->count, .names = groups->names};
    return surface_read(cli, &run->request, recipe, surface);
}

static hx_status create_job(const cli_session *cli, scatter_run *run)
{
    hx_boundary boundaries[1 + SURFACE_MAX_GROUPS];
    mesh surface = {0};
    const hx_status status = cli->is_root ? read_inputs(cli, run, boundaries, &surface) : HX_OK;
    HX_TRY(acoustics_create(cli->context, status, &surface, boundaries,
                            run->boundaries.groups.count, boundaries + 1, &run->request.options,
                            &run->job));
    run->job->edges_per_wavelength = run->edges_per_wavelength;
    return HX_OK;
}

/* Before the first solve, which then finds the edges short enough. */
static hx_status report_bodies(const cli_session *cli, const scatter_run *run, hx_wavenumber k)
{
    const mesh *surface = &run->job->base.surface;
    const int64_t before = surface->count;
    HX_TRY(acoustics_resolve(run->job, k));
    cli_set(cli, "refined_for_wavelength", json_boolean(surface->count > before));
    if (surface->count > before)
        cli_note(cli,
                 "the mesh is too coarse for a wavelength of %.4g: refined from %" PRId64
                 " to %" PRId64 " triangles",
                 2 * M_PI / hypot(k.real, k.imaginary), before, surface->count);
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
    return HX_OK;
}

static int compare_tones(const void *a, const void *b)
{
    const tone *p = a;
    const tone *q = b;
    const double excess = hypot(p->k.real, p->k.imaginary) - hypot(q->k.real, q->k.imaginary);
    return excess != 0 ? (excess > 0) - (excess < 0) : (int)(p->place - q->place);
}

/* From the longest wave to the shortest, each of which starts from the mesh of the one before. */
static hx_status sweep(cli_session *cli, scatter_run *run, tone *rising)
{
    memcpy(rising, run->tones, (size_t)run->tone_count * sizeof *rising);
    qsort(rising, (size_t)run->tone_count, sizeof *rising, compare_tones);
    HX_TRY(hx_agree(cli->context, cli->is_root ? report_bodies(cli, run, rising->k) : HX_OK));
    HX_TRY(cli_start_clock(cli));
    hx_mesh_report whole = {.error = NAN};
    for (const tone *t = rising; t < rising + run->tone_count; t++) {
        hx_mesh_report report;
        HX_TRY(surface_advise(hx_acoustics_solve(run->job, t->k, run->count, run->waves, &report)));
        whole.error = fmax(whole.error, report.error);
        whole.steps += report.steps;
        if (t + 1 == rising + run->tone_count)
            HX_TRY(cli_report(cli, &run->job->base.solved));
        HX_TRY(scatter_keep(cli, run, t));
    }
    surface_report(cli, &whole);
    return scatter_report(cli, run);
}

static hx_status run_command(cli_session *cli, scatter_run *run)
{
    run->edges_per_wavelength = ACOUSTICS_EDGES_PER_WAVELENGTH;
    run->angles = DEFAULT_ANGLES;
    HX_TRY(parse(cli, run));
    HX_TRY(create_job(cli, run));
    tone *rising = NULL;
    hx_status status = comm_agree(cli->context, HX_NEW(rising, run->tone_count));
    if (status == HX_OK)
        status = sweep(cli, run, rising);
    free(rising);
    return status;
}

hx_status cli_scatter(cli_session *cli)
{
    scatter_run *run = NULL;
    hx_status status = comm_agree(cli->context, HX_NEW(run, 1));
    if (status == HX_OK) {
        status = run_command(cli, run);
        hx_acoustics_destroy(&run->job);
        table_free(&run->request.points);
        free(run->backscatter);
        free(run->patterns);
        free(run->columns);
    }
    free(run);
    return status;
}
