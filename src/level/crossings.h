/* Telling the ghosts' owners of the edges that lead to them.
 *
 * Most graphs are balanced: each rank has as many edges to another as it has from it. A rank then
 * knows beforehand what will come, and can make room before the one vote that a graph needs. */
#ifndef HIERAX_LEVEL_CROSSINGS_H
#define HIERAX_LEVEL_CROSSINGS_H

#include "level/graph.h"

typedef struct {
    int64_t giver, target;
} crossing;

typedef struct {
    int64_t imbalance;    /* its sum over the ranks is 0 if the graph is balanced */
    int64_t edges, links; /* that come to this rank, and the ranks from which they come */
    crossing *outgoing;
    hx_message *sends;
    comm_batch batch;
    hx_inbox inbox;
} graph_crossings;

/* Local. Readies the graph's outgoing edges, and room for as many that come. */
hx_status crossings_prepare(graph_crossings *crossings, const hx_graph *graph);
/* Collective. Fills the inbox. Only if the graph is not balanced can this run out of memory. */
hx_status crossings_exchange(graph_crossings *crossings, const hx_graph *graph, bool balanced);
/* Local. Routes what came, for which the graph must have room. */
void crossings_route(const graph_crossings *crossings, hx_graph *graph);
void crossings_free(graph_crossings *crossings);

/* Terms are never adjacent at both ends, so their keys must not be consecutive. */
static inline int64_t term_key(int64_t sequence)
{
    return 2 * sequence;
}

#endif
