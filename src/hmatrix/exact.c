/* A few points at a time are shared with every rank, and meet its own leaves. Each leaf adds to its
 * own rows in that order, and gives a term of the shared rows' reproducible sums. The scales go on
 * the vectors, which saves a pass over the entries. */
#include "hmatrix/exact.h"

#include <math.h>

#include "comm/veto.h"

enum {
    MOST_SHARED = 512,
    LEAST_SHARED = 32,   /* points at a time */
    TERM_SIZE = 4096,    /* of a leaf, over all vectors */
    CALL_SIZE = 1 << 15, /* entries that are worth one call of the kernel */
    GROUP_LEVELS = 3     /* leaves that may go in one call lie below one cell */
};

typedef struct {
    const kernel_matrix *matrix;
    const cluster_tree *tree; /* whose leaves are worked on */
    point_set shared;
    bool has_shared_rows; /* they are the kernel's rows, and the leaves its columns */
    block x, terms;       /* at the leaves; from each leaf to the shared points. Or no data */
    block shared_x, y;    /* at the shared points; at the leaves. Or no data */
    int shared_group;     /* if not -1, only the groups that are home to their pair with it work */
    int height;           /* of the cells whose leaves go in one call */
} meeting;

static block leaf_part(const meeting *t, block x, int leaf)
{
    const hx_range slots = tree_slots(t->tree, leaf);
    return block_cols(x, (int)slots.first, (int)slots.count);
}

static int group_level(const cluster_tree *tree)
{
    return (int)hx_max(tree->depth - GROUP_LEVELS, 0);
}

static block term_of(const meeting *t, int leaf)
{
    const int64_t index = leaf - tree_owned(t->tree, t->tree->depth).first;
    return block_at(t->x.type, block_cols(t->terms, (int)index, 1).data, t->x.rows,
                    t->shared.count);
}

/* Returns whether the products are finite. `sum` has room for the leaf's. */
static bool multiply_leaf(const meeting *t, int leaf, block raw, bool adds, block sum)
{
    const block_op mirror = t->matrix->mirror;
    const block term = t->terms.data ? term_of(t, leaf) : (block){.type = raw.type};
    sum.cols = adds ? (int)tree_slots(t->tree, leaf).count : 0;
    if (adds && term.data)
        block_multiply_pair(sum, t->shared_x, raw, term, leaf_part(t, t->x, leaf), mirror, raw);
    else if (adds)
        block_multiply(sum, 0, 1, OP_PLAIN, t->shared_x, t->has_shared_rows ? OP_PLAIN : mirror,
                       raw);
    else
        block_multiply(term, 0, 1, OP_PLAIN, leaf_part(t, t->x, leaf),
                       t->has_shared_rows ? mirror : OP_PLAIN, raw);
    if (adds)
        block_add(leaf_part(t, t->y, leaf), sum);
    const block result = adds ? sum : term;
    return isfinite(
        block_squares(block_at(result.type, result.data, result.rows * result.cols, 1)));
}

static hx_status meet_leaves(void *data, int64_t index, hx_arena *scratch)
{
    const meeting *t = data;
    const cluster_tree *tree = t->tree;
    const hx_range own = tree_owned(tree, tree->depth);
    const int cell = cell_ancestor((int)own.first, tree->depth - t->height) + (int)index;
    const int first = (int)hx_max(cell_first_descendant(cell, tree->depth), own.first);
    const int end = (int)hx_min(cell_first_descendant(cell, tree->depth) + (1 << t->height),
                                own.first + own.count);
    const int group = cell_ancestor(cell, group_level(tree));
    if (t->shared_group >= 0 && pair_home(group, t->shared_group) != group) {
        block_zero(block_cols(t->terms, first - (int)own.first, end - first));
        return HX_OK;
    }
    const hx_range last = tree_slots(tree, end - 1);
    const int start = (int)tree_slots(tree, first).first;
    const point_set points =
        point_set_slice(tree->points, start, (int)(last.first + last.count) - start);
    const point_set rows = t->has_shared_rows ? t->shared : points;
    const point_set cols = t->has_shared_rows ? points : t->shared;
    const block raw = block_new(scratch, t->matrix->type, rows.count, cols.count);
    const block sum = block_new(scratch, raw.type, t->y.rows, points.count);
    HX_TRY(hx_arena_status(scratch));
    HX_TRY(matrix_call(t->matrix, rows, cols, raw));
    bool is_finite = true;
    for (int leaf = first; leaf < end; leaf++) {
        const hx_range slots = tree_slots(tree, leaf);
        const block part =
            t->has_shared_rows ? block_cols(raw, (int)slots.first - start, (int)slots.count) : raw;
        is_finite &= multiply_leaf(t, leaf, part, t->y.data && group != t->shared_group, sum);
    }
    return is_finite ? HX_OK : matrix_scale(raw, raw, rows, cols);
}

