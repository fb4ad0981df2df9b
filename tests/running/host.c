/* The library in a program that has its own threads, forks, traps and signals. */
#include <fenv.h>
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dense/workers.h"
#include "running/job.h"
#include "support/harness.h"

static job plain, other;

/* Leaves in `plain` the answer that every host must get. */
static void solve_plainly(bool is_complex)
{
    plain = (job){.options.threads = 1, .is_complex = is_complex};
    ASSERT_OK(job_run(&plain, test_context()));
    other = (job){.options.threads = 2, .is_complex = is_complex};
}

static bool has_plain_bits(const job *j)
{
    return memcmp((const void *)j->x, (const void *)plain.x, sizeof plain.x) == 0;
}

static int line[2]; /* between the test and a thread that it holds */

static void hold(int signal_number)
{
    char word = (char)signal_number;
    if (write(line[1], &word, 1) != 1 || read(line[1], &word, 1) != 0)
        _exit(1);
}

/* Neither of two such tasks ends until both have begun. */
static hx_status find_helper(void *helper, int64_t index, hx_arena *scratch)
{
    (void)index, (void)scratch;
    static atomic_int begun;
    if (omp_get_thread_num() == 1)
        *(pthread_t *)helper = pthread_self();
    for (begun++; begun % 2;)
        sched_yield();
    return HX_OK;
}

/* As on a busy machine, where it would be for a time slice in each of thousands of loops. */
START_TEST(no_loop_waits_for_a_thread_that_is_not_running)
{
    pthread_t helper = pthread_self();
    solve_plainly(false);
    ASSERT_OK(workers_run(&(workers){.threads = 2}, 2, find_helper, &helper));
    ck_assert(!pthread_equal(helper, pthread_self()));
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, line), 0);
    ck_assert(signal(SIGPROF, hold) != SIG_ERR && pthread_kill(helper, SIGPROF) == 0);
    ck_assert_int_eq(read(line[0], &(char){0}, 1), 1);
    const hx_status status = job_run(&other, test_context());
    close(line[0]);
    ASSERT_OK(status);
    ck_assert(has_plain_bits(&other));
}
END_TEST

typedef struct {
    hx_context *context;
    job job;
    bool has_passed;
} thread_work;

static void *solve_with_traps(void *data)
{
    thread_work *work = data;
    hx_kernel kernel;
    hx_solver *solver = NULL;
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
    const int traps = fegetexcept(); /* some processors have none */
    work->has_passed =
        hx_builtin_kernel(&(hx_builtin){.length = NAN}, &kernel) == HX_ERROR_ARGUMENT &&
        hx_solver_create(work->context, NULL, NULL, &(hx_options){.tolerance = NAN}, &solver) ==
            HX_ERROR_ARGUMENT &&
        job_run(&work->job, work->context) == HX_OK && fegetexcept() == traps &&
        fegetround() == FE_UPWARD && !fetestexcept(FE_ALL_EXCEPT);
    return NULL;
}

/* On a new thread, whose helpers then inherit its traps. */
START_TEST(the_hosts_traps_and_rounding_stay_outside)
{
    static thread_work work;
    pthread_t thread;
    solve_plainly(_i);
    work = (thread_work){test_context(), .job = other};
    ck_assert_int_eq(pthread_create(&thread, NULL, solve_with_traps, &work), 0);
    pthread_join(thread, NULL);
    ck_assert(work.has_passed && has_plain_bits(&work.job));
}
END_TEST

/* At a corner, the closed forms divide 0 by 0 in terms that they then discard. */
START_TEST(fields_on_a_triangle_spring_no_trap)
{
    const hx_triangle triangle = {.corners = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}};
    const hx_layer layer = {{2, 0}, 1, &triangle, 1, (const double[]){1, 0}};
    const double corner[3] = {0, 0, 0};
    double field[2];
    bool is_inside = true;
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    const double potential = hx_triangle_potential(&triangle, corner);
    hx_layer_field(&layer, 1, corner, field);
    hx_layer_encloses(&layer, 1, corner, &is_inside);
    fedisableexcept(FE_ALL_EXCEPT);
    ck_assert(potential > 0 && isfinite(field[0]) && !is_inside);
}
END_TEST

