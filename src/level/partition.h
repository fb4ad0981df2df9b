/* A tree's leaves cut into one range a rank. At each level the ranks' cells follow each other, so
 * two numbers for each rank and level say all that one rank needs of the others' cells. */
#ifndef HIERAX_LEVEL_PARTITION_H
#define HIERAX_LEVEL_PARTITION_H

#include "level/shape.h"

typedef struct {
    int rank, ranks;
    int64_t cells, leaves;
    int levels;
    int64_t *level_first; /* each level's first cell, and then the total */
    int64_t *rank_first;  /* each rank's first leaf, and then the total */
    int *shared; /* for each rank, how many of the cells above its first leaf earlier ranks own */
    /* By level and then by rank: */
    int64_t *first;   /* the rank's first cell. The next entry is its end */
    int64_t *leaving; /* how many of its first cells have a foreign parent */
    /* The first leaf of each own cell, by level, counted from this rank's first. */
    int64_t *own_leaves;
} partition;

/* A partition starts with its `rank` and `ranks` alone, and is to be freed after a failure too. */

/* Local. Folds the tree and its cut into a digest. */
hx_status partition_whole_tree(partition *part, const hx_tree *tree, int64_t *digest);
/* Collective. Takes this rank's status so far, and returns one for all ranks. */
hx_status partition_local_trees(partition *part, hx_context *context, hx_status status,
                                const hx_local_tree *tree);
void partition_free(partition *part);

/* The steps that those two share. */
hx_status partition_allocate(partition *part, int levels);
void partition_set(partition *part, int level, int rank, int64_t cells, int64_t leaving);
void partition_number_cells(partition *part);
/* Fills own_leaves from the cells that start at these leaves, but for the `shared` above the first.
 */
hx_status partition_note_leaves(partition *part, const tree_shape *shape, hx_range leaves,
                                int shared);

int partition_level_of(const partition *part, int64_t cell);
int partition_owner(const partition *part, int64_t cell);
/* The cells that a rank owns at a level. */
hx_range partition_owned(const partition *part, int level, int rank);
/* The first of those, whose parent is the last cell before the rank's own at the level above. */
hx_range partition_leaving(const partition *part, int level, int rank);
/* The children of the cells that a rank owns at a level, which must be some. */
hx_range partition_children(const partition *part, int level, int rank);
bool partition_is_owner(const partition *part, int level, int rank);
/* The owner whose view a rank has at a level or at HX_ALL_LEVELS, or -1. */
int partition_leader(const partition *part, int level, int rank);
/* An owner at a level, and its replicas. */
hx_range partition_team(const partition *part, int level, int owner);

#endif
