/* property [COUNT [FIRST]]: random problems, checked on sampled rows as large ones are. No success
 * may be false, and nothing may be refused where dense algebra meets a tenth of the tolerance. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "solver/draw.h"
#include "solver/trial.h"

enum { QUICK_COUNT = 60 };

static const double DENSE_SHARE = 0.1;

/* A log-determinant's error is the trace of the factorization's relative error, which is at most
 * the size times the residual on noise. It is given over the size, to compare as a residual. */
static hx_status try_logdet(const trial *t, double *error)
{
    double modulus = 0;
    double phase = 0;
    const hx_status status = hx_logdet(t->solver, &modulus, &phase);
    if (status == HX_OK && test_rank() == 0)
        *error = logarithm_distance(__builtin_complex(modulus, phase), oracle_logdet(t->problem)) /
                 t->problem->size;
    return status;
}

static hx_status try_call(const trial *t, const draw *d, const double complex *in, double *error)
{
    if (d->task == TASK_LOGDET)
        return try_logdet(t, error);
    solver_call *call = d->task == TASK_SOLVE ? hx_solve : hx_multiply;
    double complex *out = problem_zeros(t->problem, d->columns);
    const hx_status status = trial_call(t, call, d->operation, d->columns, in, out);
    if (status == HX_OK)
        *error = trial_error(t, call, d->operation, d->columns, in, out);
    free(out);
    return status;
}

static double dense_error(const draw *d, const problem *p, const double complex *in)
{
    return d->task == TASK_MULTIPLY ? oracle_product_reach(p, d->operation, d->columns, in)
                                    : oracle_reach(p, d->operation, d->columns, in);
}

/* Prints the outcome, and says whether it is right. */
static bool judge(const trial *t, const draw *d, const double complex *in, hx_status status,
                  double error)
{
    const hx_report *r = hx_solver_report(t->solver);
    double seconds = 0;
    for (int phase = 0; phase < HX_PHASE_COUNT; phase++)
        seconds += r->phases[phase].seconds;
    const double tolerance = d->options.tolerance;
    const double share = (status == HX_OK ? error : dense_error(d, t->problem, in)) / tolerance;
    printf("%d: status %d, %s %.2g and reported %.2g tolerances, %d factorizations, %d iterations, "
           "%.2f s: %s\n",
           (int)d->recipe.seed, (int)status, status == HX_OK ? "true" : "dense", share,
           r->residual / tolerance, r->factorizations, r->iterations, seconds, d->description);
    (void)fflush(stdout);
    if (status == HX_OK)
        return share <= 1;
    return share > DENSE_SHARE && (status == HX_ERROR_SINGULAR || status == HX_ERROR_INDEFINITE ||
                                   status == HX_ERROR_ACCURACY);
}

START_TEST(succeeds_truly_or_refuses_rightly)
{
    const draw d = draw_create((uint64_t)_i, test_size());
    trial t = {.options = d.options, .context = first_ranks(d.ranks)};
    if (!t.context)
        return;
    problem p = problem_create(d.recipe);
    t.problem = &p;
    double complex *in = draw_vectors(&d, &p);
    double error = INFINITY;
    ASSERT_OK(trial_create(&t));
    const hx_status status = try_call(&t, &d, in, &error);
    const bool is_right = test_rank() > 0 || judge(&t, &d, in, status, error);
    free(in);
    trial_destroy(&t);
    problem_destroy(&p);
    hx_context_destroy(&t.context);
    ck_assert_msg(is_right, "draw %d: %s", _i,
                  status == HX_OK ? "a false success" : hx_error_message());
}
END_TEST

int main(int argc, char **argv)
{
    const int count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : QUICK_COUNT;
    const int first = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    TCase *tests = tcase_create("draws");
    tcase_add_loop_test(tests, succeeds_truly_or_refuses_rightly, first, first + count);
    /* Rounding that few rows hold, error on rows that a fit thinned away, and a narrow miss. */
    const int hard[] = {5283, 8919, 5602};
    for (size_t i = 0; argc == 1 && i < sizeof hard / sizeof *hard; i++)
        tcase_add_loop_test(tests, succeeds_truly_or_refuses_rightly, hard[i], hard[i] + 1);
    return test_run("solver properties", tests);
}
