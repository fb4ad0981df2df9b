/* Running plans. A mapping completes its operations in the order in which they began, so that rings
 * and tags need not tell them apart. */
#include <limits.h>

#include "base/timer.h"
#include "level/plan.h"

typedef struct {
    route_kind route; /* ROUTE_KINDS for none */
    route_end from;
    bool adds;
    void (*local)(const hx_plan *plan); /* runs between the lower ranks' parcels and the higher */
} verb_rules;

static const verb_rules RULES[] = {
    [PLAN_BROADCAST] = {ROUTE_GHOSTS, ROUTE_HOME, false, NULL},
    [PLAN_REDUCE] = {ROUTE_GHOSTS, ROUTE_AWAY, true, NULL},
    [PLAN_ORDERED_REDUCE] = {ROUTE_TERMS, ROUTE_HOME, true, plan_add_own_terms},
    [PLAN_GATHER] = {ROUTE_CHILDREN, ROUTE_HOME, false, plan_copy_own_children},
    [PLAN_SCATTER] = {ROUTE_CHILDREN, ROUTE_AWAY, false, plan_copy_own_children},
    [PLAN_MERGE] = {ROUTE_SHARES, ROUTE_AWAY, true, NULL},
    [PLAN_SPREAD] = {ROUTE_SHARES, ROUTE_HOME, false, NULL},
    [PLAN_SUM] = {ROUTE_KINDS, ROUTE_HOME, true, NULL},
    [PLAN_REPLICATE] = {ROUTE_KINDS, ROUTE_HOME, false, NULL},
};

static const double BRIEF_SECONDS = 2e-7;

static double clock_of(const hx_plan *plan)
{
    return plan->graph->mapping->context->size > 1 ? hx_now() : 0;
}

/* Charges the time, and what the context has sent since `before`, to the plan's level. */
static void charge(const hx_plan *plan, const hx_traffic *before, double seconds)
{
    hx_traffic *all = &plan->graph->mapping->context->traffic;
    hx_traffic *level = &mapping_at(plan->graph->mapping, plan->graph->level)->traffic;
    all->seconds = before->seconds + seconds;
    level->seconds += seconds;
    level->messages += all->messages - before->messages;
    level->bytes += all->bytes - before->bytes;
}

static step_blocks blocks_at(const hx_plan *plan, route_kind kind, route_end end)
{
    step_blocks blocks = {.side = &plan->graph->routes[kind].sides[end],
                          .lengths = plan->lengths[kind][end],
                          .offsets = plan->offsets,
                          .base = plan->call.buffer,
                          .size = plan->size};
    if (kind == ROUTE_TERMS && end == ROUTE_HOME) {
        blocks.offsets = plan->term_offsets;
        blocks.bases = plan->call.terms;
    } else if ((kind == ROUTE_CHILDREN || kind == ROUTE_SHARES) && end == ROUTE_AWAY) {
        blocks.offsets = kind == ROUTE_CHILDREN ? plan->child_offsets : plan->share_offsets;
        blocks.base = plan->call.other;
    }
    return blocks;
}

static const group_set *groups_along(const hx_graph *graph, route_kind kind)
{
    if (kind == ROUTE_GHOSTS || kind == ROUTE_TERMS)
        return &graph->groups;
    const int parents = kind == ROUTE_CHILDREN ? graph->level - 1 : graph->level;
    return parents < 0 ? NULL : &graph->mapping->levels[parents].groups[HX_GROUP_MERGE];
}

static hx_status list_route(hx_plan *plan, const verb_rules *rules)
{
    hx_graph *graph = plan->graph;
    const plan_call *call = &plan->call;
    const step_blocks from = blocks_at(plan, rules->route, rules->from);
    const step_blocks to = blocks_at(plan, rules->route, ROUTE_HOME + ROUTE_AWAY - rules->from);
    if (call->subset)
        HX_TRY(route_tell_flags(&graph->routes[rules->route], &graph->teller, call->subset));
    step_list(&plan->run, STEP_OUT, &from, call->subset);
    step_list(&plan->run, STEP_IN, &to, call->subset);
    plan->listed = !call->subset && !call->terms;
    return HX_OK;
}

