#include "hmatrix/panel.h"

#include <string.h>

hx_status panels_create(panel_table *t, front *f)
{
    const int view = f->active.records.view;
    *t = (panel_table){f, .memory = workers_arena(f->matrix->tree.team)};
    t->panels = hx_arena_take(&t->memory, view, sizeof *t->panels);
    HX_TRY(hx_arena_status(&t->memory));
    memset(t->panels, 0, (size_t)view * sizeof *t->panels);
    return HX_OK;
}

block panel_block(const panel_table *t, int source, int which)
{
    const panel *p = panel_of(t, source);
    return block_at(t->front->type, p->blocks[which], p->starts[panel_cells(t, source).count],
                    p->rest);
}

block panel_rows(const panel_table *t, int source, int which, int near)
{
    const panel *p = panel_of(t, source);
    const cell_list cells = panel_cells(t, source);
    const int slot = cell_list_find(cells, near);
    if (p->kept[slot])
        return pair_side(t->front->type, p->kept[slot], which, panel_of(t, near)->rank, p->rest);
    return block_rows(block_at(t->front->type, p->blocks[which], p->starts[cells.count], p->rest),
                      p->starts[slot], p->starts[slot + 1] - p->starts[slot]);
}

hx_status panel_open(panel_table *t, int source)
{
    panel *p = panel_of(t, source);
    const int count = panel_cells(t, source).count;
    p->kept = hx_arena_take(&t->memory, count, sizeof *p->kept);
    HX_TRY(hx_arena_status(&t->memory));
    memset(p->kept, 0, (size_t)count * sizeof *p->kept);
    return HX_OK;
}

hx_status panels_keep_skeleton(panel_table *t, int cell)
{
    const panel *own = panel_of(t, cell);
    const cell_list near = panel_cells(t, cell);
    const int blocks = panel_blocks(t->front->matrix);
    for (const int *source = near.cells; source < near.cells + near.count; source++) {
        const panel *p = comes_before(t, *source, cell) ? panel_of(t, *source) : NULL;
        if (!p || !p->starts || p->rest == 0)
            continue;
        const block kept = block_new(&t->memory, t->front->type, own->rank, blocks * p->rest);
        HX_TRY(hx_arena_status(&t->memory));
        for (int which = 0; which < blocks; which++)
            block_take(block_cols(kept, which * p->rest, p->rest), OP_PLAIN,
                       panel_rows(t, *source, which, cell), own->order, NULL);
        p->kept[cell_list_find(panel_cells(t, *source), cell)] = kept.data;
    }
    return HX_OK;
}

hx_status panel_subtract(const panel_table *t, int source, int side, int high, int low,
                         block target, hx_arena *scratch)
{
    const kernel_matrix *m = t->front->matrix;
    block left = panel_rows(t, source, side, high);
    block right = panel_rows(t, source, panel_p(m, other_side(m, side)), low);
    if (high != low) {
        block_multiply(target, 1, -1, OP_PLAIN, left, m->mirror, right);
        return HX_OK;
    }
    const int64_t mark = scratch->bytes;
    HX_TRY(block_as(target.type, left, &left, scratch));
    if (matrix_is_definite(m))
        right = left;
    HX_TRY(block_as(target.type, right, &right, scratch));
    block_subtract_lower(target, left, m->mirror, right);
    hx_arena_rewind(scratch, mark);
    return HX_OK;
}
