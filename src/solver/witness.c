#include "solver/witness.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "hmatrix/exact.h"
#include "solver/drawing.h"

static const char COMPARING[] = "comparing all entries: the kernel is not declared smooth";

void witness_forget(hx_solver *s)
{
    hx_arena_release(&s->witness.memory);
    s->witness = (witness){.memory = workers_arena(&s->team)};
}

void witness_forget_part(hx_solver *s, solver_part part)
{
    s->witness.has_errors[part][0] = s->witness.has_errors[part][1] = false;
}

hx_status apply_part(hx_solver *s, solver_part part, int side, block x, block y)
{
    if (part == PART_FACTOR)
        return sweep_multiply(&s->sweeper, &s->factor, side, x, y);
    if (!s->operator.matrix)
        return exact_multiply(&s->matrix, solver_tree(s), side, x, y);
    return operator_apply(&s->operator, side, x, y);
}

static void square_differences(block a, block b, double *squares)
{
    const int parts = a.type->is_complex ? 2 : 1;
    for (int64_t i = 0; i < a.cols; i++) {
        squares[i] = 0;
        for (int part = 0; part < parts; part++) {
            const double difference = ((const double *)a.data)[i * a.ld * parts + part] -
                                      ((const double *)b.data)[i * b.ld * parts + part];
            squares[i] += difference * difference;
        }
        squares[i] = isfinite(squares[i]) ? squares[i] : HUGE_ERROR;
    }
}

/* No value is near zero, and equal entries in a row do not cancel. */
static double noise_at(const cluster_tree *tree, int slot)
{
    const double noise =
        hx_noise(hx_hash(2) + (uint64_t)(tree->first * tree->options.unknowns + slot));
    return (noise + copysign(0.5, noise)) / sqrt(13.0 / 12);
}

static hx_status make_room(hx_solver *s)
{
    witness *w = &s->witness;
    const cluster_tree *tree = solver_tree(s);
    const int count = tree->points.count;
    const block z = block_new(&w->memory, s->matrix.type, 1, count);
    for (int side = 0; side < s->matrix.sides; side++) {
        w->images[side] = block_new(&w->memory, z.type, 1, count);
        for (int part = 0; part < PART_COUNT; part++)
            w->errors[part][side] = hx_arena_take(&w->memory, count, sizeof(double));
    }
    const hx_status status = hx_agree(s->context, hx_arena_status(&w->memory));
    if (status != HX_OK)
        witness_forget(s);
    HX_TRY(status);
    w->z = z;
    block_zero(z);
    for (int i = 0; i < count; i++)
        *(double *)block_cols(z, i, 1).data = noise_at(tree, i);
    return HX_OK;
}

/* Evenly spread over the tree's order, which spreads them over space too. */
static hx_status multiply_sample(hx_solver *s, int side)
{
    const cluster_tree *tree = solver_tree(s);
    const int unknowns = tree->options.unknowns;
    const block z = s->witness.z;
    int64_t positions[WITNESS_POINTS];
    const position_list list = {hx_min(WITNESS_POINTS, tree->size), .positions = positions};
    block_zero(z);
    for (int64_t i = 0; i < list.count; i++) {
        const int64_t first = even_share(tree->size, i, list.count);
        const int64_t length = even_share(tree->size, i + 1, list.count) - first;
        positions[i] = first + (int64_t)(hx_hash((uint64_t)i) % (uint64_t)length);
        const int slot = tree_slot(tree, positions[i]);
        for (int j = slot; slot >= 0 && j < slot + unknowns; j++)
            *(double *)block_cols(z, j, 1).data = sqrt((double)length) * noise_at(tree, j);
    }
    return exact_columns(&s->matrix, tree, side, list, z, s->witness.images[side]);
}

