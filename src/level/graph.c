#include "level/graph.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "comm/context.h"

/* What a rank tells the owner of a ghost, for each edge that leads to it. */
typedef struct {
    int64_t giver, target;
} crossing;

/* Terms are never adjacent at both ends, so their keys must not be consecutive. */
static int64_t term_key(int64_t sequence)
{
    return 2 * sequence;
}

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
    HX_TRY(route_reserve(ghosts, graph->ghosts));
    HX_TRY(route_reserve(terms, crossings));
    for (int64_t g = graph->owned; g < graph->owned + graph->ghosts; g++)
        route_append(ghosts,
                     (route_item){partition_owner(tree, graph->cells[g]), graph->cells[g], g, g});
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
    HX_TRY(route_seal(ghosts));
    return route_seal(terms);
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

/* Collective. Tells the ghosts' owners of the edges that lead to them. */
static hx_status exchange_crossings(const hx_graph *graph, hx_inbox *inbox)
{
    const route_side *terms = &graph->routes[ROUTE_TERMS].sides[ROUTE_HOME];
    crossing *edges = hx_alloc(terms->item_count, sizeof *edges);
    hx_message *messages = hx_alloc(terms->link_count, sizeof *messages);
    hx_status status =
        comm_agree(graph->mapping->context, edges && messages ? HX_OK : HX_ERROR_MEMORY);
    if (status == HX_OK) {
        for (int64_t i = 0; i < terms->item_count; i++)
            edges[i] = (crossing){graph->cells[terms->items[i].flag],
                                  graph->cells[graph->targets[terms->items[i].block]]};
        for (int64_t k = 0; k < terms->link_count; k++) {
            const route_link *link = &terms->links[k];
            messages[k] =
                (hx_message){link->rank, (link->end - link->first) * (int64_t)sizeof *edges,
                             edges + link->first};
        }
        status = hx_exchange(graph->mapping->context, terms->link_count, messages, inbox);
    }
    free(edges);
    free(messages);
    return status;
}

/* A rank sees a giver of this one if it holds it as a ghost. */
static void mark_blind_terms(hx_graph *graph)
{
    const route_side *holders = &graph->routes[ROUTE_GHOSTS].sides[ROUTE_HOME];
    const route_side *terms = &graph->routes[ROUTE_TERMS].sides[ROUTE_HOME];
    for (int64_t k = 0; k < terms->link_count; k++) {
        route_link *link = &terms->links[k];
        for (int64_t i = link->first; !link->blind && i < link->end; i++)
            link->blind = !route_has(holders, link->rank, graph->cells[terms->items[i].flag]);
    }
}

static hx_status route_incoming(hx_graph *graph, const hx_inbox *inbox)
{
    route_side *holders = &graph->routes[ROUTE_GHOSTS].sides[ROUTE_HOME];
    route_side *terms = &graph->routes[ROUTE_TERMS].sides[ROUTE_AWAY];
    int64_t total = 0;
    for (int64_t m = 0; m < inbox->count; m++)
        total += inbox->messages[m].bytes / (int64_t)sizeof(crossing);
    HX_TRY(route_reserve(holders, total));
    HX_TRY(route_reserve(terms, total));
    for (int64_t m = 0; m < inbox->count; m++) {
        const hx_message *message = &inbox->messages[m];
        const crossing *edges = message->data;
        for (int64_t e = 0; e < message->bytes / (int64_t)sizeof *edges; e++) {
            const int64_t target = hx_graph_local(graph, edges[e].target);
            route_append(holders, (route_item){message->rank, edges[e].target, target, target});
            route_append(terms, (route_item){message->rank, term_key(e), target,
                                             hx_graph_local(graph, edges[e].giver)});
        }
    }
    HX_TRY(route_seal(holders));
    HX_TRY(route_seal(terms));
    mark_blind_terms(graph);
    int64_t requests = 0;
    graph->teller = (route_teller){graph->mapping->context, graph->mapping->comm, {NULL, 0}};
    for (int kind = 0; kind < ROUTE_KINDS; kind++)
        requests += route_requests(&graph->routes[kind], graph->teller.context);
    return HX_NEW(graph->teller.batch.requests, requests);
}

