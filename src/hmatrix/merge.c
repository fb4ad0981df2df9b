/* The block between two skeletons is formed once, with all its sources, by the owner of the pair's
 * home cell. It goes straight into the parents' block, or by mail to their owners: first up to the
 * owner of the home's parent, and from there across. */
#include "hmatrix/merge.h"

#include <stdlib.h>
#include <string.h>

#include "hmatrix/team.h"

/* The children's blocks that were formed ahead, by the sides of the high and the low child. */
typedef void *quadrants[2][2];

/* A block between two skeletons that some other rank needs. */
typedef struct {
    int high, low;
    int rank; /* that it goes to next, or -1 */
    hx_part block;
} parcel;

typedef struct {
    front *front;
    panel_table *below;
    post *post;
    quadrants *parts; /* for each of the front's pairs */
    int64_t count;
    parcel *parcels; /* formed here, and then those that have come */
    hx_arena memory;
} merger;

static cell_list home_cells(const panel_table *t, const pair *p)
{
    return panel_cells(t, pair_home(p->high, p->low));
}

/* The place in the home's near list, from `i` on, of the next source near both ends. */
static int next_source(const panel_table *t, const pair *p, int i)
{
    const cell_list near = home_cells(t, p);
    const int other = p->high + p->low - pair_home(p->high, p->low);
    while (i < near.count &&
           !(are_near(t, near.cells[i], other) && panel_of(t, near.cells[i])->rest > 0))
        i++;
    return i;
}

static int64_t skeleton_bytes(const panel_table *t, const pair *p)
{
    const front *f = t->front;
    return pair_bytes(f->matrix, front_type(f, p->high == p->low), active_count(f->active, p->high),
                      active_count(f->active, p->low));
}

/* The pair, if this rank is to form its block because that is not the kernel's. */
static const pair *pair_to_form(const panel_table *t, int high, int low)
{
    const pair *p =
        front_owns(t->front, pair_home(high, low)) ? front_pair(t->front, high, low) : NULL;
    return p && (p->data || next_source(t, p, 0) < home_cells(t, p).count) ? p : NULL;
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
        HX_TRY(matrix_evaluate(f->matrix, side, active_points(f->active, p->high),
                               active_points(f->active, p->low), to, scratch));
    const cell_list near = home_cells(t, p);
    for (int i = next_source(t, p, 0); i < near.count; i = next_source(t, p, i + 1))
        if (!is_diagonal || comes_before(t, p->high, near.cells[i]))
            HX_TRY(panel_subtract(t, near.cells[i], side, p->high, p->low, to, scratch));
    return HX_OK;
}

