#include "hmatrix/operator.h"

#include <stdlib.h>

/* Building */

typedef struct {
    h2_operator *op;
    active_level *active;
    compressor compressor;
} builder;

static hx_status compress(void *data, int64_t index, hx_arena *scratch)
{
    builder *b = data;
    h2_operator *op = b->op;
    const int cell = (int)(b->active->records.own.first + index);
    interpolation id;
    compression rows;
    HX_TRY(compression_begin(&rows, &b->compressor, cell, op->matrix->neighbors.far.lists[cell],
                             NULL, scratch));
    HX_TRY(compression_end(&rows, &id));
    return interpolation_copy(&op->bases[cell], &id, op->accuracy.type, &op->memory);
}

static hx_status shrink(void *data, int64_t index, hx_arena *scratch)
{
    const builder *b = data;
    const int cell = (int)(b->active->records.own.first + index);
    return active_shrink(b->active, cell, &b->op->bases[cell], NULL, scratch);
}

static hx_status compress_level(h2_operator *op, active_level *active)
{
    const cluster_tree *tree = &op->matrix->tree;
    builder b = {op, active, {.matrix = op->matrix, .active = active, .accuracy = op->accuracy}};
    const int64_t count = active->records.own.count;
    const int64_t mark = op->memory.bytes;
    for (bool is_due = true; is_due;) {
        hx_arena_rewind(&op->memory, mark);
        HX_TRY(compressor_vote(&b.compressor, op->matrix,
                               workers_run(tree->team, count, compress, &b), &is_due));
    }
    HX_TRY(hx_agree(tree->context, workers_run(tree->team, count, shrink, &b)));
    op->starved += b.compressor.is_starved;
    HX_TRY(active_share(active));
    return active_finish(active);
}

static hx_status start_coupling(h2_operator *op, coupling *c, relation *homes, relation *view,
                                const coupling *below)
{
    const hx_arena empty = workers_arena(op->matrix->tree.team);
    *c = (coupling){op->matrix, op->accuracy.type, homes, .memory = empty, .workspace = empty};
    return active_create(&c->active, &op->matrix->tree, view, op->ranks,
                         below ? &below->active : NULL);
}

/* Close blocks come first: their entries tend to cost the most. */
static hx_status store_blocks(h2_operator *op, int64_t room)
{
    const int depth = op->matrix->tree.depth;
    op->bytes = op->memory.bytes;
    for (int level = depth + 1; level >= 0; level--) {
        coupling *c = level > depth ? &op->close : &op->far[level];
        if (op->bytes + coupling_bytes(c) <= room)
            HX_TRY(coupling_store(c));
        op->bytes += c->memory.bytes;
    }
    return HX_OK;
}

static hx_status allocate(h2_operator *op)
{
    HX_TRY(HX_NEW(op->ranks, tree_cells(&op->matrix->tree)));
    return HX_NEW(op->bases, tree_cells(&op->matrix->tree));
}

hx_status operator_create(h2_operator *op, kernel_matrix *m, accuracy wanted, int64_t room)
{
    const cluster_tree *tree = &m->tree;
    *op = (h2_operator){.matrix = m, .accuracy = wanted, .memory = workers_arena(tree->team)};
    HX_TRY(hx_agree(tree->context, allocate(op)));
    HX_TRY(start_coupling(op, &op->close, &m->neighbors.adjacent, &m->neighbors.adjacent, NULL));
    for (int level = tree->depth; level >= 0; level--) {
        coupling *c = &op->far[level];
        HX_TRY(start_coupling(op, c, &m->neighbors.coupled, &m->neighbors.far,
                              level < tree->depth ? c + 1 : NULL));
        HX_TRY(compress_level(op, &c->active));
        matrix_progress(m, "operator", level, 1);
    }
    HX_TRY(hx_agree(tree->context, store_blocks(op, room)));
    return hx_allreduce(tree->context, HX_INT64, HX_SUM, 1, &op->bytes);
}

void operator_destroy(h2_operator *op)
{
    for (int level = 0; level < MOST_LEVELS; level++)
        coupling_destroy(&op->far[level]);
    coupling_destroy(&op->close);
    free(op->ranks);
    free(op->bases);
    hx_arena_release(&op->memory);
    *op = (h2_operator){0};
}

/* Applying. Going up, a skeleton's value is x(S) + T x(R). Going down, a skeleton's result y adds y
 * at S and T* y at R. */

