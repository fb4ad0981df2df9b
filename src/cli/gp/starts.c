/* A series with a trend and a season has two hills: a long length that calls the season noise, and
 * a short one that follows it. So the lengths are scanned from the rows' spacing to beyond their
 * extent, each with its best nugget, and every peak of that profile is climbed.
 *
 * A few neighbors cannot see a signal that is weak beside the noise. Means of many rows can, so the
 * scan is repeated on ever coarser means. */
#include "cli/gp/starts.h"

#include <math.h>
#include <stdlib.h>

#include "cli/gp/vecchia.h"

enum { MOST_LENGTHS = 32, NUGGETS = 7, MOST_PEAKS = 3, RUN = 16, LEAST_MEANS = 16 };

/* Steps between logarithms */
static const double LENGTH_STEP = M_LN2, VARIANCE_STEP = 2;
static const gp_steps STEPS = {0.5, 0.01};
/* The scan's ends: lengths over the spacing and the extent, and nuggets over the variance. */
static const double SHORTEST = 0.5, LONGEST = 4, MOST_NUGGET = 5;
/* Log-likelihoods this close are level. */
static const double FLAT = 0.01;
/* What the estimate may be out by between two points, in all and for each row. */
static const double DOUBT = 10, DOUBT_A_ROW = 0.15;

typedef struct {
    const gp_space *space;
    gp_vecchia *estimate;
    const gp_curve *curve;
    struct {
        int count;
        gp_point points[GP_MAX_STARTS];
    } peaks; /* the highest first */
} level;

