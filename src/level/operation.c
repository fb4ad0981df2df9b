/* Running plans. A mapping completes its operations in the order in which they began, so that rings
 * and tags need not tell them apart. */
#include <limits.h>

#include "base/timer.h"
#include "level/plan.h"

typedef struct {
    const char *name;
    route_kind route; /* ROUTE_KINDS for none */
    route_end from;
    bool adds;
    void (*local)(const hx_plan *plan); /* runs between the lower ranks' parcels and the higher */
} verb_rules;

static const verb_rules RULES[] = {
    [HX_VERB_BROADCAST] = {"broadcast", ROUTE_GHOSTS, ROUTE_HOME, false, NULL},
    [HX_VERB_REDUCE] = {"reduce", ROUTE_GHOSTS, ROUTE_AWAY, true, NULL},
    [HX_VERB_ORDERED_REDUCE] = {"ordered_reduce", ROUTE_TERMS, ROUTE_HOME, true,
                                plan_add_own_terms},
    [HX_VERB_GATHER] = {"gather", ROUTE_CHILDREN, ROUTE_HOME, false, plan_copy_own_children},
    [HX_VERB_SCATTER] = {"scatter", ROUTE_CHILDREN, ROUTE_AWAY, false, plan_copy_own_children},
    [HX_VERB_MERGE] = {"merge", ROUTE_SHARES, ROUTE_AWAY, true, NULL},
    [HX_VERB_SPREAD] = {"spread", ROUTE_SHARES, ROUTE_HOME, false, NULL},
    [HX_VERB_SUM] = {"sum", ROUTE_KINDS, ROUTE_HOME, true, NULL},
    [HX_VERB_REPLICATE] = {"replicate", ROUTE_KINDS, ROUTE_HOME, false, NULL},
    [HX_VERB_NEIGHBOR_MAIL] = {.name = "neighbor_mail"},
    [HX_VERB_MERGE_MAIL] = {.name = "merge_mail"},
    [HX_VERB_TEAM_MAIL] = {.name = "team_mail"},
};

static const double BRIEF_SECONDS = 2e-7;

const char *hx_verb_name(hx_verb verb)
{
    return (unsigned)verb < HX_VERB_COUNT ? RULES[verb].name : NULL;
}

static double clock_of(const hx_plan *plan)
{
    return plan->graph->mapping->context->size > 1 ? hx_now() : 0;
}

static void charge(const hx_plan *plan, hx_verb verb, const hx_traffic *before, double seconds)
{
    mapping_charge(plan->graph->mapping, plan->graph->level, verb, before, seconds);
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
        HX_TRY(route_tell_flags(&graph->routes[rules->route], &plan->run.operation, graph->requests,
                                call->subset));
    if (graph->mapping->watch.lost)
        return HX_OK;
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
            return HX_OK;
        HX_TRY(list_route(plan, rules));
    }
    if (plan->graph->mapping->watch.lost)
        return HX_OK;
    const route_end roots = kind == ROUTE_GHOSTS || kind == ROUTE_SHARES ? ROUTE_HOME : ROUTE_AWAY;
    return step_post(&plan->run, groups_along(plan->graph, kind), rules->from == roots);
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
    return plan->call.verb == HX_VERB_SUM ? plan_sum(plan) : HX_OK;
}

static hx_status finish_metered(hx_plan *plan)
{
    const hx_context *context = plan->graph->mapping->context;
    hx_traffic before = context->traffic;
    const double entered = clock_of(plan);
    double local_seconds = 0;
    HX_TRY(finish(plan, &local_seconds));
    const double finished = clock_of(plan);
    charge(plan, plan->call.verb, &before, finished - entered - local_seconds);
    if (plan_replicates(plan, plan->call.verb)) {
        before = context->traffic;
        HX_TRY(plan_replicate(plan));
        charge(plan, HX_VERB_REPLICATE, &before, clock_of(plan) - finished);
    }
    return watch_status(&plan->graph->mapping->watch);
}

