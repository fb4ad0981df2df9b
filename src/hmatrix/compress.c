#include "hmatrix/compress.h"

#include <math.h>

#include "comm/veto.h"
#include "hmatrix/pair.h"
#include "hmatrix/tuning.h"

static hx_status stack_rows(compression *s, point_set all)
{
    const int64_t mark = s->scratch->bytes;
    for (int first = 0; first < all.count; first += STACKED_ROWS) {
        const point_set rows =
            point_set_slice(all, first, (int)hx_min(STACKED_ROWS, all.count - first));
        for (int side = 0; side < s->matrix->sides; side++) {
            /* The last side is the mirror of side 0, and a mirror is the quicker to sketch. Given
             * rows may be targets, which the kernel takes only as rows. */
            const bool is_mirrored = other_side(s->matrix, side) == 0 && s->plan.given.count == 0;
            block entries;
            HX_TRY(matrix_block(s->matrix, 0, is_mirrored ? s->own : rows,
                                is_mirrored ? rows : s->own, s->type, &entries, s->scratch));
            sketch_add(&s->sketch, is_mirrored ? s->matrix->mirror : OP_PLAIN, entries,
                       rows.weight);
            hx_arena_rewind(s->scratch, mark);
        }
    }
    return HX_OK;
}

static hx_status stack_entries(compression *s, row_role role)
{
    const int64_t mark = s->scratch->bytes;
    point_set rows;
    HX_TRY(rows_gather(&s->plan, role, &rows, s->scratch));
    HX_TRY(stack_rows(s, rows));
    hx_arena_rewind(s->scratch, mark);
    return HX_OK;
}

/* The odd points, but for those in close cells, which need no help. */
static hx_status stack_odd(compression *s)
{
    const cluster_tree *tree = &s->matrix->tree;
    const odd_points *odd = &s->matrix->odd;
    if (s->plan.given.count > 0 || odd->list.count == 0)
        return HX_OK;
    const cell_list close = relation_list(&s->matrix->neighbors->close, s->plan.cell);
    const int unknowns = tree->options.unknowns;
    for (int i = 0, first = 0; i <= close.count; i++) {
        const hx_range skipped =
            i < close.count ? tree_positions(tree, close.cells[i]) : (hx_range){tree->size, 0};
        const int end = (int)position_rank(odd->list, skipped.first);
        HX_TRY(stack_rows(
            s, point_set_slice(odd->points, first * unknowns, (end - first) * unknowns)));
        first = (int)position_rank(odd->list, skipped.first + skipped.count);
    }
    return HX_OK;
}

static void stack_stored(compression *s)
{
    const row_plan *p = &s->plan;
    for (int i = 0; p->stored && i < p->seen.count; i++) {
        const point_set rows = active_points(p->active, p->seen.cells[i]);
        for (int side = 0; p->stored[i] && side < s->matrix->sides; side++) {
            const oriented b = pair_block(s->matrix, s->type, p->stored[i], side,
                                          (pair_end){p->seen.cells[i], rows.count},
                                          (pair_end){p->cell, s->own.count});
            sketch_add(&s->sketch, b.op, b.stored, rows.weight);
        }
    }
}

/* Interpolates the weighted columns, and gives T for the plain ones. */
static hx_status fit(compression *s, interpolation *id)
{
    block rows;
    HX_TRY(sketch_read(&s->sketch, s->own.weight, &rows, s->scratch));
    HX_TRY(interpolate(rows, s->allowance, NOISE_FLOOR * s->type->epsilon, id, s->scratch));
    double *factors = hx_arena_take(s->scratch, s->own.count, sizeof *factors);
    HX_TRY(hx_arena_status(s->scratch));
    for (int j = 0; j < s->own.count; j++) {
        const double weight = s->own.weight[id->order[j]];
        factors[j] = j < id->t.rows ? weight : 1 / weight;
    }
    block_scale(id->t, id->t, factors, factors + id->t.rows);
    return HX_OK;
}

/* The weighted error on some rows, in allowances. */
static hx_status test(compression *s, row_role role, const interpolation *id, double *result)
{
    point_set rows;
    HX_TRY(rows_gather(&s->plan, role, &rows, s->scratch));
    const block error = block_new(s->scratch, s->matrix->type, rows.count, id->t.cols);
    double *factors = hx_arena_take(s->scratch, error.cols, sizeof *factors);
    HX_TRY(hx_arena_status(s->scratch));
    for (int r = 0; r < error.cols; r++)
        factors[r] = s->own.weight[interpolation_redundant(id)[r]] / s->allowance;
    double squares = 0;
    for (int side = 0; error.cols > 0 && side < s->matrix->sides; side++) {
        block entries;
        HX_TRY(matrix_block(s->matrix, side, rows, s->own, error.type, &entries, s->scratch));
        HX_TRY(interpolation_error(error, id, OP_PLAIN, entries, s->scratch));
        block_scale(error, error, rows.weight, factors);
        squares += block_squares(error);
    }
    *result = sqrt(squares);
    return HX_OK;
}

