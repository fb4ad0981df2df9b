#include "hmatrix/eliminate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "hmatrix/tuning.h"

typedef struct {
    const front *front;
    int cell, size;
    cell_list near;
    hx_arena *scratch;
} site;

static block diagonal_block(const site *s, int side)
{
    return front_block(s->front, front_pair(s->front, s->cell, s->cell), side);
}

/* The rows that the other near cells have in a panel, above the cell's own or below them. */
static int rows_around(const site *s, bool is_below)
{
    int rows = 0;
    for (const int *other = s->near.cells; other < s->near.cells + s->near.count; other++)
        if (is_below ? *other > s->cell : *other < s->cell)
            rows += active_count(&s->front->active, *other);
    return rows;
}

static block others_rows(const site *s, block panel, bool is_below)
{
    const int count = rows_around(s, is_below);
    return block_rows(panel, is_below ? panel.rows - count : 0, count);
}

/* A panel, and its rows for the cell's own skeleton in double precision. */
typedef struct {
    block all, own;
} panel;

/* One try at an elimination, in scratch. */
typedef struct {
    interpolation id;
    block pivot;
    int *exchanges;
    panel panels[2], multipliers[2];
    block skeletons[2]; /* M(S, S) */
} trial;

static void settle_own_rows(const site *s, panel p)
{
    block_convert(block_rows(p.all, rows_around(s, false), p.own.rows), p.own);
}

static hx_status form_others(const site *s, int side, const interpolation *id, block *result)
{
    const front *f = s->front;
    const int rank = id->t.rows;
    const int rows = rows_around(s, false) + rank + rows_around(s, true);
    const block sorted = block_new(s->scratch, f->type, rows, id->t.cols > 0 ? s->size : 0);
    HX_TRY(hx_arena_status(s->scratch));
    *result = block_cols(sorted, sorted.cols - id->t.cols, id->t.cols);
    if (id->t.cols == 0)
        return HX_OK;
    for (int i = 0, first = 0; i < s->near.count; i++) {
        const pair_end other = {s->near.cells[i], active_count(&f->active, s->near.cells[i])};
        if (other.cell != s->cell) {
            const oriented b =
                pair_block(f->matrix, f->type, front_pair(f, other.cell, s->cell)->data, side,
                           other, (pair_end){s->cell, s->size});
            block_take(block_rows(sorted, first, other.count), b.op, b.stored, NULL, id->order);
        }
        first += other.cell == s->cell ? rank : other.count;
    }
    for (int is_below = 0; is_below < 2; is_below++)
        block_multiply(others_rows(s, *result, is_below), 1, -1, OP_PLAIN,
                       others_rows(s, block_cols(sorted, 0, rank), is_below), OP_PLAIN, id->t);
    return HX_OK;
}

/* For some of the cell's own rows: M(rows, R) - M(rows, S) T, and M(rows, S) in scratch. */
static hx_status form_own(const site *s, int side, const interpolation *id, const int *rows,
                          block result, block *skeleton)
{
    *skeleton = block_new(s->scratch, result.type, result.rows, id->t.rows);
    HX_TRY(hx_arena_status(s->scratch));
    block_take(*skeleton, OP_PLAIN, diagonal_block(s, side), rows, id->order);
    block_take(result, OP_PLAIN, diagonal_block(s, side), rows, interpolation_redundant(id));
    block_multiply(result, 1, -1, OP_PLAIN, *skeleton, OP_PLAIN, id->t);
    return HX_OK;
}

/* Sets the interpolation, the pivot and the panels. */
static hx_status form(const site *s, interpolation id, trial *t)
{
    const kernel_matrix *m = s->front->matrix;
    *t = (trial){.id = id, .pivot = block_new(s->scratch, m->type, id.t.cols, id.t.cols)};
    HX_TRY(block_as(s->front->type, id.t, &t->id.t, s->scratch));
    block_convert(id.t, t->id.t); /* rounded, as the sweeps will see it */
    for (int side = 0; side < m->sides; side++) {
        t->panels[side].own = block_new(s->scratch, m->type, id.t.rows, id.t.cols);
        HX_TRY(form_own(s, side, &id, id.order, t->panels[side].own, &t->skeletons[side]));
        HX_TRY(form_others(s, side, &t->id, &t->panels[side].all));
    }
    block across;
    HX_TRY(form_own(s, 0, &id, interpolation_redundant(&id), t->pivot, &across));
    block_multiply(t->pivot, 1, -1, m->mirror, id.t, OP_PLAIN, t->panels[0].own);
    return HX_OK;
}

static void divide(block b, int side, block pivot, const int *exchanges)
{
    if (exchanges)
        block_lu_divide(b, side ? OP_TRANSPOSE : OP_PLAIN, pivot, exchanges);
    else
        block_divide(b, OP_ADJOINT, TRIANGLE_LOWER, pivot);
}

