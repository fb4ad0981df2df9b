/* Results at other points than the solver's own: products, and quadratic forms. */
#include "solver/evaluate.h"
#include "solver/proven.h"
#include "solver/survey.h"
#include "solver/variances.h"

/* What a call does once it has its targets. */
typedef hx_status target_work(hx_solver *s, target_set *t, void *data);

static hx_status check_targets(const hx_solver *s, const hx_cloud *cloud)
{
    if (!cloud)
        return hx_fail(HX_ERROR_ARGUMENT, "the targets are NULL");
    const size_t expected = solver_tree(s)->points.payload_size;
    if (cloud->payload_size != expected)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "the targets have payloads of %zu bytes, but the solver's points of %zu",
                       cloud->payload_size, expected);
    return HX_OK;
}

static hx_status place_targets(hx_solver *s, const hx_cloud *cloud, target_set *t)
{
    int64_t total = 0;
    HX_TRY(hx_agree(s->context, check_targets(s, cloud)));
    HX_TRY(hx_array_size(s->context, cloud->count, NULL, &total));
    if (total == 0)
        return HX_OK;
    HX_TRY(survey_matrix(s));
    solver_phase(s, HX_PHASE_TREE);
    const hx_status status = targets_create(t, solver_tree(s), cloud, s->sizes.largest_scale);
    return status == HX_ERROR_ARGUMENT
               ? hx_fail(status, "among the targets, %s", hx_error_message())
               : status;
}

static hx_status with_targets(hx_solver *s, const hx_cloud *cloud, target_work *work, void *data)
{
    if (!s)
        return hx_fail(HX_ERROR_ARGUMENT, "the solver is NULL");
    target_set t = {0};
    solver_enter(s);
    hx_status status = solver_leave(s, place_targets(s, cloud, &t));
    if (status == HX_OK && t.tree.size > 0)
        status = work(s, &t, data);
    targets_destroy(&t);
    hx_pool_drain(&s->team.pool);
    return status;
}

/* Products */

typedef struct {
    int64_t count;
    const void *x;
    void *y;
} evaluation;

static hx_status evaluate(hx_solver *s, target_set *t, void *data)
{
    const evaluation *p = data;
    return vectors_map(s, (vector_map){HX_PLAIN, -1, -1, evaluate_batch, t}, p->count, p->x, p->y);
}

hx_status hx_evaluate(hx_solver *solver, const hx_cloud *targets, int64_t count, const void *x,
                      void *y)
{
    return with_targets(solver, targets, evaluate, &(evaluation){count, x, y});
}

/* Quadratic forms */

static hx_status fill_forms(hx_solver *s, target_set *t, double *forms, hx_arena *scratch)
{
    const int count = t->tree.shuffle.user.count;
    if (!matrix_is_definite(&s->matrix))
        return hx_fail(HX_ERROR_ARGUMENT, "quadratic forms need a positive definite matrix");
    const block sorted = block_new(scratch, scalar_type(false, false), 1, t->tree.points.count);
    HX_TRY(hx_agree(s->context, forms || count == 0 ? hx_arena_status(scratch)
                                                    : hx_fail(HX_ERROR_ARGUMENT,
                                                              "there is no place for the forms")));
    HX_TRY(prove_factor(s));
    solver_phase(s, HX_PHASE_SOLVE);
    HX_TRY(find_checked_forms(s, t, sorted.data, scratch));
    const double unit = 1 / s->sizes.largest_scale / s->sizes.largest_scale;
    HX_TRY(hx_agree(s->context, block_scale(sorted, sorted, &unit, NULL)
                                    ? HX_OK
                                    : hx_fail(HX_ERROR_ACCURACY, "a quadratic form overflows")));
    return shuffle_to_user(&t->tree.shuffle, s->context, sorted,
                           block_at(sorted.type, forms, count, 1), scratch);
}

static hx_status find_forms(hx_solver *s, target_set *t, void *forms)
{
    solver_enter(s);
    hx_arena scratch = workers_arena(&s->team);
    const hx_status status = fill_forms(s, t, forms, &scratch);
    hx_arena_release(&scratch);
    return solver_leave(s, status);
}

hx_status hx_quadratic_forms(hx_solver *solver, const hx_cloud *targets, double *forms)
{
    return with_targets(solver, targets, find_forms, forms);
}
