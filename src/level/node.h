/* Memory that a node's ranks share: a ring of slots for each ordered pair, and buffers. */
#ifndef HIERAX_LEVEL_NODE_H
#define HIERAX_LEVEL_NODE_H

#include <stdatomic.h>

#include "comm/context.h"

enum {
    NODE_SLOTS = 8, /* in a ring, and so the most operations that a mapping has under way */
    NODE_OUTBOX_BYTES = 4 << 20,
    NODE_LINE = 128 /* counters this far apart share no cache line, nor a prefetched pair */
};

typedef struct node_window {
    struct node_window *next;
    MPI_Win window; /* null if the memory is ordinary */
    int64_t id;     /* the same on all ranks */
    char *mine;
    int64_t bytes;
    char *segments[]; /* each rank's of the node, as mapped here */
} node_window;

/* What this rank remembers of its two rings with another. */
typedef struct {
    uint64_t posted, known_taken, expected;
} node_peer;

typedef struct {
    MPI_Comm comm; /* null if this rank shares nothing */
    int rank, size;
    int *members;     /* their ranks in the context, ascending */
    node_peer *peers; /* in the same order */
    node_window *rings;
    int64_t slot_bytes;
    node_window *buffers;
    int64_t buffers_made;
    int shared_buffers;  /* alive now */
    node_window *outbox; /* the buffer through which other memory is lent; NULL until needed */
    int64_t outbox_used; /* by the operations under way */
} node_memory;

/* Collective. Makes the rings. Without `required`, a node that has no memory for them does without.
 */
hx_status node_open(node_memory *node, hx_context *context, bool required);
/* Collective. */
void node_close(node_memory *node);

/* Collective. */
hx_status node_buffer_create(node_memory *node, hx_context *context, int64_t bytes, void **buffer);
void node_buffer_destroy(node_memory *node, const void *buffer);

/* Collective. Makes the outbox, unless it is there. */
hx_status node_open_outbox(node_memory *node, hx_context *context);

/* A ring is a line that counts the slots taken, and then the slots. It lies with its sender. */
static inline int64_t node_ring_bytes(const node_memory *node)
{
    return NODE_LINE + NODE_SLOTS * node->slot_bytes;
}

#endif
