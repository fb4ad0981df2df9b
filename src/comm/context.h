/* The inside of a context, and what the layers that call MPI share. */
#ifndef HIERAX_COMM_CONTEXT_H
#define HIERAX_COMM_CONTEXT_H

#include <stdatomic.h>
#include <stddef.h>

#include <hierax/comm.h>

#include "base/error.h"

/* Users' tags lie below these. MPI promises tags up to 32767. */
enum {
    COMM_TAG_PAIR = HX_TAG_MAX + 1,
    COMM_TAG_TRANSFER,
    COMM_TAG_NOTICE,
    COMM_TAG_PARCEL,
    COMM_TAG_MAIL,
    COMM_TAG_TEAM,
    COMM_TAG_LEVEL, /* from here to COMM_TAG_LAST, the level engine's */
    COMM_TAG_LAST = 32767
};

/* The level engine's operations since the latest vote, which the next one compares. */
typedef struct {
    _Atomic uint64_t clock; /* counts votes in its high bits, and operations in the rest */
    uint64_t digest;
} comm_history;

static inline uint64_t comm_after_vote(uint64_t clock)
{
    return (clock | ((UINT64_C(1) << 40) - 1)) + 1;
}

/* Notes that this rank enters a vote, and returns the digest. */
static inline uint64_t comm_close_history(comm_history *history)
{
    const uint64_t digest = history->digest;
    history->digest = 0;
    history->clock = comm_after_vote(history->clock);
    return digest;
}

struct hx_context {
    MPI_Comm comm; /* with MPI_ERRORS_RETURN, which its splits inherit */
    int rank, size, cores;
    bool crowded;      /* some node has more ranks than processors; the same on all ranks */
    bool is_deserted;  /* one of its ranks has ended */
    bool is_internal;  /* the library's own, of all ranks */
    hx_context *older; /* in the process's list */

    /* Limits that only tests change, to the same values on all ranks. */
    int64_t piece_bytes;  /* the most that one MPI call moves; a multiple of 16 */
    int64_t max_requests; /* the most that one transfer keeps in flight */

    comm_history *history; /* NULL while it has no mapping */
    hx_traffic traffic;
    hx_request *requests; /* those still open */
    int64_t unreceived;   /* pieces sent with tags up to COMM_TAG_PAIR, less those received */
};

/* HX_ERROR_MPI unless this thread of this process may call MPI now. */
hx_status comm_check_caller(void);

static inline hx_status comm_require(const hx_context *context)
{
    if (!context)
        return hx_fail(HX_ERROR_ARGUMENT, "the context is NULL");
    if (context->is_deserted)
        return hx_fail(HX_ERROR_MPI, "another rank has ended");
    return comm_check_caller();
}

/* Frees the library's own context, as MPI ends. */
void comm_free_world(void);

static inline hx_status comm_check_result(const void *place)
{
    return place ? HX_OK : hx_fail(HX_ERROR_ARGUMENT, "the place for a result is NULL");
}

/* Whether MPI's handles must be left alone. A garbage collector may destroy an object after MPI has
 * ended; and a fork of a rank, or a job that has lost one, can free nothing collectively. */
bool comm_mpi_has_ended(void);

/* Sets the message from an MPI error code. */
void comm_describe(int code);

/* Turns the result of an MPI call into a status. */
static inline hx_status comm_check(int code)
{
    return code == MPI_SUCCESS ? HX_OK : (comm_describe(code), HX_ERROR_MPI);
}

/* These make errors on somebody else's communicator return, and then put its handler back. */
MPI_Errhandler comm_suspend_handler(MPI_Comm comm);
void comm_restore_handler(MPI_Comm comm, MPI_Errhandler *handler);

/* hx_agree, in a form from which analyzers can tell that a local failure stays a failure. */
static inline hx_status comm_agree(hx_context *context, hx_status status)
{
    const hx_status agreed = hx_agree(context, status);
    return agreed != HX_OK ? agreed : status;
}

/* Types. */

typedef struct {
    int64_t size;
    hx_type real; /* the type of its parts, if complex; else itself */
    int parts;
    MPI_Datatype mpi_real; /* one part. Integers are unsigned here, so that their sums wrap */
} comm_type_info;

/* The description of a valid type. */
comm_type_info comm_type(hx_type type);

/* Checks a type, a count and their buffer, and gives its length in bytes: 0 on failure. */
hx_status comm_check_buffer(hx_type type, int64_t count, const void *data, int64_t *bytes);
hx_status comm_check_rank(const hx_context *context, int rank);
hx_status comm_check_messages(const hx_context *context, int64_t count, const hx_message *messages);

/* Copies bytes that may overlap. With no bytes, the pointers may be NULL. */
void comm_copy(void *to, const void *from, int64_t bytes);

/* Cutting. Whatever moves data does so piece by piece. The last piece is always short, if need be
 * empty, so that two ends that differ on a length also differ on a piece. */

typedef struct {
    int64_t offset;
    int bytes;
} comm_piece;

static inline int64_t comm_pieces(const hx_context *context, int64_t bytes)
{
    return bytes / context->piece_bytes + 1;
}

static inline comm_piece comm_piece_at(const hx_context *context, int64_t bytes, int64_t index)
{
    const int64_t offset = index * context->piece_bytes;
    const int64_t rest = bytes - offset;
    return (comm_piece){offset, (int)(rest < context->piece_bytes ? rest : context->piece_bytes)};
}

/* data + offset, also for the NULL of an empty buffer. */
static inline void *comm_at(const void *data, int64_t offset)
{
    return offset ? (char *)data + offset : (void *)data;
}

/* One piece as a message of its own, which is at most COMM_PART_PIECES pieces in its turn. */
enum { COMM_PART_PIECES = 2 };

static inline hx_message comm_part(const hx_context *context, hx_message whole, int64_t index)
{
    const comm_piece piece = comm_piece_at(context, whole.bytes, index);
    return (hx_message){whole.rank, piece.bytes, comm_at(whole.data, piece.offset)};
}

/* Operations in flight. Its maker provides room for comm_pieces() requests a message. */
typedef struct {
    MPI_Request *requests;
    int64_t count;
} comm_batch;

/* These start an operation on `comm`, add its pieces to the batch, and count the bytes sent. */
hx_status comm_post_send(hx_context *context, MPI_Comm comm, hx_message message, int tag,
                         comm_batch *batch);
hx_status comm_post_receive(hx_context *context, MPI_Comm comm, hx_message message, int tag,
                            comm_batch *batch);
/* The message's rank is the root. */
hx_status comm_post_broadcast(hx_context *context, MPI_Comm comm, hx_message message,
                              comm_batch *batch);

/* Waiting. */

/* Called in a loop that polls, with a counter that starts at 0: gives up the processor, at once if
 * the context is crowded and otherwise after a while. */
void comm_idle(const hx_context *context, int64_t *polls);

/* MPI_Wait, which yields if the context is crowded. Returns MPI's code. */
int comm_wait_one(const hx_context *context, MPI_Request *request, MPI_Status *status);

/* Completes and empties the batch, and adds the time to the traffic. */
hx_status comm_wait(hx_context *context, comm_batch *batch);

/* Completes a single operation, given the result of the MPI call that started it. */
hx_status comm_finish(hx_context *context, int code, MPI_Request *request);

static inline void comm_count(hx_context *context, int64_t bytes)
{
    context->traffic.messages++;
    context->traffic.bytes += bytes;
}

#endif
