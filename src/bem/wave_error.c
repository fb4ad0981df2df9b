/* The far field's error is the residual, weighed by the flux of the wave that comes back the other
 * way. The residual's mean over each triangle is a right-hand side like any other, and what its
 * solution radiates is that part of the error. The rest is bounded by its energy: the static one on
 * a single layer, and that over the body's size on a hard surface. On a combined layer it is mostly
 * the ripple of the steps, which radiates little. */
#include "bem/wave_error.h"

#include <stdlib.h>

#include "base/memory.h"
#include "bem/probes.h"
#include "comm/context.h"
#include "mesh/cut.h"
#include "mesh/locate.h"

/* On the two parts: the least that spheres, spheroids, boxes and plates need, with a margin. The
 * wave that comes back is singular at an edge, where the probes see less of it. */
typedef struct {
    double mean, energy;
} factors;
static const factors COMBINED = {5.5, 0};
static const factors SHEET = {5.5, 2};
static const factors SOFT_PATCH = {4, 2};
static const factors HARD_EDGE = {4, 2.5};
static const factors HARD_FACE = {1.2, 0.9};
/* What of that energy counts in the share of a combined layer's triangle. */
static const double RIPPLE = 0.05;
/* Besides straight on and straight back. */
enum { VIEWS = 96 };

/* The arrays are the root's. */
typedef struct {
    hx_acoustics *job;
    int64_t rows, count;
    const hx_wave *waves;
    factors *factors; /* of each triangle */
    wave_element *probes;
    double complex *residuals;   /* the total field that each probe's row takes */
    double complex *corrections; /* the densities that radiate their weighted means */
    mesh_estimate estimate;
} review;

static const double complex *residuals_of(const review *r, int64_t triangle, int64_t wave)
{
    return r->residuals + PROBES_A_TRIANGLE * (triangle + wave * r->rows);
}

static double complex mean_of(const double complex *r)
{
    return (r[0] + r[1] + r[2] + r[3]) / PROBES_A_TRIANGLE;
}

