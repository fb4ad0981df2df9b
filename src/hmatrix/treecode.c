/* Each cell is compressed as the targets apart from it see it, and its skeleton takes on the values
 * x(S) + T x(R). A batch sums over the skeletons of the highest cells that it is apart from, and
 * over the whole of the other leaves. */
#include "hmatrix/treecode.h"

#include <stdlib.h>

#include "geometry/probes.h"
#include "hmatrix/compress.h"
#include "hmatrix/loans.h"

enum { LEAST_PROBED = 16 };          /* unknowns that even the smallest cell is probed for */
enum { BOOST = 4, MOST_BOOST = 16 }; /* of a cell's probes, while they prove too few */
enum { POINTS, VALUES };

/* In allowances. A fit that misses its test by less gains enough from taking in the tested probes,
 * and more of them cost a growing kernel, such as a thin-plate spline, as much as the direct sum.
 */
enum { BEARABLE_ERROR = 16 };

typedef struct {
    kernel_matrix *matrix;
    const target_set *targets;
    treecode_accuracy accuracy;
    block y;
    kernel_matrix columns; /* the matrix with one side, since the sources' rows play no part */
    int *ranks;
    hx_range batches;

    /* At the present level */
    active_level *active;
    level_probes probes;
    level_loans loans;
    interpolation *bases; /* for own cells */
    cell_list *lists;     /* each own batch's surroundings */
    bool is_shrunk;       /* the loans are skeletons, not whole leaves */
    int color;
    hx_arena *memory;
} treecode;

/* Summing */

static bool is_used(const treecode *c, int batch, int cell)
{
    return c->matrix->neighbors.color[cell] == c->color &&
           targets_are_apart(c->targets, batch, cell) == c->is_shrunk;
}

static hx_status list_batch(void *data, int64_t index, hx_arena *scratch)
{
    (void)scratch;
    const treecode *c = data;
    return targets_surroundings(c->targets, (int)(c->batches.first + index), c->active->level,
                                &c->lists[index], c->memory);
}

static hx_status sum_batch(void *data, int64_t index, hx_arena *scratch)
{
    const treecode *c = data;
    const kernel_matrix *m = c->matrix;
    const int batch = (int)(c->batches.first + index);
    const point_set rows = tree_cell_points(&c->targets->tree, batch);
    const block y = block_cols(c->y, (int)tree_slots(&c->targets->tree, batch).first, rows.count);
    for (int i = 0; i < c->lists[index].count; i++) {
        const int cell = c->lists[index].cells[i];
        const int count = c->is_shrunk ? c->ranks[cell] : cell_size(&m->tree, c->ranks, cell);
        if (count == 0 || !is_used(c, batch, cell))
            continue;
        const struct loan_part *parts = loan_of(&c->loans, cell)->parts;
        block entries;
        HX_TRY(matrix_block(m, 0, rows, point_set_at(parts[POINTS].data, count, rows.payload_size),
                            y.type, &entries, scratch));
        block_multiply(y, 1, 1, OP_PLAIN, block_at(y.type, parts[VALUES].data, y.rows, count),
                       m->mirror, entries);
        hx_arena_rewind(scratch, 0);
    }
    return HX_OK;
}

/* `values` has those of the own cells' active unknowns, end to end. Going color by color bounds
 * what a rank borrows at once. */
static hx_status sum_level(treecode *c, bool is_shrunk, void *values)
{
    const cluster_tree *tree = &c->matrix->tree;
    const hx_range own = c->active->records.own;
    c->is_shrunk = is_shrunk;
    for (int cell = (int)own.first; cell < own.first + own.count; cell++) {
        const point_set points = active_points(c->active, cell);
        struct loan_part *parts = loan_of(&c->loans, cell)->parts;
        parts[POINTS] = loan_points(points);
        parts[VALUES] = loan_block(block_at(c->y.type, values, c->y.rows, points.count));
        values = (char *)values + parts[VALUES].bytes;
    }
    for (c->color = 0; c->color < c->matrix->neighbors.color_count[c->active->level]; c->color++) {
        const int64_t mark = c->memory->bytes;
        for (int b = 0; b < c->batches.count; b++)
            for (int i = 0; i < c->lists[b].count; i++)
                if (is_used(c, (int)c->batches.first + b, c->lists[b].cells[i]))
                    loan_of(&c->loans, c->lists[b].cells[i])->is_wanted = true;
        HX_TRY(loans_borrow(&c->loans, c->memory));
        HX_TRY(hx_agree(tree->context, workers_run(tree->team, c->batches.count, sum_batch, c)));
        hx_arena_rewind(c->memory, mark);
    }
    return HX_OK;
}

/* Compressing */

