/* The arithmetic of a complete binary tree whose cells are numbered level by level from 0. */
#ifndef HIERAX_GEOMETRY_CELLS_H
#define HIERAX_GEOMETRY_CELLS_H

#include <hierax/level.h>

enum { MOST_LEVELS = 29 }; /* so that sums of cell numbers fit an int */

static inline int level_first(int level)
{
    return (1 << level) - 1;
}

static inline int level_size(int level)
{
    return 1 << level;
}

static inline int cell_level(int cell)
{
    return 31 - __builtin_clz((unsigned)cell + 1);
}

static inline int cell_parent(int cell)
{
    return (cell - 1) / 2;
}

static inline int cell_child(int cell, int side)
{
    return 2 * cell + 1 + side;
}

/* Which of its parent's children it is. */
static inline int cell_side(int cell)
{
    return (cell - 1) % 2;
}

static inline int cell_ancestor(int cell, int level)
{
    return ((cell + 1) >> (cell_level(cell) - level)) - 1;
}

static inline int cell_first_descendant(int cell, int level)
{
    return ((cell + 1) << (level - cell_level(cell))) - 1;
}

static inline bool range_has(hx_range range, int64_t i)
{
    return i >= range.first && i < range.first + range.count;
}

/* The first of `total` items that falls to part `part` of `parts` even parts, without overflow. */
static inline int64_t even_share(int64_t total, int64_t part, int64_t parts)
{
    return total / parts * part + total % parts * part / parts;
}

#endif
