/* The parts of operations that stay within a rank. */
#include "level/plan.h"

void plan_add_own_terms(const hx_plan *plan)
{
    const hx_graph *graph = plan->graph;
    const plan_call *call = &plan->call;
    const add_function add = add_function_of(plan->type);
    const int64_t size = plan->size;
    for (int64_t k = 0; plan->term_lengths && k < graph->givers; k++) {
        const int64_t i = graph->giving_order[k];
        if (call->subset && !call->subset[i])
            continue;
        for (int64_t e = graph->first_edge[i]; e < graph->first_edge[i + 1]; e++) {
            const int64_t target = graph->targets[e];
            if (plan->term_lengths[e] > 0 && target < graph->owned)
                add(comm_at(call->buffer, plan->offsets[target] * size),
                    comm_at(call->terms[i], plan->term_offsets[e] * size),
                    plan->term_lengths[e] * size);
        }
    }
}

/* Own cells that have an own parent are the last own cells, and the first children. */
void plan_copy_own_children(const hx_plan *plan)
{
    const hx_graph *graph = plan->graph;
    const plan_call *call = &plan->call;
    if (graph->givers == 0 || graph->level == 0)
        return;
    const int64_t first = graph->routes[ROUTE_CHILDREN].sides[ROUTE_HOME].item_count;
    for (int64_t i = first, end = first; i < graph->givers; i = ++end) {
        while (end < graph->givers && (!call->subset || call->subset[end]))
            end++;
        void *block = comm_at(call->buffer, plan->offsets[i] * plan->size);
        void *copy = comm_at(call->other, plan->child_offsets[i - first] * plan->size);
        const int64_t bytes = (plan->offsets[end] - plan->offsets[i]) * plan->size;
        if (call->verb == HX_VERB_GATHER)
            comm_copy(copy, block, bytes);
        else
            comm_copy(block, copy, bytes);
    }
}
