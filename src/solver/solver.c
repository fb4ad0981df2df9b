/* A solver's life: making it, changing its kernel, and freeing it. */
#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "base/floats.h"
#include "comm/veto.h"
#include "solver/state.h"
#include "solver/survey.h"
#include "solver/tuning.h"

enum { MOST_UNKNOWNS = 1024, MOST_THREADS = 1024 };

static hx_status check_kernel(const hx_kernel *k)
{
    if (!k || !k->entries)
        return hx_fail(HX_ERROR_ARGUMENT, "the kernel has no function for its entries");
    if ((unsigned)k->symmetry > HX_POSITIVE_DEFINITE)
        return hx_fail(HX_ERROR_ARGUMENT, "there is no symmetry %d", (int)k->symmetry);
    if (k->unknowns < 0 || k->unknowns > MOST_UNKNOWNS)
        return hx_fail(HX_ERROR_ARGUMENT, "a point can have 1 to %d unknowns, not %d",
                       MOST_UNKNOWNS, k->unknowns);
    for (int a = 0; a < 3; a++) {
        if (!(k->lengths[a] >= 0 && isfinite(k->lengths[a])))
            return hx_fail(HX_ERROR_ARGUMENT, "the kernel has the length %g", k->lengths[a]);
        if (!(k->periods[a] >= 0 && isfinite(k->periods[a])))
            return hx_fail(HX_ERROR_ARGUMENT, "the kernel has the period %g", k->periods[a]);
    }
    return HX_OK;
}

static hx_status agree_on_kernel(hx_context *context, const hx_kernel *k)
{
    HX_TRY(hx_veto(context, check_kernel(k)));
    const double values[] = {k->symmetry,   k->is_complex, (double)hx_max(k->unknowns, 1),
                             k->lengths[0], k->lengths[1], k->lengths[2],
                             k->periods[0], k->periods[1], k->periods[2],
                             k->smooth};
    return solver_compare(context, "the kernel", sizeof values / sizeof *values, values);
}

static hx_status check_options(const hx_options *o)
{
    if (!(o->tolerance >= 0 && o->tolerance < 1))
        return hx_fail(HX_ERROR_ARGUMENT, "the tolerance is %g, not between 0 and 1", o->tolerance);
    if ((unsigned)o->method > HX_METHOD_ITERATIVE || (unsigned)o->check > HX_CHECK_SAMPLED)
        return hx_fail(HX_ERROR_ARGUMENT, "the method or the check is not one of its constants");
    if (o->threads < 0 || o->threads > MOST_THREADS)
        return hx_fail(HX_ERROR_ARGUMENT, "a rank can have 1 to %d threads, not %d", MOST_THREADS,
                       o->threads);
    return HX_OK;
}

static hx_status agree_on_options(hx_context *context, hx_options *o)
{
    HX_TRY(hx_veto(context, check_options(o)));
    if (o->tolerance == 0)
        o->tolerance = DEFAULT_TOLERANCE;
    if (o->threads == 0)
        o->threads = getenv("OMP_NUM_THREADS") ? omp_get_max_threads() : hx_context_cores(context);
    const double values[] = {o->tolerance, o->method, o->check};
    return solver_compare(context, "the options", sizeof values / sizeof *values, values);
}

/* The kernel's lengths over the longest of them, which also stands in for any that is not set. */
static void relative_lengths(const hx_kernel *kernel, double lengths[3])
{
    const double longest = fmax(fmax(kernel->lengths[0], kernel->lengths[1]), kernel->lengths[2]);
    for (int a = 0; a < 3; a++)
        lengths[a] = kernel->lengths[a] > 0 ? kernel->lengths[a] / longest : 1;
}

static void adopt_kernel(hx_solver *s, const hx_kernel *kernel)
{
    solver_drop_factor(s);
    solver_drop_operator(s);
    matrix_set_kernel(&s->matrix, kernel);
    survey_forget(s);
    s->report.twins[0] = s->report.twins[1] = -1;
    s->team.threads = s->report.threads = kernel->thread_safe ? s->options.threads : 1;
}

static hx_status adopt_geometry(hx_solver *s, geometry *g)
{
    s->report.unknowns = tree_unknowns(&g->tree);
    return hx_agree(s->context, matrix_create(&s->matrix, g, &s->team));
}

