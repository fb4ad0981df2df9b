#include "bem/acoustics.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/floats.h"
#include "base/memory.h"
#include "bem/wave_error.h"
#include "comm/context.h"
#include "mesh/arrays.h"
#include "mesh/locate.h"

/* The natural logarithm of the most that a damped wave may grow or fade from the origin. */
static const double MAX_DAMPING = 100;
/* The waves that refinement goes by, at most. */
enum { MOST_GUIDES = 16 };

static hx_status check_boundary(const hx_boundary *b)
{
    const double size =
        hypot(b->admittance[0], b->admittance[1]) + hypot(b->velocity[0], b->velocity[1]);
    if (!isfinite(size) || b->admittance[0] < 0)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "an admittance or a velocity is not finite, or an admittance has a negative "
                       "real part: with n outward, one that absorbs has a positive one");
    if (!b->hard && size > 0)
        return hx_fail(HX_ERROR_ARGUMENT, "a soft surface has no admittance or velocity");
    return HX_OK;
}

static hx_status take_boundaries(hx_acoustics *job, const hx_boundary *rest, int64_t labels,
                                 const hx_boundary *labelled)
{
    HX_TRY(HX_NEW(job->boundaries, 1 + labels));
    for (int64_t b = 0; b <= labels; b++) {
        job->boundaries[b] = b && labelled ? labelled[b - 1] : rest ? *rest : (hx_boundary){0};
        HX_TRY(check_boundary(&job->boundaries[b]));
    }
    const mesh *surface = &job->base.surface;
    double area = 0;
    for (int64_t i = 0; i < surface->count; i++) {
        const vec3 place = triangle_centroid(&surface->triangles[i]);
        if (acoustics_boundary(job, i)->hard && !surface->pieces[surface->piece[i]].closed)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "a hard surface must be closed, but that at (%g, %g, %g) has the fluid "
                           "on both sides: close its holes, or give it a thickness",
                           place.x, place.y, place.z);
        area += hx_triangle_area(&surface->triangles[i]);
        job->center = vec3_step(job->center, hx_triangle_area(&surface->triangles[i]) / area,
                                vec3_sub(place, job->center));
    }
    return HX_OK;
}

hx_status acoustics_create(hx_context *context, hx_status status, mesh *surface,
                           const hx_boundary *rest, int64_t labels, const hx_boundary *labelled,
                           const hx_mesh_options *options, hx_acoustics **job)
{
    *job = NULL;
    status = comm_agree(context, status == HX_OK ? HX_NEW(*job, 1) : status);
    if (status == HX_OK) {
        (*job)->edges_per_wavelength = ACOUSTICS_EDGES_PER_WAVELENGTH;
        (*job)->base.surface = *surface;
        *surface = (mesh){0};
        status = job_begin(&(*job)->base, context, options);
    }
    if (status == HX_OK)
        status = hx_agree(
            context, (*job)->base.is_root ? take_boundaries(*job, rest, labels, labelled) : HX_OK);
    if (status != HX_OK)
        hx_acoustics_destroy(job);
    mesh_free(surface);
    return status;
}

hx_status hx_acoustics_create(hx_context *context, const hx_mesh *shape, const hx_boundary *rest,
                              const hx_boundary *groups, const hx_mesh_options *options,
                              hx_acoustics **job)
{
    HX_DEFAULT_FLOATS;
    if (job)
        *job = NULL;
    HX_TRY(job_check_handles(context, job));
    mesh surface = {0};
    const bool is_root = hx_context_rank(context) == 0;
    const hx_status status =
        is_root ? mesh_from_arrays(shape, (mesh_recipe){.division = MESH_BY_BODY}, &surface)
                : HX_OK;
    const int64_t labels = is_root && shape ? shape->group_count : 0;
    return acoustics_create(context, status, &surface, rest, labels, groups, options, job);
}

void hx_acoustics_destroy(hx_acoustics **job)
{
    hx_acoustics *j = job ? *job : NULL;
    if (!j)
        return;
    job_end(&j->base);
    free(j->waves);
    free(j->elements);
    free(j->drives);
    free(j->densities);
    free(j->boundaries);
    free(j);
    *job = NULL;
}

