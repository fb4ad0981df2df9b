#include "model/fit/climb.h"

#include <math.h>
#include <nlopt.h>
#include <string.h>

enum { MAX_EVALUATIONS = 600 };

typedef struct {
    fit_objective objective;
    nlopt_opt optimizer;
    hx_status status;
    fit_point *best;
    double worst;
} climb;

static double height_at(unsigned count, const double *x, double *gradient, void *data)
{
    (void)gradient;
    climb *c = data;
    fit_point point = {.value = -INFINITY};
    memcpy(point.x, x, count * sizeof *x);
    double distance = 0;
    for (unsigned i = 0; i < count; i++)
        distance += fabs(x[i] - c->best->x[i]);
    if (distance == 0)
        return c->best->value;
    if (!isnan(distance) && c->status == HX_OK)
        c->status = c->objective.evaluate(c->objective.data, &point);
    if (c->status != HX_OK)
        nlopt_force_stop(c->optimizer);
    /* The optimizer's quadratic model needs a finite value, and one that is not far off. */
    if (!isfinite(point.value))
        return c->worst - 1;
    c->worst = fmin(c->worst, point.value);
    *c->best = point.value > c->best->value ? point : *c->best;
    return point.value;
}

hx_status climb_hill(const fit_space *space, fit_objective objective, climb_steps steps,
                     fit_point *point)
{
    nlopt_result result = NLOPT_OUT_OF_MEMORY;
    climb c = {objective, nlopt_create(NLOPT_LN_BOBYQA, space->count), HX_OK, point, point->value};
    if (c.optimizer && nlopt_set_max_objective(c.optimizer, height_at, &c) > 0 &&
        nlopt_set_lower_bounds(c.optimizer, space->lower) > 0 &&
        nlopt_set_upper_bounds(c.optimizer, space->upper) > 0 &&
        nlopt_set_initial_step1(c.optimizer, steps.first) > 0 &&
        nlopt_set_xtol_abs1(c.optimizer, steps.last) > 0 &&
        nlopt_set_maxeval(c.optimizer, MAX_EVALUATIONS) > 0) {
        fit_point start = *point;
        for (int i = 0; i < space->count; i++) /* rounding may have left it just outside */
            start = space_with(space, start, i, start.x[i]);
        result = nlopt_optimize(c.optimizer, start.x, &start.value);
    }
    nlopt_destroy(c.optimizer);
    HX_TRY(c.status);
    if (result == NLOPT_MAXEVAL_REACHED || (result < 0 && result != NLOPT_ROUNDOFF_LIMITED))
        return hx_fail(HX_ERROR_ACCURACY, "the fit did not converge (%s)",
                       nlopt_result_to_string(result));
    return HX_OK;
}
