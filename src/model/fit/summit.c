/* Climbs from the best of the starts, and from any other that may be on a higher hill. */
#include "model/fit/summit.h"

#include <math.h>

#include "model/fit/climb.h"
#include "model/fit/kalman.h"
#include "model/fit/starts.h"

/* From a guess; where Newton's method gave up; and to see how high a rival's hill is. */
static const climb_steps WIDE = {1, 1e-3}, FINE = {0.2, 1e-3}, ROUGH = {0.5, 0.05};
/* What a start may lie below the top of its hill, in all and for each row. */
static const double SHORTFALL = 3, SHORTFALL_A_ROW = 0.03;
/* A stencil's step, in standard errors: wide enough for the noise to change its curvature little.
 */
static const double STEP_A_ROOT_OF_NOISE = 6, LEAST_STEP = 0.1, MOST_STEP = 1.5;

typedef struct {
    exact_search *search;
    const fit_space *space;
    fit_objective exact, estimate;
    fit_point *top;
    fit_stencil *stencil;
} ascent;

/* The estimate chose what to pin. */
static hx_status check_pins(const ascent *a, bool *do_hold)
{
    const fit_point *center = &a->stencil->center;
    for (int k = 0; k < 2 * a->space->count && *do_hold; k++) {
        const int i = k / 2;
        fit_point probe =
            space_with(a->space, *center, i, center->x[i] + (k % 2 ? NEWTON_PROBE : -NEWTON_PROBE));
        if (!a->stencil->frame.is_pinned[i] || probe.x[i] == center->x[i])
            continue;
        HX_TRY(exact_evaluate(a->search, &probe));
        *do_hold = probe.value <= center->value + exact_noise(a->search);
    }
    return HX_OK;
}

static hx_status climb_from_best(const ascent *a)
{
    fit_stencil *s = a->stencil;
    s->center = a->search->best;
    HX_TRY(newton_frame(a->space, a->estimate, a->estimate, &s->center, &s->frame));
    HX_TRY(newton_climb(s, a->top));
    HX_TRY(check_pins(a, &s->is_measured));
    if (s->is_measured)
        return HX_OK;
    s->center = a->search->best;
    HX_TRY(climb_hill(a->space, a->exact, FINE, &s->center));
    *a->top = s->center;
    HX_TRY(newton_frame(a->space, a->exact, a->estimate, &s->center, &s->frame));
    return newton_measure(s);
}

/* One hill is concave about its top, so that halfway there is at least halfway up. */
static hx_status try_rival(const ascent *a, fit_point rival)
{
    const fit_point top = a->search->best;
    if (rival.value < top.value - SHORTFALL - SHORTFALL_A_ROW * (double)a->space->model->total)
        return HX_OK;
    fit_point middle = space_between(&rival, &top, 0.5);
    HX_TRY(exact_evaluate(a->search, &middle));
    if (middle.value < (rival.value + top.value) / 2)
        HX_TRY(climb_hill(a->space, a->exact, ROUGH, &rival));
    const double margin = a->stencil->step * a->stencil->step;
    return a->search->best.value > top.value + margin ? climb_from_best(a) : HX_OK;
}

static hx_status climb_from_guess(const ascent *a)
{
    fit_point start = a->space->start;
    HX_TRY(exact_evaluate(a->search, &start));
    if (!isfinite(start.value))
        return a->search->failure != HX_OK
                   ? a->search->failure
                   : hx_fail(
                         HX_ERROR_SINGULAR,
                         "the fit found no finite likelihood; points that coincide need a nugget");
    return climb_hill(a->space, a->exact, WIDE, &start);
}

static hx_status climb_from_starts(const ascent *a, fit_starts *starts)
{
    if (starts->count > 0 && !kalman_applies(a->space))
        HX_TRY(starts_refine(a->space, &a->search->curve, starts, &starts->points[0]));
    int best = 0;
    for (int k = 0; k < starts->count; k++) {
        HX_TRY(exact_evaluate(a->search, &starts->points[k]));
        best = starts->points[k].value > starts->points[best].value ? k : best;
    }
    if (!isfinite(a->search->best.value))
        HX_TRY(climb_from_guess(a));
    HX_TRY(climb_from_best(a));
    for (int k = 0; k < starts->count; k++) {
        if (k != best)
            HX_TRY(try_rival(a, starts->points[k]));
    }
    return HX_OK;
}

hx_status summit_find(exact_search *search, fit_point *top, fit_stencil *stencil)
{
    const fit_objective exact = {exact_evaluate, search};
    const double step = STEP_A_ROOT_OF_NOISE * sqrt(exact_noise(search));
    *stencil =
        (fit_stencil){&search->space, exact, .step = fmin(fmax(step, LEAST_STEP), MOST_STEP)};
    fit_starts starts;
    hx_status status = starts_find(&search->space, &search->curve, &starts);
    const ascent a = {search, &search->space, exact, {vecchia_evaluate, starts.estimate},
                      top,    stencil};
    if (status == HX_OK)
        status = climb_from_starts(&a, &starts);
    vecchia_destroy(starts.estimate);
    return status;
}
