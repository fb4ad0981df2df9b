/* A form is |y|^2, for y = G^-1 k, from a sweep that skips most cells. The products of y with a few
 * vectors of noise are also found another way, as K G^-H noise, which takes in all of k. Where the
 * two differ, y was wrong by about as much, and the form is worked out in full. */
#include "solver/variances.h"

#include <math.h>

#include "hmatrix/exact.h"
#include "hmatrix/forms.h"
#include "solver/drawing.h"
#include "solver/evaluate.h"

enum { TRACERS = 4 }; /* so that all hide an error of 100 times the limit once in 1e8 targets */

/* Of the tolerance: the norm of a cell's y below which it passes nothing on. Such losses add up. */
static const double NEGLIGIBLE_SHARE = 0.25;

/* In tolerances: the error in y from which a form is worked out again. Most of it lies in cells
 * where y itself is negligible, and so changes the form far less. */
static const double DOUBTED_ERROR = 8;

/* Marks the points of this rank whose traces are off, with a chance of 1. */
static hx_status find_doubts(hx_solver *s, target_set *t, double *forms, double *marks,
                             hx_arena *scratch)
{
    const int count = t->tree.points.count;
    const int unknowns = t->tree.options.unknowns;
    const block traces = block_new(scratch, s->matrix.type, TRACERS, count);
    batch b;
    HX_TRY(batch_create(&b, s, t, TRACERS, scratch));
    HX_TRY(forms_compute(&s->factor, t, NEGLIGIBLE_SHARE * s->options.tolerance, forms, traces));
    forms_tracers(solver_tree(s)->points, b.in);
    HX_TRY(sweep_back(&s->sweeper, &s->factor, b.in, b.in));
    const double residual = s->report.residual;
    HX_TRY(evaluate_to_compare(&b));
    s->report.residual = residual;
    vectors_add(traces, -1, b.out);
    const double limit = DOUBTED_ERROR * s->options.tolerance;
    for (int i = 0; i < count / unknowns; i++)
        marks[i] = !(block_squares(block_cols(traces, i * unknowns, unknowns)) <=
                     TRACERS * unknowns * limit * limit);
    return HX_OK;
}

/* Each of the rows' forms, by a whole solve. */
static hx_status solve_rows(hx_solver *s, point_set rows, double complex *forms, hx_arena *scratch)
{
    batch b;
    HX_TRY(batch_create(&b, s, NULL, rows.count, scratch));
    HX_TRY(hx_agree(s->context,
                    matrix_evaluate(&s->matrix, 0, rows, solver_tree(s)->points, b.in, scratch)));
    HX_TRY(sweep_solve(&s->sweeper, &s->factor, 0, b.in, b.out));
    return vectors_dot(&b, b.in, b.out, NULL, forms);
}

static hx_status redo(hx_solver *s, const cluster_tree *tree, position_list list, double *forms,
                      hx_arena *scratch)
{
    const int unknowns = tree->options.unknowns;
    point_set rows;
    HX_TRY(tree_share(tree, list, (block){.type = s->matrix.type}, &rows, &(block){0}, scratch));
    const int64_t mark = scratch->bytes;
    for (int first = 0; first < rows.count; first += BATCH_WIDTH) {
        const int count = (int)hx_min(BATCH_WIDTH, rows.count - first);
        double complex exact[BATCH_WIDTH];
        HX_TRY(solve_rows(s, point_set_slice(rows, first, count), exact, scratch));
        for (int i = first; i < first + count; i++) {
            const int slot = tree_slot(tree, position_at(list, i / unknowns));
            if (slot >= 0)
                forms[slot + i % unknowns] = creal(exact[i - first]);
        }
        hx_arena_rewind(scratch, mark);
    }
    return HX_OK;
}

hx_status find_checked_forms(hx_solver *s, target_set *t, double *forms, hx_arena *scratch)
{
    double *marks = hx_arena_take(scratch, t->tree.points.count, sizeof *marks);
    position_list doubted;
    HX_TRY(find_doubts(s, t, forms, marks, scratch));
    HX_TRY(drawing_list(&t->tree, marks, &doubted, scratch));
    const int64_t mark = scratch->bytes;
    for (int64_t first = 0; first < doubted.count; first += BATCH_WIDTH) {
        const position_list some = position_slice(doubted, first, BATCH_WIDTH);
        HX_TRY(redo(s, &t->tree, some, forms, scratch));
        hx_arena_rewind(scratch, mark);
        matrix_report(&s->matrix, "forms that failed their check",
                      (double)(first + some.count) / (double)doubted.count);
    }
    return HX_OK;
}
