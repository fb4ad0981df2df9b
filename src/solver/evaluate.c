#include "solver/evaluate.h"

#include <math.h>

#include "hmatrix/exact.h"
#include "hmatrix/treecode.h"
#include "solver/check.h"
#include "solver/pursuit.h"
#include "solver/survey.h"
#include "solver/witness.h"

enum {
    FEW_TARGETS = 1500, /* up to this many unknowns, exact rows cost less than compression */
    MOST_TRIES = 4
};

/* The first try's threshold, as a fraction of tolerance times |y| / |x|, and its probes. */
static const double TREECODE_THRESHOLD = 0.06;
static const double FIRST_OVERSAMPLING = 4;

/* Below this |y| / |x|, the squares that compression and the check rest on may underflow. */
static const double LEAST_RATIO = 1e-120;

static hx_status evaluate_exactly(const batch *b)
{
    return exact_multiply(&b->solver->matrix, batch_rows(b), 0, b->in, b->out);
}

/* A witness goes along as one more vector. Its errors come in the size of the product. */
static hx_status evaluate_and_check(const batch *b, treecode_accuracy wanted, bool is_result,
                                    verdict *v)
{
    hx_solver *s = b->solver;
    const int width = b->in.rows;
    const block x = block_new(b->scratch, b->in.type, width + 1, b->in.cols);
    const block y = block_new(b->scratch, b->in.type, width + 1, b->out.cols);
    double norms[BATCH_WIDTH];
    column_sample sample;
    double *errors = NULL;
    HX_TRY(vectors_source_norm(b, b->in, norms));
    HX_TRY(witness_draw(b, b->in, norms, 0, &sample));
    block_copy(block_rows(x, 0, width), b->in);
    block_copy(block_rows(x, width, 1), sample.z);
    solver_phase(s, HX_PHASE_OPERATOR);
    HX_TRY(treecode_multiply(&s->matrix, b->targets, wanted, x, y));
    block_copy(b->out, y);
    HX_TRY(measure_ratio(b, b->out, b->in, &v->ratio));
    if (v->ratio < LEAST_RATIO)
        return HX_OK;
    HX_TRY(witness_compare(b, &sample, block_rows(y, width, 1), &errors));
    const double unit = s->options.tolerance * v->ratio * b->typical_weight;
    for (int i = 0; i < y.cols; i++)
        errors[i] = errors[i] / unit / unit;
    return check_evaluation(b, (error_forecast){is_result ? errors : NULL, errors, width}, v);
}

static hx_status evaluate(const batch *b, bool is_result)
{
    hx_solver *s = b->solver;
    if (!s->matrix.kernel.smooth || tree_unknowns(batch_rows(b)) <= FEW_TARGETS)
        return evaluate_exactly(b);
    double ratio = 0;
    HX_TRY(survey_product_ratio(b, &ratio));
    const double share = TREECODE_THRESHOLD * s->options.tolerance;
    treecode_accuracy wanted = {share * fmax(ratio, LEAST_RATIO), FIRST_OVERSAMPLING};
    verdict v = {0};
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        const int64_t mark = b->scratch->bytes;
        HX_TRY(evaluate_and_check(b, wanted, is_result, &v));
        hx_arena_rewind(b->scratch, mark);
        ratio = v.ratio;
        if (ratio < LEAST_RATIO)
            return evaluate_exactly(b);
        if (v.miss <= 1) {
            s->report.residual = fmax(s->report.residual, v.residual);
            return HX_OK;
        }
        wanted.threshold = fmin(wanted.threshold / fmin(NEAR_MISS * v.miss, TIGHTENING),
                                share * fmax(ratio, LEAST_RATIO));
        wanted.oversampling *= 2;
    }
    const double entries =
        (double)tree_unknowns(batch_rows(b)) * (double)tree_unknowns(solver_tree(s));
    return entries <= (double)EXACT_RESORT * EXACT_RESORT ? evaluate_exactly(b)
                                                          : fail_accuracy(s, v.residual);
}

hx_status evaluate_batch(batch *b)
{
    return evaluate(b, true);
}

hx_status evaluate_to_compare(const batch *b)
{
    return evaluate(b, false);
}
