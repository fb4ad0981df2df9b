/* A fit from end to end: the root's search, its standard errors, and the final solve. */
#include <math.h>
#include <stdlib.h>

#include "base/floats.h"
#include "model/checks.h"
#include "model/condition.h"
#include "model/fit/summit.h"
#include "model/regress.h"

enum { MOST_DOUBLINGS = 4 };
static const double ON_BOUND = 1e-3;

/* What the root tells the others. Errors are relative, but for the angle's in radians. */
typedef struct {
    double x[FIT_MAX_VARIABLES], errors[FIT_MAX_VARIABLES];
    double scale_error, evaluations;
} outcome;

typedef struct {
    const fit_space *space;
    int variable; /* -1 for the scale */
} quantity;

static double quantity_at(const void *data, const fit_point *point)
{
    const quantity *q = data;
    if (q->variable >= 0 && q->variable != q->space->nugget)
        return point->x[q->variable];
    const hx_builtin k = space_covariance(q->space, point->x).kernel;
    return log(point->scale * (q->variable < 0 ? k.variance : k.nugget));
}

/* That of the best scale's logarithm, given the variables. */
static double scale_variance(const hx_model *m)
{
    return 2 / regress_freedom(m, m->total);
}

static double error_of(const fit_stencil *s, int variable)
{
    const fit_space *space = s->space;
    if (variable >= 0 && s->frame.is_pinned[variable])
        return NAN;
    const bool holds_scale = space->is_scaled && (variable < 0 || variable == space->nugget);
    return sqrt(newton_variance(s, quantity_at, &(quantity){space, variable}) +
                (holds_scale ? scale_variance(space->model) : 0));
}

static hx_status lead(exact_search *search, outcome *o)
{
    fit_point top = {0};
    fit_stencil stencil;
    const hx_status status = summit_find(search, &top, &stencil);
    const hx_status ending = exact_dismiss(search);
    HX_TRY(status);
    for (int i = 0; i < search->space.count; i++) {
        o->x[i] = top.x[i];
        o->errors[i] = error_of(&stencil, i);
    }
    o->scale_error = error_of(&stencil, -1);
    o->evaluations = search->evaluations;
    return ending;
}

/* Noise-free data draw the nugget down until the tolerance is barely in reach, and rounding may
 * then put it out of reach at the best point. The result is then the next nugget that can be
 * checked. */
static hx_status conclude(hx_model *m, const fit_space *space, const outcome *o)
{
    m->covariance = space_covariance(space, o->x);
    m->is_concluded = false;
    if (space->angle >= 0)
        m->covariance.angle = remainder(m->covariance.angle, 180);
    const double best_nugget = m->covariance.kernel.nugget;
    hx_status status = condition_finally(m);
    for (int i = 0; i < MOST_DOUBLINGS && status == HX_ERROR_ACCURACY && space->nugget >= 0; i++) {
        m->covariance.kernel.nugget *= 2;
        status = condition_finally(m);
    }
    HX_TRY(status);
    m->scale = space->is_scaled ? m->misfit / regress_freedom(m, m->total) : 1;
    m->fit = (hx_model_summary){.fitted = space->fitted,
                                .evaluations = (int)o->evaluations,
                                .best_nugget = m->scale * best_nugget};
    return HX_OK;
}

static void describe(hx_model *m, const fit_space *space, const outcome *o)
{
    const hx_builtin k = condition_scaled(m->covariance, m->scale).kernel;
    hx_builtin *errors = &m->fit.errors.kernel;
    errors->family = k.family;
    errors->length = space->lengths > 0 ? k.length * o->errors[0] : 0;
    for (int axis = 0; axis < space->lengths && space->lengths > 1; axis++)
        errors->lengths[axis] = k.lengths[axis] * o->errors[axis];
    errors->variance = space->variance >= 0 ? k.variance * o->errors[space->variance]
                       : space->is_scaled   ? k.variance * o->scale_error
                                            : 0;
    errors->nugget = space->nugget >= 0 ? k.nugget * o->errors[space->nugget] : 0;
    errors->smoothness = space->smoothness >= 0 ? k.smoothness * o->errors[space->smoothness] : 0;
    m->fit.errors.angle = space->angle >= 0 ? o->errors[space->angle] * 180 / M_PI : 0;
    for (int i = 0; i < space->count; i++) {
        m->fit.at_least |= o->x[i] < space->lower[i] + ON_BOUND ? space->parameters[i] : 0;
        m->fit.at_most |= o->x[i] > space->upper[i] - ON_BOUND ? space->parameters[i] : 0;
    }
}

static hx_status search(exact_search *s, outcome *o)
{
    hx_context *context = s->model->context;
    hx_status status = curve_collect(&s->space, &s->curve);
    if (status == HX_OK)
        status = hx_agree(context, hx_context_rank(context) == 0 ? lead(s, o) : exact_follow(s));
    free(s->curve.rows);
    HX_TRY(status);
    return hx_broadcast(context, HX_BYTE, sizeof *o, o, 0);
}

static hx_status fit(hx_model *m, const hx_fit_options *options)
{
    exact_search s = {m, options, .best.value = -INFINITY};
    outcome o = {.scale_error = sqrt(scale_variance(m))};
    HX_TRY(space_define(m, options, &s.space));
    if (s.space.count > 0)
        HX_TRY(search(&s, &o));
    HX_TRY(conclude(m, &s.space, &o));
    describe(m, &s.space, &o);
    return HX_OK;
}

hx_status hx_model_fit(hx_model *model, const hx_fit_options *options)
{
    HX_DEFAULT_FLOATS;
    HX_TRY(check_call(model, "a fit", NEEDS_PROCESS | NEEDS_ONE_OUTPUT, true));
    const hx_fit_options chosen = options ? *options : (hx_fit_options){0};
    HX_TRY(check_same(model->context, "the fit's options", 3,
                      (double[]){chosen.fixed, chosen.anisotropic, chosen.rotated}));
    const hx_covariance before = model->covariance;
    const hx_status status = fit(model, &chosen);
    if (status != HX_OK) {
        model->covariance = before;
        model->is_concluded = false;
    }
    return status;
}
