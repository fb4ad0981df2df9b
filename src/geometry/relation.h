/* For each cell of a tree, a sorted list of cells at its level. */
#ifndef HIERAX_GEOMETRY_RELATION_H
#define HIERAX_GEOMETRY_RELATION_H

#include "geometry/tree.h"

typedef struct {
    int count;
    const int *cells;
} cell_list;

typedef struct {
    cell_table lists;              /* empty until set */
    int first_level;               /* that has any */
    hx_graph *graphs[MOST_LEVELS]; /* by level; NULL until first asked for */
    hx_arena memory;
} relation;

/* Local. For the pages of this rank's leaves, or those of `like`. Destroy it whether or not this
 * succeeds. */
hx_status relation_create(relation *r, const cluster_tree *tree, const cell_table *like);
void relation_destroy(relation *r);

static inline cell_list relation_list(const relation *r, int cell)
{
    return *(const cell_list *)table_at(&r->lists, cell);
}

/* Copies the list. Several threads may set different cells. */
hx_status relation_set(relation *r, int cell, cell_list list);

/* Collective. Makes the engine's graphs of all levels, unless it has them, for one vote. They
 * belong to the relation. */
hx_status relation_connect(relation *r, const cluster_tree *tree);

/* The cell's place in the list, or -1. */
int cell_list_find(cell_list list, int cell);

#endif
