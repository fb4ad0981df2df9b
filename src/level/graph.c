#include "level/graph.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "level/crossings.h"

/* A replica makes room for this many ghosts before it knows its owner's, to save a vote. */
enum { EXPECTED_GHOSTS = 1024 };

static int compare_integers(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left;
    const int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Preorder, without a stack: a cell that starts at a leaf is followed by its first child. */
static void order_depth_first(hx_graph *graph, int64_t *start_of_leaf)
{
    const partition *tree = &graph->mapping->tree;
    const int64_t leaves = hx_mapping_leaves(graph->mapping, tree->rank).count;
    for (int64_t i = 0; i < graph->givers; i++)
        start_of_leaf[tree->own_leaves[i] + 1]++;
    for (int64_t leaf = 0; leaf < leaves; leaf++)
        start_of_leaf[leaf + 1] += start_of_leaf[leaf];
    for (int64_t i = 0; i < graph->givers; i++)
        graph->giving_order[start_of_leaf[tree->own_leaves[i]]++] = i;
}

static hx_status list_own_cells(hx_graph *graph)
{
    const hx_mapping *mapping = graph->mapping;
    const bool whole = graph->level == HX_ALL_LEVELS;
    const int first = whole ? 0 : graph->level;
    const int end = whole ? mapping->tree.levels : graph->level + 1;
    for (int l = first; l < end; l++)
        graph->givers += partition_owned(&mapping->tree, l, mapping->rank).count;
    HX_TRY(HX_NEW(graph->cells, graph->givers));
    HX_TRY(HX_NEW(graph->giving_order, graph->givers));
    for (int l = first; l < end; l++) {
        const hx_range own = partition_owned(&mapping->tree, l, mapping->rank);
        for (int64_t c = own.first; c < own.first + own.count; c++, graph->owned++) {
            graph->cells[graph->owned] = c;
            graph->giving_order[graph->owned] = graph->owned;
        }
    }
    if (!whole)
        return HX_OK;
    int64_t *start_of_leaf = NULL;
    HX_TRY(HX_NEW(start_of_leaf, hx_mapping_leaves(mapping, mapping->rank).count + 1));
    order_depth_first(graph, start_of_leaf);
    free(start_of_leaf);
    return HX_OK;
}

/* Leaves global numbers in `targets`, and counts the edges that lead to other ranks. */
static hx_status copy_lists(hx_graph *graph, const int64_t *offsets, const int64_t *neighbors,
                            int64_t *crossings)
{
    const hx_mapping *mapping = graph->mapping;
    const hx_range valid = graph->level == HX_ALL_LEVELS ? (hx_range){0, mapping->tree.cells}
                                                         : hx_mapping_level(mapping, graph->level);
    HX_TRY(HX_NEW(graph->first_edge, graph->givers + 1));
    if (!offsets || graph->givers == 0)
        return HX_OK;
    for (int64_t i = 0; i < graph->givers; i++) {
        if (offsets[i] < 0 || offsets[i + 1] < offsets[i] || (offsets[i + 1] && !neighbors))
            return hx_fail(HX_ERROR_ARGUMENT, "the offsets of cell %" PRId64 " describe no list",
                           graph->cells[i]);
        graph->first_edge[i + 1] = offsets[i + 1] - offsets[0];
    }
    HX_TRY(HX_NEW(graph->targets, graph->first_edge[graph->givers]));
    for (int64_t e = 0; e < graph->first_edge[graph->givers]; e++) {
        const int64_t cell = graph->targets[e] = neighbors[offsets[0] + e];
        if (cell < valid.first || cell >= valid.first + valid.count)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "neighbor %" PRId64 " is not among cells %" PRId64 " to %" PRId64, cell,
                           valid.first, valid.first + valid.count - 1);
        *crossings += hx_graph_local(graph, cell) < 0;
    }
    return HX_OK;
}

