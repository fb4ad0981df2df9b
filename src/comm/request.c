#include "comm/request.h"

#include <sched.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/timer.h"
#include "comm/runtime.h"

hx_status comm_request_clear(hx_request **handle)
{
    HX_TRY(comm_check_result(handle));
    *handle = NULL;
    return HX_OK;
}

hx_status comm_request_create(hx_context *context, int64_t pieces, hx_request **request)
{
    hx_request *fresh = hx_alloc((int64_t)sizeof *fresh + pieces * (int64_t)sizeof(MPI_Request), 1);
    if (!fresh)
        return HX_ERROR_MEMORY;
    fresh->context = context;
    fresh->batch.requests = (MPI_Request *)(fresh + 1);
    fresh->next = context->requests;
    if (fresh->next)
        fresh->next->previous = fresh;
    context->requests = fresh;
    *request = fresh;
    return HX_OK;
}

void comm_request_free(hx_request *request)
{
    if (!request)
        return;
    if (request->previous)
        request->previous->next = request->next;
    else
        request->context->requests = request->next;
    if (request->next)
        request->next->previous = request->previous;
    free(request);
}

hx_status comm_request_hand_over(hx_status status, hx_request *request, hx_request **handle)
{
    if (status == HX_OK && request && request->batch.count > 0)
        *handle = request;
    else
        comm_request_free(request);
    return status;
}

static int poll_piece(const hx_context *context, MPI_Request *piece, bool block, int *done,
                      MPI_Status *status)
{
    *done = true;
    return block ? comm_wait_one(context, piece, status) : MPI_Test(piece, done, status);
}

/* MPICH 4.0 raises a truncation on MPI_COMM_WORLD, whose handler may abort. */
static int poll_receive(const hx_context *context, MPI_Request *piece, bool block, int *done,
                        MPI_Status *status)
{
    comm_spare_world(+1);
    const int code = poll_piece(context, piece, block, done, status);
    comm_spare_world(-1);
    return code;
}

void comm_request_cancel(hx_request *request)
{
    for (int64_t i = request->batch.count - 1; i >= request->completed; i--) {
        MPI_Status status = {0};
        MPI_Request *piece = &request->batch.requests[i];
        int done = 0;
        int cancelled = 0;
        MPI_Cancel(piece);
        if (poll_receive(request->context, piece, true, &done, &status) == MPI_SUCCESS)
            MPI_Test_cancelled(&status, &cancelled);
        request->context->unreceived -= !cancelled;
        request->cancelled |= cancelled != 0;
    }
    request->completed = request->batch.count;
}

/* Judges the piece of a receive that has just completed. */
static hx_status check_received(hx_request *request, int code, const MPI_Status *status)
{
    int kind = MPI_SUCCESS;
    int bytes = -1;
    request->context->unreceived--;
    MPI_Error_class(code, &kind);
    if (kind == MPI_SUCCESS)
        MPI_Get_count(status, MPI_BYTE, &bytes);
    if (bytes == comm_piece_at(request->context, request->bytes, request->completed - 1).bytes)
        return HX_OK;
    comm_request_cancel(request);
    if (kind != MPI_SUCCESS && kind != MPI_ERR_TRUNCATE)
        return comm_check(code);
    return hx_fail(HX_ERROR_ARGUMENT, "a message was %s than its receiver expected",
                   kind == MPI_SUCCESS ? "shorter" : "longer");
}

hx_status comm_request_advance(hx_request *request, bool block)
{
    while (request->completed < request->batch.count) {
        MPI_Request *piece = &request->batch.requests[request->completed];
        MPI_Status status = {0};
        int done = 0;
        const int code = (request->kind == COMM_RECEIVE ? poll_receive : poll_piece)(
            request->context, piece, block, &done, &status);
        if (!done && code == MPI_SUCCESS)
            break;
        request->completed++;
        HX_TRY(request->kind == COMM_RECEIVE ? check_received(request, code, &status)
                                             : comm_check(code));
    }
    return request->cancelled ? hx_fail(HX_ERROR_ARGUMENT, "the receive was cancelled") : HX_OK;
}

static hx_status complete(hx_request **handle, bool block)
{
    if (!handle || !*handle)
        return HX_OK;
    hx_request *request = *handle;
    const double start = hx_now();
    const hx_status status = comm_request_advance(request, block);
    request->context->traffic.seconds += hx_now() - start;
    if (status != HX_OK || request->completed == request->batch.count) {
        comm_request_free(request);
        *handle = NULL;
    } else if (request->context->crowded) {
        sched_yield(); /* the caller may be polling for a rank that needs this processor */
    }
    return status;
}

hx_status hx_wait(hx_request **request)
{
    return complete(request, true);
}

hx_status hx_test(hx_request **request, bool *done)
{
    HX_TRY(comm_check_result(done));
    const hx_status status = complete(request, false);
    *done = !request || !*request;
    return status;
}

hx_status hx_wait_all(int64_t count, hx_request **requests)
{
    int64_t bytes = 0;
    HX_TRY(comm_check_buffer(HX_BYTE, count, requests, &bytes));
    hx_status result = HX_OK;
    for (int64_t i = 0; i < count; i++) {
        const hx_status status = hx_wait(&requests[i]);
        if (status != HX_OK)
            result = status;
    }
    return result;
}
