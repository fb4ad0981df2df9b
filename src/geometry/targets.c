#include "geometry/targets.h"

#include <float.h>
#include <math.h>

#include "base/vectorize.h"
#include "geometry/cover.h"

/* In radii of the source cell. A wider gap lowers the ranks, and lengthens the lists. */
static const double APART_GAP = 0.8;

/* A tree's own space forgets where it lies along an axis on which it is flat. */
static hx_status unstretch(const cluster_tree *tree, box *boxes)
{
    double flat[3];
    for (int a = 0; a < 3; a++)
        flat[a] = tree->points.count > 0 ? wrapped(tree->points.x[a][0], tree->options.periods[a])
                                         : -INFINITY;
    HX_TRY(hx_allreduce(tree->context, HX_DOUBLE, HX_MAX, 3, flat));
    for (int cell = 0; cell < tree_cells(tree); cell++)
        for (int a = 0; a < 3; a++) {
            const double stretch = tree->stretch[a];
            boxes[cell].low[a] = stretch > 0 ? tree->boxes[cell].low[a] / stretch : flat[a];
            boxes[cell].high[a] = stretch > 0 ? tree->boxes[cell].high[a] / stretch : flat[a];
        }
    return HX_OK;
}

static hx_status place_boxes(target_set *t)
{
    const int64_t count = (int64_t)tree_cells(&t->tree) + tree_cells(t->sources);
    t->boxes = hx_arena_take(&t->memory, count, sizeof *t->boxes);
    HX_TRY(hx_agree(t->tree.context, hx_arena_status(&t->memory)));
    t->source_boxes = t->boxes + tree_cells(&t->tree);
    HX_TRY(unstretch(&t->tree, t->boxes));
    HX_TRY(unstretch(t->sources, t->source_boxes));

    const double *lengths = t->tree.options.lengths;
    box all = *t->boxes;
    box_enclose(&all, t->source_boxes);
    double longest = 0;
    for (int a = 0; a < 3; a++)
        longest = fmax(longest, (all.high[a] - all.low[a]) / lengths[a]);
    for (int a = 0; a < 3; a++) {
        t->origin[a] = all.low[a];
        t->unit[a] = fmax(lengths[a] * longest, DBL_MIN);
        t->periods[a] = t->tree.options.periods[a] / t->unit[a];
        for (box *b = t->boxes; b < t->boxes + count; b++) {
            b->low[a] = (b->low[a] - t->origin[a]) / t->unit[a];
            b->high[a] = (b->high[a] - t->origin[a]) / t->unit[a];
        }
    }
    return HX_OK;
}

static hx_status order_leaf(void *data, int64_t index, hx_arena *scratch)
{
    const target_set *t = data;
    const cluster_tree *tree = &t->tree;
    const int leaf = (int)(tree_owned(tree, tree->depth).first + index);
    const int unknowns = tree->options.unknowns;
    const point_set points = tree_cell_points(tree, leaf);
    const int count = points.count / unknowns;
    delegate *candidates = hx_arena_take(scratch, count, sizeof *candidates);
    delegate *chosen = hx_arena_take(scratch, count, sizeof *chosen);
    int *order = hx_arena_take(scratch, points.count, sizeof *order);
    HX_TRY(hx_arena_status(scratch));
    for (int i = 0; i < count; i++) {
        candidates[i] = (delegate){.count = 1, .position = (int64_t)i * unknowns};
        for (int a = 0; a < 3; a++)
            candidates[i].x[a] = tree_coordinate(tree, points, i * unknowns, a);
    }
    HX_TRY(cover(candidates, count, tree, leaf, COVER_EVENLY, chosen, count, scratch));
    for (int i = 0; i < points.count; i++)
        order[i] = (int)chosen[i / unknowns].position + i % unknowns;
    point_set_take(point_set_slice(t->covering, (int)tree_slots(tree, leaf).first, points.count),
                   points, order);
    return HX_OK;
}

hx_status targets_create(target_set *t, const cluster_tree *sources, const hx_cloud *cloud,
                         double scale)
{
    *t = (target_set){.sources = sources, .memory = workers_arena(sources->team)};
    tree_options options = sources->options;
    options.dense_size = options.leaf_size;
    HX_TRY(tree_create(&t->tree, sources->context, sources->team, cloud, &options));
    const point_set points = t->tree.points;
    for (int i = 0; i < points.count; i++) {
        points.index[i] += sources->size;
        points.scale[i] = scale;
    }
    t->covering = point_set_new(&t->memory, points.count, points.payload_size);
    HX_TRY(place_boxes(t));
    const int64_t leaves = tree_owned(&t->tree, t->tree.depth).count;
    return hx_agree(sources->context, workers_run(sources->team, leaves, order_leaf, t));
}

void targets_destroy(target_set *t)
{
    tree_destroy(&t->tree);
    hx_arena_release(&t->memory);
}

HX_VECTORIZED static void add_squares(int count, const double *restrict x, double origin,
                                      double factor, double low, double high,
                                      double *restrict squares)
{
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const double at = (x[i] - origin) * factor;
        const double outside = low - at > at - high ? low - at : at - high;
        const double gap = outside > 0 ? outside : 0;
        squares[i] += gap * gap;
    }
}

static void add_periodic_squares(const target_set *t, point_set set, const box *b, int a,
                                 double *squares)
{
    for (int i = 0; i < set.count; i++) {
        const double x = wrapped(set.x[a][i], t->tree.options.periods[a]);
        const double offset = (x - t->origin[a]) / t->unit[a] - (b->low[a] + b->high[a]) / 2;
        const double gap = fabs(shortest(offset, t->periods[a])) - (b->high[a] - b->low[a]) / 2;
        squares[i] += gap > 0 ? gap * gap : 0;
    }
}

void targets_squared_gaps(const target_set *t, point_set set, int source_cell, double *squares)
{
    const box *b = &t->source_boxes[source_cell];
    for (int i = 0; i < set.count; i++)
        squares[i] = 0;
    for (int a = 0; a < 3; a++)
        if (t->periods[a] > 0)
            add_periodic_squares(t, set, b, a, squares);
        else
            add_squares(set.count, set.x[a], t->origin[a], 1 / t->unit[a], b->low[a], b->high[a],
                        squares);
}

bool targets_are_apart(const target_set *t, int target_cell, int source_cell)
{
    const box *b = &t->source_boxes[source_cell];
    return box_gap(&t->boxes[target_cell], b, t->periods) >= APART_GAP * box_radius(b);
}

bool targets_reach(const target_set *t, int batch, int source_cell)
{
    return !targets_are_apart(t, batch, source_cell) ||
           (t->zones && box_gap(&t->boxes[batch], &t->zones[source_cell], t->periods) == 0);
}

/* Appends those below a cell, unless `cells` is NULL, and returns the new count. */
static int surround(const target_set *t, int batch, int level, int cell, int *cells, int count)
{
    if (cell_level(cell) == level) {
        if (cells)
            cells[count] = cell;
        return count + 1;
    }
    if (!targets_reach(t, batch, cell))
        return count;
    count = surround(t, batch, level, cell_child(cell, 0), cells, count);
    return surround(t, batch, level, cell_child(cell, 1), cells, count);
}

hx_status targets_surroundings(const target_set *t, int batch, int level, cell_list *cells,
                               hx_arena *arena)
{
    int *list = hx_arena_take(arena, surround(t, batch, level, 0, NULL, 0), sizeof *list);
    HX_TRY(hx_arena_status(arena));
    *cells = (cell_list){surround(t, batch, level, 0, list, 0), list};
    return HX_OK;
}
