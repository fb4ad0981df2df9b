#include "cli/gp/space.h"

#include <math.h>
#include <nlopt.h>
#include <string.h>

enum { MAX_EVALUATIONS = 600 };

/* Lengths are relative to the data's extent, and the variance to the data's own. */
typedef struct {
    double least, start, most;
} span;
static const span LENGTH = {1e-6, 0.1, 1e2};
/* Rounding leaves a residual of about epsilon sqrt(n) / nugget, so the least grows as sqrt(n). */
static const span NUGGET = {2e-9, 0.1, 1e4};
static const span VARIANCE = {1e-6, 1, 1e6};

static void add_variable(gp_space *space, span relative, double unit, double guess)
{
    const int i = space->count++;
    space->lower[i] = log(relative.least * unit);
    space->upper[i] = log(relative.most * unit);
    space->start.x[i] = fmin(fmax(log(guess > 0 ? guess : relative.start * unit), space->lower[i]),
                             space->upper[i]);
}

/* Collective. The sides of the sites' bounding box. */
static hx_status measure_sides(const gp_model *model, double sides[3])
{
    const hx_cloud cloud = gp_sites_cloud(model->sites, false);
    double highs[6] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY};
    for (int64_t k = 0; k < cloud.count * cloud.dimension; k++) {
        double *high = highs + 2 * (k % cloud.dimension);
        high[0] = fmax(high[0], cloud.coordinates[k]);
        high[1] = fmax(high[1], -cloud.coordinates[k]);
    }
    HX_TRY(hx_allreduce(model->cli->context, HX_DOUBLE, HX_MAX, 6, highs));
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = axis < cloud.dimension ? highs[2 * axis] + highs[2 * axis + 1] : 0;
    return HX_OK;
}

hx_status gp_space_define(const gp_model *model, const hx_builtin *guess, int lengths,
                          gp_space *space)
{
    *space = (gp_space){.guess = *guess, .lengths = lengths};
    const double spread = model->misfit / (double)model->sites->total;
    double *sides = space->sides;
    HX_TRY(measure_sides(model, sides));
    if (space->lengths == 1)
        sides[0] = sides[1] = sides[2] = fmax(sides[0], fmax(sides[1], sides[2]));
    for (int axis = 0; axis < space->lengths && axis < 3; axis++) {
        if (sides[axis] == 0)
            return hx_fail(HX_ERROR_ARGUMENT, "--fit: no length can be fitted along a coordinate "
                                              "that is the same in all rows");
        add_variable(space, LENGTH, sides[axis],
                     guess->lengths[axis] > 0 ? guess->lengths[axis] : guess->length);
    }
    if (!(spread > 0) || model->sites->total <= model->terms)
        return hx_fail(HX_ERROR_ARGUMENT, "--fit: the values do not vary about their mean");
    span nugget = NUGGET;
    nugget.least *= sqrt((double)model->sites->total);
    add_variable(space, nugget, 1,
                 guess->nugget / (guess->variance > 0 ? guess->variance : spread));
    if (guess->point_noise)
        add_variable(space, VARIANCE, spread, guess->variance);
    return HX_OK;
}

hx_builtin gp_parameters_at(const gp_space *space, const double *x, double scale)
{
    hx_builtin p = space->guess;
    p.length = exp(x[0]);
    for (int axis = 0; axis < 3; axis++)
        p.lengths[axis] = space->lengths > 1 && axis < space->lengths ? exp(x[axis]) : 0;
    p.variance = p.point_noise ? exp(x[space->lengths + 1]) : scale;
    p.nugget = p.variance * exp(x[space->lengths]);
    return p;
}

void gp_point_score(const gp_space *space, int64_t rows, double logdet, double misfit,
                    gp_point *point)
{
    point->scale = space->guess.point_noise ? 1 : misfit / (double)rows;
    const double value = gp_log_density(rows, logdet, misfit, point->scale);
    point->value = isfinite(value) ? value : -INFINITY;
}

bool gp_is_near_bound(const gp_space *space, const gp_point *point, double margin)
{
    bool is_near = false;
    for (int i = 0; i < space->count; i++)
        is_near |= point->x[i] < space->lower[i] + margin || point->x[i] > space->upper[i] - margin;
    return is_near;
}

gp_point gp_point_between(const gp_point *from, const gp_point *to, double fraction)
{
    gp_point point = *from;
    for (int i = 0; i < GP_MAX_VARIABLES; i++)
        point.x[i] += fraction * (to->x[i] - from->x[i]);
    return point;
}

int gp_compare_points(const void *first, const void *second)
{
    const double a = ((const gp_point *)first)->value, b = ((const gp_point *)second)->value;
    return (a < b) - (a > b);
}

typedef struct {
    gp_objective objective;
    nlopt_opt optimizer;
    hx_status status;
    gp_point *best;
    double worst;
} climb;

static double height_at(unsigned count, const double *x, double *gradient, void *data)
{
    (void)gradient;
    climb *c = data;
    gp_point point = {.value = -INFINITY};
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

hx_status gp_climb(const gp_space *space, gp_objective objective, gp_steps steps, gp_point *point)
{
    nlopt_result result = NLOPT_OUT_OF_MEMORY;
    climb c = {objective, nlopt_create(NLOPT_LN_BOBYQA, space->count), HX_OK, point, point->value};
    if (c.optimizer && nlopt_set_max_objective(c.optimizer, height_at, &c) > 0 &&
        nlopt_set_lower_bounds(c.optimizer, space->lower) > 0 &&
        nlopt_set_upper_bounds(c.optimizer, space->upper) > 0 &&
        nlopt_set_initial_step1(c.optimizer, steps.first) > 0 &&
        nlopt_set_xtol_abs1(c.optimizer, steps.last) > 0 &&
        nlopt_set_maxeval(c.optimizer, MAX_EVALUATIONS) > 0) {
        gp_point start = *point;
        for (int i = 0; i < space->count; i++) /* rounding may have left it just outside */
            start.x[i] = fmin(fmax(start.x[i], space->lower[i]), space->upper[i]);
        result = nlopt_optimize(c.optimizer, start.x, &start.value);
    }
    nlopt_destroy(c.optimizer);
    HX_TRY(c.status);
    if (result == NLOPT_MAXEVAL_REACHED || (result < 0 && result != NLOPT_ROUNDOFF_LIMITED))
        return hx_fail(HX_ERROR_ACCURACY, "--fit did not converge (%s)",
                       nlopt_result_to_string(result));
    return HX_OK;
}
