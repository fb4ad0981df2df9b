#include "hmatrix/coupling.h"

#include "hmatrix/pair.h"

static int panel_rows(const coupling *c, int cell)
{
    const cell_list others = relation_list(c->homes, cell);
    int rows = 0;
    for (int i = 0; i < others.count; i++)
        rows += active_count(c->active, others.cells[i]);
    return rows;
}

static int64_t panel_bytes(const coupling *c, int cell)
{
    return pair_bytes(c->matrix, c->type, panel_rows(c, cell), active_count(c->active, cell));
}

int64_t coupling_bytes(const coupling *c)
{
    const hx_range own = c->active->records.own;
    int64_t bytes = 0;
    for (int i = 0; i < own.count; i++)
        bytes += panel_bytes(c, (int)own.first + i);
    return bytes;
}

/* A cell's block with itself acts twice, so it is kept halved. */
static hx_status evaluate_panels(const coupling *c, int cell, void **panels, hx_arena *arena,
                                 hx_arena *scratch)
{
    const cell_list others = relation_list(c->homes, cell);
    const point_set cols = active_points(c->active, cell);
    *panels = hx_arena_take(arena, panel_bytes(c, cell), 1);
    const point_set rows = point_set_new(scratch, panel_rows(c, cell), cols.payload_size);
    HX_TRY(hx_arena_status(arena));
    HX_TRY(hx_arena_status(scratch));
    for (int i = 0, first = 0; i < others.count; i++) {
        const point_set part = active_points(c->active, others.cells[i]);
        point_set_take(point_set_slice(rows, first, part.count), part, NULL);
        for (int r = 0; others.cells[i] == cell && r < part.count; r++)
            rows.scale[first + r] /= 2;
        first += part.count;
    }
    for (int side = 0; side < c->matrix->sides; side++)
        HX_TRY(matrix_evaluate(c->matrix, side, rows, cols,
                               pair_side(c->type, *panels, side, rows.count, cols.count), scratch));
    return HX_OK;
}

static hx_status store_cell(void *data, int64_t index, hx_arena *scratch)
{
    coupling *c = data;
    return evaluate_panels(c, (int)(c->active->records.own.first + index), &c->panels[index],
                           &c->memory, scratch);
}

hx_status coupling_store(coupling *c)
{
    const int64_t count = c->active->records.own.count;
    c->panels = hx_arena_take(&c->memory, count, sizeof *c->panels);
    HX_TRY(hx_arena_status(&c->memory));
    return workers_run(c->matrix->tree.team, count, store_cell, c);
}

static hx_status write_order(coupling *c, int width, buffer_order *order, hx_arena *arena)
{
    const hx_range own = c->active->records.own;
    int64_t edges = 0;
    for (int i = 0; i < own.count; i++)
        edges += relation_list(c->homes, (int)own.first + i).count;
    int64_t *lengths = hx_arena_take(arena, own.count, sizeof *lengths);
    int64_t *term_lengths = hx_arena_take(arena, edges, sizeof *term_lengths);
    c->terms = hx_arena_take(arena, own.count, sizeof *c->terms);
    *order = (buffer_order){&c->x, c->active->level, c->type->wire, lengths, term_lengths};
    HX_TRY(hx_arena_status(arena));
    for (int64_t i = 0, edge = 0; i < own.count; i++) {
        const int cell = (int)(own.first + i);
        const cell_list others = relation_list(c->homes, cell);
        lengths[i] = (int64_t)width * active_count(c->active, cell);
        for (int n = 0; n < others.count; n++)
            term_lengths[edge++] = (int64_t)width * active_count(c->active, others.cells[n]);
        c->terms[i] = block_new(arena, c->type, width, panel_rows(c, cell)).data;
    }
    return hx_arena_status(arena);
}

hx_status couplings_prepare(int count, coupling *couplings, int width)
{
    if (couplings->width == width)
        return HX_OK;
    const cluster_tree *tree = &couplings->matrix->tree;
    hx_arena *arena = &couplings->workspace;
    buffer_order orders[MOST_LEVELS];
    hx_status status = HX_OK;
    hx_arena_release(arena);
    for (int i = 0; i < count; i++) {
        couplings[i].width = 0;
        level_buffer_destroy(&couplings[i].x);
        status = write_order(&couplings[i], width, &orders[i], arena);
    }
    HX_TRY(level_buffers_create(tree, status, couplings->homes, count, orders, arena));
    for (coupling *c = couplings; c < couplings + count; c++) {
        c->y = c->x;
        c->y.data = hx_arena_take(arena, c->x.offsets[c->x.view], c->type->size);
    }
    HX_TRY(hx_agree(tree->context, hx_arena_status(arena)));
    for (int i = 0; i < count; i++)
        couplings[i].width = width;
    return HX_OK;
}

typedef struct {
    const coupling *coupling;
    int side;
} application;

static hx_status multiply_cell(void *data, int64_t index, hx_arena *scratch)
{
    const application *p = data;
    const coupling *c = p->coupling;
    const int cell = (int)(c->x.own.first + index);
    const cell_list others = relation_list(c->homes, cell);
    const block x = level_buffer_vectors(&c->x, c->type, c->width, cell);
    const block around = block_new(scratch, c->type, c->width, panel_rows(c, cell));
    HX_TRY(hx_arena_status(scratch));
    void *panels = c->panels ? c->panels[index] : NULL;
    if (!panels)
        HX_TRY(evaluate_panels(c, cell, &panels, scratch, scratch));
    for (int i = 0, first = 0; i < others.count; i++) {
        const block part = level_buffer_vectors(&c->x, c->type, c->width, others.cells[i]);
        block_copy(block_cols(around, first, part.cols), part);
        first += part.cols;
    }
    block_multiply_pair(
        level_buffer_vectors(&c->y, c->type, c->width, cell), around,
        pair_side(c->type, panels, other_side(c->matrix, p->side), around.cols, x.cols),
        block_at(c->type, c->terms[index], c->width, around.cols), x, c->matrix->mirror,
        pair_side(c->type, panels, p->side, around.cols, x.cols));
    return HX_OK;
}

hx_status coupling_apply(coupling *c, int side, hx_status *local)
{
    HX_TRY(level_buffer_broadcast(&c->x, NULL));
    if (*local == HX_OK)
        *local = workers_run(c->matrix->tree.team, c->x.own.count, multiply_cell,
                             &(application){c, side});
    HX_TRY(hx_plan_ordered_reduce_begin(c->x.plan, NULL, (const void *const *)c->terms, c->y.data));
    return hx_plan_end(c->x.plan);
}

void coupling_destroy(coupling *c)
{
    level_buffer_destroy(&c->x);
    hx_arena_release(&c->workspace);
    hx_arena_release(&c->memory);
}