static void *solve_twice(void *data)
{
    thread_work *work = data;
    omp_set_num_threads(10 + work->job.options.threads);
    work->has_passed = true;
    for (int i = 0; i < 2; i++)
        work->has_passed &= job_run(&work->job, work->context) == HX_OK &&
                            omp_get_max_threads() == 10 + work->job.options.threads;
    return NULL;
}

START_TEST(threads_solve_at_once_and_keep_their_settings)
{
    static thread_work works[2];
    pthread_t threads[2];
    solve_plainly(false);
    for (int i = 0; i < 2; i++) {
        works[i].job.options.threads = 1 + i;
        ASSERT_OK(hx_context_create_world(&works[i].context));
    }
    for (int i = 0; i < 2; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, solve_twice, &works[i]), 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 2; i++) {
        ck_assert(works[i].has_passed && has_plain_bits(&works[i].job));
        hx_context_destroy(&works[i].context);
    }
}
END_TEST

static bool behaves_in_a_fork(void)
{
    hx_context *context = NULL;
    const hx_status expected = test_size() == 1 ? HX_OK : HX_ERROR_MPI;
    const bool old_behaves = job_solve(&other) == expected;
    hx_solver_destroy(&other.solver);
    return old_behaves && hx_context_create_world(&context) == expected &&
           (!context || (job_run(&other, context) == HX_OK && has_plain_bits(&other)));
}

START_TEST(a_fork_solves_unless_it_is_of_one_of_several_ranks)
{
    int outcome = -1;
    solve_plainly(false);
    ASSERT_OK(job_create(&other, test_context()));
    ASSERT_OK(job_solve(&other));
    const pid_t child = fork();
    if (child == 0)
        _exit(!behaves_in_a_fork());
    ck_assert(waitpid(child, &outcome, 0) == child && outcome == 0);
    ASSERT_OK(job_solve(&other));
    hx_solver_destroy(&other.solver);
}
END_TEST

START_TEST(one_rank_keeps_more_solvers_than_mpi_has_communicators)
{
    static hx_solver *solvers[2100];
    hx_context *context = NULL;
    hx_kernel kernel;
    const hx_builtin parameters = {HX_GAUSSIAN, .variance = 4};
    double x = 8;
    ASSERT_OK(hx_context_create(MPI_COMM_SELF, &context));
    ASSERT_OK(hx_builtin_kernel(&parameters, &kernel));
    for (size_t i = 0; i < sizeof solvers / sizeof *solvers; i++)
        ASSERT_OK(hx_solver_create(context, &(hx_cloud){1, 1, .coordinates = &x}, &kernel, NULL,
                                   &solvers[i]));
    ASSERT_OK(hx_solve(solvers[0], HX_PLAIN, 1, &x, &x));
    ck_assert_double_eq(x, 2);
    for (size_t i = 0; i < sizeof solvers / sizeof *solvers; i++)
        hx_solver_destroy(&solvers[i]);
    hx_context_destroy(&context);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("host");
    tcase_add_test(tests, no_loop_waits_for_a_thread_that_is_not_running);
    tcase_add_loop_test(tests, the_hosts_traps_and_rounding_stay_outside, 0, 2);
    tcase_add_test(tests, fields_on_a_triangle_spring_no_trap);
    tcase_add_test(tests, threads_solve_at_once_and_keep_their_settings);
    tcase_add_test(tests, a_fork_solves_unless_it_is_of_one_of_several_ranks);
    tcase_add_test(tests, one_rank_keeps_more_solvers_than_mpi_has_communicators);
    return test_run("running", tests);
}