/* Turns the multipliers, which start as the panel, into what they are. */
static hx_status divide_panel(const site *s, const trial *t, int side)
{
    const panel v = t->multipliers[side];
    block rounded;
    HX_TRY(block_as(v.all.type, t->pivot, &rounded, s->scratch));
    for (int is_below = 0; is_below < 2; is_below++)
        divide(others_rows(s, v.all, is_below), side, rounded, t->exchanges);
    divide(v.own, side, t->pivot, t->exchanges);
    settle_own_rows(s, v);
    return HX_OK;
}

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

static hx_status eliminate_definite(const site *s, interpolation id, trial *t)
{
    HX_TRY(form(s, id, t));
    HX_TRY(factor_definite(t->pivot));
    t->multipliers[0] = t->panels[0];
    return divide_panel(s, t, 0);
}

/* Scores each redundant unknown by its largest multiplier. */
static hx_status try_lu(const site *s, interpolation id, trial *t, double *scores)
{
    const int count = id.t.cols;
    HX_TRY(form(s, id, t));
    t->exchanges = hx_arena_take(s->scratch, count, sizeof *t->exchanges);
    double *peaks = hx_arena_take(s->scratch, count, sizeof *peaks);
    HX_TRY(hx_arena_status(s->scratch));
    const int zero = block_lu(t->pivot, t->exchanges);
    for (int r = 0; r < count; r++)
        scores[r] = zero >= 0 && block_get(t->pivot, r, r) == 0 ? INFINITY : 0;
    for (int side = 0; zero < 0 && side < s->front->matrix->sides; side++) {
        settle_own_rows(s, t->panels[side]);
        HX_TRY(block_clone(t->panels[side].all, &t->multipliers[side].all, s->scratch));
        HX_TRY(block_clone(t->panels[side].own, &t->multipliers[side].own, s->scratch));
        HX_TRY(divide_panel(s, t, side));
        block_column_peaks(t->multipliers[side].all, peaks);
        for (int r = 0; r < count; r++)
            scores[r] = peaks[r] > scores[r] ? peaks[r] : scores[r];
    }
    return HX_OK;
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

static hx_status eliminate_with_pivoting(const site *s, interpolation id, trial *t)
{
    double *scores = hx_arena_take(s->scratch, id.t.cols, sizeof *scores);
    HX_TRY(hx_arena_status(s->scratch));
    for (int most = 1;; most *= 2) {
        const int64_t mark = s->scratch->bytes;
        HX_TRY(try_lu(s, id, t, scores));
        double worst = 0;
        for (int r = 0; r < id.t.cols; r++)
            worst = fmax(worst, scores[r]);
        if (worst <= LARGEST_MULTIPLIER)
            return HX_OK;
        if (s->cell == 0)
            return fail_singular();
        hx_arena_rewind(s->scratch, mark);
        HX_TRY(defer_worst(&id, scores, most, s->scratch));
    }
}

static hx_status keep(const front *f, const trial *t, elimination *e, hx_arena *lasting)
{
    const int count = t->pivot.rows;
    HX_TRY(interpolation_copy(&e->id, &t->id, f->type, lasting));
    e->pivot = block_new(lasting, f->type, count, count);
    e->exchanges = t->exchanges ? hx_arena_take(lasting, count, sizeof *e->exchanges) : NULL;
    for (int side = 0; side < f->matrix->sides; side++)
        HX_TRY(block_clone(t->multipliers[side].all, &e->multipliers[side], lasting));
    block_convert(e->pivot, t->pivot);
    if (t->exchanges)
        memcpy(e->exchanges, t->exchanges, (size_t)count * sizeof *e->exchanges);
    return HX_OK;
}

static hx_status pass_on(const kernel_matrix *m, const trial *t, const elimination *e,
                         coupling_blocks *coupling, hx_arena *passing)
{
    for (int side = 0; side < m->sides; side++) {
        coupling->multipliers[side] = coupling->panels[side] = e->multipliers[side];
        if (!matrix_is_definite(m))
            HX_TRY(block_clone(t->panels[side].all, &coupling->panels[side], passing));
        HX_TRY(block_clone(t->skeletons[side], &coupling->diagonal[side], passing));
        block_subtract_lower(coupling->diagonal[side], t->multipliers[side].own, m->mirror,
                             t->panels[other_side(m, side)].own);
    }
    return HX_OK;
}

hx_status eliminate_cell(const front *f, int cell, interpolation id, elimination *result,
                         coupling_blocks *coupling, hx_arena *lasting, hx_arena *passing,
                         hx_arena *scratch)
{
    const kernel_matrix *m = f->matrix;
    const site s = {f, cell, active_count(&f->active, cell), m->neighbors.near.lists[cell],
                    scratch};
    for (int side = 0; side < m->sides; side++)
        block_mirror(diagonal_block(&s, side), m->mirror, diagonal_block(&s, other_side(m, side)));
    if (id.t.cols < LEAST_REDUNDANCY * s.size)
        id.t = block_at(id.t.type, id.t.data, s.size, 0);
    trial t;
    HX_TRY((matrix_is_definite(m) ? eliminate_definite : eliminate_with_pivoting)(&s, id, &t));
    HX_TRY(keep(f, &t, result, lasting));
    return pass_on(m, &t, result, coupling, passing);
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
