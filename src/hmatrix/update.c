/* One thread updates each pair, taking its sources in cell order, so the bits never vary. */
#include "hmatrix/update.h"

#include "hmatrix/tuning.h"

typedef struct {
    front *front;
    int color;
    coupling_blocks *couplings;
    level_buffer shared;
    hx_range own;
    int64_t early; /* of the first held pairs, those with no foreign source overlap the broadcast */
    bool after_arrival;
} updater;

static int redundant_count(const front *f, int cell)
{
    return cell_size(&f->matrix->tree, f->active.ranks, cell) - active_count(&f->active, cell);
}

static bool is_source(const updater *u, int cell)
{
    return u->front->matrix->neighbors.color[cell] == u->color &&
           redundant_count(u->front, cell) > 0;
}

static bool is_own(const updater *u, int cell)
{
    return cell >= u->own.first && cell < u->own.first + u->own.count;
}

/* Where the target's rows start in the source's panels; for a cell past them all, their count. */
static int rows_before(const front *f, int source, int target)
{
    const cell_list near = f->matrix->neighbors.near.lists[source];
    int rows = 0;
    for (int i = 0; i < near.count && near.cells[i] < target; i++)
        rows += active_count(&f->active, near.cells[i]);
    return rows;
}

/* Sharing */

static int blocks_shared(const kernel_matrix *m)
{
    return matrix_is_definite(m) ? 1 : 2 * m->sides;
}

static bool is_wanted_elsewhere(const front *f, int cell)
{
    const cell_list near = f->matrix->neighbors.near.lists[cell];
    return hx_mapping_team(f->matrix->tree.mapping, cell).count > 1 ||
           near.cells[0] < f->cells.first ||
           near.cells[near.count - 1] >= f->cells.first + f->cells.count;
}

/* The cell's blocks as they lie in the shared buffer. */
static coupling_blocks shared_blocks(const updater *u, int cell)
{
    const front *f = u->front;
    const int rows = rows_before(f, cell, INT32_MAX);
    const int cols = redundant_count(f, cell);
    void *data = level_buffer_at(&u->shared, cell);
    coupling_blocks c = {0};
    for (int side = 0; side < f->matrix->sides; side++) {
        const int panel = matrix_is_definite(f->matrix) ? side : f->matrix->sides + side;
        c.multipliers[side] = pair_side(f->type, data, side, rows, cols);
        c.panels[side] = pair_side(f->type, data, panel, rows, cols);
    }
    return c;
}

static hx_status pack(void *data, int64_t local, hx_arena *scratch)
{
    (void)scratch;
    const updater *u = data;
    const int cell = (int)hx_graph_global(u->shared.graph, local);
    if (!is_source(u, cell) || (is_own(u, cell) && !is_wanted_elsewhere(u->front, cell)))
        return HX_OK;
    const coupling_blocks shared = shared_blocks(u, cell);
    coupling_blocks *mine = &u->couplings[local];
    if (!is_own(u, cell))
        *mine = shared;
    for (int side = 0; is_own(u, cell) && side < u->front->matrix->sides; side++) {
        block_copy(shared.multipliers[side], mine->multipliers[side]);
        if (!matrix_is_definite(u->front->matrix))
            block_copy(shared.panels[side], mine->panels[side]);
    }
    return HX_OK;
}

static hx_status begin_sharing(updater *u, hx_arena *scratch)
{
    const front *f = u->front;
    const cluster_tree *tree = &f->matrix->tree;
    int64_t *lengths = hx_arena_take(scratch, f->cells.count, sizeof *lengths);
    HX_TRY(hx_agree(tree->context, hx_arena_status(scratch)));
    for (int i = 0; i < f->cells.count; i++) {
        const int cell = (int)f->cells.first + i;
        lengths[i] = 0;
        if (is_source(u, cell) && is_wanted_elsewhere(f, cell))
            lengths[i] = (int64_t)blocks_shared(f->matrix) * rows_before(f, cell, INT32_MAX) *
                         redundant_count(f, cell);
    }
    HX_TRY(level_buffer_create(&u->shared, tree, &f->matrix->neighbors.near, f->level,
                               &(hx_layout){.type = f->type->wire, .lengths = lengths}, scratch));
    HX_TRY(hx_agree(tree->context, workers_run(tree->team, u->shared.view, pack, u)));
    return hx_plan_broadcast_begin(u->shared.plan, NULL, u->shared.data);
}

/* Updating */

static const coupling_blocks *couplings_of(const updater *u, int cell)
{
    return &u->couplings[level_buffer_local(&u->shared, cell)];
}

