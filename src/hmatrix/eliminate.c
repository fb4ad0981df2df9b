#include "hmatrix/eliminate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "hmatrix/tuning.h"

static hx_status factor_definite(block pivot)
{
    if (block_cholesky(pivot))
        return HX_OK;
    return hx_fail(HX_ERROR_INDEFINITE, "the matrix is not positive definite to working precision");
}

static hx_status fail_singular(void)
{
    return hx_fail(HX_ERROR_SINGULAR, "the matrix is singular to working precision");
}

static int slot_count(const candidate *t)
{
    return panel_cells(t->table, t->shared.cell).count;
}

static int own_slot(const candidate *t)
{
    return cell_list_find(panel_cells(t->table, t->shared.cell), t->shared.cell);
}

/* Starting */

/* A definite matrix has one try, so its multipliers can start where they are to stay. */
static hx_status lay_out(candidate *t)
{
    const front *f = t->table->front;
    const kernel_matrix *m = f->matrix;
    const int cell = t->shared.cell;
    const cell_list near = panel_cells(t->table, cell);
    t->starts[0] = 0;
    for (int slot = 0; slot < near.count; slot++) {
        const int other = near.cells[slot];
        const int count = other == cell ? t->id.t.rows : count_for(t->table, cell, other);
        t->starts[slot + 1] = t->starts[slot] + count;
        t->pieces[slot] = (panel_piece){0};
        for (int which = m->sides; which < panel_blocks(m); which++)
            t->pieces[slot].blocks[which] =
                block_new(&t->table->memory, f->type, count, t->id.t.cols);
    }
    hx_arena *arena = matrix_is_definite(m) ? t->lasting : t->scratch;
    for (int side = 0; side < m->sides; side++)
        t->multipliers[side] = block_new(arena, f->type, t->starts[near.count], t->id.t.cols);
    HX_TRY(hx_arena_status(&t->table->memory));
    return hx_arena_status(arena);
}

static hx_status start_candidate(candidate *t)
{
    t->mark = t->scratch->bytes;
    t->shared = (pivot_data){t->shared.cell, .id.order = t->id.order};
    HX_TRY(block_as(t->table->front->type, t->id.t, &t->shared.id.t, t->scratch));
    block_convert(t->id.t, t->shared.id.t); /* rounded, as the sweeps will see it */
    return lay_out(t);
}

hx_status eliminate_begin(candidate *t, panel_table *table, int cell, interpolation id,
                          hx_arena *lasting, hx_arena *scratch)
{
    const int size = id.t.rows + id.t.cols;
    if (id.t.cols < LEAST_REDUNDANCY * size)
        id.t = block_at(id.t.type, id.t.data, size, 0);
    *t = (candidate){
        .shared.cell = cell, .table = table, .lasting = lasting, .scratch = scratch, .id = id};
    t->scores = hx_arena_take(scratch, 2 * (int64_t)id.t.cols, sizeof *t->scores);
    t->starts = hx_arena_take(lasting, slot_count(t) + 1, sizeof *t->starts);
    t->pieces = hx_arena_take(&table->memory, slot_count(t), sizeof *t->pieces);
    HX_TRY(hx_arena_status(&table->memory));
    HX_TRY(hx_arena_status(lasting));
    HX_TRY(hx_arena_status(scratch));
    return start_candidate(t);
}

/* The pivot */

/* For some of the cell's own rows: M(rows, R) - M(rows, S) T, and M(rows, S) in scratch. */
static hx_status form_own(const candidate *t, int side, const int *rows, block result,
                          block *skeleton)
{
    *skeleton = block_new(t->scratch, result.type, result.rows, t->id.t.rows);
    HX_TRY(hx_arena_status(t->scratch));
    block_take(*skeleton, OP_PLAIN, t->diagonal[side], rows, t->id.order);
    block_take(result, OP_PLAIN, t->diagonal[side], rows, interpolation_redundant(&t->id));
    block_multiply(result, 1, -1, OP_PLAIN, *skeleton, OP_PLAIN, t->id.t);
    return HX_OK;
}

static hx_status form_pivot(candidate *t)
{
    const kernel_matrix *m = t->table->front->matrix;
    const block wide = t->id.t;
    t->pivot = block_new(t->scratch, m->type, wide.cols, wide.cols);
    for (int side = 0; side < m->sides; side++) {
        block *own = &t->own[panel_p(m, side)];
        *own = block_new(t->scratch, m->type, wide.rows, wide.cols);
        HX_TRY(form_own(t, side, t->id.order, *own, &t->skeletons[side]));
    }
    block across;
    HX_TRY(form_own(t, 0, interpolation_redundant(&t->id), t->pivot, &across));
    block_multiply(t->pivot, 1, -1, m->mirror, wide, OP_PLAIN, t->own[panel_p(m, 0)]);
    return HX_OK;
}