hx_status acoustics_check_wavenumber(hx_wavenumber k)
{
    const double size = hypot(k.real, k.imaginary);
    if (!(k.real >= 0 && k.imaginary >= 0 && size > 0 && isfinite(size)))
        return hx_fail(HX_ERROR_ARGUMENT,
                       "the wavenumber must not be zero, nor have a negative part: waves go as "
                       "exp(i k r), so damping is a positive imaginary part");
    return HX_OK;
}

hx_status acoustics_resolve(hx_acoustics *job, hx_wavenumber k)
{
    HX_TRY(acoustics_check_wavenumber(k));
    mesh *surface = &job->base.surface;
    const double size = hypot(k.real, k.imaginary);
    for (int64_t i = 0; i < surface->count; i++)
        if (k.imaginary * vec3_norm(triangle_centroid(&surface->triangles[i])) > MAX_DAMPING)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "the wave is damped by more than exp(%g) between the origin and the "
                           "mesh: center the mesh, or check the wavenumber",
                           MAX_DAMPING);
    const hx_status status = mesh_limit_edges(surface, 2 * M_PI / size / job->edges_per_wavelength);
    return status == HX_OK
               ? HX_OK
               : hx_fail(status, "for a wavelength of %.4g, %s; is that in the mesh's units?",
                         2 * M_PI / size, hx_error_message());
}

hx_status acoustics_normalize(const double vector[3], vec3 *unit)
{
    const double length = hypot(hypot(vector[0], vector[1]), vector[2]);
    if (!isnormal(length))
        return hx_fail(HX_ERROR_ARGUMENT, "%g,%g,%g is no direction", vector[0], vector[1],
                       vector[2]);
    *unit = (vec3){vector[0] / length, vector[1] / length, vector[2] / length};
    return HX_OK;
}

vec3 acoustics_axis(const hx_acoustics *job, int64_t wave)
{
    const vec3 vector = vec3_load(job->waves[wave].vector);
    const vec3 arm = vec3_sub(job->center, vector);
    if (job->waves[wave].kind == HX_PLANE_WAVE)
        return vector;
    return job->waves[wave].kind == HX_POINT_SOURCE && vec3_norm(arm) > 0
               ? vec3_scale(1 / vec3_norm(arm), arm)
               : (vec3){0, 0, 1};
}

static hx_status check_wave(const hx_acoustics *job, const locator *bodies, hx_wave *wave)
{
    vec3 v = vec3_load(wave->vector);
    if (wave->kind == HX_PLANE_WAVE) {
        HX_TRY(acoustics_normalize(wave->vector, &v));
        vec3_store(v, wave->vector);
        return HX_OK;
    }
    if (wave->kind == HX_POINT_SOURCE) {
        HX_TRY(job_check_points(1, wave->vector));
        return locator_touch(bodies, v) < 0 && !locator_encloses(bodies, v)
                   ? HX_OK
                   : hx_fail(HX_ERROR_ARGUMENT,
                             "the source at (%g, %g, %g) is within a body, or on its surface", v.x,
                             v.y, v.z);
    }
    if (wave->kind != HX_VIBRATION)
        return hx_fail(HX_ERROR_ARGUMENT, "%d is no kind of wave", (int)wave->kind);
    for (int64_t i = 0; i < job->base.surface.count; i++)
        if (acoustics_boundary(job, i)->velocity[0] != 0 ||
            acoustics_boundary(job, i)->velocity[1] != 0)
            return HX_OK;
    return hx_fail(HX_ERROR_ARGUMENT, "no surface that the fluid reaches has a velocity");
}

static hx_status take_waves(hx_acoustics *job, int64_t count, const hx_wave *waves)
{
    if (count < 1 || count > ACOUSTICS_MAX_WAVES || (job->base.is_root && !waves))
        return hx_fail(HX_ERROR_ARGUMENT, "there must be from 1 to %d waves", ACOUSTICS_MAX_WAVES);
    free(job->waves);
    HX_TRY(HX_NEW(job->waves, count));
    if (!job->base.is_root)
        return HX_OK;
    memcpy(job->waves, waves, (size_t)count * sizeof *waves);
    locator bodies;
    hx_status status = locator_build(&job->base.surface, &bodies);
    for (int64_t w = 0; w < count && status == HX_OK; w++)
        status = check_wave(job, &bodies, &job->waves[w]);
    locator_free(&bodies);
    return status == HX_OK ? acoustics_resolve(job, job->k) : status;
}

