/* solve PROBLEM N METHOD: one of hierax bench's problems through the public API, timed by
 * MPI_Wtime, which under SimGrid is the simulated clock. It prints total RANKS SECONDS COLLECTIVES
 * NEXT_SOLVE_SECONDS RESIDUAL ITERATIONS phase NAME SECONDS COMMUNICATION_SECONDS All but the next
 * solve's time cover the way from the points to the first checked solution. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <hierax.h>

#include "base/memory.h"
#include "cli/problems.h"
#include "collectives.h"
#include "heap.h"

enum { PROBLEM = 1, POINTS, METHOD, ARGUMENTS };
enum { HEAP_BYTES = 256 << 20, HEAP_BYTES_A_POINT_AND_RANK = 70 };
static const double MAX_POINTS = 1e9;

static const struct {
    double tolerance, heap_bytes_a_point, heap_bytes_a_rank;
} SETTINGS[PROBLEM_COUNT] = {[LAPLACE_SPHERE] = {1e-6, 6000, 6e7},
                             [HELMHOLTZ_SPHERE] = {1e-6, 18000, 3e8},
                             [MATERN_SQUARE] = {1e-6, 9000, 1e8},
                             [EXPONENTIAL_CUBE] = {1e-4, 30000, 3e8}};

static const char *const METHOD_NAMES[] = {[HX_METHOD_AUTO] = "auto",
                                           [HX_METHOD_DIRECT] = "direct",
                                           [HX_METHOD_ITERATIVE] = "iterative",
                                           NULL};

typedef struct {
    hx_context *context;
    problem task;
    hx_kernel kernel;
    hx_options options;
    int64_t count; /* of this rank's points */
    double *points, *b, *x;
    hx_solver *solver;
} benchmark;

static hx_status choose(const char *what, const char *const *names, const char *name, int *choice)
{
    for (*choice = 0; names[*choice]; ++*choice)
        if (strcmp(names[*choice], name) == 0)
            return HX_OK;
    return hx_fail(HX_ERROR_ARGUMENT, "there is no %s '%s'", what, name);
}

static hx_status read_arguments(benchmark *run, int argc, char **argv)
{
    int kind = 0;
    int method = 0;
    char *end = NULL;
    if (argc != ARGUMENTS)
        return hx_fail(HX_ERROR_ARGUMENT, "usage: solve PROBLEM N auto|direct|iterative");
    HX_TRY(choose("problem", problem_names, argv[PROBLEM], &kind));
    HX_TRY(choose("method", METHOD_NAMES, argv[METHOD], &method));
    const double n = strtod(argv[POINTS], &end);
    if (*end || !(n >= 1 && n <= MAX_POINTS) || n != (double)(int64_t)n)
        return hx_fail(HX_ERROR_ARGUMENT, "'%s' is no count of points", argv[POINTS]);
    run->task = problem_define((problem_kind)kind, (int64_t)n);
    run->options = (hx_options){
        .tolerance = SETTINGS[kind].tolerance, .method = (hx_method)method, .threads = 1};
    HX_TRY(hx_builtin_kernel(&run->task.kernel, &run->kernel));
    run->kernel.symmetry = run->task.symmetry;
    return HX_OK;
}

static hx_status make_system(benchmark *run)
{
    const problem *task = &run->task;
    const int rank = hx_context_rank(run->context);
    const int ranks = hx_context_size(run->context);
    const int parts = run->kernel.is_complex ? 2 : 1;
    const int64_t first = task->n * rank / ranks;
    run->count = task->n * (rank + 1) / ranks - first;
    if (rank == 0)
        heap_warm(HEAP_BYTES + (double)task->n * SETTINGS[task->kind].heap_bytes_a_point +
                  ranks * ((double)task->n * HEAP_BYTES_A_POINT_AND_RANK +
                           SETTINGS[task->kind].heap_bytes_a_rank));
    HX_TRY(HX_NEW(run->points, run->count * task->dimension));
    HX_TRY(HX_NEW(run->b, run->count * parts));
    HX_TRY(HX_NEW(run->x, run->count * parts));
    for (int64_t i = 0; i < run->count; i++) {
        double point[3];
        problem_point(task, first + i, point);
        memcpy(run->points + i * task->dimension, point, (size_t)task->dimension * sizeof *point);
        run->b[i * parts] = problem_rhs(task, first + i, point, 0);
    }
    return HX_OK;
}

/* Collective. Its barrier is not counted. */
static double time_on_all(void)
{
    PMPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

static hx_status measure(benchmark *run)
{
    const hx_cloud cloud = {
        .count = run->count, .dimension = run->task.dimension, .coordinates = run->points};
    const long before = collectives_over_all_ranks();
    const double start = time_on_all();
    HX_TRY(hx_solver_create(run->context, &cloud, &run->kernel, &run->options, &run->solver));
    HX_TRY(hx_solve(run->solver, HX_PLAIN, 1, run->b, run->x));
    const double solved = time_on_all();
    const long collectives = collectives_over_all_ranks() - before;
    const hx_report report = *hx_solver_report(run->solver);
    HX_TRY(hx_solve(run->solver, HX_PLAIN, 1, run->b, run->x));
    const double solved_again = time_on_all();
    if (hx_context_rank(run->context) != 0)
        return HX_OK;
    printf("total %d %.6f %ld %.6f %.2e %d\n", hx_context_size(run->context), solved - start,
           collectives, solved_again - solved, report.residual, report.iterations);
    for (const hx_phase_report *p = report.phases; p < report.phases + HX_PHASE_COUNT; p++)
        printf("phase %s %.6f %.6f\n", p->name, p->seconds, p->communication_seconds);
    if (heap_growth() > 0)
        (void)fprintf(stderr, "the next time includes the page faults of up to %.0f MiB\n",
                      heap_growth() / (1 << 20));
    return HX_OK;
}

int main(int argc, char **argv)
{
    benchmark run = {0};
    MPI_Init(&argc, &argv); /* a simulated rank has no exit at which the context could finalize */
    hx_status status = hx_context_create(MPI_COMM_WORLD, &run.context);
    if (status == HX_OK)
        status = read_arguments(&run, argc, argv);
    if (status == HX_OK)
        status = hx_agree(run.context, make_system(&run));
    if (status == HX_OK)
        status = measure(&run);
    if (status != HX_OK && (!run.context || hx_context_rank(run.context) == 0))
        (void)fprintf(stderr, "%s\n", hx_error_message());
    hx_solver_destroy(&run.solver);
    hx_context_destroy(&run.context);
    free(run.points);
    free(run.b);
    free(run.x);
    MPI_Finalize();
    return status == HX_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
