#include "solver/check.h"

#include <math.h>

#include "comm/veto.h"
#include "hmatrix/exact.h"
#include "solver/survey.h"
#include "solver/witness.h"

/* Any factors serve that change how each product rounds. */
static const double ODD_FACTORS[] = {0.7853981633974483, 0.5772156649015329, 0.9159655941772190,
                                     0.6931471805599453};

/* One check in progress. */
typedef struct {
    const batch *batch;
    position_list rows;
    double *chances;           /* of this rank's points; NULL if all are taken */
    double norms[BATCH_WIDTH]; /* of the image */
    bool is_doubtful;          /* it passed or failed on too little evidence */
} inspection;

/* A block's norm over the image's, for its worst vector. */
typedef struct {
    double estimate, bound;
    double stretched; /* what it might be if a few rows gave most of the estimate; else 0 */
} relative_norm;

/* For each vector, the estimate of the squared norm, and of that estimate's variance. */
static hx_status sum_squares(const inspection *c, block error, double sums[BATCH_WIDTH][2])
{
    const batch *b = c->batch;
    const cluster_tree *tree = batch_rows(b);
    const int unknowns = tree->options.unknowns;
    const int64_t most = hx_min(c->rows.count, tree->points.count / unknowns);
    double(*terms)[2] = hx_arena_take(b->scratch, most * error.rows, sizeof *terms);
    HX_TRY(hx_veto(tree->context, hx_arena_status(b->scratch)));
    int64_t count = 0;
    for (int64_t p = 0; p < c->rows.count; p++) {
        const int slot = tree_slot(tree, position_at(c->rows, p));
        if (slot < 0)
            continue;
        const block part = block_cols(error, slot, unknowns);
        const double chance = c->chances ? fmin(c->chances[slot / unknowns], 1) : 1;
        double complex squares[BATCH_WIDTH];
        block_row_dots(part, part, b->weights ? b->weights + slot : NULL, squares);
        for (int i = 0; i < error.rows; i++) {
            const double square = creal(squares[i]);
            const double term = square == 0 ? 0 : square / c->norms[i] / c->norms[i] / chance;
            terms[count * error.rows + i][0] = term;
            terms[count * error.rows + i][1] = (1 - chance) * term * term;
        }
        count++;
    }
    return hx_reproducible_sum(tree->context, 2 * (int64_t)error.rows, count, &terms[0][0],
                               &sums[0][0]);
}

static hx_status measure(const inspection *c, block error, relative_norm *worst)
{
    double sums[BATCH_WIDTH][2];
    HX_TRY(sum_squares(c, error, sums));
    *worst = (relative_norm){0};
    for (int i = 0; i < error.rows; i++) {
        const double bound = sqrt(sums[i][0] + CHECK_CONFIDENCE * sqrt(sums[i][1]));
        worst->estimate = isnan(bound) ? INFINITY : fmax(worst->estimate, sqrt(sums[i][0]));
        worst->bound = isnan(bound) ? INFINITY : fmax(worst->bound, bound);
        if (sums[i][0] * sums[i][0] < FEW_ROWS * sums[i][1])
            worst->stretched = fmax(worst->stretched, UNSEEN_FACTOR * sqrt(sums[i][0]));
    }
    return HX_OK;
}

/* A new block with M source on the drawn rows. */
static hx_status multiply_rows(const inspection *c, block source, block *product)
{
    const batch *b = c->batch;
    HX_TRY(vectors_new(b, product));
    block_zero(*product);
    return exact_rows(&b->solver->matrix, batch_rows(b), b->side, c->rows, source, *product);
}

/* How far `product` moves when it is worked out again from a multiple of the source. The check
 * cannot see below this, and no vector of doubles has a much smaller residual. */
static hx_status measure_rounding(const inspection *c, block source, block product, double factor,
                                  relative_norm *rounding)
{
    const batch *b = c->batch;
    const block multiple = block_new(b->scratch, source.type, source.rows, source.cols);
    HX_TRY(hx_agree(b->solver->context, hx_arena_status(b->scratch)));
    block_zero(multiple);
    vectors_add(multiple, factor, source);
    block change;
    HX_TRY(multiply_rows(c, multiple, &change));
    vectors_add(change, -factor, product);
    return measure(c, change, rounding);
}

/* Where a few rows hold the rounding, one try can hide it by luck. So where it may come near the
 * tolerance, the worst of several counts. `likely` is its expected size, in tolerances. */
static hx_status watch_rounding(const inspection *c, block source, block product, double likely,
                                relative_norm *worst)
{
    const size_t tries = ROUNDING_DOUBT * likely > 1 ? sizeof ODD_FACTORS / sizeof *ODD_FACTORS
                                                     : ROUNDING_WATCH * likely > 1;
    for (size_t i = 0; i < tries; i++) {
        relative_norm rounding;
        HX_TRY(measure_rounding(c, source, product, ODD_FACTORS[i], &rounding));
        *worst = rounding.bound > worst->bound ? rounding : *worst;
    }
    return HX_OK;
}