/* Adds to t.y, and sets y at the listed rows of `rows` if there is a t.x. */
static hx_status meet(meeting t, const cluster_tree *rows, position_list list, block values,
                      block y, hx_arena *scratch)
{
    const int64_t mark = scratch->bytes;
    const hx_range own = tree_owned(t.tree, t.tree->depth);
    const int unknowns = rows->options.unknowns;
    HX_TRY(tree_share(rows, list, values, &t.shared, &t.shared_x, scratch));
    const block sums = block_new(scratch, values.type, t.x.rows, t.shared.count);
    if (t.x.type)
        t.terms = block_new(scratch, t.x.type, t.x.rows * t.shared.count, (int)own.count);
    const int64_t leaf_entries = t.shared.count * (tree_unknowns(t.tree) >> t.tree->depth);
    while (t.has_shared_rows && t.tree->depth - t.height > group_level(t.tree) &&
           leaf_entries << t.height < CALL_SIZE)
        t.height++;
    hx_status status = hx_arena_status(scratch);
    const int level = t.tree->depth - t.height;
    if (status == HX_OK && own.count > 0)
        status = workers_run(t.tree->team,
                             cell_ancestor((int)(own.first + own.count - 1), level) -
                                 cell_ancestor((int)own.first, level) + 1,
                             meet_leaves, &t);
    HX_TRY(t.x.type ? hx_veto(rows->context, status) : hx_agree(rows->context, status));
    if (t.x.type) {
        HX_TRY(hx_reproducible_sum(rows->context, block_bytes(sums) / (int64_t)sizeof(double),
                                   own.count, t.terms.data, sums.data));
        block_scale(sums, sums, NULL, t.shared.scale);
    }
    for (int i = 0; t.x.type && i < list.count; i++) {
        const int slot = tree_slot(rows, position_at(list, i));
        if (slot >= 0)
            block_copy(block_cols(y, slot, unknowns), block_cols(sums, i * unknowns, unknowns));
    }
    hx_arena_rewind(scratch, mark);
    return HX_OK;
}

static hx_status scale_source(const kernel_matrix *m, block x, block *scaled, hx_arena *scratch)
{
    *scaled = block_new(scratch, x.type, x.rows, x.cols);
    HX_TRY(hx_agree(m->tree.context, hx_arena_status(scratch)));
    block_scale(*scaled, x, NULL, m->tree.points.scale);
    return HX_OK;
}

static int64_t shared_at_once(const kernel_matrix *m, block x)
{
    const int64_t count = hx_min(hx_max(TERM_SIZE / x.rows, LEAST_SHARED), MOST_SHARED);
    return hx_max(count / m->tree.options.unknowns, 1);
}

static hx_status multiply_whole(const kernel_matrix *m, int side, position_list list, block x,
                                block y, hx_arena *scratch)
{
    const int unknowns = m->tree.options.unknowns;
    const block all = block_new(scratch, y.type, y.rows, y.cols);
    HX_TRY(hx_arena_status(scratch));
    block_multiply(all, 0, 1, OP_PLAIN, x, side ? OP_PLAIN : m->mirror, m->whole);
    for (int i = 0; y.cols > 0 && i < list.count; i++) {
        const int slot = (int)position_at(list, i) * unknowns;
        block_copy(block_cols(y, slot, unknowns), block_cols(all, slot, unknowns));
    }
    return HX_OK;
}

