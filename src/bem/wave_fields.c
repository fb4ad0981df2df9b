/* What follows from the densities of an acoustic job. */
#include <stdlib.h>

#include "base/floats.h"
#include "base/memory.h"
#include "bem/acoustics.h"
#include "comm/context.h"
#include "dense/workers.h"
#include "mesh/arrays.h"
#include "mesh/cut.h"
#include "mesh/locate.h"

double complex acoustics_amplitude(const hx_acoustics *job, const double complex *densities,
                                   bool driven, vec3 direction)
{
    pair sum = {0, 0};
    for (int64_t i = 0; i < job->base.report.triangles; i++) {
        const wave_element *e = &job->elements[i];
        const pair density = {creal(densities[i]), cimag(densities[i])};
        const pair drive = {creal(job->drives[i]), cimag(job->drives[i])};
        const layer_weights weights = {
            pair_plus(pair_times(density, e->weights.single), driven, drive),
            pair_times(density, e->weights.dipole)};
        sum = pair_plus(sum, 1, radiation_far(job->k, &e->shape, weights, direction));
    }
    return sum.re + I * sum.im;
}

/* This rank's share of the views. */
typedef struct {
    const hx_acoustics *job;
    far_view *views;
    double complex *amplitudes;
} view_share;

static hx_status take_view(void *data, int64_t i, hx_arena *scratch)
{
    (void)scratch;
    const view_share *share = data;
    const hx_acoustics *job = share->job;
    const far_view view = share->views[i];
    share->amplitudes[i] =
        acoustics_amplitude(job, job->densities + view.wave * job->base.report.triangles,
                            job->waves[view.wave].kind == HX_VIBRATION, view.direction);
    return HX_OK;
}

static hx_status take_views(view_share *share, int64_t count)
{
    const surface_job *base = &share->job->base;
    HX_TRY(HX_NEW(share->amplitudes, count));
    workers team = {.threads = base->solved.threads,
                    .interrupted = base->options.interrupted,
                    .interrupted_data = base->options.progress_data};
    workers_enter(&team);
    const hx_status status = workers_run(&team, count, take_view, share);
    workers_leave(&team);
    return status;
}

hx_status acoustics_view(hx_acoustics *job, int64_t count, const far_view *views,
                         double complex *amplitudes)
{
    const surface_job *base = &job->base;
    HX_TRY(hx_broadcast(base->context, HX_INT64, 1, &count, 0));
    view_share share = {.job = job};
    hx_status status = job_deal(base, count, sizeof *views, 1, views, &share.views);
    if (status == HX_OK)
        status = comm_agree(base->context, take_views(&share, job_share(base, count).count));
    if (status == HX_OK)
        status = job_collect(base, count, (job_columns){HX_COMPLEX_DOUBLE, 1}, share.amplitudes,
                             amplitudes);
    free(share.views);
    free(share.amplitudes);
    return status;
}

static hx_status check_solved(const hx_acoustics *job)
{
    HX_TRY(job_check_handles(job, job));
    return job->count ? HX_OK : hx_fail(HX_ERROR_ARGUMENT, "no wave has been solved for");
}

/* Against each wave's axis, if there are no directions. */
static hx_status list_views(const hx_acoustics *job, int64_t count, const double *directions,
                            const void *amplitudes, far_view **views)
{
    if (count > 0 && !amplitudes)
        return hx_fail(HX_ERROR_ARGUMENT, "the amplitudes are NULL");
    HX_TRY(HX_NEW(*views, count * job->count));
    for (int64_t i = 0; i < count * job->count; i++) {
        far_view *view = &(*views)[i];
        *view = (far_view){i / count, vec3_scale(-1, acoustics_axis(job, i / count))};
        if (directions)
            HX_TRY(acoustics_normalize(&directions[3 * (i % count)], &view->direction));
    }
    return HX_OK;
}

static hx_status view_along(hx_acoustics *job, int64_t count, const double *directions,
                            void *amplitudes)
{
    HX_DEFAULT_FLOATS;
    far_view *views = NULL;
    count = job->base.is_root ? count : 0;
    hx_status status =
        comm_agree(job->base.context, list_views(job, count, directions, amplitudes, &views));
    if (status == HX_OK)
        status = acoustics_view(job, count * job->count, views, amplitudes);
    free(views);
    return status;
}

hx_status hx_acoustics_far_field(hx_acoustics *job, int64_t count, const double *directions,
                                 void *amplitudes)
{
    HX_TRY(check_solved(job));
    HX_TRY(hx_agree(job->base.context,
                    job->base.is_root ? job_check_points(count, directions) : HX_OK));
    return view_along(job, count, directions, amplitudes);
}

