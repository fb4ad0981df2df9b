#include "model/fit/space.h"

#include <math.h>
#include <strings.h>

#include "kernel/matern.h"
#include "model/condition.h"
#include "model/regress.h"

/* Lengths are relative to the data's extent, and the variance to the data's own. */
typedef struct {
    double least, start, most;
} span;
static const span LENGTH = {1e-6, 0.1, 1e2};
/* Rounding leaves a residual of about epsilon sqrt(n) / nugget, so the least grows as sqrt(n). */
static const span NUGGET = {2e-9, 0.1, 1e4};
static const span VARIANCE = {1e-6, 1, 1e6};
static const span SMOOTHNESS = {0.05, MATERN_DEFAULT_SMOOTHNESS, 20};

const char *hx_parameter_name(int parameter)
{
    static const char *const names[] = {"length", "variance", "nugget", "smoothness", "angle"};
    for (int i = 0; 1 << i <= HX_ANGLE; i++)
        if (parameter == 1 << i)
            return names[i];
    return NULL;
}

hx_status hx_parameter_add(const char *name, int *set)
{
    for (int parameter = 1; name && parameter <= HX_ANGLE; parameter *= 2) {
        if (strcasecmp(name, hx_parameter_name(parameter)) == 0) {
            *set |= parameter;
            return HX_OK;
        }
    }
    return hx_fail(HX_ERROR_ARGUMENT,
                   "no parameter is called '%s'; choose length, variance, nugget, smoothness or "
                   "angle",
                   name ? name : "");
}

static int add_variable(fit_space *space, int parameter, double lower, double start, double upper)
{
    const int i = space->count++;
    space->parameters[i] = parameter;
    space->lower[i] = lower;
    space->upper[i] = upper;
    space->start = space_with(space, space->start, i, start);
    return i;
}

static int add_logarithm(fit_space *space, int parameter, span relative, double unit, double guess)
{
    return add_variable(space, parameter, log(relative.least * unit),
                        log(guess > 0 ? guess : relative.start * unit), log(relative.most * unit));
}

static hx_status add_lengths(fit_space *space, const hx_fit_options *options)
{
    const hx_model *m = space->model;
    const hx_builtin *guess = &space->guess.kernel;
    const bool is_free = space->fitted & HX_LENGTH;
    const bool has_several = options->anisotropic || options->rotated || guess->lengths[0] > 0 ||
                             guess->lengths[1] > 0 || guess->lengths[2] > 0;
    if (has_several && m->settings.on_sphere)
        return hx_fail(HX_ERROR_ARGUMENT, "on the sphere, a kernel has one length and no angle");
    if (!is_free && guess->length == 0 && guess->lengths[0] == 0)
        return hx_fail(HX_ERROR_ARGUMENT, "a length that is fixed must be given");
    space->lengths = !is_free ? 0 : has_several ? m->dimension : 1;
    const bool keeps_axes = has_several && is_free && !options->rotated && space->guess.angle == 0;
    for (int axis = 0; axis < 3; axis++)
        space->sides[axis] =
            keeps_axes ? m->sides[axis] : fmax(m->sides[0], fmax(m->sides[1], m->sides[2]));
    for (int axis = 0; axis < space->lengths && axis < 3; axis++) {
        if (space->sides[axis] == 0 || (has_several && m->sides[axis] == 0))
            return hx_fail(HX_ERROR_ARGUMENT, "no length can be fitted along a coordinate that is "
                                              "the same in all rows");
        add_logarithm(space, HX_LENGTH, LENGTH, space->sides[axis],
                      guess->lengths[axis] > 0 ? guess->lengths[axis] : guess->length);
    }
    return HX_OK;
}

