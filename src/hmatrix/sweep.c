/* In the notation of eliminate.h, a cell's steps are
 *
 *     forward    y = x(R) - T* x(S);   x(K) -= V y
 *     backward   x(R) = X^-1 y - V* x(K), with the other side's V;   x(S) -= T x(R)
 *
 * A positive definite pivot divides by L before V is applied, and by L^H after. The code has the
 * mirrors of these formulas, since vectors are rows. */
#include "hmatrix/sweep.h"

/* One direction at one level. */
typedef struct {
    sweeper *sweeper;
    const kernel_matrix *matrix;
    sweep_level *level;
    int side;
} pass;

static const cluster_tree *tree_of(const sweeper *s)
{
    return &s->factor->matrix->tree;
}

/* Planning */

static const elimination *elimination_at(const sweeper *s, int cell)
{
    return elimination_of(&s->factor->cells, cell);
}

/* Of the level's two buffers. */
static hx_status write_orders(sweeper *s, int level, buffer_order orders[2], hx_arena *scratch)
{
    const neighbors *n = s->factor->matrix->neighbors;
    const hx_range own = tree_owned(tree_of(s), level);
    int64_t edges = 0;
    for (int i = 0; i < own.count; i++)
        edges += near_cells(n, (int)own.first + i).count;
    int64_t *sizes = hx_arena_take(scratch, own.count, sizeof *sizes);
    int64_t *ranks = hx_arena_take(scratch, own.count, sizeof *ranks);
    int64_t *terms = hx_arena_take(scratch, edges, sizeof *terms);
    const hx_type type = s->factor->accuracy.type->wire;
    orders[0] = (buffer_order){&s->levels[level].x, level, type, sizes, terms};
    orders[1] = (buffer_order){&s->levels[level].skeletons, level, type, ranks, NULL};
    HX_TRY(hx_arena_status(scratch));
    for (int64_t i = 0, edge = 0; i < own.count; i++) {
        const elimination *e = elimination_at(s, (int)(own.first + i));
        sizes[i] = (int64_t)s->width * (e->id.t.rows + e->id.t.cols);
        ranks[i] = (int64_t)s->width * e->id.t.rows;
        for (int slot = 0; slot < near_cells(n, (int)(own.first + i)).count; slot++)
            terms[edge++] =
                e->id.t.cols == 0 ? 0 : (int64_t)s->width * (e->starts[slot + 1] - e->starts[slot]);
    }
    return HX_OK;
}

/* Gives each cell of the selected color its place in `room`, unless NULL. Returns the bytes. */
static int64_t place_terms(const sweeper *s, const sweep_level *l, const char *room)
{
    int64_t bytes = 0;
    for (int i = 0; i < l->cells.count; i++) {
        const block v = elimination_at(s, l->cells.own[i])->multipliers[0];
        if (room)
            l->terms[l->cells.own[i] - l->x.own.first] = room + bytes;
        bytes += block_bytes(block_at(v.type, NULL, s->width, v.cols > 0 ? v.rows : 0));
    }
    return bytes;
}

static hx_status plan_levels(sweeper *s, hx_arena *scratch)
{
    neighbors *n = s->factor->matrix->neighbors;
    const int levels = tree_of(s)->depth + 1;
    buffer_order orders[2 * MOST_LEVELS] = {0};
    hx_status status = HX_OK;
    for (int level = 0; level < levels; level++)
        status = write_orders(s, level, orders + 2 * (int64_t)level, scratch);
    HX_TRY(level_buffers_create(tree_of(s), status, &n->near, 2 * levels, orders, &s->memory));
    int64_t bytes = 0;
    for (int level = 0; level < levels; level++) {
        sweep_level *l = &s->levels[level];
        l->terms = hx_arena_take(&s->memory, l->x.own.count, sizeof *l->terms);
        if (color_class_create(&l->cells, &l->x, &s->memory) != HX_OK)
            break;
        for (int color = 0; color < n->color_count[level]; color++) {
            color_class_select(&s->levels[level].cells, n, color);
            bytes = hx_max(bytes, place_terms(s, &s->levels[level], NULL));
        }
    }
    s->terms = hx_arena_take(&s->memory, bytes, 1);
    return hx_agree(tree_of(s)->context, hx_arena_status(&s->memory));
}

