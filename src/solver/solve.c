/* Solving to a tolerance: choose a method, try it, check it, and tighten what fell short. */
#include <math.h>

#include "solver/check.h"
#include "solver/krylov.h"
#include "solver/pursuit.h"
#include "solver/survey.h"

/* The threshold that would leave a residual of about the tolerance. Errors add up on the smooth
 * part of x, which is the larger the less the matrix amplifies smooth vectors. */
static double allowance(const hx_solver *s, double ratio, double power)
{
    ratio = fmin(ratio, LARGEST_RATIO * s->sizes.least);
    const double coherence = pow(1 + SMOOTH_GAIN * ratio / s->sizes.norm, power);
    return threshold_for(s, s->options.tolerance * ratio / coherence);
}

static double loose_threshold(const hx_solver *s)
{
    return (s->matrix.neighbors->is_volume ? LOOSE_IN_VOLUMES : LOOSE_THRESHOLD) * s->sizes.least;
}

static bool prefers_direct(const hx_solver *s, double direct_threshold)
{
    if (s->options.method != HX_METHOD_AUTO)
        return s->options.method == HX_METHOD_DIRECT;
    return s->is_tight || s->pending >= MANY_VECTORS || solver_tree(s)->depth == 0 ||
           loose_threshold(s) <= TIGHTENING * direct_threshold;
}

/* The first guess, and an operator that is accurate enough for a solution of its size. A looser one
 * than the factorization might be singular where that is not. */
static hx_status start(const batch *b)
{
    hx_solver *s = b->solver;
    double ratio = 0;
    HX_TRY(krylov_precondition(b, b->in, b->out));
    HX_TRY(measure_ratio(b, b->in, b->out, &ratio));
    if (!(ratio > 0 && isfinite(ratio)))
        ratio = s->sizes.least;
    return build_operator(s, fmin(OPERATOR_THRESHOLD * allowance(s, ratio, OPERATOR_POWER),
                                  s->factor.accuracy.threshold));
}

static hx_status iterate(const batch *b, attempt *a)
{
    const hx_solver *s = b->solver;
    const double share = ITERATION_SHARE / (a->is_resumed ? NEAR_MISS : 1);
    double shortfall = 0;
    if (!a->is_resumed)
        HX_TRY(start(b));
    HX_TRY(krylov_improve(b, share * s->options.tolerance, &shortfall));
    const bool has_converged = shortfall == 0;
    a->residual = shortfall * share * s->options.tolerance;
    a->used = PART_OPERATOR;
    a->can_resume = has_converged;
    a->is_slow = !has_converged || operator_is_exact(s);
    a->suspect = a->is_slow ? PART_FACTOR : PART_OPERATOR;
    return HX_OK;
}

static hx_status solve_batch(batch *b)
{
    hx_solver *s = b->solver;
    double ratio = 0;
    HX_TRY(survey_ratio(b, &ratio));
    const double threshold = DIRECT_THRESHOLD * allowance(s, ratio, DIRECT_POWER);
    const bool is_direct = prefers_direct(s, threshold);
    s->report.method = is_direct ? HX_METHOD_DIRECT : HX_METHOD_ITERATIVE;
    if (is_direct && !s->is_tight) {
        HX_TRY(build_factor(s, threshold, FACTOR_SOLVES));
        s->is_tight = true;
    } else if (!s->factor.matrix) {
        HX_TRY(build_factor(s, fmax(loose_threshold(s), threshold), FACTOR_PRECONDITIONS));
    }

    verdict v = {.miss = INFINITY};
    if (is_direct) {
        HX_TRY(krylov_precondition(b, b->in, b->out));
        if (is_starved(s, PART_FACTOR))
            check_warily(s);
        HX_TRY(check_product(b, PART_FACTOR, b->in, b->out, &v));
    }
    if (v.miss > 1)
        return pursue(b, b->in, b->out, iterate);
    s->report.residual = fmax(s->report.residual, v.residual);
    return HX_OK;
}

hx_status hx_solve(hx_solver *solver, hx_operation operation, int64_t count, const void *b, void *x)
{
    return vectors_map(solver, (vector_map){operation, 1, 1, .work = solve_batch}, count, b, x);
}
