#include "geometry/neighbors.h"

#include <math.h>

#include "comm/veto.h"
#include "geometry/paint.h"
#include "geometry/tuning.h"

typedef struct {
    neighbors *n;
    const cluster_tree *tree;
    int first_cell;
} level_job;

static hx_status run_cells(neighbors *n, const cluster_tree *tree, hx_range cells, task function)
{
    return workers_run(tree->team, cells.count, function, &(level_job){n, tree, (int)cells.first});
}

/* The comparisons are strict, so that cells of coincident points are far, and compress. */
bool cells_are_close(const cluster_tree *tree, int a, int b)
{
    const double radius = fmax(box_radius(tree_box(tree, a)), box_radius(tree_box(tree, b)));
    return a == b || tree_gap(tree, a, b) < CLOSE_GAP * radius;
}

/* Going by the smaller cell keeps one that an outlier has stretched from being near to all. */
static bool cells_touch(const cluster_tree *tree, int a, int b)
{
    const double radius = fmin(box_radius(tree_box(tree, a)), box_radius(tree_box(tree, b)));
    return a == b || tree_gap(tree, a, b) < NEAR_GAP * radius;
}

static bool cells_are_near(const neighbors *n, const cluster_tree *tree, int a, int b)
{
    const box *ends[2] = {tree_box(tree, a), tree_box(tree, b)};
    return cells_touch(tree, a, b) &&
           (!n->is_volume || a == b || cell_level(a) <= OCTANT_LEVEL ||
            box_center_distance(ends[0], ends[1], tree->periods) <
                VOLUME_REACH * (box_radius(ends[0]) + box_radius(ends[1])));
}

/* Fetching boxes */

/* Wants the pages, at or below `other`, whose roots are up to so many steps from this page's. A
 * step joins two cells if the test holds for them and for all their ancestors. */
static void want_pages(const cluster_tree *tree, int root, int other, int steps,
                       bool (*test)(const cluster_tree *, int, int))
{
    if (!test(tree, cell_ancestor(root, cell_level(other)), other))
        return;
    for (int side = 0; cell_level(other) < tree->top && side < 2; side++)
        want_pages(tree, root, cell_child(other, side), steps, test);
    if (cell_level(other) == tree->top && !table_has_below(&tree->boxes, other) && steps > 1)
        want_pages(tree, other, 0, steps - 1, test);
}

/* The pages that are this rank's alone are all starting points themselves. */
static hx_status fetch_boxes(cluster_tree *tree)
{
    const hx_range roots = tree_touched(tree, tree->top);
    for (int root = (int)roots.first; tree->top < tree->depth && range_has(roots, root); root++) {
        want_pages(tree, root, 0, 1, cells_are_close);
        want_pages(tree, root, 0, 2, cells_touch);
    }
    return boxes_fetch(&tree->boxes, tree, &(bool){false}, &tree->memory);
}

/* The lists */

static hx_status find_close(void *data, int64_t index, hx_arena *scratch)
{
    const level_job *job = data;
    const int cell = job->first_cell + (int)index;
    const cell_list uncles = relation_list(&job->n->close, cell_parent(cell));
    int *cells[2]; /* the far ones, and the close */
    int counts[2] = {0};
    for (int r = 0; r < 2; r++)
        cells[r] = hx_arena_take(scratch, 2 * (int64_t)uncles.count, sizeof(int));
    HX_TRY(hx_arena_status(scratch));
    for (int i = 0; i < 2 * uncles.count; i++) {
        const int other = cell_child(uncles.cells[i / 2], i % 2);
        const bool is_close = cells_are_close(job->tree, cell, other);
        cells[is_close][counts[is_close]++] = other;
    }
    HX_TRY(relation_set(&job->n->far, cell, (cell_list){counts[0], cells[0]}));
    return relation_set(&job->n->close, cell, (cell_list){counts[1], cells[1]});
}

static hx_status find_near(void *data, int64_t index, hx_arena *scratch)
{
    const level_job *job = data;
    const int cell = job->first_cell + (int)index;
    const cell_list uncles = near_cells(job->n, cell_parent(cell));
    int *cells = hx_arena_take(scratch, 2 * (int64_t)uncles.count, sizeof *cells);
    HX_TRY(hx_arena_status(scratch));
    int count = 0;
    for (int i = 0; i < 2 * uncles.count; i++) {
        cells[count] = cell_child(uncles.cells[i / 2], i % 2);
        count += cells_are_near(job->n, job->tree, cell, cells[count]);
    }
    return relation_set(&job->n->near, cell, (cell_list){count, cells});
}

/* Those of the ghosts. No list that has been set is empty. */
static hx_status find_further_near(neighbors *n, const cluster_tree *tree, hx_range cells,
                                   hx_arena *scratch)
{
    for (int cell = (int)cells.first; range_has(cells, cell); cell++) {
        const cell_list near = near_cells(n, cell);
        for (int i = 0; i < near.count; i++)
            if (near_cells(n, near.cells[i]).count == 0) {
                HX_TRY(find_near(&(level_job){n, tree, near.cells[i]}, 0, scratch));
                hx_arena_rewind(scratch, 0);
            }
    }
    return HX_OK;
}

static hx_status keep_homes(relation *homes, int cell, cell_list list, hx_arena *scratch)
{
    int *cells = hx_arena_take(scratch, list.count, sizeof *cells);
    HX_TRY(hx_arena_status(scratch));
    int count = 0;
    for (int i = 0; i < list.count; i++)
        if (pair_home(cell, list.cells[i]) == cell)
            cells[count++] = list.cells[i];
    return relation_set(homes, cell, (cell_list){count, cells});
}

