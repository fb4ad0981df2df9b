/* Climbs the exact likelihood from the best of the starts, and from any other that may be on a
 * higher hill. The root runs the search, and tells the other ranks what to evaluate. */
#include "cli/gp/fit.h"

#include <math.h>

#include "cli/gp/starts.h"

enum { MAX_DOUBLINGS = 4 };

/* From a guess; from a start that the estimate gave; and to see how high a rival's hill is. */
static const gp_steps WIDE = {1, 1e-3}, FINE = {0.2, 1e-3}, ROUGH = {0.5, 0.05};
/* In standard errors. */
static const gp_steps FRAMED = {2, 0.02};
/* What a start may lie below the top of its hill, in all and for each row. */
static const double SHORTFALL = 3, SHORTFALL_A_ROW = 0.03;

typedef struct {
    gp_model *model;
    gp_space space;
    hx_status failure; /* of the latest point that was out of reach */
    int evaluations;
    gp_point best;
} search;

/* Collective. */
static hx_status score(search *s, gp_point *point)
{
    gp_model *model = s->model;
    const hx_builtin parameters = gp_parameters_at(&s->space, point->x, 1);
    const hx_status status = gp_condition(model, &parameters);
    point->value = -INFINITY;
    if (status == HX_ERROR_SINGULAR || status == HX_ERROR_INDEFINITE ||
        status == HX_ERROR_ACCURACY) {
        s->failure = status;
        return HX_OK;
    }
    HX_TRY(status);
    s->evaluations++;
    gp_point_score(&s->space, model->sites->total, model->logdet, model->misfit, point);
    s->best = point->value > s->best.value ? *point : s->best;
    return HX_OK;
}

/* Collective. Passes the root's point on; NaN in its first place ends the search. */
static hx_status share(const search *s, gp_point *point)
{
    return hx_broadcast(s->model->cli->context, HX_DOUBLE, s->space.count, point->x, 0);
}

static hx_status evaluate(void *data, gp_point *point)
{
    HX_TRY(share(data, point));
    return score(data, point);
}

static hx_status climb(search *s, gp_steps steps, gp_point point)
{
    return gp_climb(&s->space, (gp_objective){evaluate, s}, steps, &point);
}

static hx_status climb_from_guess(search *s)
{
    gp_point start = s->space.start;
    HX_TRY(evaluate(s, &start));
    return isfinite(start.value) ? climb(s, WIDE, start) : s->failure;
}

/* One hill is concave about its top, so that halfway there is at least halfway up. */
static hx_status try_rival(search *s, const gp_point *rival)
{
    const gp_point top = s->best;
    if (rival->value < top.value - SHORTFALL - SHORTFALL_A_ROW * (double)s->model->sites->total)
        return HX_OK;
    gp_point middle = gp_point_between(rival, &top, 0.5);
    HX_TRY(evaluate(s, &middle));
    if (middle.value < (rival->value + top.value) / 2)
        HX_TRY(climb(s, ROUGH, *rival));
    return s->best.value > top.value ? climb(s, FINE, s->best) : HX_OK;
}

static hx_status climb_from_start(search *s, gp_point start, const gp_frame *frame)
{
    if (frame->is_known) {
        HX_TRY(gp_climb_in_frame(&s->space, (gp_objective){evaluate, s}, frame, FRAMED, &start));
        if (!gp_is_near_bound(&s->space, &start, FINE.first))
            return HX_OK;
    }
    return climb(s, FINE, start);
}

static hx_status climb_from_starts(search *s, gp_starts *starts)
{
    int best = 0;
    for (int k = 0; k < starts->count; k++) {
        HX_TRY(evaluate(s, &starts->points[k]));
        best = starts->points[k].value > starts->points[best].value ? k : best;
    }
    if (!isfinite(s->best.value))
        return climb_from_guess(s);
    HX_TRY(climb_from_start(s, starts->points[best], &starts->frames[best]));
    for (int k = 0; k < starts->count; k++) {
        if (k != best)
            HX_TRY(try_rival(s, &starts->points[k]));
    }
    return HX_OK;
}

static hx_status lead(search *s, gp_starts *starts)
{
    const hx_status status = climb_from_starts(s, starts);
    const hx_status ending = share(s, &(gp_point){.x = {NAN}});
    return status == HX_OK ? ending : status;
}

/* A failure to score is the root's too, which then ends the search. */
static hx_status follow(search *s)
{
    for (gp_point point = {0};;) {
        HX_TRY(share(s, &point));
        if (isnan(point.x[0]))
            return HX_OK;
        (void)score(s, &point);
    }
}

static void note_bounds(const search *s)
{
    for (int i = 0; i < s->space.count; i++) {
        const bool is_least = s->best.x[i] < s->space.lower[i] + FINE.last;
        const char *name = i < s->space.lengths    ? "length"
                           : i == s->space.lengths ? "nugget"
                                                   : "variance";
        if (is_least || s->best.x[i] > s->space.upper[i] - FINE.last)
            cli_note(s->model->cli, "the fitted %s is the %s that the search allows", name,
                     is_least ? "least" : "greatest");
    }
}

/* Noise-free data draw the nugget down until the tolerance is barely in reach, and rounding may
 * then put it out of reach at the best point. The result is then the next nugget that can be
 * checked. */
static hx_status conclude(const search *s)
{
    hx_builtin fitted = gp_parameters_at(&s->space, s->best.x, s->best.scale);
    const double best_nugget = fitted.nugget;
    hx_status status = gp_conclude(s->model, &fitted);
    for (int i = 0; i < MAX_DOUBLINGS && status == HX_ERROR_ACCURACY; i++) {
        fitted.nugget *= 2;
        status = gp_conclude(s->model, &fitted);
    }
    if (status == HX_OK && fitted.nugget > best_nugget)
        cli_note(s->model->cli, "the nugget is raised from %.3g, to keep the tolerance in reach",
                 best_nugget);
    return status;
}

hx_status gp_fit(gp_model *model, const hx_builtin *guess, int lengths)
{
    const cli_session *cli = model->cli;
    search s = {.model = model, .best.value = -INFINITY};
    gp_starts starts = {0};
    HX_TRY(gp_space_define(model, guess, lengths, &s.space));
    if (guess->length == 0)
        HX_TRY(gp_find_starts(model, &s.space, &starts));
    HX_TRY(hx_agree(cli->context, cli->is_root ? lead(&s, &starts) : follow(&s)));
    if (!isfinite(s.best.value))
        return hx_fail(HX_ERROR_ACCURACY, "--fit found no finite likelihood");
    note_bounds(&s);
    cli_set(cli, "evaluations", json_integer(s.evaluations));
    return conclude(&s);
}