static hx_status multiply_rows(const kernel_matrix *m, const cluster_tree *rows, int side,
                               position_list list, block x, block y, hx_arena *scratch)
{
    if (m->tree.depth == 0 && rows == &m->tree)
        return hx_agree(rows->context, multiply_whole(m, side, list, x, y, scratch));
    meeting t = {m, &m->tree, .has_shared_rows = side == 0, .shared_group = -1};
    HX_TRY(scale_source(m, x, &t.x, scratch));
    const int64_t step = shared_at_once(m, x);
    for (int64_t first = 0; first < list.count; first += step) {
        HX_TRY(
            meet(t, rows, position_slice(list, first, step), (block){.type = x.type}, y, scratch));
        if (!list.positions)
            matrix_report(m, "exact product",
                          (double)hx_min(first + step, list.count) / (double)list.count);
    }
    return HX_OK;
}

hx_status exact_rows(const kernel_matrix *m, const cluster_tree *rows, int side, position_list list,
                     block x, block y)
{
    hx_arena scratch = workers_arena(m->tree.team);
    const hx_status status = multiply_rows(m, rows, side, list, x, y, &scratch);
    hx_arena_release(&scratch);
    return status;
}

hx_status exact_columns(const kernel_matrix *m, const cluster_tree *rows, int side,
                        position_list list, block x, block y)
{
    hx_arena scratch = workers_arena(m->tree.team);
    const meeting t = {m, rows, .has_shared_rows = side == 1, .y = y, .shared_group = -1};
    hx_status status = scale_source(m, x, &x, &scratch);
    block_zero(y);
    const int64_t step = shared_at_once(m, x);
    for (int64_t first = 0; status == HX_OK && first < list.count; first += step)
        status = meet(t, &m->tree, position_slice(list, first, step), x, y, &scratch);
    block_scale(y, y, NULL, rows->points.scale);
    hx_arena_release(&scratch);
    return status;
}

static hx_status multiply_sides(const kernel_matrix *m, const char *phase, block x, const block *y,
                                hx_arena *scratch)
{
    const cluster_tree *tree = &m->tree;
    const int level = group_level(tree);
    meeting t = {m, tree, .has_shared_rows = true, .shared_group = -1};
    t.y = m->sides == 2 ? y[1] : block_new(scratch, x.type, x.rows, x.cols);
    HX_TRY(scale_source(m, x, &t.x, scratch));
    block_zero(t.y);
    const int64_t step = shared_at_once(m, x);
    for (int i = 0; i < level_size(level); i++) {
        const hx_range group = tree_positions(tree, level_first(level) + i);
        const position_list list = {group.count, .first = group.first};
        t.shared_group = m->sides == 1 ? level_first(level) + i : -1;
        for (int64_t first = 0; first < list.count; first += step)
            HX_TRY(meet(t, tree, position_slice(list, first, step), t.x, y[0], scratch));
        matrix_report(m, phase, (i + 1.0) / level_size(level));
    }
    block_scale(t.y, t.y, NULL, tree->points.scale);
    if (m->sides == 1)
        block_add(y[0], t.y);
    return HX_OK;
}

hx_status exact_sides(const kernel_matrix *m, const char *phase, block x, const block *y)
{
    hx_arena scratch = workers_arena(m->tree.team);
    const hx_status status = multiply_sides(m, phase, x, y, &scratch);
    hx_arena_release(&scratch);
    return status;
}

hx_status exact_multiply(const kernel_matrix *m, const cluster_tree *rows, int side, block x,
                         block y)
{
    return exact_rows(m, rows, side, (position_list){.count = rows->size}, x, y);
}
