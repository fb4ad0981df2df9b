#include "solver/proven.h"

#include "solver/krylov.h"
#include "solver/pursuit.h"
#include "solver/survey.h"

static hx_status sweep(const batch *b, attempt *a)
{
    a->used = a->suspect = PART_FACTOR;
    return krylov_precondition(b, b->in, b->out);
}

static hx_status prove(hx_solver *s, hx_arena *scratch)
{
    batch b;
    HX_TRY(vectors_random(s, 1, &b, scratch));
    /* Single precision would cost the log-determinant digits that the residual does not show. */
    if (!s->is_tight || s->factor.accuracy.type != s->matrix.type)
        HX_TRY(build_factor(
            s, threshold_for(s, PROVEN_THRESHOLD * s->options.tolerance * s->sizes.least),
            FACTOR_IN_DOUBLE));
    s->report.residual = 0;
    const hx_status status = pursue(&b, b.in, b.out, sweep);
    if (status != HX_ERROR_ACCURACY)
        return status;
    /* Equilibration can worsen the conditioning, and the user's own scaling is as good a proof. */
    HX_TRY(vectors_adopt_user_norm(&b));
    if (b.typical_weight == 1) /* the two are the same */
        return status;
    s->report.residual = 0;
    return pursue(&b, b.in, b.out, sweep);
}

hx_status prove_factor(hx_solver *s)
{
    if (s->is_proven)
        return HX_OK;
    hx_arena scratch = workers_arena(&s->team);
    const hx_status status = prove(s, &scratch);
    hx_arena_release(&scratch);
    HX_TRY(status);
    s->is_tight = s->is_proven = true;
    s->report.method = HX_METHOD_DIRECT;
    return HX_OK;
}

static hx_status find_logdet(hx_solver *s, double *log_modulus, double *phase)
{
    HX_TRY(hx_agree(s->context,
                    log_modulus ? HX_OK
                                : hx_fail(HX_ERROR_ARGUMENT, "there is no place for the result")));
    HX_TRY(survey_matrix(s));
    HX_TRY(prove_factor(s));
    double logarithm[2];
    HX_TRY(factorization_logdet(&s->factor, logarithm));
    *log_modulus = logarithm[0];
    if (phase)
        *phase = logarithm[1];
    return HX_OK;
}

hx_status hx_logdet(hx_solver *solver, double *log_modulus, double *phase)
{
    if (!solver)
        return hx_fail(HX_ERROR_ARGUMENT, "the solver is NULL");
    solver_enter(solver);
    return solver_leave(solver, find_logdet(solver, log_modulus, phase));
}

static hx_status sample_batch(batch *b)
{
    hx_solver *s = b->solver;
    if (!matrix_is_definite(&s->matrix))
        return hx_fail(HX_ERROR_ARGUMENT, "only a positive definite matrix can be sampled");
    HX_TRY(prove_factor(s));
    return sweep_root(&s->sweeper, &s->factor, b->in, b->out);
}

hx_status hx_sample(hx_solver *solver, int64_t count, const void *z, void *y)
{
    return vectors_map(solver, (vector_map){HX_PLAIN, 0, -1, .work = sample_batch}, count, z, y);
}
