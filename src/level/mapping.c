#include "level/mapping.h"

#include <stdlib.h>

#include "base/memory.h"
#include "comm/vote.h"
#include "level/plan.h"

mapping_level *mapping_at(const hx_mapping *mapping, int level)
{
    if (!mapping || level < HX_ALL_LEVELS || level >= mapping->tree.levels)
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

hx_status mapping_agree(hx_context *context, hx_status status, int64_t digest, const char *what,
                        int64_t *largest, int64_t *sum)
{
    int64_t least[] = {digest, ~digest};
    const hx_operand operands[] = {{HX_INT64, HX_MIN, 2, least},
                                   {HX_INT64, HX_MAX, largest != NULL, largest},
                                   {HX_INT64, HX_SUM, sum != NULL, sum}};
    HX_TRY(comm_vote(context, status,
                     (comm_call){.name = what, .operand_count = 3, .operands = operands}));
    if (least[0] != ~least[1])
        return hx_fail(HX_ERROR_ARGUMENT, "%s differs between ranks", what);
    return HX_OK;
}

bool mapping_has_team(const hx_mapping *mapping, int level)
{
    const mapping_level *at = mapping_at(mapping, level);
    return at && (at->team.ranks[RELAY_PARENT] >= 0 || at->team.ranks[RELAY_LEFT] >= 0);
}

/* Position 0 is the owners'. */
relay_stream mapping_team_stream(const hx_mapping *mapping, int level,
                                 const watch_operation *operation)
{
    return (relay_stream){operation, &mapping_at(mapping, level)->team, (uint64_t)(level + 2) << 40,
                          0};
}

static const relay_place ALONE = {{-1, -1, -1}};

static relay_place place_in_team(hx_range team, int rank)
{
    relay_place place = ALONE;
    for (int n = 0; n < RELAY_NEIGHBORS; n++) {
        const int64_t member = relay_neighbor(rank - team.first, n);
        if (member >= 0 && member < team.count)
            place.ranks[n] = (int)(team.first + member);
    }
    return place;
}

static relay_place place_among_owners(const partition *tree, int level)
{
    relay_place place = ALONE;
    int64_t own = 0;
    for (int r = 0; r < tree->rank; r++)
        own += partition_is_owner(tree, level, r);
    for (int r = 0, member = 0; r < tree->ranks; r++) {
        if (!partition_is_owner(tree, level, r))
            continue;
        for (int n = 0; n < RELAY_NEIGHBORS; n++)
            if (relay_neighbor(own, n) == member)
                place.ranks[n] = r;
        member++;
    }
    return place;
}

static void map_level(hx_mapping *mapping, int level)
{
    const partition *tree = &mapping->tree;
    mapping_level *at = mapping_at(mapping, level);
    at->leader = partition_leader(tree, level, mapping->rank);
    at->role = at->leader < 0 ? HX_IDLE : at->leader == mapping->rank ? HX_OWNER : HX_REPLICA;
    at->team = at->leader < 0
                   ? ALONE
                   : place_in_team(partition_team(tree, level, at->leader), mapping->rank);
    at->owners = at->role == HX_OWNER ? place_among_owners(tree, level) : ALONE;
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
                          .rank = context->rank,
                          .transport = transport,
                          .tree = {.rank = context->rank, .ranks = context->size},
                          .node.comm = MPI_COMM_NULL};
    return HX_OK;
}

static hx_status prepare(hx_mapping *mapping, int64_t *name)
{
    HX_TRY(map_levels(mapping));
    if (mapping->tree.ranks > 1 && !(mapping->piece = hx_realloc(NULL, RELAY_PIECE_BYTES, 1)))
        return HX_ERROR_MEMORY;
    return watch_init(&mapping->watch, mapping->context, name);
}

/* Collective. */
static hx_status connect(hx_mapping *mapping, int64_t name)
{
    HX_TRY(watch_open(&mapping->watch, name));
    if (mapping->transport == HX_TRANSPORT_P2P || mapping->transport == HX_TRANSPORT_COLLECTIVE)
        return HX_OK;
    return node_open(&mapping->node, mapping->context, mapping->transport == HX_TRANSPORT_SHARED);
}

/* Collective. Takes the status and the digest of a mapping that has its partition. */
static hx_status complete(hx_context *context, hx_status status, int64_t digest,
                          hx_mapping **mapping)
{
    int64_t name = 0;
    const hx_status mapped = status == HX_OK ? prepare(*mapping, &name) : status;
    status =
        mapping_agree(context, mapped, digest, "the tree, its cut or the transport", &name, NULL);
    if (mapped == HX_OK && status == HX_OK)
        status = connect(*mapping, name);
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
    partition_free(&old->tree);
    journal_release(&old->watch.log);
    free(old->piece);
    free(old->spare);
    free(old);
    *mapping = NULL;
}

hx_status hx_buffer_create(hx_mapping *mapping, int64_t bytes, void **buffer)
{
    if (buffer)
        *buffer = NULL;
    HX_TRY(mapping_require(mapping, "mapping"));
    return node_buffer_create(&mapping->node, mapping->context, bytes, buffer);
}

void hx_buffer_destroy(hx_mapping *mapping, void **buffer)
{
    if (!mapping || !buffer || !*buffer)
        return;
    plan_complete_oldest(mapping, mapping->under_way_count);
    node_buffer_destroy(&mapping->node, *buffer);
    *buffer = NULL;
}

void mapping_charge(const hx_mapping *mapping, int level, hx_verb verb, const hx_traffic *before,
                    double seconds)
{
    hx_traffic *all = &mapping->context->traffic;
    hx_traffic *part = &mapping_at(mapping, level)->traffic[verb];
    all->seconds = before->seconds + seconds;
    part->seconds += seconds;
    part->messages += all->messages - before->messages;
    part->bytes += all->bytes - before->bytes;
}
