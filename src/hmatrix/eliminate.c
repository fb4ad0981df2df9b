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

static void divide(block b, int side, block pivot, const int *exchanges)
{
    if (exchanges)
        block_lu_divide(b, side ? OP_TRANSPOSE : OP_PLAIN, pivot, exchanges);
    else
        block_divide(b, OP_ADJOINT, TRIANGLE_LOWER, pivot);
}

/* Turns the blocks V, which start as P, into what they are. */
static void divide_blocks(const kernel_matrix *m, const block *blocks, block pivot,
                          const int *exchanges)
{
    for (int side = 0; side < m->sides; side++) {
        if (!matrix_is_definite(m))
            block_copy(blocks[side], blocks[panel_p(m, side)]);
        divide(blocks[side], side, pivot, exchanges);
    }
}

/* The other near cells' rows */

bool is_shareable(const front *f, int cell)
{
    return front_size(f, cell) >= SHAREABLE_SIZE;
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

static void subtract_sources(const panel_table *table, const pivot_data *p, int side,
                             cell_list cells, block rows)
{
    const cell_list sources = panel_cells(table, p->cell);
    for (int i = 0, first = 0; i < cells.count; i++) {
        const int other = cells.cells[i];
        const int count = count_for(table, p->cell, other);
        for (int slot = 0; slot < sources.count; slot++)
            if (p->combined[slot][side].rows > 0 &&
                cell_list_find(panel_cells(table, other), sources.cells[slot]) >= 0)
                block_multiply(block_rows(rows, first, count), 1, -1, OP_PLAIN,
                               panel_rows(table, sources.cells[slot], side, other), OP_PLAIN,
                               p->combined[slot][side]);
        first += count;
    }
}

/* The arithmetic is all in scratch, so that its bits do not depend on where the rows go. */
hx_status eliminate_rows(const panel_table *table, const pivot_data *p, int first, int end,
                         const block *rows, hx_arena *scratch)
{
    const kernel_matrix *m = table->front->matrix;
    const cell_list cells = {end - first, panel_cells(table, p->cell).cells + first};
    const block t = p->id.t;
    const int64_t mark = scratch->bytes;
    block blocks[MOST_BLOCKS];
    for (int side = 0; side < m->sides; side++) {
        const block sorted = block_new(scratch, t.type, rows->rows, t.rows + t.cols);
        blocks[side] = block_new(scratch, t.type, rows->rows, matrix_is_definite(m) ? 0 : t.cols);
        HX_TRY(hx_arena_status(scratch));
        const block rest = blocks[panel_p(m, side)] = block_cols(sorted, t.rows, t.cols);
        take_front(table, p, side, cells, sorted);
        block_multiply(rest, 1, -1, OP_PLAIN, block_cols(sorted, 0, t.rows), OP_PLAIN, t);
        subtract_sources(table, p, side, cells, rest);
    }
    divide_blocks(m, blocks, p->pivot, p->exchanges);
    for (int which = 0; which < panel_blocks(m); which++)
        block_copy(rows[which], blocks[which]);
    hx_arena_rewind(scratch, mark);
    return HX_OK;
}

void candidate_rows(const candidate *t, int first, int end, block rows[MOST_BLOCKS])
{
    for (int which = 0; which < panel_blocks(t->table->front->matrix); which++)
        rows[which] =
            block_rows(t->blocks[which], t->starts[first], t->starts[end] - t->starts[first]);
}

static int own_slot(const candidate *t)
{
    return cell_list_find(panel_cells(t->table, t->shared.cell), t->shared.cell);
}

static hx_status form_others(candidate *t)
{
    const int count = panel_cells(t->table, t->shared.cell).count;
    const int own = own_slot(t);
    for (int first = 0, end = 0; t->has_rows && first < count; first = end) {
        const bool is_one = first == own || is_shareable(t->table->front, t->shared.cell);
        end = is_one ? first + 1 : first < own ? own : count;
        block rows[MOST_BLOCKS];
        candidate_rows(t, first, end, rows);
        if (first != own)
            HX_TRY(eliminate_rows(t->table, &t->shared, first, end, rows, t->scratch));
    }
    return HX_OK;
}

/* The cell's own rows */

/* For some of them: M(rows, R) - M(rows, S) T, and M(rows, S) in scratch. */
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
    for (int which = 0; which < panel_blocks(m); which++)
        t->own[which] = block_new(t->scratch, m->type, wide.rows, wide.cols);
    for (int side = 0; side < m->sides; side++)
        HX_TRY(form_own(t, side, t->id.order, t->own[panel_p(m, side)], &t->skeletons[side]));
    block across;
    HX_TRY(form_own(t, 0, interpolation_redundant(&t->id), t->pivot, &across));
    block_multiply(t->pivot, 1, -1, m->mirror, wide, OP_PLAIN, t->own[panel_p(m, 0)]);
    return HX_OK;
}

