/* The shared transport. A sender posts a slot in its ring to the receiver. The slot holds a short
 * parcel itself. A long one takes the first of these ways that is open to it:
 *   - if it is copied, not added, and lies in shared buffers at both ends, the receiver offers its
 *     spans in the slot, and the sender writes to them;
 *   - the sender lends it, by naming its spans in a shared buffer or packing it into its outbox;
 *   - it goes by MPI.
 *
 * All ordering rests on three lock-free, and so address-free, C11 atomics. The receiver's release
 * of `offered` gives up its spans. The sender's release of `ticket` publishes the slot and the
 * spans that it wrote or lends. The receiver's release of `taken` ends its reads of the slot and of
 * what was lent, and the sender acquires it before it writes to either again. */
#include <stdlib.h>

#include "level/step.h"

_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "atomics must work between processes");

enum {
    SPINS = 1024, /* polls before waiting begins to call MPI and to yield */
    /* A shorter parcel is packed even if it could be lent. Its owner's next stores would have to
     * fetch each line back from the reader's cache, which memcpy's whole-line stores need not. */
    LEND_FROM = 512 << 10
};

enum { INSIDE = -1, IN_OUTBOX = -2, BY_MPI = -3, DELIVERED = -4, NO_OFFER = -5 };

typedef struct {
    atomic_ullong ticket;        /* counts the ring's slots from 1 */
    atomic_ullong offered;       /* the ticket for which the receiver has set `offer` */
    int64_t place, offer;        /* each a buffer's id, or one of the above */
    uint64_t label, offer_label; /* of the transfers that the two ends mean */
    /* The bytes, or their offset in the outbox, or each span's offset in the buffer. Those of the
     * offered spans follow, since both ends may write at once. It starts a cache line, so that a
     * receiver that polls the ticket does not take the line away while it is being filled. */
    _Alignas(NODE_LINE / 2) int64_t body[];
} ring_slot;

static int64_t body_bytes(const node_memory *node)
{
    return node->slot_bytes - (int64_t)sizeof(ring_slot);
}

static char *ring_of(const node_memory *node, int64_t sender, int64_t receiver)
{
    return node->rings->segments[sender] + receiver * node_ring_bytes(node);
}

static atomic_ullong *taken_of(char *ring)
{
    return (atomic_ullong *)ring;
}

static ring_slot *slot_of(const node_memory *node, char *ring, uint64_t ticket)
{
    return (ring_slot *)(ring + NODE_LINE + (int64_t)(ticket % NODE_SLOTS) * node->slot_bytes);
}

static int compare_ranks(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static node_peer *find_peer(const node_memory *node, int rank)
{
    const int *member =
        bsearch(&rank, node->members, (size_t)node->size, sizeof rank, compare_ranks);
    return member ? &node->peers[member - node->members] : NULL;
}

/* Returns the counter once it has reached `value`, or the parcel is lost. The rank that we wait for
 * may itself be waiting for one of our messages, or for our processor. */
static uint64_t await(const hx_mapping *mapping, step_parcel *parcel, atomic_ullong *counter,
                      uint64_t value)
{
    watch_wait wait = {0};
    for (int64_t polls = 1;; polls++) {
        const uint64_t seen = atomic_load_explicit(counter, memory_order_acquire);
        if (seen >= value)
            return seen;
        if (mapping->context->crowded || polls >= SPINS) {
            int found = 0;
            MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, mapping->node.comm, &found, MPI_STATUS_IGNORE);
            if (!watch_keeps_waiting(&parcel->transfer, &wait))
                return seen;
        }
    }
}

/* Waits for the other end to set a counter to the parcel's ticket, and a label to the parcel's. */
static bool meet(const hx_mapping *mapping, step_parcel *parcel, atomic_ullong *counter,
                 const uint64_t *label)
{
    await(mapping, parcel, counter, parcel->ticket);
    if (!parcel->transfer.lost && *label != parcel->transfer.label)
        watch_give_up(&parcel->transfer);
    return !parcel->transfer.lost;
}

