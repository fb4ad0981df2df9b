#include "level/crossings.h"

#include <stdlib.h>

#include "base/memory.h"
#include "comm/vote.h"

static uint64_t digest_link(int from, int to, int64_t bytes)
{
    return (uint64_t)comm_digest(comm_digest(from, to), bytes);
}

hx_status crossings_prepare(graph_crossings *crossings, const hx_graph *graph)
{
    const hx_context *context = graph->mapping->context;
    const route_side *terms = &graph->routes[ROUTE_TERMS].sides[ROUTE_HOME];
    const int64_t size = sizeof(crossing);
    crossings->edges = terms->item_count;
    crossings->links = crossings->inbox.count = terms->link_count;
    HX_TRY(HX_NEW(crossings->outgoing, 2 * crossings->edges));
    HX_TRY(HX_NEW(crossings->sends, crossings->links));
    HX_TRY(HX_NEW(crossings->inbox.messages, crossings->links));
    HX_TRY(HX_NEW(crossings->batch.requests,
                  2 * (crossings->links + crossings->edges * size / context->piece_bytes)));
    for (int64_t i = 0; i < terms->item_count; i++)
        crossings->outgoing[i] = (crossing){graph->cells[terms->items[i].flag],
                                            graph->cells[graph->targets[terms->items[i].block]]};
    uint64_t imbalance = 0;
    for (int64_t k = 0; k < terms->link_count; k++) {
        const route_link *link = &terms->links[k];
        const int64_t bytes = (link->end - link->first) * size;
        crossing *edges = crossings->outgoing + link->first;
        crossings->sends[k] = (hx_message){link->rank, bytes, edges};
        crossings->inbox.messages[k] = (hx_message){link->rank, bytes, edges + crossings->edges};
        imbalance += digest_link(context->rank, link->rank, bytes) -
                     digest_link(link->rank, context->rank, bytes);
    }
    crossings->imbalance = (int64_t)imbalance;
    return HX_OK;
}

static hx_status swap(graph_crossings *crossings, const hx_mapping *mapping)
{
    for (int64_t k = 0; k < crossings->links; k++) {
        MPI_Comm comm = mapping->watch.log->comm;
        HX_TRY(comm_post_receive(mapping->context, comm, crossings->inbox.messages[k], WATCH_AGREED,
                                 &crossings->batch));
        HX_TRY(comm_post_send(mapping->context, comm, crossings->sends[k], WATCH_AGREED,
                              &crossings->batch));
    }
    return comm_wait(mapping->context, &crossings->batch);
}

hx_status crossings_exchange(graph_crossings *crossings, const hx_graph *graph, bool balanced)
{
    if (balanced)
        return swap(crossings, graph->mapping);
    hx_inbox *inbox = &crossings->inbox;
    hx_inbox_free(inbox);
    HX_TRY(hx_exchange(graph->mapping->context, crossings->links, crossings->sends, inbox));
    crossings->links = inbox->count;
    crossings->edges = 0;
    for (int64_t m = 0; m < inbox->count; m++)
        crossings->edges += inbox->messages[m].bytes / (int64_t)sizeof(crossing);
    return HX_OK;
}

/* A rank sees a giver of this one if it holds it as a ghost. */
static void mark_blind_terms(hx_graph *graph)
{
    const route_side *holders = &graph->routes[ROUTE_GHOSTS].sides[ROUTE_HOME];
    const route_side *terms = &graph->routes[ROUTE_TERMS].sides[ROUTE_HOME];
    for (int64_t k = 0; k < terms->link_count; k++) {
        route_link *link = &terms->links[k];
        for (int64_t i = link->first; !link->blind && i < link->end; i++)
            link->blind = !route_has(holders, link->rank, graph->cells[terms->items[i].flag]);
    }
}

void crossings_route(const graph_crossings *crossings, hx_graph *graph)
{
    route_side *holders = &graph->routes[ROUTE_GHOSTS].sides[ROUTE_HOME];
    route_side *terms = &graph->routes[ROUTE_TERMS].sides[ROUTE_AWAY];
    for (int64_t m = 0; m < crossings->inbox.count; m++) {
        const hx_message *message = &crossings->inbox.messages[m];
        const crossing *edges = message->data;
        for (int64_t e = 0; e < message->bytes / (int64_t)sizeof *edges; e++) {
            const int64_t target = hx_graph_local(graph, edges[e].target);
            route_append(holders, (route_item){message->rank, edges[e].target, target, target});
            route_append(terms, (route_item){message->rank, term_key(e), target,
                                             hx_graph_local(graph, edges[e].giver)});
        }
    }
    route_seal(holders);
    route_seal(terms);
    mark_blind_terms(graph);
}

void crossings_free(graph_crossings *crossings)
{
    free(crossings->outgoing);
    free(crossings->sends);
    free(crossings->batch.requests);
    hx_inbox_free(&crossings->inbox);
}