hx_status hx_acoustics_backscatter(hx_acoustics *job, void *amplitudes)
{
    HX_TRY(check_solved(job));
    return view_along(job, 1, NULL, amplitudes);
}

static double complex pressure_on(const hx_acoustics *job, int64_t triangle, int64_t wave)
{
    return acoustics_boundary(job, triangle)->hard
               ? job->densities[triangle + wave * job->base.surface.count]
               : 0;
}

hx_status acoustics_pressures(const hx_acoustics *job, double complex **pressures)
{
    const int64_t rows = job->base.surface.count;
    HX_TRY(HX_NEW(*pressures, rows * job->count));
    for (int64_t i = 0; i < rows * job->count; i++)
        (*pressures)[i] = pressure_on(job, i % rows, i / rows);
    return HX_OK;
}

static hx_status average_pressures(const hx_acoustics *job, void *means)
{
    if (!means)
        return hx_fail(HX_ERROR_ARGUMENT, "the pressures are NULL");
    double complex *pressures = NULL;
    HX_TRY(acoustics_pressures(job, &pressures));
    const hx_status status =
        mesh_average_on_faces(&job->base.surface, job->count, 2, (double *)pressures, means);
    free(pressures);
    return status;
}

hx_status hx_acoustics_pressures(hx_acoustics *job, void *pressures)
{
    HX_DEFAULT_FLOATS;
    HX_TRY(check_solved(job));
    return hx_agree(job->base.context,
                    job->base.is_root ? average_pressures(job, pressures) : HX_OK);
}

/* The root's points. Those in the fluid are the targets. */
enum { IN_THE_FLUID = -2, IN_A_BODY = -1 };
typedef struct {
    int64_t count, target_count;
    const vec3 *points;
    int32_t *places; /* one of those two, or the triangle that it is on */
    wave_element *targets;
    double complex *fields;
} listeners;

static wave_element point_target(vec3 point)
{
    return (wave_element){.shape = triangle_of(point, point, point)};
}

static hx_status place_listeners(const hx_acoustics *job, listeners *l)
{
    HX_TRY(job_check_points(l->count, (const double *)l->points));
    HX_TRY(HX_NEW(l->places, l->count));
    HX_TRY(HX_NEW(l->targets, l->count));
    locator bodies;
    const hx_status status = locator_build(&job->base.surface, &bodies);
    for (int64_t i = 0; status == HX_OK && i < l->count; i++) {
        l->places[i] = locator_touch(&bodies, l->points[i]);
        if (l->places[i] < 0)
            l->places[i] = locator_encloses(&bodies, l->points[i]) ? IN_A_BODY : IN_THE_FLUID;
        if (l->places[i] == IN_THE_FLUID)
            l->targets[l->target_count++] = point_target(l->points[i]);
    }
    locator_free(&bodies);
    return status;
}

static void sum_fields(const hx_acoustics *job, const listeners *l, double complex *scattered,
                       double complex *total)
{
    for (int64_t at = 0, target = 0; at < l->count * job->count; at++) {
        const int64_t wave = at / l->count;
        const int32_t place = l->places[at % l->count];
        const wave_element point = point_target(l->points[at % l->count]);
        const double complex incident = acoustics_incident(job->k, &job->waves[wave], &point);
        const double complex known = place >= 0 ? pressure_on(job, place, wave) : 0;
        const double complex field = place == IN_THE_FLUID ? l->fields[target++] : known - incident;
        if (scattered)
            scattered[at] = field;
        if (total)
            total[at] = place == IN_THE_FLUID ? field + incident : known;
    }
}

hx_status hx_acoustics_field(hx_acoustics *job, int64_t count, const double *points,
                             void *scattered, void *total)
{
    HX_DEFAULT_FLOATS;
    HX_TRY(check_solved(job));
    surface_job *base = &job->base;
    listeners l = {.count = base->is_root ? count : 0, .points = (const vec3 *)points};
    hx_status status = comm_agree(base->context, place_listeners(job, &l));
    if (status == HX_OK)
        status =
            job_evaluate(base, l.target_count, sizeof *l.targets, l.targets,
                         (job_columns){HX_COMPLEX_DOUBLE, job->count}, job->densities, &l.fields);
    if (status == HX_OK)
        status =
            acoustics_add_driven(job, l.target_count, l.targets, job->count, job->waves, l.fields);
    if (status == HX_OK)
        sum_fields(job, &l, scattered, total);
    free(l.places);
    free(l.targets);
    free(l.fields);
    return status;
}