/* A zero pivot scores infinity, and leaves no rows to form. */
static hx_status factor_pivot(candidate *t)
{
    const int count = t->pivot.rows;
    t->has_rows = count > 0;
    if (matrix_is_definite(t->table->front->matrix))
        return factor_definite(t->pivot);
    t->shared.exchanges = hx_arena_take(t->scratch, count, sizeof(int));
    HX_TRY(hx_arena_status(t->scratch));
    t->has_rows &= block_lu(t->pivot, t->shared.exchanges) < 0;
    for (int r = 0; r < count; r++)
        t->scores[r] = !t->has_rows && block_get(t->pivot, r, r) == 0 ? INFINITY : 0;
    return HX_OK;
}

/* T acts on each source's rows for the cell before any product with them. */
static hx_status combine_sources(candidate *t)
{
    const kernel_matrix *m = t->table->front->matrix;
    pivot_data *p = &t->shared;
    const cell_list sources = panel_cells(t->table, p->cell);
    p->combined = hx_arena_take(t->scratch, sources.count, sizeof *p->combined);
    HX_TRY(hx_arena_status(t->scratch));
    memset(p->combined, 0, (size_t)sources.count * sizeof *p->combined);
    for (int slot = 0; slot < sources.count; slot++) {
        const int source = sources.cells[slot];
        const int rest =
            comes_before(t->table, source, p->cell) ? panel_of(t->table, source)->rest : 0;
        for (int side = 0; rest > 0 && side < m->sides; side++) {
            p->combined[slot][side] = block_new(t->scratch, p->id.t.type, rest, p->id.t.cols);
            HX_TRY(hx_arena_status(t->scratch));
            HX_TRY(interpolation_error(
                p->combined[slot][side], &p->id, m->mirror,
                panel_rows(t->table, source, panel_p(m, other_side(m, side)), p->cell),
                t->scratch));
        }
    }
    return HX_OK;
}

/* A definite matrix has one try, so its blocks can start where they are to stay. */
static hx_status lay_out(candidate *t)
{
    const front *f = t->table->front;
    const int cell = t->shared.cell;
    const cell_list near = panel_cells(t->table, cell);
    t->starts[0] = 0;
    for (int slot = 0; slot < near.count; slot++)
        t->starts[slot + 1] =
            t->starts[slot] +
            (near.cells[slot] == cell ? t->id.t.rows : count_for(t->table, cell, near.cells[slot]));
    hx_arena *arena = matrix_is_definite(f->matrix) ? t->lasting : t->scratch;
    for (int which = 0; which < panel_blocks(f->matrix); which++)
        t->blocks[which] = block_new(arena, f->type, t->starts[near.count], t->id.t.cols);
    return hx_arena_status(arena);
}

