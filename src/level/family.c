/* Routes between levels. They concern only a rank's first and last parent, where the cut falls. */
#include "base/memory.h"
#include "level/graph.h"

hx_range graph_children(const hx_graph *graph)
{
    const int above = graph->level - 1;
    const int leader = above < 0 ? -1 : graph->mapping->levels[above].leader;
    return leader < 0 ? (hx_range){0, 0} : partition_children(&graph->mapping->tree, above, leader);
}

/* The children of a rank's own parents that later ranks own. */
static hx_range foreign_children(const hx_mapping *mapping, int level)
{
    if (level < 0 || level + 1 == mapping->tree.levels ||
        hx_mapping_role(mapping, level) != HX_OWNER)
        return (hx_range){0, 0};
    const hx_range all = partition_children(&mapping->tree, level, mapping->rank);
    const hx_range own = partition_owned(&mapping->tree, level + 1, mapping->rank);
    const int64_t first = own.first + own.count;
    return (hx_range){first, all.first + all.count - first};
}

/* The other end of these routes may not see the cell, so all their links are blind. */
static void seal_blind(route *way)
{
    for (int end = 0; end < ROUTE_ENDS; end++) {
        route_seal(&way->sides[end]);
        for (int64_t k = 0; k < way->sides[end].link_count; k++)
            way->sides[end].links[k].blind = true;
    }
}

static hx_status route_children(hx_graph *graph)
{
    const partition *tree = &graph->mapping->tree;
    route_side *sides = graph->routes[ROUTE_CHILDREN].sides;
    const int64_t parent = hx_mapping_foreign_parent(graph->mapping, graph->level - 1);
    const int64_t leaving = partition_leaving(tree, graph->level, tree->rank).count;
    HX_TRY(route_reserve(&sides[ROUTE_HOME], leaving, 1));
    for (int64_t i = 0; i < leaving; i++)
        route_append(&sides[ROUTE_HOME],
                     (route_item){partition_owner(tree, parent), graph->cells[i], i, i});

    const hx_range coming = foreign_children(graph->mapping, graph->level - 1);
    const int64_t first = graph_children(graph).first;
    HX_TRY(route_reserve(&sides[ROUTE_AWAY], coming.count, tree->ranks));
    for (int64_t c = coming.first; c < coming.first + coming.count; c++)
        route_append(&sides[ROUTE_AWAY], (route_item){partition_owner(tree, c), c, c - first, -1});
    seal_blind(&graph->routes[ROUTE_CHILDREN]);
    return HX_OK;
}

static hx_status route_shares(hx_graph *graph)
{
    const hx_mapping *mapping = graph->mapping;
    const partition *tree = &mapping->tree;
    route_side *sides = graph->routes[ROUTE_SHARES].sides;
    const hx_range below = foreign_children(mapping, graph->level);
    const int64_t last = graph->owned - 1;
    HX_TRY(route_reserve(&sides[ROUTE_HOME], below.count, tree->ranks));
    for (int64_t c = below.first; c < below.first + below.count; c++)
        route_append(&sides[ROUTE_HOME],
                     (route_item){partition_owner(tree, c), graph->cells[last], last, last});

    const int64_t parent = hx_mapping_foreign_parent(mapping, graph->level);
    HX_TRY(route_reserve(&sides[ROUTE_AWAY], 1, 1));
    if (parent >= 0 && hx_mapping_role(mapping, graph->level + 1) == HX_OWNER)
        route_append(&sides[ROUTE_AWAY],
                     (route_item){partition_owner(tree, parent), parent, 0, -1});
    seal_blind(&graph->routes[ROUTE_SHARES]);
    return HX_OK;
}

hx_status graph_route_family(hx_graph *graph)
{
    if (graph->level == HX_ALL_LEVELS)
        return HX_OK;
    HX_TRY(route_children(graph));
    return route_shares(graph);
}
