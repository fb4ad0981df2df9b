/* Pivoted Cholesky of the Gram matrix picks the columns that pivoted QR would, several times
 * faster, but sees only half the digits. So a tight threshold takes several passes, each on what
 * the one before left over. */
#include "dense/interpolate.h"

#include <math.h>
#include <string.h>

/* All relative to the largest column's norm. */
static const double GRAM_LIMIT = 5e-7;  /* the lowest threshold that one pass meets */
static const double GRAM_FLOOR = 1e-7;  /* the smallest pivot that it resolves */
static const double PASS_DEPTH = 1e-5;  /* where a pass stops if another must follow */
static const double PASS_NOISE = 1e-10; /* the error that such a pass leaves in its projection */

hx_status interpolation_error(block error, const interpolation *id, block_op op, block a,
                              hx_arena *scratch)
{
    const int64_t mark = scratch->bytes;
    const block skeleton = block_new(scratch, a.type, error.rows, id->t.rows);
    HX_TRY(hx_arena_status(scratch));
    block_take(skeleton, op, a, NULL, id->order);
    block_take(error, op, a, NULL, interpolation_redundant(id));
    block_multiply(error, 1, -1, OP_PLAIN, skeleton, OP_PLAIN, id->t);
    hx_arena_rewind(scratch, mark);
    return HX_OK;
}

/* Takes out of `rest` what the normal equations left in the skeleton's span. */
static hx_status project_again(block a, block cholesky, interpolation *id, block rest,
                               hx_arena *arena)
{
    const block skeleton = block_new(arena, a.type, a.rows, id->t.rows);
    const block change = block_new(arena, a.type, id->t.cols, id->t.rows);
    const block step = block_new(arena, a.type, id->t.rows, id->t.cols);
    HX_TRY(hx_arena_status(arena));
    block_take(skeleton, OP_PLAIN, a, NULL, id->order);
    block_multiply(change, 0, 1, OP_ADJOINT, rest, OP_PLAIN, skeleton);
    block_divide(change, OP_ADJOINT, TRIANGLE_LOWER, cholesky);
    block_divide(change, OP_PLAIN, TRIANGLE_LOWER, cholesky);
    block_take(step, OP_ADJOINT, change, NULL, NULL);
    block_add(id->t, step);
    block_multiply(rest, 1, -1, OP_PLAIN, skeleton, OP_PLAIN, step);
    return HX_OK;
}

/* Extends the skeleton by that of `next`, which interpolates this decomposition's error. */
static hx_status compose(interpolation *id, interpolation *next, hx_arena *arena)
{
    const int rank = id->t.rows;
    const block t = block_new(arena, id->t.type, rank + next->t.rows, next->t.cols);
    HX_TRY(hx_arena_status(arena));
    HX_TRY(interpolation_error(block_rows(t, 0, rank), next, OP_PLAIN, id->t, arena));
    block_copy(block_rows(t, rank, next->t.rows), next->t);
    for (int j = 0; j < id->t.cols; j++)
        next->order[j] = id->order[rank + next->order[j]];
    memcpy(id->order + rank, next->order, (size_t)id->t.cols * sizeof *id->order);
    id->t = t;
    return HX_OK;
}

static hx_status decompose(block a, double threshold, double noise, double floor, interpolation *id,
                           hx_arena *arena);

static hx_status pass_again(block a, block cholesky, double threshold, double floor, double norm,
                            interpolation *id, hx_arena *arena)
{
    const block rest = block_new(arena, a.type, a.rows, id->t.cols);
    HX_TRY(hx_arena_status(arena));
    HX_TRY(interpolation_error(rest, id, OP_PLAIN, a, arena));
    if (threshold < PASS_NOISE * norm)
        HX_TRY(project_again(a, cholesky, id, rest, arena));
    interpolation next;
    HX_TRY(decompose(rest, threshold, 0, floor, &next, arena));
    return compose(id, &next, arena);
}

/* Gives up the last pivots for as long as the squared errors add up to no more than `allowed`.
 * `squares` is the Gram matrix's diagonal. */
static int give_up_pivots(block cholesky, int rank, const int *order, const double *squares,
                          double allowed)
{
    const int n = cholesky.rows;
    double error = -block_squares(block_cols(block_rows(cholesky, rank, n - rank), 0, rank));
    for (int j = rank; j < n; j++)
        error += squares[order[j]];
    for (error = fmax(error, 0); rank > 0; rank--) {
        error +=
            block_squares(block_cols(block_rows(cholesky, rank - 1, n - rank + 1), rank - 1, 1));
        if (error > allowed)
            break;
    }
    return rank;
}