hx_status space_define(const hx_model *m, const hx_fit_options *options, fit_space *space)
{
    *space = (fit_space){m,
                         m->scale == 1 ? m->covariance : condition_scaled(m->covariance, m->scale),
                         .nugget = -1,
                         .variance = -1,
                         .smoothness = -1,
                         .angle = -1};
    const hx_builtin *guess = &space->guess.kernel;
    const int fitted = space->fitted =
        ~options->fixed & (HX_LENGTH | HX_VARIANCE | HX_NUGGET | (options->rotated ? HX_ANGLE : 0) |
                           (guess->family == HX_MATERN ? HX_SMOOTHNESS : 0));
    if (options->rotated &&
        (m->dimension < 2 || guess->periods[0] + guess->periods[1] + guess->periods[2] > 0))
        return hx_fail(HX_ERROR_ARGUMENT,
                       "an angle needs two or three coordinates, and no periods");
    HX_TRY(add_lengths(space, options));
    if (fitted && (!(m->spread > 0) || m->total <= m->basis.terms))
        return hx_fail(HX_ERROR_ARGUMENT, "no fit is possible: the values do not vary about their "
                                          "mean or trend");
    const double variance = guess->variance > 0    ? guess->variance
                            : fitted & HX_VARIANCE ? m->spread
                                                   : 1;
    span nugget = NUGGET;
    nugget.least *= sqrt((double)m->total);
    space->is_scaled = (fitted & HX_VARIANCE) && !guess->point_noise &&
                       ((fitted & HX_NUGGET) || guess->nugget == 0);
    if (fitted & HX_NUGGET)
        space->nugget = add_logarithm(space, HX_NUGGET, nugget, 1, guess->nugget / variance);
    if ((fitted & HX_VARIANCE) && !space->is_scaled)
        space->variance = add_logarithm(space, HX_VARIANCE, VARIANCE, m->spread, variance);
    if (fitted & HX_SMOOTHNESS)
        space->smoothness = add_logarithm(space, HX_SMOOTHNESS, SMOOTHNESS, 1, guess->smoothness);
    if (fitted & HX_ANGLE)
        space->angle = add_variable(space, HX_ANGLE, -2 * M_PI,
                                    remainder(space->guess.angle, 180) * M_PI / 180, 2 * M_PI);
    return HX_OK;
}

hx_covariance space_covariance(const fit_space *space, const double *x)
{
    hx_covariance c = condition_scaled(space->guess, 1);
    hx_builtin *k = &c.kernel;
    for (int axis = 0; axis < 3 && space->lengths > 0; axis++)
        k->lengths[axis] = space->lengths > 1 && axis < space->lengths ? exp(x[axis]) : 0;
    k->length = space->lengths > 0 ? exp(x[0]) : k->length;
    k->variance = space->is_scaled       ? 1
                  : space->variance >= 0 ? exp(x[space->variance])
                                         : k->variance;
    k->nugget = space->nugget >= 0 ? k->variance * exp(x[space->nugget]) : k->nugget;
    k->smoothness = space->smoothness >= 0 ? exp(x[space->smoothness]) : k->smoothness;
    c.angle = space->angle >= 0 ? x[space->angle] * 180 / M_PI : c.angle;
    return c;
}

void space_score(const fit_space *space, int64_t rows, double logdet, double gram_logdet,
                 double misfit, fit_point *point)
{
    point->scale = space->is_scaled ? misfit / regress_freedom(space->model, rows) : 1;
    const double value =
        regress_likelihood(space->model, rows, logdet, gram_logdet, misfit, point->scale);
    point->value = isfinite(value) ? value : -INFINITY;
}

/* A term that an estimate's sample hardly sees is left as it was fitted before. */
void space_score_gram(const fit_space *space, int64_t rows, double logdet, small_matrix *gram,
                      fit_point *point)
{
    const int terms = space->model->basis.terms;
    for (int i = 0; i <= terms; i++)
        for (int j = 0; j < i; j++)
            gram->at[i][j] = gram->at[j][i];
    const double gram_logdet = pivot_leading(gram, terms + 1, terms).logdet;
    space_score(space, rows, logdet, gram_logdet, gram->at[terms][terms], point);
}

bool space_contains(const fit_space *space, const fit_point *point)
{
    bool is_inside = true;
    for (int i = 0; i < space->count; i++)
        is_inside &= point->x[i] >= space->lower[i] && point->x[i] <= space->upper[i];
    return is_inside;
}

fit_point space_with(const fit_space *space, fit_point point, int variable, double x)
{
    point.x[variable] = fmin(fmax(x, space->lower[variable]), space->upper[variable]);
    return point;
}

fit_point space_between(const fit_point *from, const fit_point *to, double fraction)
{
    fit_point point = *from;
    for (int i = 0; i < FIT_MAX_VARIABLES; i++)
        point.x[i] += fraction * (to->x[i] - from->x[i]);
    return point;
}

int space_compare(const void *first, const void *second)
{
    const double a = ((const fit_point *)first)->value, b = ((const fit_point *)second)->value;
    return (a < b) - (a > b);
}
