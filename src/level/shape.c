#include "level/shape.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"

static hx_status check_parents(int64_t cells, const int64_t *parent)
{
    if (!parent || cells < 1 || parent[0] != -1)
        return hx_fail(HX_ERROR_ARGUMENT, "a tree needs a root, cell 0, whose parent is -1");
    for (int64_t c = 1; c < cells; c++)
        if (parent[c] < hx_max(parent[c - 1], 0) || parent[c] >= c)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "cell %" PRId64 " has parent %" PRId64
                           ": cells must be numbered level by level, in the order of their parents",
                           c, parent[c]);
    return HX_OK;
}

static hx_status find_levels(tree_shape *shape, const int64_t *parent)
{
    int64_t child = 1;
    for (int64_t c = 0; c <= shape->cells; c++) {
        while (child < shape->cells && parent[child] < c)
            child++;
        shape->first_child[c] = child;
    }
    for (int64_t first = 0; first < shape->cells; first = shape->first_child[first])
        shape->levels++;
    HX_TRY(HX_NEW(shape->level_first, shape->levels + 1));
    for (int l = 0; l < shape->levels; l++)
        shape->level_first[l + 1] = shape->first_child[shape->level_first[l]];
    return HX_OK;
}

/* first_leaf holds each cell's count of leaves until its parent has placed it. */
static void number_leaves(tree_shape *shape, const int64_t *parent)
{
    int64_t *leaf = shape->first_leaf;
    for (int64_t c = shape->cells - 1; c > 0; c--) {
        leaf[c] = hx_max(leaf[c], 1);
        leaf[parent[c]] += leaf[c];
    }
    shape->leaves = hx_max(leaf[0], 1);
    leaf[0] = 0;
    for (int64_t c = 0; c < shape->cells; c++) {
        int64_t next = leaf[c];
        for (int64_t child = shape->first_child[c]; child < shape->first_child[c + 1]; child++) {
            const int64_t count = leaf[child];
            leaf[child] = next;
            next += count;
        }
    }
}

hx_status shape_init(tree_shape *shape, int64_t cells, const int64_t *parent)
{
    HX_TRY(check_parents(cells, parent));
    shape->cells = cells;
    HX_TRY(HX_NEW(shape->first_child, cells + 1));
    HX_TRY(HX_NEW(shape->first_leaf, cells));
    HX_TRY(find_levels(shape, parent));
    number_leaves(shape, parent);
    return HX_OK;
}

void shape_free(tree_shape *shape)
{
    free(shape->first_child);
    free(shape->first_leaf);
    free(shape->level_first);
}

int64_t shape_cell_from(const tree_shape *shape, int level, int64_t leaf)
{
    const int64_t first = shape->level_first[level];
    return first +
           search_sorted(shape->first_leaf + first, shape->level_first[level + 1] - first, leaf);
}

int shape_leaf_level(const tree_shape *shape, int64_t leaf)
{
    int level = 0;
    for (int64_t cell = 0; shape->first_child[cell] < shape->first_child[cell + 1];)
        cell = shape_cell_from(shape, ++level, leaf + 1) - 1;
    return level;
}
