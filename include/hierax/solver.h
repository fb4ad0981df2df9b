/* Solving with a kernel matrix, to a tolerance that is checked on exact rows.
 *
 * Vectors are column-major arrays of double, or of double complex for a complex kernel. They have
 * a row for each unknown of this rank's points, in the cloud's order, a point's unknowns together.
 * Work is done when it is first needed, and kept. The rules in context.h apply. After a failure the
 * solver is still usable, but the call's output is unspecified. */
#ifndef HIERAX_SOLVER_H
#define HIERAX_SOLVER_H

#include <hierax/kernel.h>
#include <hierax/level.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    HX_METHOD_AUTO,
    HX_METHOD_DIRECT,   /* one accurate factorization; it iterates only if the check fails */
    HX_METHOD_ITERATIVE /* an accurate operator, preconditioned by a loose factorization */
} hx_method;

typedef enum {
    HX_CHECK_AUTO,   /* all rows of a small matrix, sampled rows of a large one */
    HX_CHECK_ALL,    /* all rows, in quadratic time */
    HX_CHECK_SAMPLED /* sampled rows, however small the matrix */
} hx_check;

typedef enum { HX_PLAIN, HX_TRANSPOSE, HX_ADJOINT } hx_operation;

/* Zero gives each default. The same on every rank, but for `threads` and what follows it. */
typedef struct {
    double tolerance; /* on |b - A x| / |b|; default 1e-6 */
    hx_method method;
    hx_check check;
    hx_transport transport;
    int threads; /* if the kernel is thread-safe; default OMP_NUM_THREADS, else hx_context_cores */
    /* Called on the calling thread as a step advances, with its name and a fraction from 0 to 1. A
     * step may start over. It must not call the solver. */
    void (*progress)(void *data, const char *phase, double fraction);
    void *progress_data;
    /* Called on the calling thread between small pieces of work, so it must be quick, with
     * `progress_data`. True on any rank ends the call with HX_ERROR_INTERRUPTED on all. */
    bool (*interrupted)(void *data);
} hx_options;

typedef struct hx_solver hx_solver;

/* Collective. Copies the cloud, the kernel and the options, which may be NULL, and sorts the points
 * into a tree. The caller owns the solver, and the context must outlive it. On HX_ERROR_ARGUMENT,
 * HX_ERROR_MEMORY or HX_ERROR_MPI it is NULL. */
hx_status hx_solver_create(hx_context *context, const hx_cloud *cloud, const hx_kernel *kernel,
                           const hx_options *options, hx_solver **solver);

/* Collective. A solver for the other one's points, with a kernel and options of its own, such as
 * another tolerance. The two share the points, the tree and its graphs, which follow the first
 * kernel's lengths and the first transport. So one thread at a time may use them, but they may be
 * destroyed in any order. The kernel must have the same periods and number of unknowns. */
hx_status hx_solver_create_beside(hx_solver *other, const hx_kernel *kernel,
                                  const hx_options *options, hx_solver **solver);

/* Collective. Frees the solver and clears the handle, which may be empty. */
void hx_solver_destroy(hx_solver **solver);

/* Collective. Replaces the kernel, or announces that its data changed, and drops the factorization
 * and the operator. The tree, its samples and its graphs are kept. They follow the first kernel's
 * lengths: if their ratios change much, a new solver is faster. HX_ERROR_ARGUMENT, with the old
 * kernel kept, if the new one is not valid or has other periods or another number of unknowns. */
hx_status hx_solver_set_kernel(hx_solver *solver, const hx_kernel *kernel);

/* The calls from here to hx_sample are collective, with the same operation and count on all ranks.
 * They keep no pointer. Each may return any status but HX_ERROR_SYSTEM. */

/* Solves op(A) x = b for `count` columns, each to the tolerance. x may be b. */
hx_status hx_solve(hx_solver *solver, hx_operation operation, int64_t count, const void *b,
                   void *x);

/* y = op(A) x for `count` columns, each with a relative error within the tolerance. y may be x. */
hx_status hx_multiply(hx_solver *solver, hx_operation operation, int64_t count, const void *x,
                      void *y);

/* y = K x, where K has a row for each unknown of the targets. The kernel sees the targets with
 * global indices that follow those of the solver's points, and only ever as rows against the
 * solver's points as columns. Their payloads must have the same size. Each column of y has a
 * relative error within the tolerance. */
hx_status hx_evaluate(hx_solver *solver, const hx_cloud *targets, int64_t count, const void *x,
                      void *y);

/* forms[i] = K(i, :) A^-1 K(i, :)^H for each row of that K, where A is positive definite: what the
 * data takes off a target's prior variance. Each is good to about the tolerance times A's diagonal,
 * for far less than a solve. HX_ERROR_ARGUMENT if A is not declared positive definite. */
hx_status hx_quadratic_forms(hx_solver *solver, const hx_cloud *targets, double *forms);

/* det A = exp(log_modulus + i phase), with the phase in (-pi, pi]; `phase` may be NULL. Call it
 * before hx_solve, which then uses the same factorization. */
hx_status hx_logdet(hx_solver *solver, double *log_modulus, double *phase);

/* y = G z for `count` columns, where A = G G^H. If z is white noise, y has covariance A. y may be
 * z. HX_ERROR_ARGUMENT if A is not declared positive definite. */
hx_status hx_sample(hx_solver *solver, int64_t count, const void *z, void *y);

typedef enum {
    HX_PHASE_TREE,
    HX_PHASE_OPERATOR,
    HX_PHASE_FACTOR,
    HX_PHASE_SOLVE,
    HX_PHASE_CHECK,
    HX_PHASE_COUNT
} hx_phase;

/* Summed over the solver's life. */
typedef struct {
    const char *name;
    double seconds, communication_seconds; /* on this rank */
    double flops;                          /* on all ranks */
} hx_phase_report;

/* One level of the factorization, over all ranks. */
typedef struct {
    int64_t cells, colors;
    double mean_size, mean_rank; /* a cell's unknowns before and after compression */
    int64_t max_rank;
    int64_t bytes;
    double flops;
    double critical_flops;             /* of the busiest rank */
    hx_traffic traffic;                /* this rank's */
    int64_t verb_bytes[HX_VERB_COUNT]; /* that each of the engine's operations sent */
} hx_level_report;

enum { HX_MAX_LEVELS = 48 };

typedef struct {
    int64_t unknowns;
    int threads;
    hx_method method;                     /* that the latest solve used */
    int iterations;                       /* of the latest solve; if direct, 0 but for a miss */
    int factorizations;                   /* so far */
    bool single_precision;                /* of the factorization */
    double residual;                      /* of the latest check's worst column */
    int64_t factor_bytes, operator_bytes; /* on all ranks */
    int64_t twins[2]; /* after HX_ERROR_SINGULAR, two points with equal rows, or -1 */
    hx_phase_report phases[HX_PHASE_COUNT];
    int level_count;
    hx_level_report levels[HX_MAX_LEVELS]; /* from the root down */
} hx_report;

/* Local. The solver owns the report and keeps it current. NULL if the solver is. */
const hx_report *hx_solver_report(const hx_solver *solver);

#ifdef __cplusplus
}
#endif
#endif
