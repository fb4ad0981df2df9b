#include "hmatrix/active.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A cell's record is this, and then a point set. */
typedef union {
    int count;
    max_align_t alignment;
} header;

int cell_size(const cluster_tree *tree, const int *ranks, int cell)
{
    if (cell_level(cell) == tree->depth)
        return (int)tree_positions(tree, cell).count * tree->options.unknowns;
    return ranks[cell_child(cell, 0)] + ranks[cell_child(cell, 1)];
}

static int64_t record_bytes(const active_level *a, int count)
{
    return (int64_t)sizeof(header) + count * point_set_stride(a->tree->points.payload_size);
}

static point_set record_points(const active_level *a, void *record)
{
    header *start = record;
    return point_set_at(start + 1, start->count, a->tree->points.payload_size);
}

point_set active_points(const active_level *a, int cell)
{
    return record_points(a, level_buffer_at(&a->records, cell));
}

static point_set resize(active_level *a, int cell, int count)
{
    ((header *)level_buffer_at(&a->records, cell))->count = count;
    return active_points(a, cell);
}

static hx_status inherit(active_level *a, const active_level *below, hx_arena *scratch)
{
    const hx_range own = tree_owned(a->tree, a->level);
    int64_t bytes = 0;
    for (int i = 0; i < 2 * own.count; i++)
        bytes += record_bytes(a, cell_size(a->tree, a->ranks, cell_child((int)own.first, 0) + i));
    char *children = hx_arena_take(scratch, bytes, 1);
    HX_TRY(hx_agree(a->tree->context, hx_arena_status(scratch)));
    HX_TRY(level_buffer_gather(&below->records, children));
    for (int cell = (int)own.first; cell < own.first + own.count; cell++) {
        const point_set points = resize(a, cell, cell_size(a->tree, a->ranks, cell));
        for (int side = 0, first = 0; side < 2; side++) {
            const point_set skeleton = record_points(a, children);
            point_set_take(point_set_slice(points, first, skeleton.count), skeleton, NULL);
            first += skeleton.count;
            children += record_bytes(a, cell_size(a->tree, a->ranks, cell_child(cell, side)));
        }
    }
    return HX_OK;
}

static hx_status start(active_level *a, relation *view, const active_level *below,
                       hx_arena *scratch)
{
    const hx_range cells = tree_owned(a->tree, a->level);
    int64_t *lengths = hx_arena_take(scratch, cells.count, sizeof *lengths);
    HX_TRY(hx_agree(a->tree->context, hx_arena_status(scratch)));
    for (int i = 0; i < cells.count; i++)
        lengths[i] = record_bytes(a, cell_size(a->tree, a->ranks, (int)cells.first + i));
    HX_TRY(level_buffer_create(
        &a->records, a->tree, view, a->level,
        &(hx_layout){.type = HX_BYTE, .lengths = lengths, .skip_replicas = true}, &a->memory));
    a->counts = hx_arena_take(&a->memory, a->records.view, sizeof *a->counts);
    HX_TRY(hx_agree(a->tree->context, hx_arena_status(&a->memory)));
    if (below)
        HX_TRY(inherit(a, below, scratch));
    const hx_range own = tree_owned(a->tree, a->level);
    for (int cell = (int)own.first; !below && cell < own.first + own.count; cell++) {
        const point_set points = tree_cell_points(a->tree, cell);
        point_set_take(resize(a, cell, points.count), points, NULL);
    }
    return active_share(a);
}

hx_status active_create(active_level *a, const cluster_tree *tree, relation *view, int *ranks,
                        const active_level *below)
{
    *a = (active_level){.tree = tree,
                        .level = below ? below->level - 1 : tree->depth,
                        .memory = workers_arena(tree->team)};
    a->ranks = ranks;
    hx_arena scratch = workers_arena(tree->team);
    const hx_status status = start(a, view, below, &scratch);
    hx_arena_release(&scratch);
    return status;
}

void active_destroy(active_level *a)
{
    level_buffer_destroy(&a->records);
    hx_arena_release(&a->memory);
}

/* w(s)^2 += sum over r of |T(s, r)|^2 w(r)^2 */
hx_status skeleton_weights(point_set points, const interpolation *id, double *result,
                           hx_arena *scratch)
{
    double *weights = hx_arena_take(scratch, id->t.cols, sizeof *weights);
    double complex *gains = hx_arena_take(scratch, id->t.rows, sizeof *gains);
    HX_TRY(hx_arena_status(scratch));
    for (int r = 0; r < id->t.cols; r++)
        weights[r] = points.weight[interpolation_redundant(id)[r]];
    block_row_dots(id->t, id->t, weights, gains);
    for (int s = 0; s < id->t.rows; s++) {
        const double before = points.weight[id->order[s]];
        result[s] = sqrt(before * before + creal(gains[s]));
    }
    return HX_OK;
}

hx_status active_shrink(active_level *a, int cell, const interpolation *id, const double *weights,
                        hx_arena *scratch)
{
    const point_set before = active_points(a, cell);
    const int rank = id->t.rows;
    const point_set skeleton = point_set_new(scratch, rank, before.payload_size);
    HX_TRY(hx_arena_status(scratch));
    point_set_take(skeleton, before, id->order);
    if (weights)
        memcpy(skeleton.weight, weights, (size_t)rank * sizeof *weights);
    else
        HX_TRY(skeleton_weights(before, id, skeleton.weight, scratch));
    for (int s = 0; s < rank; s++)
        skeleton.standing[s] = (float)s / (float)rank;
    memcpy(resize(a, cell, rank).payloads, skeleton.payloads,
           (size_t)(rank * point_set_stride(before.payload_size)));
    return HX_OK;
}

hx_status active_share(active_level *a)
{
    HX_TRY(level_buffer_broadcast(&a->records, NULL));
    for (int local = 0; local < a->records.view; local++)
        a->counts[local] = ((const header *)(a->records.data + a->records.offsets[local]))->count;
    return HX_OK;
}

hx_status active_finish(active_level *a)
{
    const int first = level_first(a->level);
    const hx_range own = tree_owned(a->tree, a->level);
    int64_t *ranks = NULL;
    hx_status status = hx_agree(a->tree->context, HX_NEW(ranks, level_size(a->level)));
    for (int cell = (int)own.first; status == HX_OK && cell < own.first + own.count; cell++)
        ranks[cell - first] = active_count(a, cell);
    if (status == HX_OK)
        status = hx_allreduce(a->tree->context, HX_INT64, HX_SUM, level_size(a->level), ranks);
    for (int i = 0; status == HX_OK && i < level_size(a->level); i++)
        a->ranks[first + i] = (int)ranks[i];
    free(ranks);
    return status;
}
