/* It ends: at most MOST_RESUMPTIONS rounds in a row tighten nothing, and build.h lets each of the
 * two parts be tightened only a few times. */
#include "solver/pursuit.h"

#include <math.h>

#include "solver/check.h"

typedef struct {
    int resumptions; /* since the latest tightening */
    int tightenings[PART_COUNT];
    double best;    /* residual */
    double reached; /* the same, but a bound where that alone missed */
} history;

/* No vector of doubles as large as this source could pass. */
static bool is_hopeless(const hx_solver *s, verdict v)
{
    return isfinite(v.rounding) && ROUNDING_MARGIN * v.rounding > s->options.tolerance;
}

/* A source with a large residual may be far too large itself, and so proves nothing hopeless. An
 * iteration that has converged to rounding gains nothing from a better preconditioner. */
static bool is_worth_tightening(const hx_solver *s, attempt a, verdict v)
{
    const bool is_near_rounding = isfinite(v.rounding) && v.residual <= NEAR_ROUNDING * v.rounding;
    if (is_near_rounding && (is_hopeless(s, v) || (a.can_resume && a.suspect == PART_FACTOR)))
        return false;
    return can_tighten(s, a.suspect, !is_hopeless(s, v));
}

/* A miss may only be rounding in an iteration, or a little too much of it left undone. */
static bool is_worth_resuming(const hx_solver *s, const history *h, attempt a, verdict v)
{
    return a.can_resume && h->resumptions < MOST_RESUMPTIONS && v.residual < h->best / 2 &&
           (v.miss <= NEAR_MISS || !can_tighten(s, PART_OPERATOR, !is_hopeless(s, v)));
}

hx_status pursue(const batch *b, block image, block source, attempt_maker *make)
{
    hx_solver *s = b->solver;
    const double tolerance = s->options.tolerance;
    for (history h = {.best = INFINITY, .reached = INFINITY};;) {
        attempt a = {.is_resumed = h.resumptions > 0};
        verdict v;
        HX_TRY(make(b, &a));
        if (!a.is_slow && is_starved(s, a.suspect))
            check_warily(s);
        HX_TRY(check_product(b, a.used, image, source, &v));
        if (!takes_all_rows(b)) /* few rows may hold what an iteration left undone */
            v.miss = fmax(v.miss, a.residual / (CHECK_MARGIN * tolerance));
        if (v.miss <= 1) {
            s->report.residual = fmax(s->report.residual, fmax(v.residual, v.rounding));
            return HX_OK;
        }
        h.resumptions = is_worth_resuming(s, &h, a, v) ? h.resumptions + 1 : 0;
        h.best = fmin(h.best, v.residual);
        h.reached = fmin(h.reached, v.residual > tolerance ? v.residual : v.miss * tolerance);
        if (h.resumptions > 0)
            continue;
        if (!is_worth_tightening(s, a, v))
            return fail_accuracy(s, h.reached);
        const shortcoming what = {.excess = a.is_slow ? TIGHTENING : NEAR_MISS * v.miss,
                                  .error = a.is_slow ? 0 : v.residual * v.ratio,
                                  .earlier = h.tightenings[a.suspect]++};
        HX_TRY(tighten(s, a.suspect, what));
    }
}

hx_status fail_accuracy(hx_solver *s, double residual)
{
    s->report.residual = residual;
    return hx_fail(HX_ERROR_ACCURACY,
                   "the tolerance %.1e is out of reach: the residual reached %.1e",
                   s->options.tolerance, residual);
}
