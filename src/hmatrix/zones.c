#include "hmatrix/zones.h"

#include <math.h>

#include "geometry/probes.h"
#include "hmatrix/sweep.h"

enum { LEAST_PROBES = 32 };

hx_status forward_squares(const elimination *e, block x, double complex **squares,
                          hx_arena *scratch)
{
    const block y = block_cols(x, e->id.t.rows, e->id.t.cols);
    HX_TRY(sweep_within(e, true, x, scratch));
    *squares = hx_arena_take(scratch, x.rows, sizeof **squares);
    HX_TRY(hx_arena_status(scratch));
    block_row_dots(y, y, NULL, *squares);
    return HX_OK;
}

typedef struct {
    const factorization *factor;
    target_set *targets;
    double limit;
    const cell_table *points;
    active_level *active;
    level_probes probes;
} examiner;

/* Targets between a probe that failed and one that passed may go either way. */
static box widened(const box *b)
{
    const double margin = box_radius(b) / 2;
    box wide;
    for (int a = 0; a < 3; a++) {
        wide.low[a] = b->low[a] - margin;
        wide.high[a] = b->high[a] + margin;
    }
    return wide;
}

static hx_status examine(void *data, int64_t index, hx_arena *scratch)
{
    const examiner *x = data;
    const kernel_matrix *m = x->factor->matrix;
    const int cell = (int)(x->probes.own.first + index);
    const elimination *e = elimination_of(&x->factor->cells, cell);
    const point_set active = active_points(x->active, cell);
    point_set *points = table_at(x->points, cell);
    *points = point_set_new(&x->targets->memory, active.count, active.payload_size);
    HX_TRY(hx_arena_status(&x->targets->memory));
    point_set_take(*points, active, NULL);
    HX_TRY(active_shrink(x->active, cell, &e->id, NULL, scratch));

    probe_set probes;
    HX_TRY(probes_pick(&x->probes, index, 1, &probes, scratch));
    if (probes.points.count == 0 || e->id.t.cols == 0)
        return HX_OK;
    block entries;
    double complex *squares = NULL;
    HX_TRY(matrix_block(m, 0, probes.points, *points, m->type, &entries, scratch));
    HX_TRY(forward_squares(e, entries, &squares, scratch));
    for (int i = 0; i < probes.points.count; i++)
        if (!(creal(squares[i]) <= x->limit * x->limit)) {
            const box around = widened(table_box(&x->targets->boxes, probes.cells[i]));
            box_enclose(table_box(&x->targets->zones, cell), &around);
        }
    return HX_OK;
}

static hx_status examine_cells(examiner *x, hx_arena *scratch)
{
    const cluster_tree *tree = x->active->tree;
    const int64_t count = x->active->records.own.count;
    int *wanted = hx_arena_take(scratch, count, sizeof *wanted);
    HX_TRY(hx_agree(tree->context, hx_arena_status(scratch)));
    for (int64_t i = 0; i < count; i++)
        wanted[i] = LEAST_PROBES;
    HX_TRY(probes_create(&x->probes, x->targets, x->active->level, wanted, scratch));
    return workers_run(tree->team, count, examine, x);
}

static hx_status examine_level(void *data, active_level *active, active_level *below)
{
    (void)below;
    examiner *x = data;
    x->active = active;
    hx_arena scratch = workers_arena(active->tree->team);
    const hx_status status = examine_cells(x, &scratch);
    hx_arena_release(&scratch);
    return status;
}

hx_status zones_find(const factorization *f, target_set *t, double limit, const cell_table *points)
{
    const cluster_tree *tree = t->sources;
    HX_TRY(hx_agree(tree->context, boxes_create(&t->zones, tree, &t->memory)));
    HX_TRY(active_walk(tree, &f->matrix->neighbors->near, NULL, examine_level,
                       &(examiner){.factor = f, .targets = t, .limit = limit, .points = points}));
    HX_TRY(boxes_share_top(&t->zones, tree));
    return targets_fetch_reached(t);
}