static hx_status trim(const updater *u, pair *p)
{
    front *f = u->front;
    const int ends[2] = {p->high, p->low};
    const int *kept[2] = {NULL, NULL};
    int counts[2];
    for (int end = 0; end < 2; end++) {
        counts[end] = active_count(&f->active, ends[end]);
        if (f->matrix->neighbors.color[ends[end]] == u->color) {
            counts[end] += redundant_count(f, ends[end]);
            kept[end] = active_points(&f->active, ends[end]).origin;
        }
    }
    if (!kept[0] && !kept[1])
        return HX_OK;
    void *before = p->data;
    HX_TRY(front_allocate(f, p, u->color));
    for (int side = 0; side < f->matrix->sides; side++) {
        if (p->high == p->low)
            block_copy(front_block(f, p, side), couplings_of(u, p->high)->diagonal[side]);
        else
            block_take(front_block(f, p, side), OP_PLAIN,
                       pair_side(f->type, before, side, counts[0], counts[1]), kept[0], kept[1]);
    }
    hx_arena_drop(&f->until[u->color], before,
                  pair_bytes(f->matrix, front_type(f, p->high == p->low), counts[0], counts[1]));
    return HX_OK;
}

static hx_status subtract(const updater *u, const pair *p, int source, hx_arena *scratch)
{
    const front *f = u->front;
    const kernel_matrix *m = f->matrix;
    const coupling_blocks *c = couplings_of(u, source);
    for (int side = 0; side < m->sides; side++) {
        const block target = front_block(f, p, side);
        block left = block_rows(c->multipliers[side], rows_before(f, source, p->high), target.rows);
        block right =
            block_rows(c->panels[other_side(m, side)], rows_before(f, source, p->low), target.cols);
        if (p->high != p->low) {
            block_multiply(target, 1, -1, OP_PLAIN, left, m->mirror, right);
        } else if (source != p->high) {
            HX_TRY(block_as(target.type, left, &left, scratch));
            HX_TRY(block_as(target.type, right, &right, scratch));
            block_subtract_lower(target, left, m->mirror, right);
        }
    }
    return HX_OK;
}

/* The place in the high cell's near list, from `i` on, of the next source near both ends. */
static int next_source(const updater *u, const pair *p, int i)
{
    const neighbors *n = &u->front->matrix->neighbors;
    const cell_list near = n->near.lists[p->high];
    while (i < near.count && !(n->color[near.cells[i]] == u->color &&
                               cell_list_find(n->near.lists[p->low], near.cells[i]) >= 0 &&
                               is_source(u, near.cells[i])))
        i++;
    return i;
}

static hx_status update_pair(void *data, int64_t index, hx_arena *scratch)
{
    const updater *u = data;
    pair *p = u->front->held[index];
    const cell_list near = u->front->matrix->neighbors.near.lists[p->high];
    const int first = next_source(u, p, 0);
    bool waits = index >= u->early;
    for (int i = first; !waits && i < near.count; i = next_source(u, p, i + 1))
        waits |= !is_own(u, near.cells[i]);
    if (waits != u->after_arrival)
        return HX_OK;

    if (p->data)
        HX_TRY(trim(u, p));
    else if (first < near.count)
        HX_TRY(front_evaluate(u->front, p, u->color, scratch));
    for (int i = first; i < near.count; i = next_source(u, p, i + 1))
        HX_TRY(subtract(u, p, near.cells[i], scratch));
    return HX_OK;
}

static hx_status update_all(updater *u)
{
    workers *team = u->front->matrix->tree.team;
    u->early =
        u->shared.view > u->own.count ? (int64_t)(EARLY_SHARE * (double)u->front->held_count) : 0;
    const hx_status status = workers_run(team, u->early, update_pair, u);
    HX_TRY(hx_plan_end(u->shared.plan));
    HX_TRY(status);
    u->after_arrival = true;
    return workers_run(team, u->front->held_count, update_pair, u);
}

hx_status update_front(front *f, int color, coupling_blocks *couplings, hx_arena *scratch)
{
    const cluster_tree *tree = &f->matrix->tree;
    updater u = {
        .front = f, .color = color, .couplings = couplings, .own = tree_owned(tree, f->level)};
    hx_status status = begin_sharing(&u, scratch);
    if (status == HX_OK)
        status = hx_agree(tree->context, update_all(&u));
    level_buffer_destroy(&u.shared);
    hx_arena_release(&f->until[color]);
    return status;
}