static hx_status prepare(sweeper *s, const factorization *f, int width)
{
    if (s->width == width)
        return HX_OK;
    sweeper_destroy(s);
    *s = (sweeper){.factor = f, .width = width, .memory = workers_arena(f->matrix->tree.team)};
    hx_arena scratch = workers_arena(f->matrix->tree.team);
    const hx_status status = plan_levels(s, &scratch);
    hx_arena_release(&scratch);
    if (status != HX_OK)
        sweeper_destroy(s);
    return status;
}

void sweeper_destroy(sweeper *s)
{
    for (int level = 0; level < MOST_LEVELS; level++) {
        level_buffer_destroy(&s->levels[level].x);
        level_buffer_destroy(&s->levels[level].skeletons);
    }
    hx_arena_release(&s->memory);
    s->width = 0;
}

/* One cell */

static block vectors(const sweeper *s, const level_buffer *b, int cell)
{
    return level_buffer_vectors(b, s->factor->accuracy.type, s->width, cell);
}

/* A cell's elimination, and its part of the vectors. */
typedef struct {
    int cell;
    const elimination *e;
    block x, skeleton, redundant;
} site;

static site site_of(const pass *p, int64_t index)
{
    const int cell = p->level->cells.own[index];
    const elimination *e = elimination_at(p->sweeper, cell);
    const block x = vectors(p->sweeper, &p->level->x, cell);
    return (site){cell, e, x, block_cols(x, 0, e->id.t.rows),
                  block_cols(x, e->id.t.rows, e->id.t.cols)};
}

static void give_terms(const pass *p, const site *s, double sign)
{
    const block v = s->e->multipliers[p->side];
    void *terms = (void *)p->level->terms[s->cell - p->level->x.own.first];
    if (v.cols > 0)
        block_multiply(block_at(v.type, terms, s->x.rows, v.rows), 0, sign, OP_PLAIN, s->redundant,
                       p->matrix->mirror, v);
}

static hx_status sort_cell(void *data, int64_t index, hx_arena *scratch)
{
    const site s = site_of(data, index);
    return interpolation_sort(&s.e->id, s.x, scratch);
}

/* y = x(R) - T* x(S) is a small difference where x is smooth, so it is taken in double precision.
 */
static hx_status subtract_skeleton(block x, block t, hx_arena *scratch)
{
    block wide;
    HX_TRY(block_as(x.type->wide, x, &wide, scratch));
    HX_TRY(block_as(x.type->wide, t, &t, scratch));
    const block y = block_cols(wide, t.rows, t.cols);
    block_multiply(y, 1, -1, OP_PLAIN, block_cols(wide, 0, t.rows), OP_PLAIN, t);
    block_convert(block_cols(x, t.rows, t.cols), y);
    return HX_OK;
}

hx_status sweep_within(const elimination *e, bool is_definite, block x, hx_arena *scratch)
{
    const block y = block_cols(x, e->id.t.rows, e->id.t.cols);
    HX_TRY(interpolation_sort(&e->id, x, scratch));
    HX_TRY(subtract_skeleton(x, e->id.t, scratch));
    if (is_definite)
        block_divide(y, OP_ADJOINT, TRIANGLE_LOWER, e->pivot);
    return HX_OK;
}

static hx_status forward(void *data, int64_t index, hx_arena *scratch)
{
    const pass *p = data;
    const site s = site_of(p, index);
    HX_TRY(sweep_within(s.e, matrix_is_definite(p->matrix), s.x, scratch));
    give_terms(p, &s, -1);
    return HX_OK;
}

