/* What the cells that were eliminated so far in a level, the *sources*, have done to the others.
 *
 * In the notation of eliminate.h, the present block of cells i and j is the front's, less V(i)
 * P(j)* for each source that is near both. It is only ever formed in compressed form. A rank has
 * the panels of all sources that are near one of its own cells: all of V, and the rows of P for its
 * own cells and for the later ones near those. */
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

/* Whether a cell's rows are formed one near cell at a time, and so can be shared out. */
bool is_shareable(const front *f, int cell);

/* A panel's rows for one near cell. A block that is not here has no data. */
typedef struct {
    block formed[2]; /* V, by side. Unless the source is shareable, the next piece's rows follow */
    block blocks[MOST_BLOCKS];
    bool is_kept; /* the cell was eliminated later, and only its skeleton's rows are left */
} panel_piece;

/* Near cells go by their *slot*, their place in the source's near list. */
typedef struct {
    const int *order; /* of the cell's interpolation; NULL until that is known */
    int rank, rest;   /* how many unknowns it kept, and eliminated */
    const int
        *starts;     /* of each slot's rows, and then their count; NULL if the panel is not here */
    double *weights; /* of the rows */
    panel_piece *pieces; /* by slot */
    void *diagonal;      /* of an own cell: M(S, S) as it was left, for each side */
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
    const int64_t local = level_buffer_local(&t->front->active->records, cell);
    return local < 0 ? NULL : &t->panels[local];
}

static inline cell_list panel_cells(const panel_table *t, int cell)
{
    return near_cells(t->front->matrix->neighbors, cell);
}

static inline int color_of(const panel_table *t, int cell)
{
    return cell_color(t->front->matrix->neighbors, cell);
}

static inline bool are_near(const panel_table *t, int cell, int other)
{
    return cell_list_find(panel_cells(t, cell), other) >= 0;
}

static inline bool comes_before(const panel_table *t, int a, int b)
{
    return color_of(t, a) < color_of(t, b);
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

/* One block's rows for the unknowns that a near cell has now. */
static inline block panel_rows(const panel_table *t, int source, int which, int near)
{
    return panel_of(t, source)->pieces[cell_list_find(panel_cells(t, source), near)].blocks[which];
}

/* Sets the pieces' formed rows, from all of V. */
void panel_cut(const panel *p, int slots, int side, block multipliers);

/* Once its pieces have their formed rows, keeps only skeletons' rows wherever the panel and those
 * that came before it allow. */
hx_status panel_enter(panel_table *t, int cell);

/* Does the same for this source's later cells whose orders have been set since. */
hx_status panel_keep_skeletons(panel_table *t, int source);

/* target -= left op(right). A piece's strides depend on the rank that formed it, and BLAS's bits
 * for a single row on the strides, so then it works on copies. */
hx_status subtract_pieces(block target, block left, block_op op, block right, hx_arena *scratch);

/* target -= V(high) P(low)*, on one side, or P(high) V(low)* if `high` is the pair's home. The two
 * are equal. A cell's block with itself is in double precision. */
hx_status panel_subtract(const panel_table *t, int source, int side, int high, int low,
                         block target, hx_arena *scratch);

#endif
