#include "hmatrix/factor.h"

#include <math.h>
#include <stdlib.h>

#include "geometry/colors.h"
#include "hmatrix/merge.h"
#include "hmatrix/ship.h"
#include "hmatrix/tally.h"
#include "hmatrix/update.h"

/* One color of one level. */
typedef struct {
    factorization *result;
    front *front;
    compressor compressor;
    color_class cells;
    coupling_blocks *couplings; /* for the near graph's view */
    parcels borrowed;
    hx_arena *memory;
} stage;

/* Holders lend their blocks to the owners of the cells that are about to be compressed. */
static hx_status borrow_blocks(stage *s)
{
    const front *f = s->front;
    const cluster_tree *tree = &f->matrix->tree;
    parcels outgoing = {0, hx_arena_take(s->memory, 2 * f->held_count, sizeof(parcel))};
    HX_TRY(hx_agree(tree->context, hx_arena_status(s->memory)));
    for (int64_t i = 0; i < f->held_count; i++) {
        const pair *p = f->held[i];
        const int ends[2] = {p->high, p->low};
        for (int end = 0, served = -1; p->data && end < 2; end++) {
            if (f->matrix->neighbors.color[ends[end]] != s->cells.color)
                continue;
            const int rank = hx_mapping_owner(tree->mapping, ends[end]);
            if (rank != served && rank != hx_context_rank(tree->context))
                outgoing.items[outgoing.count++] =
                    (parcel){p->high, p->low, {rank, front_bytes(f, p), p->data}};
            served = rank;
        }
    }
    HX_TRY(ship(tree->context, outgoing, &s->borrowed, s->memory));
    for (const parcel *p = s->borrowed.items; p < s->borrowed.items + s->borrowed.count; p++)
        front_pair(f, p->high, p->low)->data = p->message.data;
    return HX_OK;
}

static void return_blocks(const stage *s)
{
    for (const parcel *p = s->borrowed.items; p < s->borrowed.items + s->borrowed.count; p++)
        front_pair(s->front, p->high, p->low)->data = NULL;
}

/* Compression sees, in full, each cell that is not near but is close, far, or changed. */
static hx_status compress_and_eliminate(void *data, int64_t index, hx_arena *scratch)
{
    stage *s = data;
    const neighbors *n = &s->front->matrix->neighbors;
    const int cell = s->cells.own[index];
    const cell_list linked = n->linked.lists[cell];
    int *seen = hx_arena_take(scratch, linked.count, sizeof *seen);
    void **stored = hx_arena_take(scratch, linked.count, sizeof *stored);
    HX_TRY(hx_arena_status(scratch));
    int count = 0;
    for (int i = 0; i < linked.count; i++) {
        const int other = seen[count] = linked.cells[i];
        stored[count] = front_pair(s->front, cell, other)->data;
        const bool is_cousin =
            cell > 0 && cell_list_find(n->close.lists[cell_parent(cell)], cell_parent(other)) >= 0;
        count += (stored[count] || is_cousin) && cell_list_find(n->near.lists[cell], other) < 0;
    }
    interpolation id;
    HX_TRY(compress_cell(&s->compressor, cell, (cell_list){count, seen}, stored, &id, scratch));
    return eliminate_cell(s->front, cell, id, &s->result->cells[cell],
                          &s->couplings[cell - s->front->cells.first], &s->result->memory,
                          s->memory, scratch);
}

static hx_status shrink(void *data, int64_t index, hx_arena *scratch)
{
    const stage *s = data;
    const int cell = s->cells.own[index];
    return active_shrink(&s->front->active, cell, &s->result->cells[cell].id, scratch);
}

static hx_status prepare_stage(stage *s, int color)
{
    const front *f = s->front;
    const level_buffer *view = &f->active.records; /* which takes in the near graph's */
    s->couplings = hx_arena_take(s->memory, view->view, sizeof *s->couplings);
    HX_TRY(color_class_create(&s->cells, view, s->memory));
    color_class_select(&s->cells, &f->matrix->neighbors, color);
    return HX_OK;
}

/* All cells of a color are compressed against the state at the color's start. */
static hx_status factor_color(stage *s, int color)
{
    const cluster_tree *tree = &s->front->matrix->tree;
    HX_TRY(hx_agree(tree->context, prepare_stage(s, color)));
    HX_TRY(borrow_blocks(s));
    HX_TRY(compress_all(&s->compressor, s->front->matrix, s->cells.count, compress_and_eliminate, s,
                        &s->result->memory));
    return_blocks(s);
    HX_TRY(hx_agree(tree->context, workers_run(tree->team, s->cells.count, shrink, s)));
    HX_TRY(active_share(&s->front->active, s->cells.subset));
    return update_front(s->front, color, s->couplings, s->memory);
}

