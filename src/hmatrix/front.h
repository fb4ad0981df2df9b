/* The matrix as one level of a factorization starts: the active unknowns, and the blocks that are
 * near or that eliminations below have changed. All other blocks are still the kernel's.
 *
 * No block changes within the level. The owners of both its cells hold it. */
#ifndef HIERAX_HMATRIX_FRONT_H
#define HIERAX_HMATRIX_FRONT_H

#include "hmatrix/active.h"
#include "hmatrix/pair.h"

typedef struct {
    int high, low;
    void *data; /* as in pair.h; NULL where the kernel's entries stand */
} pair;

typedef struct {
    kernel_matrix *matrix;
    const scalar *type;
    int level;
    hx_range own;
    active_level *active; /* its cells shrink only when the level ends */
    int64_t count;
    pair *pairs; /* by own cell and its linked list; of two own cells, the higher has the data */
    int64_t *starts; /* of each own cell's pairs */
    hx_arena blocks, memory;
} front;

/* Local. It has no blocks yet. Destroy it whether or not this succeeds. */
hx_status front_create(front *f, kernel_matrix *m, const scalar *type, active_level *active);
void front_destroy(front *f);

static inline bool front_owns(const front *f, int cell)
{
    return range_has(f->own, cell);
}

/* The unknowns that a cell starts with. */
static inline int front_size(const front *f, int cell)
{
    return active_sizes_of(f->active, cell).size;
}

/* A cell's block with itself is always in double precision: see eliminate.h. */
static inline const scalar *front_type(const front *f, bool is_diagonal)
{
    return is_diagonal ? f->type->wide : f->type;
}

/* For two cells, one of them an own one. NULL if they are not linked. */
pair *front_pair(const front *f, int a, int b);

/* Whether this is the place of the pair's data, and not a second mention of the pair. */
static inline bool front_holds(const front *f, const pair *p)
{
    return !front_owns(f, p->high) || p - f->pairs >= f->starts[p->high - f->own.first];
}

int64_t front_bytes(const front *f, const pair *p);

/* One side of the pair's blocks. */
block front_block(const front *f, const pair *p, int side);

#endif