static void await_taken(const hx_mapping *mapping, step_parcel *parcel, uint64_t ticket)
{
    const node_memory *node = &mapping->node;
    node_peer *peer = parcel->peer;
    if (peer->known_taken < ticket)
        peer->known_taken =
            await(mapping, parcel, taken_of(ring_of(node, node->rank, peer - node->peers)), ticket);
}

/* The shared buffer that holds all of a parcel, or NULL. */
static const node_window *find_holder(const node_memory *node, const step_parcel *parcel)
{
    if (2 * parcel->span_count * (int64_t)sizeof(int64_t) > body_bytes(node))
        return NULL;
    for (const node_window *buffer = node->buffers; buffer; buffer = buffer->next) {
        const uintptr_t start = (uintptr_t)buffer->mine;
        int64_t s = 0;
        while (s < parcel->span_count &&
               (uintptr_t)parcel->spans[s].data - start < (uintptr_t)buffer->bytes)
            s++;
        if (s == parcel->span_count && buffer->window != MPI_WIN_NULL)
            return buffer;
    }
    return NULL;
}

/* Returns the holder's id. */
static int64_t name_spans(const node_window *holder, const step_parcel *parcel, int64_t *offsets)
{
    for (int64_t s = 0; s < parcel->span_count; s++)
        offsets[s] = parcel->spans[s].data - holder->mine;
    return holder->id;
}

static char *segment_of(const node_memory *node, int64_t id, const node_peer *peer)
{
    const node_window *holder = node->buffers;
    while (holder->id != id)
        holder = holder->next;
    return holder->segments[peer - node->peers];
}

/* Both ends agree on this. Sums are left to the receiver, which adds them in order. */
static bool takes_offer(const step *run, const step_parcel *parcel)
{
    return !run->add && parcel->bytes > body_bytes(&run->mapping->node);
}

static bool outbox_takes(const node_memory *node, int64_t bytes)
{
    return node->outbox && node->outbox->window != MPI_WIN_NULL &&
           bytes <= NODE_OUTBOX_BYTES - node->outbox_used;
}

/* Returns where the receiver will find the bytes. */
static int64_t fill_slot(node_memory *node, step_parcel *parcel, ring_slot *slot)
{
    if (parcel->bytes <= body_bytes(node)) {
        parcel->packed = (char *)slot->body;
        step_pack(parcel);
        return INSIDE;
    }
    const bool copyable = outbox_takes(node, parcel->bytes);
    const node_window *holder =
        copyable && parcel->bytes < LEND_FROM ? NULL : find_holder(node, parcel);
    if (holder)
        return name_spans(holder, parcel, slot->body);
    if (!copyable)
        return BY_MPI;
    parcel->packed = node->outbox->mine + node->outbox_used;
    step_pack(parcel);
    slot->body[0] = node->outbox_used;
    node->outbox_used += (parcel->bytes + NODE_LINE - 1) / NODE_LINE * NODE_LINE;
    return IN_OUTBOX;
}

static hx_status divert(step *run, step_direction direction, step_parcel *parcel)
{
    parcel->transfer.kind = WATCH_DIVERTED;
    return p2p_post(run, direction, parcel);
}

static hx_status publish(step *run, step_parcel *parcel, ring_slot *slot, int64_t place)
{
    slot->place = place;
    slot->label = parcel->transfer.label;
    atomic_store_explicit(&slot->ticket, parcel->ticket, memory_order_release);
    if (place == BY_MPI)
        return divert(run, STEP_OUT, parcel);
    parcel->carrier = place == INSIDE || place == DELIVERED ? STEP_BY_RING : STEP_LENT;
    comm_count(run->mapping->context, parcel->bytes);
    return HX_OK;
}

hx_status shared_send_held(step *run, step_parcel *parcel)
{
    node_memory *node = &run->mapping->node;
    const node_peer *peer = parcel->peer;
    ring_slot *slot = slot_of(node, ring_of(node, node->rank, peer - node->peers), parcel->ticket);
    if (!meet(run->mapping, parcel, &slot->offered, &slot->offer_label))
        return HX_OK;
    if (slot->offer == NO_OFFER)
        return publish(run, parcel, slot, fill_slot(node, parcel, slot));
    char *theirs = segment_of(node, slot->offer, peer);
    const int64_t *offsets = slot->body + parcel->span_count;
    for (int64_t s = 0; s < parcel->span_count; s++)
        step_deliver(run, theirs + offsets[s], parcel->spans[s].data, parcel->spans[s].bytes);
    return publish(run, parcel, slot, DELIVERED);
}