/* Merges the list into the sorted `cells`, of which there are `count`, from the back. */
static int merge_into(int *cells, int count, cell_list list)
{
    int total = count;
    for (int i = 0, j = 0; j < list.count; j++) {
        while (i < count && cells[i] < list.cells[j])
            i++;
        total += i == count || cells[i] != list.cells[j];
    }
    for (int i = count - 1, j = list.count - 1, to = total - 1; j >= 0; to--) {
        const int largest = i >= 0 && cells[i] > list.cells[j] ? cells[i] : list.cells[j];
        i -= i >= 0 && cells[i] == largest;
        j -= list.cells[j] == largest;
        cells[to] = largest;
    }
    return total;
}

static hx_status derive(void *data, int64_t index, hx_arena *scratch)
{
    const level_job *job = data;
    neighbors *n = job->n;
    const int cell = job->first_cell + (int)index;
    const cell_list near = near_cells(n, cell);
    int64_t room =
        (int64_t)relation_list(&n->close, cell).count + relation_list(&n->far, cell).count;
    for (int i = 0; i < near.count; i++)
        room += near_cells(n, near.cells[i]).count;
    int *cells = hx_arena_take(scratch, room, sizeof *cells);
    HX_TRY(hx_arena_status(scratch));

    int count = merge_into(cells, 0, relation_list(&n->close, cell));
    count = merge_into(cells, count, relation_list(&n->far, cell));
    for (int i = 0; i < near.count; i++)
        count = merge_into(cells, count, near_cells(n, near.cells[i]));
    HX_TRY(relation_set(&n->linked, cell, (cell_list){count, cells}));
    if (cell_level(cell) == job->tree->depth)
        HX_TRY(keep_homes(&n->adjacent, cell, relation_list(&n->close, cell), scratch));
    return keep_homes(&n->coupled, cell, relation_list(&n->far, cell), scratch);
}

static hx_status list_close(neighbors *n, const cluster_tree *tree)
{
    relation *own[] = {&n->close, &n->far, &n->linked, &n->coupled, &n->adjacent};
    for (size_t r = 0; r < sizeof own / sizeof(relation *); r++)
        HX_TRY(relation_create(own[r], tree, NULL));
    n->adjacent.first_level = tree->depth;
    HX_TRY(relation_set(&n->close, 0, (cell_list){1, &(int){0}}));
    for (int level = 1; level <= tree->depth; level++)
        HX_TRY(run_cells(n, tree, tree_touched(tree, level), find_close));
    return HX_OK;
}

/* Going by the smaller cell, lest a few stretched ones make a surface look like a volume. */
static hx_status measure_crowding(neighbors *n, const cluster_tree *tree)
{
    const hx_range leaves = tree_owned(tree, tree->depth);
    int64_t count = 0;
    for (int leaf = (int)leaves.first; range_has(leaves, leaf); leaf++) {
        const cell_list close = relation_list(&n->close, leaf);
        for (int i = 0; i < close.count; i++)
            count += tree_gap(tree, leaf, close.cells[i]) <
                     CLOSE_GAP * fmin(box_radius(tree_box(tree, leaf)),
                                      box_radius(tree_box(tree, close.cells[i])));
    }
    HX_TRY(hx_allreduce(tree->context, HX_INT64, HX_SUM, 1, &count));
    n->crowding = (double)count / level_size(tree->depth);
    n->is_volume = n->crowding > VOLUME_CROWDING;
    return HX_OK;
}

static hx_status list_near(neighbors *n, const cluster_tree *tree, hx_arena *scratch)
{
    HX_TRY(relation_create(&n->near, tree, &tree->boxes));
    HX_TRY(table_create(&n->colors, tree, sizeof(int), &tree->boxes, &n->memory));
    HX_TRY(relation_set(&n->near, 0, (cell_list){1, &(int){0}}));
    for (int level = 0; level <= tree->depth; level++) {
        const hx_range cells = level <= PAINTED_LEVEL
                                   ? (hx_range){level_first(level), level_size(level)}
                                   : tree_touched(tree, level);
        if (level > 0)
            HX_TRY(run_cells(n, tree, cells, find_near));
        HX_TRY(find_further_near(n, tree, cells, scratch));
        HX_TRY(run_cells(n, tree, tree_owned(tree, level), derive));
    }
    return HX_OK;
}

hx_status neighbors_create(neighbors *n, cluster_tree *tree)
{
    *n = (neighbors){.memory.pool = tree->memory.pool};
    HX_TRY(fetch_boxes(tree));
    HX_TRY(hx_veto(tree->context, list_close(n, tree)));
    HX_TRY(measure_crowding(n, tree));
    hx_arena scratch = workers_arena(tree->team);
    hx_status status = hx_agree(tree->context, list_near(n, tree, &scratch));
    if (status == HX_OK)
        status = paint_cells(n, tree, &scratch);
    hx_arena_release(&scratch);
    return status;
}

void neighbors_destroy(neighbors *n)
{
    relation *all[] = {&n->close, &n->near, &n->far, &n->linked, &n->coupled, &n->adjacent};
    for (size_t r = 0; r < sizeof all / sizeof(relation *); r++)
        relation_destroy(all[r]);
    hx_arena_release(&n->memory);
}
