#include "hmatrix/matrix.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "hmatrix/tuning.h"

hx_status matrix_create(kernel_matrix *m, geometry *g, workers *team)
{
    g->users++;
    m->geometry = g;
    m->neighbors = &g->neighbors;
    m->tree = g->tree;
    m->tree.team = team;
    return HX_NEW(m->tree.points.scale, m->tree.points.count);
}

void matrix_destroy(kernel_matrix *m)
{
    hx_arena_release(&m->memory);
    samples_destroy(&m->samples);
    free(m->tree.points.scale);
    geometry_release(&m->geometry);
}

void matrix_set_kernel(kernel_matrix *m, const hx_kernel *kernel)
{
    m->kernel = *kernel;
    m->whole = (block){0};
    m->odd = (odd_points){0};
    hx_arena_release(&m->memory);
    m->type = scalar_type(kernel->is_complex, false);
    m->sides = kernel->symmetry == HX_GENERAL ? 2 : 1;
    m->mirror = matrix_is_definite(m) ? OP_ADJOINT : OP_TRANSPOSE;
}

static hx_status name_bad_entry(block entries, point_set rows, point_set cols)
{
    for (int j = 0; j < entries.cols; j++)
        for (int i = 0; i < entries.rows; i++) {
            const double complex value = block_get(entries, i, j);
            if (!isfinite(creal(value)) || !isfinite(cimag(value)))
                return hx_fail(HX_ERROR_KERNEL,
                               "the kernel's entry for points %" PRId64 " and %" PRId64
                               " is not finite",
                               rows.index[i], cols.index[j]);
        }
    return hx_fail(HX_ERROR_KERNEL, "the kernel gave an entry that is not finite");
}

hx_status matrix_call(const kernel_matrix *m, point_set rows, point_set cols, block raw)
{
    const hx_points row_view = point_set_view(rows);
    const hx_points col_view = point_set_view(cols);
    const int code = m->kernel.entries(m->kernel.data, &row_view, &col_view, raw.data);
    if (code == 0)
        return HX_OK;
    return hx_fail(HX_ERROR_KERNEL,
                   "the kernel returned %d for the %d by %d block that starts with the entry for "
                   "points %" PRId64 " and %" PRId64,
                   code, rows.count, cols.count, rows.index[0], cols.index[0]);
}

hx_status matrix_scale(block to, block raw, point_set rows, point_set cols)
{
    return block_scale(to, raw, rows.scale, cols.scale) ? HX_OK : name_bad_entry(to, rows, cols);
}

static hx_status evaluate_plain(const kernel_matrix *m, point_set rows, point_set cols, block to,
                                hx_arena *scratch)
{
    const int step = (int)hx_min(hx_max(KERNEL_BATCH / rows.count, 16), cols.count);
    const bool is_in_place = to.type == m->type && to.ld == to.rows;
    const block raw = block_new(scratch, m->type, rows.count, is_in_place ? 0 : step);
    HX_TRY(hx_arena_status(scratch));
    for (int first = 0; first < cols.count; first += step) {
        const block part = block_cols(to, first, (int)hx_min(step, cols.count - first));
        const point_set some = point_set_slice(cols, first, part.cols);
        const block entries = is_in_place ? part : block_cols(raw, 0, part.cols);
        HX_TRY(matrix_call(m, rows, some, entries));
        HX_TRY(matrix_scale(part, entries, rows, some));
    }
    return HX_OK;
}

hx_status matrix_evaluate(const kernel_matrix *m, int side, point_set rows, point_set cols,
                          block to, hx_arena *scratch)
{
    if (rows.count == 0 || cols.count == 0)
        return HX_OK;
    const int64_t mark = scratch->bytes;
    if (side == 0) {
        HX_TRY(evaluate_plain(m, rows, cols, to, scratch));
    } else {
        block mirrored;
        HX_TRY(matrix_block(m, 0, cols, rows, to.type, &mirrored, scratch));
        block_take(to, m->mirror, mirrored, NULL, NULL);
    }
    hx_arena_rewind(scratch, mark);
    return HX_OK;
}

hx_status matrix_block(const kernel_matrix *m, int side, point_set rows, point_set cols,
                       const scalar *type, block *result, hx_arena *scratch)
{
    *result = block_new(scratch, type, rows.count, cols.count);
    HX_TRY(hx_arena_status(scratch));
    return matrix_evaluate(m, side, rows, cols, *result, scratch);
}

static hx_status evaluate_whole(void *data, int64_t index, hx_arena *scratch)
{
    (void)index;
    kernel_matrix *m = data;
    m->whole = block_new(&m->memory, m->type, m->tree.points.count, m->tree.points.count);
    HX_TRY(hx_arena_status(&m->memory));
    return matrix_evaluate(m, 0, m->tree.points, m->tree.points, m->whole, scratch);
}

hx_status matrix_keep_whole(kernel_matrix *m)
{
    hx_arena_release(&m->memory);
    m->memory = workers_arena(m->tree.team);
    if (m->tree.depth > 0)
        return HX_OK;
    return hx_agree(m->tree.context,
                    workers_run(m->tree.team, tree_owned(&m->tree, 0).count, evaluate_whole, m));
}

static hx_status add_odd(kernel_matrix *m, const bool *marks, bool *is_odd)
{
    const cluster_tree *tree = &m->tree;
    const int unknowns = tree->options.unknowns;
    for (int i = 0; i < tree->points.count; i++)
        is_odd[i / unknowns] |= marks[i];
    for (int64_t i = 0; i < m->odd.list.count; i++)
        if (tree_slot(tree, m->odd.list.positions[i]) >= 0)
            is_odd[m->odd.list.positions[i] - tree->first] = true;
    odd_points odd;
    HX_TRY(tree_list(tree, is_odd, &odd.list, &m->memory));
    HX_TRY(
        tree_share(tree, odd.list, (block){.type = m->type}, &odd.points, &(block){0}, &m->memory));
    m->odd = odd;
    return HX_OK;
}

hx_status matrix_add_odd(kernel_matrix *m, const bool *marks)
{
    bool *is_odd = NULL;
    hx_status status = hx_agree(m->tree.context, HX_NEW(is_odd, m->tree.points.count));
    if (status == HX_OK)
        status = add_odd(m, marks, is_odd);
    m->memory.failed = false;
    free(is_odd);
    return status;
}

void matrix_report(const kernel_matrix *m, const char *phase, double fraction)
{
    if (m->progress)
        m->progress(m->progress_data, phase, fraction);
}

void matrix_progress(const kernel_matrix *m, const char *phase, int level, double fraction)
{
    matrix_report(m, phase, (m->tree.depth - level + fraction) / (m->tree.depth + 1));
}