static double square(double complex z)
{
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

static hx_status choose_factors(review *r)
{
    HX_TRY(HX_NEW(r->factors, r->rows));
    if (!r->rows)
        return HX_OK;
    locator bodies;
    const hx_status status = locator_build(&r->job->base.surface, &bodies);
    for (int32_t t = 0; status == HX_OK && t < r->rows; t++) {
        const wave_element *e = &r->job->elements[t];
        if (acoustics_boundary(r->job, t)->hard)
            r->factors[t] = locator_is_near_edge(&bodies, t) ? HARD_EDGE : HARD_FACE;
        else
            r->factors[t] = e->behind ? SOFT_PATCH : e->shape.dipole_length > 0 ? COMBINED : SHEET;
    }
    locator_free(&bodies);
    return status;
}

/* A probe's shape is a segment, whose reach just holds its deeper point. */
static hx_status place_probes(review *r)
{
    HX_TRY(choose_factors(r));
    HX_TRY(HX_NEW(r->probes, PROBES_A_TRIANGLE * r->rows));
    HX_TRY(HX_NEW(r->corrections, r->rows * r->count));
    for (int64_t t = 0; t < r->rows; t++) {
        const wave_element *e = &r->job->elements[t];
        const vec3 half = vec3_scale(1 / MOMENTS_REACH, e->deeper);
        vec3 p[PROBES_A_TRIANGLE];
        probes_on_triangle(&e->shape, e->behind ? -1 : e->shape.dipole_length > 0, p);
        for (int q = 0; q < PROBES_A_TRIANGLE; q++)
            r->probes[PROBES_A_TRIANGLE * t + q] = (wave_element){
                .shape = triangle_of(p[q], vec3_sub(p[q], half), vec3_add(p[q], half)),
                .deeper = e->deeper};
    }
    return HX_OK;
}

static hx_status find_corrections(review *r)
{
    hx_acoustics *job = r->job;
    const job_columns columns = {HX_COMPLEX_DOUBLE, r->count};
    const int64_t probes = PROBES_A_TRIANGLE * r->rows;
    HX_TRY(comm_agree(job->base.context, place_probes(r)));
    HX_TRY(job_evaluate(&job->base, probes, sizeof *r->probes, r->probes, columns, job->densities,
                        &r->residuals));
    HX_TRY(acoustics_add_driven(job, probes, r->probes, r->count, r->waves, r->residuals));
    for (int64_t w = 0; w < r->count; w++) {
        for (int64_t p = 0; p < probes; p++)
            r->residuals[p + w * probes] += acoustics_incident(job->k, &r->waves[w], &r->probes[p]);
        for (int64_t t = 0; t < r->rows; t++)
            r->corrections[t + w * r->rows] = r->factors[t].mean * mean_of(residuals_of(r, t, w));
    }
    return job_solve(&job->base, columns, r->corrections);
}

/* Over a Fibonacci spiral. */
static double largest_amplitude(const review *r, const double complex *densities, int64_t wave,
                                bool driven)
{
    const bool is_plane = r->waves[wave].kind == HX_PLANE_WAVE;
    const vec3 d = is_plane ? vec3_load(r->waves[wave].vector) : (vec3){0, 0, 1};
    double largest = 0;
    for (int i = -2; i < VIEWS; i++) {
        const double z = (2 * i + 1.0) / VIEWS - 1;
        const double angle = i * M_PI * (3 - sqrt(5));
        const vec3 view =
            i < 0 ? vec3_scale(2 * i + 3, d)
                  : (vec3){sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z};
        largest = fmax(largest,
                       cabs(acoustics_amplitude(r->job, densities + wave * r->rows, driven, view)));
    }
    return largest;
}

/* How strong a wave is on the surface, beside the plane wave that comes back. */
static double strength_of(const review *r, int64_t wave)
{
    const hx_acoustics *job = r->job;
    if (r->waves[wave].kind == HX_PLANE_WAVE)
        return 1;
    double sums[2] = {0, 0};
    for (int64_t t = 0; t < r->rows; t++) {
        const wave_element surface = {.shape = job->elements[t].shape};
        const double area = hx_triangle_area(&surface.shape);
        sums[0] += area * square(r->waves[wave].kind == HX_VIBRATION
                                     ? job->drives[t] * surface.shape.dipole_length
                                     : acoustics_incident(job->k, &r->waves[wave], &surface));
        sums[1] += area;
    }
    return sqrt(sums[0] / sums[1]);
}

/* Adds to a triangle's share, and returns the second part of its error. */
static double add_share(const review *v, int64_t t, const double complex *r, double weight)
{
    const wave_element *e = &v->job->elements[t];
    const mesh *surface = &v->job->base.surface;
    const bool is_hard = acoustics_boundary(v->job, t)->hard;
    const facet f = facet_of(&e->shape);
    const double radius = triangle_radius(&e->shape);
    const double stiffness = sqrt(4 * M_PI / surface->pieces[surface->piece[t]].area) +
                             hypot(e->weights.single.re, e->weights.single.im);
    const double size = weight * (is_hard ? fmin(radius, f.area * stiffness) : radius);
    error_share *share = &v->estimate.shares[t];
    double energy = 0;
    for (int q = 0; q < PROBES_A_TRIANGLE; q++)
        energy += size * square(r[q] - mean_of(r));
    for (int c = 0; c < 3; c++)
        share->along[c] += size * square(r[c] - r[(c + 1) % 3]) /
                           (is_hard ? 1 : log(2 + f.length[c] * f.length[c] / f.area));
    const double part = v->factors[t].energy * energy;
    const double mean = PROBES_A_TRIANGLE * square(mean_of(r));
    if (is_hard)
        share->share +=
            part + v->factors[t].mean * weight * f.area / radius * sqrt(mean * energy / size);
    else
        share->share += (v->factors[t].energy > 0 ? 1 : RIPPLE) * energy + size * mean;
    return part;
}

static hx_status estimate_far_field(review *r)
{
    const hx_acoustics *job = r->job;
    HX_TRY(HX_NEW(r->estimate.shares, r->rows));
    for (int64_t w = 0; w < r->count; w++) {
        const double largest =
            largest_amplitude(r, job->densities, w, r->waves[w].kind == HX_VIBRATION);
        const double weight = 1 / (4 * M_PI * largest * strength_of(r, w));
        double error = largest_amplitude(r, r->corrections, w, false) / largest;
        for (int64_t t = 0; t < r->rows; t++)
            error += add_share(r, t, residuals_of(r, t, w), weight);
        r->estimate.error = error <= r->estimate.error ? r->estimate.error : error;
    }
    return HX_OK;
}

hx_status wave_adapt(hx_acoustics *job, int64_t count, const hx_wave *waves, bool *done)
{
    review r = {.job = job, .rows = job->base.surface.count, .count = count, .waves = waves};
    hx_status status = find_corrections(&r);
    if (status == HX_OK && job->base.is_root)
        status = estimate_far_field(&r);
    status = job_adapt(&job->base, status, &r.estimate, done);
    free(r.factors);
    free(r.probes);
    free(r.residuals);
    free(r.corrections);
    free(r.estimate.shares);
    return status;
}
