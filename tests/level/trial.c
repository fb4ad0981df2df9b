#include "level/trial.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "support/harness.h"

enum { SUM_LENGTH = 137, LONG_BLOCK_BYTES = 140000 };

static int64_t length_of(const trial *run, int64_t cell)
{
    const int64_t kind = cell < 0 ? 0 : model_draw(run->seed, cell, 0, 24);
    if (kind == 23 && run->seed % 4 == 0)
        return LONG_BLOCK_BYTES / run->size;
    return kind < 6 ? 0 : model_draw(run->seed, cell, 1, kind > 20 ? 300 : 12);
}

static int64_t bytes_of(const trial *run, int64_t cell)
{
    return length_of(run, cell) * run->size;
}

static int64_t term_length(const trial *run, int64_t cell, int edge)
{
    const int64_t whole = length_of(run, run->graph->neighbors[cell][edge]);
    const int64_t drawn = model_draw(run->seed, cell, 10 + edge, 2 * whole + 1);
    return drawn < whole ? drawn : whole;
}

static bool whole(const trial *run)
{
    return run->round % 3 == 0;
}

static bool chosen(const trial *run, int64_t cell)
{
    return whole(run) || model_draw(run->round, cell, 2, 3) > 0;
}

/* Fills a block as a rank first has it. Sums over owners have no stated order, so they are exact.
 */
static void fill(const trial *run, char *to, int64_t bytes, int rank, int part, int64_t key)
{
    const uint64_t base = (uint64_t)model_draw(run->round, rank * PARTS + part, key, INT64_MAX);
    const bool single = run->type == HX_FLOAT || run->type == HX_COMPLEX_FLOAT;
    const int64_t width = run->type == HX_BYTE ? 1 : single ? 4 : 8;
    for (int64_t at = 0; at < bytes; at += width) {
        const uint64_t bits = hx_hash(base + (uint64_t)at);
        const double real = part == PART_SUM ? (double)(bits % 999) : hx_noise(bits);
        const float narrow = (float)real;
        if (run->type == HX_BYTE || run->type == HX_INT64)
            memcpy(to + at, &bits, (size_t)width);
        else
            memcpy(to + at, single ? (const void *)&narrow : &real, (size_t)width);
    }
}

static void add_filled(const trial *run, void *to, int64_t bytes, int rank, int part, int64_t key)
{
    void *term = malloc((size_t)bytes + 1);
    ck_assert_ptr_nonnull(term);
    fill(run, term, bytes, rank, part, key);
    if (run->type == HX_INT64)
        for (int64_t i = 0; i < bytes / 8; i++)
            ((uint64_t *)to)[i] += ((uint64_t *)term)[i];
    else if (run->type == HX_FLOAT || run->type == HX_COMPLEX_FLOAT)
        for (int64_t i = 0; i < bytes / 4; i++)
            ((float *)to)[i] += ((float *)term)[i];
    else
        for (int64_t i = 0; i < bytes / 8; i++)
            ((double *)to)[i] += ((double *)term)[i];
    free(term);
}

static int leader_at(const trial *run, int shift)
{
    const int level = run->graph->level + shift;
    if (shift != 0 && (run->graph->level == HX_ALL_LEVELS || level < 0))
        return -1;
    return model_leader(run->graph->tree, level, test_rank());
}

static bool in_parents(const trial *run, int64_t cell, int leader_above)
{
    const model_tree *tree = run->graph->tree;
    return cell > 0 && tree->level[cell] == run->graph->level &&
           model_owner(tree, tree->parent[cell]) == leader_above;
}

static int64_t shared_cell(const trial *run)
{
    const model_graph *graph = run->graph;
    return graph->level < 0 ? -1 : model_foreign_parent(graph->tree, graph->level, test_rank());
}

/* Whether this rank ends with the result of that leader. */
static bool follows(const trial *run, int leader)
{
    return leader == test_rank() ||
           (leader >= 0 && (!run->skip_replicas || run->verb == TRIAL_REPLICATE));
}

static void add_terms(const trial *run, char *block, int64_t cell)
{
    const model_graph *graph = run->graph;
    for (int64_t p = 0; p < graph->tree->cells; p++) {
        const int64_t giver = graph->tree->preorder[p];
        for (int k = 0; chosen(run, giver) && k < graph->degree[giver]; k++)
            if (graph->neighbors[giver][k] == cell)
                add_filled(run, block, term_length(run, giver, k) * run->size,
                           model_owner(graph->tree, giver), PART_TERMS, giver * MAX_DEGREE + k);
    }
}