/* A zero pivot scores infinity. */
static hx_status factor_pivot(candidate *t)
{
    const int count = t->pivot.rows;
    if (matrix_is_definite(t->table->front->matrix))
        return factor_definite(t->pivot);
    t->shared.exchanges = hx_arena_take(t->scratch, count, sizeof(int));
    HX_TRY(hx_arena_status(t->scratch));
    const bool is_singular = block_lu(t->pivot, t->shared.exchanges) >= 0;
    for (int r = 0; r < count; r++)
        t->scores[r] = is_singular && block_get(t->pivot, r, r) == 0 ? INFINITY : 0;
    return HX_OK;
}

static hx_status make_pivot(candidate *t)
{
    HX_TRY(form_pivot(t));
    HX_TRY(factor_pivot(t));
    return block_as(t->table->front->type, t->pivot, &t->shared.pivot, t->scratch);
}

hx_status eliminate_pivot(candidate *t, const block diagonal[2])
{
    const kernel_matrix *m = t->table->front->matrix;
    for (int side = 0; side < m->sides; side++)
        block_mirror(diagonal[side], m->mirror, diagonal[other_side(m, side)]);
    t->diagonal = diagonal;
    return make_pivot(t);
}

/* The panel */

void eliminate_take_rows(const candidate *t, int first, int end, const block rows[MOST_BLOCKS])
{
    const kernel_matrix *m = t->table->front->matrix;
    const int start = t->starts[first];
    for (int side = 0; side < m->sides; side++)
        block_convert(block_rows(t->multipliers[side], start, t->starts[end] - start), rows[side]);
    for (int which = m->sides; which < panel_blocks(m); which++)
        for (int slot = first; slot < end; slot++) {
            const block to = t->pieces[slot].blocks[which];
            block_convert(to, block_rows(rows[which], t->starts[slot] - start, to.rows));
        }
}

hx_status eliminate_own_rows(candidate *t)
{
    const kernel_matrix *m = t->table->front->matrix;
    HX_TRY(divide_by_pivot(m, t->pivot, t->shared.exchanges, t->own, t->scratch));
    eliminate_take_rows(t, own_slot(t), own_slot(t) + 1, t->own);
    for (int side = 0; side < m->sides; side++)
        block_subtract_lower(t->skeletons[side], t->own[side], m->mirror,
                             t->own[panel_p(m, other_side(m, side))]);
    return HX_OK;
}

hx_status eliminate_other_rows(candidate *t)
{
    const front *f = t->table->front;
    pivot_data *p = &t->shared;
    if (t->id.t.cols == 0)
        return HX_OK;
    HX_TRY(offdiagonal_combine(t->table, p, t->scratch));
    const int64_t mark = t->scratch->bytes;
    const int own = own_slot(t);
    for (int first = 0, end = 0; first < slot_count(t); first = end) {
        end = first == own || is_shareable(f, p->cell) ? first + 1
              : first < own                            ? own
                                                       : slot_count(t);
        if (first == own)
            continue;
        block rows[MOST_BLOCKS];
        HX_TRY(offdiagonal_form(t->table, p, first, end, rows, t->scratch));
        HX_TRY(divide_by_pivot(f->matrix, p->pivot, p->exchanges, rows, t->scratch));
        eliminate_take_rows(t, first, end, rows);
        hx_arena_rewind(t->scratch, mark);
    }
    return HX_OK;
}

/* Pivoting */

static double worst_score(const candidate *t)
{
    const int count = t->id.t.cols;
    double worst = 0;
    for (int r = 0; r < count; r++)
        worst = fmax(worst, t->scores[r]);
    double *peaks = t->scores + count;
    for (int side = 0; worst == 0 && side < t->table->front->matrix->sides; side++) {
        block_column_peaks(t->multipliers[side], peaks);
        for (int r = 0; r < count; r++)
            t->scores[r] = fmax(t->scores[r], peaks[r]);
    }
    for (int r = 0; r < count; r++)
        worst = fmax(worst, t->scores[r]);
    return worst;
}

