#include "solver/krylov.h"

#include <math.h>

#include "solver/witness.h"

enum { TRIAL_STEPS = 6 }; /* before the rate of convergence is trusted */

bool krylov_continues(iteration *it, const double *norms)
{
    it->shortfall = 0;
    for (int i = 0; i < it->residual.rows; i++)
        if (!(norms[i] <= it->targets[i]))
            it->shortfall =
                isnan(norms[i]) ? INFINITY : fmax(it->shortfall, norms[i] / it->targets[i]);
    if (it->steps == 0)
        it->first_shortfall = it->shortfall;
    if (it->shortfall == 0 || isinf(it->shortfall) || it->steps == MOST_ITERATIONS)
        return false;
    /* At the mean rate so far, it must need no more than twice the steps allowed. */
    const double done = log(it->first_shortfall / it->shortfall) / log(it->first_shortfall);
    return it->steps < TRIAL_STEPS || done * 2 * MOST_ITERATIONS >= it->steps;
}

hx_status krylov_precondition(const batch *b, block r, block z)
{
    return sweep_solve(&b->solver->sweeper, &b->solver->factor, b->side, r, z);
}

hx_status krylov_improve(const batch *b, double tolerance, double *shortfall)
{
    hx_solver *s = b->solver;
    const int64_t mark = b->scratch->bytes;
    iteration it = {.batch = b};
    block product;
    HX_TRY(vectors_new(b, &it.residual));
    HX_TRY(vectors_new(b, &product));
    HX_TRY(vectors_norm(b, b->in, b->weights, it.targets));
    for (int i = 0; i < b->in.rows; i++)
        it.targets[i] *= tolerance;
    HX_TRY(apply_part(s, PART_OPERATOR, b->side, b->out, product));
    block_copy(it.residual, b->in);
    vectors_add(it.residual, -1, product);
    HX_TRY(matrix_is_definite(&s->matrix) ? cg_iterate(&it) : gmres_iterate(&it));
    hx_arena_rewind(b->scratch, mark);
    s->report.iterations += it.steps;
    *shortfall = it.shortfall;
    return HX_OK;
}
