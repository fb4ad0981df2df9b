#include "hmatrix/tally.h"

#include "hmatrix/active.h"

/* A level ends by starting the one above it. */
static int64_t bytes_sent(const level_tally *t, hx_verb verb)
{
    const hx_mapping *mapping = t->tree->mapping;
    return hx_mapping_verb_traffic(mapping, t->level, verb).bytes +
           (t->level > 0 ? hx_mapping_verb_traffic(mapping, t->level - 1, verb).bytes : 0);
}

level_tally tally_begin(const kernel_matrix *m, int level, const hx_arena *storage)
{
    const cluster_tree *tree = &m->tree;
    level_tally t = {
        .tree = tree,
        .level = level,
        .storage = storage,
        .start_flops = tree->team->flops,
        .step_flops = tree->team->flops,
        .start_bytes = storage->bytes,
        .start_traffic = hx_context_traffic(tree->context),
        .report = {.cells = level_size(level), .colors = m->neighbors.color_count[level]}};
    for (hx_verb verb = 0; verb < HX_VERB_COUNT; verb++)
        t.report.verb_bytes[verb] = -bytes_sent(&t, verb);
    return t;
}

void tally_step(level_tally *t, int color)
{
    t->steps[color % (TALLIED_STEPS - 1)] += t->tree->team->flops - t->step_flops;
    t->step_flops = t->tree->team->flops;
}

hx_status tally_end(level_tally *t, const int *ranks, hx_level_report *report)
{
    *report = t->report;
    t->steps[TALLIED_STEPS - 1] = t->tree->team->flops - t->step_flops;
    HX_TRY(hx_allreduce(t->tree->context, HX_DOUBLE, HX_MAX, TALLIED_STEPS, t->steps));
    for (int step = 0; step < TALLIED_STEPS; step++)
        report->critical_flops += t->steps[step];
    for (int cell = level_first(t->level); cell < level_first(t->level + 1); cell++) {
        report->mean_size += cell_size(t->tree, ranks, cell) / (double)report->cells;
        report->mean_rank += ranks[cell] / (double)report->cells;
        report->max_rank = hx_max(report->max_rank, ranks[cell]);
    }
    const hx_traffic now = hx_context_traffic(t->tree->context);
    report->traffic =
        (hx_traffic){now.seconds - t->start_traffic.seconds,
                     now.messages - t->start_traffic.messages, now.bytes - t->start_traffic.bytes};
    report->flops = t->tree->team->flops - t->start_flops;
    report->bytes = t->storage->bytes - t->start_bytes;
    for (hx_verb verb = 0; verb < HX_VERB_COUNT; verb++)
        report->verb_bytes[verb] += bytes_sent(t, verb);
    const hx_operand sums[] = {{HX_DOUBLE, HX_SUM, 1, &report->flops},
                               {HX_INT64, HX_SUM, 1, &report->bytes},
                               {HX_INT64, HX_SUM, HX_VERB_COUNT, report->verb_bytes}};
    return hx_allreduce_fused(t->tree->context, 3, sums);
}
