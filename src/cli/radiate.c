/* The results of `hierax scatter`. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/scatter.h"
#include "comm/context.h"
#include "io/chart.h"
#include "io/polar.h"

/* Below this sine of the angle between them, two directions span no plane. */
static const double PARALLEL = 1e-9;
enum { LABEL_SIZE = 96 };

static double decibels(double complex amplitude)
{
    return 20 * log10(cabs(amplitude));
}

/* The unit vector at 90 degrees on a wave's circle: from --toward, or the axis most across it. */
static vec3 sideways(const scatter_run *run, vec3 d)
{
    vec3 toward = run->toward;
    if (vec3_norm(vec3_cross(toward, d)) < PARALLEL) {
        const double least = fmin(fabs(d.x), fmin(fabs(d.y), fabs(d.z)));
        toward = fabs(d.x) == least ? (vec3){1, 0, 0}
                                    : (vec3){0, fabs(d.y) == least, fabs(d.y) != least};
    }
    const vec3 across = vec3_step(toward, -vec3_dot(toward, d), d);
    return vec3_scale(1 / vec3_norm(across), across);
}

/* The views of a tone's patterns: for each wave that has one, evenly spaced angles on its circle.
 */
static int64_t view_count(const scatter_run *run)
{
    const bool is_plotted = run->plot_path && run->tone_count == 1;
    return run->angles *
           (run->pattern_path ? run->count : is_plotted * hx_min(run->count, POLAR_MAX_CURVES));
}

static double degrees_of(const scatter_run *run, int64_t view)
{
    return 360 * (double)(view % run->angles) / (double)run->angles;
}

static far_view view_at(const scatter_run *run, int64_t view)
{
    const vec3 d = acoustics_axis(run->job, view / run->angles);
    const double angle = degrees_of(run, view) * M_PI / 180;
    return (far_view){view / run->angles,
                      vec3_step(vec3_scale(cos(angle), d), sin(angle), sideways(run, d))};
}

/* A tone's part of --output: the scattered fields and then the total ones, or the densities. */
static int64_t output_rows(const scatter_run *run)
{
    return run->request.points_path ? run->request.points.rows : run->job->base.surface.given_count;
}

static int64_t output_width(const cli_session *cli, const scatter_run *run)
{
    return cli->output ? run->count * (run->request.points_path ? 2 : 1) : 0;
}

static hx_status make_room(const cli_session *cli, scatter_run *run)
{
    HX_TRY(HX_NEW(run->backscatter, run->tone_count * run->count));
    HX_TRY(HX_NEW(run->patterns, run->tone_count * view_count(run)));
    return HX_NEW(run->columns, run->tone_count * output_width(cli, run) * output_rows(run));
}

static hx_status keep_pattern(const cli_session *cli, scatter_run *run, int64_t place)
{
    const int64_t count = cli->is_root ? view_count(run) : 0;
    far_view *views = NULL;
    hx_status status = comm_agree(cli->context, HX_NEW(views, count));
    for (int64_t i = 0; status == HX_OK && i < count; i++)
        views[i] = view_at(run, i);
    if (status == HX_OK)
        status = acoustics_view(run->job, count, views, run->patterns + place * count);
    free(views);
    return status;
}

/* Puts each wave's scattered and total field side by side. */
static hx_status keep_fields(const cli_session *cli, const scatter_run *run,
                             double complex *columns)
{
    const table *points = &run->request.points;
    const int64_t size = points->rows * run->count;
    double complex *fields = NULL;
    hx_status status = comm_agree(cli->context, HX_NEW(fields, 2 * size));
    if (status == HX_OK)
        status = hx_acoustics_field(run->job, points->rows, points->values, fields, fields + size);
    for (int64_t i = 0; status == HX_OK && i < 2 * size; i++) {
        const int64_t column = i / points->rows;
        columns[i] = fields[column % 2 * size + column / 2 * points->rows + i % points->rows];
    }
    free(fields);
    return status;
}

