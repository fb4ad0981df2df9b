#include "solver/build.h"

#include <math.h>

#include "solver/mend.h"
#include "solver/room.h"
#include "solver/tuning.h"
#include "solver/twins.h"
#include "solver/witness.h"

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
                      .type = scalar_type(s->matrix.type->is_complex, is_single)};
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
    const double crowding = fmin(fmax(m->neighbors->crowding / SURFACE_CROWDING, 1), MOST_CROWDING);
    const int budget = (int)(fmax(SAMPLES_A_DIGIT * digits, LEAST_SAMPLES) * crowding * crowding)
                       << s->sample_doublings;
    solver_phase(s, HX_PHASE_TREE);
    if (m->samples.budget != budget) {
        samples_destroy(&m->samples);
        const hx_status status = samples_create(&m->samples, &m->tree, m->neighbors, budget);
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

static hx_status create_operator(hx_solver *s, accuracy wanted)
{
    HX_TRY(provide_samples(s));
    solver_phase(s, HX_PHASE_OPERATOR);
    witness_forget_part(s, PART_OPERATOR);
    const hx_status status =
        operator_create(&s->operator, & s->matrix, wanted, room_for_operator(s));
    solver_phase(s, HX_PHASE_SOLVE);
    return status;
}

static hx_status replace_operator(hx_solver *s, accuracy wanted, double most_odd_share)
{
    solver_drop_operator(s);
    for (bool is_due = wanted.threshold > 0 && solver_tree(s)->depth > 0; is_due;) {
        hx_status status = create_operator(s, wanted);
        if (status == HX_OK)
            status = mend(s, PART_OPERATOR, most_odd_share, &is_due);
        if (status != HX_OK || is_due)
            solver_drop_operator(s);
        HX_TRY(status);
    }
    s->has_operator = true;
    s->report.operator_bytes = s->operator.bytes;
    return HX_OK;
}

static hx_status create_factor(hx_solver *s, accuracy wanted)
{
    HX_TRY(provide_samples(s));
    solver_phase(s, HX_PHASE_FACTOR);
    witness_forget_part(s, PART_FACTOR);
    s->report.factorizations++;
    const hx_status status = factorization_create(&s->factor, &s->matrix, wanted);
    solver_phase(s, HX_PHASE_SOLVE);
    if (status == HX_ERROR_MEMORY)
        room_estimate_factor(s);
    return status;
}

/* An operator shows the flaws of a factorization that broke down, and is quicker to build again. */
static hx_status mend_by_operator(hx_solver *s, double threshold, double most_odd_share)
{
    if (s->matrix.kernel.smooth || threshold == 0)
        return HX_OK;
    const hx_status status =
        replace_operator(s, choose_accuracy(s, threshold, true), most_odd_share);
    solver_drop_operator(s);
    return status;
}

static hx_status replace_factor(hx_solver *s, double threshold, factor_use use,
                                double most_odd_share)
{
    HX_TRY(refuse_twins(s));
    if (matrix_is_definite(&s->matrix))
        threshold = fmin(threshold, DEFINITE_THRESHOLD * s->sizes.least);
    accuracy wanted = choose_for_factor(s, threshold, use != FACTOR_IN_DOUBLE);
    wanted.is_preconditioner = use == FACTOR_PRECONDITIONS;
    for (int breakdowns = 0;;) {
        const int64_t odd = s->matrix.odd.list.count;
        bool has_flaws = false;
        solver_drop_factor(s);
        hx_status status = create_factor(s, wanted);
        if (status == HX_OK && wanted.threshold > 0)
            status = mend(s, PART_FACTOR, most_odd_share, &has_flaws);
        if (status == HX_OK && !has_flaws) {
            report_factor(s);
            return HX_OK;
        }
        solver_drop_factor(s);
        if (!has_flaws && ((status != HX_ERROR_INDEFINITE && status != HX_ERROR_SINGULAR) ||
                           !has_next_threshold(s, wanted.threshold, DENSE_RESORT)))
            return status;
        HX_TRY(mend_by_operator(s, wanted.threshold, has_flaws ? most_odd_share : 1));
        if (s->matrix.odd.list.count > odd)
            continue;
        if (breakdowns++ > 0)
            double_samples(s);
        wanted =
            choose_accuracy(s, next_threshold(s, wanted.threshold, TIGHTENING, breakdowns), false);
    }
}

hx_status build_factor(hx_solver *s, double threshold, factor_use use)
{
    return replace_factor(s, threshold, use, MOST_ODD_SHARE);
}

hx_status build_operator(hx_solver *s, double threshold)
{
    const accuracy wanted = choose_accuracy(s, threshold, true);
    if (s->has_operator && s->operator.accuracy.threshold <= OPERATOR_SLACK * wanted.threshold)
        return HX_OK;
    return replace_operator(s, wanted, MOST_ODD_SHARE);
}

static double threshold_of(const hx_solver *s, solver_part part)
{
    return part == PART_FACTOR ? s->factor.accuracy.threshold : s->operator.accuracy.threshold;
}

bool can_tighten(const hx_solver *s, solver_part part, bool is_promising)
{
    const int64_t exact_size = s->matrix.kernel.smooth ? EXACT_RESORT : INT64_MAX;
    const int64_t size = part == PART_FACTOR ? DENSE_RESORT : exact_size;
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
        return replace_operator(s, choose_accuracy(s, s->is_unmended ? 0 : threshold, false),
                                MOST_ODD_SHARE);
    if (blames_samples) /* the operator shares them, and may be why an iteration was slow */
        solver_drop_operator(s);
    const bool was_tight = s->is_tight;
    HX_TRY(replace_factor(s, threshold, FACTOR_IN_DOUBLE, 1));
    s->is_tight = was_tight;
    return HX_OK;
}
