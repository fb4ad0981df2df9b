#include "model/fit/newton.h"

#include <math.h>
#include <string.h>

enum { MOST_ROUNDS = 12, MOST_RETREATS = 3 };

static const double NEAR_BOUND = 0.1;
static const double PLATEAU = 0.02;   /* the fall of the log-likelihood at a probe */
static const double LONGEST_MOVE = 1; /* of any variable, in a frame's move or in a round */
static const double FRAME_STEPS[] = {1e-3, 1e-2}; /* of the estimate's differences, in each pass */
static const double REACH = 1.5;                  /* in steps: how far a stencil is trusted */

static fit_point moved(const fit_stencil *s, fit_point point, int move, double amount)
{
    for (int j = 0; j < s->space->count; j++)
        point.x[j] += amount * s->frame.moves[move][j];
    return point;
}

static fit_point shifted(const fit_stencil *s, const double *amounts, double factor)
{
    fit_point point = s->center;
    for (int i = 0; i < s->frame.count; i++)
        point = moved(s, point, i, factor * amounts[i]);
    return point;
}

static hx_status score(const fit_stencil *s, fit_point *point)
{
    point->value = -INFINITY;
    return space_contains(s->space, point) ? s->objective.evaluate(s->objective.data, point)
                                           : HX_OK;
}

static hx_status score_sides(fit_stencil *s, int side)
{
    for (int i = 0; i < s->frame.count; i++) {
        s->sides[side][i] = moved(s, s->center, i, side ? -s->step : s->step);
        HX_TRY(score(s, &s->sides[side][i]));
    }
    return HX_OK;
}

/* Forward differences, less what the present curvature adds to them. */
static hx_status find_gradient(fit_stencil *s)
{
    s->is_measured = false;
    HX_TRY(score_sides(s, 0));
    for (int i = 0; i < s->frame.count; i++)
        s->gradient[i] = (s->sides[0][i].value - s->center.value) / s->step +
                         s->curvature.at[i][i] * s->step / 2;
    return HX_OK;
}

/* Returns whether the curvature is that of a hilltop. */
static bool invert(const fit_stencil *s, small_matrix *inverse)
{
    *inverse = s->curvature;
    const pivot_result pivots = pivot_leading(inverse, s->frame.count, s->frame.count);
    return pivots.negative == 0 && pivots.dependent < 0 && isfinite(pivots.logdet);
}

static hx_status complete(fit_stencil *s)
{
    HX_TRY(score_sides(s, 1));
    const double middle = s->center.value, square = s->step * s->step;
    for (int i = 0; i < s->frame.count; i++) {
        const double ahead = s->sides[0][i].value, behind = s->sides[1][i].value;
        s->gradient[i] = (ahead - behind) / (2 * s->step);
        s->curvature.at[i][i] = (2 * middle - ahead - behind) / square;
        for (int j = 0; j < i; j++) {
            fit_point corner = moved(s, s->sides[0][i], j, s->step);
            HX_TRY(score(s, &corner));
            s->curvature.at[i][j] = s->curvature.at[j][i] =
                (ahead + s->sides[0][j].value - middle - corner.value) / square;
        }
    }
    small_matrix inverse;
    s->is_measured = invert(s, &inverse);
    return HX_OK;
}

hx_status newton_measure(fit_stencil *s)
{
    HX_TRY(find_gradient(s));
    return complete(s);
}

static double largest(int count, const double *values)
{
    double most = 0;
    for (int i = 0; i < count; i++)
        most = fmax(most, fabs(values[i]));
    return most;
}

/* Gram and Schmidt's process, in the curvature's inner product. Where that is small or negative,
 * the move is as long as it may be. */
static void make_round(fit_stencil *s)
{
    const int n = s->frame.count;
    double mixes[FIT_MAX_VARIABLES][FIT_MAX_VARIABLES] = {0}, squares[FIT_MAX_VARIABLES];
    fit_frame round = s->frame;
    s->center = (fit_point){0};
    for (int i = 0; i < n; i++) {
        mixes[i][i] = 1;
        for (int k = 0; k < i; k++) {
            const double overlap = small_form(&s->curvature, n, mixes[i], mixes[k]) / squares[k];
            for (int j = 0; j <= k && isfinite(overlap); j++)
                mixes[i][j] -= overlap * mixes[k][j];
        }
        const double least = largest(s->space->count, shifted(s, mixes[i], 1).x) / LONGEST_MOVE;
        const double square = small_form(&s->curvature, n, mixes[i], mixes[i]);
        squares[i] = fmax(isfinite(square) ? fabs(square) : 0, least * least);
        memcpy(round.moves[i], shifted(s, mixes[i], 1 / sqrt(squares[i])).x, sizeof *round.moves);
    }
    s->frame = round;
}

