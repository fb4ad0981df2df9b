/* Making a plan: each rank learns the lengths of the blocks that reach it, and reserves room. */
#include "level/plan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/timer.h"

/* What a rank that has failed tells for every length. */
enum { UNKNOWN = -1 };

static int64_t *carve(int64_t **next, int64_t count)
{
    *next += count;
    return *next - count;
}

static void carve_arrays(hx_plan *plan, int64_t *next, bool with_terms)
{
    const hx_graph *graph = plan->graph;
    plan->children = graph_children(graph);
    plan->offsets = carve(&next, graph->owned + graph->ghosts + 1);
    plan->child_offsets = carve(&next, plan->children.count + 1);
    for (int kind = 0; kind < ROUTE_KINDS; kind++)
        for (int end = 0; end < ROUTE_ENDS; end++)
            plan->lengths[kind][end] = carve(&next, graph->routes[kind].sides[end].item_count);
    plan->term_lengths = with_terms ? carve(&next, graph->first_edge[graph->givers]) : NULL;
    plan->term_offsets = with_terms ? next : NULL;
}

static hx_status allocate_arrays(hx_plan *plan, bool with_terms)
{
    const hx_graph *graph = plan->graph;
    int64_t *numbers = NULL;
    HX_TRY(HX_NEW(
        numbers, graph_plan_numbers(graph, with_terms ? 2 * graph->first_edge[graph->givers] : 0)));
    carve_arrays(plan, numbers, with_terms);
    return HX_OK;
}

static hx_status check_length(int64_t length, int64_t before, int64_t cell)
{
    if (length < 0 || length > PLAN_MAX_ELEMENTS - before)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "cell %" PRId64 " has a length of %" PRId64 ", which is %s", cell, length,
                       length < 0 ? "negative" : "more than any memory holds");
    return HX_OK;
}

static hx_status read_terms(hx_plan *plan, const int64_t *term_lengths)
{
    const hx_graph *graph = plan->graph;
    int64_t total = 0;
    for (int64_t i = 0; i < graph->givers; i++) {
        const int64_t start = total;
        for (int64_t e = graph->first_edge[i]; e < graph->first_edge[i + 1]; e++) {
            HX_TRY(check_length(term_lengths[e], total, graph->cells[i]));
            plan->term_lengths[e] = term_lengths[e];
            plan->term_offsets[e] = total - start;
            total += term_lengths[e];
        }
    }
    return HX_OK;
}

/* Until they are summed, offsets hold each block's length one place on. */
static hx_status read_lengths(hx_plan *plan, const int64_t *lengths)
{
    const hx_graph *graph = plan->graph;
    if (graph->givers > 0 && !lengths)
        return hx_fail(HX_ERROR_ARGUMENT, "the layout has no lengths");
    int64_t total = 0;
    for (int64_t i = 0; i < graph->givers; i++) {
        HX_TRY(check_length(lengths[i], total, graph->cells[i]));
        total += plan->offsets[i + 1] = lengths[i];
        const int64_t child = graph->cells[i] - plan->children.first;
        if (child >= 0 && child < plan->children.count)
            plan->child_offsets[child + 1] = lengths[i];
    }
    for (int kind = 0; kind < ROUTE_KINDS; kind++) {
        const route_side *home = &graph->routes[kind].sides[ROUTE_HOME];
        const int64_t *of_block = kind == ROUTE_TERMS ? plan->term_lengths : lengths;
        for (int64_t i = 0; of_block && i < home->item_count; i++)
            plan->lengths[kind][ROUTE_HOME][i] = of_block[home->items[i].block];
    }
    return HX_OK;
}

static hx_status read_layout(hx_graph *graph, const hx_layout *layout, hx_plan **made)
{
    HX_TRY(comm_check_result(made));
    if (!layout || layout->type < HX_BYTE || layout->type > HX_COMPLEX_DOUBLE)
        return hx_fail(HX_ERROR_ARGUMENT, "the layout is NULL, or its type is unknown");
    HX_TRY(HX_NEW(*made, 1));
    hx_plan *plan = *made;
    plan->graph = graph;
    plan->type = layout->type;
    plan->size = comm_type(layout->type).size;
    plan->skip_replicas = layout->skip_replicas;
    HX_TRY(allocate_arrays(plan, layout->term_lengths != NULL));
    if (layout->term_lengths)
        HX_TRY(read_terms(plan, layout->term_lengths));
    return read_lengths(plan, layout->lengths);
}

