#include "cli/plot.h"

#include <inttypes.h>
#include <math.h>

#include "geometry/cells.h"
#include "io/svg.h"
#include "solver/state.h"

enum { MARGIN = 24, TOP = 48, SIDE = 512, FOOT = 64 };
enum { LABELS_X = 2 * MARGIN + SIDE, BARS_X = LABELS_X + 76, BARS_WIDTH = 320 };
enum { FIGURES_X = BARS_X + BARS_WIDTH, COLUMN = 76, TALLEST_ROW = 40, SWATCH = 12, LETTER = 8 };
enum { FINEST_LEVEL = 8 }; /* whose blocks are two pixels wide */

static const svg_color NEAR_COLOR = {"#c9302c"};

static int depth_of(const cli_tree_picture *p)
{
    return hx_mapping_levels(p->mapping) - 1;
}

static int finest_of(const cli_tree_picture *p)
{
    return (int)hx_min(depth_of(p), FINEST_LEVEL);
}

static svg_color level_color(const cli_tree_picture *p, int level)
{
    return svg_ramp(1 - 0.85 * level / fmax(finest_of(p), 1));
}

/* Where a cell starts, as a fraction of its level. */
static double start_of(int64_t cell, int level)
{
    return (double)(cell - level_first(level)) / level_size(level);
}

static void draw_block(FILE *file, const cli_tree_picture *p, int a, int b)
{
    const int level = cell_level(a);
    const bool is_near = p->are_near(p->data, a, b);
    if (is_near && level < finest_of(p)) {
        for (int quadrant = 0; quadrant < 4; quadrant++)
            draw_block(file, p, cell_child(a, quadrant / 2), cell_child(b, quadrant % 2));
        return;
    }
    const double side = (double)SIDE / level_size(level);
    const double gap = side >= 8;
    svg_rectangle(file,
                  (svg_box){MARGIN + SIDE * start_of(b, level), TOP + SIDE * start_of(a, level),
                            side - gap, side - gap},
                  is_near ? NEAR_COLOR : level_color(p, level));
}

static void draw_matrix(FILE *file, const cli_tree_picture *p)
{
    svg_text(file, MARGIN, TOP - 24, SVG_TITLE, "Blocks of the matrix, in the tree's order");
    draw_block(file, p, 0, 0);
    svg_frame(file, (svg_box){MARGIN, TOP, SIDE, SIDE});
    svg_rectangle(file, (svg_box){MARGIN, TOP + SIDE + 12, SWATCH, SWATCH}, NEAR_COLOR);
    svg_text(file, MARGIN + SWATCH + 6, TOP + SIDE + 22, SVG_LEFT,
             "%s. The other blocks have their level's color.",
             finest_of(p) < depth_of(p) ? "Split too finely to draw" : "Dense");
}

/* A run of cells that one rank owns, above a strip of that rank's replicas. */
static void draw_share(FILE *file, svg_box box, hx_range team)
{
    const double strip = team.count > 1 ? box.height / 4 : 0;
    const double part = box.width / (double)hx_max(team.count - 1, 1);
    box.height -= strip;
    svg_rectangle(file, box, svg_category(team.first));
    for (int i = 1; i < team.count; i++)
        svg_rectangle(file, (svg_box){box.x + (i - 1) * part, box.y + box.height, part, strip},
                      svg_category(team.first + i));
    if (box.width > LETTER * (2 + log10((double)team.first + 1)))
        svg_text(file, box.x + box.width / 2, box.y + box.height / 2 + 4,
                 SVG_CENTER " fill='white'", "%" PRId64, team.first);
}

static void draw_level(FILE *file, const cli_tree_picture *p, int level, double y, double height)
{
    const double baseline = y + height / 2 + 4;
    if (level <= finest_of(p))
        svg_rectangle(file, (svg_box){LABELS_X, baseline - 10, SWATCH, SWATCH},
                      level_color(p, level));
    svg_text(file, LABELS_X + SWATCH + 6, baseline, SVG_LEFT, "level %d", level);
    const int64_t end = level_first(level + 1);
    for (int64_t first = level_first(level), next = first; first < end; first = next) {
        const hx_range team = hx_mapping_team(p->mapping, first);
        while (next < end && hx_mapping_owner(p->mapping, next) == team.first)
            next++;
        const double from = BARS_WIDTH * start_of(first, level);
        draw_share(file,
                   (svg_box){BARS_X + from, y, BARS_WIDTH * start_of(next, level) - from, height},
                   team);
    }
    svg_text(file, FIGURES_X + COLUMN, baseline, SVG_RIGHT, "%d", level_size(level));
    if (p->report && level < p->report->level_count) {
        const hx_level_report *figures = &p->report->levels[level];
        svg_text(file, FIGURES_X + 2 * COLUMN, baseline, SVG_RIGHT, "%.0f", figures->mean_rank);
        svg_text(file, FIGURES_X + 3 * COLUMN, baseline, SVG_RIGHT, "%.1f",
                 (double)figures->bytes / (1 << 20));
    }
}

static hx_status draw(FILE *file, const void *picture)
{
    static const char *const headings[] = {"cells", "skeleton", "MiB"};
    const cli_tree_picture *p = picture;
    const int columns = p->report ? 3 : 1;
    const int levels = depth_of(p) + 1;
    const double row = fmin(floor((double)SIDE / levels), TALLEST_ROW);
    svg_begin(file, FIGURES_X + columns * COLUMN + MARGIN, TOP + SIDE + FOOT);
    draw_matrix(file, p);
    svg_text(file, LABELS_X, TOP - 24, SVG_TITLE, "The ranks' shares of each level");
    for (int i = 0; i < columns; i++)
        svg_text(file, FIGURES_X + (i + 1) * COLUMN, TOP - 6, SVG_RIGHT, "%s", headings[i]);
    for (int level = 0; level < levels; level++)
        draw_level(file, p, level, TOP + level * row, row - 4);
    svg_text(file, BARS_X, TOP + levels * row + 22, SVG_LEFT,
             "A bar is an owner; a strip below it holds its replicas.");
    svg_end(file);
    return HX_OK;
}

hx_status cli_plot_tree(const cli_session *cli, const char *path, const cli_tree_picture *picture)
{
    return cli_write(cli, path, draw, picture);
}

static bool are_close(const void *tree, int a, int b)
{
    return cells_are_close(tree, a, b);
}

hx_status cli_plot_solver(const cli_session *cli, const char *path, const hx_solver *solver)
{
    const cli_tree_picture picture = {solver_tree(solver)->mapping, are_close, solver_tree(solver),
                                      hx_solver_report(solver)};
    return cli_plot_tree(cli, path, &picture);
}
