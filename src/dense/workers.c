#include "dense/workers.h"

#include <stdio.h>

#include "base/affinity.h"
#include "base/floats.h"
#include "dense/block.h"
#include "dense/crew.h"
#include "dense/footprint.h"

enum { BATCHES_A_THREAD = 64 }; /* enough to balance, few enough to keep neighbors in one cache */

typedef struct {
    workers *team;
    task function;
    void *data;
    int64_t batch;
    atomic_int_fast64_t next, first_failure;
    atomic_bool locked; /* guards a new failure, and the team's flops */
    board board;
    hx_status status;
    char message[HX_MESSAGE_SIZE];
} job;

static void note_failure(job *work, int64_t index, hx_status status)
{
    hx_lock(&work->locked);
    if (index < work->first_failure) {
        work->first_failure = index;
        work->status = status;
        (void)snprintf(work->message, sizeof work->message, "%s", hx_error_message());
    }
    hx_unlock(&work->locked);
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

/* An interrupt counts as a failure before the first task, which stops every thread. */
static void look_for_interrupt(job *work)
{
    workers *team = work->team;
    if (team->was_interrupted || (team->interrupted && team->interrupted(team->interrupted_data))) {
        team->was_interrupted = true;
        note_failure(work, -1, hx_fail(HX_ERROR_INTERRUPTED, "the call was interrupted"));
    }
}

/* One thread's part. */
static void serve(void *data, bool is_caller)
{
    job *work = data;
    hx_arena scratch = workers_arena(work->team);
    const double start = block_flops();
    if (!is_caller)
        blas_confine_thread();
    const board_seat before =
        board_enter((board_seat){&work->board, is_caller ? work->team->remote : (remote_help){0}});
    for (int64_t first; is_wanted(work, first = claim_batch(work));)
        for (int64_t i = first; i < first + work->batch && is_wanted(work, i); i++) {
            const hx_status status = work->function(work->data, i, &scratch);
            if (status != HX_OK)
                note_failure(work, i, status);
            else if (is_caller)
                look_for_interrupt(work);
            hx_arena_rewind(&scratch, 0);
        }
    board_leave(before);
    hx_arena_release(&scratch);
    if (work->team->shares_products)
        board_assist(&work->board);
    hx_lock(&work->locked);
    work->team->flops += block_flops() - start;
    hx_unlock(&work->locked);
}

hx_status workers_run(workers *team, int64_t count, task function, void *data)
{
    if (team->threads > team->secured) {
        team->threads = (int)hx_min(team->threads, blas_most_callers());
        HX_TRY(footprint_secure(&team->threads));
        team->secured = team->threads;
    }
    job work = {.team = team,
                .function = function,
                .data = data,
                .batch = 1 + count / ((int64_t)team->threads * BATCHES_A_THREAD),
                .first_failure = count};
    look_for_interrupt(&work);
    const int64_t wanted = team->shares_products && count > 0 ? team->threads : count;
    if (work.status == HX_OK)
        crew_run(team->threads, (int)hx_min(team->threads, wanted), serve, &work);
    return work.status == HX_OK ? HX_OK : hx_fail(work.status, "%s", work.message);
}

void workers_enter(workers *team)
{
    cpu_set_t allowed;
    team->was_interrupted = false;
    team->floats = hx_floats_reset();
    team->blas = blas_claim();
    team->was_bound = hx_allowed_processors(&allowed) &&
                      sched_getaffinity(0, sizeof team->place, &team->place) == 0 &&
                      sched_setaffinity(0, sizeof allowed, &allowed) == 0;
}

void workers_leave(workers *team)
{
    if (team->was_bound)
        sched_setaffinity(0, sizeof team->place, &team->place);
    blas_yield(team->blas);
    hx_floats_restore(&team->floats);
}
