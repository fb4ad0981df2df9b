/* A random problem that every rank knows in full, and what follows from it by the definitions. */
#ifndef HIERAX_TESTS_LEVEL_MODEL_H
#define HIERAX_TESTS_LEVEL_MODEL_H

#include <hierax/level.h>

enum { MAX_CELLS = 400, MAX_DEGREE = 5, MAX_RANKS = 64 };

typedef struct {
    uint64_t seed;
    int ranks, levels;
    int64_t cells, leaves;
    int64_t parent[MAX_CELLS], first_leaf[MAX_CELLS], leaf_count[MAX_CELLS];
    int64_t preorder[MAX_CELLS];
    int level[MAX_CELLS];
    int64_t first_leaves[MAX_RANKS + 1];
} model_tree;

typedef struct {
    const model_tree *tree;
    int level;
    int degree[MAX_CELLS];
    int64_t neighbors[MAX_CELLS][MAX_DEGREE];
} model_graph;

typedef struct {
    int leader; /* the owner whose view it is, or -1 */
    int64_t owned, count;
    int64_t cells[MAX_CELLS];
} model_view;

/* A number below `bound` that depends on the seed and the two keys alone. */
int64_t model_draw(uint64_t seed, int64_t a, int64_t b, int64_t bound);

/* Draws a tree, maps it by a drawn cut or by drawn weights, and reads the cut back. Half of
 * the mappings are then made again, from local trees. */
hx_mapping *model_map(model_tree *tree, uint64_t seed, hx_transport transport);
/* This rank's part of the tree. `parent` is room for it. */
hx_local_tree model_local_tree(const model_tree *tree, int64_t parent[MAX_CELLS]);
int model_owner(const model_tree *tree, int64_t cell);
int model_leader(const model_tree *tree, int level, int rank);
/* The foreign parent, at `level`, in a rank's view of the level below; or -1. */
int64_t model_foreign_parent(const model_tree *tree, int level, int rank);

void model_draw_graph(model_graph *graph, const model_tree *tree, int level);
hx_status model_create_graph(const model_graph *graph, hx_mapping *mapping, hx_graph **made);
bool model_holds(const model_graph *graph, int rank, int64_t cell); /* as a ghost of its own */
void model_view_of(const model_graph *graph, int rank, model_view *view);

#endif
