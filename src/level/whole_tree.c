/* The partition of a tree that every rank gives in full. */
#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "comm/vote.h"
#include "level/partition.h"

static hx_status cut_as_told(partition *part, const int64_t *first)
{
    for (int r = 0; r < part->ranks; r++) {
        if (r == 0 ? first[r] != 0 : first[r] < first[r - 1] || first[r] > part->leaves)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "rank %d has first leaf %" PRId64 ": first leaves must start at 0, "
                           "never decrease and not pass %" PRId64,
                           r, first[r], part->leaves);
        part->rank_first[r] = first[r];
    }
    return HX_OK;
}

/* A leaf goes to the rank whose equal share of the weight holds its middle. With more ranks than
 * leaves it goes by its start, so that the spare ranks fall evenly behind the leaves. Rank 0 always
 * has a leaf, or it would be idle. */
static hx_status cut_by_weight(partition *part, const double *weights)
{
    double total = 0;
    for (int64_t i = 0; weights && i < part->leaves; i++) {
        total += weights[i];
        if (weights[i] < 0 || !isfinite(total))
            return hx_fail(HX_ERROR_ARGUMENT,
                           "leaf %" PRId64 " has weight %g: weights must have a finite sum, and "
                           "none may be negative",
                           i, weights[i]);
    }
    const bool equal = !weights || total == 0;
    const double anchor = part->ranks > part->leaves ? 0 : 0.5;
    const double share = (equal ? (double)part->leaves : total) / part->ranks;
    double before = equal ? 1 : weights[0];
    int64_t leaf = 1;
    for (int r = 1; r < part->ranks; r++) {
        for (; leaf < part->leaves; leaf++) {
            const double weight = equal ? 1 : weights[leaf];
            if (before + anchor * weight >= r * share)
                break;
            before += weight;
        }
        part->rank_first[r] = leaf;
    }
    return HX_OK;
}

static int count_shared(const tree_shape *shape, int64_t leaf)
{
    int level = 0;
    while (shape->first_leaf[shape_cell_from(shape, level, leaf + 1) - 1] < leaf)
        level++;
    return level;
}

static void place_rank(partition *part, const tree_shape *shape, int rank)
{
    const int64_t *leaves = part->rank_first + rank;
    int64_t end_of_foreign = 0; /* of the children of the earlier ranks' cells */
    for (int level = 0; level < part->levels; level++) {
        const int64_t first = shape_cell_from(shape, level, leaves[0]);
        const int64_t end = shape_cell_from(shape, level, leaves[1]);
        partition_set(part, level, rank, end - first,
                      hx_max(hx_min(end_of_foreign, end) - first, 0));
        end_of_foreign = shape->first_child[first];
    }
    part->shared[rank] = leaves[0] < leaves[1] ? count_shared(shape, leaves[0]) : 0;
}

static hx_status cut(partition *part, const hx_tree *tree, tree_shape *shape)
{
    HX_TRY(shape_init(shape, tree->cells, tree->parent));
    HX_TRY(partition_allocate(part, shape->levels));
    part->rank_first[part->ranks] = part->leaves = shape->leaves;
    HX_TRY(tree->first_leaves ? cut_as_told(part, tree->first_leaves)
                              : cut_by_weight(part, tree->leaf_weights));
    for (int rank = 0; rank < part->ranks; rank++)
        place_rank(part, shape, rank);
    partition_number_cells(part);
    const int64_t *own = part->rank_first + part->rank;
    return partition_note_leaves(part, shape, (hx_range){own[0], own[1] - own[0]}, 0);
}

hx_status partition_whole_tree(partition *part, const hx_tree *tree, int64_t *digest)
{
    if (!tree)
        return hx_fail(HX_ERROR_ARGUMENT, "the tree is NULL");
    tree_shape shape = {0};
    const hx_status status = cut(part, tree, &shape);
    shape_free(&shape);
    HX_TRY(status);
    for (int64_t c = 0; c < tree->cells; c++)
        *digest = comm_digest(*digest, tree->parent[c]);
    for (int r = 0; r < part->ranks; r++)
        *digest = comm_digest(*digest, part->rank_first[r]);
    return HX_OK;
}
