#include "level/model.h"

#include "base/hash.h"
#include "support/harness.h"

int64_t model_draw(uint64_t seed, int64_t a, int64_t b, int64_t bound)
{
    return (int64_t)(hx_hash(hx_hash(hx_hash(seed) + (uint64_t)a) + (uint64_t)b) % (uint64_t)bound);
}

static void draw_shape(model_tree *tree)
{
    const int64_t limit = 1 + model_draw(tree->seed, 0, 1, tree->ranks > 8 ? MAX_CELLS : 70);
    const bool binary = model_draw(tree->seed, 0, 2, 4) == 0;
    tree->parent[0] = -1;
    tree->cells = 1;
    for (int64_t c = 0; c < tree->cells; c++) {
        int64_t children = binary ? 2 : model_draw(tree->seed, c, 3, 5) + (c == 0);
        for (; children > 0 && tree->cells < limit; children--, tree->cells++) {
            tree->parent[tree->cells] = c;
            tree->level[tree->cells] = tree->level[c] + 1;
        }
    }
    tree->levels = tree->level[tree->cells - 1] + 1;
}

static void walk(model_tree *tree)
{
    int64_t stack[MAX_CELLS] = {0};
    int64_t visited = 0;
    for (int64_t top = 1; top > 0;) {
        const int64_t cell = stack[--top];
        const int64_t below = top;
        tree->preorder[visited++] = cell;
        tree->first_leaf[cell] = tree->leaves;
        for (int64_t c = tree->cells - 1; c > cell; c--)
            if (tree->parent[c] == cell)
                stack[top++] = c;
        for (int64_t c = cell; top == below && c >= 0; c = tree->parent[c])
            tree->leaf_count[c]++;
        tree->leaves += top == below;
    }
}

hx_local_tree model_local_tree(const model_tree *tree, int64_t parent[MAX_CELLS])
{
    const int64_t *leaves = tree->first_leaves + test_rank();
    int64_t local[MAX_CELLS] = {0};
    hx_local_tree part = {.parent = parent};
    for (int64_t c = 0; c < tree->cells && leaves[0] < leaves[1]; c++) {
        if (tree->first_leaf[c] >= leaves[1] ||
            tree->first_leaf[c] + tree->leaf_count[c] <= leaves[0])
            continue;
        part.shared += tree->first_leaf[c] < leaves[0];
        local[c] = part.cells;
        parent[part.cells++] = c > 0 ? local[tree->parent[c]] : -1;
    }
    return part;
}

hx_mapping *model_map(model_tree *tree, uint64_t seed, hx_transport transport)
{
    *tree = (model_tree){.seed = seed, .ranks = test_size()};
    ck_assert_int_le(tree->ranks, MAX_RANKS);
    draw_shape(tree);
    walk(tree);
    double weights[MAX_CELLS];
    for (int64_t i = 0; i < tree->leaves; i++)
        weights[i] = (double)model_draw(seed, i, 4, 5);
    for (int r = 1; r < tree->ranks; r++) {
        const int64_t first =
            tree->first_leaves[r - 1] + model_draw(seed, r, 5, 2 + 2 * tree->leaves / tree->ranks);
        tree->first_leaves[r] = first < tree->leaves ? first : tree->leaves;
    }
    const int64_t cut = model_draw(seed, 0, 6, 4);
    const hx_tree given = {tree->cells, tree->parent, cut == 1 ? weights : NULL,
                           cut > 1 ? tree->first_leaves : NULL};
    hx_mapping *mapping = NULL;
    ASSERT_OK(hx_mapping_create(test_context(), &given, transport, &mapping));
    for (int r = 0; r < tree->ranks; r++) {
        const int64_t first = hx_mapping_leaves(mapping, r).first;
        ck_assert(!given.first_leaves || first == tree->first_leaves[r]);
        tree->first_leaves[r] = first;
    }
    tree->first_leaves[tree->ranks] = tree->leaves;
    if (model_draw(seed, 0, 10, 2)) {
        int64_t parent[MAX_CELLS];
        const hx_local_tree part = model_local_tree(tree, parent);
        hx_mapping_destroy(&mapping);
        ASSERT_OK(hx_mapping_create_local(test_context(), &part, transport, &mapping));
    }
    return mapping;
}