typedef struct {
    h2_operator *op;
    int level;
    block cells; /* the unknowns of the level's own cells, end to end */
    int *starts; /* of each cell there */
    hx_status status;
} transfer;

static hx_status restrict_cell(void *data, int64_t index, hx_arena *scratch)
{
    const transfer *t = data;
    const coupling *c = &t->op->far[t->level];
    const interpolation *id = &t->op->bases[c->x.own.first + index];
    const block x = block_cols(t->cells, t->starts[index], id->t.rows + id->t.cols);
    const block skeleton =
        level_buffer_vectors(&c->x, c->type, c->width, (int)(c->x.own.first + index));
    return interpolation_restrict(skeleton, id, t->op->matrix->mirror, x, scratch);
}

/* The parent's result has come to the coupling's x, which is free by now. */
static hx_status prolong_cell(void *data, int64_t index, hx_arena *scratch)
{
    const transfer *t = data;
    const coupling *c = &t->op->far[t->level];
    const int cell = (int)(c->x.own.first + index);
    const interpolation *id = &t->op->bases[cell];
    const block y = block_cols(t->cells, t->starts[index], id->t.rows + id->t.cols);
    const block skeleton = block_cols(y, 0, id->t.rows);
    block_copy(skeleton, level_buffer_vectors(&c->y, c->type, c->width, cell));
    block_add(skeleton, level_buffer_vectors(&c->x, c->type, c->width, cell));
    block_multiply(block_cols(y, id->t.rows, id->t.cols), 0, 1, OP_PLAIN, skeleton, OP_PLAIN,
                   id->t);
    return interpolation_unsort(id, y, scratch);
}

/* Lays out a level's own cells, and returns their unknowns' count. */
static int lay_out(const h2_operator *op, int level, int *starts)
{
    const hx_range own = tree_owned(&op->matrix->tree, level);
    int count = 0;
    for (int i = 0; i < own.count; i++) {
        if (starts)
            starts[i] = count;
        count += cell_size(&op->matrix->tree, op->ranks, (int)own.first + i);
    }
    return count;
}

static void run(transfer *t, task function)
{
    lay_out(t->op, t->level, t->starts);
    if (t->status == HX_OK)
        t->status =
            workers_run(t->op->matrix->tree.team, t->op->far[t->level].x.own.count, function, t);
}

static hx_status prepare(transfer *t, int width, hx_arena *scratch)
{
    h2_operator *op = t->op;
    const cluster_tree *tree = &op->matrix->tree;
    int most = 0;
    HX_TRY(coupling_prepare(&op->close, width));
    for (int level = 0; level <= tree->depth; level++) {
        HX_TRY(coupling_prepare(&op->far[level], width));
        most = (int)hx_max(most, lay_out(op, level, NULL));
    }
    t->cells = block_new(scratch, op->accuracy.type, width, most);
    t->starts = hx_arena_take(scratch, tree_owned(tree, tree->depth).count, sizeof *t->starts);
    return hx_agree(tree->context, hx_arena_status(scratch));
}

static hx_status apply(transfer *t, int side, block x, block y)
{
    h2_operator *op = t->op;
    const cluster_tree *tree = &op->matrix->tree;
    const block leaves = block_cols(t->cells, 0, x.cols);
    block_convert(leaves, x);
    block_copy(block_at(leaves.type, op->close.x.data, x.rows, x.cols), leaves);
    HX_TRY(coupling_apply(&op->close, side, &t->status));
    for (t->level = tree->depth; t->level > 0; t->level--) {
        run(t, restrict_cell);
        HX_TRY(level_buffer_gather(&op->far[t->level].x, t->cells.data));
        HX_TRY(coupling_apply(&op->far[t->level], side, &t->status));
    }
    block_zero(block_cols(t->cells, 0, lay_out(op, 0, NULL)));
    for (t->level = 1; t->level <= tree->depth; t->level++) {
        HX_TRY(level_buffer_scatter(&op->far[t->level].x, t->cells.data));
        run(t, prolong_cell);
    }
    block_add(leaves, block_at(leaves.type, op->close.y.data, x.rows, x.cols));
    block_convert(y, leaves);
    return hx_agree(tree->context, t->status);
}

hx_status operator_apply(h2_operator *op, int side, block x, block y)
{
    hx_arena scratch = workers_arena(op->matrix->tree.team);
    transfer t = {.op = op};
    hx_status status = prepare(&t, x.rows, &scratch);
    if (status == HX_OK)
        status = apply(&t, side, x, y);
    hx_arena_release(&scratch);
    return status;
}
