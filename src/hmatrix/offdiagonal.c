#include "hmatrix/offdiagonal.h"

static bool is_source(const panel_table *t, int source, int cell)
{
    return comes_before(t, source, cell) && panel_of(t, source)->rest > 0;
}

/* T acts on a source's rows for the cell before any product with them. */
static hx_status combine(const panel_table *t, const pivot_data *p, int source, int side,
                         block *combined, hx_arena *arena)
{
    const kernel_matrix *m = t->front->matrix;
    const block rows = panel_rows(t, source, panel_p(m, other_side(m, side)), p->cell);
    *combined = block_new(arena, rows.type, rows.cols, p->id.t.cols);
    HX_TRY(hx_arena_status(arena));
    return interpolation_error(*combined, &p->id, m->mirror, rows, arena);
}

hx_status offdiagonal_combine(const panel_table *t, pivot_data *p, hx_arena *arena)
{
    const cell_list near = panel_cells(t, p->cell);
    p->combined = hx_arena_take(arena, near.count, sizeof *p->combined);
    HX_TRY(hx_arena_status(arena));
    for (int slot = 0; slot < near.count; slot++)
        for (int side = 0;
             is_source(t, near.cells[slot], p->cell) && side < t->front->matrix->sides; side++)
            HX_TRY(combine(t, p, near.cells[slot], side, &p->combined[slot][side], arena));
    return HX_OK;
}

/* Fills `sorted` with the front's blocks, for the unknowns that the cells have now. */
static void take_front(const panel_table *table, const pivot_data *p, int side, cell_list cells,
                       block sorted)
{
    const front *f = table->front;
    for (int i = 0, first = 0; i < cells.count; i++) {
        const int other = cells.cells[i];
        const int count = count_for(table, p->cell, other);
        const oriented b =
            pair_block(f->matrix, f->type, front_pair(f, other, p->cell)->data, side,
                       (pair_end){other, front_size(f, other)}, (pair_end){p->cell, sorted.cols});
        block_take(block_rows(sorted, first, count), b.op, b.stored,
                   comes_before(table, other, p->cell) ? panel_of(table, other)->order : NULL,
                   p->id.order);
        first += count;
    }
}

static hx_status subtract_sources(const panel_table *t, const pivot_data *p, int side, int other,
                                  block rows, hx_arena *scratch)
{
    const cell_list near = panel_cells(t, p->cell);
    const int64_t mark = scratch->bytes;
    for (int slot = 0; slot < near.count; slot++) {
        const int source = near.cells[slot];
        if (!comes_before(t, source, p->cell) || !are_near(t, other, source) ||
            !is_source(t, source, p->cell))
            continue;
        block combined = p->combined ? p->combined[slot][side] : (block){0};
        if (!p->combined)
            HX_TRY(combine(t, p, source, side, &combined, scratch));
        HX_TRY(
            subtract_pieces(rows, panel_rows(t, source, side, other), OP_PLAIN, combined, scratch));
        hx_arena_rewind(scratch, mark);
    }
    return HX_OK;
}

hx_status offdiagonal_form(const panel_table *t, const pivot_data *p, int first, int end,
                           block rows[MOST_BLOCKS], hx_arena *arena)
{
    const kernel_matrix *m = t->front->matrix;
    const cell_list cells = {end - first, panel_cells(t, p->cell).cells + first};
    const block weights = p->id.t;
    int count = 0;
    for (int i = 0; i < cells.count; i++)
        count += count_for(t, p->cell, cells.cells[i]);
    for (int side = 0; side < m->sides; side++) {
        const block sorted = block_new(arena, weights.type, count, weights.rows + weights.cols);
        HX_TRY(hx_arena_status(arena));
        const block rest = rows[panel_p(m, side)] = block_cols(sorted, weights.rows, weights.cols);
        take_front(t, p, side, cells, sorted);
        block_multiply(rest, 1, -1, OP_PLAIN, block_cols(sorted, 0, weights.rows), OP_PLAIN,
                       weights);
        for (int i = 0, start = 0; i < cells.count; i++) {
            const block part = block_rows(rest, start, count_for(t, p->cell, cells.cells[i]));
            HX_TRY(subtract_sources(t, p, side, cells.cells[i], part, arena));
            start += part.rows;
        }
    }
    return HX_OK;
}

hx_status divide_by_pivot(const kernel_matrix *m, block pivot, const int *exchanges,
                          block rows[MOST_BLOCKS], hx_arena *arena)
{
    if (matrix_is_definite(m)) {
        block_divide(rows[0], OP_ADJOINT, TRIANGLE_LOWER, pivot);
        return HX_OK;
    }
    for (int side = 0; side < m->sides; side++) {
        HX_TRY(block_clone(rows[panel_p(m, side)], &rows[side], arena));
        block_lu_divide(rows[side], side ? OP_TRANSPOSE : OP_PLAIN, pivot, exchanges);
    }
    return HX_OK;
}
