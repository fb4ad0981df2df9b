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

/* One side of a try, in scratch. */
typedef struct {
    panel panel, multipliers;
    block skeleton; /* M(S, S) */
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
    for (int i = 0, first = 0; id->t.cols > 0 && i < s->near.count; i++) {
        const pair_end other = {s->near.cells[i], active_count(&f->active, s->near.cells[i])};
        if (other.cell != s->cell) {
            const oriented b = pair_block(f->matrix, f->type, front_pair(f, other.cell, s->cell)->data,
                                          side, other, (pair_end){s->cell, s->size});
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

/* Sets the interpolation and the pivot, in the arena, and the panels. */
static hx_status form(const site *s, interpolation id, elimination *e, trial sides[2],
                      hx_arena *arena)
{
    const kernel_matrix *m = s->front->matrix;
    HX_TRY(interpolation_copy(&e->id, &id, s->front->type, arena));
    e->pivot = block_new(arena, m->type, id.t.cols, id.t.cols);
    HX_TRY(hx_arena_status(arena));
    HX_TRY(block_as(m->type, e->id.t, &id.t, s->scratch)); /* rounded as the sweeps will see it */
    for (int side = 0; side < m->sides; side++) {
        trial *t = &sides[side];
        t->panel.own = block_new(s->scratch, m->type, id.t.rows, id.t.cols);
        HX_TRY(form_own(s, side, &id, id.order, t->panel.own, &t->skeleton));
        HX_TRY(form_others(s, side, &e->id, &t->panel.all));
    }
    block across;
    HX_TRY(form_own(s, 0, &id, interpolation_redundant(&id), e->pivot, &across));
    block_multiply(e->pivot, 1, -1, m->mirror, id.t, OP_PLAIN, sides[0].panel.own);
    return HX_OK;
}

void elimination_divide(block b, block_op op, const elimination *e)
{
    if (e->exchanges)
        block_lu_divide(b, op, e->pivot, e->exchanges);
    else
        block_divide(b, op, TRIANGLE_LOWER, e->pivot);
}

static hx_status divide_panel(const site *s, const elimination *e, block_op op, panel p)
{
    elimination rounded = *e;
    if (p.all.rows > p.own.rows)
        HX_TRY(block_as(p.all.type, e->pivot, &rounded.pivot, s->scratch));
    for (int is_below = 0; is_below < 2; is_below++)
        elimination_divide(others_rows(s, p.all, is_below), op, &rounded);
    elimination_divide(p.own, op, e);
    settle_own_rows(s, p);
    return HX_OK;
}

static hx_status eliminate_definite(const site *s, interpolation id, elimination *e, trial *t,
                                    hx_arena *lasting)
{
    HX_TRY(form(s, id, e, t, lasting));
    if (!block_cholesky(e->pivot))
        return hx_fail(HX_ERROR_INDEFINITE,
                       "the matrix is not positive definite to working precision");
    t->multipliers = t->panel;
    return divide_panel(s, e, OP_ADJOINT, t->multipliers);
}

/* One try, in scratch. Scores each redundant unknown by its largest multiplier. */
static hx_status try_lu(const site *s, interpolation id, elimination *e, trial sides[2],
                        double *scores)
{
    const int count = id.t.cols;
    HX_TRY(form(s, id, e, sides, s->scratch));
    e->exchanges = hx_arena_take(s->scratch, count, sizeof *e->exchanges);
    double *peaks = hx_arena_take(s->scratch, count, sizeof *peaks);
    HX_TRY(hx_arena_status(s->scratch));
    const int zero = block_lu(e->pivot, e->exchanges);
    for (int r = 0; r < count; r++)
        scores[r] = zero >= 0 && block_get(e->pivot, r, r) == 0 ? INFINITY : 0;
    for (int side = 0; zero < 0 && side < s->front->matrix->sides; side++) {
        trial *t = &sides[side];
        settle_own_rows(s, t->panel);
        HX_TRY(block_clone(t->panel.all, &t->multipliers.all, s->scratch));
        HX_TRY(block_clone(t->panel.own, &t->multipliers.own, s->scratch));
        HX_TRY(divide_panel(s, e, side ? OP_TRANSPOSE : OP_PLAIN, t->multipliers));
        block_column_peaks(t->multipliers.all, peaks);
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

static hx_status keep_lu(elimination *e, hx_arena *lasting)
{
    const elimination tried = *e;
    HX_TRY(interpolation_copy(&e->id, &tried.id, tried.id.t.type, lasting));
    e->exchanges = hx_arena_take(lasting, e->pivot.rows, sizeof *e->exchanges);
    HX_TRY(block_clone(tried.pivot, &e->pivot, lasting));
    memcpy(e->exchanges, tried.exchanges, (size_t)e->pivot.rows * sizeof *e->exchanges);
    return HX_OK;
}

static hx_status eliminate_with_pivoting(const site *s, interpolation id, elimination *e,
                                         trial sides[2], hx_arena *lasting)
{
    double *scores = hx_arena_take(s->scratch, id.t.cols, sizeof *scores);
    HX_TRY(hx_arena_status(s->scratch));
    for (int most = 1;; most *= 2) {
        const int64_t mark = s->scratch->bytes;
        HX_TRY(try_lu(s, id, e, sides, scores));
        double worst = 0;
        for (int r = 0; r < id.t.cols; r++)
            worst = fmax(worst, scores[r]);
        if (worst <= LARGEST_MULTIPLIER)
            return keep_lu(e, lasting);
        if (s->cell == 0)
            return hx_fail(HX_ERROR_SINGULAR, "the matrix is singular to working precision");
        hx_arena_rewind(s->scratch, mark);
        HX_TRY(defer_worst(&id, scores, most, s->scratch));
    }
}

static hx_status keep_sides(const kernel_matrix *m, const trial sides[2], elimination *e,
                            coupling_blocks *coupling, hx_arena *lasting, hx_arena *passing)
{
    for (int side = 0; side < m->sides; side++) {
        const trial *t = &sides[side];
        HX_TRY(block_clone(t->multipliers.all, &e->multipliers[side], lasting));
        coupling->multipliers[side] = coupling->panels[side] = e->multipliers[side];
        if (!matrix_is_definite(m))
            HX_TRY(block_clone(t->panel.all, &coupling->panels[side], passing));
        block_subtract_lower(t->skeleton, t->multipliers.own, m->mirror,
                             sides[other_side(m, side)].panel.own);
        HX_TRY(block_clone(t->skeleton, &coupling->diagonal[side], passing));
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
    trial sides[2];
    HX_TRY((matrix_is_definite(m) ? eliminate_definite : eliminate_with_pivoting)(&s, id, result,
                                                                                  sides, lasting));
    return keep_sides(m, sides, result, coupling, lasting, passing);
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
