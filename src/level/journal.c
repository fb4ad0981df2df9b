#include "level/journal.h"

#include <stdlib.h>

#include "base/memory.h"
#include "level/group.h"

enum { LEAST_TAG_BOUND = 32767, NO_WINDOW = -1 };

/* Each part of a copy is asked for once the one before has arrived. */
static const struct {
    size_t from, to, bytes;
} PARTS[] = {
    {offsetof(journal, head), offsetof(journal_copy, before), sizeof(journal_head)},
    {offsetof(journal, head.written), offsetof(journal_copy, written), sizeof(uint64_t)},
    {offsetof(journal, entries), offsetof(journal_copy, entries),
     JOURNAL_ENTRIES * sizeof(journal_entry)},
    {offsetof(journal, head), offsetof(journal_copy, after), sizeof(journal_head)},
};

static int find_tag_mask(void)
{
    const int *bound = NULL;
    int known = 0;
    int mask = LEAST_TAG_BOUND;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&bound, &known);
    while (known && mask <= (*bound - 1) / 2)
        mask = 2 * mask + 1;
    return mask;
}

hx_status journal_take(hx_context *context, journal **log)
{
    *log = (journal *)context->history;
    if (!*log) {
        HX_TRY(HX_NEW(*log, 1));
        (*log)->context = context;
        (*log)->comm = MPI_COMM_NULL;
        (*log)->tag_mask = find_tag_mask();
        (*log)->window = MPI_WIN_NULL;
        (*log)->request = MPI_REQUEST_NULL;
    }
    (*log)->users++;
    return (*log)->addresses ? HX_OK : HX_NEW((*log)->addresses, context->size);
}

/* Only in MPI's unified memory model do a rank's plain stores reach its window. */
static bool is_unified(MPI_Win window)
{
    const int *model = NULL;
    int known = 0;
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    MPI_Win_get_attr(window, MPI_WIN_MODEL, (void *)&model, &known);
    return known && *model == MPI_WIN_UNIFIED;
}

/* Collective. Where no communicator is left for it, MPICH 4.0 gives a broken dynamic window and no
 * error, so this makes sure of one more. */
static hx_status duplicate(journal *log)
{
    MPI_Comm spare = MPI_COMM_NULL;
    const hx_status first =
        group_check_comm(MPI_Comm_dup(log->context->comm, &log->comm), &log->comm);
    const hx_status second = group_check_comm(MPI_Comm_dup(log->context->comm, &spare), &spare);
    group_free_comm(&spare);
    return comm_agree(log->context, first != HX_OK ? first : second);
}

/* Collective. Returns this rank's address in the window, 0 if it cannot be read, or NO_WINDOW. The
 * window is dynamic because MPICH aborts in MPI_Finalize if one from MPI_Win_create is still open,
 * as it would be when a program ends without destroying its solver. */
static int64_t expose(journal *log, MPI_Win *window)
{
    MPI_Aint address = 0;
    if (MPI_Win_create_dynamic(MPI_INFO_NULL, log->comm, window) != MPI_SUCCESS)
        return NO_WINDOW;
    if (is_unified(*window) &&
        MPI_Win_attach(*window, log, offsetof(journal, context)) == MPI_SUCCESS)
        MPI_Get_address(log, &address);
    return address;
}

hx_status journal_open(journal *log)
{
    hx_context *context = log->context;
    MPI_Win window = MPI_WIN_NULL;
    if (context->history)
        return HX_OK;
    HX_TRY(duplicate(log));
    const int64_t address = expose(log, &window);
    /* Unlike hx_allgather this cannot run out of memory, which would strand the window. */
    HX_TRY(comm_check(
        MPI_Allgather(&address, 1, MPI_INT64_T, log->addresses, 1, MPI_INT64_T, log->comm)));
    for (int r = 0; r < context->size; r++)
        if (log->addresses[r] == NO_WINDOW)
            window = MPI_WIN_NULL; /* only all ranks together could free it */
    log->window = window;
    context->history = &log->head.history;
    return HX_OK;
}

static void close_window(journal *log)
{
    if (log->window == MPI_WIN_NULL || comm_mpi_has_ended())
        return;
    /* A rank that still waits for this one must be able to read that it is in vain. */
    comm_close_history(&log->head.history);
    if (log->locked) {
        (void)comm_wait_one(log->context, &log->request, MPI_STATUS_IGNORE);
        MPI_Win_unlock_all(log->window);
    }
    MPI_Win_free(&log->window);
}

void journal_release(journal **log)
{
    journal *old = *log;
    *log = NULL;
    if (!old || --old->users > 0)
        return;
    close_window(old);
    group_free_comm(&old->comm);
    old->context->history = NULL;
    free(old->addresses);
    free(old);
}

static int ask_next_part(journal *log)
{
    if (!log->locked) {
        const int code = MPI_Win_lock_all(MPI_MODE_NOCHECK, log->window);
        if (code != MPI_SUCCESS)
            return code;
        log->locked = true;
    }
    const int part = log->parts_asked++;
    const int bytes = (int)PARTS[part].bytes;
    return MPI_Rget((char *)&log->copy + PARTS[part].to, bytes, MPI_BYTE, log->source,
                    (MPI_Aint)(log->addresses[log->source] + (int64_t)PARTS[part].from), bytes,
                    MPI_BYTE, log->window, &log->request);
}

const journal_copy *journal_read(journal *log, int rank)
{
    int arrived = 0;
    if (log->window == MPI_WIN_NULL)
        return NULL;
    if (MPI_Test(&log->request, &arrived, MPI_STATUS_IGNORE) != MPI_SUCCESS)
        log->addresses[log->source] = 0;
    if (!arrived || log->addresses[rank] == 0)
        return NULL;
    if (rank != log->source) {
        log->source = rank;
        log->parts_asked = 0;
    }
    if (log->parts_asked == sizeof PARTS / sizeof *PARTS) {
        log->parts_asked = 0;
        return &log->copy;
    }
    if (ask_next_part(log) != MPI_SUCCESS)
        log->addresses[rank] = 0;
    return NULL;
}

uint64_t journal_oldest(const journal_copy *copy)
{
    const uint64_t written = copy->after.written;
    return written < JOURNAL_ENTRIES ? 0 : written - JOURNAL_ENTRIES + 1;
}
