/* A record for each cell that a rank knows of.
 *
 * All ranks have the tree's *top*, down to a level with a few cells for each rank. Below each cell
 * of that level lies a *page*, which a rank has only if its own leaves are there, or if it asked.
 */
#ifndef HIERAX_GEOMETRY_TABLE_H
#define HIERAX_GEOMETRY_TABLE_H

#include "base/arena.h"
#include "geometry/box.h"
#include "geometry/cells.h"

typedef struct cluster_tree cluster_tree;

typedef struct {
    size_t size;
    int top, depth; /* the top's last level, and the leaves' */
    char *records;  /* the top's */
    char **pages;
    atomic_uchar *states; /* by page */
} cell_table;

/* Local. Zeroed, in the arena, with the pages of this rank's leaves, or those that `like` has. */
hx_status table_create(cell_table *t, const cluster_tree *tree, size_t size, const cell_table *like,
                       hx_arena *arena);

static inline int table_page(const cell_table *t, int cell)
{
    return cell_ancestor(cell, t->top) - level_first(t->top);
}

static inline void *table_at(const cell_table *t, int cell)
{
    const int height = cell_level(cell) - t->top;
    if (height <= 0)
        return t->records + (size_t)cell * t->size;
    const int root = (cell + 1) >> height;
    const int place = cell - 1 - ((root - 1) << height);
    return t->pages[root - level_size(t->top)] + (size_t)place * t->size;
}

/* Whether all that lies below the cell has its owners' records. If not, it is now wanted. Threads
 * may ask at once. */
bool table_has_below(const cell_table *t, int cell);

/* Collective. Gets the wanted pages' records from their owners, in the arena, and says whether any
 * rank wanted some. */
hx_status table_fetch(cell_table *t, const cluster_tree *tree, bool *has_fetched, hx_arena *arena);

/* Collective. Gives all ranks the top's records, which must be zero but on their owners. */
hx_status table_share_top(cell_table *t, const cluster_tree *tree);

/* Tables of boxes, in which each cell's box encloses its children's. */

static inline box *table_box(const cell_table *t, int cell)
{
    return table_at(t, cell);
}

/* Local. All are empty. */
hx_status boxes_create(cell_table *t, const cluster_tree *tree, hx_arena *arena);

/* Collective. Once owners have set their cells, completes the top. */
hx_status boxes_share_top(cell_table *t, const cluster_tree *tree);

/* Collective. table_fetch, for boxes. */
hx_status boxes_fetch(cell_table *t, const cluster_tree *tree, bool *has_fetched, hx_arena *arena);

/* Calls the function on each box that is here and not empty. */
void boxes_map(const cell_table *t, void (*function)(const void *data, box *b), const void *data);

#endif