/* No more operations are under way than a ring has slots, so one that is full soon drains. A rank
 * that sends from its own memory does not wait for an offer: its receivers seldom have one. */
static hx_status send_parcel(step *run, step_parcel *parcel)
{
    node_memory *node = &run->mapping->node;
    const node_peer *peer = parcel->peer;
    parcel->carrier = STEP_BY_RING;
    if (parcel->ticket > NODE_SLOTS)
        await_taken(run->mapping, parcel, parcel->ticket - NODE_SLOTS);
    if (parcel->transfer.lost)
        return HX_OK;
    if (takes_offer(run, parcel) && find_holder(node, parcel)) {
        parcel->carrier = STEP_HELD;
        return HX_OK;
    }
    ring_slot *slot = slot_of(node, ring_of(node, node->rank, peer - node->peers), parcel->ticket);
    return publish(run, parcel, slot, fill_slot(node, parcel, slot));
}

/* The slot is free for an offer: its last parcel was of an operation that this rank has ended. */
static void expect_parcel(const step *run, step_parcel *parcel)
{
    const node_memory *node = &run->mapping->node;
    const node_peer *peer = parcel->peer;
    parcel->carrier = STEP_BY_RING;
    if (!takes_offer(run, parcel))
        return;
    ring_slot *slot = slot_of(node, ring_of(node, peer - node->peers, node->rank), parcel->ticket);
    const node_window *holder = find_holder(node, parcel);
    slot->offer = holder ? name_spans(holder, parcel, slot->body + parcel->span_count) : NO_OFFER;
    slot->offer_label = parcel->transfer.label;
    atomic_store_explicit(&slot->offered, parcel->ticket, memory_order_release);
}

/* While the node has no shared buffer, both ends know that a long parcel must go by MPI. */
void shared_admit(const step *run, step_direction direction, step_parcel *parcel)
{
    const node_memory *node = &run->mapping->node;
    const bool fits = parcel->bytes <= body_bytes(node) || node->shared_buffers > 0;
    node_peer *peer = parcel->peer = fits ? find_peer(node, parcel->rank) : NULL;
    parcel->ticket = !peer ? 0 : direction == STEP_OUT ? ++peer->posted : ++peer->expected;
}

hx_status shared_post(step *run, step_direction direction, step_parcel *parcel)
{
    if (direction == STEP_OUT)
        return send_parcel(run, parcel);
    expect_parcel(run, parcel);
    return HX_OK;
}

hx_status shared_receive(step *run, step_parcel *parcel)
{
    const node_memory *node = &run->mapping->node;
    const node_peer *peer = parcel->peer;
    char *ring = ring_of(node, peer - node->peers, node->rank);
    ring_slot *slot = slot_of(node, ring, parcel->ticket);
    if (!meet(run->mapping, parcel, &slot->ticket, &slot->label))
        return HX_OK;
    const int64_t place = slot->place;
    if (place >= 0) {
        const char *theirs = segment_of(node, place, peer);
        for (int64_t s = 0; s < parcel->span_count; s++)
            step_deliver(run, parcel->spans[s].data, theirs + slot->body[s],
                         parcel->spans[s].bytes);
    } else if (place == INSIDE || place == IN_OUTBOX) {
        parcel->packed = place == INSIDE
                             ? (char *)slot->body
                             : node->outbox->segments[peer - node->peers] + slot->body[0];
        step_unpack(run, parcel);
    }
    atomic_store_explicit(taken_of(ring), parcel->ticket, memory_order_release);
    return place == BY_MPI ? divert(run, STEP_IN, parcel) : HX_OK;
}

void shared_reclaim(const step *run, step_parcel *parcel)
{
    await_taken(run->mapping, parcel, parcel->ticket);
}
