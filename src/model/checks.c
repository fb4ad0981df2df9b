#include "model/checks.h"

#include <math.h>

#include "base/hash.h"
#include "kernel/vector_math.h"

hx_status check_same(hx_context *context, const char *what, int count, const double *values)
{
    uint64_t hash = 0;
    for (int i = 0; i < count; i++)
        hash = hx_hash(hash ^ vector_bits(values[i] + 0.0));
    int64_t bounds[] = {(int64_t)(hash >> 1), -(int64_t)(hash >> 1)};
    HX_TRY(hx_allreduce(context, HX_INT64, HX_MAX, 2, bounds));
    return bounds[0] == -bounds[1] ? HX_OK
                                   : hx_fail(HX_ERROR_ARGUMENT, "the ranks disagree on %s", what);
}

static bool has_any(const double values[3])
{
    return values[0] != 0 || values[1] != 0 || values[2] != 0;
}

static const char *fault_in_spline(const hx_model_settings *s, int outputs)
{
    const hx_builtin *k = &s->covariance.kernel;
    if (!hx_spline_name(s->spline))
        return "there is no such spline";
    if (!(s->epsilon >= 0 && isfinite(s->epsilon)))
        return "epsilon must be positive and finite";
    if (s->epsilon == 0 && hx_spline_needs_epsilon(s->spline))
        return "this kernel needs an epsilon, the inverse of its width";
    if (!(k->nugget >= 0 && isfinite(k->nugget)))
        return "the smoothing must be finite and not negative";
    if (k->length != 0 || has_any(k->lengths) || has_any(k->periods) || k->variance != 0 ||
        k->smoothness != 0 || s->covariance.angle != 0)
        return "a spline takes nothing of a covariance but the nugget and the points' noise";
    return outputs == 0 ? "a spline needs values" : NULL;
}

static const char *fault_in_process(const hx_model_settings *s, int dimension)
{
    const hx_builtin *k = &s->covariance.kernel;
    if (!hx_family_is_covariance(k->family))
        return "the kernel must be a covariance: exponential, matern32, matern52, matern or "
               "gaussian";
    if (!isfinite(s->covariance.angle))
        return "the angle must be finite";
    if (s->covariance.angle != 0 && (dimension < 2 || has_any(k->periods)))
        return "an angle needs two or three coordinates, and no periods";
    if (s->on_sphere && (s->covariance.angle != 0 || has_any(k->lengths) || has_any(k->periods)))
        return "on the sphere, a kernel has one length, no angle and no periods";
    return NULL;
}

static const char *fault_in(const hx_model_settings *s, int dimension, int outputs)
{
    if (outputs < 0 || s->covariates < 0 || s->degree < -1 || !isfinite(s->mean))
        return "a count is negative, the degree is below -1, or the mean is not finite";
    if (outputs == 0 && s->covariates > 0)
        return "covariates need values";
    if (s->on_sphere && dimension != 2)
        return "the sphere takes two coordinates, longitude and latitude";
    return s->spline == HX_SPLINE_NONE ? fault_in_process(s, dimension)
                                       : fault_in_spline(s, outputs);
}

static hx_status check_here(const hx_model_settings *s, int dimension, int outputs)
{
    if (dimension < 1 || dimension > 3)
        return hx_fail(HX_ERROR_ARGUMENT, "points have 1, 2 or 3 coordinates, not %d", dimension);
    const char *fault = fault_in(s, dimension, outputs);
    if (fault)
        return hx_fail(HX_ERROR_ARGUMENT, "%s", fault);
    return s->spline == HX_SPLINE_NONE ? hx_builtin_kernel(&s->covariance.kernel, &(hx_kernel){0})
                                       : HX_OK;
}

hx_status check_settings(hx_context *context, const hx_model_settings *s, int dimension,
                         int outputs)
{
    HX_TRY(hx_agree(context, check_here(s, dimension, outputs)));
    const hx_builtin *k = &s->covariance.kernel;
    const double values[] = {dimension,     outputs,       k->family,      k->length,
                             k->lengths[0], k->lengths[1], k->lengths[2],  k->variance,
                             k->nugget,     k->smoothness, k->point_noise, s->covariance.angle,
                             s->spline,     s->epsilon,    s->mean,        s->degree,
                             s->covariates, s->on_sphere,  s->restricted};
    return check_same(context, "the model's settings", sizeof values / sizeof *values, values);
}

bool has_no_sites(const hx_model *m)
{
    return !m || m->sites.count == 0;
}

hx_status check_call(const hx_model *m, const char *what, int needs, bool has_room)
{
    if (!m)
        return hx_fail(HX_ERROR_ARGUMENT, "the model is NULL");
    const char *lack = (needs & NEEDS_PROCESS) && model_is_spline(m)     ? "a Gaussian process"
                       : (needs & NEEDS_SPLINE) && !model_is_spline(m)   ? "a spline"
                       : (needs & NEEDS_SPLINE) && m->settings.on_sphere ? "plain coordinates"
                       : (needs & NEEDS_VALUES) && m->outputs == 0       ? "values"
                       : (needs & NEEDS_ONE_OUTPUT) && m->outputs != 1   ? "one column of values"
                       : !has_room                                       ? "a place for the results"
                                                                         : NULL;
    return hx_agree(m->context,
                    lack ? hx_fail(HX_ERROR_ARGUMENT, "%s needs %s", what, lack) : HX_OK);
}
