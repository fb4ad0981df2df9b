/* Each rank's record of what it has lately done, which the others can read without its help.
 * Writing it takes a few stores. A context's mappings share one, and its communicator. */
#ifndef HIERAX_LEVEL_JOURNAL_H
#define HIERAX_LEVEL_JOURNAL_H

#include "comm/context.h"

enum { JOURNAL_ENTRIES = 2048 };

typedef struct {
    uint64_t clock; /* when it was written */
    uint64_t key, label;
} journal_entry;

typedef struct {
    comm_history history;
    _Atomic uint64_t settled; /* the latest time at which no operation was under way */
    _Atomic uint64_t written; /* entries, of which the oldest are overwritten */
} journal_head;

/* Another rank's journal. It was read in this order, while that rank may have been writing. */
typedef struct {
    journal_head before;
    uint64_t written;
    journal_entry entries[JOURNAL_ENTRIES];
    journal_head after;
} journal_copy;

typedef struct {
    journal_head head; /* first, so that the context's history leads here */
    journal_entry entries[JOURNAL_ENTRIES];

    hx_context *context;
    MPI_Comm comm;
    int tag_mask;
    int users, under_way;

    MPI_Win window;     /* over the head and the entries; null if MPI cannot make one */
    int64_t *addresses; /* of each rank's journal in the window; 0 if it cannot be read */
    bool locked;
    int source, parts_asked; /* of the copy being made */
    MPI_Request request;
    journal_copy copy;
} journal;

/* Local. The context's journal, or a new one. */
hx_status journal_take(hx_context *context, journal **log);
/* Collective. Makes a new journal the context's. */
hx_status journal_open(journal *log);
/* Collective. Clears the handle, which may be empty. The last user's call frees the journal. */
void journal_release(journal **log);

static inline uint64_t journal_clock(const journal *log)
{
    return atomic_load_explicit(&log->head.history.clock, memory_order_relaxed);
}

static inline void journal_write(journal *log, uint64_t key, uint64_t label)
{
    const uint64_t written = atomic_load_explicit(&log->head.written, memory_order_relaxed);
    atomic_thread_fence(memory_order_release); /* no entry is overwritten ahead of the count */
    log->entries[written % JOURNAL_ENTRIES] = (journal_entry){journal_clock(log), key, label};
    atomic_store_explicit(&log->head.written, written + 1, memory_order_release);
}

/* Polled, and never blocks. Returns a copy of the rank's journal once it has one, and else NULL. */
const journal_copy *journal_read(journal *log, int rank);
/* The number of the copy's oldest entry that is sure to be whole. */
uint64_t journal_oldest(const journal_copy *copy);

#endif
