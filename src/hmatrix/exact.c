/* A batch of rows goes to every rank. Each leaf gives a term of each row's reproducible sum. */
#include "hmatrix/exact.h"

enum { MOST_ROWS = 256, LEAST_ROWS = 32, TERM_SIZE = 2048 };

typedef struct {
    const kernel_matrix *matrix;
    const cluster_tree *row_tree;
    int side;
    point_set rows;
    block x, terms;
} batch;

static hx_status multiply_leaf(void *data, int64_t index, hx_arena *scratch)
{
    const batch *b = data;
    const cluster_tree *tree = &b->matrix->tree;
    const int leaf = (int)(tree_owned(tree, tree->depth).first + index);
    const hx_range slots = tree_slots(tree, leaf);
    block entries;
    HX_TRY(matrix_block(b->matrix, b->side, b->rows, tree_cell_points(tree, leaf), b->x.type,
                        &entries, scratch));
    const block term =
        block_at(b->x.type, block_cols(b->terms, (int)index, 1).data, b->x.rows, b->rows.count);
    block_multiply(term, 0, 1, OP_PLAIN, block_cols(b->x, (int)slots.first, (int)slots.count),
                   b->matrix->mirror, entries);
    return HX_OK;
}

static hx_status multiply_batch(batch b, int count, const int64_t *positions, block y,
                                hx_arena *scratch)
{
    const cluster_tree *tree = &b.matrix->tree;
    const int leaves = (int)tree_owned(tree, tree->depth).count;
    const int unknowns = tree->options.unknowns;
    HX_TRY(tree_fetch(b.row_tree, count, positions, &b.rows, scratch));
    const block sums = block_new(scratch, y.type, y.rows, b.rows.count);
    b.terms = block_new(scratch, y.type, y.rows * b.rows.count, leaves);
    hx_status status = hx_arena_status(scratch);
    if (status == HX_OK)
        status = workers_run(tree->team, leaves, multiply_leaf, &b);
    HX_TRY(hx_agree(tree->context, status));
    HX_TRY(hx_reproducible_sum(tree->context, block_bytes(sums) / (int64_t)sizeof(double), leaves,
                               b.terms.data, sums.data));
    for (int i = 0; i < count; i++) {
        const int slot = tree_slot(b.row_tree, positions[i]);
        if (slot >= 0)
            block_copy(block_cols(y, slot, unknowns), block_cols(sums, i * unknowns, unknowns));
    }
    return HX_OK;
}

static hx_status multiply_whole(const kernel_matrix *m, int side, int64_t count,
                                const int64_t *positions, block x, block y, hx_arena *scratch)
{
    const int unknowns = m->tree.options.unknowns;
    const block all = block_new(scratch, y.type, y.rows, y.cols);
    HX_TRY(hx_arena_status(scratch));
    block_multiply(all, 0, 1, OP_PLAIN, x, side ? OP_PLAIN : m->mirror, m->whole);
    for (int i = 0; y.cols > 0 && i < count; i++) {
        const int slot = (positions ? (int)positions[i] : i) * unknowns;
        block_copy(block_cols(y, slot, unknowns), block_cols(all, slot, unknowns));
    }
    return HX_OK;
}

hx_status exact_multiply(const kernel_matrix *m, const cluster_tree *rows, int side, int64_t count,
                         const int64_t *positions, block x, block y)
{
    const int step = (int)hx_min(hx_max(TERM_SIZE / x.rows, LEAST_ROWS), MOST_ROWS);
    hx_arena scratch = workers_arena(m->tree.team);
    hx_status status = HX_OK;
    const bool is_kept = m->tree.depth == 0 && rows == &m->tree;
    if (is_kept)
        status = hx_agree(rows->context, multiply_whole(m, side, count, positions, x, y, &scratch));
    for (int64_t first = 0; !is_kept && status == HX_OK && first < count; first += step) {
        int64_t some[MOST_ROWS];
        const int length = (int)hx_min(step, count - first);
        for (int i = 0; i < length; i++)
            some[i] = positions ? positions[first + i] : first + i;
        status = multiply_batch((batch){m, rows, side, .x = x}, length, some, y, &scratch);
        hx_arena_rewind(&scratch, 0);
    }
    hx_arena_release(&scratch);
    return status;
}