hx_status scatter_keep(const cli_session *cli, scatter_run *run, const tone *solved)
{
    const int64_t place = solved->place;
    if (!run->backscatter)
        HX_TRY(comm_agree(cli->context, make_room(cli, run)));
    HX_TRY(hx_acoustics_backscatter(run->job, run->backscatter + place * run->count));
    HX_TRY(keep_pattern(cli, run, place));
    double complex *columns = run->columns + place * output_width(cli, run) * output_rows(run);
    if (run->request.points_path)
        return keep_fields(cli, run, columns);
    if (cli->output && cli->is_root)
        mesh_average(&run->job->base.surface, run->count, 2, (const double *)run->job->densities,
                     (double *)columns);
    return HX_OK;
}

/* Takes a list over, and gives its item instead if it has just one. */
static json_t *unwrap(json_t *list)
{
    json_t *result = json_incref(json_array_size(list) == 1 ? json_array_get(list, 0) : list);
    json_decref(list);
    return result;
}

static json_t *json_complex(double complex z)
{
    return json_pack("[oo]", cli_number(creal(z)), cli_number(cimag(z)));
}

static void set_keys(const cli_session *cli, const scatter_run *run)
{
    static const char *const kinds[] = {
        [HX_PLANE_WAVE] = "plane", [HX_POINT_SOURCE] = "source", [HX_VIBRATION] = "vibration"};
    enum { LEVELS, AMPLITUDES, WAVENUMBERS, FREQUENCIES, DIRECTIONS, KINDS, LISTS };
    json_t *lists[LISTS];
    for (int i = 0; i < LISTS; i++)
        lists[i] = json_array();
    for (const tone *t = run->tones; t < run->tones + run->tone_count; t++) {
        json_t *levels = json_array();
        json_t *amplitudes = json_array();
        for (int64_t w = 0; w < run->count; w++) {
            const double complex f = run->backscatter[w + t->place * run->count];
            json_array_append_new(levels, cli_number(decibels(f)));
            json_array_append_new(amplitudes, json_complex(f));
        }
        json_array_append_new(lists[LEVELS], unwrap(levels));
        json_array_append_new(lists[AMPLITUDES], amplitudes);
        json_array_append_new(lists[WAVENUMBERS], json_complex(t->k.real + I * t->k.imaginary));
        if (run->has_frequencies)
            json_array_append_new(lists[FREQUENCIES], cli_number(t->given));
    }
    for (int64_t w = 0; w < run->count; w++) {
        const vec3 d = acoustics_axis(run->job, w);
        json_array_append_new(lists[DIRECTIONS], json_pack("[fff]", d.x, d.y, d.z));
        json_array_append_new(lists[KINDS], json_string(kinds[run->waves[w].kind]));
    }
    cli_set(cli, "backscatter_db", unwrap(lists[LEVELS]));
    cli_set(cli, "backscatter_amplitudes", unwrap(lists[AMPLITUDES]));
    cli_set(cli, "wavenumbers", lists[WAVENUMBERS]);
    cli_set(cli, "frequencies", lists[FREQUENCIES]);
    cli_set(cli, "directions", lists[DIRECTIONS]);
    cli_set(cli, "waves", lists[KINDS]);
}

static const char *tone_title(const scatter_run *run)
{
    return run->has_frequencies ? "frequency" : "wavenumber";
}

static void name_tone(const tone *t, char text[LABEL_SIZE / 2])
{
    (void)snprintf(text, LABEL_SIZE / 2, t->k.imaginary > 0 ? "%.10g+%.10gi" : "%.10g", t->given,
                   t->k.imaginary);
}

static void print_backscatter(const cli_session *cli, const scatter_run *run)
{
    static const char *const remarks[] = {[HX_PLANE_WAVE] = "",
                                          [HX_POINT_SOURCE] = "  (point source)",
                                          [HX_VIBRATION] = "  (vibration)"};
    const int width = run->tone_count > 1 ? 12 : 0;
    cli_print(cli, "\n%*s%29s  %14s  %12s\n", width, width ? tone_title(run) : "", "direction",
              "backscatter", "amplitude");
    for (int64_t i = 0; i < run->tone_count * run->count; i++) {
        const vec3 d = acoustics_axis(run->job, i % run->count);
        const double complex f = run->backscatter[i];
        char name[LABEL_SIZE / 2] = "";
        if (width)
            name_tone(&run->tones[i / run->count], name);
        cli_print(cli, "%*s%9.5f %9.5f %9.5f  %11.3f dB  %#12.6g%s\n", width, name, d.x, d.y, d.z,
                  decibels(f), cabs(f), remarks[run->waves[i % run->count].kind]);
    }
}

