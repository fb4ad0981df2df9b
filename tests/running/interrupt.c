/* An interrupt on one rank, at places all through each call, ends it on every rank. */
#include <stdlib.h>

#include "base/error.h"
#include "running/job.h"
#include "support/harness.h"

static int64_t places = 12; /* in each call */
static int64_t looks, last_look, blocks_after;
static job j;

static bool is_due(void *unused)
{
    (void)unused;
    return ++looks == last_look;
}

static void count_late_block(void *unused)
{
    (void)unused;
    blocks_after += last_look > 0 && looks >= last_look;
}

static hx_status create(void)
{
    hx_solver_destroy(&j.solver);
    return job_create(&j, test_context());
}

static hx_status create_and_solve(void)
{
    HX_TRY(create());
    return job_solve(&j);
}

/* With the factorization and the operator at hand, these are iterations and checks alone. */
static hx_status solve_again(void)
{
    return job_solve(&j);
}

static hx_status evaluate(void)
{
    return hx_evaluate(j.solver, &j.cloud, 1, j.coordinates, j.x);
}

static hx_status find_forms(void)
{
    hx_cloud few = j.cloud;
    few.count = 50;
    return hx_quadratic_forms(j.solver, &few, j.x);
}

static hx_status (*const CALLS[])(void) = {create, create_and_solve, solve_again, evaluate,
                                           find_forms};

START_TEST(ends_the_call_and_leaves_the_solver_usable)
{
    j = (job){{.method = HX_METHOD_ITERATIVE, .threads = 1, .interrupted = is_due},
              .watch = count_late_block};
    last_look = 0;
    ASSERT_OK(create());
    ASSERT_OK(CALLS[_i]());
    looks = 0;
    ASSERT_OK(CALLS[_i]());
    int64_t all = looks;
    ASSERT_OK(hx_broadcast(test_context(), HX_INT64, 1, &all, test_size() - 1));
    ck_assert_int_gt(all, 0);
    for (int64_t look = all; look > 0; look -= 1 + all / places) {
        looks = 0;
        last_look = test_rank() == test_size() - 1 ? look : 0;
        const hx_status status = CALLS[_i]();
        /* A rank that waits works ahead in small pieces, so the last looks may not come. */
        int64_t has_come = looks >= look;
        ASSERT_OK(hx_broadcast(test_context(), HX_INT64, 1, &has_come, test_size() - 1));
        ck_assert(has_come || look > all / 2);
        if (has_come)
            ASSERT_FAILS(status, HX_ERROR_INTERRUPTED, "interrupted");
        else
            ASSERT_OK(status);
        ck_assert_int_eq(blocks_after, 0);
    }
    last_look = 0;
    ASSERT_OK(CALLS[_i]());
    ASSERT_OK(job_solve(&j));
    hx_solver_destroy(&j.solver);
}
END_TEST

/* The argument, if any, is the number of places. */
int main(int argc, char **argv)
{
    if (argc > 1)
        places = strtol(argv[1], NULL, 10);
    TCase *tests = tcase_create("interrupt");
    tcase_add_loop_test(tests, ends_the_call_and_leaves_the_solver_usable, 0,
                        sizeof CALLS / sizeof *CALLS);
    return test_run("running", tests);
}
