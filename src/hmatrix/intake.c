#include "hmatrix/intake.h"

#include "hmatrix/tuning.h"

/* Compression sees, in full, each cell that is not near but is close, far, or changed. */
hx_status intake_begin(intake *in, const panel_table *t, compressor *c, int cell, hx_arena *scratch)
{
    const front *f = t->front;
    const neighbors *n = f->matrix->neighbors;
    const cell_list linked = relation_list(&n->linked, cell);
    int *seen = hx_arena_take(scratch, linked.count, sizeof *seen);
    void **stored = hx_arena_take(scratch, linked.count, sizeof *stored);
    HX_TRY(hx_arena_status(scratch));
    int count = 0;
    for (int i = 0; i < linked.count; i++) {
        const int other = seen[count] = linked.cells[i];
        stored[count] = front_pair(f, cell, other)->data;
        const bool is_cousin =
            cell > 0 &&
            cell_list_find(relation_list(&n->close, cell_parent(cell)), cell_parent(other)) >= 0;
        count += (stored[count] || is_cousin) && !are_near(t, cell, other);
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
    const bool joins = !is_shareable(t->front, source);
    bool has_rows = false;
    for (int first = 0, end = 0; first < cells.count; first = end) {
        end = first + 1;
        if (are_near(t, cell, cells.cells[first]))
            continue;
        while (joins && end < cells.count && !are_near(t, cell, cells.cells[end]))
            end++;
        block rows = p->pieces[first].formed[side];
        rows.rows = p->starts[end] - p->starts[first];
        if (outer)
            sketch_add(outer, OP_PLAIN, rows, p->weights + p->starts[first]);
        has_rows |= rows.rows > 0;
    }
    return has_rows;
}

/* All of a source's fill-in lies in as many rows as it eliminated unknowns, so a sketch of its
 * multipliers gives it with no need to form it. */
static hx_status stack_fill_in(intake *in, const panel_table *t, int source, int side,
                               hx_arena *scratch)
{
    if (!in->rows.is_needed || !sketch_outer_rows(t, in->cell, source, side, NULL))
        return HX_OK;
    const kernel_matrix *m = t->front->matrix;
    const block right = panel_rows(t, source, panel_p(m, other_side(m, side)), in->cell);
    const uint64_t seed = (uint64_t)source << 32 | (uint64_t)(2 * in->cell + side);
    sketch outer;
    HX_TRY(sketch_create(&outer, right.type, (int)(FILL_IN_ROWS * right.cols), right.cols, seed,
                         scratch));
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

static hx_status update_diagonal(intake *in, const panel_table *t, int source, int side,
                                 hx_arena *scratch)
{
    return panel_subtract(t, source, side, in->cell, in->cell, in->diagonal[side], scratch);
}

typedef hx_status taker(intake *in, const panel_table *t, int source, int side, hx_arena *scratch);

static hx_status take_in(intake *in, const panel_table *t, int *done, int color, taker *take,
                         hx_arena *scratch)
{
    const cell_list near = panel_cells(t, in->cell);
    const int64_t mark = scratch->bytes;
    for (; *done < color; ++*done)
        for (const int *source = near.cells; source < near.cells + near.count; source++) {
            const bool is_due = color_of(t, *source) == *done && panel_of(t, *source)->rest > 0;
            for (int side = 0; is_due && side < t->front->matrix->sides; side++) {
                HX_TRY(take(in, t, *source, side, scratch));
                hx_arena_rewind(scratch, mark);
            }
        }
    return HX_OK;
}

hx_status intake_rows(intake *in, const panel_table *t, int color, hx_arena *scratch)
{
    return take_in(in, t, &in->row_colors, color, stack_fill_in, scratch);
}

hx_status intake_diagonal(intake *in, const panel_table *t, int color, hx_arena *scratch)
{
    return take_in(in, t, &in->diagonal_colors, color, update_diagonal, scratch);
}
