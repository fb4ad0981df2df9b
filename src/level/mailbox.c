/* A letter is an envelope of a fixed size, which its receiver always listens for, then a packet
 * with the list of its parts and copies of the short ones, and then the long ones. All go in slices
 * that fit the mapping's own room, so that a rank with no memory can drop them, and no sender waits
 * for an answer. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/timer.h"
#include "level/graph.h"

enum { ALIGNMENT = 64, SLICES_AT_ONCE = 32, LONG_PART = 32 << 10 };
enum { LETTER, SEAL, FAILURE };

static const int64_t MOST_BYTES = INT64_C(1) << 50;

typedef struct {
    int64_t kind, label[4], count;
    int64_t packet_bytes;
    int64_t bytes, slices; /* of the packet and the long parts, each padded */
} envelope;

static const envelope SEALS[] = {{.kind = SEAL}, {.kind = FAILURE}};

typedef struct correspondent {
    int rank;
    envelope heard;
} correspondent;

/* Its requests follow the packet. */
typedef struct dispatch {
    struct dispatch *next;
    envelope envelope;
    comm_batch batch;
    int64_t packet[];
} dispatch;

static hx_context *context_of(const hx_mailbox *box)
{
    return box->graph->mapping->context;
}

hx_status mailbox_reserve(hx_graph *graph, int64_t more_links)
{
    hx_mailbox *box = &graph->mailbox;
    int64_t links = more_links;
    for (const route *way = graph->routes; way < graph->routes + ROUTE_KINDS; way++)
        links += way->sides[ROUTE_HOME].link_count + way->sides[ROUTE_AWAY].link_count;
    mailbox_free(box);
    box->graph = graph;
    HX_TRY(HX_NEW(box->correspondents, links));
    if (!(box->listening = hx_alloc(2 * links, sizeof(MPI_Request))))
        return HX_ERROR_MEMORY;
    box->sealing = box->listening + links;
    return HX_OK;
}

void mailbox_free(hx_mailbox *box)
{
    free(box->listening);
    free(box->correspondents);
    *box = (hx_mailbox){0};
}

/* Metering */

typedef struct {
    hx_traffic before;
    double start;
} meter;

static hx_status enter(const hx_mailbox *box, meter *m)
{
    HX_TRY(mapping_require(box && box->is_open ? box : NULL, "open mailbox"));
    *m = (meter){context_of(box)->traffic, box->count > 0 ? hx_now() : 0};
    return HX_OK;
}

static hx_status leave(const hx_mailbox *box, const meter *m, hx_status status)
{
    mapping_charge(box->graph->mapping, box->graph->level, box->verb, &m->before,
                   box->count > 0 ? hx_now() - m->start : 0);
    return status;
}

/* Opening */

/* Merges the ranks of the route's two sides. */
static void list_correspondents(hx_mailbox *box, const route *way)
{
    int64_t next[ROUTE_ENDS] = {0};
    for (box->count = 0;;) {
        int ranks[ROUTE_ENDS];
        for (int end = 0; end < ROUTE_ENDS; end++)
            ranks[end] = next[end] < way->sides[end].link_count
                             ? way->sides[end].links[next[end]].rank
                             : INT_MAX;
        const int rank = (int)hx_min(ranks[ROUTE_HOME], ranks[ROUTE_AWAY]);
        if (rank == INT_MAX)
            return;
        box->correspondents[box->count++].rank = rank;
        for (int end = 0; end < ROUTE_ENDS; end++)
            next[end] += ranks[end] == rank;
    }
}

static hx_status listen_to(hx_mailbox *box, int i)
{
    correspondent *c = &box->correspondents[i];
    return comm_check(MPI_Irecv(&c->heard, sizeof c->heard, MPI_BYTE, c->rank, COMM_TAG_MAIL,
                                context_of(box)->comm, &box->listening[i]));
}

