/* How ranks find that they are in different operations, without a message to say so.
 *
 * Whatever passes between two ranks is a transfer, with a label that each end works out for itself:
 * a hash of the operation, of its place among the context's calls, and of the blocks. Labels go
 * into tags and slots, so the ends of different transfers never meet.
 *
 * Each end declares a transfer in its journal before it starts it. A rank that has long waited
 * reads its peer's journal, and gives the transfer up if that shows that the peer will never
 * declare the same. It has then lost the mapping: it declares nothing more, which frees those that
 * wait for it in their turn. It still carries out all that it has declared, since its peers rely on
 * that. */
#ifndef HIERAX_LEVEL_WATCH_H
#define HIERAX_LEVEL_WATCH_H

#include "level/journal.h"

/* One for each mapping. */
typedef struct {
    hx_context *context;
    journal *log;    /* NULL on a single rank */
    uint64_t name;   /* the same on all ranks, and no earlier mapping's */
    double patience; /* the seconds after which a wait first reads the peer's journal */
    bool lost;
    int culprit;
} mapping_watch;

typedef struct {
    mapping_watch *watch;
    uint64_t time, signature;
} watch_operation;

/* Both ends post the messages of one kind in the same order, so labels need not tell them apart. */
typedef enum {
    WATCH_AGREED, /* no transfer: the tag of messages on which a vote has just agreed */
    WATCH_TELL,
    WATCH_DATA,
    WATCH_DIVERTED, /* data that a ring has passed on to MPI */
    WATCH_READY,
    WATCH_GO,
    WATCH_UP,
    WATCH_DOWN,
    WATCH_KINDS
} watch_kind;

typedef struct {
    const watch_operation *operation;
    watch_kind kind;
    int peer;
    bool sends;
    bool late; /* the peer may declare it after watch_posted */
    bool lost;
    uint64_t key, label; /* which transfer it is, and what it holds */
} watch_transfer;

/* The state of one wait, which starts zeroed. */
typedef struct {
    int64_t polls;
    double pause, next_reading;
    int doubts;
} watch_wait;

/* Far cheaper than comm_digest, for the operations' sake. */
static inline uint64_t watch_mix(uint64_t digest, uint64_t value)
{
    const uint64_t product = (digest + value + 1) * 0x9E3779B97F4A7C15U;
    return product ^ product >> 29;
}

/* Local. Proposes a name, of which the ranks must take the largest. */
hx_status watch_init(mapping_watch *watch, hx_context *context, int64_t *name);
/* Collective. */
hx_status watch_open(mapping_watch *watch, int64_t name);
/* HX_ERROR_ARGUMENT, with its message, once the mapping is lost. */
hx_status watch_status(const mapping_watch *watch);

/* All ranks begin an operation, with the same digest of `what` it is. They say when they have
 * declared all transfers but the late ones, and when it has ended. */
watch_operation watch_begin(mapping_watch *watch, uint64_t what);
void watch_posted(const watch_operation *operation);
void watch_end(const watch_operation *operation);

/* `index` tells an operation's transfers of one kind and pair apart. */
static inline watch_transfer watch_describe(const watch_operation *operation, watch_kind kind,
                                            int peer, bool sends, uint64_t index, uint64_t content)
{
    const uint64_t rank = (uint64_t)operation->watch->context->rank;
    const uint64_t ends = sends ? rank << 32 | (uint64_t)peer : (uint64_t)peer << 32 | rank;
    const uint64_t key =
        watch_mix(watch_mix(watch_mix(operation->time, 0), ends), index * WATCH_KINDS + kind);
    return (watch_transfer){operation,  kind,
                            peer,       sends,
                            .key = key, .label = watch_mix(operation->signature ^ key, content)};
}

/* False, and the transfer is lost, if the mapping is. */
static inline bool watch_declare(watch_transfer *transfer)
{
    const mapping_watch *watch = transfer->operation->watch;
    transfer->lost = watch->lost;
    if (!watch->lost)
        journal_write(watch->log, transfer->key, transfer->label);
    return !watch->lost;
}

/* Loses the transfer and the mapping. */
void watch_give_up(watch_transfer *transfer);
/* Called in a loop that polls for the transfer. Idles, and returns false once it has given up. */
bool watch_keeps_waiting(watch_transfer *transfer, watch_wait *wait);

/* Adds a message of a declared transfer to the batch. */
hx_status watch_post(const watch_transfer *transfer, void *data, int64_t bytes, comm_batch *batch);
/* Completes the transfer's requests, or drops them if it is lost. Only MPI's errors are returned.
 */
hx_status watch_complete(watch_transfer *transfer, comm_batch batch);

#endif