/* Overwrites a block of the level buffer with its result, if the operation writes it. */
static void expect_block(const trial *run, char *block, int64_t local)
{
    const model_tree *tree = run->graph->tree;
    const trial_verb verb = run->verb;
    const int64_t cell = run->view.cells[local];
    const int64_t bytes = bytes_of(run, cell);
    if (verb == TRIAL_SUM || verb == TRIAL_GATHER || verb == TRIAL_SPREAD ||
        !follows(run, run->view.leader) || (verb != TRIAL_ORDERED_REDUCE && !chosen(run, cell)))
        return;
    fill(run, block, bytes, verb == TRIAL_BROADCAST ? model_owner(tree, cell) : run->view.leader,
         PART_BUFFER, cell);
    if (local >= run->view.owned)
        return;
    if (verb == TRIAL_ORDERED_REDUCE)
        add_terms(run, block, cell);
    if (verb == TRIAL_SCATTER && cell > 0)
        fill(run, block, bytes, model_owner(tree, tree->parent[cell]), PART_PARENTS, cell);
    for (int r = 0; r < tree->ranks; r++) {
        if (verb == TRIAL_REDUCE && model_holds(run->graph, r, cell))
            add_filled(run, block, bytes, r, PART_BUFFER, cell);
        if (verb == TRIAL_MERGE && model_leader(tree, run->graph->level + 1, r) == r &&
            model_foreign_parent(tree, run->graph->level, r) == cell)
            add_filled(run, block, bytes, r, PART_SHARE, cell);
    }
}

/* A block that a gather or a spread copies from the cell's owner. */
static char *write_copy(const trial *run, char *at, bool written, int part, int64_t cell)
{
    const int leader = leader_at(run, part == PART_PARENTS ? -1 : 1);
    const int64_t bytes = bytes_of(run, cell);
    if (!written || !follows(run, leader) || cell < 0)
        fill(run, at, bytes, test_rank(), part, cell);
    else if (chosen(run, cell))
        fill(run, at, bytes, model_owner(run->graph->tree, cell), PART_BUFFER, cell);
    else
        fill(run, at, bytes, leader, part, cell);
    return at + bytes;
}

static void expect_sum(const trial *run, char *sum)
{
    const model_tree *tree = run->graph->tree;
    bool gives[MAX_RANKS] = {false};
    for (int64_t c = 0; c < tree->cells; c++)
        if ((run->graph->level < 0 || tree->level[c] == run->graph->level) && chosen(run, c))
            gives[model_owner(tree, c)] = true;
    memset(sum, 0, (size_t)(SUM_LENGTH * run->size));
    for (int r = 0; r < tree->ranks; r++)
        if (gives[r])
            add_filled(run, sum, SUM_LENGTH * run->size, r, PART_SUM, 0);
}

/* This rank's memory before the operation, or after it. */
static void write_memory(const trial *run, char *at, bool after)
{
    const model_view *view = &run->view;
    for (int64_t i = 0; i < view->count; at += bytes_of(run, view->cells[i++])) {
        fill(run, at, bytes_of(run, view->cells[i]), test_rank(), PART_BUFFER, view->cells[i]);
        if (after)
            expect_block(run, at, i);
    }
    const int above = leader_at(run, -1);
    for (int64_t c = 0; c < run->graph->tree->cells; c++)
        if (in_parents(run, c, above))
            at = write_copy(run, at, after && run->verb == TRIAL_GATHER, PART_PARENTS, c);
    at = write_copy(run, at, after && run->verb == TRIAL_SPREAD, PART_SHARE, shared_cell(run));
    for (int64_t i = 0; i < view->owned; i++) {
        for (int k = 0; k < run->graph->degree[view->cells[i]]; k++) {
            const int64_t bytes = term_length(run, view->cells[i], k) * run->size;
            fill(run, at, bytes, test_rank(), PART_TERMS, view->cells[i] * MAX_DEGREE + k);
            at += bytes;
        }
    }
    fill(run, at, SUM_LENGTH * run->size, test_rank(), PART_SUM, 0);
    if (after && run->verb == TRIAL_SUM && follows(run, view->leader))
        expect_sum(run, at);
}

/* Measures the parts, and checks the plan's offsets against them. */
static void measure(trial *run, int64_t term_elements)
{
    int64_t total = 0;
    for (int64_t i = 0; i <= run->view.count; i++) {
        ck_assert_int_eq(hx_plan_offsets(run->plan)[i], total);
        total += i < run->view.count ? length_of(run, run->view.cells[i]) : 0;
    }
    const int above = leader_at(run, -1);
    const int64_t *child_offset = hx_plan_child_offsets(run->plan);
    for (int64_t c = 0; c < run->graph->tree->cells; c++) {
        if (in_parents(run, c, above)) {
            ck_assert_int_eq(child_offset[1] - child_offset[0], length_of(run, c));
            child_offset++;
        }
    }
    const int64_t share = length_of(run, shared_cell(run));
    ck_assert_int_eq(hx_plan_share_length(run->plan), share);
    const int64_t parts[PARTS] = {total, *child_offset, share, term_elements, SUM_LENGTH};
    for (int part = 0; part < PARTS; part++)
        run->start[part + 1] = run->start[part] + parts[part] * run->size;
}