static hx_status factor_level(factorization *result, front *f, hx_arena *scratch)
{
    const kernel_matrix *m = f->matrix;
    stage s = {.result = result,
               .front = f,
               .compressor = {.matrix = m, .active = &f->active, .accuracy = result->accuracy},
               .memory = scratch};
    level_tally tally = tally_begin(&m->tree, f->level, &result->memory);
    for (int color = 0; color < f->colors; color++) {
        hx_arena_release(scratch);
        HX_TRY(factor_color(&s, color));
        HX_TRY(tally_color(&tally));
        matrix_progress(m, "factor", f->level, (color + 1.0) / f->colors);
    }
    hx_arena_release(scratch);
    HX_TRY(active_finish(&f->active));
    result->starved += s.compressor.starved;
    return tally_end(&tally, result->ranks, &result->levels[f->level]);
}

static hx_status factor_levels(factorization *result, front fronts[2], hx_arena *scratch)
{
    kernel_matrix *m = result->matrix;
    front *below = NULL;
    for (int level = m->tree.depth; level >= 0; level--) {
        front *f = &fronts[level % 2];
        HX_TRY(front_create(f, m, result->accuracy.type, result->ranks, below));
        HX_TRY(merge_blocks(f, below, scratch));
        if (below)
            front_destroy(below);
        HX_TRY(factor_level(result, f, scratch));
        below = f;
    }
    return HX_OK;
}

static hx_status factor_root(void *data, int64_t index, hx_arena *scratch)
{
    (void)index, (void)scratch;
    factorization *f = data;
    return eliminate_whole(f->matrix, f->cells, &f->memory);
}

static hx_status factor_whole(factorization *f)
{
    const cluster_tree *tree = &f->matrix->tree;
    level_tally tally = tally_begin(tree, 0, &f->memory);
    HX_TRY(hx_agree(tree->context,
                    workers_run(tree->team, tree_owned(tree, 0).count, factor_root, f)));
    HX_TRY(tally_color(&tally));
    matrix_progress(f->matrix, "factor", 0, 1);
    return tally_end(&tally, f->ranks, f->levels);
}

static hx_status allocate(factorization *f)
{
    HX_TRY(HX_NEW(f->ranks, tree_cells(&f->matrix->tree)));
    return HX_NEW(f->cells, tree_cells(&f->matrix->tree));
}

hx_status factorization_create(factorization *f, kernel_matrix *m, accuracy wanted)
{
    *f = (factorization){.matrix = m, .accuracy = wanted, .memory = workers_arena(m->tree.team)};
    HX_TRY(hx_agree(m->tree.context, allocate(f)));
    if (m->tree.depth == 0)
        return factor_whole(f);
    front fronts[2] = {0};
    hx_arena scratch = workers_arena(m->tree.team);
    const hx_status status = factor_levels(f, fronts, &scratch);
    hx_arena_release(&scratch);
    front_destroy(&fronts[0]);
    front_destroy(&fronts[1]);
    return status;
}

void factorization_destroy(factorization *f)
{
    free(f->ranks);
    free(f->cells);
    hx_arena_release(&f->memory);
    *f = (factorization){0};
}

static hx_status sum_logarithms(const factorization *f, double (*terms)[2], double logarithm[2])
{
    const cluster_tree *tree = &f->matrix->tree;
    int64_t count = 0;
    for (int level = 0; level <= tree->depth; level++) {
        const hx_range own = tree_owned(tree, level);
        for (int cell = (int)own.first; cell < own.first + own.count; cell++, count++) {
            elimination_logdet(&f->cells[cell], terms[count]);
            const point_set points =
                level == tree->depth ? tree_cell_points(tree, cell) : (point_set){0};
            for (int i = 0; i < points.count; i++)
                terms[count][0] -= 2 * log(points.scale[i]);
        }
    }
    HX_TRY(hx_reproducible_sum(tree->context, 2, count, &terms[0][0], logarithm));
    const double half_turns = remainder(logarithm[1], 2);
    logarithm[1] = half_turns == -1 ? M_PI : half_turns * M_PI + 0.0;
    return HX_OK;
}

hx_status factorization_logdet(const factorization *f, double logarithm[2])
{
    const cluster_tree *tree = &f->matrix->tree;
    double(*terms)[2] = NULL;
    hx_status status = hx_agree(tree->context, HX_NEW(terms, tree_cells(tree)));
    if (status == HX_OK)
        status = sum_logarithms(f, terms, logarithm);
    free(terms);
    return status;
}
