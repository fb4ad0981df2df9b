#include "level/watch.h"

#include <math.h>

#include "base/timer.h"

static const double FIRST_PAUSE = 0.05, LONGEST_PAUSE = 1; /* seconds between readings */

enum {
    POLLS_A_CLOCK = 16,
    /* A peer so far ahead that its journal has forgotten the operation can prove nothing. But it
     * has ended it, so what has not come after this many readings, some ten seconds, was never
     * sent. */
    MOST_DOUBTS = 14
};

/* The keys of an operation's own entries. */
enum { BEGUN = 1, POSTED, ENDED };

static uint64_t key_of(const watch_operation *operation, int event)
{
    return operation->time * (ENDED + 1) + (uint64_t)event;
}

static uint64_t key_of_loss(const mapping_watch *watch)
{
    return watch_mix(watch->name, 0);
}

/* Messages that a lost mapping left behind can outlive its context, and must match no later ones.
 */
static _Atomic int64_t latest_name;

hx_status watch_init(mapping_watch *watch, hx_context *context, int64_t *name)
{
    *watch = (mapping_watch){.context = context, .patience = FIRST_PAUSE};
    *name = ++latest_name;
    return context->size > 1 ? journal_take(context, &watch->log) : HX_OK;
}

hx_status watch_open(mapping_watch *watch, int64_t name)
{
    for (int64_t latest = latest_name; latest < name;)
        atomic_compare_exchange_weak(&latest_name, &latest, name);
    watch->name = watch_mix(0, (uint64_t)name);
    return watch->log ? journal_open(watch->log) : HX_OK;
}

hx_status watch_status(const mapping_watch *watch)
{
    if (!watch->lost)
        return HX_OK;
    return hx_fail(HX_ERROR_ARGUMENT,
                   "rank %d has failed in an operation, or differs from rank %d in its operation, "
                   "plan, subset or count: the mapping can only be destroyed",
                   watch->culprit, watch->context->rank);
}

watch_operation watch_begin(mapping_watch *watch, uint64_t what)
{
    journal *log = watch->log;
    if (!log)
        return (watch_operation){.watch = watch};
    const uint64_t time = journal_clock(log) + 1;
    const watch_operation operation = {watch, time, watch_mix(watch->name ^ what, time)};
    atomic_store_explicit(&log->head.history.clock, time, memory_order_release);
    log->head.history.digest += operation.signature;
    log->under_way++;
    journal_write(log, key_of(&operation, BEGUN), operation.signature);
    return operation;
}

void watch_posted(const watch_operation *operation)
{
    if (operation->watch->log)
        journal_write(operation->watch->log, key_of(operation, POSTED), 0);
}

void watch_end(const watch_operation *operation)
{
    journal *log = operation->watch->log;
    if (!log)
        return;
    journal_write(log, key_of(operation, ENDED), 0);
    if (--log->under_way == 0)
        atomic_store_explicit(&log->head.settled, journal_clock(log), memory_order_release);
}

void watch_give_up(watch_transfer *transfer)
{
    mapping_watch *watch = transfer->operation->watch;
    transfer->lost = true;
    if (watch->lost)
        return;
    watch->lost = true;
    watch->culprit = transfer->peer;
    journal_write(watch->log, key_of_loss(watch), 0);
}

static bool is_before(uint64_t time, uint64_t other)
{
    return (int64_t)(time - other) < 0;
}

/* Whether the copy holds all that its rank has written since that time. */
static bool reaches_back(const journal_copy *copy, uint64_t time)
{
    const uint64_t oldest = journal_oldest(copy);
    return oldest == 0 || (oldest < copy->written &&
                           is_before(copy->entries[oldest % JOURNAL_ENTRIES].clock, time));
}

static bool will_never_come(const watch_transfer *transfer, const journal_copy *copy,
                            watch_wait *wait)
{
    const watch_operation *operation = transfer->operation;
    const uint64_t next_vote = comm_after_vote(journal_clock(operation->watch->log));
    bool has_passed = !is_before(copy->before.history.clock, next_vote);
    for (uint64_t i = journal_oldest(copy); i < copy->written; i++) {
        const journal_entry *entry = &copy->entries[i % JOURNAL_ENTRIES];
        if (entry->key == transfer->key)
            return entry->label != transfer->label;
        if (entry->key == key_of(operation, BEGUN) && entry->label != operation->signature)
            return true;
        has_passed |= entry->key == key_of(operation, ENDED) ||
                      entry->key == key_of_loss(operation->watch) ||
                      (entry->key == key_of(operation, POSTED) && !transfer->late);
    }
    if (reaches_back(copy, operation->time))
        return has_passed;
    return !is_before(copy->before.settled, operation->time) && ++wait->doubts > MOST_DOUBTS;
}

bool watch_keeps_waiting(watch_transfer *transfer, watch_wait *wait)
{
    const mapping_watch *watch = transfer->operation->watch;
    comm_idle(watch->context, &wait->polls);
    if (wait->polls % POLLS_A_CLOCK != 0)
        return true;
    const double now = hx_now();
    if (wait->next_reading == 0)
        wait->next_reading = now + (watch->lost ? 0 : watch->patience);
    const journal_copy *copy =
        now < wait->next_reading ? NULL : journal_read(watch->log, transfer->peer);
    if (!copy)
        return true;
    if (will_never_come(transfer, copy, wait))
        watch_give_up(transfer);
    wait->pause = fmin(fmax(2 * wait->pause, FIRST_PAUSE), LONGEST_PAUSE);
    wait->next_reading = now + wait->pause;
    return !transfer->lost;
}

hx_status watch_post(const watch_transfer *transfer, void *data, int64_t bytes, comm_batch *batch)
{
    const mapping_watch *watch = transfer->operation->watch;
    const uint64_t tag =
        (transfer->label * WATCH_KINDS + transfer->kind) & (uint64_t)watch->log->tag_mask;
    return (transfer->sends ? comm_post_send : comm_post_receive)(
        watch->context, watch->log->comm, (hx_message){transfer->peer, bytes, data}, (int)tag,
        batch);
}

/* MPI cannot take a send back. But no receive will match it, so nothing reads its memory. */
static int drop(const watch_transfer *transfer, MPI_Request *request)
{
    if (transfer->sends)
        return MPI_Request_free(request);
    MPI_Cancel(request);
    return MPI_Wait(request, MPI_STATUS_IGNORE);
}

hx_status watch_complete(watch_transfer *transfer, comm_batch batch)
{
    watch_wait wait = {0};
    for (MPI_Request *request = batch.requests; request < batch.requests + batch.count; request++) {
        int done = 0;
        do
            HX_TRY(comm_check(MPI_Testall(1, request, &done, &(MPI_Status){0})));
        while (!done && !transfer->lost && watch_keeps_waiting(transfer, &wait));
        if (!done)
            HX_TRY(comm_check(drop(transfer, request)));
    }
    return HX_OK;
}
