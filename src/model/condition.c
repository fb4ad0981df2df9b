#include "model/condition.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "kernel/matern.h"
#include "model/regress.h"

/* The likelihood's relative error is about tolerance / sqrt(n). For eight digits, the final solve
 * of a small model aims at this times sqrt(n). */
static const double FINAL_TOLERANCE = 1e-9, USUAL_TOLERANCE = 1e-6;
enum { MOST_SITES_TO_AIM = 50000 };

/* Times sqrt(n) and the diagonal: what keeps a spline's rounded matrix definite. */
static const double SHIFT = 4 * DBL_EPSILON;

/* A tree compresses poorly once the lengths' ratios have drifted by more than this. */
static const double MOST_DRIFT = 2;

/* A form's error is absolute, but of the second order in what its sweep leaves out. So units of
 * this size give each form about the tolerance as its relative error, and larger ones only cost. */
double condition_unit(const hx_model *m, const double *noise, int64_t site)
{
    const double size = 0.1, least_noise = 0.01, variance = condition_variance(m);
    const double own = m->covariance.kernel.nugget + (noise ? noise[site] : 0);
    return size * sqrt(variance + own) * sqrt(least_noise * variance + own);
}

static void fill_units(const hx_model *m, const hx_points *rows, const hx_points *columns,
                       double *block)
{
    for (int64_t j = 0; j < columns->count; j++)
        for (int64_t i = 0; i < rows->count; i++)
            block[j * rows->count + i] = rows->index[i] - m->total == columns->index[j]
                                             ? condition_unit(m, rows->payloads, i)
                                             : 0;
}

static int fill_block(void *data, const hx_points *rows, const hx_points *columns, void *block)
{
    const hx_model *m = data;
    const int kind = rows->count > 0 && rows->index[0] >= m->total ? m->rows : ROWS_OF_VALUES;
    if (kind == ROWS_OF_VALUES)
        return model_is_spline(m) ? profile_fill(&m->radial.value, rows, columns, block)
                                  : m->builtin.entries(m->builtin.data, rows, columns, block);
    if (kind != ROWS_OF_UNITS)
        return radial_fill_slopes(&m->radial, kind, rows, columns, block);
    fill_units(m, rows, columns, block);
    return 0;
}

static hx_status describe_kernel(hx_model *m, hx_kernel *kernel)
{
    if (model_is_spline(m)) {
        const hx_model_settings *s = &m->settings;
        m->radial =
            radial_kernel_of(s->spline, s->epsilon > 0 ? s->epsilon : 1,
                             hypot(hypot(m->sides[0], m->sides[1]), m->sides[2]), m->is_definite);
        m->radial.value.diagonal[0] += m->covariance.kernel.nugget;
        m->radial.value.point_noise = m->covariance.kernel.point_noise;
        *kernel = (hx_kernel){.symmetry = m->is_definite ? HX_POSITIVE_DEFINITE : HX_SYMMETRIC,
                              .thread_safe = true,
                              .smooth = true};
    } else {
        HX_TRY(hx_builtin_kernel(&m->covariance.kernel, &m->builtin));
        *kernel = m->builtin;
    }
    kernel->entries = fill_block;
    kernel->data = m;
    return HX_OK;
}

static double length_along(const hx_builtin *kernel, int axis)
{
    const double length = kernel->length > 0 ? kernel->length : 1;
    return kernel->lengths[axis] > 0 ? kernel->lengths[axis] : length;
}

static bool suits_solver(const hx_model *m, double tolerance)
{
    double least = INFINITY, most = 0;
    for (int axis = 0; axis < m->sites.dimension; axis++) {
        const double change =
            length_along(&m->covariance.kernel, axis) / length_along(&m->planted.kernel, axis);
        least = fmin(least, change);
        most = fmax(most, change);
    }
    return m->solver && tolerance == m->planted_tolerance &&
           m->covariance.angle == m->planted.angle && most <= MOST_DRIFT * least;
}

void condition_add_work(hx_report *sum, const hx_report *part)
{
    if (!part)
        return;
    sum->factorizations += part->factorizations;
    for (int phase = 0; phase < HX_PHASE_COUNT; phase++) {
        sum->phases[phase].seconds += part->phases[phase].seconds;
        sum->phases[phase].communication_seconds += part->phases[phase].communication_seconds;
        sum->phases[phase].flops += part->phases[phase].flops;
    }
}

