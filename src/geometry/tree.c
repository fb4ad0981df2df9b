#include "geometry/tree.h"

#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>

#include "comm/veto.h"
#include "geometry/deal.h"
#include "geometry/tuning.h"

enum { MOST_PAYLOAD = 1 << 16 };
static const double LARGEST_COORDINATE = 1e300; /* so that differences are finite */

/* even_share for a power of two of parts, with no division. */
static int64_t first_position(const cluster_tree *tree, int level, int64_t i)
{
    return (tree->size >> level) * i + ((tree->size & (level_size(level) - 1)) * i >> level);
}

hx_range tree_positions(const cluster_tree *tree, int cell)
{
    const int level = cell_level(cell);
    const int64_t first = first_position(tree, level, cell - level_first(level));
    return (hx_range){first, first_position(tree, level, cell - level_first(level) + 1) - first};
}

int tree_holder(const cluster_tree *tree, int64_t position)
{
    int cell = 0;
    for (int level = 0; level < tree->depth; level++)
        cell = cell_child(cell, position >= tree_positions(tree, cell_child(cell, 1)).first);
    return hx_mapping_owner(tree->mapping, cell);
}

bool tree_straddles(const cluster_tree *tree, int cell)
{
    const int last = ((cell + 2) << (tree->depth - cell_level(cell))) - 2;
    return hx_mapping_owner(tree->mapping, cell) != hx_mapping_owner(tree->mapping, last);
}

hx_range tree_owned(const cluster_tree *tree, int level)
{
    const hx_range cells = hx_mapping_cells(tree->mapping, level);
    return hx_mapping_role(tree->mapping, level) == HX_OWNER ? cells : (hx_range){cells.first, 0};
}

hx_range tree_touched(const cluster_tree *tree, int level)
{
    const hx_range leaves = tree_owned(tree, tree->depth);
    if (leaves.count == 0)
        return (hx_range){level_first(level), 0};
    const int first = cell_ancestor((int)leaves.first, level);
    return (hx_range){first,
                      cell_ancestor((int)(leaves.first + leaves.count - 1), level) - first + 1};
}

hx_range tree_slots(const cluster_tree *tree, int cell)
{
    const hx_range positions = tree_positions(tree, cell);
    const int unknowns = tree->options.unknowns;
    return (hx_range){(positions.first - tree->first) * unknowns, positions.count * unknowns};
}

static hx_status check_cloud(const hx_cloud *cloud, int unknowns)
{
    if (!cloud || cloud->count < 0 || (cloud->count > 0 && !cloud->coordinates))
        return hx_fail(HX_ERROR_ARGUMENT, "the cloud needs a count and coordinates");
    if (cloud->dimension < 1 || cloud->dimension > 3)
        return hx_fail(HX_ERROR_ARGUMENT, "the dimension is %d, not 1, 2 or 3", cloud->dimension);
    if (cloud->count > INT_MAX / unknowns)
        return hx_fail(HX_ERROR_ARGUMENT, "a rank can hold at most %d unknowns", INT_MAX);
    if (cloud->payload_size > MOST_PAYLOAD)
        return hx_fail(HX_ERROR_ARGUMENT, "a payload can have at most %d bytes", MOST_PAYLOAD);
    if (cloud->count > 0 && cloud->payload_size > 0 && !cloud->payloads)
        return hx_fail(HX_ERROR_ARGUMENT, "the cloud has a payload size but no payloads");
    return HX_OK;
}

static hx_status check_values(const hx_cloud *cloud, int64_t first_index)
{
    for (int64_t i = 0; i < cloud->count * cloud->dimension; i++)
        if (!(fabs(cloud->coordinates[i]) <= LARGEST_COORDINATE))
            return hx_fail(HX_ERROR_ARGUMENT, "point %" PRId64 " has the coordinate %g",
                           first_index + i / cloud->dimension, cloud->coordinates[i]);
    for (int64_t i = 0; cloud->radii && i < cloud->count; i++)
        if (!(cloud->radii[i] >= 0 && cloud->radii[i] <= LARGEST_COORDINATE))
            return hx_fail(HX_ERROR_ARGUMENT, "point %" PRId64 " has the radius %g",
                           first_index + i, cloud->radii[i]);
    return HX_OK;
}

/* Sets the tree's size, and gives the global index of this rank's first point. */
static hx_status count_points(cluster_tree *tree, const hx_cloud *cloud, int64_t *first_index,
                              hx_arena *scratch)
{
    const int ranks = hx_context_size(tree->context);
    int64_t(*all)[2] = hx_arena_take(scratch, ranks, sizeof *all);
    const hx_status status = check_cloud(cloud, tree->options.unknowns);
    HX_TRY(hx_veto(tree->context, status == HX_OK ? hx_arena_status(scratch) : status));
    const int64_t mine[2] = {cloud->count, (int64_t)cloud->payload_size};
    HX_TRY(hx_allgather(tree->context, HX_INT64, 2, mine, all));
    for (int rank = 0; rank < ranks; rank++) {
        if (all[rank][1] != all[0][1])
            return hx_fail(HX_ERROR_ARGUMENT, "the payload size differs between ranks");
        if (rank == hx_context_rank(tree->context))
            *first_index = tree->size;
        tree->size += all[rank][0];
    }
    if (tree->size == 0)
        return hx_fail(HX_ERROR_ARGUMENT, "there are no points");
    return hx_veto(tree->context, check_values(cloud, *first_index));
}