static int compare_descending(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

/* One bad direction spoils every multiplier, so only the worst few unknowns are held back. If
 * that fails again and again, as for a row of zeros, all are. */
static hx_status defer_worst(interpolation *id, const double *scores, int most, hx_arena *scratch)
{
    const int count = id->t.cols;
    if (most > 4 * count)
        return interpolation_promote(id, scores, 0, scratch);
    double *sorted = hx_arena_take(scratch, count, sizeof *sorted);
    HX_TRY(hx_arena_status(scratch));
    memcpy(sorted, scores, (size_t)count * sizeof *sorted);
    qsort(sorted, (size_t)count, sizeof *sorted, compare_descending);
    return interpolation_promote(
        id, scores, fmax(sorted[hx_min(most, count) - 1], LARGEST_MULTIPLIER), scratch);
}

static hx_status stabilize(candidate *t)
{
    for (int most = 1; worst_score(t) > LARGEST_MULTIPLIER; most *= 2) {
        if (t->shared.cell == 0)
            return fail_singular();
        hx_arena_rewind(t->scratch, t->mark);
        HX_TRY(defer_worst(&t->id, t->scores, most, t->scratch));
        HX_TRY(start_candidate(t));
        HX_TRY(make_pivot(t));
        HX_TRY(eliminate_own_rows(t));
        HX_TRY(eliminate_other_rows(t));
    }
    return HX_OK;
}

/* The results */

static hx_status keep(candidate *t, elimination *e)
{
    const kernel_matrix *m = t->table->front->matrix;
    const pivot_data *p = &t->shared;
    HX_TRY(interpolation_copy(&e->id, &p->id, p->id.t.type, t->lasting));
    HX_TRY(block_clone(p->pivot, &e->pivot, t->lasting));
    e->exchanges = p->exchanges ? hx_arena_take(t->lasting, p->pivot.rows, sizeof(int)) : NULL;
    HX_TRY(hx_arena_status(t->lasting));
    if (p->exchanges)
        memcpy(e->exchanges, p->exchanges, (size_t)p->pivot.rows * sizeof(int));
    e->starts = t->starts;
    for (int side = 0; side < m->sides; side++) {
        e->multipliers[side] = t->multipliers[side];
        if (!matrix_is_definite(m))
            HX_TRY(block_clone(t->multipliers[side], &e->multipliers[side], t->lasting));
    }
    return HX_OK;
}

static hx_status weigh_rows(const candidate *t, double *weights)
{
    const active_level *active = t->table->front->active;
    const int cell = t->shared.cell;
    const cell_list near = panel_cells(t->table, cell);
    for (int slot = 0; slot < near.count; slot++) {
        const int other = near.cells[slot];
        const double *from = comes_before(t->table, other, cell)
                                 ? panel_skeleton_weights(t->table, other)
                                 : active_points(active, other).weight;
        if (other != cell)
            memcpy(weights + t->starts[slot], from,
                   (size_t)(t->starts[slot + 1] - t->starts[slot]) * sizeof *from);
    }
    return skeleton_weights(active_points(active, cell), &t->id, weights + t->starts[own_slot(t)],
                            t->scratch);
}

static hx_status enter_panel(const candidate *t, const elimination *e)
{
    panel_table *table = t->table;
    const kernel_matrix *m = table->front->matrix;
    const int cell = t->shared.cell;
    const int rank = e->id.t.rows;
    panel *p = panel_of(table, cell);
    *p = (panel){e->id.order, rank, e->id.t.cols, t->starts, .pieces = t->pieces};
    p->weights = hx_arena_take(&table->memory, e->multipliers->rows, sizeof *p->weights);
    p->diagonal = hx_arena_take(&table->memory, pair_bytes(m, m->type, rank, rank), 1);
    HX_TRY(hx_arena_status(&table->memory));
    for (int side = 0; side < m->sides; side++) {
        panel_cut(p, slot_count(t), side, e->multipliers[side]);
        block_copy(pair_side(m->type, p->diagonal, side, rank, rank), t->skeletons[side]);
    }
    HX_TRY(weigh_rows(t, p->weights));
    return panel_enter(table, cell);
}

hx_status eliminate_end(candidate *t, elimination *result)
{
    if (!matrix_is_definite(t->table->front->matrix))
        HX_TRY(stabilize(t));
    HX_TRY(keep(t, result));
    return enter_panel(t, result);
}

hx_status eliminate_whole(const kernel_matrix *m, elimination *e, hx_arena *lasting)
{
    static const int NO_ROWS[2] = {0};
    const int n = m->whole.rows;
    const block empty = block_new(lasting, m->type, 0, n);
    *e = (elimination){.id = {hx_arena_take(lasting, n, sizeof(int)), empty},
                       .multipliers = {empty, empty},
                       .starts = NO_ROWS};
    e->exchanges = matrix_is_definite(m) ? NULL : hx_arena_take(lasting, n, sizeof(int));
    HX_TRY(block_clone(m->whole, &e->pivot, lasting));
    for (int j = 0; j < n; j++)
        e->id.order[j] = j;
    if (matrix_is_definite(m))
        return factor_definite(e->pivot);
    return block_lu(e->pivot, e->exchanges) < 0 ? HX_OK : fail_singular();
}

void elimination_logdet(const elimination *e, double logarithm[2])
{
    logarithm[0] = logarithm[1] = 0;
    for (int r = 0; r < e->pivot.rows; r++) {
        const double complex pivot = block_get(e->pivot, r, r);
        logarithm[0] += (e->exchanges ? 1 : 2) * log(cabs(pivot));
        if (e->exchanges)
            logarithm[1] += carg(pivot) / M_PI + (e->exchanges[r] != r);
    }
}
