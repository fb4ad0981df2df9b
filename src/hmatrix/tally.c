#include "hmatrix/tally.h"

#include <math.h>

enum { SIZES, RANKS, BYTES, FLOPS, VERBS };
enum { LARGEST_RANK, MOST_FLOPS };

static void count_verbs(tally *t, double sign)
{
    const cluster_tree *tree = &t->matrix->tree;
    for (int level = 0; level <= tree->depth; level++)
        for (hx_verb verb = 0; verb < HX_VERB_COUNT; verb++)
            t->sums[level][VERBS + verb] +=
                sign * (double)hx_mapping_verb_traffic(tree->mapping, level, verb).bytes;
}

void tally_begin(tally *t, const kernel_matrix *m)
{
    *t = (tally){m, m->tree.depth + 1, m->tree.team->flops,
                 .traffic = hx_context_traffic(m->tree.context)};
    count_verbs(t, -1);
}

void tally_charge(tally *t, int level)
{
    const cluster_tree *tree = &t->matrix->tree;
    const hx_traffic now = hx_context_traffic(tree->context);
    t->traffics[level].seconds += now.seconds - t->traffic.seconds;
    t->traffics[level].messages += now.messages - t->traffic.messages;
    t->traffics[level].bytes += now.bytes - t->traffic.bytes;
    t->peaks[level][MOST_FLOPS] = t->sums[level][FLOPS] += tree->team->flops - t->flops;
    t->traffic = now;
    t->flops = tree->team->flops;
}

void tally_level(tally *t, int level, const cell_table *eliminations, int64_t bytes)
{
    const hx_range own = tree_owned(&t->matrix->tree, level);
    for (int cell = (int)own.first; range_has(own, cell); cell++) {
        const block weights = elimination_of(eliminations, cell)->id.t;
        t->sums[level][SIZES] += weights.rows + weights.cols;
        t->sums[level][RANKS] += weights.rows;
        t->peaks[level][LARGEST_RANK] = fmax(t->peaks[level][LARGEST_RANK], weights.rows);
    }
    t->sums[level][BYTES] = (double)bytes;
    t->finished = level;
    tally_charge(t, level);
}

hx_status tally_end(tally *t, hx_level_report *reports)
{
    const cluster_tree *tree = &t->matrix->tree;
    const int64_t levels = tree->depth + 1;
    count_verbs(t, 1);
    const hx_operand operands[] = {{HX_DOUBLE, HX_SUM, levels * TALLY_SUMS, t->sums},
                                   {HX_DOUBLE, HX_MAX, levels * TALLY_PEAKS, t->peaks}};
    HX_TRY(hx_allreduce_fused(tree->context, 2, operands));
    for (int level = t->finished; level < levels; level++) {
        const double *sums = t->sums[level];
        hx_level_report *r = &reports[level];
        *r = (hx_level_report){.cells = level_size(level),
                               .colors = t->matrix->neighbors->color_count[level],
                               .mean_size = sums[SIZES] / level_size(level),
                               .mean_rank = sums[RANKS] / level_size(level),
                               .max_rank = (int64_t)t->peaks[level][LARGEST_RANK],
                               .bytes = (int64_t)sums[BYTES],
                               .flops = sums[FLOPS],
                               .critical_flops = t->peaks[level][MOST_FLOPS],
                               .traffic = t->traffics[level]};
        for (hx_verb verb = 0; verb < HX_VERB_COUNT; verb++)
            r->verb_bytes[verb] = (int64_t)sums[VERBS + verb];
    }
    return HX_OK;
}
