/* Where the data lie on a lattice, cells that are out of step with it would hold uneven numbers of
 * nodes, and show stripes. So each cell then takes whole nodes, or each node whole cells. */
#include "cli/gp/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 100, PIXELS = 400 }; /* along the longer side */
static const double FLATTEST = 0.4; /* a narrower map is stretched to this shape */
static const double OFF_NODE = 0.1; /* in spacings: what rounding may have moved a node by */
static const double SPARSEST = 4;   /* nodes along an axis, for each that has data */

static int compare(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static double span_of(int64_t count, const double *x)
{
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        low = fmin(low, x[i]);
        high = fmax(high, x[i]);
    }
    return high - low;
}

/* Data that straddle the edge of their longitudes' range are drawn in the other usual range. */
static void join_longitudes(int64_t count, double *x, double *scratch)
{
    for (int west = -180; west <= 0; west += 180) {
        for (int64_t i = 0; i < count; i++)
            scratch[i] = x[i] - 360 * floor((x[i] - west) / 360);
        if (span_of(count, scratch) < 0.75 * span_of(count, x))
            memcpy(x, scratch, count * sizeof *x);
    }
}

/* The nodes of the lattice on which sorted values lie, or 0. */
static double count_nodes(int64_t count, const double *x, double *gaps)
{
    int64_t gap_count = 0;
    const double span = x[count - 1] - x[0];
    for (int64_t i = 1; i < count; i++)
        if (x[i] - x[i - 1] > 1e-9 * span)
            gaps[gap_count++] = x[i] - x[i - 1];
    if (gap_count == 0 || 2 * (gap_count + 1) > count)
        return 0;
    qsort(gaps, gap_count, sizeof *gaps, compare);
    double steps = 0;
    for (int64_t i = 0; i < gap_count; i++)
        steps += round(gaps[i] / gaps[gap_count / 2]);
    for (int64_t i = 0; i < count; i++)
        if (fabs(remainder((x[i] - x[0]) / span * steps, 1)) > OFF_NODE)
            return 0;
    return steps <= SPARSEST * (double)gap_count ? steps + 1 : 0;
}

static void divide(gp_axis *a, double share, double nodes)
{
    a->pixels = round(PIXELS * share);
    a->cells = (int)lround(CELLS * share);
    a->merged = 1;
    if (nodes == 0)
        return;
    const double spacing = (a->high - a->low) / (nodes - 1), together = ceil(nodes / a->cells);
    const int groups = (int)ceil(nodes / together);
    a->merged = together > 1 ? 1 : a->cells / groups;
    a->cells = groups * a->merged;
    a->low -= spacing / 2;
    a->high = a->low + groups * together * spacing;
}

/* `x` has each axis's coordinates, and then room for as many. */
static void choose_axes(gp_grid *g, int64_t count, double *x, bool on_sphere)
{
    double *sorted = x + 2 * count, sides[2], nodes[2];
    if (on_sphere)
        join_longitudes(count, x, sorted);
    for (int axis = 0; axis < 2; axis++) {
        gp_axis *a = &g->axes[axis];
        qsort(memcpy(sorted, x + axis * count, count * sizeof *x), count, sizeof *x, compare);
        nodes[axis] = count_nodes(count, sorted, sorted + count);
        *a = (gp_axis){.low = sorted[0], .high = sorted[count - 1]};
        if (a->high == a->low)
            a->high += fmax(1e-3 * fabs(a->high), 1e-3);
        sides[axis] = a->high - a->low;
    }
    if (on_sphere)
        sides[0] *= cos((g->axes[1].low + g->axes[1].high) * M_PI / 360);
    for (int axis = 0; axis < 2; axis++)
        divide(&g->axes[axis], fmax(sides[axis] / fmax(sides[0], sides[1]), FLATTEST), nodes[axis]);
}

static double center(const gp_grid *g, int axis, int64_t cell, bool on_sphere)
{
    const gp_axis *a = &g->axes[axis];
    const int64_t step = axis == 0 ? cell % a->cells : cell / g->axes[0].cells;
    const double limit = !on_sphere ? INFINITY : axis == 0 ? 360 : 90;
    return fmin(fmax(a->low + (a->high - a->low) * ((double)step + 0.5) / a->cells, -limit), limit);
}

/* A trend that is a coordinate is known everywhere. Any other is held at its mean. */
static void fill_centers(gp_grid *g, const table *data, bool on_sphere)
{
    const table *t = &g->centers;
    for (int j = 0; j < t->columns; j++) {
        int axis = 0;
        while (axis < 2 && axis != j && strcmp(data->names[axis], data->names[j]) != 0)
            axis++;
        g->holds_trends |= axis == 2;
        const double mean = cli_column_mean(data, j);
        for (int64_t cell = 0; cell < t->rows; cell++)
            t->values[cell * t->columns + j] = axis < 2 ? center(g, axis, cell, on_sphere) : mean;
    }
}

static int bin_of(const gp_axis *a, double x)
{
    const int bins = a->cells / a->merged;
    return (int)fmax(fmin((x - a->low) / (a->high - a->low) * bins, bins - 1), 0);
}

static void bin_data(gp_grid *g, const table *data, int64_t count, const double *x)
{
    double *means = g->observed, *counts = g->observed + g->centers.rows;
    for (int64_t row = 0, i = 0; row < data->rows; row++) {
        if (!table_row_is_whole(data, row, data->columns))
            continue;
        const int cell =
            bin_of(&g->axes[1], x[count + i]) * (g->axes[0].cells / g->axes[0].merged) +
            bin_of(&g->axes[0], x[i]);
        const double value = data->values[row * data->columns + g->centers.columns];
        means[cell] += (value - means[cell]) / ++counts[cell];
        i++;
    }
    for (int64_t cell = 0; cell < g->centers.rows; cell++)
        means[cell] = counts[cell] > 0 ? means[cell] : NAN;
}

static hx_status lay_out(gp_grid *g, const table *data, cli_layout places, double *x)
{
    int64_t count = 0;
    for (int axis = 0; axis < 2; axis++)
        for (int64_t row = 0; row < data->rows; row++)
            if (table_row_is_whole(data, row, data->columns))
                x[count++] = data->values[row * data->columns + axis];
    count /= 2;
    choose_axes(g, count, x, places.on_sphere);
    g->centers.rows = (int64_t)g->axes[0].cells * g->axes[1].cells;
    g->centers.columns = places.axes + places.trends;
    HX_TRY(HX_NEW(g->centers.values, g->centers.rows * g->centers.columns));
    HX_TRY(HX_NEW(g->observed, 2 * g->centers.rows));
    fill_centers(g, data, places.on_sphere);
    bin_data(g, data, count, x);
    return HX_OK;
}

hx_status gp_grid_create(const table *data, cli_layout places, gp_grid *grid)
{
    double *x = NULL;
    *grid = (gp_grid){0};
    HX_TRY(HX_NEW(x, 4 * data->rows));
    const hx_status status = lay_out(grid, data, places, x);
    free(x);
    return status;
}

void gp_grid_free(gp_grid *grid)
{
    table_free(&grid->centers);
    free(grid->observed);
}
