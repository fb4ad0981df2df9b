#include "io/chart.h"

#include <math.h>
#include <stdlib.h>

#include "io/svg.h"

enum { WIDTH = 680, LINE = 18, LEFT = 64, TOP = 44, ACROSS = 580, DOWN = 340, TICKS = 8 };
enum { MOST_DOTS = 100, LEGEND_Y = TOP + DOWN + 3 * LINE + 8 };

/* From one multiple of a round step to another. */
typedef struct {
    double first, step;
    int steps;
} scale;

static scale choose_scale(double low, double high)
{
    if (!(low <= high))
        return (scale){0, 1, 1};
    const double least = fmax(high - low, 1e-4 * fmax(fabs(high), 1e-30)) / TICKS;
    const double power = pow(10, floor(log10(least)));
    const double step = power * (least <= power       ? 1
                                 : least <= 2 * power ? 2
                                 : least <= 5 * power ? 5
                                                      : 10);
    const double first = floor(low / step);
    return (scale){first * step + 0.0, step, (int)fmax(1, ceil(high / step) - first)};
}

static double x_at(scale s, double value)
{
    return LEFT + ACROSS * (value - s.first) / (s.steps * s.step);
}

static double y_at(scale s, double value)
{
    return TOP + DOWN - DOWN * (value - s.first) / (s.steps * s.step);
}

static void draw_grid(FILE *file, scale across, scale up)
{
    for (int i = 0; i <= across.steps; i++) {
        const double x = x_at(across, across.first + i * across.step);
        svg_line(file, x, TOP, x, TOP + DOWN, "stroke='#dddddd'");
        svg_text(file, x, TOP + DOWN + LINE, SVG_CENTER, "%.7g", across.first + i * across.step);
    }
    for (int i = 0; i <= up.steps; i++) {
        const double y = y_at(up, up.first + i * up.step);
        svg_line(file, LEFT, y, LEFT + ACROSS, y, "stroke='#dddddd'");
        svg_text(file, LEFT - 6, y + 4, SVG_RIGHT, "%.7g", up.first + i * up.step);
    }
    svg_frame(file, (svg_box){LEFT, TOP, ACROSS, DOWN});
}

static void draw_curve(FILE *file, const chart *plot, int curve, scale across, scale up)
{
    const svg_color color = svg_category(curve);
    const chart_sample *end = plot->samples + plot->count;
    (void)fprintf(file, "<polyline fill='none' stroke='%s' stroke-width='1.8' points='",
                  color.text);
    for (const chart_sample *s = plot->samples; s < end; s++)
        if (isfinite(s->y[curve]))
            (void)fprintf(file, "%.2f,%.2f\n", x_at(across, s->x), y_at(up, s->y[curve]));
    (void)fputs("'/>\n", file);
    for (const chart_sample *s = plot->samples; s < end && plot->count <= MOST_DOTS; s++)
        if (isfinite(s->y[curve]))
            (void)fprintf(file, "<circle cx='%.2f' cy='%.2f' r='2.5' fill='%s'/>\n",
                          x_at(across, s->x), y_at(up, s->y[curve]), color.text);
    const int y = LEGEND_Y + curve * LINE;
    svg_rectangle(file, (svg_box){LEFT, y - 6, LINE, 3}, color);
    svg_text(file, LEFT + LINE + 6, y, SVG_LEFT, "%s", plot->labels[curve]);
}

static int compare_samples(const void *a, const void *b)
{
    const double excess = ((const chart_sample *)a)->x - ((const chart_sample *)b)->x;
    return (excess > 0) - (excess < 0);
}

void chart_write(FILE *file, const chart *plot)
{
    qsort(plot->samples, (size_t)plot->count, sizeof *plot->samples, compare_samples);
    double low = INFINITY;
    double high = -INFINITY;
    for (int64_t i = 0; i < plot->count * plot->curves; i++) {
        const double y = plot->samples[i / plot->curves].y[i % plot->curves];
        low = isfinite(y) ? fmin(low, y) : low;
        high = isfinite(y) ? fmax(high, y) : high;
    }
    const scale across = choose_scale(plot->samples[0].x, plot->samples[plot->count - 1].x);
    const scale up = choose_scale(low, high);
    svg_begin(file, WIDTH, LEGEND_Y + plot->curves * LINE);
    svg_text(file, LEFT, 26, SVG_TITLE, "%s", plot->title);
    svg_text(file, LEFT + ACROSS / 2.0, TOP + DOWN + 2 * LINE + 2, SVG_CENTER, "%s", plot->axis);
    draw_grid(file, across, up);
    for (int curve = 0; curve < plot->curves; curve++)
        draw_curve(file, plot, curve, across, up);
    svg_end(file);
}
