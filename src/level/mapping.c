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

static void map_level(hx_mapping *mapping, int level)
{
    const partition *tree = &mapping->tree;
    mapping_level *at = mapping_at(mapping, level);
    for (int r = 0; r < tree->ranks && !at->replicated; r++) {
        const int leader = partition_leader(tree, level, r);
        at->replicated = leader >= 0 && leader != r;
    }
    at->leader = partition_leader(tree, level, mapping->rank);
    at->role = at->leader < 0 ? HX_IDLE : at->leader == mapping->rank ? HX_OWNER : HX_REPLICA;
    if (at->leader >= 0 && level != HX_ALL_LEVELS)
        at->cells = partition_owned(tree, level, at->leader);
}

static hx_status map_levels(hx_mapping *mapping)
{
    HX_TRY(HX_NEW(mapping->levels, mapping->tree.levels + 1));
    for (int level = HX_ALL_LEVELS; level < mapping->tree.levels; level++)
        map_level(mapping, level);
    return HX_OK;
}

static hx_status new_mapping(hx_context *context, hx_transport transport, hx_mapping **made)
{
    HX_TRY(comm_check_result(made));
    if (transport < HX_TRANSPORT_AUTO || transport > HX_TRANSPORT_COLLECTIVE)
        return hx_fail(HX_ERROR_ARGUMENT, "there is no transport %d", (int)transport);
    HX_TRY(HX_NEW(*made, 1));
    **made = (hx_mapping){.context = context,
                          .comm = MPI_COMM_NULL,
                          .rank = context->rank,
                          .transport = transport,
                          .tree = {.rank = context->rank, .ranks = context->size},
                          .node.comm = MPI_COMM_NULL};
    return HX_OK;
}

/* Collective. Every graph needs its level's duplicate groups; other groups can wait. */
static hx_status connect(hx_mapping *mapping)
{
    hx_context *context = mapping->context;
    if (context->size == 1) { /* it sends nothing, and MPI has few communicators */
        mapping->comm = context->comm;
        return HX_OK;
    }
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

/* Collective. Takes the status and the digest of a mapping that has its partition. */
static hx_status complete(hx_context *context, hx_status status, int64_t digest,
                          hx_mapping **mapping)
{
    const hx_status mapped = status == HX_OK ? map_levels(*mapping) : status;
    status = mapping_agree(context, mapped, digest, "the tree, its cut or the transport");
    if (mapped == HX_OK && status == HX_OK)
        status = connect(*mapping);
    if (status != HX_OK)
        hx_mapping_destroy(mapping);
    return status;
}

hx_status hx_mapping_create(hx_context *context, const hx_tree *tree, hx_transport transport,
                            hx_mapping **mapping)
{
    if (mapping)
        *mapping = NULL;
    HX_TRY(comm_require(context));
    int64_t digest = transport;
    hx_status status = new_mapping(context, transport, mapping);
    if (status == HX_OK)
        status = partition_whole_tree(&(*mapping)->tree, tree, &digest);
    return complete(context, status, digest, mapping);
}

hx_status hx_mapping_create_local(hx_context *context, const hx_local_tree *tree,
                                  hx_transport transport, hx_mapping **mapping)
{
    if (mapping)
        *mapping = NULL;
    HX_TRY(comm_require(context));
    const hx_status made = new_mapping(context, transport, mapping);
    const hx_status status =
        partition_local_trees(made == HX_OK ? &(*mapping)->tree : NULL, context, made, tree);
    if (made == HX_OK && status == HX_OK)
        return complete(context, status, transport, mapping);
    hx_mapping_destroy(mapping);
    return status;
}

void hx_mapping_destroy(hx_mapping **mapping)
{
    hx_mapping *old = mapping ? *mapping : NULL;
    if (!old)
        return;
    node_close(&old->node);
    for (int l = 0; old->levels && l <= old->tree.levels; l++)
        for (int kind = 0; kind < MAPPING_GROUP_KINDS; kind++)
            group_set_free(&old->levels[l].groups[kind]);
    free(old->levels);
    group_cache_free(&old->cache);
    if (old->tree.ranks > 1)
        group_free_comm(&old->comm);
    partition_free(&old->tree);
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
    return cell >= 0 && cell < mapping->tree.cells ? partition_owner(&mapping->tree, cell) : -1;
}

hx_range hx_mapping_team(const hx_mapping *mapping, int64_t cell)
{
    const int owner = hx_mapping_owner(mapping, cell);
    if (owner < 0)
        return (hx_range){0, 0};
    return partition_team(&mapping->tree, partition_level_of(&mapping->tree, cell), owner);
}

int64_t hx_mapping_foreign_parent(const hx_mapping *mapping, int level)
{
    if (level < 0 || level >= hx_mapping_levels(mapping) - 1)
        return -1;
    const int leader = mapping->levels[level + 1].leader;
    if (leader < 0 || partition_leaving(&mapping->tree, level + 1, leader).count == 0)
        return -1;
    return partition_owned(&mapping->tree, level, leader).first - 1;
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
