#include "cli/gp/map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/gp/grid.h"
#include "cli/rows.h"
#include "io/svg.h"

enum { LEFT = 90, TOP = 40, GAP = 40, BOTTOM = 110, BAR_STEPS = 50, BAR_HEIGHT = 10, TICK = 4 };
enum { TICKS_ACROSS = 60, TICKS_UP = 35 }; /* at least so many pixels apart */
static const char TICK_STYLE[] = "stroke='#444'";

typedef struct {
    const table *data;
    gp_grid grid;
    double *posterior; /* the means, then the variances */
} map;

typedef struct {
    double low, high;
} range;

typedef struct {
    const char *title;
    const double *values;
    int columns, rows;
    range colors;
} panel;

static range widened(range r, const double *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        r = (range){fmin(r.low, values[i]), fmax(r.high, values[i])};
    return r;
}

/* The least of 1, 2 and 5 times a power of ten that is so large. */
static double round_step(double least)
{
    const double unit = pow(10, floor(log10(least))), lead = least / unit;
    return unit * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}

/* Along the box's lower side, or its left. */
static void draw_ticks(FILE *file, svg_box box, range r, bool is_left)
{
    const double pixels = is_left ? box.height : box.width, below = box.y + box.height;
    const double ticks = pixels / (is_left ? TICKS_UP : TICKS_ACROSS);
    const double step = round_step((r.high - r.low) / ticks);
    const double first = ceil((r.low - (r.high - r.low) / pixels / 2) / step);
    for (int k = 0; k <= ticks + 1; k++) {
        const double value = (first + k) * step + 0.0;
        const double place = pixels * (value - r.low) / (r.high - r.low);
        if (!(place <= pixels + 0.5))
            break;
        if (is_left) {
            svg_line(file, box.x - TICK, below - place, box.x, below - place, TICK_STYLE);
            svg_text(file, box.x - TICK - 3, below - place + 4, SVG_RIGHT, "%.12g", value);
        } else {
            svg_line(file, box.x + place, below, box.x + place, below + TICK, TICK_STYLE);
            svg_text(file, box.x + place, below + TICK + 13, SVG_CENTER, "%.12g", value);
        }
    }
}

/* Edges on whole pixels, which are not smoothed, leave no seam between cells. */
static void draw_cells(FILE *file, svg_box box, const panel *p)
{
    (void)fputs("<g shape-rendering='crispEdges'>\n", file);
    for (int row = 0; row < p->rows; row++) {
        const double bottom = round(box.height * row / p->rows);
        const double top = round(box.height * (row + 1) / p->rows);
        for (int column = 0; column < p->columns; column++) {
            const double value = p->values[row * p->columns + column];
            const double left = round(box.width * column / p->columns);
            const double right = round(box.width * (column + 1) / p->columns);
            if (!isnan(value))
                svg_rectangle(
                    file,
                    (svg_box){box.x + left, box.y + box.height - top, right - left, top - bottom},
                    svg_ramp((value - p->colors.low) / (p->colors.high - p->colors.low)));
        }
    }
    (void)fputs("</g>\n", file);
}

static svg_box panel_box(const map *m, int place)
{
    const gp_axis *axes = m->grid.axes;
    return (svg_box){LEFT + place * (axes[0].pixels + GAP), TOP, axes[0].pixels, axes[1].pixels};
}

static void draw_panel(FILE *file, const map *m, int place, const panel *p)
{
    const svg_box box = panel_box(m, place);
    const svg_box bar = {box.x, box.y + box.height + 46, box.width, BAR_HEIGHT};
    double ramp[BAR_STEPS];
    for (int i = 0; i < BAR_STEPS; i++)
        ramp[i] = i + 0.5;
    svg_text(file, box.x, box.y - 10, SVG_TITLE, "%s", p->title);
    draw_cells(file, box, p);
    svg_frame(file, box);
    draw_ticks(file, box, (range){m->grid.axes[0].low, m->grid.axes[0].high}, false);
    svg_text(file, box.x + box.width / 2, bar.y - 12, SVG_CENTER, "%s", m->data->names[0]);
    draw_cells(file, bar, &(panel){NULL, ramp, BAR_STEPS, 1, {0, BAR_STEPS}});
    draw_ticks(file, bar, p->colors, false);
}

static hx_status draw(FILE *file, const void *data)
{
    const map *m = data;
    const gp_grid *g = &m->grid;
    const gp_axis *x = &g->axes[0], *y = &g->axes[1];
    const int64_t cells = g->centers.rows;
    double *deviations = NULL;
    HX_TRY(HX_NEW(deviations, cells));
    for (int64_t cell = 0; cell < cells; cell++)
        deviations[cell] = sqrt(m->posterior[cells + cell]);
    const range none = {INFINITY, -INFINITY};
    const range values = widened(widened(none, g->observed, cells), m->posterior, cells);
    const panel panels[] = {
        {m->data->names[g->centers.columns], g->observed, x->cells / x->merged,
         y->cells / y->merged, values},
        {"posterior mean", m->posterior, x->cells, y->cells, values},
        {"standard deviation", deviations, x->cells, y->cells, widened(none, deviations, cells)},
    };

    const svg_box box = panel_box(m, 0);
    svg_begin(file, panel_box(m, 3).x, TOP + box.height + BOTTOM);
    for (int place = 0; place < 3; place++)
        draw_panel(file, m, place, &panels[place]);
    draw_ticks(file, box, (range){y->low, y->high}, true);
    svg_text(file, -(TOP + box.height / 2), 18, SVG_CENTER " transform='rotate(-90)'", "%s",
             m->data->names[1]);
    if (g->holds_trends)
        svg_text(file, LEFT, TOP + box.height + BOTTOM - 12, SVG_LEFT,
                 "Trends other than the coordinates are held at their means.");
    svg_end(file);
    free(deviations);
    return HX_OK;
}

static hx_status tabulate(FILE *file, const void *data)
{
    const map *m = data;
    const table *centers = &m->grid.centers;
    const int64_t cells = centers->rows;
    double *values = NULL;
    HX_TRY(HX_NEW(values, 4 * cells));
    for (int64_t k = 0; k < 2 * cells; k++)
        values[k] = centers->values[k % cells * centers->columns + k / cells];
    memcpy(values + 2 * cells, m->posterior, 2 * cells * sizeof *values);
    const char *const names[] = {m->data->names[0], m->data->names[1], "mean", "variance"};
    const hx_status status =
        cli_write_whole_columns(file, &(cli_columns){cells, 4, .values = values, .names = names});
    free(values);
    return status;
}

hx_status gp_write_map(const cli_session *cli, const table *data, cli_job posterior,
                       const char *picture, const char *grid)
{
    if (!picture && !grid)
        return HX_OK;
    map m = {.data = data};
    posterior.rows = &m.grid.centers;
    hx_status status = hx_agree(
        cli->context, cli->is_root ? gp_grid_create(data, posterior.layout, &m.grid) : HX_OK);
    if (status == HX_OK)
        status = cli_job_run(cli, &posterior, &m.posterior);
    if (status == HX_OK)
        status = cli_write(cli, picture, draw, &m);
    if (status == HX_OK)
        status = cli_write(cli, grid, tabulate, &m);
    gp_grid_free(&m.grid);
    free(m.posterior);
    return status;
}
