/* One block for each cell in a rank's view of a level, with the plan that moves them. */
#ifndef HIERAX_GEOMETRY_BUFFER_H
#define HIERAX_GEOMETRY_BUFFER_H

#include "dense/block.h"
#include "geometry/relation.h"

typedef struct {
    hx_graph *graph;
    hx_plan *plan;
    size_t unit; /* bytes an element */
    const int64_t *offsets;
    hx_range own; /* none on a replica */
    int view;     /* own cells and ghosts */
    char *data;
} level_buffer;

/* What a buffer is to be. Replicas hold nothing. */
typedef struct {
    level_buffer *buffer;
    int level;
    hx_type type;
    const int64_t *lengths, *term_lengths; /* as in hx_layout */
} buffer_order;

/* A list of the own cells' lengths that has one value, in the arena. */
const int64_t *even_lengths(const cluster_tree *tree, int level, int64_t length, hx_arena *arena);

/* Collective. Makes up to two buffers a level, with their data unset and in the arena. Every rank's
 * `status` so far goes into its one vote; after a failure only the orders' buffers and levels are
 * read. The caller must then agree on the arena's status, and destroy the buffers in any case. */
hx_status level_buffers_create(const cluster_tree *tree, hx_status status, relation *view,
                               int count, const buffer_order *orders, hx_arena *arena);
void level_buffer_destroy(level_buffer *b);

static inline int64_t level_buffer_local(const level_buffer *b, int cell)
{
    const int64_t local = cell - b->own.first;
    return local >= 0 && local < b->own.count ? local : hx_graph_local(b->graph, cell);
}

static inline void *level_buffer_at(const level_buffer *b, int cell)
{
    return b->data + (size_t)b->offsets[level_buffer_local(b, cell)] * b->unit;
}

/* The cell's block as its part of `width` vectors, which are rows. */
static inline block level_buffer_vectors(const level_buffer *b, const scalar *type, int width,
                                         int cell)
{
    const int64_t *offset = &b->offsets[level_buffer_local(b, cell)];
    return block_at(type, b->data + (size_t)offset[0] * b->unit, width,
                    (int)((offset[1] - offset[0]) / width));
}

/* Collective: the engine's operations, from begin to end. */
hx_status level_buffer_broadcast(const level_buffer *b, const bool *subset);
hx_status level_buffer_gather(const level_buffer *b, void *parents);
hx_status level_buffer_scatter(const level_buffer *b, const void *parents);

#endif