static hx_status write_pattern(FILE *file, const void *data)
{
    const scatter_run *run = data;
    const int64_t views = view_count(run);
    const bool sweeps = run->tone_count > 1;
    (void)fprintf(file, "wave,degrees,x,y,z,amplitude_re,amplitude_im,db%s%s\n", sweeps ? "," : "",
                  sweeps ? tone_title(run) : "");
    for (int64_t i = 0; i < run->tone_count * views; i++) {
        const far_view view = view_at(run, i % views);
        const vec3 u = view.direction;
        const double complex f = run->patterns[i];
        (void)fprintf(file, "%" PRId64 ",%.17g,%.17g,%.17g,%.17g,%.17g,%.17g,%.17g", view.wave + 1,
                      degrees_of(run, i), u.x, u.y, u.z, creal(f), cimag(f), decibels(f));
        (void)fprintf(file, sweeps ? ",%.17g\n" : "\n", run->tones[i / views].given);
    }
    return HX_OK;
}

static hx_status find_levels(int64_t count, const double complex *amplitudes, double **levels)
{
    HX_TRY(HX_NEW(*levels, count));
    for (int64_t i = 0; i < count; i++)
        (*levels)[i] = decibels(amplitudes[i]);
    return HX_OK;
}

static hx_status write_polar(FILE *file, const void *data)
{
    const scatter_run *run = data;
    const hx_wavenumber k = run->tones->k;
    char title[2 * POLAR_LABEL_SIZE];
    char caption[2 * POLAR_LABEL_SIZE];
    polar_plot plot = {.title = title,
                       .caption = caption,
                       .curves = (int)hx_min(run->count, POLAR_MAX_CURVES),
                       .angles = run->angles};
    (void)snprintf(title, sizeof title,
                   k.imaginary > 0 ? "Far field at wavenumber %g + %gi"
                                   : "Far field at wavenumber %g",
                   k.real, k.imaginary);
    (void)snprintf(caption, sizeof caption,
                   plot.curves < run->count
                       ? "20 log10 of the amplitude, for the first %d of %" PRId64 " waves"
                       : "20 log10 of the amplitude, by the angle from the wave's direction",
                   plot.curves, run->count);
    for (int c = 0; c < plot.curves; c++) {
        const vec3 d = acoustics_axis(run->job, c);
        const vec3 s = sideways(run, d);
        (void)snprintf(plot.labels[c], POLAR_LABEL_SIZE,
                       "0\u00b0 (%.2f, %.2f, %.2f), 90\u00b0 (%.2f, %.2f, %.2f)", d.x, d.y, d.z,
                       s.x, s.y, s.z);
    }
    double *levels = NULL;
    HX_TRY(find_levels(plot.curves * plot.angles, run->patterns, &levels));
    plot.levels = levels;
    polar_write(file, &plot);
    free(levels);
    return HX_OK;
}

static hx_status write_sweep(FILE *file, const void *data)
{
    const scatter_run *run = data;
    chart plot = {.title = "Backscatter in dB",
                  .axis = run->has_frequencies ? "frequency in Hz" : "wavenumber",
                  .curves = (int)hx_min(run->count, CHART_MAX_CURVES),
                  .count = run->tone_count};
    for (int c = 0; c < plot.curves; c++) {
        const vec3 d = acoustics_axis(run->job, c);
        (void)snprintf(plot.labels[c], CHART_LABEL_SIZE,
                       "wave %d of %" PRId64 ", along (%.2f, %.2f, %.2f)", c + 1, run->count, d.x,
                       d.y, d.z);
    }
    HX_TRY(HX_NEW(plot.samples, plot.count));
    for (int64_t i = 0; i < plot.count; i++) {
        plot.samples[i].x = run->tones[i].given;
        for (int c = 0; c < plot.curves; c++)
            plot.samples[i].y[c] = decibels(run->backscatter[c + i * run->count]);
    }
    chart_write(file, &plot);
    free(plot.samples);
    return HX_OK;
}

