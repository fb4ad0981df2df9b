/* What follows from an array of parents. */
#ifndef HIERAX_LEVEL_SHAPE_H
#define HIERAX_LEVEL_SHAPE_H

#include <hierax/level.h>

typedef struct {
    int64_t cells, leaves;
    int levels;
    int64_t *first_child; /* a cell's children end where the next cell's begin */
    int64_t *first_leaf;  /* of each cell, in depth-first numbers */
    int64_t *level_first; /* each level's first cell, and then the total */
} tree_shape;

/* Checks the parents. The shape starts zeroed, and is to be freed after a failure too. */
hx_status shape_init(tree_shape *shape, int64_t cells, const int64_t *parent);
void shape_free(tree_shape *shape);

/* The level's first cell whose first leaf is not before this one, or the level's end. */
int64_t shape_cell_from(const tree_shape *shape, int level, int64_t leaf);
int shape_leaf_level(const tree_shape *shape, int64_t leaf);

/* The first place in an ascending array that holds at least `value`, or `count`. */
static inline int64_t search_sorted(const int64_t *sorted, int64_t count, int64_t value)
{
    int64_t low = 0;
    while (low < count) {
        const int64_t middle = low + (count - low) / 2;
        if (sorted[middle] < value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

#endif
