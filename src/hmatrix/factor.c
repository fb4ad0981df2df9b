#include "hmatrix/factor.h"

#include <math.h>
#include <stdlib.h>

#include "hmatrix/merge.h"
#include "hmatrix/stage.h"
#include "hmatrix/tally.h"

/* One level in progress. */
typedef struct {
    factorization *result;
    front *front;
    compressor compressor;
    panel_table table;
    level_tally tally;
} level_work;

/* Samples that are too few show in the first color, before much work is lost. */
static hx_status run_colors(level_work *w, stage *s, bool *must_repeat)
{
    kernel_matrix *m = w->front->matrix;
    const int level = w->front->level;
    const int colors = m->neighbors.color_count[level];
    *must_repeat = false;
    for (int color = 0; color < colors && !*must_repeat; color++) {
        HX_TRY(stage_run(s, color));
        tally_step(&w->tally, color);
        matrix_progress(m, "factor", level, (color + 1.0) / colors);
        if (color == colors - 1 || (color == 0 && samples_can_grow(&m->samples, &m->tree, level)))
            HX_TRY(compressor_vote(&w->compressor, m, s->post.status, must_repeat));
    }
    return HX_OK;
}

/* The front does not change, so a level can start again. */
static hx_status eliminate_level(level_work *w)
{
    factorization *f = w->result;
    const int64_t mark = f->memory.bytes;
    hx_status status = HX_OK;
    for (bool is_due = true; status == HX_OK && is_due;) {
        hx_arena_rewind(&f->memory, mark);
        hx_arena_release(&w->table.memory);
        HX_TRY(hx_agree(f->matrix->tree.context, panels_create(&w->table, w->front)));
        stage s;
        status = stage_create(&s, &w->table, &w->compressor, f->cells, &f->memory);
        if (status == HX_OK)
            status = run_colors(w, &s, &is_due);
        stage_destroy(&s);
    }
    f->starved += w->compressor.is_starved;
    return status;
}

static hx_status shrink(void *data, int64_t index, hx_arena *scratch)
{
    const level_work *w = data;
    const int cell = (int)(w->front->own.first + index);
    return active_shrink(&w->front->active, cell, &w->result->cells[cell].id,
                         panel_skeleton_weights(&w->table, cell), scratch);
}

/* A ghost that is near no own cell has told this rank nothing so far. */
static hx_status learn_skeleton(void *data, int64_t local, hx_arena *scratch)
{
    (void)scratch;
    level_work *w = data;
    const int cell = (int)hx_graph_global(w->front->active.records.graph, local);
    panel *p = &w->table.panels[local];
    if (p->starts)
        return HX_OK;
    const point_set skeleton = active_points(&w->front->active, cell);
    p->order = skeleton.origin;
    p->rank = skeleton.count;
    return panels_keep_skeleton(&w->table, cell);
}

static hx_status factor_level(level_work *w, front *above)
{
    front *f = w->front;
    const cluster_tree *tree = &f->matrix->tree;
    HX_TRY(eliminate_level(w));
    HX_TRY(hx_agree(tree->context, workers_run(tree->team, f->own.count, shrink, w)));
    HX_TRY(active_share(&f->active));
    HX_TRY(active_finish(&f->active));
    if (f->level > 0) {
        HX_TRY(hx_agree(tree->context,
                        workers_run(tree->team, f->active.records.view, learn_skeleton, w)));
        HX_TRY(front_create(above, f->matrix, f->type, w->result->ranks, f));
        HX_TRY(merge_blocks(above, &w->table));
    }
    return tally_end(&w->tally, w->result->ranks, &w->result->levels[f->level]);
}

static hx_status factor_levels(factorization *result, front fronts[2])
{
    kernel_matrix *m = result->matrix;
    HX_TRY(front_create(&fronts[m->tree.depth % 2], m, result->accuracy.type, result->ranks, NULL));
    HX_TRY(merge_blocks(&fronts[m->tree.depth % 2], NULL));
    for (int level = m->tree.depth; level >= 0; level--) {
        front *f = &fronts[level % 2];
        level_work w = {
            result, f,
            .compressor = {.matrix = m, .active = &f->active, .accuracy = result->accuracy},
            .tally = tally_begin(m, level, &result->memory)};
        const hx_status status = factor_level(&w, &fronts[1 - level % 2]);
        hx_arena_release(&w.table.memory);
        front_destroy(f);
        HX_TRY(status);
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
    level_tally tally = tally_begin(f->matrix, 0, &f->memory);
    HX_TRY(hx_agree(tree->context,
                    workers_run(tree->team, tree_owned(tree, 0).count, factor_root, f)));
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
    const hx_status status = factor_levels(f, fronts);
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
