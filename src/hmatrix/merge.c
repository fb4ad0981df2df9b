/* The block between two skeletons is formed once, with all its sources, by the owner of the pair's
 * home cell. It goes straight into the parents' block, or to their owners. */
#include "hmatrix/merge.h"

#include <string.h>

#include "hmatrix/ship.h"

/* The children's blocks that were formed ahead, by the sides of the high and the low child. */
typedef void *quadrants[2][2];

typedef struct {
    front *front;
    panel_table *below;
    quadrants *parts; /* for each of the front's pairs */
    int64_t leaving_count;
    parcel *leaving; /* each pair once */
    hx_arena memory;
} merger;

/* The place in the high cell's near list, from `i` on, of the next source near both ends. */
static int next_source(const panel_table *t, const pair *p, int i)
{
    const cell_list near = panel_cells(t, p->high);
    while (i < near.count && !(cell_list_find(panel_cells(t, p->low), near.cells[i]) >= 0 &&
                               panel_of(t, near.cells[i])->rest > 0))
        i++;
    return i;
}

static int64_t skeleton_bytes(const panel_table *t, const pair *p)
{
    const front *f = t->front;
    return pair_bytes(f->matrix, front_type(f, p->high == p->low),
                      active_count(&f->active, p->high), active_count(&f->active, p->low));
}

/* The pair, if this rank is to form its block because that is not the kernel's. */
static const pair *pair_to_form(const panel_table *t, int high, int low)
{
    const pair *p =
        front_owns(t->front, pair_home(high, low)) ? front_pair(t->front, high, low) : NULL;
    return p && (p->data || next_source(t, p, 0) < panel_cells(t, high).count) ? p : NULL;
}

static hx_status form_side(const panel_table *t, const pair *p, int side, block to,
                           hx_arena *scratch)
{
    const front *f = t->front;
    const panel *high = panel_of(t, p->high);
    const bool is_diagonal = p->high == p->low;
    if (is_diagonal)
        block_copy(to, pair_side(to.type, high->diagonal, side, to.rows, to.cols));
    else if (p->data)
        block_take(to, OP_PLAIN, front_block(f, p, side), high->order, panel_of(t, p->low)->order);
    else
        HX_TRY(matrix_evaluate(f->matrix, side, active_points(&f->active, p->high),
                               active_points(&f->active, p->low), to, scratch));
    const cell_list near = panel_cells(t, p->high);
    for (int i = next_source(t, p, 0); i < near.count; i = next_source(t, p, i + 1))
        if (!is_diagonal || comes_before(t, p->high, near.cells[i]))
            HX_TRY(panel_subtract(t, near.cells[i], side, p->high, p->low, to, scratch));
    return HX_OK;
}

static hx_status form(const panel_table *t, const pair *p, void *data, hx_arena *scratch)
{
    front *f = t->front;
    for (int side = 0; side < f->matrix->sides; side++)
        HX_TRY(form_side(t, p, side,
                         pair_side(front_type(f, p->high == p->low), data, side,
                                   active_count(&f->active, p->high),
                                   active_count(&f->active, p->low)),
                         scratch));
    if (p->data)
        hx_arena_drop(&f->blocks, p->data, front_bytes(f, p));
    return HX_OK;
}

/* Blocks that other ranks need */

static bool stays(const merger *m, const pair *p)
{
    return front_owns(m->front, cell_parent(p->high)) && front_owns(m->front, cell_parent(p->low));
}

static hx_status form_leaving(void *data, int64_t index, hx_arena *scratch)
{
    const merger *m = data;
    const parcel *p = &m->leaving[index];
    return form(m->below, front_pair(m->below->front, p->high, p->low), p->message.data, scratch);
}

static hx_status list_leaving(merger *m)
{
    const front *f = m->below->front;
    int64_t most = 0;
    for (const pair *p = f->pairs; p < f->pairs + f->count; p++)
        most += !stays(m, p);
    m->leaving = hx_arena_take(&m->memory, 3 * most, sizeof *m->leaving);
    m->parts = hx_arena_take(&m->memory, m->front->count, sizeof *m->parts);
    HX_TRY(hx_arena_status(&m->memory));
    memset(m->parts, 0, (size_t)m->front->count * sizeof *m->parts);
    for (const pair *p = f->pairs; p < f->pairs + f->count; p++)
        if (!stays(m, p) && pair_to_form(m->below, p->high, p->low) == p) {
            const int64_t bytes = skeleton_bytes(m->below, p);
            m->leaving[m->leaving_count++] =
                (parcel){p->high, p->low, {0, bytes, hx_arena_take(&m->memory, bytes, 1)}};
        }
    HX_TRY(hx_arena_status(&m->memory));
    return workers_run(f->matrix->tree.team, m->leaving_count, form_leaving, m);
}

