/* The results of `hierax scatter`. The ranks, and their threads, share the places where the field
 * is taken. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/rows.h"
#include "cli/scatter.h"
#include "io/polar.h"

enum { POINTS_A_TASK = 64 };
/* Below this sine of the angle between them, two directions span no plane. */
static const double PARALLEL = 1e-9;

static hx_layer layer_of(const scatter_job *job, int64_t first_wave, int64_t waves)
{
    return (hx_layer){scatter_wavenumber(job), job->surface.count, job->surface.triangles, waves,
                      job->densities + first_wave * job->surface.count};
}

static double decibels(double complex amplitude)
{
    return 20 * log10(cabs(amplitude));
}

/* The unit vector at 90 degrees on a wave's circle: from --toward, or the axis most across it. */
static vec3 sideways(const scatter_job *job, vec3 d)
{
    vec3 toward = job->toward;
    if (vec3_norm(vec3_cross(toward, d)) < PARALLEL) {
        const double least = fmin(fabs(d.x), fmin(fabs(d.y), fabs(d.z)));
        toward = fabs(d.x) == least ? (vec3){1, 0, 0}
                                    : (vec3){0, fabs(d.y) == least, fabs(d.y) != least};
    }
    const vec3 across = vec3_step(toward, -vec3_dot(toward, d), d);
    return vec3_scale(1 / vec3_norm(across), across);
}

/* Views of the far field: for each wave, evenly spaced angles on its circle. */
typedef struct {
    const scatter_job *job;
    int64_t waves, angles;
    double first_degrees;
    double complex *amplitudes; /* the root's, wave after wave */
} far_views;

static double degrees_of(const far_views *views, int64_t i)
{
    return views->first_degrees + 360 * (double)(i % views->angles) / (double)views->angles;
}

static vec3 direction_of(const far_views *views, int64_t i)
{
    const vec3 d = views->job->directions[i / views->angles];
    const double angle = degrees_of(views, i) * M_PI / 180;
    return vec3_step(vec3_scale(cos(angle), d), sin(angle), sideways(views->job, d));
}

static hx_status compute_views(const cli_session *cli, far_views *views)
{
    const int64_t total = views->waves * views->angles;
    const hx_range mine = cli_share(cli, total);
    double complex *share = NULL;
    hx_status status = hx_agree(cli->context, HX_NEW(share, mine.count));
    if (status == HX_OK) {
#pragma omp parallel for num_threads(views->job->solved.threads)
        for (int64_t i = 0; i < mine.count; i++) {
            const hx_layer layer = layer_of(views->job, (mine.first + i) / views->angles, 1);
            double direction[3];
            vec3_store(direction_of(views, mine.first + i), direction);
            hx_layer_far_field(&layer, 1, direction, &share[i]);
        }
        status = cli_collect(cli, total, sizeof *share, share, &views->amplitudes);
    }
    free(share);
    return status;
}

static void print_backscatter(const cli_session *cli, const far_views *views)
{
    json_t *levels = json_array();
    json_t *amplitudes = json_array();
    json_t *directions = json_array();
    cli_print(cli, "\n%29s  %14s  %12s\n", "direction", "backscatter", "amplitude");
    for (int64_t w = 0; w < views->waves; w++) {
        const vec3 d = views->job->directions[w];
        const double complex f = views->amplitudes[w];
        json_array_append_new(levels, cli_number(decibels(f)));
        json_array_append_new(amplitudes,
                              json_pack("[oo]", cli_number(creal(f)), cli_number(cimag(f))));
        json_array_append_new(directions, json_pack("[fff]", d.x, d.y, d.z));
        cli_print(cli, "%9.5f %9.5f %9.5f  %11.3f dB  %#12.6g\n", d.x, d.y, d.z, decibels(f),
                  cabs(f));
    }
    cli_set(cli, "backscatter_db",
            json_incref(views->waves == 1 ? json_array_get(levels, 0) : levels));
    json_decref(levels);
    cli_set(cli, "backscatter_amplitudes", amplitudes);
    cli_set(cli, "directions", directions);
}

hx_status scatter_report_backscatter(const cli_session *cli, const scatter_job *job)
{
    far_views views = {job, job->count, 1, 180, NULL};
    HX_TRY(compute_views(cli, &views));
    if (cli->is_root)
        print_backscatter(cli, &views);
    free(views.amplitudes);
    return HX_OK;
}

static hx_status write_pattern(FILE *file, const void *data)
{
    const far_views *views = data;
    (void)fputs("wave,degrees,x,y,z,amplitude_re,amplitude_im,db\n", file);
    for (int64_t i = 0; i < views->waves * views->angles; i++) {
        const vec3 u = direction_of(views, i);
        const double complex f = views->amplitudes[i];
        (void)fprintf(file, "%" PRId64 ",%.17g,%.17g,%.17g,%.17g,%.17g,%.17g,%.17g\n",
                      i / views->angles + 1, degrees_of(views, i), u.x, u.y, u.z, creal(f),
                      cimag(f), decibels(f));
    }
    return HX_OK;
}

