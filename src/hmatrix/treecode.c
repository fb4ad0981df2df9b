/* Each cell is compressed as the targets apart from it see it, and its skeleton takes on the values
 * x(S) + T x(R). A batch sums over the skeletons of the highest cells that it is apart from, and
 * over the whole of the other leaves. */
#include "hmatrix/treecode.h"

#include "geometry/probes.h"
#include "hmatrix/compress.h"
#include "hmatrix/loans.h"

enum { LEAST_PROBED = 16 };          /* unknowns that even the smallest cell is probed for */
enum { BOOST = 4, MOST_BOOST = 16 }; /* of a cell's probes, while they prove too few */
enum { ROUNDS = 8 }; /* in which a level's cells are borrowed, to bound how many at once */
enum { POINTS, VALUES };

/* In allowances. A fit that misses its test by less gains enough from taking in the tested probes,
 * and more of them cost a growing kernel, such as a thin-plate spline, as much as the direct sum.
 */
enum { BEARABLE_ERROR = 16 };

typedef struct {
    kernel_matrix *matrix;
    target_set *targets;
    treecode_accuracy accuracy;
    block y;
    kernel_matrix columns; /* the matrix with one side, since the sources' rows play no part */
    hx_range batches;
    hx_arena arenas[2];

    /* At the present level */
    active_level *active;
    block x; /* the values of the own cells' unknowns, end to end */
    level_probes probes;
    loan_list loans;
    interpolation *bases; /* for own cells */
    block *values;        /* of their active unknowns */
    cell_list *lists;     /* each own batch's surroundings */
    bool is_shrunk;       /* the loans are skeletons, not whole leaves */
    int round;
    hx_arena *memory;
} treecode;

/* Summing */

static bool is_used(const treecode *c, int batch, int cell)
{
    return cell % ROUNDS == c->round && targets_are_apart(c->targets, batch, cell) == c->is_shrunk;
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
        if (!is_used(c, batch, cell))
            continue;
        const hx_part *parts = loan_parts(&c->loans, cell);
        const point_set cols = loaned_points(parts[POINTS], rows.payload_size);
        block entries;
        HX_TRY(matrix_block(m, 0, rows, cols, y.type, &entries, scratch));
        block_multiply(y, 1, 1, OP_PLAIN, block_at(y.type, parts[VALUES].data, y.rows, cols.count),
                       m->mirror, entries);
        hx_arena_rewind(scratch, 0);
    }
    return HX_OK;
}

static void lend(const void *data, loan *l)
{
    const treecode *c = data;
    l->parts[POINTS] = loan_points(active_points(c->active, l->cell));
    l->parts[VALUES] = loan_block(c->values[l->cell - c->active->records.own.first]);
}

static hx_status sum_level(treecode *c, bool is_shrunk)
{
    const cluster_tree *tree = &c->matrix->tree;
    int64_t most = 0;
    for (int b = 0; b < c->batches.count; b++)
        most += c->lists[b].count;
    int *cells = hx_arena_take(c->memory, most, sizeof *cells);
    HX_TRY(hx_agree(tree->context, hx_arena_status(c->memory)));
    const int64_t mark = c->memory->bytes;
    c->is_shrunk = is_shrunk;
    for (c->round = 0; c->round < ROUNDS; c->round++) {
        int64_t count = 0;
        for (int b = 0; b < c->batches.count; b++)
            for (int i = 0; i < c->lists[b].count; i++)
                if (is_used(c, (int)c->batches.first + b, c->lists[b].cells[i]))
                    cells[count++] = c->lists[b].cells[i];
        hx_status status = loans_borrow(&c->loans, tree, count, cells, lend, c, c->memory);
        if (status == HX_OK)
            status =
                hx_agree(tree->context, workers_run(tree->team, c->batches.count, sum_batch, c));
        loans_return(&c->loans);
        HX_TRY(status);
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
                          .accuracy = {c->accuracy.threshold, .type = c->columns.type}};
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
    return workers_run(tree->team, own.count, compress, c);
}

/* Gives the skeletons their values, in the buffer. */
static hx_status restrict_level(const treecode *c, const level_buffer *skeletons)
{
    HX_TRY(hx_arena_status(c->memory));
    for (int i = 0; i < skeletons->own.count; i++) {
        const block all = c->values[i];
        c->values[i] =
            level_buffer_vectors(skeletons, all.type, all.rows, (int)skeletons->own.first + i);
        HX_TRY(
            interpolation_restrict(c->values[i], &c->bases[i], c->matrix->mirror, all, c->memory));
    }
    return HX_OK;
}

static hx_status sum_and_shrink(treecode *c, level_buffer *skeletons)
{
    const cluster_tree *tree = &c->matrix->tree;
    const int level = c->active->level;
    const hx_range own = c->active->records.own;
    int64_t *lengths = hx_arena_take(c->memory, own.count, sizeof *lengths);
    c->values = hx_arena_take(c->memory, own.count, sizeof *c->values);
    c->lists = hx_arena_take(c->memory, c->batches.count, sizeof *c->lists);
    HX_TRY(hx_agree(tree->context, hx_arena_status(c->memory)));
    for (int i = 0, first = 0; i < own.count; first += c->values[i++].cols)
        c->values[i] = block_cols(c->x, first, c->active->sizes[i].size);
    HX_TRY(hx_agree(tree->context, workers_run(tree->team, c->batches.count, list_batch, c)));
    if (level == tree->depth)
        HX_TRY(sum_level(c, false));
    HX_TRY(hx_agree(tree->context, compress_level(c)));

    for (int i = 0; i < own.count; i++)
        lengths[i] = (int64_t)c->x.rows * c->bases[i].t.rows;
    HX_TRY(level_buffers_create(tree, HX_OK, &c->matrix->neighbors->near, 1,
                                &(buffer_order){skeletons, level, c->x.type->wire, lengths, NULL},
                                c->memory));
    const int64_t children = level > 0 ? 2 * tree_owned(tree, level - 1).count : 0;
    c->x = block_new(c->memory, c->x.type, c->x.rows,
                     (int)(hx_plan_child_offsets(skeletons->plan)[children] / c->x.rows));
    HX_TRY(hx_agree(tree->context, restrict_level(c, skeletons)));
    HX_TRY(sum_level(c, true));
    return level > 0 ? level_buffer_gather(skeletons, c->x.data) : HX_OK;
}

static hx_status climb(void *data, active_level *active, active_level *below)
{
    (void)below;
    treecode *c = data;
    level_buffer skeletons = {0};
    c->active = active;
    c->memory = &c->arenas[active->level % 2];
    hx_arena_release(c->memory);
    const hx_status status = sum_and_shrink(c, &skeletons);
    level_buffer_destroy(&skeletons);
    matrix_progress(c->matrix, "evaluate", active->level, 1);
    return status;
}

hx_status treecode_multiply(kernel_matrix *m, target_set *t, treecode_accuracy wanted, block x,
                            block y)
{
    const hx_arena empty = workers_arena(m->tree.team);
    treecode c = {m, t, wanted, y, *m, tree_owned(&t->tree, t->tree.depth), {empty, empty}, .x = x};
    c.columns.sides = 1;
    block_zero(y);
    const hx_status status = active_walk(&m->tree, &m->neighbors->near, NULL, climb, &c);
    hx_arena_release(&c.arenas[0]);
    hx_arena_release(&c.arenas[1]);
    return status;
}
