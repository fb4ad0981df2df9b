/* What each triangle radiates, and what its row takes. */
#include <stdlib.h>

#include "base/memory.h"
#include "bem/acoustics.h"
#include "bem/probes.h"
#include "mesh/locate.h"

/* A deeper point's depth is the least of these parts: of its triangle's radius, of 1 / k, and of
 * the body's thickness there. */
static const double DEPTH_IN_RADII = 1.5;
static const double DEPTH_IN_RADIANS = 1;
static const double DEPTH_IN_THICKNESS = 0.45;
/* No body resonates below the ball of its volume, at k r = pi (Faber and Krahn). Below this k r it
 * needs no deeper points. */
static const double SAFE_RADIANS = 2.2;

const hx_boundary *acoustics_boundary(const hx_acoustics *job, int64_t triangle)
{
    return &job->boundaries[job->base.surface.tags[triangle].label - MESH_NO_LABEL];
}

/* It must stay within the body from every probe. */
static vec3 step_deeper(const hx_acoustics *job, const locator *bodies, int32_t i)
{
    const hx_triangle *t = &job->base.surface.triangles[i];
    const vec3 inward = vec3_scale(-1, facet_of(t).normal);
    double thickness = fmin(DEPTH_IN_RADII * triangle_radius(t),
                            DEPTH_IN_RADIANS / hypot(job->k.real, job->k.imaginary)) /
                       DEPTH_IN_THICKNESS;
    vec3 probes[PROBES_A_TRIANGLE];
    probes_on_triangle(t, -1, probes);
    for (int q = 0; q < PROBES_A_TRIANGLE; q++)
        (void)locator_shoot(bodies, probes[q], inward, i, &thickness);
    return vec3_scale(DEPTH_IN_THICKNESS * thickness, inward);
}

static void make_element(hx_acoustics *job, const locator *bodies, bool is_all_soft, int32_t i)
{
    const mesh *surface = &job->base.surface;
    const mesh_piece *body = &surface->pieces[surface->piece[i]];
    const hx_boundary *b = acoustics_boundary(job, i);
    wave_element *e = &job->elements[i];
    e->shape = surface->triangles[i];
    e->shape.dipole_length = body->closed ? hx_dipole_length(job->k, body->area) : 0;
    e->weights = sound_soft_weights(&e->shape);
    if (is_all_soft)
        return;
    const double complex ik = I * job->k.real - job->k.imaginary;
    const double complex single = b->hard ? ik * (b->admittance[0] + I * b->admittance[1]) : 1;
    e->weights = (layer_weights){{creal(single), cimag(single)}, {b->hard, 0}};
    e->behind = true;
    job->drives[i] = b->hard ? -ik * (b->velocity[0] + I * b->velocity[1]) : 0;
    if (cabs(ik) * cbrt(3 * body->volume / (4 * M_PI)) > SAFE_RADIANS)
        e->deeper = step_deeper(job, bodies, i);
}

hx_status acoustics_make_elements(hx_acoustics *job)
{
    const mesh *surface = &job->base.surface;
    free(job->elements);
    free(job->drives);
    job->drives = NULL;
    HX_TRY(HX_NEW(job->elements, surface->count));
    HX_TRY(HX_NEW(job->drives, surface->count));
    bool *is_hard = NULL; /* anywhere, of each piece */
    HX_TRY(HX_NEW(is_hard, surface->piece_count));
    for (int64_t i = 0; i < surface->count; i++)
        is_hard[surface->piece[i]] |= acoustics_boundary(job, i)->hard;
    locator bodies;
    const hx_status status = locator_build(surface, &bodies);
    for (int32_t i = 0; status == HX_OK && i < surface->count; i++)
        make_element(job, &bodies, !is_hard[surface->piece[i]], i);
    locator_free(&bodies);
    free(is_hard);
    return status;
}

static double complex incident_at(hx_wavenumber k, const hx_wave *wave, vec3 point)
{
    const double complex ik = I * k.real - k.imaginary;
    const vec3 vector = vec3_load(wave->vector);
    if (wave->kind == HX_PLANE_WAVE)
        return cexp(ik * vec3_dot(vector, point));
    const double r = vec3_norm(vec3_sub(point, vector));
    return wave->kind == HX_POINT_SOURCE ? cexp(ik * r) / r : 0;
}

double complex acoustics_incident(hx_wavenumber k, const hx_wave *wave, const wave_element *target)
{
    const vec3 point = triangle_centroid(&target->shape);
    const double complex share = ACOUSTIC_DEEP_SHARE.re + I * ACOUSTIC_DEEP_SHARE.im;
    const double complex value = incident_at(k, wave, point);
    return vec3_dot(target->deeper, target->deeper) > 0
               ? value - share * incident_at(k, wave, vec3_add(point, target->deeper))
               : value;
}

hx_status acoustics_add_driven(hx_acoustics *job, int64_t count, wave_element *targets,
                               int64_t wave_count, const hx_wave *waves, double complex *fields)
{
    bool vibrates = false;
    for (int64_t w = 0; w < wave_count; w++)
        vibrates = vibrates || waves[w].kind == HX_VIBRATION;
    if (!vibrates)
        return HX_OK;
    for (int64_t i = 0; i < count; i++)
        targets[i].driven = true;
    double complex *driven = NULL;
    const hx_status status =
        job_evaluate(&job->base, count, sizeof *targets, targets,
                     (job_columns){HX_COMPLEX_DOUBLE, 1}, job->drives, &driven);
    for (int64_t i = 0; i < count; i++) {
        targets[i].driven = false;
        for (int64_t w = 0; status == HX_OK && w < wave_count; w++)
            fields[i + w * count] += waves[w].kind == HX_VIBRATION ? driven[i] : 0;
    }
    free(driven);
    return status;
}
