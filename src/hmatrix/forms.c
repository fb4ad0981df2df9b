/* With M = G G^H, the form is |y|^2 for y = G^-1 k, which is the forward sweep.
 *
 * A batch sweeps only the cells that it *visits*: those that it reaches, those that a neighbor
 * passes terms to, and their ancestors. Every other cell holds the kernel's plain entries, which
 * its interpolation has been seen to meet, so its y is negligible and its skeleton keeps them.
 *
 * The factorization's cells travel to the batches, since all batches need the few at the top. */
#include "hmatrix/forms.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "hmatrix/loans.h"
#include "hmatrix/zones.h"

/* Batches go through the levels in waves, each borrowing anew. This bounds a wave's values in the
 * leaves that it reaches, and so its memory. */
enum { WAVE_BYTES_A_THREAD = 8 << 20 };

/* Of the negligible norm: what a probe may show, since it stands for other targets too. */
static const double PROBE_SHARE = 0.3;

enum { POINTS, ORDER, INTERPOLATION, PIVOT, MULTIPLIERS };

typedef struct {
    int cell;
    block x; /* its active unknowns; once it is eliminated, the skeleton first */
    /* Whether x includes the kernel's entries, and not only terms, in each child's skeleton. */
    bool has_entries[2];
} visit;

/* A batch's visits at one level, by ascending cell. */
typedef struct {
    int count, capacity;
    visit *items;
} itinerary;

typedef struct {
    const factorization *factor;
    const target_set *targets;
    double negligible;
    double *forms;
    block traces;
    level_loans loans[MOST_LEVELS];

    hx_range wave;
    itinerary *itineraries; /* for each of its batches */
    int level, color;
    hx_arena *memory; /* of the level */
} sweep;

/* One batch at the present level. */
typedef struct {
    const sweep *sweep;
    const kernel_matrix *matrix;
    point_set rows;
    double *forms;
    block traces;
    itinerary *visits;
} walker;

static walker walker_of(const sweep *s, int64_t index)
{
    const cluster_tree *tree = &s->targets->tree;
    const int batch = (int)(s->wave.first + index);
    const hx_range slots = tree_slots(tree, batch);
    return (walker){s,
                    s->factor->matrix,
                    tree_cell_points(tree, batch),
                    s->forms + slots.first,
                    block_cols(s->traces, (int)slots.first, (int)slots.count),
                    &s->itineraries[index]};
}