/* No pivot is taken below `floor`, nor below `noise` times the largest. */
static hx_status decompose(block a, double threshold, double noise, double floor, interpolation *id,
                           hx_arena *arena)
{
    const int n = a.cols;
    const block gram = block_new(arena, a.type, n, n);
    double *squares = hx_arena_take(arena, n, sizeof *squares);
    double *work = hx_arena_take(arena, 2 * (int64_t)n, sizeof *work);
    id->order = hx_arena_take(arena, n, sizeof *id->order);
    HX_TRY(hx_arena_status(arena));

    block_gram(gram, a);
    double norm = 0;
    for (int j = 0; j < n; j++) {
        squares[j] = creal(block_get(gram, j, j));
        norm = fmax(norm, squares[j]);
        id->order[j] = j;
    }
    norm = sqrt(norm);
    floor = fmax(floor, noise * norm);
    const bool is_last = threshold >= GRAM_LIMIT * norm || floor >= GRAM_FLOOR * norm;
    const double least = is_last ? fmax(floor, GRAM_FLOOR * norm) : PASS_DEPTH * norm;
    int rank = norm > least ? block_pivoted_cholesky(gram, least * least, id->order, work) : 0;
    if (is_last)
        rank = give_up_pivots(gram, rank, id->order, squares, threshold * threshold);

    /* With the Gram matrix's leading columns [L1; L2] L1^H, T is (L2 L1^-1)^H. */
    const block l1 = block_rows(block_cols(gram, 0, rank), 0, rank);
    const block l2 = block_rows(block_cols(gram, 0, rank), rank, n - rank);
    id->t = block_new(arena, a.type, rank, n - rank);
    HX_TRY(hx_arena_status(arena));
    block_divide(l2, OP_PLAIN, TRIANGLE_LOWER, l1);
    block_take(id->t, OP_ADJOINT, l2, NULL, NULL);
    if (is_last || rank == 0 || rank == n)
        return HX_OK;
    return pass_again(a, l1, threshold, floor, norm, id, arena);
}

hx_status interpolate(block a, double threshold, double noise, interpolation *id, hx_arena *arena)
{
    return decompose(a, threshold, noise, threshold / sqrt(fmax(a.cols, 1)), id, arena);
}

static hx_status permute(block x, const int *order, hx_arena *scratch)
{
    block copy;
    HX_TRY(block_clone(x, &copy, scratch));
    block_take(x, OP_PLAIN, copy, NULL, order);
    return HX_OK;
}

hx_status interpolation_sort(const interpolation *id, block x, hx_arena *scratch)
{
    return permute(x, id->order, scratch);
}

hx_status interpolation_unsort(const interpolation *id, block x, hx_arena *scratch)
{
    int *inverse = hx_arena_take(scratch, x.cols, sizeof *inverse);
    HX_TRY(hx_arena_status(scratch));
    for (int j = 0; j < x.cols; j++)
        inverse[id->order[j]] = j;
    return permute(x, inverse, scratch);
}

hx_status interpolation_restrict(block skeleton, const interpolation *id, block_op op, block x,
                                 hx_arena *scratch)
{
    const int64_t mark = scratch->bytes;
    const block redundant = block_new(scratch, x.type, x.rows, id->t.cols);
    HX_TRY(hx_arena_status(scratch));
    block_take(skeleton, OP_PLAIN, x, NULL, id->order);
    block_take(redundant, OP_PLAIN, x, NULL, interpolation_redundant(id));
    block_multiply(skeleton, 1, 1, OP_PLAIN, redundant, op, id->t);
    hx_arena_rewind(scratch, mark);
    return HX_OK;
}

hx_status interpolation_copy(interpolation *to, const interpolation *from, const scalar *type,
                             hx_arena *arena)
{
    const int n = from->t.rows + from->t.cols;
    to->order = hx_arena_take(arena, n, sizeof *to->order);
    to->t = block_new(arena, type, from->t.rows, from->t.cols);
    HX_TRY(hx_arena_status(arena));
    memcpy(to->order, from->order, (size_t)n * sizeof *to->order);
    block_convert(to->t, from->t);
    return HX_OK;
}

hx_status interpolation_promote(interpolation *id, const double *scores, double limit,
                                hx_arena *arena)
{
    const block old = id->t;
    const int n = old.rows + old.cols;
    int *order = hx_arena_take(arena, n, sizeof *order);
    int *kept = hx_arena_take(arena, old.cols, sizeof *kept);
    HX_TRY(hx_arena_status(arena));
    memcpy(order, id->order, (size_t)old.rows * sizeof *order);
    int rank = old.rows;
    int count = 0;
    for (int j = 0; j < old.cols; j++) {
        if (scores[j] >= limit)
            order[rank++] = id->order[old.rows + j];
        else
            kept[count++] = j;
    }
    for (int j = 0; j < count; j++)
        order[rank + j] = id->order[old.rows + kept[j]];

    *id = (interpolation){order, block_new(arena, old.type, rank, count)};
    HX_TRY(hx_arena_status(arena));
    block_zero(id->t);
    block_take(block_rows(id->t, 0, old.rows), OP_PLAIN, old, NULL, kept);
    return HX_OK;
}
