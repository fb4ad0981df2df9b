/* The partition of a tree of which each rank gives its own part. All ranks gather a summary of each
 * part, from which the cells' numbers follow. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "comm/veto.h"
#include "comm/vote.h"
#include "level/partition.h"

/* A summary is these numbers, and then those of each level. */
enum { LEAVES, SHARED, LAST_LEAF_LEVEL, FIRST_LEVEL };
enum { LEVEL_CELLS, LEVEL_LEAVING, LEVEL_FIELDS };

static int64_t level_field(int level)
{
    return FIRST_LEVEL + (int64_t)level * LEVEL_FIELDS;
}

static hx_status read_tree(tree_shape *shape, const hx_local_tree *tree)
{
    if (!tree)
        return hx_fail(HX_ERROR_ARGUMENT, "the local tree is NULL");
    if (tree->cells == 0)
        return HX_OK;
    HX_TRY(shape_init(shape, tree->cells, tree->parent));
    if (tree->shared < 0 || tree->shared > shape_leaf_level(shape, 0))
        return hx_fail(HX_ERROR_ARGUMENT,
                       "a local tree cannot share %d cells: its first leaf has %d above it",
                       tree->shared, shape_leaf_level(shape, 0));
    return HX_OK;
}

/* The shared cells are the first of their levels. */
static void summarize(const tree_shape *shape, int shared, int64_t *summary)
{
    summary[LEAVES] = shape->leaves;
    summary[SHARED] = shared;
    summary[LAST_LEAF_LEVEL] = shape_leaf_level(shape, shape->leaves - 1);
    for (int level = 0; level < shape->levels; level++) {
        const int64_t first = shape->level_first[level] + (level < shared);
        int64_t *fields = summary + level_field(level);
        fields[LEVEL_CELLS] = shape->level_first[level + 1] - first;
        if (level > 0 && level <= shared)
            fields[LEVEL_LEAVING] = shape->first_child[shape->level_first[level - 1] + 1] - first;
    }
}

/* `before` is the summary of the latest rank that has leaves, or NULL. */
static hx_status check_joint(int rank, const int64_t *summary, const int64_t *before)
{
    const int64_t most = before ? before[LAST_LEAF_LEVEL] : 0;
    if (before && summary[SHARED] == 0)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "rank %d shares no cell with the ranks before it, not even the root", rank);
    if (summary[SHARED] > most)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "rank %d shares %" PRId64 " cells, but the ranks before it have %" PRId64
                       " above their last leaf",
                       rank, summary[SHARED], most);
    return HX_OK;
}

static hx_status join(partition *part, const int64_t *summaries)
{
    const int64_t *before = NULL;
    for (int rank = 0; rank < part->ranks; rank++) {
        const int64_t *summary = summaries + rank * level_field(part->levels);
        part->rank_first[rank + 1] = part->leaves += summary[LEAVES];
        if (summary[LEAVES] == 0)
            continue;
        HX_TRY(check_joint(rank, summary, before));
        before = summary;
        part->shared[rank] = (int)summary[SHARED];
        for (int level = 0; level < part->levels; level++)
            partition_set(part, level, rank, summary[level_field(level) + LEVEL_CELLS],
                          summary[level_field(level) + LEVEL_LEAVING]);
    }
    partition_number_cells(part);
    return HX_OK;
}

/* Collective. Leaves the summaries, which end with a spare one, for the caller to free. */
static hx_status gather(partition *part, hx_context *context, const tree_shape *shape, int shared,
                        int levels, int64_t **summaries)
{
    const int64_t length = level_field(levels);
    hx_status status = partition_allocate(part, levels);
    if (status == HX_OK)
        status = HX_NEW(*summaries, (part->ranks + 1) * length);
    if (status == HX_OK)
        status = partition_note_leaves(part, shape, (hx_range){0, shape->leaves}, shared);
    HX_TRY(hx_veto(context, status));
    int64_t *mine = *summaries + part->ranks * length;
    if (shape->cells > 0)
        summarize(shape, shared, mine);
    HX_TRY(hx_allgather(context, HX_INT64, length, mine, *summaries));
    return join(part, *summaries);
}

hx_status partition_local_trees(partition *part, hx_context *context, hx_status status,
                                const hx_local_tree *tree)
{
    tree_shape shape = {0};
    int64_t *summaries = NULL;
    if (status == HX_OK)
        status = read_tree(&shape, tree);
    int64_t levels = shape.levels;
    status = comm_vote_on(context, status, "hx_mapping_create_local",
                          (hx_operand){HX_INT64, HX_MAX, 1, &levels});
    if (status == HX_OK && levels == 0)
        status = hx_fail(HX_ERROR_ARGUMENT, "a tree needs a root, but no rank has a cell");
    if (status == HX_OK)
        status =
            gather(part, context, &shape, tree->cells ? tree->shared : 0, (int)levels, &summaries);
    free(summaries);
    shape_free(&shape);
    return status;
}