/* The place of the first visit to this cell or a later one. */
static int place_of(const itinerary *visits, int cell)
{
    int low = 0;
    for (int high = visits->count; low < high;) {
        const int middle = (low + high) / 2;
        if (visits->items[middle].cell < cell)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Finds the visit, or adds one with this many zeros. It stays in place until the next is added. */
static hx_status find_visit(const walker *w, int cell, int count, visit **found)
{
    itinerary *v = w->visits;
    hx_arena *memory = w->sweep->memory;
    const int place = place_of(v, cell);
    if (place == v->count || v->items[place].cell != cell) {
        const block x = block_new(memory, w->matrix->type, w->rows.count, count);
        visit *items = v->items;
        if (v->count == v->capacity) {
            v->capacity = 2 * v->capacity + 32;
            items = hx_arena_take(memory, v->capacity, sizeof *items);
        }
        HX_TRY(hx_arena_status(memory));
        if (v->items && items != v->items)
            memcpy(items, v->items, (size_t)v->count * sizeof *items);
        memmove(items + place + 1, items + place, (size_t)(v->count++ - place) * sizeof *items);
        block_zero(x);
        items[place] = (visit){.cell = cell, .x = x};
        v->items = items;
    }
    *found = &v->items[place];
    return HX_OK;
}

/* Moves up to the present level: to the parents of the cells visited, and the cells in reach. */
static hx_status start_level(void *data, int64_t index, hx_arena *scratch)
{
    const sweep *s = data;
    const walker w = walker_of(s, index);
    const int *ranks = s->factor->ranks;
    const int batch = (int)(s->wave.first + index);
    const itinerary below = *w.visits;
    *w.visits = (itinerary){0};
    visit *v = NULL;
    for (int i = 0; i < below.count; i++) {
        const visit *child = &below.items[i];
        const int parent = cell_parent(child->cell);
        const int side = cell_side(child->cell);
        HX_TRY(find_visit(&w, parent, cell_size(&w.matrix->tree, ranks, parent), &v));
        block_copy(block_cols(v->x, side ? ranks[child->cell - 1] : 0, ranks[child->cell]),
                   child->x);
        v->has_entries[side] = child->has_entries[0];
    }
    cell_list around;
    HX_TRY(targets_surroundings(s->targets, batch, s->level, &around, scratch));
    for (const int *cell = around.cells; cell < around.cells + around.count; cell++)
        if (targets_reach(s->targets, batch, *cell))
            HX_TRY(find_visit(&w, *cell, cell_size(&w.matrix->tree, ranks, *cell), &v));
    return HX_OK;
}

static hx_status add_entries(const walker *w, visit *v, point_set points, hx_arena *scratch)
{
    const bool is_leaf = w->sweep->level == w->matrix->tree.depth;
    const int middle = is_leaf ? 0 : w->sweep->factor->ranks[cell_child(v->cell, 0)];
    const int first = v->has_entries[0] ? middle : 0;
    const int count = (v->has_entries[1] ? middle : points.count) - first;
    block entries;
    HX_TRY(matrix_block(w->matrix, 0, w->rows, point_set_slice(points, first, count), v->x.type,
                        &entries, scratch));
    block_add(block_cols(v->x, first, count), entries);
    v->has_entries[0] = v->has_entries[1] = true;
    return HX_OK;
}

/* x(K) -= V y */
static hx_status pass_terms(const walker *w, int cell, block y, struct loan_part multipliers)
{
    const int rows = (int)(multipliers.bytes / y.cols / (int64_t)y.type->size);
    const block v = block_at(y.type, multipliers.data, rows, y.cols);
    const cell_list near = w->matrix->neighbors.near.lists[cell];
    for (int i = 0, first = 0; i < near.count; i++) {
        const int count = count_at(w->sweep->factor, cell, near.cells[i]);
        visit *other = NULL;
        HX_TRY(find_visit(w, near.cells[i], count, &other));
        block_multiply(block_cols(other->x, 0, count), 1, -1, OP_PLAIN, y, OP_ADJOINT,
                       block_rows(v, first, count));
        first += count;
    }
    return HX_OK;
}

void forms_tracers(point_set points, block tracers)
{
    block_zero(tracers);
    for (int j = 0; j < points.count; j++) {
        const uint64_t seed =
            hx_hash(hx_hash((uint64_t)points.index[j]) + (uint64_t)points.component[j]);
        for (int i = 0; i < tracers.rows; i++)
            *(double *)block_rows(block_cols(tracers, j, 1), i, 1).data =
                sqrt(3) * hx_noise(seed + (uint64_t)i);
    }
}

static hx_status add_traces(const walker *w, point_set points, const interpolation *id, block y,
                            hx_arena *scratch)
{
    const block all = block_new(scratch, y.type, w->traces.rows, points.count);
    const block tracers = block_new(scratch, y.type, all.rows, y.cols);
    HX_TRY(hx_arena_status(scratch));
    forms_tracers(points, all);
    block_take(tracers, OP_PLAIN, all, NULL, interpolation_redundant(id));
    block_multiply(w->traces, 1, 1, OP_PLAIN, tracers, OP_ADJOINT, y);
    return HX_OK;
}

static hx_status sweep_cell(const walker *w, visit *v, hx_arena *scratch)
{
    const sweep *s = w->sweep;
    const struct loan_part *parts = loan_of(&s->loans[s->level], v->cell)->parts;
    const block x = v->x;
    const int rank = s->factor->ranks[v->cell];
    const int rest = x.cols - rank;
    const elimination e = {
        .id = {parts[ORDER].data, block_at(x.type, parts[INTERPOLATION].data, rank, rest)},
        .pivot = block_at(x.type, parts[PIVOT].data, rest, rest)};
    double complex *squares = NULL;
    const point_set points = point_set_at(parts[POINTS].data, x.cols, w->rows.payload_size);
    HX_TRY(add_entries(w, v, points, scratch));
    HX_TRY(forward_squares(&e, x, &squares, scratch));
    HX_TRY(add_traces(w, points, &e.id, block_cols(x, rank, rest), scratch));
    bool matters = false;
    for (int i = 0; i < x.rows; i++) {
        w->forms[i] += creal(squares[i]);
        matters |= creal(squares[i]) > s->negligible * s->negligible;
    }
    return matters ? pass_terms(w, v->cell, block_cols(x, rank, rest), parts[MULTIPLIERS]) : HX_OK;
}

static bool is_due(const sweep *s, const visit *v)
{
    return s->factor->matrix->neighbors.color[v->cell] == s->color;
}

static hx_status sweep_batch(void *data, int64_t index, hx_arena *scratch)
{
    const walker w = walker_of(data, index);
    for (int place = 0; place < w.visits->count; place++) {
        const int cell = w.visits->items[place].cell;
        if (!is_due(data, &w.visits->items[place]))
            continue;
        HX_TRY(sweep_cell(&w, &w.visits->items[place], scratch));
        hx_arena_rewind(scratch, 0);
        place = place_of(w.visits, cell);
    }
    return HX_OK;
}

static hx_status run(sweep *s, task function)
{
    const cluster_tree *tree = s->targets->sources;
    return hx_agree(tree->context, workers_run(tree->team, s->wave.count, function, s));
}

static hx_status sweep_level(sweep *s, hx_arena *scratch)
{
    const level_loans *loans = &s->loans[s->level];
    HX_TRY(run(s, start_level));
    for (s->color = 0; s->color < s->factor->matrix->neighbors.color_count[s->level]; s->color++) {
        const int64_t mark = scratch->bytes;
        for (const itinerary *v = s->itineraries; v < s->itineraries + s->wave.count; v++)
            for (int i = 0; i < v->count; i++)
                if (is_due(s, &v->items[i]))
                    loan_of(loans, v->items[i].cell)->is_wanted = true;
        HX_TRY(loans_borrow(loans, scratch));
        HX_TRY(run(s, sweep_batch));
        hx_arena_rewind(scratch, mark);
    }
    return HX_OK;
}

static hx_status sweep_wave(sweep *s, hx_arena *scratch)
{
    const cluster_tree *tree = s->targets->sources;
    hx_arena arenas[2] = {workers_arena(tree->team), workers_arena(tree->team)};
    for (int64_t i = 0; i < s->wave.count; i++)
        s->itineraries[i] = (itinerary){0};
    hx_status status = HX_OK;
    for (s->level = tree->depth; status == HX_OK && s->level >= 0; s->level--) {
        s->memory = &arenas[s->level % 2];
        hx_arena_release(s->memory);
        status = sweep_level(s, scratch);
    }
    s->memory = NULL;
    hx_arena_release(&arenas[0]);
    hx_arena_release(&arenas[1]);
    return status;
}

/* Takes the next batches before `end`. Which go together changes no bit of their forms. */
static hx_status next_wave(sweep *s, int64_t end, hx_arena *scratch)
{
    const cluster_tree *tree = s->targets->sources;
    const int64_t mark = scratch->bytes;
    const int leaf_size = cell_size(tree, NULL, level_first(tree->depth));
    s->wave = (hx_range){s->wave.first + s->wave.count, 0};
    for (int64_t bytes = 0; s->wave.first + s->wave.count < end &&
                            bytes < (int64_t)WAVE_BYTES_A_THREAD * tree->team->threads;) {
        const int batch = (int)(s->wave.first + s->wave.count++);
        const int width = (int)tree_slots(&s->targets->tree, batch).count;
        cell_list around;
        HX_TRY(targets_surroundings(s->targets, batch, tree->depth, &around, scratch));
        bytes += (around.count + 1) *
                 block_bytes(block_at(s->factor->matrix->type, NULL, width, leaf_size));
        hx_arena_rewind(scratch, mark);
    }
    return HX_OK;
}

static hx_status offer_cells(sweep *s, const point_set *points, hx_arena *scratch)
{
    const cluster_tree *tree = s->targets->sources;
    for (int level = 0; level <= tree->depth; level++) {
        HX_TRY(loans_create(&s->loans[level], tree, level, scratch));
        const hx_range own = tree_owned(tree, level);
        for (int cell = (int)own.first; cell < own.first + own.count; cell++) {
            const elimination *e = &s->factor->cells[cell];
            struct loan_part *parts = loan_of(&s->loans[level], cell)->parts;
            parts[POINTS] = loan_points(points[cell]);
            parts[ORDER] =
                (struct loan_part){e->id.order, points[cell].count * (int64_t)sizeof(int)};
            parts[INTERPOLATION] = loan_block(e->id.t);
            parts[PIVOT] = loan_block(e->pivot);
            parts[MULTIPLIERS] = loan_block(e->multipliers[0]);
        }
    }
    return HX_OK;
}

static hx_status sweep_all(sweep *s, target_set *t, hx_arena *scratch)
{
    hx_context *context = t->tree.context;
    const hx_range own = tree_owned(&t->tree, t->tree.depth);
    point_set *points = hx_arena_take(scratch, tree_cells(t->sources), sizeof *points);
    s->itineraries = hx_arena_take(scratch, own.count, sizeof *s->itineraries);
    HX_TRY(hx_agree(context, hx_arena_status(scratch)));
    HX_TRY(zones_find(s->factor, t, PROBE_SHARE * s->negligible, points));
    HX_TRY(offer_cells(s, points, scratch));
    s->wave.first = own.first;
    for (int64_t left = 1; left > 0;) {
        HX_TRY(hx_agree(context, next_wave(s, own.first + own.count, scratch)));
        HX_TRY(sweep_wave(s, scratch));
        left = own.first + own.count - s->wave.first - s->wave.count;
        HX_TRY(hx_allreduce(context, HX_INT64, HX_SUM, 1, &left));
        matrix_report(s->factor->matrix, "forms", 1 - (double)left / level_size(t->tree.depth));
    }
    return HX_OK;
}

hx_status forms_compute(const factorization *f, target_set *t, double negligible, double *forms,
                        block traces)
{
    block_zero(traces);
    for (int i = 0; i < t->tree.points.count; i++)
        forms[i] = 0;
    sweep s = {
        .factor = f, .targets = t, .negligible = negligible, .forms = forms, .traces = traces};
    hx_arena scratch = workers_arena(t->tree.team);
    const hx_status status = sweep_all(&s, t, &scratch);
    t->zones = NULL;
    hx_arena_release(&scratch);
    return status;
}
