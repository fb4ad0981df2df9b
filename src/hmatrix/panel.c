#include "hmatrix/panel.h"

#include <string.h>

#include "hmatrix/tuning.h"

bool is_shareable(const front *f, int cell)
{
    return front_size(f, cell) >= SHAREABLE_SIZE;
}

hx_status panels_create(panel_table *t, front *f)
{
    const int view = f->active->records.view;
    *t = (panel_table){f, .memory = workers_arena(f->matrix->tree.team)};
    t->panels = hx_arena_take(&t->memory, view, sizeof *t->panels);
    HX_TRY(hx_arena_status(&t->memory));
    memset(t->panels, 0, (size_t)view * sizeof *t->panels);
    return HX_OK;
}

/* Whether a source's rows of V for another rank's cell are needed once that is eliminated: for a
 * block whose home is here, or for a later own cell's panel. Its rows of P never are. */
static bool is_needed(const panel_table *t, int source, int cell)
{
    const cell_list near = panel_cells(t, source);
    for (const int *own = near.cells; own < near.cells + near.count; own++)
        if (front_owns(t->front, *own) &&
            (pair_home(*own, cell) == *own ||
             (comes_before(t, cell, *own) && are_near(t, *own, cell))))
            return true;
    return false;
}

static hx_status keep_skeleton(panel_table *t, int source, int slot)
{
    const panel *p = panel_of(t, source);
    const int cell = panel_cells(t, source).cells[slot];
    const panel *later = panel_of(t, cell);
    panel_piece *piece = &p->pieces[slot];
    if (p->rest == 0 || piece->is_kept || !comes_before(t, source, cell) || !later->order)
        return HX_OK;
    const kernel_matrix *m = t->front->matrix;
    const int count = front_owns(t->front, cell)   ? panel_blocks(m)
                      : is_needed(t, source, cell) ? m->sides
                                                   : 0;
    for (block *b = piece->blocks; b < piece->blocks + count; b++) {
        const block kept = block_new(&t->memory, b->type, later->rank, b->cols);
        HX_TRY(hx_arena_status(&t->memory));
        block_take(kept, OP_PLAIN, *b, later->order, NULL);
        *b = kept;
    }
    piece->is_kept = true;
    return HX_OK;
}

hx_status panel_keep_skeletons(panel_table *t, int source)
{
    for (int slot = 0; panel_of(t, source)->starts && slot < panel_cells(t, source).count; slot++)
        HX_TRY(keep_skeleton(t, source, slot));
    return HX_OK;
}

void panel_cut(const panel *p, int slots, int side, block multipliers)
{
    for (int slot = 0; slot < slots; slot++)
        p->pieces[slot].formed[side] =
            block_rows(multipliers, p->starts[slot], p->starts[slot + 1] - p->starts[slot]);
}

hx_status panel_enter(panel_table *t, int cell)
{
    const panel *p = panel_of(t, cell);
    const cell_list near = panel_cells(t, cell);
    for (int slot = 0; slot < near.count; slot++) {
        const int other = near.cells[slot];
        for (int side = 0; side < t->front->matrix->sides; side++)
            p->pieces[slot].blocks[side] = p->pieces[slot].formed[side];
        if (comes_before(t, other, cell) && panel_of(t, other)->starts)
            HX_TRY(keep_skeleton(t, other, cell_list_find(panel_cells(t, other), cell)));
    }
    return front_owns(t->front, cell) ? HX_OK : panel_keep_skeletons(t, cell);
}

hx_status subtract_pieces(block target, block left, block_op op, block right, hx_arena *scratch)
{
    const int64_t mark = scratch->bytes;
    if (target.rows == 1) {
        HX_TRY(block_clone(left, &left, scratch));
        HX_TRY(block_clone(right, &right, scratch));
    }
    block_multiply(target, 1, -1, OP_PLAIN, left, op, right);
    hx_arena_rewind(scratch, mark);
    return HX_OK;
}

hx_status panel_subtract(const panel_table *t, int source, int side, int high, int low,
                         block target, hx_arena *scratch)
{
    const kernel_matrix *m = t->front->matrix;
    const bool is_turned = pair_home(high, low) != low;
    const int other = other_side(m, side);
    block left = panel_rows(t, source, is_turned ? panel_p(m, side) : side, high);
    block right = panel_rows(t, source, is_turned ? other : panel_p(m, other), low);
    if (high != low)
        return subtract_pieces(target, left, m->mirror, right, scratch);
    const int64_t mark = scratch->bytes;
    HX_TRY(block_as(target.type, left, &left, scratch));
    if (matrix_is_definite(m))
        right = left;
    HX_TRY(block_as(target.type, right, &right, scratch));
    block_subtract_lower(target, left, m->mirror, right);
    hx_arena_rewind(scratch, mark);
    return HX_OK;
}
