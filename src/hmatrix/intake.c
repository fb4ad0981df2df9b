#include "hmatrix/intake.h"

/* Compression sees, in full, each cell that is not near but is close, far, or changed. */
hx_status intake_begin(intake *in, const panel_table *t, compressor *c, int cell, hx_arena *scratch)
{
    const front *f = t->front;
    const neighbors *n = &f->matrix->neighbors;
    const cell_list linked = n->linked.lists[cell];
    int *seen = hx_arena_take(scratch, linked.count, sizeof *seen);
    void **stored = hx_arena_take(scratch, linked.count, sizeof *stored);
    HX_TRY(hx_arena_status(scratch));
    int count = 0;
    for (int i = 0; i < linked.count; i++) {
        const int other = seen[count] = linked.cells[i];
        stored[count] = front_pair(f, cell, other)->data;
        const bool is_cousin =
            cell > 0 && cell_list_find(n->close.lists[cell_parent(cell)], cell_parent(other)) >= 0;
        count += (stored[count] || is_cousin) && cell_list_find(n->near.lists[cell], other) < 0;
    }
    *in = (intake){.cell = cell};
    for (int side = 0; side < f->matrix->sides; side++)
        HX_TRY(block_clone(front_block(f, front_pair(f, cell, cell), side), &in->diagonal[side],
                           scratch));
    return compression_begin(&in->rows, c, cell, (cell_list){count, seen}, stored, scratch);
}

/* Sketches the source's weighted V over the cells that are not near this one. False if there are
 * none. */
static bool sketch_outer_rows(const panel_table *t, int cell, int source, int side, sketch *outer)
{
    const panel *p = panel_of(t, source);
    const cell_list cells = panel_cells(t, source);
    bool has_rows = false;
    for (int slot = 0, first = 0; slot <= cells.count; slot++) {
        if (slot < cells.count && cell_list_find(panel_cells(t, cell), cells.cells[slot]) < 0)
            continue;
        const int count = p->starts[slot] - p->starts[first];
        if (outer)
            sketch_add(outer, OP_PLAIN,
                       block_rows(panel_block(t, source, side), p->starts[first], count),
                       p->weights + p->starts[first]);
        has_rows |= count > 0;
        first = slot + 1;
    }
    return has_rows;
}

/* All of a source's fill-in lies in as many rows as it eliminated unknowns, so a sketch of its
 * multipliers gives it with no need to form it. */
static hx_status stack_fill_in(intake *in, const panel_table *t, int source, int side,
                               hx_arena *scratch)
{
    const kernel_matrix *m = t->front->matrix;
    const block right = panel_rows(t, source, panel_p(m, other_side(m, side)), in->cell);
    const uint64_t seed = (uint64_t)source << 32 | (uint64_t)(2 * in->cell + side);
    sketch outer;
    HX_TRY(sketch_create(&outer, right.type, right.cols, seed, scratch));
    double *ones = hx_arena_take(scratch, outer.size, sizeof *ones);
    const block mirrored = block_new(scratch, right.type, right.rows, outer.size);
    HX_TRY(hx_arena_status(scratch));
    for (int i = 0; i < outer.size; i++)
        ones[i] = 1;
    sketch_outer_rows(t, in->cell, source, side, &outer);
    block left;
    HX_TRY(sketch_read(&outer, ones, &left, scratch));
    HX_TRY(block_as(right.type, left, &left, scratch));
    block_multiply(mirrored, 0, 1, OP_PLAIN, right, m->mirror, left);
    sketch_add(&in->rows.sketch, m->mirror, mirrored, ones);
    return HX_OK;
}

static hx_status take_in(intake *in, const panel_table *t, int source, hx_arena *scratch)
{
    const int64_t mark = scratch->bytes;
    const bool has_fill_in = in->rows.is_needed && sketch_outer_rows(t, in->cell, source, 0, NULL);
    for (int side = 0; side < t->front->matrix->sides; side++) {
        HX_TRY(panel_subtract(t, source, side, in->cell, in->cell, in->diagonal[side], scratch));
        if (has_fill_in)
            HX_TRY(stack_fill_in(in, t, source, side, scratch));
        hx_arena_rewind(scratch, mark);
    }
    return HX_OK;
}

hx_status intake_advance(intake *in, const panel_table *t, int color, hx_arena *scratch)
{
    const cell_list near = panel_cells(t, in->cell);
    for (; in->colors < color; in->colors++)
        for (const int *source = near.cells; source < near.cells + near.count; source++)
            if (t->front->matrix->neighbors.color[*source] == in->colors &&
                panel_of(t, *source)->rest > 0)
                HX_TRY(take_in(in, t, *source, scratch));
    return HX_OK;
}