/* Names of columns, each for one wave. */
typedef struct {
    char (*texts)[LABEL_SIZE];
    const char **names;
} headings;

static hx_status make_headings(int64_t count, headings *h)
{
    HX_TRY(HX_NEW(h->texts, count));
    HX_TRY(HX_NEW(h->names, count));
    for (int64_t c = 0; c < count; c++)
        h->names[c] = h->texts[c];
    return HX_OK;
}

static void name_column(const scatter_run *run, const char *word, int64_t wave, const char *ending,
                        char text[LABEL_SIZE])
{
    (void)snprintf(text, LABEL_SIZE, "%s%.0d%s", word, run->count > 1 ? (int)wave + 1 : 0, ending);
}

static hx_status write_columns(FILE *file, const void *data)
{
    const scatter_run *run = data;
    const int each = run->request.points_path ? 2 : 1;
    const int64_t count = run->tone_count * run->count * each;
    headings h = {0};
    hx_status status = make_headings(count, &h);
    for (int64_t c = 0; status == HX_OK && c < count; c++) {
        char ending[sizeof "_at_" + LABEL_SIZE / 2] = "_at_";
        name_tone(&run->tones[c / each / run->count], ending + sizeof "_at_" - 1);
        const char *word = each == 1 ? "density" : c % 2 ? "total" : "scattered";
        name_column(run, word, c / each % run->count, run->tone_count > 1 ? ending : "",
                    h.texts[c]);
    }
    if (status == HX_OK)
        status = cli_write_whole_columns(
            file, &(cli_columns){output_rows(run), count, true, run->columns, "", h.names});
    free(h.texts);
    free(h.names);
    return status;
}

/* Each wave's pressure as its modulus and its two parts. */
static hx_status split_pressures(const scatter_run *run, headings *h, double **values)
{
    static const char *const endings[] = {"_abs", "_re", "_im"};
    const int64_t rows = run->job->base.surface.count;
    double complex *pressures = NULL;
    HX_TRY(make_headings(3 * run->count, h));
    HX_TRY(HX_NEW(*values, 3 * run->count * rows));
    HX_TRY(acoustics_pressures(run->job, &pressures));
    for (int64_t c = 0; c < 3 * run->count; c++) {
        name_column(run, "pressure", c / 3, endings[c % 3], h->texts[c]);
        for (int64_t i = 0; i < rows; i++) {
            const double complex p = pressures[i + c / 3 * rows];
            (*values)[i + c * rows] = c % 3 == 0 ? cabs(p) : c % 3 == 1 ? creal(p) : cimag(p);
        }
    }
    free(pressures);
    return HX_OK;
}

static hx_status write_pressures(const cli_session *cli, const scatter_run *run)
{
    headings h = {0};
    double *values = NULL;
    hx_status status =
        hx_agree(cli->context, cli->is_root ? split_pressures(run, &h, &values) : HX_OK);
    const vtk_scene scene = {&run->job->base.surface, "body number", 3 * run->count, h.names,
                             values};
    if (status == HX_OK)
        status = surface_write_vtk(cli, &run->request, &scene);
    free(h.texts);
    free(h.names);
    free(values);
    return status;
}

hx_status scatter_report(const cli_session *cli, const scatter_run *run)
{
    if (cli->is_root) {
        set_keys(cli, run);
        print_backscatter(cli, run);
    }
    HX_TRY(cli_write(cli, run->pattern_path, write_pattern, run));
    HX_TRY(cli_write(cli, run->plot_path, run->tone_count > 1 ? write_sweep : write_polar, run));
    HX_TRY(cli_write(cli, cli->output, write_columns, run));
    return run->request.vtk ? write_pressures(cli, run) : HX_OK;
}
