#include "geometry/neighbors.h"

#include <math.h>
#include <stdlib.h>

#include "geometry/tuning.h"

typedef struct {
    neighbors *n;
    const cluster_tree *tree;
    int first_cell;
} level_job;

/* The comparisons are strict, so that cells of coincident points are far, and compress. */
static hx_status find_close(void *data, int64_t index, hx_arena *scratch)
{
    const level_job *job = data;
    const box *boxes = job->tree->boxes;
    const int cell = job->first_cell + (int)index;
    const cell_list uncles = job->n->close.lists[cell_parent(cell)];
    int *cells[2]; /* the far ones, and the close */
    int counts[2] = {0};
    for (int r = 0; r < 2; r++)
        cells[r] = hx_arena_take(scratch, 2 * (int64_t)uncles.count, sizeof(int));
    HX_TRY(hx_arena_status(scratch));
    const double radius = box_radius(&boxes[cell]);
    for (int i = 0; i < 2 * uncles.count; i++) {
        const int other = cell_child(uncles.cells[i / 2], i % 2);
        const double reach = CLOSE_GAP * fmax(radius, box_radius(&boxes[other]));
        const bool is_close = other == cell || tree_gap(job->tree, cell, other) < reach;
        cells[is_close][counts[is_close]++] = other;
    }
    HX_TRY(relation_set(&job->n->far, cell, (cell_list){counts[0], cells[0]}));
    return relation_set(&job->n->close, cell, (cell_list){counts[1], cells[1]});
}

/* Going by the smaller cell keeps one that an outlier has stretched from being near to all. */
static bool are_near(const box *a, const box *b, const double periods[3], bool is_volume)
{
    const double radii[2] = {box_radius(a), box_radius(b)};
    return box_gap(a, b, periods) < NEAR_GAP * fmin(radii[0], radii[1]) &&
           (!is_volume ||
            box_center_distance(a, b, periods) < VOLUME_REACH * (radii[0] + radii[1]));
}

static hx_status find_near(void *data, int64_t index, hx_arena *scratch)
{
    const level_job *job = data;
    neighbors *n = job->n;
    const box *boxes = job->tree->boxes;
    const int cell = job->first_cell + (int)index;
    const cell_list close = n->close.lists[cell];
    int *cells = hx_arena_take(scratch, close.count, sizeof *cells);
    HX_TRY(hx_arena_status(scratch));
    int count = 0;
    for (int i = 0; i < close.count; i++) {
        const int other = cells[count] = close.cells[i];
        count += other == cell ||
                 (are_near(&boxes[cell], &boxes[other], job->tree->periods, n->is_volume) &&
                  cell_list_find(n->near.lists[cell_parent(cell)], cell_parent(other)) >= 0);
    }
    return relation_set(&n->near, cell, (cell_list){count, cells});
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
    const cell_list near = n->near.lists[cell];
    int64_t room = (int64_t)n->close.lists[cell].count + n->far.lists[cell].count;
    for (int i = 0; i < near.count; i++)
        room += n->near.lists[near.cells[i]].count;
    int *cells = hx_arena_take(scratch, room, sizeof *cells);
    HX_TRY(hx_arena_status(scratch));

    int count = merge_into(cells, 0, n->close.lists[cell]);
    count = merge_into(cells, count, n->far.lists[cell]);
    for (int i = 0; i < near.count; i++)
        count = merge_into(cells, count, n->near.lists[near.cells[i]]);
    HX_TRY(relation_set(&n->linked, cell, (cell_list){count, cells}));
    if (cell_level(cell) == job->tree->depth)
        HX_TRY(keep_homes(&n->adjacent, cell, n->close.lists[cell], scratch));
    return keep_homes(&n->coupled, cell, n->far.lists[cell], scratch);
}

typedef struct {
    double load; /* the cells that took the color, the earlier ones counting less */
    int barred;  /* the latest cell that could not */
} color_use;

/* Each cell in turn takes the free color that was lately used least, or else a new one. Returns how
 * many colors there are then. */
static int paint_with(neighbors *n, int level, int count, color_use *colors)
{
    for (int c = 0; c < level_size(level); c++)
        colors[c] = (color_use){0, -1};
    for (int cell = level_first(level); cell < level_first(level + 1); cell++) {
        const cell_list near = n->near.lists[cell];
        for (int i = 0; near.cells[i] < cell; i++)
            colors[n->color[near.cells[i]]].barred = cell;
        int best = count;
        for (int c = 0; c < count; c++)
            if (colors[c].barred != cell && (best == count || colors[c].load < colors[best].load))
                best = c;
        count += best == count;
        for (int c = 0; c < count; c++)
            colors[c].load = COLOR_MEMORY * colors[c].load + (c == best);
        n->color[cell] = best;
    }
    return count;
}

/* Ranks wait for each other at every color, so each must be spread evenly along the level. One that
 * came in late is not, so then painting starts over with it. */
static hx_status paint(neighbors *n, int level)
{
    color_use *colors = NULL;
    HX_TRY(HX_NEW(colors, level_size(level)));
    int *count = &n->color_count[level];
    for (int before = -1, tries = 0; *count > before && tries < MOST_PAINTINGS; tries++) {
        before = *count;
        *count = paint_with(n, level, before, colors);
    }
    free(colors);
    return HX_OK;
}

/* Going by the smaller cell, lest a few stretched ones make a surface look like a volume. */
static double measure_crowding(const neighbors *n, const cluster_tree *tree)
{
    int64_t count = 0;
    for (int leaf = level_first(tree->depth); leaf < tree_cells(tree); leaf++) {
        const box *own = &tree->boxes[leaf];
        for (int i = 0; i < n->close.lists[leaf].count; i++) {
            const box *other = &tree->boxes[n->close.lists[leaf].cells[i]];
            count += box_gap(own, other, tree->periods) <
                     CLOSE_GAP * fmin(box_radius(own), box_radius(other));
        }
    }
    return (double)count / level_size(tree->depth);
}

hx_status neighbors_create(neighbors *n, const cluster_tree *tree)
{
    *n = (neighbors){0};
    relation *all[] = {&n->close, &n->near, &n->far, &n->linked, &n->coupled, &n->adjacent};
    for (size_t r = 0; r < sizeof all / sizeof(relation *); r++)
        HX_TRY(relation_create(all[r], tree));
    HX_TRY(HX_NEW(n->color, tree_cells(tree)));

    const cell_list root = {1, &(int){0}};
    HX_TRY(relation_set(&n->close, 0, root));
    HX_TRY(relation_set(&n->near, 0, root));
    for (int level = 1; level <= tree->depth; level++)
        HX_TRY(workers_run(tree->team, level_size(level), find_close,
                           &(level_job){n, tree, level_first(level)}));
    n->crowding = measure_crowding(n, tree);
    n->is_volume = n->crowding > VOLUME_CROWDING;
    for (int level = 0; level <= tree->depth; level++) {
        const hx_range own = hx_mapping_cells(tree->mapping, level);
        if (level > 0)
            HX_TRY(workers_run(tree->team, level_size(level), find_near,
                               &(level_job){n, tree, level_first(level)}));
        HX_TRY(workers_run(tree->team, own.count, derive, &(level_job){n, tree, (int)own.first}));
        HX_TRY(paint(n, level));
    }
    return HX_OK;
}

void neighbors_destroy(neighbors *n)
{
    relation *all[] = {&n->close, &n->near, &n->far, &n->linked, &n->coupled, &n->adjacent};
    for (size_t r = 0; r < sizeof all / sizeof(relation *); r++)
        relation_destroy(all[r]);
    free(n->color);
    n->color = NULL;
}