static hx_status start_candidate(candidate *t)
{
    const front *f = t->table->front;
    t->mark = t->scratch->bytes;
    t->shared.id.order = t->id.order;
    HX_TRY(block_as(f->type, t->id.t, &t->shared.id.t, t->scratch));
    block_convert(t->id.t, t->shared.id.t); /* rounded, as the sweeps will see it */
    HX_TRY(form_pivot(t));
    HX_TRY(factor_pivot(t));
    HX_TRY(block_as(f->type, t->pivot, &t->shared.pivot, t->scratch));
    HX_TRY(lay_out(t));
    if (!t->has_rows)
        return HX_OK;
    block rows[MOST_BLOCKS];
    candidate_rows(t, own_slot(t), own_slot(t) + 1, rows);
    divide_blocks(f->matrix, t->own, t->pivot, t->shared.exchanges);
    for (int which = 0; which < panel_blocks(f->matrix); which++)
        block_convert(rows[which], t->own[which]);
    return combine_sources(t);
}

hx_status eliminate_begin(candidate *t, panel_table *table, int cell, interpolation id,
                          const block diagonal[2], hx_arena *lasting, hx_arena *scratch)
{
    const kernel_matrix *m = table->front->matrix;
    for (int side = 0; side < m->sides; side++)
        block_mirror(diagonal[side], m->mirror, diagonal[other_side(m, side)]);
    if (id.t.cols < LEAST_REDUNDANCY * diagonal->rows)
        id.t = block_at(id.t.type, id.t.data, diagonal->rows, 0);
    *t = (candidate){.shared.cell = cell,
                     .table = table,
                     .lasting = lasting,
                     .scratch = scratch,
                     .diagonal = diagonal,
                     .id = id};
    t->scores = hx_arena_take(scratch, 2 * (int64_t)id.t.cols, sizeof *t->scores);
    t->starts =
        hx_arena_take(&table->memory, panel_cells(table, cell).count + 1, sizeof *t->starts);
    HX_TRY(hx_arena_status(&table->memory));
    HX_TRY(hx_arena_status(scratch));
    return start_candidate(t);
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
        block_column_peaks(t->blocks[side], peaks);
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
        HX_TRY(form_others(t));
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
    for (int which = 0; !matrix_is_definite(m) && which < panel_blocks(m); which++)
        HX_TRY(block_clone(t->blocks[which], &t->blocks[which],
                           which < m->sides ? t->lasting : &t->table->memory));
    for (int side = 0; side < m->sides; side++)
        e->multipliers[side] = t->blocks[side];
    return HX_OK;
}

static hx_status weigh_rows(const candidate *t, double *weights)
{
    const active_level *active = &t->table->front->active;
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
    *p = (panel){e->id.order, rank, e->id.t.cols, .starts = t->starts};
    p->weights = hx_arena_take(&table->memory, t->blocks->rows, sizeof *p->weights);
    p->diagonal = hx_arena_take(&table->memory, pair_bytes(m, m->type, rank, rank), 1);
    HX_TRY(panel_open(table, cell));
    for (int which = 0; which < panel_blocks(m); which++)
        p->blocks[which] = t->blocks[which].data;
    for (int side = 0; side < m->sides; side++) {
        block_subtract_lower(t->skeletons[side], t->own[side], m->mirror,
                             t->own[panel_p(m, other_side(m, side))]);
        block_copy(pair_side(m->type, p->diagonal, side, rank, rank), t->skeletons[side]);
    }
    HX_TRY(weigh_rows(t, p->weights));
    return panels_keep_skeleton(table, cell);
}

hx_status eliminate_end(candidate *t, elimination *result)
{
    HX_TRY(form_others(t));
    if (!matrix_is_definite(t->table->front->matrix))
        HX_TRY(stabilize(t));
    HX_TRY(keep(t, result));
    return enter_panel(t, result);
}

hx_status eliminate_whole(const kernel_matrix *m, elimination *e, hx_arena *lasting)
{
    const int n = m->whole.rows;
    const block empty = block_new(lasting, m->type, 0, n);
    *e = (elimination){.id = {hx_arena_take(lasting, n, sizeof(int)), empty},
                       .multipliers = {empty, empty}};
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
