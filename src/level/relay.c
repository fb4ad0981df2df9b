#include "level/relay.h"

#include "base/memory.h"

/* A piece on its way to or from a neighbor. */
typedef struct {
    watch_transfer transfer;
    MPI_Request requests[COMM_PART_PIECES];
    int64_t count;
} hop;

static hx_status start_hop(hop *h, const relay_stream *stream, watch_kind kind, int neighbor,
                           void *data, int64_t bytes)
{
    const int peer = stream->place->ranks[neighbor];
    h->count = 0;
    if (peer < 0)
        return HX_OK;
    /* A peer that has entered a vote is given up, so its pieces after the vote must not match. */
    const uint64_t next_vote = comm_after_vote(journal_clock(stream->operation->watch->log));
    h->transfer = watch_describe(stream->operation, kind, peer,
                                 (kind == WATCH_UP) == (neighbor == RELAY_PARENT), stream->position,
                                 watch_mix(watch_mix(stream->content, next_vote), (uint64_t)bytes));
    h->transfer.late = true;
    comm_batch batch = {h->requests, 0};
    if (watch_declare(&h->transfer))
        HX_TRY(watch_post(&h->transfer, data, bytes, &batch));
    h->count = batch.count;
    return HX_OK;
}

static hx_status end_hop(hop *h)
{
    return watch_complete(&h->transfer, (comm_batch){h->requests, h->count});
}

static hx_status make_hop(const relay_stream *stream, watch_kind kind, int neighbor, void *data,
                          int64_t bytes)
{
    hop h;
    HX_TRY(start_hop(&h, stream, kind, neighbor, data, bytes));
    return end_hop(&h);
}

/* 0 at the end, or if the mapping is lost. */
static int64_t next_piece(const relay_stream *stream, int64_t rest)
{
    const mapping_watch *watch = stream->operation->watch;
    return watch->lost ? 0 : hx_min(rest, hx_min(RELAY_PIECE_BYTES, watch->context->piece_bytes));
}

/* One piece goes on to the children while the next arrives. */
hx_status relay_copy(relay_stream *stream, void *data, int64_t bytes)
{
    hop onward[RELAY_NEIGHBORS] = {0};
    for (int64_t done = 0, piece = 0; (piece = next_piece(stream, bytes - done)) > 0;
         done += piece) {
        HX_TRY(make_hop(stream, WATCH_DOWN, RELAY_PARENT, comm_at(data, done), piece));
        for (int child = RELAY_LEFT; child <= RELAY_RIGHT; child++) {
            HX_TRY(end_hop(&onward[child]));
            HX_TRY(
                start_hop(&onward[child], stream, WATCH_DOWN, child, comm_at(data, done), piece));
        }
        stream->position++;
    }
    HX_TRY(end_hop(&onward[RELAY_LEFT]));
    return end_hop(&onward[RELAY_RIGHT]);
}

hx_status relay_add(relay_stream *stream, add_function add, void *data, int64_t bytes,
                    void *scratch)
{
    for (int64_t done = 0, piece = 0; (piece = next_piece(stream, bytes - done)) > 0;
         done += piece) {
        for (int child = RELAY_LEFT; child <= RELAY_RIGHT; child++) {
            HX_TRY(make_hop(stream, WATCH_UP, child, scratch, piece));
            if (stream->place->ranks[child] >= 0 && !stream->operation->watch->lost)
                add(comm_at(data, done), scratch, piece);
        }
        HX_TRY(make_hop(stream, WATCH_UP, RELAY_PARENT, comm_at(data, done), piece));
        stream->position++;
    }
    return HX_OK;
}
