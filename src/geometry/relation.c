#include "geometry/relation.h"

#include <string.h>

hx_status relation_create(relation *r, const cluster_tree *tree, const cell_table *like)
{
    *r = (relation){.memory.pool = tree->memory.pool};
    return table_create(&r->lists, tree, sizeof(cell_list), like, &r->memory);
}

void relation_destroy(relation *r)
{
    for (int level = 0; level < MOST_LEVELS; level++)
        hx_graph_destroy(&r->graphs[level]);
    hx_arena_release(&r->memory);
}

hx_status relation_set(relation *r, int cell, cell_list list)
{
    if (list.count == 0)
        return HX_OK;
    int *cells = hx_arena_take(&r->memory, list.count, sizeof *cells);
    HX_TRY(hx_arena_status(&r->memory));
    memcpy(cells, list.cells, (size_t)list.count * sizeof *cells);
    *(cell_list *)table_at(&r->lists, cell) = (cell_list){list.count, cells};
    return HX_OK;
}

static hx_status write_lists(const relation *r, const cluster_tree *tree, int level,
                             hx_lists *lists, hx_arena *scratch)
{
    const hx_range own = tree_owned(tree, level);
    int64_t edges = 0;
    for (int i = 0; i < own.count; i++)
        edges += relation_list(r, (int)own.first + i).count;
    int64_t *offsets = hx_arena_take(scratch, own.count + 1, sizeof *offsets);
    int64_t *neighbors = hx_arena_take(scratch, edges, sizeof *neighbors);
    HX_TRY(hx_arena_status(scratch));
    offsets[0] = 0;
    for (int i = 0; i < own.count; i++) {
        const cell_list list = relation_list(r, (int)own.first + i);
        for (int n = 0; n < list.count; n++)
            neighbors[offsets[i] + n] = list.cells[n];
        offsets[i + 1] = offsets[i] + list.count;
    }
    *lists = (hx_lists){level, offsets, neighbors};
    return HX_OK;
}

hx_status relation_connect(relation *r, const cluster_tree *tree)
{
    if (r->graphs[tree->depth])
        return HX_OK;
    hx_lists lists[MOST_LEVELS];
    hx_arena scratch = workers_arena(tree->team);
    hx_status status = HX_OK;
    for (int level = r->first_level; status == HX_OK && level <= tree->depth; level++)
        status = write_lists(r, tree, level, &lists[level], &scratch);
    status = hx_graphs_create(tree->mapping, status, tree->depth + 1 - r->first_level,
                              lists + r->first_level, r->graphs + r->first_level);
    hx_arena_release(&scratch);
    return status;
}

int cell_list_find(cell_list list, int cell)
{
    int low = 0;
    for (int count = list.count; count > 1; count -= count / 2)
        low += list.cells[low + count / 2] <= cell ? count / 2 : 0;
    return list.count > 0 && list.cells[low] == cell ? low : -1;
}