/* With no compression, every unknown is in the skeleton, or none is. */
static hx_status trivial_split(const compression *s, int rank, interpolation *id)
{
    id->order = hx_arena_take(s->scratch, s->own.count, sizeof *id->order);
    id->t = block_new(s->scratch, s->matrix->type, rank, s->own.count - rank);
    HX_TRY(hx_arena_status(s->scratch));
    for (int j = 0; j < s->own.count; j++)
        id->order[j] = j;
    return HX_OK;
}

static hx_status begin(compression *s, compressor *c, hx_arena *scratch)
{
    const int cell = s->plan.cell;
    const int height = c->matrix->tree.depth - cell_level(cell);
    *s = (compression){.compressor = c,
                       .matrix = c->matrix,
                       .type = c->accuracy.type,
                       .plan = s->plan,
                       .own = active_points(c->active, cell),
                       .allowance =
                           CELL_ALLOWANCE * c->accuracy.threshold * pow(THRESHOLD_GROWTH, height),
                       .scratch = scratch};
    /* With nothing compressed, all that needs pivoting waits for the root, which sees every row. */
    const bool waits = s->allowance == 0 && cell > 0 && !matrix_is_definite(c->matrix);
    s->is_alone = !waits && (s->own.count == 0 || (s->plan.seen.count == 0 && s->plan.room == 0));
    s->is_needed = !s->is_alone && s->allowance > 0;
    if (!s->is_needed)
        return HX_OK;
    HX_TRY(sketch_create(&s->sketch, s->type, (int)(SKETCH_ROWS * s->own.count), s->own.count,
                         (uint64_t)cell, scratch));
    stack_stored(s);
    HX_TRY(stack_odd(s));
    return stack_entries(s, ROWS_FITTED);
}

hx_status compression_begin(compression *s, compressor *c, int cell, cell_list seen,
                            void *const *stored, hx_arena *scratch)
{
    HX_TRY(rows_plan(&s->plan, c->matrix, c->active, cell, seen, stored, c->accuracy, scratch));
    return begin(s, c, scratch);
}

hx_status compression_end(compression *s, interpolation *id)
{
    s->compressor->unknowns += s->own.count;
    if (!s->is_needed)
        return trivial_split(s, s->is_alone ? 0 : s->own.count, id);
    HX_TRY(fit(s, id));

    /* Each failed test takes in its rows, and more. */
    double error = 0;
    double last_error = 0;
    HX_TRY(test(s, ROWS_TESTED, id, &error));
    HX_TRY(test(s, ROWS_LAST, id, &last_error));
    const bool has_spare_samples = s->plan.cuts[ROWS_TESTED] < s->plan.cuts[ROWS_LAST];
    if (error > TESTED_ERROR || (last_error > REFIT_ERROR && has_spare_samples)) {
        HX_TRY(stack_entries(s, ROWS_TESTED));
        HX_TRY(stack_entries(s, ROWS_RESERVE));
        HX_TRY(fit(s, id));
        HX_TRY(test(s, ROWS_LAST, id, &last_error));
    }
    if (last_error <= REFIT_ERROR)
        return HX_OK;
    s->compressor->excess += (int64_t)fmin(last_error * last_error, INT32_MAX);
    HX_TRY(stack_entries(s, ROWS_LAST));
    return fit(s, id);
}

hx_status compress_against(compressor *c, int cell, point_set rows, int testable, interpolation *id,
                           hx_arena *scratch)
{
    compression s = {.plan = rows_given(cell, rows, testable)};
    HX_TRY(begin(&s, c, scratch));
    return compression_end(&s, id);
}

hx_status compressor_vote(compressor *c, kernel_matrix *m, hx_status status, bool *must_repeat)
{
    const cluster_tree *tree = &m->tree;
    const int level = c->active->level;
    int64_t sums[2] = {c->excess, c->unknowns};
    HX_TRY(hx_veto(tree->context, status));
    HX_TRY(hx_allreduce(tree->context, HX_INT64, HX_SUM, 2, sums));
    c->is_starved = (double)sums[0] > STARVED_EXCESS * (double)sums[1];
    *must_repeat = c->is_starved && samples_can_grow(&m->samples, tree, level);
    if (!*must_repeat)
        return HX_OK;
    c->excess = c->unknowns = 0;
    return samples_grow(&m->samples, tree, m->neighbors, level);
}
