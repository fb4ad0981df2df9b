/* Windows. Each lives in one passive epoch on all ranks, so a put or a get is legal at any time. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/timer.h"
#include "comm/vote.h"

struct hx_window {
    hx_context *context;
    MPI_Win handle; /* none on a single rank, where some MPIs refuse to make one */
    hx_type type;
    void *memory;
    int64_t *counts;   /* by rank */
    int64_t unflushed; /* pieces */
};

static hx_status require(const hx_window *window)
{
    return window ? HX_OK : hx_fail(HX_ERROR_ARGUMENT, "the window is NULL");
}

static void release(hx_window *window)
{
    if (window)
        free(window->counts);
    free(window);
}

static hx_status allocate(hx_context *context, hx_type type, void *memory, hx_window **window)
{
    HX_TRY(HX_NEW(*window, 1));
    **window =
        (hx_window){.context = context, .handle = MPI_WIN_NULL, .type = type, .memory = memory};
    return HX_NEW((*window)->counts, context->size);
}

/* In MPI's separate model, an owner's store may undo a put to any other element. */
static hx_status require_unified(MPI_Win handle)
{
    const int *model = NULL;
    int known = 0;
    HX_TRY(comm_check(MPI_Win_get_attr(handle, MPI_WIN_MODEL, (void *)&model, &known)));
    return known && *model == MPI_WIN_UNIFIED
               ? HX_OK
               : hx_fail(HX_ERROR_MPI, "windows need MPI's unified memory model");
}

static hx_status expose(hx_window *window, int64_t count)
{
    hx_context *context = window->context;
    HX_TRY(hx_allgather(context, HX_INT64, 1, &count, window->counts));
    if (context->size == 1)
        return HX_OK;
    const int code = MPI_Win_create(window->memory, count * comm_type(window->type).size, 1,
                                    MPI_INFO_NULL, context->comm, &window->handle);
    HX_TRY(hx_agree(context, comm_check(code)));
    HX_TRY(comm_check(MPI_Win_set_errhandler(window->handle, MPI_ERRORS_RETURN)));
    const hx_status status = hx_agree(context, require_unified(window->handle));
    if (status != HX_OK) {
        MPI_Win_free(&window->handle);
        return status;
    }
    /* No rank ever asks for an exclusive lock, so there is nothing to check. */
    HX_TRY(comm_check(MPI_Win_lock_all(MPI_MODE_NOCHECK, window->handle)));
    return hx_window_fence(window);
}

hx_status hx_window_create(hx_context *context, hx_type type, int64_t count, void *memory,
                           hx_window **window)
{
    if (window)
        *window = NULL;
    HX_TRY(comm_require(context));
    hx_window *fresh = NULL;
    int64_t bytes = 0;
    hx_status status = comm_check_result(window);
    if (status == HX_OK)
        status = comm_check_buffer(type, count, memory, &bytes);
    if (status == HX_OK)
        status = allocate(context, type, memory, &fresh);
    status = comm_vote(context, status, (comm_call){.name = __func__, .type = type});
    if (status == HX_OK)
        status = expose(fresh, count);
    if (status == HX_OK)
        *window = fresh;
    else
        release(fresh);
    return status;
}

void hx_window_destroy(hx_window **window)
{
    if (!window || !*window)
        return;
    if ((*window)->handle != MPI_WIN_NULL && !comm_mpi_has_ended()) {
        (void)hx_window_fence(*window);
        MPI_Win_unlock_all((*window)->handle);
        MPI_Win_free(&(*window)->handle);
    }
    release(*window);
    *window = NULL;
}

hx_status hx_window_flush(hx_window *window)
{
    HX_TRY(require(window));
    if (window->unflushed == 0)
        return HX_OK;
    const double start = hx_now();
    const int code = MPI_Win_flush_all(window->handle);
    window->unflushed = 0;
    window->context->traffic.seconds += hx_now() - start;
    return comm_check(code);
}

/* The first sync publishes this rank's stores, and the second shows it the others' puts. */
hx_status hx_window_fence(hx_window *window)
{
    HX_TRY(require(window));
    if (window->handle == MPI_WIN_NULL)
        return HX_OK;
    hx_status status = hx_window_flush(window);
    if (status == HX_OK)
        status = comm_check(MPI_Win_sync(window->handle));
    HX_TRY(comm_vote(window->context, status, (comm_call){.name = __func__}));
    return comm_check(MPI_Win_sync(window->handle));
}

typedef enum { PUT, GET } direction;

/* `place` is the message's offset in the other rank's memory, in bytes. */
static hx_status post(hx_window *window, direction way, hx_message message, int64_t place)
{
    hx_context *context = window->context;
    for (int64_t i = 0; i < comm_pieces(context, message.bytes); i++) {
        const comm_piece piece = comm_piece_at(context, message.bytes, i);
        void *data = comm_at(message.data, piece.offset);
        const MPI_Aint at = place + piece.offset;
        if (piece.bytes == 0)
            break;
        HX_TRY(comm_check(way == PUT ? MPI_Put(data, piece.bytes, MPI_BYTE, message.rank, at,
                                               piece.bytes, MPI_BYTE, window->handle)
                                     : MPI_Get(data, piece.bytes, MPI_BYTE, message.rank, at,
                                               piece.bytes, MPI_BYTE, window->handle)));
        comm_count(context, piece.bytes);
        if (++window->unflushed >= context->max_requests)
            HX_TRY(hx_window_flush(window));
    }
    return HX_OK;
}

static hx_status copy(hx_window *window, direction way, int rank, int64_t offset, int64_t count,
                      void *data)
{
    hx_message message = {.rank = rank, .data = data};
    HX_TRY(require(window));
    HX_TRY(comm_check_rank(window->context, rank));
    HX_TRY(comm_check_buffer(window->type, count, data, &message.bytes));
    if (offset < 0 || offset > window->counts[rank] - count)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%" PRId64 " elements at %" PRId64 " lie outside rank %d's %" PRId64, count,
                       offset, rank, window->counts[rank]);
    const int64_t place = offset * comm_type(window->type).size;
    if (rank != window->context->rank)
        return post(window, way, message, place);
    void *own = comm_at(window->memory, place);
    comm_copy(way == PUT ? own : data, way == PUT ? data : own, message.bytes);
    return HX_OK;
}

hx_status hx_window_put(hx_window *window, int rank, int64_t offset, int64_t count,
                        const void *data)
{
    return copy(window, PUT, rank, offset, count, (void *)data);
}

hx_status hx_window_get(hx_window *window, int rank, int64_t offset, int64_t count, void *data)
{
    return copy(window, GET, rank, offset, count, data);
}
