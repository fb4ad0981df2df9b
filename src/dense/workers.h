/* A rank's threads, which share out independent tasks and call BLAS single-threaded. */
#ifndef HIERAX_DENSE_WORKERS_H
#define HIERAX_DENSE_WORKERS_H

#include <fenv.h>
#include <sched.h>

#include "base/arena.h"
#include "dense/blas.h"
#include "dense/board.h"

/* Starts as {.threads = t}. */
typedef struct {
    int threads; /* lowered if OpenBLAS or the address space cannot take so many */
    int secured; /* how many are known to fit */
    hx_pool pool;
    double flops; /* that tasks have spent in block.h */

    bool shares_products; /* threads that have no task take parts of the others' large products */
    remote_help remote;   /* for those of the calling thread; or zero */

    bool (*interrupted)(void *data); /* as in hx_options; may be NULL */
    void *interrupted_data;
    bool was_interrupted; /* since workers_enter */

    /* What the calling thread had before workers_enter. */
    fenv_t floats;
    blas_settings blas;
    bool was_bound;
    cpu_set_t place;
} workers;

/* What a task takes from `scratch` is given back when it returns. */
typedef hx_status (*task)(void *data, int64_t index, hx_arena *scratch);

/* Runs tasks 0 to count - 1 in any order. Returns the status of the first in index that fails.
 * Between its tasks the calling thread looks for an interrupt, so any run can fail on one rank. */
hx_status workers_run(workers *team, int64_t count, task function, void *data);

static inline hx_arena workers_arena(workers *team)
{
    return (hx_arena){.pool = &team->pool};
}

/* Between these, the calling thread works as the others do: with BLAS on one thread, in the default
 * floating-point environment, and on any of the rank's processors. Then it has its own back. */
void workers_enter(workers *team);
void workers_leave(workers *team);

#endif