static hx_status reserve_ghosts(hx_graph *graph, int64_t count)
{
    int64_t *cells = hx_realloc(graph->cells, graph->owned + count, sizeof *cells);
    if (!cells)
        return HX_ERROR_MEMORY;
    graph->cells = cells;
    return HX_OK;
}

static hx_status find_ghosts(hx_graph *graph, int64_t crossings)
{
    HX_TRY(reserve_ghosts(graph, crossings));
    int64_t *ghosts = graph->cells + graph->owned;
    int64_t found = 0;
    for (int64_t e = 0; found < crossings; e++)
        if (hx_graph_local(graph, graph->targets[e]) < 0)
            ghosts[found++] = graph->targets[e];
    qsort(ghosts, (size_t)found, sizeof *ghosts, compare_integers);
    for (int64_t g = 0; g < found; g++)
        if (g == 0 || ghosts[g] != ghosts[g - 1])
            ghosts[graph->ghosts++] = ghosts[g];
    return HX_OK;
}

/* Turns the targets into local numbers, and routes the ghosts and the terms bound for them. */
static hx_status route_outgoing(hx_graph *graph, int64_t crossings)
{
    const partition *tree = &graph->mapping->tree;
    route_side *ghosts = &graph->routes[ROUTE_GHOSTS].sides[ROUTE_AWAY];
    route_side *terms = &graph->routes[ROUTE_TERMS].sides[ROUTE_HOME];
    HX_TRY(route_reserve(ghosts, graph->ghosts, tree->ranks));
    for (int64_t g = graph->owned; g < graph->owned + graph->ghosts; g++)
        route_append(ghosts,
                     (route_item){partition_owner(tree, graph->cells[g]), graph->cells[g], g, g});
    route_seal(ghosts);
    HX_TRY(route_reserve(terms, crossings, ghosts->link_count));
    for (int64_t k = 0; k < graph->givers; k++) {
        const int64_t i = graph->giving_order[k];
        for (int64_t e = graph->first_edge[i]; e < graph->first_edge[i + 1]; e++) {
            const int64_t cell = graph->targets[e];
            graph->targets[e] = hx_graph_local(graph, cell);
            if (graph->targets[e] >= graph->owned)
                route_append(terms, (route_item){partition_owner(tree, cell),
                                                 term_key(terms->item_count), e, i});
        }
    }
    route_seal(terms);
    return HX_OK;
}

static hx_status read_lists(hx_graph *graph, const int64_t *offsets, const int64_t *neighbors)
{
    int64_t crossings = 0;
    HX_TRY(list_own_cells(graph));
    HX_TRY(copy_lists(graph, offsets, neighbors, &crossings));
    HX_TRY(find_ghosts(graph, crossings));
    HX_TRY(route_outgoing(graph, crossings));
    return graph_route_family(graph);
}

int64_t graph_plan_numbers(const hx_graph *graph, int64_t more)
{
    int64_t count = graph->owned + graph->ghosts + 1 + graph_children(graph).count + 1 + more;
    for (int kind = 0; kind < ROUTE_KINDS; kind++)
        for (int end = 0; end < ROUTE_ENDS; end++)
            count += graph->routes[kind].sides[end].item_count;
    return count;
}

static hx_status reserve_spare(hx_mapping *mapping, int64_t count)
{
    if (count <= mapping->spare_count)
        return HX_OK;
    int64_t *spare = hx_realloc(NULL, count, sizeof *spare);
    if (!spare)
        return HX_ERROR_MEMORY;
    free(mapping->spare);
    mapping->spare = spare;
    mapping->spare_count = count;
    return HX_OK;
}

/* Makes all the room that the graph still needs: for the edges that come to an owner, and for a
 * replica's ghosts beyond those that it knows of. */
