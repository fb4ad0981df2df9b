/* A rank's threads, which share out independent tasks and call BLAS single-threaded. */
#ifndef HIERAX_DENSE_WORKERS_H
#define HIERAX_DENSE_WORKERS_H

#include "base/arena.h"

/* Starts as {.threads = t}. */
typedef struct {
    int threads; /* lowered if OpenBLAS or the address space cannot take so many */
    int secured; /* how many are known to fit */
    hx_pool pool;
    double flops; /* that tasks have spent in block.h */
} workers;

/* What a task takes from `scratch` is given back when it returns. */
typedef hx_status (*task)(void *data, int64_t index, hx_arena *scratch);

/* Runs tasks 0 to count - 1 in any order. Returns the status of the first in index that fails. */
hx_status workers_run(workers *team, int64_t count, task function, void *data);

static inline hx_arena workers_arena(workers *team)
{
    return (hx_arena){.pool = &team->pool};
}

/* How many threads may be inside an OpenBLAS that describes itself so. */
int workers_most_blas_callers(const char *configuration);

/* BLAS runs on one thread between these calls, which may overlap; then the caller's setting is
 * back. */
void workers_claim_blas(void);
void workers_yield_blas(void);

#endif