hx_status hx_mailbox_open(hx_graph *graph, hx_mail_scope scope, hx_allocator allocate, void *data,
                          hx_mailbox **mailbox)
{
    HX_TRY(comm_check_result(mailbox));
    *mailbox = NULL;
    HX_TRY(mapping_require(graph, "graph"));
    hx_mailbox *box = &graph->mailbox;
    if (box->is_open || !allocate || (unsigned)scope > HX_MAIL_MERGE)
        return hx_fail(HX_ERROR_ARGUMENT, "the mailbox is open, or lacks an allocator or a scope");
    const bool merges = scope == HX_MAIL_MERGE;
    *box = (hx_mailbox){graph,
                        box->correspondents,
                        box->listening,
                        box->sealing,
                        .verb = merges ? HX_VERB_MERGE_MAIL : HX_VERB_NEIGHBOR_MAIL,
                        .allocate = allocate,
                        .data = data,
                        .is_open = true};
    list_correspondents(box, &graph->routes[merges ? ROUTE_CHILDREN : ROUTE_GHOSTS]);
    for (int i = 0; i < box->count; i++)
        HX_TRY(listen_to(box, i));
    *mailbox = box;
    return HX_OK;
}

/* Slices */

static int64_t padded(int64_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static int64_t slices_of(int64_t bytes)
{
    return (bytes + RELAY_PIECE_BYTES - 1) / RELAY_PIECE_BYTES;
}

static int64_t list_bytes(int64_t count)
{
    return padded(count * (int64_t)sizeof(hx_part));
}

static hx_status send_part(hx_context *context, int rank, hx_part part, comm_batch *batch)
{
    for (int64_t first = 0; first < part.bytes; first += RELAY_PIECE_BYTES) {
        const int bytes = (int)hx_min(RELAY_PIECE_BYTES, part.bytes - first);
        HX_TRY(comm_check(MPI_Isend(comm_at(part.data, first), bytes, MPI_BYTE, rank, COMM_TAG_MAIL,
                                    context->comm, &batch->requests[batch->count++])));
        comm_count(context, bytes);
    }
    return HX_OK;
}

/* Those of at least so many bytes. */
static hx_status receive_parts(hx_context *context, int rank, int64_t count, const hx_part *parts,
                               int64_t least)
{
    MPI_Request requests[SLICES_AT_ONCE];
    comm_batch batch = {requests, 0};
    for (int64_t i = 0; i < count; i++)
        for (int64_t first = 0; parts[i].bytes >= least && first < parts[i].bytes;
             first += RELAY_PIECE_BYTES) {
            if (batch.count == SLICES_AT_ONCE)
                HX_TRY(comm_wait(context, &batch));
            HX_TRY(comm_check(MPI_Irecv(comm_at(parts[i].data, first),
                                        (int)hx_min(RELAY_PIECE_BYTES, parts[i].bytes - first),
                                        MPI_BYTE, rank, COMM_TAG_MAIL, context->comm,
                                        &requests[batch.count++])));
        }
    return comm_wait(context, &batch);
}

/* Sending */

static int compare_correspondents(const void *a, const void *b)
{
    return ((const correspondent *)a)->rank - ((const correspondent *)b)->rank;
}

static hx_status address(const hx_mailbox *box, hx_letter letter, envelope *e)
{
    if (!bsearch(&(correspondent){.rank = letter.rank}, box->correspondents, (size_t)box->count,
                 sizeof(correspondent), compare_correspondents))
        return hx_fail(HX_ERROR_ARGUMENT, "rank %d is not a correspondent", letter.rank);
    if (box->is_sealed || letter.count < 0 || (letter.count > 0 && !letter.parts))
        return hx_fail(HX_ERROR_ARGUMENT, "the mailbox is sealed, or the letter has no list");
    *e = (envelope){LETTER, .count = letter.count, .packet_bytes = list_bytes(letter.count)};
    e->bytes = e->packet_bytes;
    memcpy(e->label, letter.label, sizeof e->label);
    for (int64_t i = 0; i < letter.count; i++) {
        const hx_part part = letter.parts[i];
        if (part.bytes < 0 || part.bytes > MOST_BYTES - e->bytes || (part.bytes > 0 && !part.data))
            return hx_fail(HX_ERROR_ARGUMENT, "a part's length and data describe no block");
        e->bytes += padded(part.bytes);
        e->packet_bytes += part.bytes < LONG_PART ? padded(part.bytes) : 0;
        e->slices += part.bytes < LONG_PART ? 0 : slices_of(part.bytes);
    }
    e->slices += slices_of(e->packet_bytes);
    return HX_OK;
}

static void forget_oldest(hx_mailbox *box)
{
    dispatch *d = box->oldest;
    box->oldest = d->next;
    free(d);
}

/* MPI can hold only so many requests, even if they are complete. */
static hx_status reap(hx_mailbox *box)
{
    for (int is_done = true; box->oldest && is_done;) {
        comm_batch *batch = &box->oldest->batch;
        HX_TRY(
            comm_check(MPI_Test(&batch->requests[batch->count - 1], &is_done, MPI_STATUS_IGNORE)));
        if (is_done && --batch->count == 0)
            forget_oldest(box);
    }
    return HX_OK;
}

static void pack(hx_letter letter, char *packet)
{
    comm_copy(packet, letter.parts, letter.count * (int64_t)sizeof(hx_part));
    for (int64_t i = 0, first = list_bytes(letter.count); i < letter.count; i++)
        if (letter.parts[i].bytes < LONG_PART) {
            comm_copy(packet + first, letter.parts[i].data, letter.parts[i].bytes);
            first += padded(letter.parts[i].bytes);
        }
}

static hx_status send_letter(hx_mailbox *box, hx_letter letter)
{
    envelope e;
    HX_TRY(address(box, letter, &e));
    dispatch *d = hx_realloc(
        NULL, (int64_t)sizeof *d + e.packet_bytes + (1 + e.slices) * (int64_t)sizeof(MPI_Request),
        1);
    if (!d)
        return HX_ERROR_MEMORY;
    *d = (dispatch){NULL, e, {comm_at(d->packet, e.packet_bytes), 0}};
    pack(letter, (char *)d->packet);
    *(box->oldest ? &box->newest->next : &box->oldest) = d;
    box->newest = d;
    hx_context *context = context_of(box);
    HX_TRY(send_part(context, letter.rank, (hx_part){sizeof e, &d->envelope}, &d->batch));
    HX_TRY(send_part(context, letter.rank, (hx_part){e.packet_bytes, d->packet}, &d->batch));
    for (int64_t i = 0; i < letter.count; i++)
        if (letter.parts[i].bytes >= LONG_PART)
            HX_TRY(send_part(context, letter.rank, letter.parts[i], &d->batch));
    return HX_OK;
}

hx_status hx_mail_send(hx_mailbox *mailbox, hx_letter letter)
{
    meter m;
    HX_TRY(enter(mailbox, &m));
    return leave(mailbox, &m, send_letter(mailbox, letter));
}

static hx_status seal(hx_mailbox *box, bool has_failed)
{
    comm_batch batch = {box->sealing, 0};
    for (int i = 0; !box->is_sealed && i < box->count; i++)
        HX_TRY(send_part(context_of(box), box->correspondents[i].rank,
                         (hx_part){sizeof(envelope), (void *)&SEALS[has_failed]}, &batch));
    box->is_sealed = true;
    return HX_OK;
}

hx_status hx_mailbox_seal(hx_mailbox *mailbox, bool has_failed)
{
    meter m;
    HX_TRY(enter(mailbox, &m));
    return leave(mailbox, &m, seal(mailbox, has_failed));
}

/* Receiving */

/* The place of a correspondent whose envelope has come, or MPI_UNDEFINED. */
static hx_status next_envelope(hx_mailbox *box, bool waits, int *place)
{
    const hx_context *context = context_of(box);
    *place = MPI_UNDEFINED;
    if (box->count == 0)
        return HX_OK;
    if (waits && !context->crowded)
        return comm_check(MPI_Waitany(box->count, box->listening, place, MPI_STATUS_IGNORE));
    for (int64_t polls = 0;; comm_idle(context, &polls)) {
        int is_done = false;
        HX_TRY(comm_check(
            MPI_Testany(box->count, box->listening, place, &is_done, MPI_STATUS_IGNORE)));
        if (is_done || !waits)
            return HX_OK;
    }
}

static hx_status drop_letter(const hx_mailbox *box, const correspondent *c)
{
    const hx_part room = {RELAY_PIECE_BYTES, box->graph->mapping->piece};
    for (int64_t i = 0; i < c->heard.slices; i++)
        HX_TRY(receive_parts(context_of(box), c->rank, 1, &room, 0));
    return HX_OK;
}

static hx_status take_letter(const hx_mailbox *box, const correspondent *c, hx_letter *letter)
{
    hx_letter arriving = {c->rank, .count = c->heard.count};
    memcpy(arriving.label, c->heard.label, sizeof arriving.label);
    hx_part *parts = box->allocate(box->data, &arriving, c->heard.bytes);
    if (!parts) {
        HX_TRY(drop_letter(box, c));
        return hx_fail(HX_ERROR_MEMORY, "out of memory");
    }
    HX_TRY(receive_parts(context_of(box), c->rank, 1, &(hx_part){c->heard.packet_bytes, parts}, 0));
    int64_t firsts[2] = {list_bytes(arriving.count), c->heard.packet_bytes}; /* short and long */
    for (int64_t i = 0; i < arriving.count; i++) {
        int64_t *first = &firsts[parts[i].bytes >= LONG_PART];
        parts[i].data = (char *)parts + *first;
        *first += padded(parts[i].bytes);
    }
    arriving.parts = parts;
    *letter = arriving;
    return receive_parts(context_of(box), c->rank, arriving.count, parts, LONG_PART);
}

/* Without a place for it, drops all letters. */
static hx_status receive(hx_mailbox *box, bool waits, hx_letter *letter)
{
    HX_TRY(reap(box));
    while (!letter || !box->heard_failure) {
        int place = MPI_UNDEFINED;
        HX_TRY(next_envelope(box, waits, &place));
        if (place == MPI_UNDEFINED)
            break;
        const correspondent *c = &box->correspondents[place];
        box->heard_failure |= c->heard.kind == FAILURE;
        if (c->heard.kind != LETTER)
            continue;
        const hx_status status = letter ? take_letter(box, c, letter) : drop_letter(box, c);
        HX_TRY(listen_to(box, place));
        if (letter || status != HX_OK)
            return status;
    }
    return HX_OK;
}

hx_status hx_mail_receive(hx_mailbox *mailbox, bool waits, hx_letter *letter)
{
    meter m;
    HX_TRY(comm_check_result(letter));
    *letter = (hx_letter){.rank = -1};
    HX_TRY(enter(mailbox, &m));
    return leave(mailbox, &m, receive(mailbox, waits, letter));
}

bool hx_mailbox_heard_failure(const hx_mailbox *mailbox)
{
    return mailbox && mailbox->heard_failure;
}

static hx_status finish(hx_mailbox *box)
{
    HX_TRY(seal(box, false));
    HX_TRY(receive(box, true, NULL));
    for (; box->oldest; forget_oldest(box))
        HX_TRY(comm_wait(context_of(box), &box->oldest->batch));
    return comm_wait(context_of(box), &(comm_batch){box->sealing, box->count});
}

hx_status hx_mailbox_close(hx_mailbox *mailbox)
{
    meter m;
    HX_TRY(enter(mailbox, &m));
    mailbox->is_open = false;
    return leave(mailbox, &m, finish(mailbox));
}
