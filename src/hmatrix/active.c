#include "hmatrix/active.h"

#include <math.h>
#include <string.h>

/* A cell's record is this, and then a point set. */
typedef union {
    active_sizes sizes;
    max_align_t alignment;
} header;

static int64_t record_bytes(const active_level *a, int count)
{
    return (int64_t)sizeof(header) + count * point_set_stride(a->tree->points.payload_size);
}

static point_set record_points(const active_level *a, void *record)
{
    header *start = record;
    return point_set_at(start + 1, start->sizes.count, a->tree->points.payload_size);
}

point_set active_points(const active_level *a, int cell)
{
    return record_points(a, level_buffer_at(&a->records, cell));
}

static point_set resize(active_level *a, int cell, int count)
{
    ((header *)level_buffer_at(&a->records, cell))->sizes.count = count;
    return active_points(a, cell);
}

/* The points that own cell i starts with: a leaf's own, or its children's skeletons. */
static active_sizes inheritance(const active_level *a, const active_level *below, int i,
                                point_set parts[2])
{
    if (below) {
        const int64_t *offsets = hx_plan_child_offsets(below->records.plan) + 2 * (int64_t)i;
        for (int side = 0; side < 2; side++)
            parts[side] = record_points(a, below->children + offsets[side]);
    } else {
        parts[0] = tree_cell_points(a->tree, (int)tree_owned(a->tree, a->level).first + i);
        parts[1] = point_set_slice(parts[0], 0, 0);
    }
    const int size = parts[0].count + parts[1].count;
    return (active_sizes){size, size, parts[0].count};
}

static hx_status share(active_level *a)
{
    HX_TRY(level_buffer_broadcast(&a->records, NULL));
    for (int local = 0; local < a->records.view; local++)
        a->sizes[local] = ((const header *)(a->records.data + a->records.offsets[local]))->sizes;
    return HX_OK;
}

static hx_status make_room(active_level *a, hx_status status, relation *view,
                           const active_level *below)
{
    const int64_t count = tree_owned(a->tree, a->level).count;
    int64_t *lengths = hx_arena_take(&a->children_memory, count, sizeof *lengths);
    point_set parts[2];
    for (int i = 0; lengths && i < count; i++)
        lengths[i] = record_bytes(a, inheritance(a, below, i, parts).size);
    HX_TRY(level_buffers_create(
        a->tree, status == HX_OK ? hx_arena_status(&a->children_memory) : status, view, 1,
        &(buffer_order){&a->records, a->level, HX_BYTE, .lengths = lengths}, &a->memory));
    a->sizes = hx_arena_take(&a->memory, a->records.view, sizeof *a->sizes);
    const int64_t children = a->level > 0 ? 2 * tree_owned(a->tree, a->level - 1).count : 0;
    a->children =
        hx_arena_take(&a->children_memory, hx_plan_child_offsets(a->records.plan)[children], 1);
    return hx_agree(a->tree->context,
                    hx_arena_status(a->children ? &a->memory : &a->children_memory));
}

hx_status active_create(active_level *a, const cluster_tree *tree, hx_status status, relation *view,
                        active_level *below)
{
    const hx_arena empty = workers_arena(tree->team);
    *a = (active_level){tree, below ? below->level - 1 : tree->depth, .memory = empty,
                        .children_memory = empty};
    if (below)
        HX_TRY(level_buffer_gather(&below->records, below->children));
    HX_TRY(make_room(a, status, view, below));
    for (int i = 0; i < a->records.own.count; i++) {
        header *record = level_buffer_at(&a->records, (int)a->records.own.first + i);
        point_set parts[2];
        *record = (header){inheritance(a, below, i, parts)};
        for (int side = 0; side < 2; side++)
            point_set_take(
                point_set_slice(record_points(a, record), side * parts[0].count, parts[side].count),
                parts[side], NULL);
    }
    if (below)
        hx_arena_release(&below->children_memory);
    return share(a);
}

void active_destroy(active_level *a)
{
    level_buffer_destroy(&a->records);
    hx_arena_release(&a->memory);
    hx_arena_release(&a->children_memory);
}

static hx_status walk(const cluster_tree *tree, relation *view, active_level *levels, bool keeps,
                      level_step *step, void *data)
{
    hx_status status = HX_OK;
    for (int level = tree->depth; level >= 0; level--) {
        active_level *below = level < tree->depth ? &levels[level + 1] : NULL;
        HX_TRY(active_create(&levels[level], tree, status, view, below));
        status = step(data, &levels[level], below);
        if (below && !keeps)
            active_destroy(below);
        HX_TRY(status == HX_ERROR_MPI ? status : share(&levels[level]));
    }
    return hx_agree(tree->context, status);
}

hx_status active_walk(const cluster_tree *tree, relation *view, active_level *kept,
                      level_step *step, void *data)
{
    active_level passing[MOST_LEVELS] = {0};
    const hx_status status = walk(tree, view, kept ? kept : passing, kept, step, data);
    for (int level = 0; level <= tree->depth; level++)
        active_destroy(&passing[level]);
    return status;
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
    memcpy(resize(a, cell, rank).payloads, skeleton.payloads,
           (size_t)(rank * point_set_stride(before.payload_size)));
    return HX_OK;
}