static hx_status is_pinned(const fit_space *space, fit_objective judge, const fit_point *point,
                           int i, bool *is)
{
    const double x = point->x[i];
    *is = x < space->lower[i] + NEAR_BOUND || x > space->upper[i] - NEAR_BOUND;
    for (int sign = -1; sign <= 1 && !*is; sign += 2) {
        fit_point probe = space_with(space, *point, i, x + sign * NEWTON_PROBE);
        HX_TRY(judge.evaluate(judge.data, &probe));
        *is = fabs(probe.value - point->value) < PLATEAU;
    }
    return HX_OK;
}

hx_status newton_frame(const fit_space *space, fit_objective judge, fit_objective estimate,
                       const fit_point *point, fit_frame *frame)
{
    fit_point center = *point;
    HX_TRY(estimate.evaluate(estimate.data, &center));
    fit_stencil s = {space, estimate, .frame.count = 0};
    for (int i = 0; i < space->count; i++) {
        HX_TRY(is_pinned(space, judge, judge.data == estimate.data ? &center : point, i,
                         &s.frame.is_pinned[i]));
        if (!s.frame.is_pinned[i])
            s.frame.moves[s.frame.count++][i] = 1;
    }
    for (int pass = 0; pass < 2; pass++) {
        s.center = center;
        s.step = FRAME_STEPS[pass];
        HX_TRY(newton_measure(&s));
        make_round(&s);
    }
    *frame = s.frame;
    return HX_OK;
}

/* The way to the top by the present curvature, and its length in moves or standard errors. */
static double find_way(const fit_stencil *s, double *way)
{
    small_matrix inverse;
    if (!invert(s, &inverse))
        return NAN;
    const int n = s->frame.count;
    small_multiply(&inverse, n, s->gradient, way);
    const double square = small_form(&inverse, n, s->gradient, s->gradient);
    return isfinite(square) ? fmax(sqrt(square), largest(n, way)) : NAN;
}

/* Goes as much of the way as gains height, and leaves what it went in `way`. */
static hx_status advance(fit_stencil *s, double *way, bool *has_gained)
{
    fit_point trial = shifted(s, way, 1);
    for (int j = 0; j < s->space->count; j++)
        trial.x[j] -= s->center.x[j];
    double part = fmin(LONGEST_MOVE / largest(s->space->count, trial.x), 1);
    *has_gained = false;
    for (int retreats = 0; retreats < MOST_RETREATS && !*has_gained; retreats++) {
        part /= retreats ? 3 : 1;
        trial = shifted(s, way, part);
        HX_TRY(score(s, &trial));
        *has_gained = trial.value > s->center.value;
    }
    s->center = *has_gained ? trial : s->center;
    for (int i = 0; i < s->frame.count; i++)
        way[i] *= part;
    return HX_OK;
}

/* The update of Broyden, Fletcher, Goldfarb and Shanno. */
static void learn(fit_stencil *s, const double *way, const double *old_gradient)
{
    const int n = s->frame.count;
    double expected[FIT_MAX_VARIABLES], seen[FIT_MAX_VARIABLES], bend = 0;
    small_multiply(&s->curvature, n, way, expected);
    const double expected_bend = small_form(&s->curvature, n, way, way);
    for (int i = 0; i < n; i++) {
        seen[i] = old_gradient[i] - s->gradient[i];
        bend += seen[i] * way[i];
    }
    for (int i = 0; i < n && bend > 0; i++)
        for (int j = 0; j < n; j++)
            s->curvature.at[i][j] +=
                seen[i] * seen[j] / bend - expected[i] * expected[j] / expected_bend;
}

hx_status newton_climb(fit_stencil *s, fit_point *top)
{
    double way[FIT_MAX_VARIABLES] = {0}, old_gradient[FIT_MAX_VARIABLES];
    memset(&s->curvature, 0, sizeof s->curvature);
    for (int i = 0; i < s->frame.count; i++)
        s->curvature.at[i][i] = 1;
    bool has_gained = true;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (has_gained) {
            memcpy(old_gradient, s->gradient, sizeof old_gradient);
            HX_TRY(find_gradient(s));
            if (round > 0)
                learn(s, way, old_gradient);
        }
        if (!has_gained || find_way(s, way) <= REACH * s->step)
            HX_TRY(complete(s));
        const double distance = find_way(s, way);
        if (isnan(distance))
            break;
        *top = shifted(s, way, 1);
        if (s->is_measured && distance <= REACH * s->step && space_contains(s->space, top))
            return HX_OK;
        HX_TRY(advance(s, way, &has_gained));
        if (!has_gained && s->is_measured)
            break;
    }
    s->is_measured = false;
    return HX_OK;
}

double newton_variance(const fit_stencil *s,
                       double (*function)(const void *data, const fit_point *), const void *data)
{
    small_matrix inverse;
    if (!s->is_measured || !invert(s, &inverse))
        return NAN;
    double slopes[FIT_MAX_VARIABLES];
    for (int i = 0; i < s->frame.count; i++)
        slopes[i] =
            (function(data, &s->sides[0][i]) - function(data, &s->sides[1][i])) / (2 * s->step);
    return small_form(&inverse, s->frame.count, slopes, slopes);
}
