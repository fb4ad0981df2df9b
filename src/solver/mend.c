#include "solver/mend.h"

#include <math.h>

#include "base/hash.h"
#include "solver/survey.h"
#include "solver/witness.h"

enum { ALL_ERROR, FLAWED_ERROR, FLAWED_ROWS, SUMS };

static double explained_error(const hx_solver *s, accuracy a)
{
    return FLAW_FACTOR * fmax(a.threshold / threshold_for(s, 1),
                              ROUNDING_GROWTH * a.type->epsilon * s->sizes.row_norm);
}

/* Each row's squared error over both sides, in explained errors. Only rows that are not odd yet
 * count as flawed. */
static hx_status grade_rows(hx_solver *s, solver_part part, double (*terms)[SUMS])
{
    const cluster_tree *tree = solver_tree(s);
    const position_list odd = s->matrix.odd.list;
    const double unit =
        explained_error(s, part == PART_FACTOR ? s->factor.accuracy : s->operator.accuracy);
    const double *errors[2] = {NULL, NULL};
    HX_TRY(witness_errors(s, part, 0, &errors[0]));
    HX_TRY(witness_errors(s, part, s->matrix.sides - 1, &errors[1]));
    for (int i = 0; i < tree->points.count; i++) {
        const double error = fmax(errors[0][i], errors[1][i]) / unit / unit;
        const int64_t position = tree->first + i / tree->options.unknowns;
        const bool is_flawed =
            error > FLAW_FACTOR && position_rank(odd, position) == position_rank(odd, position + 1);
        terms[i][ALL_ERROR] = error;
        terms[i][FLAWED_ERROR] = is_flawed ? error : 0;
        terms[i][FLAWED_ROWS] = is_flawed;
    }
    return HX_OK;
}

/* Where many rows are wrong, some of them can stand for the rest. Half are drawn by their error,
 * which finds a culprit among those that it has spoiled, and half evenly. */
static hx_status find_flaws(hx_solver *s, solver_part part, double most_share, bool *has_added,
                            hx_arena *scratch)
{
    const cluster_tree *tree = solver_tree(s);
    const double size = (double)tree_unknowns(tree);
    const int count = tree->points.count;
    double(*terms)[SUMS] = hx_arena_take(scratch, count, sizeof *terms);
    bool *marks = hx_arena_take(scratch, count, sizeof *marks);
    HX_TRY(hx_agree(s->context, hx_arena_status(scratch)));
    HX_TRY(grade_rows(s, part, terms));
    double sums[SUMS];
    HX_TRY(hx_reproducible_sum(s->context, SUMS, count, &terms[0][0], sums));
    s->is_unmended = sums[ALL_ERROR] > size;
    const int64_t before = s->matrix.odd.list.count;
    if (!s->is_unmended || sums[FLAWED_ROWS] == 0 ||
        (double)before >= most_share * (double)tree->size)
        return HX_OK;
    const double wanted = ldexp(fmax(FIRST_ODD_POINTS, FIRST_ODD_SHARE * size), s->mendings++) / 2;
    const uint64_t seed =
        hx_hash((uint64_t)s->mendings) + (uint64_t)(tree->first * tree->options.unknowns);
    for (int i = 0; i < count; i++)
        marks[i] =
            hx_noise(seed + (uint64_t)i) + 1 < 2 * wanted *
                                                   (terms[i][FLAWED_ERROR] / sums[FLAWED_ERROR] +
                                                    terms[i][FLAWED_ROWS] / sums[FLAWED_ROWS]);
    HX_TRY(matrix_add_odd(&s->matrix, marks));
    *has_added = s->matrix.odd.list.count > before;
    return HX_OK;
}

hx_status mend(hx_solver *s, solver_part part, double most_share, bool *has_added)
{
    *has_added = false;
    if (s->matrix.kernel.smooth || solver_tree(s)->depth == 0)
        return HX_OK;
    solver_phase(s, HX_PHASE_CHECK);
    hx_arena scratch = workers_arena(&s->team);
    const hx_status status = find_flaws(s, part, most_share, has_added, &scratch);
    hx_arena_release(&scratch);
    solver_phase(s, HX_PHASE_SOLVE);
    return status;
}