static hx_status find_errors(hx_solver *s, solver_part part, int side, hx_arena *scratch)
{
    witness *w = &s->witness;
    if (!w->z.type)
        HX_TRY(make_room(s));
    if (!w->has_image[side] && s->matrix.kernel.smooth) {
        HX_TRY(multiply_sample(s, side));
    } else if (!w->has_image[side]) {
        HX_TRY(exact_sides(&s->matrix, COMPARING, w->z, w->images));
        w->has_image[1 - side] = true;
    }
    w->has_image[side] = true;
    const block image = block_new(scratch, w->z.type, 1, w->z.cols);
    HX_TRY(hx_agree(s->context, hx_arena_status(scratch)));
    HX_TRY(apply_part(s, part, side, w->z, image));
    square_differences(image, w->images[side], w->errors[part][side]);
    w->has_errors[part][side] = true;
    return HX_OK;
}

hx_status witness_errors(hx_solver *s, solver_part part, int side, const double **errors)
{
    hx_arena scratch = workers_arena(&s->team);
    const hx_status status =
        s->witness.has_errors[part][side] ? HX_OK : find_errors(s, part, side, &scratch);
    hx_arena_release(&scratch);
    *errors = s->witness.errors[part][side];
    return status;
}

/* Sampling a source */

static double square_at(block x, int i, int j)
{
    const double *parts = block_rows(block_cols(x, j, 1), i, 1).data;
    return parts[0] * parts[0] + (x.type->is_complex ? parts[1] * parts[1] : 0);
}

/* Sets z to the source's largest entry in each column, at the size of all of them together. */
static void weigh_column(block source, int j, const double *norms, const double *units,
                         double least, block z, double *chance)
{
    int best = -1;
    double total = 0;
    double best_share = 0;
    for (int i = 0; i < source.rows; i++) {
        const double square = square_at(source, i, j);
        if (!(square > least * norms[i] * norms[i] && units[i] > 0))
            continue;
        total += square / units[i] / units[i];
        best = square / norms[i] / norms[i] > best_share ? i : best;
        best_share = fmax(best_share, square / norms[i] / norms[i]);
    }
    if (best < 0 || !isfinite(total))
        return;
    const double factor = sqrt(total / square_at(source, best, j));
    block_scale(block_cols(z, j, 1), block_rows(block_cols(source, j, 1), best, 1), &factor, NULL);
    *chance = fmax(*chance, fmin(WITNESS_POINTS * best_share, 1));
}

hx_status witness_draw(const batch *b, block source, const double *units, double least_share,
                       column_sample *sample)
{
    const cluster_tree *tree = solver_tree(b->solver);
    const int unknowns = tree->options.unknowns;
    const int points = source.cols / unknowns;
    *sample = (column_sample){.z = block_new(b->scratch, source.type, 1, source.cols)};
    double *chances = hx_arena_take(b->scratch, points, sizeof *chances);
    double norms[BATCH_WIDTH];
    HX_TRY(vectors_source_norm(b, source, norms));
    block_zero(sample->z);
    memset(chances, 0, (size_t)points * sizeof *chances);
    for (int j = 0; j < source.cols; j++)
        weigh_column(source, j, norms, units, least_share / (double)tree_unknowns(tree), sample->z,
                     &chances[j / unknowns]);
    for (int i = 0; i < points; i++) {
        const block part = block_cols(sample->z, i * unknowns, unknowns);
        if (chances[i] > 0)
            block_scale(part, part,
                        &(double){is_drawn(tree->first + i, chances[i]) ? 1 / sqrt(chances[i]) : 0},
                        NULL);
    }
    return drawing_list(tree, chances, &sample->list, b->scratch);
}

hx_status witness_compare(const batch *b, const column_sample *sample, block image, double **errors)
{
    const block exact = block_new(b->scratch, image.type, 1, image.cols);
    *errors = hx_arena_take(b->scratch, image.cols, sizeof **errors);
    HX_TRY(hx_agree(b->solver->context, hx_arena_status(b->scratch)));
    HX_TRY(
        exact_columns(&b->solver->matrix, batch_rows(b), b->side, sample->list, sample->z, exact));
    square_differences(image, exact, *errors);
    return HX_OK;
}
