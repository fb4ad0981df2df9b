/* Which cells of a level interact, and how. */
#ifndef HIERAX_GEOMETRY_NEIGHBORS_H
#define HIERAX_GEOMETRY_NEIGHBORS_H

#include "geometry/relation.h"

/* The children of two close cells are close or far. The first four relations are symmetric. A rank
 * has the lists of its own cells; also the close and near lists of their parents, and the near
 * lists of their near cells. It has the boxes and colors of all linked cells. */
typedef struct {
    relation close; /* too close for samples of one to stand for it at the other; has the cell */
    relation near;  /* the close cells that elimination couples; the rest are compressed away */
    relation far;
    relation linked;              /* close, far, or near a near cell: all that may share a block */
    relation coupled;             /* each far pair once, at one of its ends */
    relation adjacent;            /* each close pair of leaves once, at one of its ends */
    cell_table colors;            /* near cells differ */
    int color_count[MOST_LEVELS]; /* by level */
    double crowding; /* a leaf's mean count of close cells: 8 on a surface, 20 in a volume */
    bool is_volume;
    hx_arena memory;
} neighbors;

/* Collective. Gives the tree the boxes that it lacks. Destroy the result whether or not this
 * succeeds. */
hx_status neighbors_create(neighbors *n, cluster_tree *tree);
void neighbors_destroy(neighbors *n);

/* Of two cells whose parents are. */
bool cells_are_close(const cluster_tree *tree, int a, int b);

static inline int cell_color(const neighbors *n, int cell)
{
    return *(const int *)table_at(&n->colors, cell);
}

static inline cell_list near_cells(const neighbors *n, int cell)
{
    return relation_list(&n->near, cell);
}

/* The end of a pair that looks after it: each end for about half of its pairs. */
static inline int pair_home(int a, int b)
{
    return ((a + b) % 2 == 0) == (a < b) ? a : b;
}

#endif
