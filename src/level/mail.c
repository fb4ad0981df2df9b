/* Neighbors tell each other how much is coming, and answer whether they have room. Then come the
 * list of the letters, and their data. A rank without memory can thus take part to the end. */
#include <hierax/mail.h>

#include <stdlib.h>

#include "base/memory.h"
#include "base/timer.h"
#include "level/graph.h"

enum { ALIGNMENT = 64, OUT = 0, IN = 1 };

static const int64_t MOST_BYTES = INT64_C(1) << 50;

typedef struct {
    int64_t count, bytes, has_failed;
} notice;

typedef struct {
    int rank;
    notice notices[2];
    int64_t has_room[2]; /* for what goes out, and for what comes in */
    int64_t first[2];    /* of its letters, in each list */
} neighbor;

struct hx_mailbox {
    hx_graph *graph;
    int count;
    neighbor *neighbors; /* by rank */
    comm_batch words;    /* with room for a few words to and from each */
};

typedef struct {
    hx_mailbox *box;
    hx_letter *letters[2];
    comm_batch batches[2];
} delivery;

static int compare_neighbors(const void *a, const void *b)
{
    return ((const neighbor *)a)->rank - ((const neighbor *)b)->rank;
}

static hx_status list_neighbors(hx_graph *graph, hx_mailbox **made)
{
    const route_side *sides = graph->routes[ROUTE_GHOSTS].sides;
    const int64_t links = sides[ROUTE_HOME].link_count + sides[ROUTE_AWAY].link_count;
    HX_TRY(HX_NEW(*made, 1));
    hx_mailbox *box = *made;
    box->graph = graph;
    HX_TRY(HX_NEW(box->neighbors, links));
    int64_t count = 0;
    for (int end = 0; end < ROUTE_ENDS; end++)
        for (int64_t k = 0; k < sides[end].link_count; k++)
            box->neighbors[count++].rank = sides[end].links[k].rank;
    qsort(box->neighbors, (size_t)links, sizeof(neighbor), compare_neighbors);
    for (int64_t k = 0; k < links; k++)
        if (k == 0 || box->neighbors[k].rank != box->neighbors[box->count - 1].rank)
            box->neighbors[box->count++] = box->neighbors[k];
    const int64_t pieces = comm_pieces(graph->mapping->context, sizeof(notice));
    box->words.requests = hx_alloc(2 * pieces * box->count, sizeof(MPI_Request));
    return box->words.requests ? HX_OK : HX_ERROR_MEMORY;
}

hx_status hx_mailbox_create(hx_graph *graph, hx_mailbox **mailbox)
{
    hx_mailbox *box = NULL;
    if (mailbox)
        *mailbox = NULL;
    HX_TRY(mapping_require(graph, "graph"));
    const hx_status status =
        comm_agree(graph->mapping->context,
                   mailbox ? list_neighbors(graph, &box) : comm_check_result(mailbox));
    if (status == HX_OK && mailbox)
        *mailbox = box;
    else
        hx_mailbox_destroy(&box);
    return status;
}

void hx_mailbox_destroy(hx_mailbox **mailbox)
{
    if (!mailbox || !*mailbox)
        return;
    free((*mailbox)->words.requests);
    free((*mailbox)->neighbors);
    free(*mailbox);
    *mailbox = NULL;
}