static bool repeats(const hx_plan *plan, const plan_call *call)
{
    const plan_call *last = &plan->call;
    return plan->listed && !call->subset && !call->terms && call->verb == last->verb &&
           call->buffer == last->buffer && call->other == last->other;
}

static hx_status start(hx_plan *plan, const plan_call *call)
{
    const verb_rules *rules = &RULES[call->verb];
    const route_kind kind = rules->route;
    if (repeats(plan, call)) {
        step_rewind(&plan->run);
    } else {
        plan->call = *call;
        plan->listed = false;
        step_reset(&plan->run, rules->adds ? add_function_of(plan->type) : NULL);
        if (kind == ROUTE_KINDS)
            return call->verb == PLAN_SUM ? plan_sum_begin(plan) : HX_OK;
        HX_TRY(list_route(plan, rules));
    }
    const route_end roots = kind == ROUTE_GHOSTS || kind == ROUTE_SHARES ? ROUTE_HOME : ROUTE_AWAY;
    return step_post(&plan->run, groups_along(plan->graph, kind), rules->from == roots);
}

static hx_status replicate_result(hx_plan *plan)
{
    const hx_graph *graph = plan->graph;
    const plan_call *call = &plan->call;
    const int64_t cells = graph->owned + graph->ghosts;
    void *other = comm_at(call->other, 0);
    switch (call->verb) {
    case PLAN_GATHER:
        return mapping_replicate(graph->mapping, graph->level - 1, other,
                                 plan->child_offsets[plan->children.count] * plan->size);
    case PLAN_SPREAD:
        return mapping_replicate(graph->mapping, graph->level + 1, other,
                                 plan->share_offsets[1] * plan->size);
    case PLAN_SUM:
        return mapping_replicate(graph->mapping, graph->level, other, call->count * plan->size);
    default: {
        const step_blocks blocks = blocks_at(plan, ROUTE_GHOSTS, ROUTE_HOME);
        return step_replicate(&plan->run, graph->level, &blocks, cells,
                              call->verb == PLAN_ORDERED_REDUCE ? NULL : call->subset);
    }
    }
}

static hx_status finish(hx_plan *plan, double *local_seconds)
{
    const verb_rules *rules = &RULES[plan->call.verb];
    HX_TRY(step_send_held(&plan->run));
    if (rules->local) {
        HX_TRY(step_receive_below(&plan->run, rules->adds ? plan->graph->mapping->rank : 0));
        const double paused = clock_of(plan);
        rules->local(plan);
        *local_seconds = clock_of(plan) - paused;
    }
    HX_TRY(step_receive_below(&plan->run, INT_MAX));
    HX_TRY(step_finish_sends(&plan->run));
    if (plan->call.verb == PLAN_SUM)
        HX_TRY(plan_sum_end(plan));
    if (plan->skip_replicas && plan->call.verb != PLAN_REPLICATE)
        return HX_OK;
    return replicate_result(plan);
}

void plan_complete_oldest(hx_mapping *mapping, int count)
{
    for (int k = 0; k < count; k++) {
        hx_plan *plan = mapping->under_way[k];
        const hx_traffic before = mapping->context->traffic;
        const double entered = clock_of(plan);
        double local_seconds = 0;
        plan->status = finish(plan, &local_seconds);
        plan->under_way = false;
        charge(plan, &before, clock_of(plan) - entered - local_seconds);
    }
    mapping->under_way_count -= count;
    for (int k = 0; k < mapping->under_way_count; k++)
        mapping->under_way[k] = mapping->under_way[k + count];
    if (mapping->under_way_count == 0)
        mapping->node.outbox_used = 0;
}

static hx_status check_call(const hx_plan *plan, plan_verb verb)
{
    const verb_rules *rules = &RULES[verb];
    HX_TRY(mapping_require(plan, "plan"));
    if (plan->busy)
        return hx_fail(HX_ERROR_ARGUMENT, "the plan's last operation has not been ended");
    if (rules->adds && plan->type == HX_BYTE)
        return hx_fail(HX_ERROR_ARGUMENT, "plain bytes cannot be summed");
    if (plan->graph->level == HX_ALL_LEVELS &&
        (rules->route == ROUTE_CHILDREN || rules->route == ROUTE_SHARES))
        return hx_fail(HX_ERROR_ARGUMENT, "moving blocks between levels takes a plan of one level");
    return HX_OK;
}

