/* What the cells that were eliminated so far in a level, the *sources*, have done to the others.
 *
 * In the notation of eliminate.h, the present block of cells i and j is the front's, less V(i)
 * P(j)* for each source that is near both. It is only ever formed in compressed form. A rank has
 * the panels of all sources that are near one of its own cells. */
#ifndef HIERAX_HMATRIX_PANEL_H
#define HIERAX_HMATRIX_PANEL_H

#include "hmatrix/front.h"

/* A panel's blocks are V for each side, and then P for each side unless the two are the same. */
enum { MOST_BLOCKS = 4 };

static inline int panel_blocks(const kernel_matrix *m)
{
    return matrix_is_definite(m) ? 1 : 2 * m->sides;
}

static inline int panel_p(const kernel_matrix *m, int side)
{
    return matrix_is_definite(m) ? side : m->sides + side;
}

/* Near cells go by their *slot*, their place in the source's near list. */
typedef struct {
    const int *order; /* of the cell's interpolation; NULL until that is known */
    int rank, rest;   /* how many unknowns it kept, and eliminated */
    int *starts;      /* of each slot's rows, and then their count; NULL if the panel is not here */
    double *weights;  /* of the rows */
    void *blocks[MOST_BLOCKS];
    void **kept; /* by slot, once a later cell is eliminated: its skeleton's rows of all blocks */
    void *diagonal; /* of an own cell: M(S, S) as it was left, for each side */
} panel;

typedef struct {
    front *front;
    panel *panels; /* for the front's view */
    hx_arena memory;
} panel_table;

/* Local. All are empty. Release the memory whether or not this succeeds. */
hx_status panels_create(panel_table *t, front *f);

/* NULL if the cell is not in view. */
static inline panel *panel_of(const panel_table *t, int cell)
{
    const int64_t local = level_buffer_local(&t->front->active.records, cell);
    return local < 0 ? NULL : &t->panels[local];
}

static inline cell_list panel_cells(const panel_table *t, int cell)
{
    return t->front->matrix->neighbors.near.lists[cell];
}

static inline bool comes_before(const panel_table *t, int a, int b)
{
    return t->front->matrix->neighbors.color[a] < t->front->matrix->neighbors.color[b];
}

/* How many unknowns a near cell has when this one is eliminated. */
static inline int count_for(const panel_table *t, int cell, int near)
{
    return comes_before(t, near, cell) ? panel_of(t, near)->rank : front_size(t->front, near);
}

static inline const double *panel_skeleton_weights(const panel_table *t, int cell)
{
    const panel *p = panel_of(t, cell);
    return p->weights + p->starts[cell_list_find(panel_cells(t, cell), cell)];
}

/* One of a source's blocks, as it was formed. */
block panel_block(const panel_table *t, int source, int which);

/* Its rows for the unknowns that a near cell has now. */
block panel_rows(const panel_table *t, int source, int which, int near);

/* Gives the panel, whose other fields are set, its room for kept rows. */
hx_status panel_open(panel_table *t, int source);

/* Once a cell's order is known, picks its skeleton's rows from the earlier panels that are here. */
hx_status panels_keep_skeleton(panel_table *t, int cell);

/* target -= V(high) P(low)*, on one side. A cell's block with itself is in double precision. */
hx_status panel_subtract(const panel_table *t, int source, int side, int high, int low,
                         block target, hx_arena *scratch);

#endif