static void place_lengths(const hx_plan *plan, route_kind kind, int64_t *offsets)
{
    const route_side *away = &plan->graph->routes[kind].sides[ROUTE_AWAY];
    for (int64_t i = 0; i < away->item_count; i++)
        offsets[away->items[i].block + 1] = plan->lengths[kind][ROUTE_AWAY][i];
}

static hx_status mirror(const hx_plan *plan, const watch_operation *operation, int level,
                        int64_t *offsets, int64_t count)
{
    if (plan->graph->level == HX_ALL_LEVELS || !mapping_has_team(plan->graph->mapping, level))
        return HX_OK;
    relay_stream team = mapping_team_stream(plan->graph->mapping, level, operation);
    return relay_copy(&team, offsets + 1, count * (int64_t)sizeof *offsets);
}

static hx_status tell_lengths(hx_plan *plan, const watch_operation *operation)
{
    const hx_graph *graph = plan->graph;
    HX_TRY(route_tell_lengths(graph->routes, operation, graph->requests, plan->lengths));
    place_lengths(plan, ROUTE_GHOSTS, plan->offsets);
    place_lengths(plan, ROUTE_CHILDREN, plan->child_offsets);
    place_lengths(plan, ROUTE_SHARES, plan->share_offsets);
    HX_TRY(mirror(plan, operation, graph->level - 1, plan->child_offsets, plan->children.count));
    HX_TRY(mirror(plan, operation, graph->level, plan->offsets, graph->owned + graph->ghosts));
    return mirror(plan, operation, graph->level + 1, plan->share_offsets, 1);
}

/* Collective. */
static hx_status learn_lengths(hx_plan *plan)
{
    hx_mapping *mapping = plan->graph->mapping;
    const double entered = hx_now();
    const watch_operation operation = watch_begin(&mapping->watch, watch_mix(plan->graph->name, 0));
    const hx_status status = tell_lengths(plan, &operation);
    watch_end(&operation);
    if (mapping->context->size > 1)
        mapping->context->traffic.seconds += hx_now() - entered;
    return status;
}

/* Collective. A rank that has failed still takes its part, so that one vote can follow it all. */
static hx_status tell_failure(hx_graph *graph)
{
    hx_plan stand_in = {.graph = graph, .share_offsets = {0, UNKNOWN}};
    for (int64_t i = graph_plan_numbers(graph, 0); i-- > 0;)
        graph->mapping->spare[i] = UNKNOWN;
    carve_arrays(&stand_in, graph->mapping->spare, false);
    return learn_lengths(&stand_in);
}

static bool has_heard_of_failure(const hx_plan *plan)
{
    bool heard = plan->share_offsets[1] == UNKNOWN;
    for (int64_t i = graph_plan_numbers(plan->graph, 0); i-- > 0;)
        heard |= plan->offsets[i] == UNKNOWN;
    return heard;
}

static hx_status check_terms(const hx_plan *plan)
{
    const hx_graph *graph = plan->graph;
    for (int64_t e = 0; plan->term_lengths && e < graph->first_edge[graph->givers]; e++) {
        const int64_t target = graph->targets[e];
        if (plan->term_lengths[e] > plan->offsets[target + 1])
            return hx_fail(HX_ERROR_ARGUMENT,
                           "a term of length %" PRId64 " is longer than the block of cell %" PRId64,
                           plan->term_lengths[e], graph->cells[target]);
    }
    return HX_OK;
}

static hx_status grow(int64_t *total, int64_t length)
{
    if (length > PLAN_MAX_ELEMENTS - *total)
        return hx_fail(HX_ERROR_ARGUMENT, "the blocks that reach a rank exceed any memory");
    *total += length;
    return HX_OK;
}

static hx_status accumulate(int64_t *offsets, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        HX_TRY(grow(&offsets[i + 1], offsets[i]));
    return HX_OK;
}

static hx_status widen_for_route(const hx_plan *plan, route_kind kind, step_room *room)
{
    const hx_context *context = plan->graph->mapping->context;
    int64_t links = 0;
    int64_t items = 0;
    int64_t elements = 0;
    for (int end = 0; end < ROUTE_ENDS; end++) {
        const route_side *side = &plan->graph->routes[kind].sides[end];
        links += side->link_count;
        items += side->item_count;
        for (int64_t i = 0; i < side->item_count; i++)
            HX_TRY(grow(&elements, plan->lengths[kind][end][i]));
    }
    const int64_t bytes = elements * plan->size;
    room->parcels = hx_max(room->parcels, links);
    room->spans = hx_max(room->spans, items);
    room->bytes = hx_max(room->bytes, bytes);
    /* A request for each span and each cut in one, and for each group, of which a link gives one
     * and the rank's own another. */
    if (links > 0)
        room->requests = hx_max(room->requests, items + bytes / context->piece_bytes + links + 1);
    return HX_OK;
}