static hx_status inspect(inspection *c, block image, block source, verdict *v)
{
    const batch *b = c->batch;
    const hx_solver *s = b->solver;
    const double tolerance = s->options.tolerance;
    block error;
    double ratio = 0;
    relative_norm residual;
    relative_norm rounding = {0};
    HX_TRY(measure_ratio(b, image, source, &ratio));
    HX_TRY(multiply_rows(c, source, &error));
    HX_TRY(watch_rounding(c, source, error,
                          source.type->epsilon * s->sizes.row_norm / (tolerance * ratio),
                          &rounding));
    vectors_add(error, -1, image);
    HX_TRY(measure(c, error, &residual));
    const double bound = hypot(residual.bound, ROUNDING_MARGIN * rounding.bound);
    const double limit = tolerance * (c->chances ? CHECK_MARGIN : 1);
    *v = (verdict){residual.estimate, rounding.estimate, bound / limit, ratio};
    c->is_doubtful =
        v->miss <= 1 ? residual.stretched > limit
                     : c->chances && hypot(residual.estimate, ROUNDING_MARGIN * rounding.estimate) <
                                         SECOND_LOOK * limit;
    return HX_OK;
}

bool takes_all_rows(const batch *b)
{
    const hx_solver *s = b->solver;
    if (s->options.check == HX_CHECK_AUTO)
        return tree_unknowns(batch_rows(b)) <= FULLY_CHECKED;
    return s->options.check == HX_CHECK_ALL;
}

static hx_status draw_and_inspect(inspection *c, const double *usual, block image, block source,
                                  verdict *v)
{
    const batch *b = c->batch;
    const cluster_tree *tree = batch_rows(b);
    const int64_t mark = b->scratch->bytes;
    c->rows = (position_list){.count = tree->size};
    for (int i = 0; usual && i < tree->points.count / tree->options.unknowns; i++)
        c->chances[i] = usual[i] * (1 << b->solver->check_doublings);
    if (usual)
        HX_TRY(drawing_list(tree, c->chances, &c->rows, b->scratch));
    HX_TRY(inspect(c, image, source, v));
    hx_arena_rewind(b->scratch, mark);
    return HX_OK;
}

void check_warily(hx_solver *s)
{
    s->check_doublings = MOST_CHECK_DOUBLINGS;
}

static hx_status examine(inspection *c, error_forecast forecast, block image, block source,
                         verdict *v)
{
    const batch *b = c->batch;
    hx_solver *s = b->solver;
    double *usual = NULL;
    if (!takes_all_rows(b)) {
        c->chances = hx_arena_take(b->scratch, image.cols, sizeof *c->chances);
        HX_TRY(drawing_chances(b, forecast, &usual));
    }
    HX_TRY(draw_and_inspect(c, usual, image, source, v));
    while (c->is_doubtful && s->check_doublings < MOST_CHECK_DOUBLINGS) {
        s->check_doublings = (int)hx_min(s->check_doublings + WARY_DOUBLINGS, MOST_CHECK_DOUBLINGS);
        HX_TRY(draw_and_inspect(c, usual, image, source, v));
    }
    s->check_doublings += v->miss > 1 && s->check_doublings < WARY_DOUBLINGS;
    solver_phase(s, HX_PHASE_SOLVE);
    return HX_OK;
}

static hx_status foresee(const inspection *c, solver_part part, block source,
                         error_forecast *forecast)
{
    const batch *b = c->batch;
    double units[BATCH_WIDTH];
    for (int i = 0; i < source.rows; i++)
        units[i] = b->solver->options.tolerance * c->norms[i];
    column_sample sample;
    HX_TRY(witness_errors(b->solver, part, b->side, &forecast->standing));
    HX_TRY(witness_draw(b, source, units, HEAVY_SHARE, &sample));
    if (sample.list.count == 0)
        return HX_OK;
    const block image = block_new(b->scratch, source.type, 1, source.cols);
    double *errors = NULL;
    HX_TRY(hx_agree(b->solver->context, hx_arena_status(b->scratch)));
    HX_TRY(apply_part(b->solver, part, b->side, sample.z, image));
    HX_TRY(witness_compare(b, &sample, image, &errors));
    forecast->own = errors;
    forecast->vectors = source.rows;
    return HX_OK;
}

hx_status check_product(const batch *b, solver_part part, block image, block source, verdict *v)
{
    hx_solver *s = b->solver;
    const int64_t mark = b->scratch->bytes;
    inspection c = {.batch = b};
    error_forecast forecast = {0};
    solver_phase(s, HX_PHASE_CHECK);
    HX_TRY(vectors_norm(b, image, b->weights, c.norms));
    if (!takes_all_rows(b) && solver_tree(s)->depth > 0 &&
        (part == PART_FACTOR || s->operator.matrix))
        HX_TRY(foresee(&c, part, source, &forecast));
    HX_TRY(examine(&c, forecast, image, source, v));
    hx_arena_rewind(b->scratch, mark);
    return HX_OK;
}

hx_status check_evaluation(const batch *b, error_forecast forecast, verdict *v)
{
    inspection c = {.batch = b};
    solver_phase(b->solver, HX_PHASE_CHECK);
    HX_TRY(vectors_norm(b, b->out, b->weights, c.norms));
    return examine(&c, forecast, b->out, b->in, v);
}
