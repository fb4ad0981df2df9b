#include "level/mapping.h"

#include <stdlib.h>

#include "base/memory.h"
#include "comm/vote.h"
#include "level/plan.h"

mapping_level *mapping_at(const hx_mapping *mapping, int level)
{
    if (level < HX_ALL_LEVELS || level >= mapping->tree.levels)
        return NULL;
    return &mapping->levels[level == HX_ALL_LEVELS ? mapping->tree.levels : level];
}

hx_status mapping_check_level(const hx_mapping *mapping, int level)
{
    if (!mapping_at(mapping, level))
        return hx_fail(HX_ERROR_ARGUMENT, "there is no level %d in a tree of %d levels", level,
                       mapping->tree.levels);
    return HX_OK;
}

hx_status mapping_agree(hx_context *context, hx_status status, int64_t digest, const char *what)
{
    int64_t least[] = {digest, ~digest};
    HX_TRY(comm_vote_on(context, status, what, (hx_operand){HX_INT64, HX_MIN, 2, least}));
    if (least[0] != ~least[1])
        return hx_fail(HX_ERROR_ARGUMENT, "%s differs between ranks", what);
    return HX_OK;
}

static hx_status map_level(hx_mapping *mapping, int level)
{
    const partition *tree = &mapping->tree;
    mapping_level *at = mapping_at(mapping, level);
    HX_TRY(HX_NEW(at->leaders, tree->ranks));
    if (level == HX_ALL_LEVELS)
        for (int r = 0; r < tree->ranks; r++)
            at->leaders[r] = tree->rank_first[r] < tree->rank_first[r + 1] ? r : -1;
    else
        partition_leaders(tree, level, at->leaders);
    for (int r = 0; r < tree->ranks; r++)
        at->replicated |= at->leaders[r] >= 0 && at->leaders[r] != r;
    const int leader = at->leaders[mapping->rank];
    if (leader < 0) {
        at->role = HX_IDLE;
        return HX_OK;
    }
    at->role = leader == mapping->rank ? HX_OWNER : HX_REPLICA;
    if (level != HX_ALL_LEVELS)
        at->cells = partition_owned(tree, level, leader);
    return HX_OK;
}

static hx_status map_tree(hx_context *context, const hx_tree *tree, hx_transport transport,
                          hx_mapping **made)
{
    if (transport < HX_TRANSPORT_AUTO || transport > HX_TRANSPORT_COLLECTIVE)
        return hx_fail(HX_ERROR_ARGUMENT, "there is no transport %d", (int)transport);
    HX_TRY(HX_NEW(*made, 1));
    hx_mapping *mapping = *made;
    *mapping = (hx_mapping){.context = context,
                            .comm = MPI_COMM_NULL,
                            .rank = hx_context_rank(context),
                            .transport = transport,
                            .node.comm = MPI_COMM_NULL};
    HX_TRY(partition_init(&mapping->tree, tree, hx_context_size(context)));
    HX_TRY(HX_NEW(mapping->levels, mapping->tree.levels + 1));
    for (int level = HX_ALL_LEVELS; level < mapping->tree.levels; level++)
        HX_TRY(map_level(mapping, level));
    return HX_OK;
}

/* Collective. Every graph needs its level's duplicate groups; other groups can wait. */
static hx_status connect(hx_mapping *mapping)
{
    hx_context *context = mapping->context;
    const int code = MPI_Comm_dup(context->comm, &mapping->comm);
    HX_TRY(comm_agree(context, group_check_comm(code, &mapping->comm)));
    for (int level = 0; level < mapping->tree.levels; level++) {
        hx_groups groups;
        if (mapping->levels[level].replicated)
            HX_TRY(hx_mapping_groups(mapping, level, HX_GROUP_DUPLICATE, &groups));
    }
    if (mapping->transport == HX_TRANSPORT_P2P || mapping->transport == HX_TRANSPORT_COLLECTIVE)
        return HX_OK;
    return node_open(&mapping->node, context, mapping->transport == HX_TRANSPORT_SHARED);
}