static hx_status reserve_rest(hx_graph *graph, const graph_crossings *in, int64_t more_ghosts)
{
    const hx_context *context = graph->mapping->context;
    if (graph->role == HX_REPLICA)
        HX_TRY(reserve_ghosts(graph, graph->ghosts + more_ghosts));
    HX_TRY(route_reserve(&graph->routes[ROUTE_GHOSTS].sides[ROUTE_HOME], in->edges, in->links));
    HX_TRY(route_reserve(&graph->routes[ROUTE_TERMS].sides[ROUTE_AWAY], in->edges, in->links));
    HX_TRY(reserve_spare(graph->mapping, graph_plan_numbers(graph, 2 * in->edges + more_ghosts)));
    int64_t requests = 2 * route_requests(context, in->edges, in->links);
    for (const route *way = graph->routes; way < graph->routes + ROUTE_KINDS; way++)
        for (int end = 0; end < ROUTE_ENDS; end++)
            requests +=
                route_requests(context, way->sides[end].item_count, way->sides[end].link_count);
    HX_TRY(mailbox_reserve(graph, in->links));
    free(graph->requests);
    return HX_NEW(graph->requests, requests);
}

/* Collective. Gives replicas their owner's bytes. */
static hx_status mirror(hx_graph *graph, void *data, int64_t bytes)
{
    const watch_operation operation = watch_begin(&graph->mapping->watch, 0);
    relay_stream team = mapping_team_stream(graph->mapping, graph->level, &operation);
    const hx_status status = relay_copy(&team, data, bytes);
    watch_end(&operation);
    return status;
}

/* Collective. The collective transport runs on groups, which must be there before it does. */
static hx_status build_groups(hx_graph *graph)
{
    hx_groups groups;
    HX_TRY(hx_graph_groups(graph, &groups));
    for (int l = (int)hx_max(graph->level - 1, 0); l <= graph->level; l++)
        HX_TRY(hx_mapping_groups(graph->mapping, l, HX_GROUP_MERGE, &groups));
    return HX_OK;
}

/* Collective. `most_ghosts` is the most that any owner with replicas has. */
static hx_status connect(hx_graph *graph, graph_crossings *crossings, bool balanced,
                         int64_t most_ghosts)
{
    hx_mapping *mapping = graph->mapping;
    graph->name = ++mapping->graphs_made;
    HX_TRY(crossings_exchange(crossings, graph, balanced));
    HX_TRY(mirror(graph, &graph->ghosts, sizeof graph->ghosts));
    if (!balanced || most_ghosts > EXPECTED_GHOSTS)
        HX_TRY(comm_agree(mapping->context, reserve_rest(graph, crossings, 0)));
    crossings_route(crossings, graph);
    HX_TRY(mirror(graph, graph->cells,
                  (graph->owned + graph->ghosts) * (int64_t)sizeof *graph->cells));
    return mapping->transport == HX_TRANSPORT_COLLECTIVE ? build_groups(graph) : HX_OK;
}

static hx_status new_graph(hx_mapping *mapping, const hx_lists *lists, graph_crossings *crossings,
                           hx_graph **made)
{
    const int level = lists->level;
    HX_TRY(watch_status(&mapping->watch));
    HX_TRY(mapping_check_level(mapping, level));
    HX_TRY(HX_NEW(*made, 1));
    hx_graph *graph = *made;
    *graph =
        (hx_graph){.mapping = mapping, .level = level, .role = hx_mapping_role(mapping, level)};
    HX_TRY(read_lists(graph, lists->offsets, lists->neighbors));
    HX_TRY(crossings_prepare(crossings, graph));
    if (graph->role != HX_REPLICA)
        return reserve_rest(graph, crossings, 0);
    graph->owned = hx_mapping_cells(mapping, level).count;
    return reserve_rest(graph, crossings,
                        hx_min(hx_mapping_level(mapping, level).count, EXPECTED_GHOSTS));
}

/* What a vote reduces over the ranks, of all the graphs in the making. */
typedef struct {
    uint64_t digest, imbalance;
    int64_t most_ghosts;
} graph_totals;

