/* What is left of the matrix at one level of a factorization: the active unknowns, and the blocks
 * that are near or that eliminations have changed. All other blocks are still the kernel's.
 *
 * One rank holds and updates each pair of cells. Its blocks are rewritten, smaller, when either
 * cell is compressed, so they live in the arena of the color that does so next, which is then given
 * back whole. */
#ifndef HIERAX_HMATRIX_FRONT_H
#define HIERAX_HMATRIX_FRONT_H

#include "hmatrix/active.h"
#include "hmatrix/pair.h"

typedef struct {
    int high, low;
    void *data; /* as in pair.h; NULL if there is none here */
} pair;

typedef struct {
    kernel_matrix *matrix;
    const scalar *type;
    int level, colors;
    active_level active;
    hx_range cells;  /* of hx_mapping_cells */
    int64_t *starts; /* of each of those cells' pairs, which follow its linked list */
    pair *pairs;
    int64_t held_count;
    pair **held;
    hx_arena *until; /* for each color, and one more for the blocks that last the level */
    hx_arena memory;
} front;

/* Collective. Starts the leaves' level if `below` is NULL, else the one above it, with no blocks.
 * Destroy the result whether or not this succeeds. */
hx_status front_create(front *f, kernel_matrix *m, const scalar *type, int *ranks,
                       const front *below);
void front_destroy(front *f);

/* The rank that holds a pair, at any level. Pairs are dealt over both owners and their replicas. */
int pair_holder(const cluster_tree *tree, int high, int low);

/* A cell's block with itself is always in double precision: see eliminate.h. */
static inline const scalar *front_type(const front *f, bool is_diagonal)
{
    return is_diagonal ? f->type->wide : f->type;
}

/* For two linked cells, one of them among f->cells. */
pair *front_pair(const front *f, int a, int b);

/* Room for the pair's blocks at their present size, to last from after `color` until they change.
 */
hx_status front_allocate(front *f, pair *p, int color);

/* The same, filled with the kernel's entries. */
hx_status front_evaluate(front *f, pair *p, int color, hx_arena *scratch);

/* One side of the pair's blocks, at their present size. */
block front_block(const front *f, const pair *p, int side);

int64_t front_bytes(const front *f, const pair *p);

#endif
