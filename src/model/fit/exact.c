#include "model/fit/exact.h"

#include <math.h>

#include "model/condition.h"
#include "model/fit/kalman.h"

/* A tolerance t leaves an error of at most about NOISE t sqrt(n) in the log-likelihood. More rows
 * make a rounder hill, on which wider differences bear a larger error. */
static const double NOISE = 0.2, MOST_NOISE = 0.03, TOLERANCE_A_ROW = 5e-9, LEAST_TOLERANCE = 1e-6;

static double tolerance_of(const hx_model *m)
{
    const double n = (double)m->total;
    const double loose =
        fmax(fmin(TOLERANCE_A_ROW * n, MOST_NOISE / NOISE / sqrt(n)), LEAST_TOLERANCE);
    return m->options.tolerance > 0 ? m->options.tolerance : loose;
}

double exact_noise(const exact_search *s)
{
    const double tolerance = kalman_applies(&s->space) ? 1e-9 : tolerance_of(s->model);
    return NOISE * tolerance * sqrt((double)s->model->total);
}

/* Collective. */
static hx_status factor(exact_search *s, fit_point *point)
{
    hx_model *m = s->model;
    const hx_covariance covariance = space_covariance(&s->space, point->x);
    const hx_status status = condition_on(m, &covariance, tolerance_of(m));
    point->value = -INFINITY;
    if (status == HX_ERROR_SINGULAR || status == HX_ERROR_INDEFINITE ||
        status == HX_ERROR_ACCURACY) {
        s->failure = status;
        return HX_OK;
    }
    HX_TRY(status);
    space_score(&s->space, m->total, m->logdet, m->gram_logdet, m->misfit, point);
    return HX_OK;
}

/* Collective. Passes the root's point on; NaN in its first place ends the search. */
static hx_status share(const exact_search *s, fit_point *point)
{
    return hx_broadcast(s->model->context, HX_DOUBLE, FIT_MAX_VARIABLES, point->x, 0);
}

hx_status exact_evaluate(void *data, fit_point *point)
{
    exact_search *s = data;
    if (kalman_applies(&s->space)) {
        kalman_evaluate(&s->space, &s->curve, point);
    } else {
        HX_TRY(share(s, point));
        HX_TRY(factor(s, point));
    }
    if (!isfinite(point->value))
        return HX_OK;
    s->evaluations++;
    s->best = point->value > s->best.value ? *point : s->best;
    const hx_covariance covariance =
        condition_scaled(space_covariance(&s->space, point->x), point->scale);
    if (s->options->step)
        s->options->step(s->options->step_data, &covariance, point->value);
    return HX_OK;
}

hx_status exact_dismiss(exact_search *s)
{
    return share(s, &(fit_point){.x = {NAN}});
}

/* A failure to factor is the root's too, which then ends the search. */
hx_status exact_follow(exact_search *s)
{
    for (fit_point point = {0};;) {
        HX_TRY(share(s, &point));
        if (isnan(point.x[0]))
            return HX_OK;
        (void)factor(s, &point);
    }
}
