/* What an operation refuses, by what this rank alone can see. */
#include <inttypes.h>

#include "level/plan.h"

static bool writes_buffer(hx_verb verb)
{
    return verb != HX_VERB_GATHER && verb != HX_VERB_SPREAD;
}

/* Memory that serves a level may be NULL if it has no elements, or if this rank does not use it. */
static hx_status require(const hx_plan *plan, const void *memory, int64_t elements, int level,
                         bool is_replicated, const char *name)
{
    if (memory || elements == 0)
        return HX_OK;
    const hx_role role = hx_mapping_role(plan->graph->mapping, level);
    return role == HX_OWNER || is_replicated ? mapping_require(memory, name) : HX_OK;
}

static hx_status check_buffer(const hx_plan *plan, const plan_call *call)
{
    const hx_graph *graph = plan->graph;
    const bool is_replicated = writes_buffer(call->verb) && plan_replicates(plan, call->verb);
    const bool has_ghosts =
        is_replicated || call->verb == HX_VERB_BROADCAST || call->verb == HX_VERB_REDUCE;
    return require(plan, call->buffer,
                   plan->offsets[graph->owned + (has_ghosts ? graph->ghosts : 0)], graph->level,
                   is_replicated, "buffer");
}

static hx_status check_terms(const hx_plan *plan, const plan_call *call)
{
    const hx_graph *graph = plan->graph;
    for (int64_t i = 0; plan->term_lengths && i < graph->givers; i++) {
        if ((call->terms && call->terms[i]) || (call->subset && !call->subset[i]))
            continue;
        for (int64_t e = graph->first_edge[i]; e < graph->first_edge[i + 1]; e++)
            if (plan->term_lengths[e] > 0)
                return hx_fail(HX_ERROR_ARGUMENT, "the terms of cell %" PRId64 " are NULL",
                               graph->cells[i]);
    }
    return HX_OK;
}

static hx_status check_sum(const hx_plan *plan, const plan_call *call)
{
    if (call->count < 0 || call->count > PLAN_MAX_ELEMENTS)
        return hx_fail(HX_ERROR_ARGUMENT, "a sum cannot have %.3g elements", (double)call->count);
    return require(plan, call->other, call->count, plan->graph->level,
                   plan_replicates(plan, HX_VERB_SUM), "sum's data");
}

static hx_status check_between_levels(const hx_plan *plan, const plan_call *call)
{
    const int level = plan->graph->level;
    if (level == HX_ALL_LEVELS)
        return hx_fail(HX_ERROR_ARGUMENT, "moving blocks between levels takes a plan of one level");
    const bool is_replicated = !writes_buffer(call->verb) && plan_replicates(plan, call->verb);
    if (call->verb == HX_VERB_GATHER || call->verb == HX_VERB_SCATTER)
        return require(plan, call->other, plan->child_offsets[plan->children.count], level - 1,
                       is_replicated, "parents' buffer");
    return require(plan, call->other, plan->share_offsets[1], level + 1, is_replicated, "share");
}

hx_status plan_check_call(const hx_plan *plan, const plan_call *call, bool adds)
{
    if (plan->busy)
        return hx_fail(HX_ERROR_ARGUMENT, "the plan's last operation has not been ended");
    if (adds && plan->type == HX_BYTE)
        return hx_fail(HX_ERROR_ARGUMENT, "plain bytes cannot be summed");
    if (call->verb == HX_VERB_SUM)
        return check_sum(plan, call);
    if (call->verb == HX_VERB_ORDERED_REDUCE)
        HX_TRY(check_terms(plan, call));
    if (call->verb >= HX_VERB_GATHER && call->verb <= HX_VERB_SPREAD)
        HX_TRY(check_between_levels(plan, call));
    return call->buffer ? HX_OK : check_buffer(plan, call);
}