hx_status hx_mapping_create(hx_context *context, const hx_tree *tree, hx_transport transport,
                            hx_mapping **mapping)
{
    *mapping = NULL;
    HX_TRY(comm_require(context));
    const hx_status mapped = map_tree(context, tree, transport, mapping);
    const int64_t digest = mapped == HX_OK ? partition_digest(&(*mapping)->tree, transport) : 0;
    hx_status status = mapping_agree(context, mapped, digest, "the tree, its cut or the transport");
    if (mapped == HX_OK && status == HX_OK)
        status = connect(*mapping);
    if (status != HX_OK)
        hx_mapping_destroy(mapping);
    return status;
}

void hx_mapping_destroy(hx_mapping **mapping)
{
    hx_mapping *old = *mapping;
    if (!old)
        return;
    node_close(&old->node);
    for (int l = 0; old->levels && l <= old->tree.levels; l++) {
        for (int kind = 0; kind < MAPPING_GROUP_KINDS; kind++)
            group_set_free(&old->levels[l].groups[kind]);
        free(old->levels[l].leaders);
    }
    free(old->levels);
    group_cache_free(&old->cache);
    partition_free(&old->tree);
    group_free_comm(&old->comm);
    free(old);
    *mapping = NULL;
}

hx_status hx_buffer_create(hx_mapping *mapping, int64_t bytes, void **buffer)
{
    *buffer = NULL;
    HX_TRY(mapping_require(mapping, "mapping"));
    return node_buffer_create(&mapping->node, mapping->context, bytes, buffer);
}

void hx_buffer_destroy(hx_mapping *mapping, void **buffer)
{
    if (!*buffer)
        return;
    plan_complete_oldest(mapping, mapping->under_way_count);
    node_buffer_destroy(&mapping->node, *buffer);
    *buffer = NULL;
}

int hx_mapping_levels(const hx_mapping *mapping)
{
    return mapping->tree.levels;
}

hx_role hx_mapping_role(const hx_mapping *mapping, int level)
{
    const mapping_level *at = mapping_at(mapping, level);
    return at ? at->role : HX_IDLE;
}

hx_range hx_mapping_level(const hx_mapping *mapping, int level)
{
    if (level < 0 || level >= mapping->tree.levels)
        return (hx_range){0, 0};
    const int64_t *first = mapping->tree.level_first + level;
    return (hx_range){first[0], first[1] - first[0]};
}

hx_range hx_mapping_cells(const hx_mapping *mapping, int level)
{
    const mapping_level *at = mapping_at(mapping, level);
    return at ? at->cells : (hx_range){0, 0};
}

hx_range hx_mapping_leaves(const hx_mapping *mapping, int rank)
{
    if (rank < 0 || rank >= mapping->tree.ranks)
        return (hx_range){0, 0};
    const int64_t *first = mapping->tree.rank_first + rank;
    return (hx_range){first[0], first[1] - first[0]};
}

int hx_mapping_owner(const hx_mapping *mapping, int64_t cell)
{
    return cell >= 0 && cell < mapping->tree.cells ? mapping->tree.owner[cell] : -1;
}

hx_range hx_mapping_team(const hx_mapping *mapping, int64_t cell)
{
    const int owner = hx_mapping_owner(mapping, cell);
    if (owner < 0)
        return (hx_range){0, 0};
    const int *leaders = mapping->levels[partition_level_of(&mapping->tree, cell)].leaders;
    int end = owner + 1;
    while (end < mapping->tree.ranks && leaders[end] == owner)
        end++;
    return (hx_range){owner, end - owner};
}

int64_t hx_mapping_foreign_parent(const hx_mapping *mapping, int level)
{
    const hx_range below = hx_mapping_cells(mapping, level + 1);
    if (level < 0 || below.count == 0)
        return -1;
    const int64_t parent = mapping->tree.parent[below.first];
    return mapping->tree.owner[parent] != mapping->tree.owner[below.first] ? parent : -1;
}

hx_traffic hx_mapping_traffic(const hx_mapping *mapping, int level)
{
    const mapping_level *at = mapping_at(mapping, level);
    return at ? at->traffic : (hx_traffic){0};
}

int64_t hx_mapping_splits(const hx_mapping *mapping)
{
    return mapping->cache.splits;
}