static hx_status reserve_room(hx_plan *plan, int64_t *wants_outbox)
{
    const hx_graph *graph = plan->graph;
    const int64_t cells = graph->owned + graph->ghosts;
    step_room room = {0};
    HX_TRY(check_terms(plan));
    HX_TRY(accumulate(plan->offsets, cells));
    HX_TRY(accumulate(plan->child_offsets, plan->children.count));
    if (mapping_has_team(graph->mapping, graph->level))
        room = (step_room){1, cells,
                           hx_min(plan->offsets[cells] * plan->size, cells * STEP_LONG_SPAN), 0};
    for (int kind = 0; kind < ROUTE_KINDS; kind++)
        HX_TRY(widen_for_route(plan, kind, &room));
    *wants_outbox |= graph->mapping->node.rings && room.requests > 0 &&
                     room.bytes > graph->mapping->node.slot_bytes;
    return step_create(&plan->run, graph->mapping, room);
}

/* Collective. The status is this rank's own: another rank's failure is for that rank to report. */
static hx_status prepare(hx_graph *graph, hx_status status, const hx_layout *layout, hx_plan **plan,
                         int64_t *wants_outbox)
{
    if (status == HX_OK)
        status = read_layout(graph, layout, plan);
    HX_TRY(status == HX_OK ? learn_lengths(*plan) : tell_failure(graph));
    HX_TRY(status);
    HX_TRY(watch_status(&graph->mapping->watch));
    return has_heard_of_failure(*plan) ? HX_OK : reserve_room(*plan, wants_outbox);
}

static hx_status check_graphs(int count, hx_graph *const *graphs)
{
    HX_TRY(mapping_require(count > 0 ? graphs : NULL, "list of graphs"));
    for (int i = 0; i < count; i++) {
        HX_TRY(mapping_require(graphs[i], "graph"));
        if (graphs[i]->mapping != graphs[0]->mapping)
            return hx_fail(HX_ERROR_ARGUMENT, "the graphs belong to different mappings");
    }
    return HX_OK;
}

hx_status hx_plans_create(hx_status status, int count, hx_graph *const *graphs,
                          const hx_layout *layouts, hx_plan **plans)
{
    for (int i = 0; plans && i < count; i++)
        plans[i] = NULL;
    HX_TRY(check_graphs(count, graphs));
    hx_mapping *mapping = graphs[0]->mapping;
    int64_t wants_outbox = 0;
    uint64_t digest = 0;
    for (int i = 0; i < count; i++) {
        status = prepare(graphs[i], status, layouts ? &layouts[i] : NULL, plans ? &plans[i] : NULL,
                         &wants_outbox);
        if (status == HX_OK)
            digest = watch_mix(digest, 2 * (uint64_t)layouts[i].type + layouts[i].skip_replicas);
    }
    status = mapping_agree(mapping->context, status, (int64_t)digest,
                           "the layout's type or skip_replicas", &wants_outbox, NULL);
    if (status == HX_OK && wants_outbox)
        status = node_open_outbox(&mapping->node, mapping->context);
    for (int i = 0; plans && i < count; i++) {
        if (status == HX_OK && plans[i])
            plans[i]->name = ++mapping->plans_made;
        else
            hx_plan_destroy(&plans[i]);
    }
    return status;
}

hx_status hx_plan_create(hx_graph *graph, const hx_layout *layout, hx_plan **plan)
{
    return hx_plans_create(HX_OK, 1, &graph, layout, plan);
}

void hx_plan_destroy(hx_plan **plan)
{
    hx_plan *old = plan ? *plan : NULL;
    if (!old)
        return;
    (void)hx_plan_end(old);
    step_free(&old->run);
    free(old->offsets);
    free(old);
    *plan = NULL;
}

const int64_t *hx_plan_offsets(const hx_plan *plan)
{
    return plan ? plan->offsets : NULL;
}

const int64_t *hx_plan_child_offsets(const hx_plan *plan)
{
    return plan ? plan->child_offsets : NULL;
}

int64_t hx_plan_share_length(const hx_plan *plan)
{
    return plan ? plan->share_offsets[1] : 0;
}
