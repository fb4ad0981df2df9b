/* A series with a trend and a season has two hills: a long length that calls the season noise, and
 * a short one that follows it. So the lengths are scanned from the rows' spacing to beyond their
 * extent, each with its best nugget, and every peak of that profile is climbed.
 *
 * A few neighbors cannot see a signal that is weak beside the noise. Means of many rows can, so the
 * scan is repeated on ever coarser means. */
#include "model/fit/starts.h"

#include <math.h>
#include <stdlib.h>

#include "model/fit/climb.h"
#include "model/fit/newton.h"

enum { MOST_LENGTHS = 32, NUGGETS = 7, MOST_PEAKS = 3, RUN = 16, LEAST_MEANS = 16, ANGLES = 3 };

/* Sampled rows: one in so many, between these bounds; and to refine a start. */
enum {
    SAMPLING = 8,
    LEAST_SAMPLE = 64,
    MOST_SAMPLE = 512,
    FINER_SAMPLING = 3,
    FINEST_SAMPLE = 16384
};
static const double REFINING_STEP = 0.5; /* in standard errors */

/* Steps between logarithms */
static const double LENGTH_STEP = M_LN2, VARIANCE_STEP = 2;
static const climb_steps STEPS = {0.5, 0.01};
/* The scan's ends: lengths over the spacing and the extent, and nuggets over the variance. */
static const double SHORTEST = 0.5, LONGEST = 4, MOST_NUGGET = 5;
/* Log-likelihoods this close are level. */
static const double FLAT = 0.01;
/* What the estimate may be out by between two points, in all and for each row. */
static const double DOUBT = 10, DOUBT_A_ROW = 0.15;

typedef struct {
    const fit_space *space;
    vecchia *estimate;
    const fit_curve *curve;
    struct {
        int count;
        fit_point points[FIT_MAX_STARTS];
    } peaks; /* the highest first */
} level;

/* Evaluates the point with one variable changed, and keeps it if it is the best. */
static hx_status try_value(const level *l, fit_point point, int i, double x, double *value,
                           fit_point *best)
{
    point = space_with(l->space, point, i, x);
    HX_TRY(vecchia_evaluate(l->estimate, &point));
    *value = point.value;
    *best = point.value > best->value ? point : *best;
    return HX_OK;
}

/* The way from the middle of three values, a step apart, to the top of their parabola. */
static double find_vertex(double step, double below, double middle, double above)
{
    const double bend = 2 * middle - below - above;
    return isfinite(bend) && bend > 0 ? step * (above - below) / (2 * bend) : 0;
}

/* Where no formula gives the variance, it walks uphill from where it was. */
static hx_status choose_variance(const level *l, fit_point *point)
{
    const int i = l->space->variance;
    HX_TRY(vecchia_evaluate(l->estimate, point));
    if (i < 0)
        return HX_OK;
    double sides[2] = {0}; /* the values a step below and above */
    for (int up = 0; up < 2; up++) {
        const double step = up ? VARIANCE_STEP : -VARIANCE_STEP;
        bool has_moved = false;
        for (;; has_moved = true) {
            const double before = point->value;
            HX_TRY(try_value(l, *point, i, point->x[i] + step, &sides[up], point));
            if (point->value == before)
                break;
            sides[!up] = before;
        }
        if (has_moved)
            break;
    }
    const double way = find_vertex(VARIANCE_STEP, sides[0], point->value, sides[1]);
    return try_value(l, *point, i, point->x[i] + way, &sides[0], point);
}

