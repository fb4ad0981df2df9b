#include "hmatrix/merge.h"

#include <string.h>

#include "hmatrix/ship.h"

/* The children's pairs, by the sides of the high and the low child. */
typedef struct {
    void *data[2][2];
    bool is_changed;
} quadrants;

typedef struct {
    front *front;
    quadrants *parts; /* for each of the front's pairs; NULL at the leaves */
    hx_arena *below;  /* of the children's blocks */
} merger;

static void deliver(const merger *m, int high, int low, void *data)
{
    quadrants *q =
        &m->parts[front_pair(m->front, cell_parent(high), cell_parent(low)) - m->front->pairs];
    q->data[cell_side(high)][cell_side(low)] = data;
    q->is_changed = true;
}

static hx_status collect_quadrants(merger *m, const front *below, hx_arena *scratch)
{
    const cluster_tree *tree = &below->matrix->tree;
    const int64_t count = m->front->starts[m->front->cells.count];
    parcels outgoing = {0, hx_arena_take(scratch, below->held_count, sizeof(parcel))};
    m->parts = hx_arena_take(scratch, count, sizeof *m->parts);
    HX_TRY(hx_agree(tree->context, hx_arena_status(scratch)));
    memset(m->parts, 0, (size_t)count * sizeof *m->parts);

    for (int64_t i = 0; i < below->held_count; i++) {
        const pair *p = below->held[i];
        if (!p->data || front_bytes(below, p) == 0)
            continue;
        const int rank = pair_holder(tree, cell_parent(p->high), cell_parent(p->low));
        if (rank == hx_context_rank(tree->context))
            deliver(m, p->high, p->low, p->data);
        else
            outgoing.items[outgoing.count++] =
                (parcel){p->high, p->low, {rank, front_bytes(below, p), p->data}};
    }
    parcels incoming;
    HX_TRY(ship(tree->context, outgoing, &incoming, scratch));
    for (const parcel *p = outgoing.items; p < outgoing.items + outgoing.count; p++)
        hx_arena_drop(m->below, p->message.data, p->message.bytes);
    for (const parcel *p = incoming.items; p < incoming.items + incoming.count; p++)
        deliver(m, p->high, p->low, p->message.data);
    return HX_OK;
}

/* Where a child's skeleton is among its parent's unknowns. */
static hx_range child_part(const front *f, int cell, int side)
{
    const int *ranks = f->active.ranks + cell_child(cell, 0);
    return (hx_range){side ? ranks[0] : 0, ranks[side]};
}

static hx_status fill_part(const merger *m, const pair *p, int a, int b, void *data,
                           hx_arena *scratch)
{
    const front *f = m->front;
    const hx_range rows = child_part(f, p->high, a);
    const hx_range cols = child_part(f, p->low, b);
    const point_set high =
        point_set_slice(active_points(&f->active, p->high), (int)rows.first, (int)rows.count);
    const point_set low =
        point_set_slice(active_points(&f->active, p->low), (int)cols.first, (int)cols.count);
    const scalar *type = front_type(f, p->high == p->low && a == b);
    for (int side = 0; side < f->matrix->sides; side++) {
        const block to =
            block_cols(block_rows(front_block(f, p, side), (int)rows.first, high.count),
                       (int)cols.first, low.count);
        if (data)
            block_convert(to, pair_side(type, data, side, high.count, low.count));
        else
            HX_TRY(matrix_evaluate(f->matrix, side, high, low, to, scratch));
    }
    if (data)
        hx_arena_drop(m->below, data, pair_bytes(f->matrix, type, high.count, low.count));
    return HX_OK;
}

static hx_status merge_pair(void *data, int64_t index, hx_arena *scratch)
{
    const merger *m = data;
    front *f = m->front;
    pair *p = f->held[index];
    const quadrants *q = m->parts ? &m->parts[p - f->pairs] : NULL;
    if (!q || !q->is_changed) {
        const bool is_near = cell_list_find(f->matrix->neighbors.near.lists[p->high], p->low) >= 0;
        return is_near ? front_evaluate(f, p, -1, scratch) : HX_OK;
    }
    HX_TRY(front_allocate(f, p, -1));
    for (int b = 0; b < 2; b++)
        for (int a = p->high == p->low ? b : 0; a < 2; a++)
            HX_TRY(fill_part(m, p, a, b, q->data[a][b], scratch));
    return HX_OK;
}

hx_status merge_blocks(front *f, front *below, hx_arena *scratch)
{
    const cluster_tree *tree = &f->matrix->tree;
    merger m = {.front = f, .below = below ? &below->until[below->colors] : NULL};
    if (below)
        HX_TRY(collect_quadrants(&m, below, scratch));
    return hx_agree(tree->context, workers_run(tree->team, f->held_count, merge_pair, &m));
}