/* x(R) += sign V* x(K) */
static hx_status take_terms(const pass *p, const site *s, double sign, hx_arena *scratch)
{
    const block v = s->e->multipliers[other_side(p->matrix, p->side)];
    const cell_list near = near_cells(p->matrix->neighbors, s->cell);
    const block kept = block_new(scratch, v.type, s->x.rows, v.rows);
    HX_TRY(hx_arena_status(scratch));
    for (int i = 0; v.cols > 0 && i < near.count; i++)
        block_copy(block_cols(kept, s->e->starts[i], s->e->starts[i + 1] - s->e->starts[i]),
                   vectors(p->sweeper, &p->level->x, near.cells[i]));
    block_multiply(s->redundant, 1, sign, OP_PLAIN, kept, OP_PLAIN, v);
    return HX_OK;
}

static hx_status backward(void *data, int64_t index, hx_arena *scratch)
{
    const pass *p = data;
    const site s = site_of(p, index);
    if (!matrix_is_definite(p->matrix))
        block_lu_divide(s.redundant, p->side ? OP_PLAIN : OP_TRANSPOSE, s.e->pivot, s.e->exchanges);
    HX_TRY(take_terms(p, &s, -1, scratch));
    if (matrix_is_definite(p->matrix))
        block_divide(s.redundant, OP_PLAIN, TRIANGLE_LOWER, s.e->pivot);
    block_multiply(s.skeleton, 1, -1, OP_PLAIN, s.redundant, p->matrix->mirror, s.e->id.t);
    return interpolation_unsort(&s.e->id, s.x, scratch);
}

static hx_status undo_backward(void *data, int64_t index, hx_arena *scratch)
{
    const pass *p = data;
    const site s = site_of(p, index);
    HX_TRY(interpolation_sort(&s.e->id, s.x, scratch));
    block_multiply(s.skeleton, 1, 1, OP_PLAIN, s.redundant, p->matrix->mirror, s.e->id.t);
    if (matrix_is_definite(p->matrix))
        block_multiply_triangle(s.redundant, OP_PLAIN, TRIANGLE_LOWER, s.e->pivot);
    HX_TRY(take_terms(p, &s, 1, scratch));
    if (!matrix_is_definite(p->matrix))
        block_lu_multiply(s.redundant, p->side ? OP_PLAIN : OP_TRANSPOSE, s.e->pivot,
                          s.e->exchanges);
    return HX_OK;
}

/* G undoes the forward steps, last first: x(K) += V y, and then x(R) = L y + T^H x(S). */
static hx_status undo_terms(void *data, int64_t index, hx_arena *scratch)
{
    (void)scratch;
    const site s = site_of(data, index);
    give_terms(data, &s, 1);
    return HX_OK;
}

static hx_status undo_forward(void *data, int64_t index, hx_arena *scratch)
{
    const pass *p = data;
    const site s = site_of(p, index);
    if (matrix_is_definite(p->matrix))
        block_multiply_triangle(s.redundant, OP_ADJOINT, TRIANGLE_LOWER, s.e->pivot);
    block_multiply(s.redundant, 1, 1, OP_PLAIN, s.skeleton, OP_PLAIN, s.e->id.t);
    return interpolation_unsort(&s.e->id, s.x, scratch);
}

/* One color. A rank that fails keeps in step with the others, and the sweep's end tells them. */

static void run(pass *p, task function)
{
    sweeper *s = p->sweeper;
    if (s->status == HX_OK)
        s->status = workers_run(p->matrix->tree.team, p->level->cells.count, function, p);
}

static hx_status run_and_reduce(pass *p, task function)
{
    const sweep_level *l = p->level;
    place_terms(p->sweeper, l, p->sweeper->terms);
    run(p, function);
    HX_TRY(hx_plan_ordered_reduce_begin(l->x.plan, l->cells.subset, l->terms, l->x.data));
    return hx_plan_end(l->x.plan);
}

static hx_status forward_color(pass *p)
{
    return run_and_reduce(p, forward);
}

