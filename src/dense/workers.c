#include "dense/workers.h"

#include <cblas.h>
#include <limits.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dense/block.h"
#include "dense/footprint.h"

_Static_assert(sizeof(blasint) == sizeof(int), "pivots are ints, so OpenBLAS must not be ILP64");

enum { BATCHES_A_THREAD = 64 }; /* enough to balance, few enough to keep neighbors in one cache */

typedef struct {
    task function;
    void *data;
    int64_t batch;
    atomic_int_fast64_t next, first_failure;
    hx_status status;
    char message[HX_MESSAGE_SIZE];
} job;

static void note_failure(job *work, int64_t index, hx_status status)
{
#pragma omp critical(hierax_failure)
    if (index < work->first_failure) {
        work->first_failure = index;
        work->status = status;
        (void)snprintf(work->message, sizeof work->message, "%s", hx_error_message());
    }
}

/* Both are relaxed: tasks need no order, and one would hide their races from a sanitizer. */
static int64_t claim_batch(job *work)
{
    return atomic_fetch_add_explicit(&work->next, work->batch, memory_order_relaxed);
}

static bool is_wanted(job *work, int64_t index)
{
    return index < atomic_load_explicit(&work->first_failure, memory_order_relaxed);
}

/* One thread's part. Returns its flops. */
static double serve(job *work, hx_arena scratch)
{
    const double start = block_flops();
    for (int64_t first; is_wanted(work, first = claim_batch(work));)
        for (int64_t i = first; i < first + work->batch && is_wanted(work, i); i++) {
            const hx_status status = work->function(work->data, i, &scratch);
            if (status != HX_OK)
                note_failure(work, i, status);
            hx_arena_rewind(&scratch, 0);
        }
    hx_arena_release(&scratch);
    return block_flops() - start;
}

/* OpenBLAS has a fixed table of buffers, two for each of its MAX_THREADS, of which its own threads
 * may hold half. Past it, it prints or crashes. A build without threads may not lock it. */
int workers_most_blas_callers(const char *configuration)
{
    static const char KEY[] = "MAX_THREADS=";
    const char *found = strstr(configuration, KEY);
    if (found)
        return (int)hx_max(strtol(found + strlen(KEY), NULL, 10), 1);
    return strstr(configuration, "SINGLE_THREADED") ? 1 : INT_MAX;
}

hx_status workers_run(workers *team, int64_t count, task function, void *data)
{
    if (team->threads > team->secured) {
        team->threads =
            (int)hx_min(team->threads, workers_most_blas_callers(openblas_get_config()));
        HX_TRY(footprint_secure(&team->threads));
        team->secured = team->threads;
    }
    job work = {.function = function,
                .data = data,
                .batch = 1 + count / ((int64_t)team->threads * BATCHES_A_THREAD),
                .first_failure = count};
    double flops = 0;
    if (team->threads == 1 || count <= 1) {
        flops = serve(&work, workers_arena(team));
    } else {
#pragma omp parallel num_threads(team->threads) reduction(+ : flops)
        flops += serve(&work, workers_arena(team));
    }
    team->flops += flops;
    return work.status == HX_OK ? HX_OK : hx_fail(work.status, "%s", work.message);
}

/* OpenBLAS's setting belongs to the process, and so does this record of it. */
static struct {
    int claims, blas_threads, openmp_threads;
} saved;

void workers_claim_blas(void)
{
#pragma omp critical(hierax_blas)
    if (saved.claims++ == 0) {
        saved.blas_threads = openblas_get_num_threads();
        saved.openmp_threads = omp_get_max_threads(); /* which OpenBLAS's OpenMP build also sets */
        openblas_set_num_threads(1);
    }
}

void workers_yield_blas(void)
{
#pragma omp critical(hierax_blas)
    if (--saved.claims == 0) {
        openblas_set_num_threads(saved.blas_threads);
        omp_set_num_threads(saved.openmp_threads);
    }
}