static void deliver(const merger *m, const parcel *p)
{
    const pair *parents = front_pair(m->front, cell_parent(p->high), cell_parent(p->low));
    m->parts[parents - m->front->pairs][cell_side(p->high)][cell_side(p->low)] = p->message.data;
}

static hx_status send_leaving(merger *m)
{
    const cluster_tree *tree = &m->front->matrix->tree;
    HX_TRY(hx_agree(tree->context, list_leaving(m)));
    parcels outgoing = {0, m->leaving + m->leaving_count};
    for (int64_t i = 0; i < m->leaving_count; i++) {
        parcel p = m->leaving[i];
        const int owners[2] = {hx_mapping_owner(tree->mapping, cell_parent(p.high)),
                               hx_mapping_owner(tree->mapping, cell_parent(p.low))};
        for (int end = owners[0] == owners[1]; end < 2; end++) {
            p.message.rank = owners[end];
            if (owners[end] == hx_context_rank(tree->context))
                deliver(m, &p);
            else
                outgoing.items[outgoing.count++] = p;
        }
    }
    parcels incoming;
    HX_TRY(ship(tree->context, outgoing, &incoming, &m->memory));
    for (const parcel *p = incoming.items; p < incoming.items + incoming.count; p++)
        deliver(m, p);
    return HX_OK;
}

/* The parents' blocks */

/* Where a child's skeleton is among its parent's unknowns. */
static hx_range child_part(const front *f, int cell, int side)
{
    const int *ranks = f->active.ranks + cell_child(cell, 0);
    return (hx_range){side ? ranks[0] : 0, ranks[side]};
}

/* From `data`, or from the kernel if there is none. */
static hx_status fill_part(const front *f, const pair *p, hx_range rows, hx_range cols,
                           const scalar *type, void *data, hx_arena *scratch)
{
    const point_set high =
        point_set_slice(active_points(&f->active, p->high), (int)rows.first, (int)rows.count);
    const point_set low =
        point_set_slice(active_points(&f->active, p->low), (int)cols.first, (int)cols.count);
    for (int side = 0; side < f->matrix->sides; side++) {
        const block to =
            block_cols(block_rows(front_block(f, p, side), (int)rows.first, high.count),
                       (int)cols.first, low.count);
        if (data)
            block_convert(to, pair_side(type, data, side, high.count, low.count));
        else
            HX_TRY(matrix_evaluate(f->matrix, side, high, low, to, scratch));
    }
    return HX_OK;
}

/* Says whether any quadrant is not the kernel's. Those that are formed here go in scratch. */
static hx_status form_quadrants(const merger *m, const pair *p, bool *is_changed, hx_arena *scratch)
{
    for (int b = 0; b < 2; b++)
        for (int a = p->high == p->low ? b : 0; a < 2; a++) {
            void **part = &m->parts[p - m->front->pairs][a][b];
            const pair *children =
                *part ? NULL
                      : pair_to_form(m->below, cell_child(p->high, a), cell_child(p->low, b));
            if (children) {
                *part = hx_arena_take(scratch, skeleton_bytes(m->below, children), 1);
                HX_TRY(hx_arena_status(scratch));
                HX_TRY(form(m->below, children, *part, scratch));
            }
            *is_changed |= *part != NULL;
        }
    return HX_OK;
}

static hx_status merge_pair(void *data, int64_t index, hx_arena *scratch)
{
    const merger *m = data;
    front *f = m->front;
    pair *p = &f->pairs[index];
    if (!front_holds(f, p))
        return HX_OK;
    bool is_changed = false;
    if (m->below)
        HX_TRY(form_quadrants(m, p, &is_changed, scratch));
    if (!is_changed && cell_list_find(f->matrix->neighbors.near.lists[p->high], p->low) < 0)
        return HX_OK;
    p->data = hx_arena_take(&f->blocks, front_bytes(f, p), 1);
    HX_TRY(hx_arena_status(&f->blocks));
    if (!is_changed)
        return fill_part(f, p, (hx_range){0, front_size(f, p->high)},
                         (hx_range){0, front_size(f, p->low)}, NULL, NULL, scratch);
    for (int b = 0; b < 2; b++)
        for (int a = p->high == p->low ? b : 0; a < 2; a++)
            HX_TRY(fill_part(f, p, child_part(f, p->high, a), child_part(f, p->low, b),
                             front_type(f, p->high == p->low && a == b), m->parts[index][a][b],
                             scratch));
    return HX_OK;
}

hx_status merge_blocks(front *f, panel_table *below)
{
    const cluster_tree *tree = &f->matrix->tree;
    merger m = {f, below, .memory = workers_arena(tree->team)};
    hx_status status = below ? send_leaving(&m) : HX_OK;
    if (status == HX_OK)
        status = hx_agree(tree->context, workers_run(tree->team, f->count, merge_pair, &m));
    hx_arena_release(&m.memory);
    return status;
}