static hx_status plant(hx_solver *s, const hx_cloud *cloud, const hx_kernel *kernel)
{
    tree_options options = {.unknowns = (int)hx_max(kernel->unknowns, 1),
                            .leaf_size = LEAF_SIZE,
                            .dense_size = s->options.method == HX_METHOD_AUTO ? AUTOMATIC_DENSE_SIZE
                                                                              : DENSE_SIZE,
                            .transport = s->options.transport};
    relative_lengths(kernel, options.lengths);
    for (int a = 0; a < 3; a++)
        options.periods[a] = kernel->periods[a];
    solver_phase(s, HX_PHASE_TREE);
    geometry *g = NULL;
    HX_TRY(geometry_create(s->context, &s->team, cloud, &options, &g));
    const hx_status status = adopt_geometry(s, g);
    geometry_release(&g);
    return status;
}

static void dismantle(hx_solver *s)
{
    if (!s)
        return;
    solver_drop_factor(s);
    operator_destroy(&s->operator);
    survey_forget(s);
    matrix_destroy(&s->matrix);
    hx_pool_drain(&s->team.pool);
    free(s);
}

static hx_status check_fit(const cluster_tree *tree, const hx_kernel *kernel)
{
    if (hx_max(kernel->unknowns, 1) != tree->options.unknowns)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "a new kernel must have as many unknowns a point as the old");
    for (int a = 0; a < 3; a++)
        if (kernel->periods[a] != tree->options.periods[a])
            return hx_fail(HX_ERROR_ARGUMENT, "a new kernel must have the old one's periods");
    return HX_OK;
}

/* On the geometry, or on a new one for the cloud if that is NULL. */
static hx_status create(hx_context *context, geometry *g, const hx_cloud *cloud,
                        const hx_kernel *kernel, const hx_options *options, hx_solver **solver)
{
    HX_TRY(hx_veto(
        context, solver ? HX_OK : hx_fail(HX_ERROR_ARGUMENT, "there is no place for the solver")));
    hx_options chosen = options ? *options : (hx_options){0};
    HX_TRY(agree_on_options(context, &chosen));
    HX_TRY(agree_on_kernel(context, kernel));
    if (g)
        HX_TRY(check_fit(&g->tree, kernel));

    hx_solver *s = NULL;
    hx_status status = hx_agree(context, HX_NEW(s, 1));
    if (status == HX_OK) {
        static const char *const names[HX_PHASE_COUNT] = {"tree", "operator", "factor", "solve",
                                                          "check"};
        for (int phase = 0; phase < HX_PHASE_COUNT; phase++)
            s->report.phases[phase].name = names[phase];
        s->context = context;
        s->options = chosen;
        s->phase = HX_PHASE_COUNT;
        s->matrix.progress = chosen.progress;
        s->matrix.progress_data = s->team.interrupted_data = chosen.progress_data;
        s->team.interrupted = chosen.interrupted;
        adopt_kernel(s, kernel);
        solver_enter(s);
        status = solver_leave(s, g ? adopt_geometry(s, g) : plant(s, cloud, kernel));
    }
    if (status != HX_OK)
        dismantle(s);
    else if (solver)
        *solver = s;
    return status;
}

hx_status hx_solver_create(hx_context *context, const hx_cloud *cloud, const hx_kernel *kernel,
                           const hx_options *options, hx_solver **solver)
{
    HX_DEFAULT_FLOATS;
    if (solver)
        *solver = NULL;
    if (!context)
        return hx_fail(HX_ERROR_ARGUMENT, "the context is NULL");
    return create(context, NULL, cloud, kernel, options, solver);
}

hx_status hx_solver_create_beside(hx_solver *other, const hx_kernel *kernel,
                                  const hx_options *options, hx_solver **solver)
{
    HX_DEFAULT_FLOATS;
    if (solver)
        *solver = NULL;
    if (!other)
        return hx_fail(HX_ERROR_ARGUMENT, "the solver is NULL");
    return create(other->context, other->matrix.geometry, NULL, kernel, options, solver);
}

void hx_solver_destroy(hx_solver **solver)
{
    HX_DEFAULT_FLOATS;
    if (!solver || !*solver)
        return;
    /* Freeing a window waits for all ranks, so first make sure that all are coming. */
    hx_status status = HX_OK;
    do
        status = hx_barrier((*solver)->context);
    while (status != HX_OK && status != HX_ERROR_MPI);
    dismantle(*solver);
    *solver = NULL;
}

hx_status hx_solver_set_kernel(hx_solver *solver, const hx_kernel *kernel)
{
    HX_DEFAULT_FLOATS;
    if (!solver)
        return hx_fail(HX_ERROR_ARGUMENT, "the solver is NULL");
    HX_TRY(agree_on_kernel(solver->context, kernel));
    HX_TRY(check_fit(solver_tree(solver), kernel));
    adopt_kernel(solver, kernel);
    return HX_OK;
}

const hx_report *hx_solver_report(const hx_solver *solver)
{
    return solver ? &solver->report : NULL;
}