static hx_status form(const panel_table *t, const pair *p, void *data, hx_arena *scratch)
{
    front *f = t->front;
    for (int side = 0; side < f->matrix->sides; side++)
        HX_TRY(
            form_side(t, p, side,
                      pair_side(front_type(f, p->high == p->low), data, side,
                                active_count(f->active, p->high), active_count(f->active, p->low)),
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

/* A ghost that is near no own cell has told this rank nothing so far. */
static hx_status learn_skeletons(const merger *m)
{
    const active_level *active = m->below->front->active;
    for (int local = 0; local < active->records.view; local++) {
        panel *p = &m->below->panels[local];
        const point_set skeleton =
            active_points(active, (int)hx_graph_global(active->records.graph, local));
        if (!p->starts)
            *p = (panel){skeleton.origin, .rank = skeleton.count};
    }
    for (int local = 0;
         active->records.own.count < active->records.view && local < active->records.view; local++)
        HX_TRY(panel_keep_skeletons(m->below, (int)hx_graph_global(active->records.graph, local)));
    return HX_OK;
}

static hx_status form_parcel(void *data, int64_t index, hx_arena *scratch)
{
    const merger *m = data;
    const parcel *p = &m->parcels[index];
    return form(m->below, front_pair(m->below->front, p->high, p->low), p->block.data, scratch);
}

static hx_status list_parcels(merger *m)
{
    const front *f = m->below->front;
    int64_t most = 0;
    for (const pair *p = f->pairs; p < f->pairs + f->count; p++)
        most += !stays(m, p);
    m->parcels = hx_arena_take(&m->memory, most, sizeof *m->parcels);
    m->parts = hx_arena_take(&m->memory, m->front->count, sizeof *m->parts);
    HX_TRY(hx_arena_status(&m->memory));
    memset(m->parts, 0, (size_t)m->front->count * sizeof *m->parts);
    for (const pair *p = f->pairs; p < f->pairs + f->count; p++)
        if (!stays(m, p) && pair_to_form(m->below, p->high, p->low) == p) {
            const int64_t bytes = skeleton_bytes(m->below, p);
            m->parcels[m->count++] =
                (parcel){p->high, p->low, -1, {bytes, hx_arena_take(&m->memory, bytes, 1)}};
        }
    return hx_arena_status(&m->memory);
}

static void run(merger *m, int64_t count, task function)
{
    if (!m->post->has_failed)
        post_note(m->post, workers_run(m->front->matrix->tree.team, count, function, m));
}

static void form_parcels(void *data)
{
    run(data, ((merger *)data)->count, form_parcel);
}

static void *allocate(void *data, const hx_letter *arriving, int64_t bytes)
{
    (void)arriving;
    return hx_arena_take(&((merger *)data)->memory, bytes, 1);
}

static int compare_parcels(const void *a, const void *b)
{
    return ((const parcel *)a)->rank - ((const parcel *)b)->rank;
}

/* Going up, a parcel is for the owner of its home's parent. From there it goes across to the owner
 * of the other parent. A letter has the parcels' records, and then their blocks. */
static hx_status send_parcels(merger *m, bool goes_up)
{
    const front *f = m->front;
    for (parcel *p = m->parcels; p < m->parcels + m->count; p++) {
        const int home = pair_home(p->high, p->low);
        const int parent = cell_parent(goes_up ? home : p->high + p->low - home);
        const bool leaves = !front_owns(f, parent) && (goes_up || front_owns(f, cell_parent(home)));
        p->rank = leaves ? hx_mapping_owner(f->matrix->tree.mapping, parent) : -1;
    }
    qsort(m->parcels, (size_t)m->count, sizeof *m->parcels, compare_parcels);
    hx_part *parts = hx_arena_take(&m->memory, m->count + 1, sizeof *parts);
    HX_TRY(hx_arena_status(&m->memory));
    for (int64_t first = 0, count = 0; first < m->count; first += count) {
        parcel *p = &m->parcels[first];
        for (count = 0; first + count < m->count && p[count].rank == p->rank; count++)
            parts[1 + count] = p[count].block;
        parts[0] = (hx_part){count * (int64_t)sizeof *p, p};
        if (p->rank >= 0)
            post_send(m->post, (hx_letter){p->rank, .count = 1 + count, .parts = parts});
    }
    return HX_OK;
}

/* The list moves, since letters on their way out may still read the old one. */
static hx_status add_parcels(merger *m, const hx_letter *l)
{
    parcel *all = hx_arena_take(&m->memory, m->count + l->count - 1, sizeof *all);
    HX_TRY(hx_arena_status(&m->memory));
    m->parcels = memcpy(all, m->parcels, (size_t)m->count * sizeof *all);
    for (int64_t i = 1; i < l->count; i++, m->count++) {
        all[m->count] = ((const parcel *)l->parts->data)[i - 1];
        all[m->count].block = l->parts[i];
    }
    return HX_OK;
}

static void move_parcels(merger *m, hx_mail_scope scope)
{
    const front *f = m->front;
    const bool goes_up = scope == HX_MAIL_MERGE;
    post_open(m->post, f->matrix->neighbors->linked.graphs[f->level + goes_up], scope, allocate, m);
    if (!m->post->has_failed)
        post_note(m->post, send_parcels(m, goes_up));
    post_seal(m->post);
    for (hx_letter l; post_receive(m->post, true, &l);)
        post_note(m->post, add_parcels(m, &l));
    post_close(m->post);
}

static void trade_parcels(merger *m)
{
    if (!m->post->has_failed)
        post_note(m->post, learn_skeletons(m));
    if (!m->post->has_failed)
        post_note(m->post, list_parcels(m));
    post_note(m->post, team_run(m->below->front->active, form_parcels, m));
    move_parcels(m, HX_MAIL_MERGE);
    move_parcels(m, HX_MAIL_NEIGHBORS);
    const front *f = m->front;
    for (const parcel *p = m->parcels; !m->post->has_failed && p < m->parcels + m->count; p++) {
        const int high = cell_parent(p->high);
        const int low = cell_parent(p->low);
        if (front_owns(f, high) || front_owns(f, low))
            m->parts[front_pair(f, high, low) - f->pairs][cell_side(p->high)][cell_side(p->low)] =
                p->block.data;
    }
}

/* The parents' blocks */

/* Where a child's skeleton is among its parent's unknowns. */
static hx_range child_part(const front *f, int cell, int side)
{
    const active_sizes sizes = active_sizes_of(f->active, cell);
    return side ? (hx_range){sizes.split, sizes.size - sizes.split} : (hx_range){0, sizes.split};
}

/* From `data`, or from the kernel if there is none. */
static hx_status fill_part(const front *f, const pair *p, hx_range rows, hx_range cols,
                           const scalar *type, void *data, hx_arena *scratch)
{
    const point_set high =
        point_set_slice(active_points(f->active, p->high), (int)rows.first, (int)rows.count);
    const point_set low =
        point_set_slice(active_points(f->active, p->low), (int)cols.first, (int)cols.count);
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

static bool is_near_pair(const front *f, const pair *p)
{
    const int own = front_owns(f, p->high) ? p->high : p->low;
    return cell_list_find(near_cells(f->matrix->neighbors, own), p->high + p->low - own) >= 0;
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
    if (!is_changed && !is_near_pair(f, p))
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

static void merge_pairs(void *data)
{
    run(data, ((merger *)data)->front->count, merge_pair);
}

void merge_blocks(front *f, panel_table *below, post *mail)
{
    merger m = {f, below, mail, .memory = workers_arena(f->matrix->tree.team)};
    if (below)
        trade_parcels(&m);
    post_note(mail, team_run(f->active, merge_pairs, &m));
    hx_arena_release(&m.memory);
}
