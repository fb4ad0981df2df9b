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

enum { POINTS, ORDER, INTERPOLATION, PIVOT, MULTIPLIERS, NEAR_CELLS, STARTS };

/* What a rank must know of a cell before it borrows it. */
typedef struct {
    int size, rank, color;
} outline;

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
    cell_table points, outlines;
    hx_arena outline_memory;

    hx_range wave;
    itinerary *itineraries; /* for each of its batches */
    int level, color;
    loan_list loans;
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

static outline outline_of(const sweep *s, int cell)
{
    return *(const outline *)table_at(&s->outlines, cell);
}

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
    const int batch = (int)(s->wave.first + index);
    const itinerary below = *w.visits;
    *w.visits = (itinerary){0};
    visit *v = NULL;
    for (int i = 0; i < below.count; i++) {
        const visit *child = &below.items[i];
        const int parent = cell_parent(child->cell);
        const int side = cell_side(child->cell);
        HX_TRY(find_visit(&w, parent, outline_of(s, parent).size, &v));
        block_copy(block_cols(v->x, side ? outline_of(s, child->cell - 1).rank : 0,
                              outline_of(s, child->cell).rank),
                   child->x);
        v->has_entries[side] = child->has_entries[0];
    }
    cell_list around;
    HX_TRY(targets_surroundings(s->targets, batch, s->level, &around, scratch));
    for (const int *cell = around.cells; cell < around.cells + around.count; cell++)
        if (targets_reach(s->targets, batch, *cell))
            HX_TRY(find_visit(&w, *cell, outline_of(s, *cell).size, &v));
    return HX_OK;
}

static hx_status add_entries(const walker *w, visit *v, point_set points, hx_arena *scratch)
{
    const bool is_leaf = w->sweep->level == w->matrix->tree.depth;
    const int middle = is_leaf ? 0 : outline_of(w->sweep, cell_child(v->cell, 0)).rank;
    const int first = v->has_entries[0] ? middle : 0;
    const int count = (v->has_entries[1] ? middle : points.count) - first;
    block entries;
    HX_TRY(matrix_block(w->matrix, 0, w->rows, point_set_slice(points, first, count), v->x.type,
                        &entries, scratch));
    block_add(block_cols(v->x, first, count), entries);
    v->has_entries[0] = v->has_entries[1] = true;
    return HX_OK;
}

static cell_list loaned_cells(const hx_part *parts)
{
    return (cell_list){(int)(parts[NEAR_CELLS].bytes / (int64_t)sizeof(int)),
                       parts[NEAR_CELLS].data};
}