static hx_status choose_nugget(const level *l, fit_point *point)
{
    const int i = l->space->nugget;
    if (i < 0)
        return choose_variance(l, point);
    const double most = fmin(log(MOST_NUGGET * l->curve->averaged), l->space->upper[i]);
    const double step = (most - l->space->lower[i]) / (NUGGETS - 1);
    double values[NUGGETS];
    fit_point trial = *point;
    int best = 0;
    for (int k = 0; k < NUGGETS; k++) {
        trial.x[i] = fmax(most - k * step, l->space->lower[i]);
        HX_TRY(choose_variance(l, &trial));
        values[k] = trial.value;
        if (k == 0 || trial.value > point->value) {
            *point = trial;
            best = k;
        }
    }
    if (best == 0 || best == NUGGETS - 1)
        return HX_OK;
    trial = *point;
    trial.x[i] += find_vertex(step, values[best + 1], values[best], values[best - 1]);
    HX_TRY(choose_variance(l, &trial));
    *point = trial.value > point->value ? trial : *point;
    return HX_OK;
}

/* Whether the estimate falls nowhere on the way from a point to a higher one. */
static hx_status leads_to(const level *l, const fit_point *point, const fit_point *top, bool *does)
{
    *does = true;
    for (int k = 1; k < 4 && *does; k++) {
        fit_point between = space_between(point, top, k / 4.0);
        HX_TRY(vecchia_evaluate(l->estimate, &between));
        *does = between.value >= point->value - FLAT;
    }
    return HX_OK;
}

static hx_status has_peak_above(const level *l, const fit_point *point, bool *has)
{
    *has = false;
    for (int k = 0; k < l->peaks.count && !*has && l->peaks.points[k].value >= point->value - FLAT;
         k++)
        HX_TRY(leads_to(l, point, &l->peaks.points[k], has));
    return HX_OK;
}

/* Climbs from a point, unless it is on a hill that is known. */
static hx_status add_peak(level *l, fit_point point)
{
    bool is_known = false;
    HX_TRY(has_peak_above(l, &point, &is_known));
    if (is_known || !isfinite(point.value) || l->peaks.count == FIT_MAX_STARTS)
        return HX_OK;
    const hx_status status =
        climb_hill(l->space, (fit_objective){vecchia_evaluate, l->estimate}, STEPS, &point);
    HX_TRY(status == HX_ERROR_ACCURACY ? HX_OK : status);
    HX_TRY(has_peak_above(l, &point, &is_known));
    if (!is_known)
        l->peaks.points[l->peaks.count++] = point;
    qsort(l->peaks.points, l->peaks.count, sizeof point, space_compare);
    return HX_OK;
}

/* Scans the lengths from `first` to before `end` together, and keeps the others as in `base`. */
static hx_status scan(level *l, fit_point base, int first, int end)
{
    const fit_space *space = l->space;
    fit_point profile[MOST_LENGTHS], peaks[MOST_LENGTHS];
    const double shortest = log(SHORTEST * vecchia_spacing(l->estimate));
    int count = 0, peak_count = 0;
    for (; count < MOST_LENGTHS; count++) {
        const double length = log(LONGEST) - count * LENGTH_STEP;
        if (length < shortest || length + log(space->sides[first]) < space->lower[first])
            break;
        for (int axis = first; axis < end; axis++)
            base.x[axis] = length + log(space->sides[axis]);
        HX_TRY(choose_nugget(l, &base));
        profile[count] = base;
    }
    for (int k = 0; k < count; k++) {
        if ((k == 0 || profile[k].value > profile[k - 1].value) &&
            (k + 1 == count || profile[k].value >= profile[k + 1].value))
            peaks[peak_count++] = profile[k];
    }
    qsort(peaks, peak_count, sizeof *peaks, space_compare);
    for (int k = 0; k < peak_count && k < MOST_PEAKS; k++)
        HX_TRY(add_peak(l, peaks[k]));
    return HX_OK;
}

/* With equal lengths the angle does not matter, so a climb from there may not find it. */
static hx_status scan_axes(level *l)
{
    const fit_space *space = l->space;
    const fit_point base = l->peaks.points[0];
    for (int k = 0; k < (space->angle < 0 ? 1 : ANGLES); k++)
        for (int axis = 0; axis < space->lengths && space->lengths > 1; axis++)
            HX_TRY(scan(l,
                        k ? space_with(space, base, space->angle, M_PI_2 * k / ANGLES)
                          : l->peaks.points[0],
                        axis, axis + 1));
    return HX_OK;
}