void plan_complete_oldest(hx_mapping *mapping, int count)
{
    for (int k = 0; k < count; k++) {
        hx_plan *plan = mapping->under_way[k];
        plan->status = finish_metered(plan);
        plan->under_way = false;
        watch_end(&plan->run.operation);
    }
    mapping->under_way_count -= count;
    for (int k = 0; k < mapping->under_way_count; k++)
        mapping->under_way[k] = mapping->under_way[k + count];
    if (mapping->under_way_count == 0)
        mapping->node.outbox_used = 0;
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
    charge(plan, call->verb, &before, plan->start_seconds);
    return status;
}

/* A call that is refused counts as an operation too, so that ranks that wait for it learn why. */
static hx_status begin(hx_plan *plan, const plan_call *call)
{
    HX_TRY(mapping_require(plan, "plan"));
    hx_mapping *mapping = plan->graph->mapping;
    hx_status status = plan_check_call(plan, call, RULES[call->verb].adds);
    if (status == HX_OK && mapping->under_way_count == NODE_SLOTS)
        plan_complete_oldest(mapping, 1);
    if (status == HX_OK)
        status = watch_status(&mapping->watch);
    const uint64_t what =
        watch_mix(watch_mix(0, plan->name * HX_VERB_COUNT + call->verb), (uint64_t)call->count);
    const watch_operation operation = watch_begin(&mapping->watch, what + (status != HX_OK));
    if (status == HX_OK) {
        plan->run.operation = operation;
        status = start_metered(plan, call);
    }
    if (status != HX_OK) {
        watch_end(&operation);
        return status;
    }
    watch_posted(&operation);
    plan->busy = plan->under_way = true;
    mapping->under_way[mapping->under_way_count++] = plan;
    return HX_OK;
}

hx_status hx_plan_end(hx_plan *plan)
{
    HX_TRY(mapping_require(plan, "plan"));
    if (!plan->busy)
        return HX_OK;
    while (plan->under_way)
        plan_complete_oldest(plan->graph->mapping, 1);
    plan->busy = false;
    return plan->status == HX_ERROR_ARGUMENT ? watch_status(&plan->graph->mapping->watch)
                                             : plan->status;
}

hx_status hx_plan_broadcast_begin(hx_plan *plan, const bool *subset, void *buffer)
{
    return begin(plan, &(plan_call){HX_VERB_BROADCAST, subset, .buffer = buffer});
}

hx_status hx_plan_reduce_begin(hx_plan *plan, const bool *subset, void *buffer)
{
    return begin(plan, &(plan_call){HX_VERB_REDUCE, subset, .buffer = buffer});
}

hx_status hx_plan_ordered_reduce_begin(hx_plan *plan, const bool *subset, const void *const *terms,
                                       void *buffer)
{
    return begin(plan, &(plan_call){HX_VERB_ORDERED_REDUCE, subset, buffer, .terms = terms});
}

hx_status hx_plan_gather_begin(hx_plan *plan, const bool *subset, const void *buffer, void *parents)
{
    return begin(plan, &(plan_call){HX_VERB_GATHER, subset, buffer, .other = parents});
}

hx_status hx_plan_scatter_begin(hx_plan *plan, const bool *subset, const void *parents,
                                void *buffer)
{
    return begin(plan, &(plan_call){HX_VERB_SCATTER, subset, buffer, .other = parents});
}

hx_status hx_plan_merge_begin(hx_plan *plan, const bool *subset, const void *share, void *buffer)
{
    return begin(plan, &(plan_call){HX_VERB_MERGE, subset, buffer, .other = share});
}

hx_status hx_plan_spread_begin(hx_plan *plan, const bool *subset, const void *buffer, void *share)
{
    return begin(plan, &(plan_call){HX_VERB_SPREAD, subset, buffer, .other = share});
}

hx_status hx_plan_sum_begin(hx_plan *plan, const bool *subset, int64_t count, void *data)
{
    return begin(plan, &(plan_call){HX_VERB_SUM, subset, .other = data, .count = count});
}

hx_status hx_plan_replicate_begin(hx_plan *plan, const bool *subset, void *buffer)
{
    return begin(plan, &(plan_call){HX_VERB_REPLICATE, subset, .buffer = buffer});
}
