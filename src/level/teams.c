/* The parts of operations that run among a level's owners, or from an owner to its replicas. */
#include <string.h>

#include "level/plan.h"

hx_status plan_sum(hx_plan *plan)
{
    const hx_graph *graph = plan->graph;
    const plan_call *call = &plan->call;
    void *data = comm_at(call->other, 0);
    const int64_t bytes = call->count * plan->size;
    if (graph->role != HX_OWNER || bytes == 0)
        return HX_OK;
    if (call->subset && !memchr(call->subset, true, (size_t)graph->owned))
        memset(data, 0, (size_t)bytes);
    relay_stream owners = {.operation = &plan->run.operation,
                           .place = &mapping_at(graph->mapping, graph->level)->owners};
    HX_TRY(relay_add(&owners, add_function_of(plan->type), data, bytes, graph->mapping->piece));
    return relay_copy(&owners, data, bytes);
}

/* The level whose ranks hold what an operation writes. */
static int written_level(const hx_plan *plan, hx_verb verb)
{
    return plan->graph->level + (verb == HX_VERB_SPREAD) - (verb == HX_VERB_GATHER);
}

bool plan_replicates(const hx_plan *plan, hx_verb verb)
{
    return (!plan->skip_replicas || verb == HX_VERB_REPLICATE) &&
           mapping_has_team(plan->graph->mapping, written_level(plan, verb));
}

hx_status plan_replicate(hx_plan *plan)
{
    const hx_graph *graph = plan->graph;
    const plan_call *call = &plan->call;
    void *other = comm_at(call->other, 0);
    relay_stream team =
        mapping_team_stream(graph->mapping, written_level(plan, call->verb), &plan->run.operation);
    switch (call->verb) {
    case HX_VERB_GATHER:
        return relay_copy(&team, other, plan->child_offsets[plan->children.count] * plan->size);
    case HX_VERB_SPREAD:
        return relay_copy(&team, other, plan->share_offsets[1] * plan->size);
    case HX_VERB_SUM:
        return relay_copy(&team, other, call->count * plan->size);
    default: {
        const step_blocks blocks = {
            .offsets = plan->offsets, .base = call->buffer, .size = plan->size};
        return step_replicate(&plan->run, &team, &blocks, graph->owned + graph->ghosts,
                              call->verb == HX_VERB_ORDERED_REDUCE ? NULL : call->subset);
    }
    }
}