hx_status trial_plan(trial *run, const model_graph *graph, hx_graph *real, uint64_t seed)
{
    static const int64_t sizes[] = {1, 8, 4, 8, 8, 16};
    const hx_type type = (hx_type)model_draw(seed, 0, 3, HX_COMPLEX_DOUBLE + 1);
    *run = (trial){graph, seed, type, sizes[type], .skip_replicas = model_draw(seed, 0, 4, 3) == 0};
    model_view_of(graph, test_rank(), &run->view);
    int64_t lengths[MAX_CELLS];
    int64_t term_lengths[MAX_CELLS * MAX_DEGREE];
    int64_t edges = 0;
    int64_t term_elements = 0;
    for (int64_t i = 0; i < run->view.owned; i++) {
        lengths[i] = length_of(run, run->view.cells[i]);
        for (int k = 0; k < graph->degree[run->view.cells[i]]; k++, edges++) {
            term_lengths[edges] = term_length(run, run->view.cells[i], k);
            term_elements += term_lengths[edges];
        }
    }
    const hx_layout layout = {type, lengths, edges ? term_lengths : NULL, run->skip_replicas};
    const hx_status status = hx_plan_create(real, &layout, &run->plan);
    if (status == HX_OK)
        measure(run, term_elements);
    return status;
}

bool trial_allows(const trial *run, trial_verb verb)
{
    const bool sums = verb == TRIAL_REDUCE || verb == TRIAL_ORDERED_REDUCE || verb == TRIAL_SUM ||
                      verb == TRIAL_MERGE;
    return !(sums && run->type == HX_BYTE) &&
           !(verb >= TRIAL_GATHER && run->graph->level == HX_ALL_LEVELS);
}

hx_status trial_begin(trial *run, trial_verb verb, uint64_t round, char *memory)
{
    run->verb = verb;
    run->round = round;
    run->memory = memory;
    write_memory(run, memory, false);
    const char *term = memory + run->start[PART_TERMS];
    for (int64_t i = 0; i < run->view.count; i++) {
        run->subset[i] = chosen(run, run->view.cells[i]);
        run->terms[i] = term;
        for (int k = 0; i < run->view.owned && k < run->graph->degree[run->view.cells[i]]; k++)
            term += term_length(run, run->view.cells[i], k) * run->size;
    }
    const bool *subset = whole(run) ? NULL : run->subset;
    char *parents = memory + run->start[PART_PARENTS];
    char *share = memory + run->start[PART_SHARE];
    switch (verb) {
    case TRIAL_BROADCAST:
        return hx_plan_broadcast_begin(run->plan, subset, memory);
    case TRIAL_REDUCE:
        return hx_plan_reduce_begin(run->plan, subset, memory);
    case TRIAL_ORDERED_REDUCE:
        return hx_plan_ordered_reduce_begin(run->plan, subset, run->terms, memory);
    case TRIAL_SUM:
        return hx_plan_sum_begin(run->plan, subset, SUM_LENGTH, memory + run->start[PART_SUM]);
    case TRIAL_GATHER:
        return hx_plan_gather_begin(run->plan, subset, memory, parents);
    case TRIAL_SCATTER:
        return hx_plan_scatter_begin(run->plan, subset, parents, memory);
    case TRIAL_MERGE:
        return hx_plan_merge_begin(run->plan, subset, share, memory);
    case TRIAL_SPREAD:
        return hx_plan_spread_begin(run->plan, subset, memory, share);
    default:
        return hx_plan_replicate_begin(run->plan, subset, memory);
    }
}

void trial_verify(const trial *run)
{
    char *expected = malloc((size_t)run->start[PARTS]);
    ck_assert_ptr_nonnull(expected);
    write_memory(run, expected, true);
    int wrong = -1;
    for (int part = 0; part < PARTS; part++)
        if (memcmp(run->memory + run->start[part], expected + run->start[part],
                   (size_t)(run->start[part + 1] - run->start[part])) != 0)
            wrong = part;
    free(expected);
    ck_assert_msg(wrong < 0, "tree %d, level %d, verb %d: part %d is wrong",
                  (int)run->graph->tree->seed, run->graph->level, (int)run->verb, wrong);
}
