/* One run along a route: the bytes for and from each rank, and the transports that carry them.
 *
 * A transport claims the parcels that suit it. Both ends of a parcel list spans of the same
 * lengths, so they choose alike without a word. */
#ifndef HIERAX_LEVEL_STEP_H
#define HIERAX_LEVEL_STEP_H

#include "level/add.h"
#include "level/mapping.h"
#include "level/route.h"

enum { STEP_LONG_SPAN = 128 << 10 }; /* bytes from which a message costs less than two copies */

typedef struct {
    char *data;
    int64_t bytes;
} step_span;

typedef enum {
    STEP_UNCLAIMED,
    STEP_BY_MPI,   /* its requests are posted */
    STEP_BY_GROUP, /* it is part of a collective */
    STEP_BY_RING,  /* its receiver finds a slot that says where the bytes are */
    STEP_HELD,     /* its sender has yet to hear where the receiver wants them */
    STEP_LENT      /* its receiver reads them in the sender's buffer */
} step_carrier;

typedef struct {
    int rank;
    int64_t bytes, span_count;
    step_span *spans;
    uint64_t content; /* a digest of its blocks */
    step_carrier carrier;
    watch_transfer transfer;
    /* Spans shorter than this travel end to end from `packed`. Each other one travels alone, in
     * place or, if it is to be added, into `loose`. */
    int64_t pack_below;
    char *packed, *loose;
    comm_batch batch; /* a part of the step's */
    node_peer *peer;  /* NULL unless it goes by a ring, */
    uint64_t ticket;  /* and its slot's number there */
} step_parcel;

/* What a group's root and one member tell each other before their collective. */
typedef struct {
    step_parcel *parcel; /* NULL if none goes by it */
    watch_transfer signals[2];
    MPI_Request requests[2];
} step_gate;

typedef enum { STEP_OUT, STEP_IN, STEP_DIRECTIONS } step_direction;

/* The most that a plan's steps need. */
typedef struct {
    int64_t parcels, spans, bytes, requests;
} step_room;

typedef struct {
    hx_mapping *mapping;
    watch_operation operation;
    add_function add;                      /* NULL if what arrives is copied */
    step_parcel *parcels[STEP_DIRECTIONS]; /* by rank */
    int64_t counts[STEP_DIRECTIONS];
    step_span *spans;
    char *scratch;
    int64_t spans_used, scratch_used;
    comm_batch batch;
    /* For the collective transport. */
    const group_set *groups; /* NULL unless they have collectives to run */
    bool from_roots;
    step_gate *gates;
    int *shares; /* counts and displacements */
} step;

/* Where one end's blocks lie. All figures are in elements of `size` bytes. */
typedef struct {
    const route_side *side;
    const int64_t *lengths;   /* of each item */
    const int64_t *offsets;   /* of each block from its base */
    const void *base;         /* of all blocks, */
    const void *const *bases; /* or of those with each flag */
    int64_t size;
} step_blocks;

hx_status step_create(step *run, hx_mapping *mapping, step_room room);
void step_free(step *run);

/* Empties the step for a new run. */
void step_reset(step *run, add_function add);
/* Readies the step to run the parcels that it has listed once more. */
void step_rewind(step *run);
/* Lists a parcel for each rank that has bytes in the subset. */
void step_list(step *run, step_direction direction, const step_blocks *blocks, const bool *subset);
/* Starts the parcels. Each joins the root of one of `groups` to a member; `from_roots` says how. */
hx_status step_post(step *run, const group_set *groups, bool from_roots);
/* Sends the parcels that were held, and runs the collectives. It comes before any other wait, as
 * the receivers need it. From here on a parcel may be lost, which the mapping's watch records. */
hx_status step_send_held(step *run);
/* Delivers, in order, what has yet to come from ranks below `rank`. */
hx_status step_receive_below(step *run, int rank);
hx_status step_finish_sends(step *run);
/* Uses the step, which must be finished. */
hx_status step_replicate(step *run, relay_stream *team, const step_blocks *blocks, int64_t count,
                         const bool *subset);

/* For the transports. */
char *step_stage(step *run, int64_t bytes);
void step_pack(const step_parcel *parcel);
void step_unpack(const step *run, const step_parcel *parcel);
void step_deliver(const step *run, void *to, const void *from, int64_t bytes);

hx_status p2p_post(step *run, step_direction direction, step_parcel *parcel);
hx_status p2p_replicate(step *run, relay_stream *team, step_parcel *parcel);

/* Gives the parcel a peer and a ticket, if it goes by a ring. */
void shared_admit(const step *run, step_direction direction, step_parcel *parcel);
hx_status shared_post(step *run, step_direction direction, step_parcel *parcel);
hx_status shared_send_held(step *run, step_parcel *parcel);
hx_status shared_receive(step *run, step_parcel *parcel);
void shared_reclaim(const step *run, step_parcel *parcel);

hx_status collective_post(step *run, const group_set *groups, bool from_roots);
hx_status collective_run(step *run);

#endif
