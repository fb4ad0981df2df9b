/* Programs in which rank 1 goes its own way, for ranks.sh, which names one by its argument. Rank 0
 * prints how its call ended. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "running/job.h"

static hx_context *context;
static job j = {.options.threads = 1};
static bool is_deserter;

static void desert(void *unused)
{
    (void)unused;
    if (is_deserter)
        exit(EXIT_SUCCESS);
}

static hx_status between_contexts(void)
{
    hx_context_destroy(&context);
    if (is_deserter)
        exit(3);
    return hx_context_create_world(&context);
}

static hx_status before_a_solve(void)
{
    static hx_context *newer;
    (void)job_create(&j, context);
    (void)hx_context_duplicate(context, &newer);
    desert(NULL);
    return job_solve(&j);
}

static hx_status before_destroying(void)
{
    (void)job_create(&j, context);
    desert(NULL);
    hx_solver_destroy(&j.solver);
    return hx_barrier(context);
}

static hx_status in_the_kernel(void)
{
    j.watch = desert;
    return job_run(&j, context);
}

static hx_status finalizing(void)
{
    if (is_deserter)
        exit(MPI_Finalize());
    return job_run(&j, context);
}

/* That is no desertion: rank 0 has only work of its own left. */
static hx_status when_done(void)
{
    hx_context *alone = NULL;
    desert(NULL);
    (void)hx_context_create(MPI_COMM_SELF, &alone);
    return job_run(&j, alone);
}

static void *meet(void *unused)
{
    (void)unused;
    if (hx_barrier(context) != HX_OK && !is_deserter)
        (void)puts(hx_error_message());
    return NULL;
}

static hx_status on_another_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, meet, NULL);
    pthread_join(thread, NULL);
    return hx_barrier(context);
}

static hx_status with_a_child(void)
{
    return is_deserter || system(getenv("CHILD")) != 0 ? HX_OK : HX_ERROR_SYSTEM;
}

static const struct {
    const char *name;
    hx_status (*run)(void);
    bool starts_mpi;
} CASES[] = {{"between-contexts", between_contexts, false},
             {"before-a-solve", before_a_solve, false},
             {"before-destroying", before_destroying, false},
             {"in-the-kernel", in_the_kernel, false},
             {"finalizing", finalizing, true},
             {"when-done", when_done, false},
             {"on-another-thread", on_another_thread, true},
             {"with-a-child", with_a_child, false}};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof CASES / sizeof *CASES; i++) {
        if (strcmp(argv[1], CASES[i].name) != 0)
            continue;
        if (CASES[i].starts_mpi)
            MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
        if (hx_context_create_world(&context) != HX_OK)
            break;
        is_deserter = hx_context_rank(context) == 1;
        const hx_status status = CASES[i].run();
        if (!is_deserter)
            (void)puts(status == HX_OK ? "done" : hx_error_message());
        return CASES[i].starts_mpi ? MPI_Finalize() : EXIT_SUCCESS;
    }
    return EXIT_FAILURE;
}
