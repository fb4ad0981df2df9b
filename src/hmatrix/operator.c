#include "hmatrix/operator.h"

#include "comm/veto.h"
#include "hmatrix/team.h"

static interpolation *basis_of(const h2_operator *op, int cell)
{
    return table_at(&op->bases, cell);
}

/* Building */

typedef struct {
    h2_operator *op;
    active_level *active;
    compressor compressor;
    hx_status status;
} builder;

static hx_status compress(void *data, int64_t index, hx_arena *scratch)
{
    builder *b = data;
    h2_operator *op = b->op;
    const int cell = (int)(b->active->records.own.first + index);
    interpolation id;
    compression rows;
    HX_TRY(compression_begin(&rows, &b->compressor, cell,
                             relation_list(&op->matrix->neighbors->far, cell), NULL, scratch));
    HX_TRY(compression_end(&rows, &id));
    return interpolation_copy(basis_of(op, cell), &id, op->accuracy.type, &op->memory);
}

static void compress_cells(void *data)
{
    builder *b = data;
    b->status = workers_run(b->active->tree->team, b->active->records.own.count, compress, b);
}

static hx_status shrink(void *data, int64_t index, hx_arena *scratch)
{
    const builder *b = data;
    const int cell = (int)(b->active->records.own.first + index);
    return active_shrink(b->active, cell, basis_of(b->op, cell), NULL, scratch);
}

static hx_status compress_level(void *data, active_level *active, active_level *below)
{
    (void)below;
    h2_operator *op = data;
    builder b = {op, active,
                 .compressor = {.matrix = op->matrix, .active = active, .accuracy = op->accuracy}};
    const int64_t mark = op->memory.bytes;
    for (bool is_due = true; is_due;) {
        hx_arena_rewind(&op->memory, mark);
        HX_TRY(team_run(active, compress_cells, &b));
        HX_TRY(compressor_vote(&b.compressor, op->matrix, b.status, &is_due));
    }
    op->starved += b.compressor.is_starved;
    matrix_progress(op->matrix, "operator", active->level, 1);
    return workers_run(active->tree->team, active->records.own.count, shrink, &b);
}

static coupling coupling_of(const h2_operator *op, relation *homes, const active_level *active)
{
    const hx_arena empty = workers_arena(op->matrix->tree.team);
    return (coupling){op->matrix, op->accuracy.type, homes,
                      active,     .memory = empty,   .workspace = empty};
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

hx_status operator_create(h2_operator *op, kernel_matrix *m, accuracy wanted, int64_t room)
{
    const cluster_tree *tree = &m->tree;
    neighbors *n = m->neighbors;
    const hx_arena empty = workers_arena(tree->team);
    *op = (h2_operator){.matrix = m, .accuracy = wanted, .memory = empty, .table_memory = empty};
    const hx_status status =
        table_create(&op->bases, tree, sizeof(interpolation), NULL, &op->table_memory);
    HX_TRY(active_create(&op->leaves, tree, status, &n->adjacent, NULL));
    hx_arena_release(&op->leaves.children_memory);
    HX_TRY(active_walk(tree, &n->far, op->skeletons, compress_level, op));
    op->close = coupling_of(op, &n->adjacent, &op->leaves);
    for (int level = 0; level <= tree->depth; level++)
        op->far[level] = coupling_of(op, &n->coupled, &op->skeletons[level]);
    HX_TRY(hx_veto(tree->context, store_blocks(op, room)));
    return hx_allreduce(tree->context, HX_INT64, HX_SUM, 1, &op->bytes);
}

void operator_destroy(h2_operator *op)
{
    for (int level = 0; level < MOST_LEVELS; level++) {
        coupling_destroy(&op->far[level]);
        active_destroy(&op->skeletons[level]);
    }
    coupling_destroy(&op->close);
    active_destroy(&op->leaves);
    hx_arena_release(&op->table_memory);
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
    const interpolation *id = basis_of(t->op, (int)(c->x.own.first + index));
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
    const interpolation *id = basis_of(t->op, cell);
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
        count += op->skeletons[level].sizes[i].size;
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
    HX_TRY(couplings_prepare(1, &op->close, width));
    HX_TRY(couplings_prepare(tree->depth + 1, op->far, width));
    for (int level = 0; level <= tree->depth; level++)
        most = (int)hx_max(most, lay_out(op, level, NULL));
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
