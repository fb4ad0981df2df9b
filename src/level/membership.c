/* Who belongs to each kind of group. */
#include <stdlib.h>

#include "base/memory.h"
#include "comm/context.h"
#include "level/graph.h"

/* A table of groups (see group.h) being written. */
typedef struct {
    int64_t *entries;
    int64_t length;
    int64_t *open; /* the group that takes members */
} group_table;

static void open_group(group_table *table, int root)
{
    table->open = table->entries + table->length;
    table->open[GROUP_SIZE] = 0;
    table->open[GROUP_ROOT] = root;
    table->length += GROUP_MEMBERS;
}

static void add_member(group_table *table, int rank)
{
    table->entries[table->length++] = rank;
    table->open[GROUP_SIZE]++;
}

/* A rank whose first cell below has another's parent joins that owner's merge group. */
static void list_merge_groups(const partition *tree, int level, group_table *table)
{
    for (int r = 0; level != HX_ALL_LEVELS && level + 1 < tree->levels && r < tree->ranks; r++) {
        if (partition_leaving(tree, level + 1, r).count == 0)
            continue;
        const int root = partition_owner(tree, partition_owned(tree, level, r).first - 1);
        if (!table->open || table->open[GROUP_ROOT] != root) {
            open_group(table, root);
            add_member(table, root);
        }
        add_member(table, r);
    }
}

static void list_owners(const partition *tree, int level, group_table *table)
{
    for (int r = 0; r < tree->ranks; r++) {
        if (!partition_is_owner(tree, level, r))
            continue;
        if (!table->open)
            open_group(table, r);
        add_member(table, r);
    }
}

static void list_duplicate_groups(const partition *tree, int level, group_table *table)
{
    for (int r = 0; r + 1 < tree->ranks; r++) {
        if (partition_leader(tree, level, r + 1) != r)
            continue;
        const hx_range team = partition_team(tree, level, r);
        open_group(table, r);
        for (int member = r; member < r + team.count; member++)
            add_member(table, member);
    }
}

static hx_status build_level_groups(hx_mapping *mapping, int level, hx_group_kind kind)
{
    mapping_level *at = mapping_at(mapping, level);
    const int ranks = mapping->tree.ranks;
    group_table table = {0};
    /* A rank is the root of at most one group, and a member of at most two. */
    hx_status status =
        comm_agree(mapping->context, HX_NEW(table.entries, (int64_t)ranks * (GROUP_MEMBERS + 2)));
    if (status == HX_OK) {
        if (kind == HX_GROUP_MERGE)
            list_merge_groups(&mapping->tree, level, &table);
        else if (kind == HX_GROUP_ALLREDUCE)
            list_owners(&mapping->tree, level, &table);
        else
            list_duplicate_groups(&mapping->tree, level, &table);
        status = group_set_build(mapping->context, &mapping->cache, table.entries, table.length,
                                 &at->groups[kind]);
    }
    free(table.entries);
    return status;
}

static hx_status check_request(const hx_mapping *mapping, int level, hx_group_kind kind,
                               const hx_groups *groups)
{
    HX_TRY(comm_check_result(groups));
    if (kind < HX_GROUP_MERGE || kind > HX_GROUP_DUPLICATE)
        return hx_fail(HX_ERROR_ARGUMENT, "there is no kind of group %d", (int)kind);
    return mapping_check_level(mapping, level);
}

hx_status hx_mapping_groups(hx_mapping *mapping, int level, hx_group_kind kind, hx_groups *groups)
{
    if (groups)
        *groups = (hx_groups){0};
    HX_TRY(mapping_require(mapping, "mapping"));
    const hx_status checked = check_request(mapping, level, kind, groups);
    HX_TRY(mapping_agree(mapping->context, checked, (int64_t)level * MAPPING_GROUP_KINDS + kind,
                         "the level or the kind of group", NULL, NULL));
    HX_TRY(checked);
    const group_set *set = &mapping_at(mapping, level)->groups[kind];
    if (!set->built)
        HX_TRY(build_level_groups(mapping, level, kind));
    *groups = (hx_groups){set->count, set->groups};
    return HX_OK;
}

static void list_own_neighbor_group(const hx_graph *graph, group_table *table)
{
    const route_side *holders = &graph->routes[ROUTE_GHOSTS].sides[ROUTE_HOME];
    const int rank = graph->mapping->rank;
    int64_t k = 0;
    open_group(table, rank);
    for (; k < holders->link_count && holders->links[k].rank < rank; k++)
        add_member(table, holders->links[k].rank);
    add_member(table, rank);
    for (; k < holders->link_count; k++)
        add_member(table, holders->links[k].rank);
}

/* Collective. Each owner writes its group into a table of zeros, and the tables are summed. Leaves
 * `lengths` and the table for the caller to free. */
static hx_status build_neighbor_groups(hx_graph *graph, int64_t **lengths, group_table *table)
{
    hx_mapping *mapping = graph->mapping;
    hx_context *context = mapping->context;
    const int64_t holders = graph->routes[ROUTE_GHOSTS].sides[ROUTE_HOME].link_count;
    HX_TRY(comm_agree(context, HX_NEW(*lengths, context->size)));
    (*lengths)[context->rank] = graph->role == HX_OWNER ? GROUP_MEMBERS + 1 + holders : 0;
    HX_TRY(hx_allreduce(context, HX_INT64, HX_SUM, context->size, *lengths));
    int64_t total = 0;
    for (int r = 0; r < context->size; total += (*lengths)[r++])
        if (r == context->rank)
            table->length = total;
    HX_TRY(comm_agree(context, HX_NEW(table->entries, total)));
    if (graph->role == HX_OWNER)
        list_own_neighbor_group(graph, table);
    HX_TRY(hx_allreduce(context, HX_INT64, HX_SUM, total, table->entries));
    return group_set_build(context, &mapping->cache, table->entries, total, &graph->groups);
}

hx_status hx_graph_groups(hx_graph *graph, hx_groups *groups)
{
    if (groups)
        *groups = (hx_groups){0};
    HX_TRY(mapping_require(graph, "graph"));
    const hx_status checked = comm_check_result(groups);
    HX_TRY(mapping_agree(graph->mapping->context, checked, (int64_t)graph->name, "the graph", NULL,
                         NULL));
    HX_TRY(checked);
    int64_t *lengths = NULL;
    group_table table = {0};
    const hx_status status =
        graph->groups.built ? HX_OK : build_neighbor_groups(graph, &lengths, &table);
    free(lengths);
    free(table.entries);
    *groups = (hx_groups){graph->groups.count, graph->groups.groups};
    return status;
}
