#include "geometry/targets.h"

#include <float.h>
#include <math.h>

#include "base/vectorize.h"
#include "comm/veto.h"
#include "geometry/cover.h"

/* In radii of the source cell. A wider gap lowers the ranks, and lengthens the lists. */
static const double APART_GAP = 0.8;

typedef struct {
    const cluster_tree *tree;
    double flat[3];
} origin_of_boxes;

/* A tree's own space forgets where it lies along an axis on which it is flat. */
static box unstretched(const origin_of_boxes *o, int cell)
{
    box b = *tree_box(o->tree, cell);
    for (int a = 0; a < 3; a++) {
        const double stretch = o->tree->stretch[a];
        b.low[a] = stretch > 0 ? b.low[a] / stretch : o->flat[a];
        b.high[a] = stretch > 0 ? b.high[a] / stretch : o->flat[a];
    }
    return b;
}

static hx_status copy_boxes(const cluster_tree *tree, cell_table *boxes, hx_arena *arena)
{
    origin_of_boxes o = {.tree = tree};
    for (int a = 0; a < 3; a++)
        o.flat[a] = tree->points.count > 0 ? wrapped(tree->points.x[a][0], tree->options.periods[a])
                                           : -INFINITY;
    HX_TRY(hx_veto(tree->context, boxes_create(boxes, tree, arena)));
    HX_TRY(hx_allreduce(tree->context, HX_DOUBLE, HX_MAX, 3, o.flat));
    const hx_range leaves = tree_owned(tree, tree->depth);
    for (int leaf = (int)leaves.first; range_has(leaves, leaf); leaf++)
        *table_box(boxes, leaf) = unstretched(&o, leaf);
    return boxes_share_top(boxes, tree);
}

static void place_box(const void *targets, box *b)
{
    const target_set *t = targets;
    for (int a = 0; a < 3; a++) {
        b->low[a] = (b->low[a] - t->origin[a]) / t->unit[a];
        b->high[a] = (b->high[a] - t->origin[a]) / t->unit[a];
    }
}

static hx_status place_boxes(target_set *t)
{
    HX_TRY(copy_boxes(&t->tree, &t->boxes, &t->memory));
    HX_TRY(copy_boxes(t->sources, &t->source_boxes, &t->memory));
    const double *lengths = t->tree.options.lengths;
    box all = *table_box(&t->boxes, 0);
    box_enclose(&all, table_box(&t->source_boxes, 0));
    double longest = 0;
    for (int a = 0; a < 3; a++)
        longest = fmax(longest, (all.high[a] - all.low[a]) / lengths[a]);
    for (int a = 0; a < 3; a++) {
        t->origin[a] = all.low[a];
        t->unit[a] = fmax(lengths[a] * longest, DBL_MIN);
        t->periods[a] = t->tree.options.periods[a] / t->unit[a];
    }
    boxes_map(&t->boxes, place_box, t);
    boxes_map(&t->source_boxes, place_box, t);
    const hx_range roots = tree_touched(t->sources, t->sources->top);
    for (int root = (int)roots.first; range_has(roots, root); root++)
        table_has_below(&t->source_boxes, root);
    return targets_fetch_reached(t);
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
    HX_TRY(tree_create(&t->tree, sources->context, sources->team, &sources->team->pool, cloud,
                       &options));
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
    const box *b = table_box(&t->source_boxes, source_cell);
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
    const box *b = table_box(&t->source_boxes, source_cell);
    return box_gap(table_box(&t->boxes, target_cell), b, t->periods) >= APART_GAP * box_radius(b);
}

bool targets_reach(const target_set *t, int batch, int source_cell)
{
    return !targets_are_apart(t, batch, source_cell) ||
           (t->zones.records && box_gap(table_box(&t->boxes, batch),
                                        table_box(&t->zones, source_cell), t->periods) == 0);
}

static void want_below(const target_set *t, const cell_table *table, int batch, int cell)
{
    if (!targets_reach(t, batch, cell))
        return;
    table_has_below(table, cell);
    for (int side = 0; cell_level(cell) < table->top && side < 2; side++)
        want_below(t, table, batch, cell_child(cell, side));
}

void targets_want_reached(const target_set *t, const cell_table *table)
{
    const hx_range batches = tree_owned(&t->tree, t->tree.depth);
    for (int i = 0; table->top < table->depth && i < batches.count; i++)
        want_below(t, table, (int)batches.first + i, 0);
}

hx_status targets_fetch_reached(target_set *t)
{
    cell_table *tables[] = {&t->source_boxes, &t->zones};
    for (int i = 0; i < 2 && tables[i]->records; i++) {
        targets_want_reached(t, tables[i]);
        HX_TRY(boxes_fetch(tables[i], t->sources, &(bool){false}, &t->memory));
    }
    return HX_OK;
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
