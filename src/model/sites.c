#include "model/sites.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/state.h"

static const double EARTH_RADIUS_KM = 6371.0088; /* the mean radius of WGS 84 */
static const double DEGREE = M_PI / 180;

static bool are_finite(int count, const double *values, int64_t row)
{
    for (int j = 0; j < count; j++)
        if (!isfinite(values[row * count + j]))
            return false;
    return true;
}

static const char *fault_in_site(const hx_model *m, const hx_sites *given, bool has_noise,
                                 int64_t i)
{
    const double *x = given->coordinates + i * given->dimension;
    if (!are_finite(given->dimension, given->coordinates, i))
        return "a coordinate that is not finite";
    if (m->settings.on_sphere && (fabs(x[0]) > 360 || fabs(x[1]) > 90))
        return "no longitude and latitude in degrees, in that order";
    if (!are_finite(m->settings.covariates, given->covariates, i))
        return "a covariate that is not finite";
    if (has_noise && !(given->noise[i] >= 0 && isfinite(given->noise[i])))
        return "a noise or smoothing that is negative or not finite";
    return NULL;
}

static hx_status check(const hx_model *m, const hx_sites *given, bool are_targets)
{
    const char *name = are_targets ? "target" : "site";
    const bool has_noise = m->settings.covariance.kernel.point_noise && !are_targets;
    if (!given || given->count < 0)
        return hx_fail(HX_ERROR_ARGUMENT, "the %ss are NULL, or their count is negative", name);
    if (given->dimension != m->dimension)
        return hx_fail(HX_ERROR_ARGUMENT, "the targets have %d coordinate(s), but the sites %d",
                       given->dimension, m->dimension);
    if (given->count > 0 && (!given->coordinates || (has_noise && !given->noise) ||
                             (m->settings.covariates && !given->covariates)))
        return hx_fail(HX_ERROR_ARGUMENT, "the %ss lack coordinates, covariates or noise", name);
    if (given->noise && !has_noise && !are_targets)
        return hx_fail(HX_ERROR_ARGUMENT, "the sites have noise, but point_noise is not set");
    for (int64_t i = 0; i < given->count; i++) {
        const char *fault = fault_in_site(m, given, has_noise, i);
        if (fault)
            return hx_fail(HX_ERROR_ARGUMENT, "%s %" PRId64 " of rank %d has %s", name, i,
                           hx_context_rank(m->context), fault);
    }
    return HX_OK;
}

/* On the sphere, distances are chords, for which every covariance stays positive definite. */
static void place_on_sphere(const double *degrees, double *point)
{
    const double longitude = degrees[0] * DEGREE, latitude = degrees[1] * DEGREE;
    point[0] = EARTH_RADIUS_KM * cos(latitude) * cos(longitude);
    point[1] = EARTH_RADIUS_KM * cos(latitude) * sin(longitude);
    point[2] = EARTH_RADIUS_KM * sin(latitude);
}

static hx_status copy(const hx_model *m, const hx_sites *given, bool are_targets, site_set *s)
{
    HX_TRY(check(m, given, are_targets));
    const int64_t n = s->count = given->count;
    s->dimension = m->settings.on_sphere ? 3 : m->dimension;
    HX_TRY(HX_NEW(s->points, n * s->dimension));
    HX_TRY(HX_NEW(s->turned, n * s->dimension));
    for (int64_t i = 0; i < n && m->settings.on_sphere; i++)
        place_on_sphere(given->coordinates + 2 * i, s->points + 3 * i);
    if (n > 0 && !m->settings.on_sphere)
        memcpy(s->points, given->coordinates, n * s->dimension * sizeof *s->points);
    if (m->settings.covariance.kernel.point_noise) {
        HX_TRY(HX_NEW(s->noise, n));
        for (int64_t i = 0; i < n && !are_targets; i++)
            s->noise[i] = given->noise[i];
    }
    if (are_targets) {
        HX_TRY(HX_NEW(s->columns, n * m->basis.terms));
        trend_fill(&m->basis, n, s->points, given->covariates, s->columns);
    }
    return HX_OK;
}

hx_status sites_create(const hx_model *m, const hx_sites *given, bool are_targets, site_set *s)
{
    *s = (site_set){0};
    return hx_agree(m->context, copy(m, given, are_targets, s));
}

void sites_free(site_set *s)
{
    free(s->points);
    free(s->turned);
    free(s->noise);
    free(s->columns);
}

void sites_turn(double angle, int64_t count, int stride, double *x, double *y)
{
    const double cosine = cos(angle * DEGREE), sine = sin(angle * DEGREE);
    for (int64_t i = 0; i < count * stride; i += stride) {
        const double along = cosine * x[i] + sine * y[i];
        y[i] = cosine * y[i] - sine * x[i];
        x[i] = along;
    }
}

hx_cloud sites_cloud(const site_set *s, double angle)
{
    const bool is_turned = angle != 0 && s->count > 0;
    if (is_turned) {
        memcpy(s->turned, s->points, s->count * s->dimension * sizeof *s->points);
        sites_turn(angle, s->count, s->dimension, s->turned, s->turned + 1);
    }
    return (hx_cloud){s->count, s->dimension, is_turned ? s->turned : s->points,
                      .payloads = s->noise, .payload_size = s->noise ? sizeof *s->noise : 0};
}
