#include "solver/build.h"

#include <math.h>

#include "hmatrix/exact.h"
#include "solver/room.h"
#include "solver/tuning.h"
#include "solver/twins.h"

enum { MOST_SAMPLE_DOUBLINGS = 4, MOST_DIGITS = 16, LEAST_SAMPLES = 32 };

static double floor_of(const hx_solver *s, bool is_single)
{
    const double epsilon = scalar_type(false, is_single)->epsilon;
    return (is_single ? SINGLE_FLOOR : DOUBLE_FLOOR) * epsilon * s->sizes.row_norm;
}

static accuracy choose_accuracy(const hx_solver *s, double threshold, bool allow_single)
{
    const bool is_single =
        allow_single && solver_tree(s)->depth > 0 && threshold >= floor_of(s, true);
    return (accuracy){threshold > 0 ? fmax(threshold, floor_of(s, false)) : 0,
                      scalar_type(s->matrix.type->is_complex, is_single)};
}

/* In single precision, rounding takes its share of the error, and compression gets the rest. */
static accuracy choose_for_factor(const hx_solver *s, double threshold, bool allow_single)
{
    const double epsilon = scalar_type(false, true)->epsilon;
    const double noise =
        (matrix_is_definite(&s->matrix) ? CHOLESKY_NOISE : LU_NOISE) * epsilon * s->sizes.least;
    allow_single &= noise <= MOST_NOISE * threshold &&
                    epsilon * s->sizes.norm < SINGLE_CONDITION * s->sizes.least;
    accuracy wanted = choose_accuracy(s, threshold, allow_single);
    if (wanted.type != s->matrix.type)
        wanted.threshold *= sqrt(1 - (noise / threshold) * (noise / threshold));
    return wanted;
}

static bool has_next_threshold(const hx_solver *s, double threshold, int64_t last_resort_size)
{
    const cluster_tree *tree = solver_tree(s);
    return tree->depth > 0 && threshold > 0 &&
           (threshold > floor_of(s, false) || tree_unknowns(tree) <= last_resort_size);
}

static double next_threshold(const hx_solver *s, double threshold, double by, int earlier)
{
    const double lower = threshold / fmax(by, pow(TIGHTENING, earlier));
    return threshold > floor_of(s, false) ? fmax(lower, floor_of(s, false)) : 0;
}

/* Samples grow with the digits asked for, and double each time that they prove too few. */
static hx_status provide_samples(hx_solver *s)
{
    kernel_matrix *m = &s->matrix;
    const double digits = fmin(-log10(s->options.tolerance), MOST_DIGITS);
    const double crowding = fmin(fmax(m->neighbors.crowding / SURFACE_CROWDING, 1), MOST_CROWDING);
    const int budget = (int)(fmax(SAMPLES_A_DIGIT * digits, LEAST_SAMPLES) * crowding * crowding)
                       << s->sample_doublings;
    solver_phase(s, HX_PHASE_TREE);
    if (m->samples.budget != budget) {
        samples_destroy(&m->samples);
        const hx_status status = samples_create(&m->samples, &m->tree, &m->neighbors, budget);
        if (status != HX_OK)
            samples_destroy(&m->samples);
        HX_TRY(status);
    }
    m->samples.thoroughness = 1 << 2 * s->sample_doublings;
    return samples_fetch(&m->samples, &m->tree);
}

static void double_samples(hx_solver *s)
{
    s->sample_doublings += s->sample_doublings < MOST_SAMPLE_DOUBLINGS;
}

static void report_factor(hx_solver *s)
{
    hx_report *r = &s->report;
    r->single_precision = s->factor.accuracy.type != s->matrix.type;
    r->level_count = solver_tree(s)->depth + 1;
    r->factor_bytes = 0;
    for (int level = 0; level < r->level_count; level++) {
        r->levels[level] = s->factor.levels[level];
        r->factor_bytes += r->levels[level].bytes;
    }
}

hx_status build_factor(hx_solver *s, double threshold, bool allow_single)
{
    HX_TRY(refuse_twins(s));
    if (matrix_is_definite(&s->matrix))
        threshold = fmin(threshold, DEFINITE_THRESHOLD * s->sizes.least);
    accuracy wanted = choose_for_factor(s, threshold, allow_single);
    for (int breakdowns = 0;; breakdowns++) {
        solver_drop_factor(s);
        HX_TRY(provide_samples(s));
        solver_phase(s, HX_PHASE_FACTOR);
        s->report.factorizations++;
        const hx_status status = factorization_create(&s->factor, &s->matrix, wanted);
        solver_phase(s, HX_PHASE_SOLVE);
        if (status == HX_OK) {
            report_factor(s);
            return HX_OK;
        }
        if (status == HX_ERROR_MEMORY)
            room_estimate_factor(s);
        solver_drop_factor(s);
        if ((status != HX_ERROR_INDEFINITE && status != HX_ERROR_SINGULAR) ||
            !has_next_threshold(s, wanted.threshold, DENSE_RESORT))
            return status;
        if (breakdowns > 0)
            double_samples(s);
        wanted = choose_accuracy(s, next_threshold(s, wanted.threshold, TIGHTENING, breakdowns + 1),
                                 false);
    }
}

static hx_status replace_operator(hx_solver *s, accuracy wanted)
{
    solver_drop_operator(s);
    if (wanted.threshold > 0 && solver_tree(s)->depth > 0) {
        HX_TRY(provide_samples(s));
        solver_phase(s, HX_PHASE_OPERATOR);
        const hx_status status =
            operator_create(&s->operator, & s->matrix, wanted, room_for_operator(s));
        solver_phase(s, HX_PHASE_SOLVE);
        if (status != HX_OK)
            operator_destroy(&s->operator);
        HX_TRY(status);
    }
    s->has_operator = true;
    s->report.operator_bytes = s->operator.bytes;
    return HX_OK;
}

hx_status build_operator(hx_solver *s, double threshold)
{
    const accuracy wanted = choose_accuracy(s, threshold, true);
    if (s->has_operator && s->operator.accuracy.threshold <= OPERATOR_SLACK * wanted.threshold)
        return HX_OK;
    return replace_operator(s, wanted);
}

static double threshold_of(const hx_solver *s, solver_part part)
{
    return part == PART_FACTOR ? s->factor.accuracy.threshold : s->operator.accuracy.threshold;
}

bool can_tighten(const hx_solver *s, solver_part part, bool is_promising)
{
    const int64_t size = part == PART_FACTOR ? DENSE_RESORT : EXACT_RESORT;
    return has_next_threshold(s, threshold_of(s, part), is_promising ? size : CHEAP_RESORT);
}

hx_status tighten(hx_solver *s, solver_part part, shortcoming what)
{
    const double present = threshold_of(s, part);
    const bool blames_samples =
        is_starved(s, part) || what.earlier > 0 || what.error > UNEXPLAINED_ERROR * present;
    if (blames_samples)
        double_samples(s);
    const double threshold = next_threshold(s, present, what.excess, what.earlier);
    if (part == PART_OPERATOR)
        return replace_operator(s, choose_accuracy(s, threshold, false));
    if (blames_samples) /* the operator shares them, and may be why an iteration was slow */
        solver_drop_operator(s);
    const bool was_tight = s->is_tight;
    HX_TRY(build_factor(s, threshold, false));
    s->is_tight = was_tight;
    return HX_OK;
}

hx_status apply_operator(hx_solver *s, int side, block x, block y)
{
    if (operator_is_exact(s))
        return exact_multiply(&s->matrix, solver_tree(s), side, solver_tree(s)->size, NULL, x, y);
    return operator_apply(&s->operator, side, x, y);
}
