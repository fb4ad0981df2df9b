/* Each cell takes the first color that none of its near cells has so far. Only the order differs
 * between the top, which every rank paints whole, and the levels below. */
#include "geometry/paint.h"

#include "geometry/buffer.h"
#include "geometry/tuning.h"

enum { UNPAINTED = -1, PAINTED_CELLS = 1 << PAINTED_LEVEL };

static int *color_at(const neighbors *n, int cell)
{
    return table_at(&n->colors, cell);
}

static bool has_color(const neighbors *n, cell_list cells, int color)
{
    for (int i = 0; i < cells.count; i++)
        if (cell_color(n, cells.cells[i]) == color)
            return true;
    return false;
}

static int first_free_color(const neighbors *n, int cell)
{
    int color = 0;
    while (has_color(n, near_cells(n, cell), color))
        color++;
    return color;
}

/* Next comes the cell that sees the most colors (Brelaz, 1979), which saves one to four of them. */
static void paint_whole(neighbors *n, int level)
{
    const int first = level_first(level);
    const int count = level_size(level);
    int urgencies[PAINTED_CELLS]; /* the colors seen, and then the near cells */
    for (int i = 0; i < count; i++) {
        *color_at(n, first + i) = UNPAINTED;
        urgencies[i] = near_cells(n, first + i).count;
    }
    for (int painted = 0; painted < count; painted++) {
        int best = 0;
        for (int i = 1, most = urgencies[0]; i < count; i++) {
            best = urgencies[i] > most ? i : best;
            most = urgencies[i] > most ? urgencies[i] : most;
        }
        const int color = first_free_color(n, first + best);
        const cell_list near = near_cells(n, first + best);
        for (const int *other = near.cells; other < near.cells + near.count; other++)
            if (urgencies[*other - first] > 0 && !has_color(n, near_cells(n, *other), color))
                urgencies[*other - first] += PAINTED_CELLS;
        *color_at(n, first + best) = color;
        urgencies[best] = 0;
        n->color_count[level] = (int)hx_max(n->color_count[level], color + 1);
    }
}

/* Near cells have near parents, or the same. So those on one side of parents of one color are never
 * near, and can choose at once. */
static hx_status paint_by_parents(neighbors *n, const cluster_tree *tree, int level,
                                  const level_buffer *b, int64_t *turns)
{
    int64_t *colors = (int64_t *)b->data;
    const hx_range parents = tree_owned(tree, level - 1);
    for (int i = 0; i < 2 * parents.count; i++)
        turns[i] = 2 * cell_color(n, (int)parents.first + i / 2) + i % 2;
    HX_TRY(level_buffer_scatter(b, turns));
    for (int local = 0; local < b->view; local++) {
        if (local < b->own.count)
            turns[local] = colors[local];
        colors[local] = *color_at(n, (int)hx_graph_global(b->graph, local)) = UNPAINTED;
    }
    int64_t count = 0;
    for (int turn = 0; turn < 2 * n->color_count[level - 1]; turn++) {
        for (int i = 0; i < b->own.count; i++)
            if (turns[i] == turn) {
                const int cell = (int)b->own.first + i;
                colors[i] = *color_at(n, cell) = first_free_color(n, cell);
                count = hx_max(count, colors[i] + 1);
            }
        HX_TRY(level_buffer_broadcast(b, NULL));
        for (int local = (int)b->own.count; local < b->view; local++)
            *color_at(n, (int)hx_graph_global(b->graph, local)) = (int)colors[local];
    }
    HX_TRY(hx_allreduce(tree->context, HX_INT64, HX_MAX, 1, &count));
    n->color_count[level] = (int)count;
    return HX_OK;
}

static hx_status paint_below(neighbors *n, const cluster_tree *tree, level_buffer *buffers,
                             hx_arena *scratch)
{
    buffer_order orders[MOST_LEVELS];
    int count = 0;
    for (int level = PAINTED_LEVEL + 1; level <= tree->depth; level++)
        orders[count++] = (buffer_order){&buffers[level], level, HX_INT64,
                                         even_lengths(tree, level, 1, scratch), NULL};
    HX_TRY(
        level_buffers_create(tree, hx_arena_status(scratch), &n->linked, count, orders, scratch));
    int64_t *turns = hx_arena_take(scratch, tree_owned(tree, tree->depth).count + 2, sizeof *turns);
    HX_TRY(hx_agree(tree->context, hx_arena_status(scratch)));
    for (int level = PAINTED_LEVEL + 1; level <= tree->depth; level++)
        HX_TRY(paint_by_parents(n, tree, level, &buffers[level], turns));
    return HX_OK;
}

hx_status paint_cells(neighbors *n, const cluster_tree *tree, hx_arena *scratch)
{
    for (int level = 0; level <= hx_min(tree->depth, PAINTED_LEVEL); level++)
        paint_whole(n, level);
    level_buffer buffers[MOST_LEVELS] = {0};
    const hx_status status =
        tree->depth > PAINTED_LEVEL ? paint_below(n, tree, buffers, scratch) : HX_OK;
    for (int level = 0; level <= tree->depth; level++)
        level_buffer_destroy(&buffers[level]);
    return status;
}