static hx_status plant(hx_model *m, const hx_kernel *kernel, double tolerance)
{
    condition_add_work(&m->retired, hx_solver_report(m->solver));
    hx_solver_destroy(&m->solver);
    m->planted = m->covariance;
    hx_options options = m->options;
    options.tolerance = m->planted_tolerance = tolerance;
    const hx_cloud cloud = sites_cloud(&m->sites, m->covariance.angle);
    return hx_solver_create(m->context, &cloud, kernel, &options, &m->solver);
}

hx_status condition_on(hx_model *m, const hx_covariance *covariance, double tolerance)
{
    hx_kernel kernel;
    m->is_concluded = false;
    m->covariance = *covariance;
    HX_TRY(describe_kernel(m, &kernel));
    HX_TRY(suits_solver(m, tolerance) ? hx_solver_set_kernel(m->solver, &kernel)
                                      : plant(m, &kernel, tolerance));
    if (!model_is_spline(m))
        HX_TRY(hx_logdet(m->solver, &m->logdet, NULL));
    if (m->outputs > 0)
        HX_TRY(hx_solve(m->solver, HX_PLAIN, m->basis.terms + m->outputs, m->known, m->solved));
    m->residual = hx_solver_report(m->solver)->residual;
    m->iterations = hx_solver_report(m->solver)->iterations;
    if (model_is_spline(m)) /* it needs its factorization no more */
        HX_TRY(hx_solver_set_kernel(m->solver, &kernel));
    return regress_outputs(m);
}

static hx_status condition_tightly(hx_model *m)
{
    const hx_covariance covariance = m->covariance;
    hx_status status = HX_ERROR_ACCURACY;
    if (m->options.tolerance == 0 && m->outputs > 0 && m->total <= MOST_SITES_TO_AIM)
        status = condition_on(m, &covariance, FINAL_TOLERANCE * sqrt((double)m->total));
    return status == HX_ERROR_ACCURACY ? condition_on(m, &covariance, m->options.tolerance)
                                       : status;
}

/* Smoothing of the size of the entries' rounding changes the residual by its product with the
 * weights. The result stands if the sum of the two is within the tolerance. */
static hx_status condition_with_shift(hx_model *m)
{
    const double shift = SHIFT * sqrt((double)m->total) * m->radial.value.diagonal[0];
    const double nugget = m->covariance.kernel.nugget;
    m->covariance.kernel.nugget += shift;
    const hx_status status = condition_tightly(m);
    m->covariance.kernel.nugget = nugget;
    HX_TRY(status);
    double gain = 0;
    HX_TRY(regress_largest_gain(m, &gain));
    m->residual += shift * gain;
    const double tolerance = m->options.tolerance > 0 ? m->options.tolerance : USUAL_TOLERANCE;
    return m->residual <= tolerance ? HX_OK : HX_ERROR_ACCURACY;
}

/* Its matrix may be singular to working precision, and smooth values still have a spline that
 * passes the check. The last resort is the plain kernel, whose entries round less, with pivoting.
 */
static hx_status condition_spline(hx_model *m)
{
    m->is_definite = m->settings.degree >= hx_spline_least_degree(m->settings.spline);
    hx_status status = condition_tightly(m);
    if (m->is_definite && status == HX_ERROR_INDEFINITE)
        status = condition_with_shift(m);
    if (m->is_definite && (status == HX_ERROR_INDEFINITE || status == HX_ERROR_ACCURACY)) {
        m->is_definite = false;
        status = condition_tightly(m);
    }
    if (status == HX_ERROR_SINGULAR || status == HX_ERROR_ACCURACY)
        hx_set_message("%s; some smoothing%s would help", hx_error_message(),
                       hx_spline_needs_epsilon(m->settings.spline) ? " or a larger epsilon" : "");
    return status;
}

hx_status condition_finally(hx_model *m)
{
    if (!m->is_concluded)
        HX_TRY(model_is_spline(m) ? condition_spline(m) : condition_tightly(m));
    m->is_concluded = true;
    return HX_OK;
}

double condition_variance(const hx_model *m)
{
    return m->covariance.kernel.variance > 0 ? m->covariance.kernel.variance : 1;
}

hx_covariance condition_scaled(hx_covariance covariance, double scale)
{
    hx_builtin *kernel = &covariance.kernel;
    kernel->variance = (kernel->variance > 0 ? kernel->variance : 1) * scale;
    kernel->nugget *= scale;
    kernel->smoothness = kernel->family == HX_MATERN && kernel->smoothness == 0
                             ? MATERN_DEFAULT_SMOOTHNESS
                             : kernel->smoothness;
    return covariance;
}