static int choose_depth(const cluster_tree *tree)
{
    const int64_t unknowns = tree_unknowns(tree);
    int depth = 0;
    while (unknowns > tree->options.dense_size && depth + 1 < MOST_LEVELS &&
           unknowns > (int64_t)tree->options.leaf_size << depth && tree->size >> (depth + 1) > 0)
        depth++;
    return depth;
}

/* A rank has at least two pages' worth of leaves, so that it needs few pages beyond its own. */
static int choose_top(const cluster_tree *tree)
{
    const int ranks = hx_context_size(tree->context);
    int top = ranks == 1 ? tree->depth : PAINTED_LEVEL;
    while (top < tree->depth && level_size(top) / 2 < ranks)
        top++;
    return (int)hx_min(top, tree->depth);
}

/* The engine is given this rank's leaves, and the cells above them. */
static hx_status map_cells(cluster_tree *tree, hx_arena *scratch)
{
    const int ranks = hx_context_size(tree->context);
    const int rank = hx_context_rank(tree->context);
    const int64_t leaves = level_size(tree->depth);
    const int64_t first = (rank * leaves + ranks - 1) / ranks; /* so that rank 0 has a leaf */
    const int64_t end = ((rank + 1) * leaves + ranks - 1) / ranks;
    int64_t *parent = hx_arena_take(scratch, 2 * (end - first + tree->depth), sizeof *parent);
    HX_TRY(hx_veto(tree->context, hx_arena_status(scratch)));
    hx_local_tree part = {.parent = parent};
    int64_t above = -1; /* the place in `parent` of the first cell of the level above */
    for (int height = tree->depth; height >= 0 && first < end; height--) {
        const int64_t start = part.cells;
        for (int64_t i = first >> height; i <= (end - 1) >> height; i++)
            parent[part.cells++] = above + i / 2 - (first >> height) / 2;
        part.shared += first >> height << height < first;
        above = start;
    }
    return hx_mapping_create_local(tree->context, &part, tree->options.transport, &tree->mapping);
}

static hx_status allocate(cluster_tree *tree, size_t payload_size)
{
    const hx_range leaves = tree_owned(tree, tree->depth);
    int64_t count = 0;
    if (leaves.count > 0) {
        tree->first = tree_positions(tree, (int)leaves.first).first;
        const hx_range last = tree_slots(tree, (int)(leaves.first + leaves.count - 1));
        count = last.first + last.count;
    }
    if (count > INT_MAX)
        return hx_fail(HX_ERROR_ARGUMENT, "a rank can hold at most %d unknowns", INT_MAX);
    tree->points = point_set_new(&tree->memory, (int)count, payload_size);
    return boxes_create(&tree->boxes, tree, &tree->memory);
}

static box leaf_box(const cluster_tree *tree, int leaf, const double *radii)
{
    box b = box_empty();
    const hx_range slots = tree_slots(tree, leaf);
    for (int64_t i = slots.first; i < slots.first + slots.count; i += tree->options.unknowns) {
        box support;
        for (int a = 0; a < 3; a++) {
            const double x = wrapped(tree->points.x[a][i], tree->options.periods[a]);
            support.low[a] = x - radii[i / tree->options.unknowns];
            support.high[a] = x + radii[i / tree->options.unknowns];
        }
        box_enclose(&b, &support);
    }
    return b;
}

static void stretch_box(const void *tree, box *b)
{
    for (int a = 0; a < 3; a++) {
        b->low[a] *= ((const cluster_tree *)tree)->stretch[a];
        b->high[a] *= ((const cluster_tree *)tree)->stretch[a];
    }
}

static hx_status share_boxes(cluster_tree *tree, const double *radii)
{
    const hx_range leaves = tree_owned(tree, tree->depth);
    for (int leaf = (int)leaves.first; range_has(leaves, leaf); leaf++)
        *table_box(&tree->boxes, leaf) = leaf_box(tree, leaf, radii);
    HX_TRY(boxes_share_top(&tree->boxes, tree));
    const box *root = tree_box(tree, 0);
    double longest = 0;
    for (int a = 0; a < 3; a++)
        longest = fmax(longest, (root->high[a] - root->low[a]) / tree->options.lengths[a]);
    for (int a = 0; a < 3; a++) {
        const bool is_flat = root->high[a] == root->low[a];
        tree->stretch[a] = is_flat ? 0 : fmin(1 / (longest * tree->options.lengths[a]), DBL_MAX);
        tree->periods[a] = tree->options.periods[a] * tree->stretch[a];
    }
    boxes_map(&tree->boxes, stretch_box, tree);
    return HX_OK;
}

static hx_status build(cluster_tree *tree, const hx_cloud *cloud, hx_arena *scratch)
{
    int64_t first_index = 0;
    double *radii = NULL;
    HX_TRY(count_points(tree, cloud, &first_index, scratch));
    tree->depth = choose_depth(tree);
    tree->top = choose_top(tree);
    HX_TRY(map_cells(tree, scratch));
    HX_TRY(hx_veto(tree->context, allocate(tree, cloud->payload_size)));
    HX_TRY(deal_points(tree, cloud, first_index, &radii, scratch));
    return share_boxes(tree, radii);
}

hx_status tree_create(cluster_tree *tree, hx_context *context, workers *team, hx_pool *pool,
                      const hx_cloud *cloud, const tree_options *options)
{
    *tree =
        (cluster_tree){.context = context, .team = team, .options = *options, .memory.pool = pool};
    hx_arena scratch = workers_arena(team);
    const hx_status status = build(tree, cloud, &scratch);
    hx_arena_release(&scratch);
    return status;
}

void tree_destroy(cluster_tree *tree)
{
    hx_mapping_destroy(&tree->mapping);
    hx_arena_release(&tree->memory);
}
