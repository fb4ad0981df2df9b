#include "hmatrix/factor.h"

#include <math.h>
#include <stdlib.h>

#include "comm/veto.h"
#include "hmatrix/merge.h"
#include "hmatrix/stage.h"
#include "hmatrix/tally.h"
#include "hmatrix/team.h"

/* One level in progress, or one that waits to be merged. */
typedef struct {
    factorization *result;
    front front;
    panel_table table;
    compressor compressor;
    post post;
} level_work;

typedef struct {
    factorization *result;
    level_work levels[2];
    tally tally;
} builder;

static void release(level_work *w)
{
    hx_arena_release(&w->table.memory);
    front_destroy(&w->front);
}

static void run_stage(void *data)
{
    level_work *w = data;
    stage_run(&w->table, &w->compressor, &w->result->cells, &w->result->memory, &w->post);
}

/* The front does not change, so a level whose samples prove too few can start again. */
static hx_status eliminate_level(level_work *w)
{
    factorization *f = w->result;
    const int64_t mark = f->memory.bytes;
    for (bool is_due = true; is_due;) {
        hx_arena_rewind(&f->memory, mark);
        hx_arena_release(&w->table.memory);
        post_note(&w->post, panels_create(&w->table, &w->front));
        post_note(&w->post, team_run(w->front.active, run_stage, w));
        HX_TRY(compressor_vote(&w->compressor, f->matrix, w->post.status, &is_due));
    }
    f->starved += w->compressor.is_starved;
    return HX_OK;
}

static hx_status shrink(void *data, int64_t index, hx_arena *scratch)
{
    const level_work *w = data;
    const int cell = (int)(w->front.own.first + index);
    return active_shrink(w->front.active, cell, &elimination_of(&w->result->cells, cell)->id,
                         panel_skeleton_weights(&w->table, cell), scratch);
}

static hx_status factor_level(void *data, active_level *active, active_level *active_below)
{
    builder *b = data;
    factorization *f = b->result;
    const int64_t start = f->memory.bytes;
    level_work *w = &b->levels[active->level % 2];
    level_work *below = &b->levels[1 - active->level % 2];
    *w = (level_work){
        f, .compressor = {.matrix = f->matrix, .active = active, .accuracy = f->accuracy}};
    post_note(&w->post, front_create(&w->front, f->matrix, f->accuracy.type, active));
    merge_blocks(&w->front, active_below ? &below->table : NULL, &w->post);
    if (active_below) {
        release(below);
        active_destroy(active_below);
        tally_charge(&b->tally, active->level + 1);
    }
    HX_TRY(eliminate_level(w));
    tally_level(&b->tally, active->level, &f->cells, f->memory.bytes - start);
    return workers_run(f->matrix->tree.team, w->front.own.count, shrink, w);
}

static hx_status factor_levels(builder *b)
{
    const kernel_matrix *m = b->result->matrix;
    HX_TRY(relation_connect(&m->neighbors->near, &m->tree));
    const hx_status status = active_walk(&m->tree, &m->neighbors->linked, NULL, factor_level, b);
    release(&b->levels[0]);
    release(&b->levels[1]);
    return status;
}

static hx_status factor_root(void *data, int64_t index, hx_arena *scratch)
{
    (void)index, (void)scratch;
    factorization *f = data;
    return eliminate_whole(f->matrix, elimination_of(&f->cells, 0), &f->memory);
}

static hx_status factor_whole(builder *b)
{
    factorization *f = b->result;
    const cluster_tree *tree = &f->matrix->tree;
    HX_TRY(hx_agree(tree->context,
                    workers_run(tree->team, tree_owned(tree, 0).count, factor_root, f)));
    matrix_progress(f->matrix, "factor", 0, 1);
    tally_level(&b->tally, 0, &f->cells, f->memory.bytes);
    return HX_OK;
}

hx_status factorization_create(factorization *f, kernel_matrix *m, accuracy wanted)
{
    const cluster_tree *tree = &m->tree;
    const hx_arena empty = workers_arena(tree->team);
    *f = (factorization){.matrix = m, .accuracy = wanted, .memory = empty, .table_memory = empty};
    HX_TRY(hx_agree(tree->context,
                    table_create(&f->cells, tree, sizeof(elimination), NULL, &f->table_memory)));
    builder b = {.result = f};
    tally_begin(&b.tally, m);
    const hx_status status = tree->depth == 0 ? factor_whole(&b) : factor_levels(&b);
    if (status == HX_OK ||
        status == HX_ERROR_MEMORY) /* the finished levels say how much is missing */
        HX_TRY(tally_end(&b.tally, f->levels));
    return status;
}

void factorization_destroy(factorization *f)
{
    hx_arena_release(&f->table_memory);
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
            elimination_logdet(elimination_of(&f->cells, cell), terms[count]);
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
    const int64_t most = 2 * tree_owned(tree, tree->depth).count + tree->depth;
    hx_status status = hx_veto(tree->context, HX_NEW(terms, most));
    if (status == HX_OK)
        status = sum_logarithms(f, terms, logarithm);
    free(terms);
    return status;
}
