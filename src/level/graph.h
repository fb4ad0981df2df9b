#ifndef HIERAX_LEVEL_GRAPH_H
#define HIERAX_LEVEL_GRAPH_H

#include "level/mailbox.h"
#include "level/mapping.h"
#include "level/route.h"

struct hx_graph {
    hx_mapping *mapping;
    uint64_t name; /* the same on all ranks, and no other graph's of the mapping */
    int level;
    hx_role role;
    int64_t owned, ghosts;
    int64_t *cells; /* the global number of each local cell */
    group_set groups;
    /* The rest concerns the cells that this rank truly owns, at this level and beside it. */
    int64_t givers;        /* `owned` on an owner, else 0 */
    int64_t *giving_order; /* their local numbers, depth-first */
    int64_t *first_edge;   /* of each, and then the total */
    int64_t *targets;      /* each edge's neighbor, as a local number */
    route routes[ROUTE_KINDS];
    MPI_Request *requests; /* room to tell along all routes */
    hx_mailbox mailbox;
};

/* Local. Builds the routes of children and shares, which the tree alone decides. */
hx_status graph_route_family(hx_graph *graph);
/* How many numbers a plan without terms keeps, if the graph had this many more ghosts and items. */
int64_t graph_plan_numbers(const hx_graph *graph, int64_t more);
/* The children of this rank's cells at the level above the graph's. */
hx_range graph_children(const hx_graph *graph);

#endif
