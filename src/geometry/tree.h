/* The cluster tree: all points in one order, halved at exact medians, and spread over the ranks.
 *
 * It does not depend on the number of ranks. A point's *position* is its place in that order. */
#ifndef HIERAX_GEOMETRY_TREE_H
#define HIERAX_GEOMETRY_TREE_H

#include <hierax/level.h>

#include "dense/workers.h"
#include "geometry/box.h"
#include "geometry/cells.h"
#include "geometry/points.h"
#include "geometry/shuffle.h"
#include "geometry/table.h"

typedef struct {
    int unknowns;      /* at each point */
    double lengths[3]; /* that count as equal along the axes; all positive */
    double periods[3]; /* 0 for none */
    int leaf_size;     /* the most unknowns in a leaf, unless one point has more */
    int dense_size;    /* up to this many unknowns, the root is the only leaf */
    hx_transport transport;
} tree_options;

struct cluster_tree {
    hx_context *context;
    workers *team;
    tree_options options;
    int64_t size; /* points on all ranks */
    int depth;    /* the leaves' level */
    int top;      /* the last level that all ranks know: see table.h */
    hx_mapping *mapping;
    /* In the tree's own space, the kernel is isotropic and the root's box has about unit size. */
    double stretch[3]; /* from the user's space to that */
    double periods[3]; /* in that space */
    cell_table boxes;  /* with the points' supports */
    point_set points;  /* the unknowns of this rank's leaves */
    int64_t first;     /* the position of the first of them */
    shuffle shuffle;   /* between the user's order and this one */
    hx_arena memory;
};

/* Collective. Its memory comes from the pool. Destroy it whether or not this succeeds. */
hx_status tree_create(cluster_tree *tree, hx_context *context, workers *team, hx_pool *pool,
                      const hx_cloud *cloud, const tree_options *options);
void tree_destroy(cluster_tree *tree);

static inline int64_t tree_unknowns(const cluster_tree *tree)
{
    return tree->size * tree->options.unknowns;
}

/* A point's coordinate in the tree's space. */
static inline double tree_coordinate(const cluster_tree *tree, point_set set, int i, int axis)
{
    return wrapped(set.x[axis][i], tree->options.periods[axis]) * tree->stretch[axis];
}

static inline const box *tree_box(const cluster_tree *tree, int cell)
{
    return table_box(&tree->boxes, cell);
}

static inline double tree_gap(const cluster_tree *tree, int a, int b)
{
    return box_gap(tree_box(tree, a), tree_box(tree, b), tree->periods);
}

/* The positions of the cell's points. */
hx_range tree_positions(const cluster_tree *tree, int cell);

/* The rank that holds the point at a position. */
int tree_holder(const cluster_tree *tree, int64_t position);

/* Whether several ranks hold its points. */
bool tree_straddles(const cluster_tree *tree, int cell);

/* The cells that this rank works on at a level: none on a replica. */
hx_range tree_owned(const cluster_tree *tree, int level);

/* The cells of a level that hold some of this rank's points: its own, and perhaps one before. */
hx_range tree_touched(const cluster_tree *tree, int level);

/* Where the first unknown of the point at a position is in tree->points; -1 if on another rank. */
static inline int tree_slot(const cluster_tree *tree, int64_t position)
{
    const int64_t slot = (position - tree->first) * tree->options.unknowns;
    return slot >= 0 && slot < tree->points.count ? (int)slot : -1;
}

/* Where the unknowns of a cell that lies wholly on this rank are in tree->points. */
hx_range tree_slots(const cluster_tree *tree, int cell);

static inline point_set tree_cell_points(const cluster_tree *tree, int cell)
{
    const hx_range slots = tree_slots(tree, cell);
    return point_set_slice(tree->points, (int)slots.first, (int)slots.count);
}

/* The positions of the points that all ranks name alike, ascending. */
typedef struct {
    int64_t count;
    int64_t first; /* without positions, they follow this one */
    const int64_t *positions;
} position_list;

static inline int64_t position_at(position_list list, int64_t i)
{
    return list.positions ? list.positions[i] : list.first + i;
}

static inline position_list position_slice(position_list list, int64_t first, int64_t most)
{
    return (position_list){hx_min(most, list.count - first), list.first + first,
                           list.positions ? list.positions + first : NULL};
}

/* How many of them lie before a position. */
int64_t position_rank(position_list list, int64_t position);

/* Collective. Lists, in the arena, the points that the ranks mark among their own. */
hx_status tree_list(const cluster_tree *tree, const bool *marks, position_list *list,
                    hx_arena *arena);

/* Collective. Gives every rank those points' unknowns, and their columns of `values`, which has one
 * for each of this rank's unknowns or no rows. The results go in the arena. */
hx_status tree_share(const cluster_tree *tree, position_list list, block values, point_set *points,
                     block *shared, hx_arena *arena);

/* Collective. The unknowns of the points at these positions, from wherever they are. */
hx_status tree_fetch(const cluster_tree *tree, int count, const int64_t *positions,
                     point_set *found, hx_arena *arena);

#endif