/* x(K) -= V y */
static hx_status pass_terms(const walker *w, block y, const hx_part *parts)
{
    const cell_list near = loaned_cells(parts);
    const int *starts = parts[STARTS].data;
    const block v = block_at(y.type, parts[MULTIPLIERS].data, starts[near.count], y.cols);
    for (int i = 0; i < near.count; i++) {
        const int count = starts[i + 1] - starts[i];
        visit *other = NULL;
        HX_TRY(find_visit(w, near.cells[i], count, &other));
        block_multiply(block_cols(other->x, 0, count), 1, -1, OP_PLAIN, y, OP_ADJOINT,
                       block_rows(v, starts[i], count));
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
    const hx_part *parts = loan_parts(&s->loans, v->cell);
    const block x = v->x;
    const int rank = outline_of(s, v->cell).rank;
    const int rest = x.cols - rank;
    const elimination e = {
        .id = {parts[ORDER].data, block_at(x.type, parts[INTERPOLATION].data, rank, rest)},
        .pivot = block_at(x.type, parts[PIVOT].data, rest, rest)};
    double complex *squares = NULL;
    const point_set points = loaned_points(parts[POINTS], w->rows.payload_size);
    HX_TRY(add_entries(w, v, points, scratch));
    HX_TRY(forward_squares(&e, x, &squares, scratch));
    HX_TRY(add_traces(w, points, &e.id, block_cols(x, rank, rest), scratch));
    bool matters = false;
    for (int i = 0; i < x.rows; i++) {
        w->forms[i] += creal(squares[i]);
        matters |= creal(squares[i]) > s->negligible * s->negligible;
    }
    return matters ? pass_terms(w, block_cols(x, rank, rest), parts) : HX_OK;
}

static bool is_due(const sweep *s, const visit *v)
{
    return outline_of(s, v->cell).color == s->color;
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

static void lend(const void *data, loan *l)
{
    const sweep *s = data;
    const elimination *e = elimination_of(&s->factor->cells, l->cell);
    const point_set points = *(const point_set *)table_at(&s->points, l->cell);
    const cell_list near = near_cells(s->factor->matrix->neighbors, l->cell);
    const int64_t each = sizeof(int);
    l->parts[POINTS] = loan_points(points);
    l->parts[ORDER] = (hx_part){points.count * each, e->id.order};
    l->parts[INTERPOLATION] = loan_block(e->id.t);
    l->parts[PIVOT] = loan_block(e->pivot);
    l->parts[MULTIPLIERS] = loan_block(e->multipliers[0]);
    l->parts[NEAR_CELLS] = (hx_part){near.count * each, (void *)near.cells};
    l->parts[STARTS] = (hx_part){(near.count + 1) * each, (void *)e->starts};
}

static hx_status fetch_outlines(sweep *s)
{
    return table_fetch(&s->outlines, s->targets->sources, &(bool){false}, &s->outline_memory);
}

/* The cells near those that are due may be visited next. */
static hx_status sweep_color(sweep *s, hx_arena *scratch)
{
    const cluster_tree *tree = s->targets->sources;
    int64_t count = 0;
    for (const itinerary *v = s->itineraries; v < s->itineraries + s->wave.count; v++)
        count += v->count;
    int *cells = hx_arena_take(scratch, count, sizeof *cells);
    HX_TRY(hx_agree(tree->context, hx_arena_status(scratch)));
    count = 0;
    for (const itinerary *v = s->itineraries; v < s->itineraries + s->wave.count; v++)
        for (int i = 0; i < v->count; i++)
            if (is_due(s, &v->items[i]))
                cells[count++] = v->items[i].cell;
    HX_TRY(loans_borrow(&s->loans, tree, count, cells, lend, s, scratch));
    for (const loan *l = s->loans.items; l < s->loans.items + s->loans.count; l++)
        for (int i = 0; i < loaned_cells(l->parts).count; i++)
            table_has_below(&s->outlines, loaned_cells(l->parts).cells[i]);
    HX_TRY(fetch_outlines(s));
    return run(s, sweep_batch);
}

static hx_status sweep_level(sweep *s, hx_arena *scratch)
{
    HX_TRY(run(s, start_level));
    const int64_t mark = scratch->bytes;
    for (s->color = 0; s->color < s->factor->matrix->neighbors->color_count[s->level]; s->color++) {
        const hx_status status = sweep_color(s, scratch);
        loans_return(&s->loans);
        HX_TRY(status);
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
    const int leaf_size = (int)(tree_unknowns(tree) >> tree->depth);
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

static hx_status share_outlines(sweep *s)
{
    const cluster_tree *tree = s->targets->sources;
    HX_TRY(hx_agree(tree->context,
                    table_create(&s->outlines, tree, sizeof(outline), NULL, &s->outline_memory)));
    for (int level = 0; level <= tree->depth; level++) {
        const hx_range own = tree_owned(tree, level);
        for (int cell = (int)own.first; range_has(own, cell); cell++) {
            const block t = elimination_of(&s->factor->cells, cell)->id.t;
            *(outline *)table_at(&s->outlines, cell) =
                (outline){t.rows + t.cols, t.rows, cell_color(s->factor->matrix->neighbors, cell)};
        }
    }
    HX_TRY(table_share_top(&s->outlines, tree));
    targets_want_reached(s->targets, &s->outlines);
    return fetch_outlines(s);
}

static hx_status sweep_all(sweep *s, target_set *t, hx_arena *scratch)
{
    hx_context *context = t->tree.context;
    const hx_range own = tree_owned(&t->tree, t->tree.depth);
    s->itineraries = hx_arena_take(scratch, own.count, sizeof *s->itineraries);
    HX_TRY(
        hx_agree(context, table_create(&s->points, t->sources, sizeof(point_set), NULL, scratch)));
    HX_TRY(zones_find(s->factor, t, PROBE_SHARE * s->negligible, &s->points));
    HX_TRY(share_outlines(s));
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
    sweep s = {.factor = f,
               .targets = t,
               .negligible = negligible,
               .forms = forms,
               .traces = traces,
               .outline_memory = workers_arena(t->tree.team)};
    hx_arena scratch = workers_arena(t->tree.team);
    const hx_status status = sweep_all(&s, t, &scratch);
    t->zones = (cell_table){0};
    hx_arena_release(&s.outline_memory);
    hx_arena_release(&scratch);
    return status;
}
