/* Other points than the matrix's own, in a tree of their own. Its leaves are the *batches*: nearby
 * targets that are worked on together, by the rank that holds them. */
#ifndef HIERAX_GEOMETRY_TARGETS_H
#define HIERAX_GEOMETRY_TARGETS_H

#include "geometry/relation.h"

typedef struct {
    cluster_tree tree;
    const cluster_tree *sources;
    cell_table boxes, source_boxes;        /* of both trees' cells, in one space */
    double origin[3], unit[3], periods[3]; /* of that space */
    cell_table zones; /* by source cell: further targets that it must treat as its own; or unset */
    point_set covering; /* the tree's points, in an order where each leaf's first few cover it */
    hx_arena memory;
} target_set;

/* Collective. There must be a target on some rank. Each gets this scale, and an index past the
 * sources'. Destroy the result whether or not this succeeds. */
hx_status targets_create(target_set *t, const cluster_tree *sources, const hx_cloud *cloud,
                         double scale);
void targets_destroy(target_set *t);

/* The squared distance of each of these targets from a source cell's box. */
void targets_squared_gaps(const target_set *t, point_set set, int source_cell, double *squares);

/* Whether a cell of targets is far enough from a cell of sources to see it through a skeleton. If
 * so, the same holds for all descendants of both. */
bool targets_are_apart(const target_set *t, int target_cell, int source_cell);

/* Whether the batch is not apart from the cell, or meets its zone. */
bool targets_reach(const target_set *t, int batch, int source_cell);

/* Wants the pages of a table of source cells that this rank's batches reach into. */
void targets_want_reached(const target_set *t, const cell_table *table);

/* Collective. Gets the source boxes and zones of those pages, which the next call needs. */
hx_status targets_fetch_reached(target_set *t);

/* The source cells of a level whose parents the batch reaches, or the root. */
hx_status targets_surroundings(const target_set *t, int batch, int level, cell_list *cells,
                               hx_arena *arena);

#endif