static hx_status compress(void *data, int64_t index, hx_arena *scratch)
{
    treecode *c = data;
    const int cell = (int)(c->probes.own.first + index);
    interpolation id;
    for (int boost = 1;; boost *= BOOST) {
        compressor one = {.matrix = &c->columns,
                          .active = c->active,
                          .accuracy = {c->accuracy.threshold, c->columns.type}};
        probe_set probes;
        HX_TRY(probes_pick(&c->probes, index, boost, &probes, scratch));
        HX_TRY(compress_against(&one, cell, probes.points, probes.testable, &id, scratch));
        if (one.excess <= (int64_t)BEARABLE_ERROR * BEARABLE_ERROR || boost >= MOST_BOOST)
            break;
        hx_arena_rewind(scratch, 0);
    }
    HX_TRY(active_shrink(c->active, cell, &id, NULL, scratch));
    return interpolation_copy(&c->bases[index], &id, id.t.type, c->memory);
}

static hx_status compress_level(treecode *c)
{
    const cluster_tree *tree = &c->matrix->tree;
    const hx_range own = c->active->records.own;
    int *wanted = hx_arena_take(c->memory, own.count, sizeof *wanted);
    c->bases = hx_arena_take(c->memory, own.count, sizeof *c->bases);
    HX_TRY(hx_agree(tree->context, hx_arena_status(c->memory)));
    for (int i = 0; i < own.count; i++)
        wanted[i] = (int)(c->accuracy.oversampling *
                          (double)hx_max(active_count(c->active, (int)own.first + i) /
                                             tree->options.unknowns,
                                         LEAST_PROBED));
    HX_TRY(probes_create(&c->probes, c->targets, c->active->level, wanted, c->memory));
    HX_TRY(hx_agree(tree->context, workers_run(tree->team, own.count, compress, c)));
    HX_TRY(active_share(c->active));
    return active_finish(c->active);
}

static hx_status restrict_level(const treecode *c, block x, const level_buffer *skeletons)
{
    for (int i = 0, first = 0; i < skeletons->own.count; i++) {
        const interpolation *id = &c->bases[i];
        const block part = block_cols(x, first, id->t.rows + id->t.cols);
        HX_TRY(interpolation_restrict(
            level_buffer_vectors(skeletons, x.type, x.rows, (int)skeletons->own.first + i), id,
            c->matrix->mirror, part, c->memory));
        first += part.cols;
    }
    return HX_OK;
}

/* Replaces x, the values of the own cells' unknowns, by those of the level above. */
static hx_status climb(treecode *c, block *x, level_buffer *skeletons)
{
    const cluster_tree *tree = &c->matrix->tree;
    const int level = c->active->level;
    const hx_range own = c->active->records.own;
    int64_t *lengths = hx_arena_take(c->memory, own.count, sizeof *lengths);
    c->lists = hx_arena_take(c->memory, c->batches.count, sizeof *c->lists);
    HX_TRY(loans_create(&c->loans, tree, level, c->memory));
    HX_TRY(hx_agree(tree->context, workers_run(tree->team, c->batches.count, list_batch, c)));
    if (level == tree->depth)
        HX_TRY(sum_level(c, false, x->data));
    HX_TRY(compress_level(c));

    for (int i = 0; i < own.count; i++)
        lengths[i] = (int64_t)x->rows * c->ranks[own.first + i];
    HX_TRY(level_buffer_create(skeletons, tree, &c->matrix->neighbors.near, level,
                               &(hx_layout){x->type->wire, lengths, NULL, true}, c->memory));
    HX_TRY(hx_agree(tree->context, restrict_level(c, *x, skeletons)));
    HX_TRY(sum_level(c, true, skeletons->data));
    if (level == 0)
        return HX_OK;
    const hx_range parents = tree_owned(tree, level - 1);
    int count = 0;
    for (int i = 0; i < parents.count; i++)
        count += cell_size(tree, c->ranks, (int)parents.first + i);
    *x = block_new(c->memory, x->type, x->rows, count);
    HX_TRY(hx_agree(tree->context, hx_arena_status(c->memory)));
    return level_buffer_gather(skeletons, x->data);
}

hx_status treecode_multiply(kernel_matrix *m, const target_set *t, treecode_accuracy wanted,
                            block x, block y)
{
    const cluster_tree *tree = &m->tree;
    treecode c = {m, t, wanted, y, *m, .batches = tree_owned(&t->tree, t->tree.depth)};
    active_level actives[2] = {0};
    hx_arena arenas[2] = {workers_arena(tree->team), workers_arena(tree->team)};
    c.columns.sides = 1;
    block_zero(y);
    hx_status status = hx_agree(tree->context, HX_NEW(c.ranks, tree_cells(tree)));
    for (int level = tree->depth; status == HX_OK && level >= 0; level--) {
        const active_level *below = c.active;
        level_buffer skeletons = {0};
        c.active = &actives[level % 2];
        c.memory = &arenas[level % 2];
        active_destroy(c.active);
        hx_arena_release(c.memory);
        status = active_create(c.active, tree, &m->neighbors.near, c.ranks, below);
        if (status == HX_OK)
            status = climb(&c, &x, &skeletons);
        level_buffer_destroy(&skeletons);
        matrix_progress(m, "evaluate", level, 1);
    }
    for (int i = 0; i < 2; i++) {
        active_destroy(&actives[i]);
        hx_arena_release(&arenas[i]);
    }
    free(c.ranks);
    return status;
}