static int64_t padded(int64_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static neighbor *addressee(const hx_mailbox *box, const hx_letter *letter)
{
    return bsearch(&(neighbor){.rank = letter->rank}, box->neighbors, (size_t)box->count,
                   sizeof(neighbor), compare_neighbors);
}

static hx_status post(const hx_mailbox *box, int way, hx_message message, comm_batch *batch)
{
    const hx_mapping *mapping = box->graph->mapping;
    return (way == OUT ? comm_post_send : comm_post_receive)(mapping->context, mapping->context->comm,
                                                             message, COMM_TAG_MAIL, batch);
}

/* Places each neighbor's letters in the list, and makes room for the requests. */
static hx_status lay_out(delivery *d, int way, notice *total)
{
    *total = (notice){0};
    for (neighbor *n = d->box->neighbors; n < d->box->neighbors + d->box->count; n++) {
        n->first[way] = total->count;
        total->count += n->notices[way].count;
        total->bytes += n->notices[way].bytes;
        total->has_failed |= n->notices[way].has_failed;
    }
    if (total->count == 0)
        return HX_OK;
    const int64_t bytes = total->bytes + total->count * (int64_t)sizeof(hx_letter);
    const int64_t requests = 2 * total->count + comm_pieces(d->box->graph->mapping->context, bytes);
    d->batches[way].requests = hx_alloc(requests, sizeof(MPI_Request));
    return d->batches[way].requests ? HX_OK : HX_ERROR_MEMORY;
}

static hx_status sort_outgoing(delivery *d, hx_mail mail)
{
    if (mail.count < 0 || (mail.count > 0 && !mail.letters))
        return hx_fail(HX_ERROR_ARGUMENT, "the mail's count and letters describe no list");
    for (int64_t i = 0; i < mail.count; i++) {
        const hx_letter *letter = &mail.letters[i];
        neighbor *n = addressee(d->box, letter);
        if (!n)
            return hx_fail(HX_ERROR_ARGUMENT, "rank %d is not a neighbor", letter->rank);
        if (letter->bytes < 0 || letter->bytes > MOST_BYTES - n->notices[OUT].bytes ||
            (letter->bytes > 0 && !letter->data))
            return hx_fail(HX_ERROR_ARGUMENT, "a letter's length and data describe no block");
        n->notices[OUT].count++;
        n->notices[OUT].bytes += padded(letter->bytes);
    }
    notice total;
    HX_TRY(lay_out(d, OUT, &total));
    if (total.count == 0)
        return HX_OK;
    HX_TRY(HX_NEW(d->letters[OUT], total.count));
    for (int64_t i = 0; i < mail.count; i++)
        d->letters[OUT][addressee(d->box, &mail.letters[i])->first[OUT]++] = mail.letters[i];
    for (neighbor *n = d->box->neighbors; n < d->box->neighbors + d->box->count; n++)
        n->first[OUT] -= n->notices[OUT].count;
    return HX_OK;
}

static hx_status make_room(delivery *d, hx_allocator allocate, void *data, hx_mail *mail)
{
    notice total;
    const hx_status status = lay_out(d, IN, &total);
    mail->has_failed = total.has_failed;
    if (status != HX_OK || total.count == 0)
        return status;
    d->letters[IN] = allocate(data, padded(total.count * (int64_t)sizeof(hx_letter)) + total.bytes);
    if (!d->letters[IN])
        return hx_fail(HX_ERROR_MEMORY, "out of memory");
    mail->count = total.count;
    mail->letters = d->letters[IN];
    return HX_OK;
}

static hx_status swap_notices(hx_mailbox *box)
{
    for (int way = IN; way >= OUT; way--)
        for (neighbor *n = box->neighbors; n < box->neighbors + box->count; n++)
            HX_TRY(post(box, way, (hx_message){n->rank, sizeof(notice), &n->notices[way]},
                        &box->words));
    return comm_wait(box->graph->mapping->context, &box->words);
}

/* An answer travels against the letters that it is about. */
static hx_status swap_answers(hx_mailbox *box, bool has_room)
{
    for (neighbor *n = box->neighbors; n < box->neighbors + box->count; n++) {
        n->has_room[OUT] = false;
        n->has_room[IN] = has_room && n->notices[IN].count > 0;
        for (int way = OUT; way <= IN; way++)
            if (n->notices[way].count > 0)
                HX_TRY(post(box, IN - way,
                            (hx_message){n->rank, sizeof(int64_t), &n->has_room[way]},
                            &box->words));
    }
    return comm_wait(box->graph->mapping->context, &box->words);
}

static hx_status post_lists(delivery *d, int way)
{
    for (const neighbor *n = d->box->neighbors; n < d->box->neighbors + d->box->count; n++)
        if (n->has_room[way])
            HX_TRY(post(d->box, way,
                        (hx_message){n->rank, n->notices[way].count * (int64_t)sizeof(hx_letter),
                                     d->letters[way] + n->first[way]},
                        &d->batches[way]));
    return HX_OK;
}

/* Incoming letters get their senders' ranks, and their places from `room` on. */
static hx_status post_data(delivery *d, int way, char *room)
{
    for (const neighbor *n = d->box->neighbors; n < d->box->neighbors + d->box->count; n++)
        for (int64_t i = 0; n->has_room[way] && i < n->notices[way].count; i++) {
            hx_letter *letter = &d->letters[way][n->first[way] + i];
            if (way == IN) {
                letter->rank = n->rank;
                letter->data = room;
                room += padded(letter->bytes);
            }
            HX_TRY(post(d->box, way, (hx_message){n->rank, letter->bytes, letter->data},
                        &d->batches[way]));
        }
    return HX_OK;
}

static hx_status move_letters(delivery *d, int64_t count)
{
    hx_context *context = d->box->graph->mapping->context;
    HX_TRY(post_lists(d, IN));
    HX_TRY(post_lists(d, OUT));
    HX_TRY(post_data(d, OUT, NULL));
    HX_TRY(comm_wait(context, &d->batches[IN]));
    HX_TRY(post_data(d, IN, comm_at(d->letters[IN], padded(count * (int64_t)sizeof(hx_letter)))));
    HX_TRY(comm_wait(context, &d->batches[IN]));
    return comm_wait(context, &d->batches[OUT]);
}

static void set_notices(hx_mailbox *box, bool has_failed)
{
    for (neighbor *n = box->neighbors; n < box->neighbors + box->count; n++)
        n->notices[OUT] = (notice){.has_failed = has_failed};
}

static hx_status deliver(delivery *d, hx_status status, hx_mail outgoing, hx_allocator allocate,
                         void *data, hx_mail *incoming)
{
    set_notices(d->box, false);
    if (status == HX_OK && !outgoing.has_failed)
        status = sort_outgoing(d, outgoing);
    if (status != HX_OK || outgoing.has_failed)
        set_notices(d->box, true);
    HX_TRY(swap_notices(d->box));
    if (status == HX_OK)
        status = make_room(d, allocate, data, incoming);
    HX_TRY(swap_answers(d->box, status == HX_OK));
    HX_TRY(move_letters(d, incoming->count));
    return status;
}

hx_status hx_mailbox_exchange(hx_mailbox *mailbox, hx_mail outgoing, hx_allocator allocate,
                              void *data, hx_mail *incoming)
{
    hx_mail arrived = {0};
    if (incoming)
        *incoming = arrived;
    HX_TRY(mapping_require(mailbox, "mailbox"));
    const hx_status checked =
        allocate && incoming
            ? HX_OK
            : hx_fail(HX_ERROR_ARGUMENT, "the allocator or the place for the mail is NULL");
    const hx_traffic before = mailbox->graph->mapping->context->traffic;
    const double start = hx_now();
    delivery d = {.box = mailbox};
    const hx_status status = deliver(&d, checked, outgoing, allocate, data, &arrived);
    free(d.letters[OUT]);
    free(d.batches[OUT].requests);
    free(d.batches[IN].requests);
    graph_charge(mailbox->graph, HX_VERB_MAIL, &before, hx_now() - start);
    if (incoming)
        *incoming = arrived;
    return status;
}
