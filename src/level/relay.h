/* Copies and sums within a team or among a level's owners, along a binary tree of its members,
 * piece by piece. Unlike MPI's collectives, these can be given up. */
#ifndef HIERAX_LEVEL_RELAY_H
#define HIERAX_LEVEL_RELAY_H

#include "level/add.h"
#include "level/watch.h"

enum { RELAY_PIECE_BYTES = 256 << 10 };
enum { RELAY_PARENT, RELAY_LEFT, RELAY_RIGHT, RELAY_NEIGHBORS };

/* This rank's neighbors in the tree: their ranks, or -1. */
typedef struct {
    int ranks[RELAY_NEIGHBORS];
} relay_place;

/* The number of a member's neighbor, which may lie past the last member, or -1. */
static inline int64_t relay_neighbor(int64_t member, int neighbor)
{
    return neighbor == RELAY_PARENT ? (member + 1) / 2 - 1 : 2 * member + neighbor;
}

/* All that an operation passes along one tree, in any number of calls. */
typedef struct {
    const watch_operation *operation;
    const relay_place *place;
    uint64_t position; /* of the next piece. Two streams of an operation must start far apart */
    uint64_t content;  /* a digest of what the stream holds */
} relay_stream;

/* All members get the first one's bytes. */
hx_status relay_copy(relay_stream *stream, void *data, int64_t bytes);
/* The first member gets the sum, and the others parts of it. `scratch` has room for a piece. */
hx_status relay_add(relay_stream *stream, add_function add, void *data, int64_t bytes,
                    void *scratch);

#endif