int model_owner(const model_tree *tree, int64_t cell)
{
    int rank = 0;
    while (tree->first_leaves[rank + 1] <= tree->first_leaf[cell])
        rank++;
    return rank;
}

static bool at_level(const model_tree *tree, int level, int64_t cell)
{
    return level == HX_ALL_LEVELS || tree->level[cell] == level;
}

int model_leader(const model_tree *tree, int level, int rank)
{
    while (level != HX_ALL_LEVELS && rank > 0 &&
           tree->first_leaves[rank] == tree->first_leaves[rank + 1])
        rank--;
    const int64_t leaf = tree->first_leaves[rank];
    if (leaf == tree->first_leaves[rank + 1])
        return -1;
    int leader = -1;
    for (int64_t c = 0; c < tree->cells; c++) {
        if (!at_level(tree, level, c))
            continue;
        if (model_owner(tree, c) == rank)
            return rank;
        if (tree->first_leaf[c] <= leaf && leaf < tree->first_leaf[c] + tree->leaf_count[c])
            leader = model_owner(tree, c);
    }
    return leader;
}

int64_t model_foreign_parent(const model_tree *tree, int level, int rank)
{
    const int leader = model_leader(tree, level + 1, rank);
    for (int64_t c = 1; c < tree->cells; c++)
        if (tree->level[c] == level + 1 && model_owner(tree, c) == leader &&
            model_owner(tree, tree->parent[c]) != leader)
            return tree->parent[c];
    return -1;
}

/* Lists are lopsided and unsorted, and may repeat a cell or hold their own. */
void model_draw_graph(model_graph *graph, const model_tree *tree, int level)
{
    int64_t pool[MAX_CELLS];
    int64_t count = 0;
    *graph = (model_graph){.tree = tree, .level = level};
    for (int64_t c = 0; c < tree->cells; c++)
        if (at_level(tree, level, c))
            pool[count++] = c;
    const bool chain = model_draw(tree->seed, level, 7, 4) == 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t c = pool[i];
        graph->degree[c] = chain ? 3 : (int)model_draw(tree->seed, c, 8, MAX_DEGREE + 1);
        for (int k = 0; k < graph->degree[c]; k++)
            graph->neighbors[c][k] = pool[chain ? (i + k + count - 1) % count
                                                : model_draw(tree->seed, c, 100 + k, count)];
    }
}

hx_status model_create_graph(const model_graph *graph, hx_mapping *mapping, hx_graph **made)
{
    model_view view;
    int64_t offsets[MAX_CELLS + 1] = {0};
    int64_t neighbors[MAX_CELLS * MAX_DEGREE];
    model_view_of(graph, test_rank(), &view);
    for (int64_t i = 0; i < view.owned; i++) {
        offsets[i + 1] = offsets[i];
        for (int k = 0; k < graph->degree[view.cells[i]]; k++)
            neighbors[offsets[i + 1]++] = graph->neighbors[view.cells[i]][k];
    }
    return hx_graph_create(mapping, graph->level, offsets, neighbors, made);
}

bool model_holds(const model_graph *graph, int rank, int64_t cell)
{
    for (int64_t c = 0; c < graph->tree->cells; c++)
        for (int k = 0; k < graph->degree[c]; k++)
            if (graph->neighbors[c][k] == cell && model_owner(graph->tree, c) == rank)
                return model_owner(graph->tree, cell) != rank;
    return false;
}

void model_view_of(const model_graph *graph, int rank, model_view *view)
{
    const model_tree *tree = graph->tree;
    *view = (model_view){.leader = model_leader(tree, graph->level, rank)};
    for (int64_t c = 0; c < tree->cells; c++)
        if (at_level(tree, graph->level, c) && model_owner(tree, c) == view->leader)
            view->cells[view->count++] = c;
    view->owned = view->count;
    for (int64_t c = 0; c < tree->cells; c++)
        if (at_level(tree, graph->level, c) && model_holds(graph, view->leader, c))
            view->cells[view->count++] = c;
}