/* For steps that read their neighbors' values, from one color to the other. */
static hx_status run_and_broadcast(pass *p, task function, int first, int last)
{
    const sweep_level *l = p->level;
    if (l->cells.color == first)
        HX_TRY(level_buffer_broadcast(&l->x, NULL));
    run(p, function);
    return l->cells.color != last ? level_buffer_broadcast(&l->x, l->cells.subset) : HX_OK;
}

static int last_color(const pass *p)
{
    return p->matrix->neighbors->color_count[p->level - p->sweeper->levels] - 1;
}

static hx_status backward_color(pass *p)
{
    return run_and_broadcast(p, backward, last_color(p), 0);
}

static hx_status undo_backward_color(pass *p)
{
    return run_and_broadcast(p, undo_backward, 0, last_color(p));
}

static hx_status sort_color(pass *p)
{
    run(p, sort_cell);
    return HX_OK;
}

static hx_status undo_color(pass *p)
{
    HX_TRY(run_and_reduce(p, undo_terms));
    run(p, undo_forward);
    return HX_OK;
}

/* All levels */

typedef hx_status color_step(pass *p);

static hx_status go_up(pass p, int level, color_step *step)
{
    const sweep_level *l = p.level = &p.sweeper->levels[level];
    for (int color = 0; color < p.matrix->neighbors->color_count[level]; color++) {
        color_class_select(&p.level->cells, p.matrix->neighbors, color);
        HX_TRY(step(&p));
    }
    for (int cell = (int)l->x.own.first; cell < l->x.own.first + l->x.own.count; cell++)
        block_copy(vectors(p.sweeper, &l->skeletons, cell), vectors(p.sweeper, &l->x, cell));
    return level > 0 ? level_buffer_gather(&l->skeletons, l[-1].x.data) : HX_OK;
}

static hx_status go_down(pass p, int level, color_step *step)
{
    const sweep_level *l = p.level = &p.sweeper->levels[level];
    if (level > 0)
        HX_TRY(level_buffer_scatter(&l->skeletons, l[-1].x.data));
    for (int cell = (int)l->x.own.first; cell < l->x.own.first + l->x.own.count; cell++) {
        const block skeleton = vectors(p.sweeper, &l->skeletons, cell);
        block_copy(block_cols(vectors(p.sweeper, &l->x, cell), 0, skeleton.cols), skeleton);
    }
    for (int color = p.matrix->neighbors->color_count[level] - 1; color >= 0; color--) {
        color_class_select(&p.level->cells, p.matrix->neighbors, color);
        HX_TRY(step(&p));
    }
    return HX_OK;
}

static hx_status sweep(sweeper *s, const factorization *f, int side, color_step *up,
                       color_step *down, block in, block out)
{
    HX_TRY(prepare(s, f, in.rows));
    const int depth = tree_of(s)->depth;
    const pass p = {.sweeper = s, .matrix = f->matrix, .side = side};
    const block x = block_at(f->accuracy.type, s->levels[depth].x.data, in.rows, in.cols);
    s->status = HX_OK;
    block_convert(x, in);
    for (int level = depth; level >= 0; level--)
        HX_TRY(go_up(p, level, up));
    for (int level = 0; level <= depth; level++)
        HX_TRY(go_down(p, level, down));
    block_convert(out, x);
    return hx_agree(tree_of(s)->context, s->status);
}

hx_status sweep_solve(sweeper *s, const factorization *f, int side, block b, block x)
{
    return sweep(s, f, side, forward_color, backward_color, b, x);
}

hx_status sweep_root(sweeper *s, const factorization *f, block z, block y)
{
    return sweep(s, f, 0, sort_color, undo_color, z, y);
}

hx_status sweep_multiply(sweeper *s, const factorization *f, int side, block x, block y)
{
    return sweep(s, f, side, undo_backward_color, undo_color, x, y);
}

hx_status sweep_back(sweeper *s, const factorization *f, block z, block x)
{
    return sweep(s, f, 0, sort_color, backward_color, z, x);
}