/* Reading the clock would be a large part of a brief start, so its repeats are charged its time. */
static hx_status start_metered(hx_plan *plan, const plan_call *call)
{
    const bool brief = repeats(plan, call) && plan->start_seconds < BRIEF_SECONDS;
    const hx_traffic before = plan->graph->mapping->context->traffic;
    const double entered = brief ? 0 : clock_of(plan);
    const hx_status status = start(plan, call);
    if (!brief)
        plan->start_seconds = clock_of(plan) - entered;
    charge(plan, &before, plan->start_seconds);
    return status;
}

static hx_status begin(hx_plan *plan, const plan_call *call)
{
    HX_TRY(check_call(plan, call->verb));
    hx_mapping *mapping = plan->graph->mapping;
    if (mapping->under_way_count == NODE_SLOTS)
        plan_complete_oldest(mapping, 1);
    HX_TRY(start_metered(plan, call));
    plan->busy = plan->under_way = true;
    mapping->under_way[mapping->under_way_count++] = plan;
    return HX_OK;
}

hx_status hx_plan_end(hx_plan *plan)
{
    if (!plan || !plan->busy)
        return HX_OK;
    while (plan->under_way)
        plan_complete_oldest(plan->graph->mapping, 1);
    plan->busy = false;
    return plan->status;
}

hx_status hx_plan_broadcast_begin(hx_plan *plan, const bool *subset, void *buffer)
{
    return begin(plan, &(plan_call){PLAN_BROADCAST, subset, .buffer = buffer});
}

hx_status hx_plan_reduce_begin(hx_plan *plan, const bool *subset, void *buffer)
{
    return begin(plan, &(plan_call){PLAN_REDUCE, subset, .buffer = buffer});
}

hx_status hx_plan_ordered_reduce_begin(hx_plan *plan, const bool *subset, const void *const *terms,
                                       void *buffer)
{
    return begin(plan, &(plan_call){PLAN_ORDERED_REDUCE, subset, buffer, .terms = terms});
}

hx_status hx_plan_gather_begin(hx_plan *plan, const bool *subset, const void *buffer, void *parents)
{
    return begin(plan, &(plan_call){PLAN_GATHER, subset, buffer, .other = parents});
}

hx_status hx_plan_scatter_begin(hx_plan *plan, const bool *subset, const void *parents,
                                void *buffer)
{
    return begin(plan, &(plan_call){PLAN_SCATTER, subset, buffer, .other = parents});
}

hx_status hx_plan_merge_begin(hx_plan *plan, const bool *subset, const void *share, void *buffer)
{
    return begin(plan, &(plan_call){PLAN_MERGE, subset, buffer, .other = share});
}

hx_status hx_plan_spread_begin(hx_plan *plan, const bool *subset, const void *buffer, void *share)
{
    return begin(plan, &(plan_call){PLAN_SPREAD, subset, buffer, .other = share});
}

hx_status hx_plan_sum_begin(hx_plan *plan, const bool *subset, int64_t count, void *data)
{
    HX_TRY(check_call(plan, PLAN_SUM));
    const hx_graph *graph = plan->graph;
    hx_groups owners;
    if (count < 0 || count > INT64_MAX / plan->size)
        return hx_fail(HX_ERROR_ARGUMENT, "a sum cannot have %.3g elements", (double)count);
    if (!mapping_at(graph->mapping, graph->level)->groups[HX_GROUP_ALLREDUCE].built)
        HX_TRY(hx_mapping_groups(graph->mapping, graph->level, HX_GROUP_ALLREDUCE, &owners));
    return begin(plan, &(plan_call){PLAN_SUM, subset, .other = data, .count = count});
}

hx_status hx_plan_replicate_begin(hx_plan *plan, const bool *subset, void *buffer)
{
    return begin(plan, &(plan_call){PLAN_REPLICATE, subset, .buffer = buffer});
}