/* Evaluates the point with one variable changed, and keeps it if it is the best. */
static hx_status try_value(const level *l, gp_point point, int i, double x, double *value,
                           gp_point *best)
{
    point.x[i] = fmin(fmax(x, l->space->lower[i]), l->space->upper[i]);
    HX_TRY(gp_vecchia_evaluate(l->estimate, &point));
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

/* With a noise column no formula gives the variance, so it walks uphill from where it was. */
static hx_status choose_variance(const level *l, gp_point *point)
{
    const int i = l->space->lengths + 1;
    HX_TRY(gp_vecchia_evaluate(l->estimate, point));
    if (i == l->space->count)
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

static hx_status choose_nugget(const level *l, gp_point *point)
{
    const int i = l->space->lengths;
    const double most = fmin(log(MOST_NUGGET * l->curve->averaged), l->space->upper[i]);
    const double step = (most - l->space->lower[i]) / (NUGGETS - 1);
    double values[NUGGETS];
    gp_point trial = *point;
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
static hx_status leads_to(const level *l, const gp_point *point, const gp_point *top, bool *does)
{
    *does = true;
    for (int k = 1; k < 4 && *does; k++) {
        gp_point between = gp_point_between(point, top, k / 4.0);
        HX_TRY(gp_vecchia_evaluate(l->estimate, &between));
        *does = between.value >= point->value - FLAT;
    }
    return HX_OK;
}

static hx_status has_peak_above(const level *l, const gp_point *point, bool *has)
{
    *has = false;
    for (int k = 0; k < l->peaks.count && !*has && l->peaks.points[k].value >= point->value - FLAT;
         k++)
        HX_TRY(leads_to(l, point, &l->peaks.points[k], has));
    return HX_OK;
}

/* Climbs from a point, unless it is on a hill that is known. */
static hx_status add_peak(level *l, gp_point point)
{
    bool is_known = false;
    HX_TRY(has_peak_above(l, &point, &is_known));
    if (is_known || !isfinite(point.value) || l->peaks.count == GP_MAX_STARTS)
        return HX_OK;
    const hx_status status =
        gp_climb(l->space, (gp_objective){gp_vecchia_evaluate, l->estimate}, STEPS, &point);
    HX_TRY(status == HX_ERROR_ACCURACY ? HX_OK : status);
    HX_TRY(has_peak_above(l, &point, &is_known));
    if (!is_known)
        l->peaks.points[l->peaks.count++] = point;
    qsort(l->peaks.points, l->peaks.count, sizeof point, gp_compare_points);
    return HX_OK;
}

/* Scans the lengths from `first` to before `end` together, and keeps the others as in `base`. */
static hx_status scan(level *l, gp_point base, int first, int end)
{
    const gp_space *space = l->space;
    gp_point profile[MOST_LENGTHS], peaks[MOST_LENGTHS];
    const double shortest = log(SHORTEST * gp_vecchia_spacing(l->estimate));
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
    qsort(peaks, peak_count, sizeof *peaks, gp_compare_points);
    for (int k = 0; k < peak_count && k < MOST_PEAKS; k++)
        HX_TRY(add_peak(l, peaks[k]));
    return HX_OK;
}

static hx_status find_peaks(level *l)
{
    const gp_space *space = l->space;
    gp_point start = space->start;
    HX_TRY(scan(l, start, 0, space->lengths));
    HX_TRY(gp_vecchia_evaluate(l->estimate, &start));
    HX_TRY(add_peak(l, start));
    for (int axis = 0; axis < space->lengths && space->lengths > 1 && l->peaks.count; axis++)
        HX_TRY(scan(l, l->peaks.points[0], axis, axis + 1));
    return HX_OK;
}

/* A peak of the means adds nothing if they rise to it, as one hill, from the first start. */
static hx_status is_new_hill(const level *l, gp_point first, const gp_point *peak, bool *is_new)
{
    gp_point middle = gp_point_between(&first, peak, 0.5);
    HX_TRY(gp_vecchia_evaluate(l->estimate, &first));
    HX_TRY(gp_vecchia_evaluate(l->estimate, &middle));
    *is_new = middle.value < (first.value + peak->value) / 2;
    return HX_OK;
}

/* Keeps the peaks that the estimate on the rows themselves does not rule out. */
static hx_status keep_peaks(const level *l, const level *fine, gp_starts *starts)
{
    const int count = (int)hx_min(l->peaks.count, l == fine ? MOST_PEAKS : 1);
    const double doubt = DOUBT + DOUBT_A_ROW * (double)fine->curve->count;
    for (int k = 0; k < count && starts->count < GP_MAX_STARTS; k++) {
        gp_point point = l->peaks.points[k];
        bool is_new = true;
        if (l != fine && starts->count > 0)
            HX_TRY(is_new_hill(l, starts->points[0], &point, &is_new));
        HX_TRY(gp_vecchia_evaluate(fine->estimate, &point));
        if (starts->count > 0 && (!is_new || point.value < starts->points[0].value - doubt))
            continue;
        const gp_objective estimate = {gp_vecchia_evaluate, fine->estimate};
        if (l == fine)
            HX_TRY(gp_find_frame(l->space, estimate, &point, &starts->frames[starts->count]));
        starts->points[starts->count++] = point;
    }
    return HX_OK;
}

static hx_status survey(const gp_space *space, const gp_curve *curve, gp_starts *starts)
{
    level fine = {space, .curve = curve};
    hx_status status = gp_vecchia_create(space, curve, &fine.estimate);
    if (status == HX_OK)
        status = find_peaks(&fine);
    if (status == HX_OK)
        status = keep_peaks(&fine, &fine, starts);
    for (int64_t run = RUN; status == HX_OK && curve->count >= run * LEAST_MEANS; run *= RUN) {
        gp_curve means;
        level coarse = {space, .curve = &means};
        status = gp_curve_average(curve, run, &means);
        if (status == HX_OK)
            status = gp_vecchia_create(space, &means, &coarse.estimate);
        if (status == HX_OK)
            status = find_peaks(&coarse);
        if (status == HX_OK)
            status = keep_peaks(&coarse, &fine, starts);
        gp_vecchia_destroy(coarse.estimate);
        free(means.rows);
    }
    gp_vecchia_destroy(fine.estimate);
    return status;
}

hx_status gp_find_starts(const gp_model *model, const gp_space *space, gp_starts *starts)
{
    const cli_session *cli = model->cli;
    *starts = (gp_starts){0};
    gp_curve curve;
    hx_status status = gp_curve_collect(model, space, &curve);
    if (status == HX_OK)
        status = hx_agree(cli->context, cli->is_root ? survey(space, &curve, starts) : HX_OK);
    free(curve.rows);
    return status;
}