static hx_status new_graphs(hx_mapping *mapping, int count, const hx_lists *lists,
                            hx_graph **graphs, graph_crossings **crossings, graph_totals *totals)
{
    HX_TRY(comm_check_result(graphs));
    if (count < 0 || !lists)
        return hx_fail(HX_ERROR_ARGUMENT, "the count and the lists describe no graphs");
    HX_TRY(HX_NEW(*crossings, count));
    for (int i = 0; i < count; i++) {
        HX_TRY(new_graph(mapping, &lists[i], &(*crossings)[i], &graphs[i]));
        totals->digest = watch_mix(totals->digest, (uint64_t)lists[i].level);
        totals->imbalance += (watch_mix(0, (uint64_t)i) | 1) * (uint64_t)(*crossings)[i].imbalance;
        if (mapping_has_team(mapping, lists[i].level))
            totals->most_ghosts = hx_max(totals->most_ghosts, graphs[i]->ghosts);
    }
    return HX_OK;
}

hx_status hx_graphs_create(hx_mapping *mapping, hx_status status, int count, const hx_lists *lists,
                           hx_graph **graphs)
{
    for (int i = 0; graphs && i < count; i++)
        graphs[i] = NULL;
    HX_TRY(mapping_require(mapping, "mapping"));
    graph_crossings *crossings = NULL;
    graph_totals totals = {.digest = mapping->watch.name};
    if (status == HX_OK)
        status = new_graphs(mapping, count, lists, graphs, &crossings, &totals);
    status = mapping_agree(mapping->context, status, (int64_t)totals.digest,
                           "the graph's mapping or level", &totals.most_ghosts,
                           (int64_t *)&totals.imbalance);
    for (int i = 0; crossings && i < count; i++) {
        if (status == HX_OK && graphs[i])
            status = connect(graphs[i], &crossings[i], totals.imbalance == 0, totals.most_ghosts);
        crossings_free(&crossings[i]);
    }
    free(crossings);
    for (int i = 0; graphs && status != HX_OK && i < count; i++)
        hx_graph_destroy(&graphs[i]);
    return status;
}

hx_status hx_graph_create(hx_mapping *mapping, int level, const int64_t *offsets,
                          const int64_t *neighbors, hx_graph **graph)
{
    return hx_graphs_create(mapping, HX_OK, 1, &(hx_lists){level, offsets, neighbors}, graph);
}

void hx_graph_destroy(hx_graph **graph)
{
    hx_graph *old = graph ? *graph : NULL;
    if (!old)
        return;
    for (int kind = 0; kind < ROUTE_KINDS; kind++)
        route_free(&old->routes[kind]);
    group_set_free(&old->groups);
    mailbox_free(&old->mailbox);
    free(old->requests);
    free(old->cells);
    free(old->giving_order);
    free(old->first_edge);
    free(old->targets);
    free(old);
    *graph = NULL;
}

int64_t hx_graph_owned(const hx_graph *graph)
{
    return graph ? graph->owned : 0;
}

int64_t hx_graph_ghosts(const hx_graph *graph)
{
    return graph ? graph->ghosts : 0;
}

int64_t hx_graph_global(const hx_graph *graph, int64_t local)
{
    return graph && local >= 0 && local < graph->owned + graph->ghosts ? graph->cells[local] : -1;
}

static int64_t find(const int64_t *cells, int64_t first, int64_t count, int64_t cell)
{
    const int64_t at = search_sorted(cells + first, count, cell);
    return at < count && cells[first + at] == cell ? first + at : -1;
}

int64_t hx_graph_local(const hx_graph *graph, int64_t cell)
{
    if (!graph || graph->owned == 0 || cell < 0)
        return -1;
    int64_t own = cell - graph->cells[0];
    if (graph->level == HX_ALL_LEVELS)
        own = find(graph->cells, 0, graph->owned, cell);
    if (own >= 0 && own < graph->owned)
        return own;
    return find(graph->cells, graph->owned, graph->ghosts, cell);
}