static hx_status write_plot(FILE *file, const void *data)
{
    const far_views *views = data;
    const scatter_job *job = views->job;
    char title[2 * POLAR_LABEL_SIZE];
    char caption[2 * POLAR_LABEL_SIZE];
    polar_plot plot = {.title = title,
                       .caption = caption,
                       .curves = (int)hx_min(job->count, POLAR_MAX_CURVES),
                       .angles = views->angles};
    (void)snprintf(title, sizeof title,
                   job->wavenumber[1] > 0 ? "Far field at wavenumber %g + %gi"
                                          : "Far field at wavenumber %g",
                   job->wavenumber[0], job->wavenumber[1]);
    (void)snprintf(caption, sizeof caption,
                   plot.curves < job->count
                       ? "20 log10 of the amplitude, for the first %d of %" PRId64 " waves"
                       : "20 log10 of the amplitude, by the angle from the wave's direction",
                   plot.curves, job->count);
    for (int c = 0; c < plot.curves; c++) {
        const vec3 d = job->directions[c];
        const vec3 s = sideways(job, d);
        (void)snprintf(plot.labels[c], POLAR_LABEL_SIZE,
                       "0\u00b0 (%.2f, %.2f, %.2f), 90\u00b0 (%.2f, %.2f, %.2f)", d.x, d.y, d.z,
                       s.x, s.y, s.z);
    }
    double *levels = NULL;
    HX_TRY(HX_NEW(levels, plot.curves * plot.angles));
    for (int64_t i = 0; i < plot.curves * plot.angles; i++)
        levels[i] = decibels(views->amplitudes[i]);
    plot.levels = levels;
    polar_write(file, &plot);
    free(levels);
    return HX_OK;
}

hx_status scatter_write_pattern(const cli_session *cli, const scatter_job *job)
{
    const int64_t waves = job->pattern_path ? job->count : hx_min(job->count, POLAR_MAX_CURVES);
    far_views views = {job, waves, job->angles, 0, NULL};
    HX_TRY(compute_views(cli, &views));
    hx_status status = cli_write(cli, job->pattern_path, write_pattern, &views);
    if (status == HX_OK)
        status = cli_write(cli, job->plot_path, write_plot, &views);
    free(views.amplitudes);
    return status;
}

/* This rank's share of --points. */
typedef struct {
    int64_t count;
    double *points;
    bool *inside;
    double complex *radiated; /* a row for each point */
    double complex *columns;  /* the scattered and the total field of each wave */
    char (*labels)[POLAR_LABEL_SIZE];
    const char **names;
} probes;

/* Nothing enters a sound-soft body: there the scattered wave cancels the incident one. */
static void compute_field(const scatter_job *job, const probes *p)
{
    const hx_layer layer = layer_of(job, 0, job->count);
#pragma omp parallel for schedule(dynamic) num_threads(job->solved.threads)
    for (int64_t first = 0; first < p->count; first += POINTS_A_TASK) {
        const int64_t count = hx_min(POINTS_A_TASK, p->count - first);
        hx_layer_field(&layer, count, &p->points[3 * first], &p->radiated[first * job->count]);
        hx_layer_encloses(&layer, count, &p->points[3 * first], &p->inside[first]);
    }
    for (int64_t w = 0; w < job->count; w++)
        for (int64_t i = 0; i < p->count; i++) {
            const double complex incident = scatter_incident(job, w, vec3_load(&p->points[3 * i]));
            const double complex field = p->inside[i] ? -incident : p->radiated[i * job->count + w];
            p->columns[i + 2 * w * p->count] = field;
            p->columns[i + (2 * w + 1) * p->count] = field + incident;
        }
}

static hx_status prepare_probes(const scatter_job *job, probes *p)
{
    HX_TRY(HX_NEW(p->inside, p->count));
    HX_TRY(HX_NEW(p->radiated, p->count * job->count));
    HX_TRY(HX_NEW(p->columns, 2 * p->count * job->count));
    HX_TRY(HX_NEW(p->labels, 2 * job->count));
    HX_TRY(HX_NEW(p->names, 2 * job->count));
    for (int c = 0; c < 2 * job->count; c++) {
        (void)snprintf(p->labels[c], sizeof *p->labels, job->count > 1 ? "%s%d" : "%s",
                       c % 2 ? "total" : "scattered", c / 2 + 1);
        p->names[c] = p->labels[c];
    }
    return HX_OK;
}

hx_status scatter_write_field(const cli_session *cli, const scatter_job *job)
{
    const int64_t total = job->points.rows;
    probes p = {.count = cli_share(cli, total).count};
    HX_TRY(cli_deal(cli, total, 3 * sizeof *p.points, job->points.values, &p.points));
    hx_status status = hx_agree(cli->context, prepare_probes(job, &p));
    if (status == HX_OK) {
        compute_field(job, &p);
        status = cli_write_columns(
            cli, cli->output, &(cli_columns){total, 2 * job->count, true, p.columns, "", p.names});
    }
    free(p.points);
    free(p.inside);
    free(p.radiated);
    free(p.columns);
    free(p.labels);
    free(p.names);
    return status;
}