/* Collective. Gives replicas their owner's view. */
static hx_status mirror_view(hx_graph *graph)
{
    const hx_mapping *mapping = graph->mapping;
    graph->owned = hx_mapping_cells(mapping, graph->level).count;
    HX_TRY(mapping_replicate(mapping, graph->level, &graph->ghosts, sizeof graph->ghosts));
    HX_TRY(comm_agree(mapping->context, reserve_ghosts(graph, graph->ghosts)));
    return mapping_replicate(mapping, graph->level, graph->cells,
                             (graph->owned + graph->ghosts) * (int64_t)sizeof *graph->cells);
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

static hx_status connect(hx_graph *graph)
{
    const hx_mapping *mapping = graph->mapping;
    hx_inbox inbox = {0};
    hx_status status = exchange_crossings(graph, &inbox);
    if (status == HX_OK)
        status = comm_agree(mapping->context, route_incoming(graph, &inbox));
    hx_inbox_free(&inbox);
    HX_TRY(status);
    if (mapping_at(mapping, graph->level)->replicated)
        HX_TRY(mirror_view(graph));
    return mapping->transport == HX_TRANSPORT_COLLECTIVE ? build_groups(graph) : HX_OK;
}

static hx_status new_graph(hx_mapping *mapping, int level, const int64_t *offsets,
                           const int64_t *neighbors, hx_graph **graph)
{
    HX_TRY(mapping_check_level(mapping, level));
    HX_TRY(HX_NEW(*graph, 1));
    **graph =
        (hx_graph){.mapping = mapping, .level = level, .role = hx_mapping_role(mapping, level)};
    return read_lists(*graph, offsets, neighbors);
}

hx_status hx_graph_create(hx_mapping *mapping, int level, const int64_t *offsets,
                          const int64_t *neighbors, hx_graph **graph)
{
    *graph = NULL;
    HX_TRY(mapping_require(mapping, "mapping"));
    const hx_status read = new_graph(mapping, level, offsets, neighbors, graph);
    hx_status status = mapping_agree(mapping->context, read, level, "the graph's level");
    if (read == HX_OK && status == HX_OK)
        status = connect(*graph);
    if (status != HX_OK)
        hx_graph_destroy(graph);
    return status;
}

void hx_graph_destroy(hx_graph **graph)
{
    hx_graph *old = *graph;
    if (!old)
        return;
    for (int kind = 0; kind < ROUTE_KINDS; kind++)
        route_free(&old->routes[kind]);
    group_set_free(&old->groups);
    free(old->teller.batch.requests);
    free(old->cells);
    free(old->giving_order);
    free(old->first_edge);
    free(old->targets);
    free(old);
    *graph = NULL;
}

int64_t hx_graph_owned(const hx_graph *graph)
{
    return graph->owned;
}

int64_t hx_graph_ghosts(const hx_graph *graph)
{
    return graph->ghosts;
}

int64_t hx_graph_global(const hx_graph *graph, int64_t local)
{
    return local >= 0 && local < graph->owned + graph->ghosts ? graph->cells[local] : -1;
}

static int64_t find(const int64_t *cells, int64_t first, int64_t count, int64_t cell)
{
    const int64_t at = search_sorted(cells + first, count, cell);
    return at < count && cells[first + at] == cell ? first + at : -1;
}

int64_t hx_graph_local(const hx_graph *graph, int64_t cell)
{
    if (graph->owned == 0 || cell < 0)
        return -1;
    int64_t own = cell - graph->cells[0];
    if (graph->level == HX_ALL_LEVELS)
        own = find(graph->cells, 0, graph->owned, cell);
    if (own >= 0 && own < graph->owned)
        return own;
    return find(graph->cells, graph->owned, graph->ghosts, cell);
}