static hx_status find_peaks(level *l)
{
    const fit_space *space = l->space;
    const hx_builtin *guess = &space->guess.kernel;
    const bool is_local = guess->length > 0 || guess->lengths[0] > 0;
    const int64_t sample = hx_min(LEAST_SAMPLE + l->curve->count / SAMPLING, MOST_SAMPLE);
    HX_TRY(vecchia_create(space, l->curve, sample, &l->estimate));
    fit_point start = space->start;
    if (!is_local)
        HX_TRY(scan(l, start, 0, space->lengths));
    HX_TRY(vecchia_evaluate(l->estimate, &start));
    HX_TRY(add_peak(l, start));
    return !is_local && l->peaks.count ? scan_axes(l) : HX_OK;
}

/* A peak of the means adds nothing if they rise to it, as one hill, from the first start. */
static hx_status is_new_hill(const level *l, fit_point first, const fit_point *peak, bool *is_new)
{
    fit_point middle = space_between(&first, peak, 0.5);
    HX_TRY(vecchia_evaluate(l->estimate, &first));
    HX_TRY(vecchia_evaluate(l->estimate, &middle));
    *is_new = middle.value < (first.value + peak->value) / 2;
    return HX_OK;
}

/* Keeps the peaks that the estimate on the rows themselves does not rule out. */
static hx_status keep_peaks(const level *l, const level *fine, fit_starts *starts)
{
    const int count = (int)hx_min(l->peaks.count, l == fine ? MOST_PEAKS : 1);
    const double doubt = DOUBT + DOUBT_A_ROW * (double)fine->curve->count;
    for (int k = 0; k < count && starts->count < FIT_MAX_STARTS; k++) {
        fit_point point = l->peaks.points[k];
        bool is_new = true;
        if (l != fine && starts->count > 0)
            HX_TRY(is_new_hill(l, starts->points[0], &point, &is_new));
        HX_TRY(vecchia_evaluate(fine->estimate, &point));
        if (starts->count > 0 && (!is_new || point.value < starts->points[0].value - doubt))
            continue;
        starts->points[starts->count++] = point;
    }
    return HX_OK;
}

hx_status starts_find(const fit_space *space, const fit_curve *curve, fit_starts *starts)
{
    level fine = {space, .curve = curve};
    hx_status status = find_peaks(&fine);
    *starts = (fit_starts){.estimate = fine.estimate};
    if (status == HX_OK)
        status = keep_peaks(&fine, &fine, starts);
    const int64_t least = hx_max(LEAST_MEANS, 2 * space->model->basis.terms);
    for (int64_t run = RUN; status == HX_OK && curve->count >= run * least; run *= RUN) {
        fit_curve means;
        level coarse = {space, .curve = &means};
        status = curve_average(curve, run, &means);
        if (status == HX_OK)
            status = find_peaks(&coarse);
        if (status == HX_OK)
            status = keep_peaks(&coarse, &fine, starts);
        vecchia_destroy(coarse.estimate);
        free(means.rows);
    }
    return status;
}

hx_status starts_refine(const fit_space *space, const fit_curve *curve, const fit_starts *starts,
                        fit_point *point)
{
    const int64_t sample = hx_min(curve->count / FINER_SAMPLING, FINEST_SAMPLE);
    if (sample < 2 * MOST_SAMPLE)
        return HX_OK;
    const fit_objective rough = {vecchia_evaluate, starts->estimate};
    vecchia *finer = NULL;
    hx_status status = vecchia_create(space, curve, sample, &finer);
    fit_stencil s = {space, {vecchia_evaluate, finer}, .step = REFINING_STEP, .center = *point};
    if (status == HX_OK)
        status = newton_frame(space, rough, rough, point, &s.frame);
    if (status == HX_OK)
        status = vecchia_evaluate(finer, &s.center);
    if (status == HX_OK)
        status = newton_climb(&s, point);
    *point = s.is_measured ? *point : s.center;
    vecchia_destroy(finer);
    return status;
}