/* Leaves the densities on the root. */
static hx_status solve_waves(hx_acoustics *job, int64_t count, const hx_wave *waves)
{
    surface_job *base = &job->base;
    const int64_t rows = base->surface.count;
    free(job->densities);
    HX_TRY(comm_agree(base->context, HX_NEW(job->densities, rows * count)));
    HX_TRY(acoustics_add_driven(job, rows, job->elements, count, waves, job->densities));
    for (int64_t w = 0; w < count; w++)
        for (int64_t i = 0; i < rows; i++)
            job->densities[i + w * rows] = -job->densities[i + w * rows] -
                                           acoustics_incident(job->k, &waves[w], &job->elements[i]);
    return job_solve(base, (job_columns){HX_COMPLEX_DOUBLE, count}, job->densities);
}

static hx_status make_solver(hx_acoustics *job)
{
    surface_job *base = &job->base;
    const hx_kernel kernel = acoustic_kernel(&job->k);
    HX_TRY(job_begin_step(base));
    HX_TRY(hx_agree(base->context, base->is_root ? acoustics_make_elements(job) : HX_OK));
    return job_make_solver(base, &kernel, sizeof *job->elements, job->elements);
}

/* Into new memory at the pointer `all`, but on the root. */
static hx_status replicate(const surface_job *base, int64_t count, size_t size, void *all)
{
    void *rows = NULL;
    memcpy(&rows, all, sizeof rows);
    if (!base->is_root) {
        free(rows);
        rows = hx_alloc(count, size);
        memcpy(all, &rows, sizeof rows);
    }
    HX_TRY(comm_agree(base->context, rows ? HX_OK : HX_ERROR_MEMORY));
    return hx_broadcast(base->context, HX_BYTE, count * (int64_t)size, rows, 0);
}

/* Refinement goes by waves that are spread evenly over the list, and always by its last. */
static hx_status solve_to_accuracy(hx_acoustics *job, int64_t count)
{
    surface_job *base = &job->base;
    const int64_t guide_count = hx_min(count, MOST_GUIDES);
    hx_wave guides[MOST_GUIDES];
    for (int64_t g = 0; g < guide_count; g++)
        guides[g] = job->waves[g * (count - 1) / hx_max(1, guide_count - 1)];
    HX_TRY(make_solver(job));
    for (bool done = base->accuracy == 0; !done;) {
        HX_TRY(solve_waves(job, guide_count, guides));
        const hx_report solved = base->solved;
        HX_TRY(wave_adapt(job, guide_count, guides, &done));
        base->solved = solved;
        if (!done)
            HX_TRY(make_solver(job));
    }
    if (base->accuracy == 0 || guide_count < count)
        HX_TRY(solve_waves(job, count, job->waves));
    /* So that each amplitude is one sum, in one order. */
    const int64_t rows = base->report.triangles;
    HX_TRY(replicate(base, rows, sizeof *job->elements, &job->elements));
    HX_TRY(replicate(base, rows, sizeof *job->drives, &job->drives));
    return replicate(base, rows * count, sizeof *job->densities, &job->densities);
}

hx_status hx_acoustics_solve(hx_acoustics *job, hx_wavenumber wavenumber, int64_t count,
                             const hx_wave *waves, hx_mesh_report *report)
{
    HX_DEFAULT_FLOATS;
    HX_TRY(job_check_handles(job, job));
    hx_context *context = job->base.context;
    job->count = 0;
    job->k = wavenumber;
    HX_TRY(hx_broadcast(context, HX_BYTE, sizeof job->k, &job->k, 0));
    HX_TRY(hx_broadcast(context, HX_INT64, 1, &count, 0));
    HX_TRY(comm_agree(context, take_waves(job, count, waves)));
    HX_TRY(hx_broadcast(context, HX_BYTE, count * (int64_t)sizeof *waves, job->waves, 0));
    job_restart(&job->base);
    HX_TRY(solve_to_accuracy(job, count));
    job->count = count;
    if (report)
        *report = job->base.report;
    return HX_OK;
}
