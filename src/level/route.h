/* Which blocks pass between which ranks, whatever their lengths.
 *
 * A block's home is the rank that knows its length and its flag in a subset; it is away on the
 * other rank. Every operation moves blocks along one route, outward or inward. */
#ifndef HIERAX_LEVEL_ROUTE_H
#define HIERAX_LEVEL_ROUTE_H

#include <hierax/level.h>

#include "level/watch.h"

typedef enum {
    ROUTE_GHOSTS,   /* from a cell's owner to the ranks that hold it as a ghost */
    ROUTE_TERMS,    /* from an edge's giving cell to its neighbor's owner */
    ROUTE_CHILDREN, /* from a cell's owner to its parent's */
    ROUTE_SHARES,   /* from a cell's owner to the other owners of its children */
    ROUTE_KINDS
} route_kind;

typedef enum { ROUTE_HOME, ROUTE_AWAY, ROUTE_ENDS } route_end;

typedef struct {
    int rank;      /* the other end */
    int64_t key;   /* the same at both ends; consecutive keys are adjacent in memory at both */
    int64_t block; /* its place in this end's offsets */
    int64_t flag;  /* its place in this end's subset, or -1 if this end cannot see it */
} route_item;

/* The items that concern one other rank, which lists them in the same order. */
typedef struct {
    int rank;
    bool blind; /* the away end must be told the flags */
    int64_t first, end;
    watch_transfer telling; /* while lengths or flags are told, with its requests */
    comm_batch batch;
} route_link;

typedef struct {
    int64_t item_count, link_count;
    route_item *items;
    route_link *links; /* by rank */
    bool *flags;       /* room to tell or be told a flag an item */
} route_side;

typedef struct {
    route_side sides[ROUTE_ENDS];
} route;

/* Makes room for items, which the caller appends in any order, repeats allowed, and which
 * concern at most that many ranks. Earlier room is given up. */
hx_status route_reserve(route_side *side, int64_t capacity, int64_t ranks);
void route_append(route_side *side, route_item item);
/* Sorts the items into links. A link is blind if one of its items has no flag. */
void route_seal(route_side *side);
bool route_has(const route_side *side, int rank, int64_t key);
void route_free(route *way);

/* The most requests that it takes to tell along a side of this size. */
int64_t route_requests(const hx_context *context, int64_t items, int64_t links);

/* These take room for the requests of all the sides that they tell along. */
/* Gives each away item of each route its home item's length. */
hx_status route_tell_lengths(const route ways[ROUTE_KINDS], const watch_operation *operation,
                             MPI_Request *requests, int64_t *lengths[ROUTE_KINDS][ROUTE_ENDS]);
/* Fills the away side's flags on its blind links. */
hx_status route_tell_flags(const route *way, const watch_operation *operation,
                           MPI_Request *requests, const bool *subset);

#endif
