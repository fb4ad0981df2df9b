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
    point_set *points;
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
    const elimination *e = &x->factor->cells[cell];
    const point_set active = active_points(x->active, cell);
    x->points[cell] = point_set_new(&x->targets->memory, active.count, active.payload_size);
    HX_TRY(hx_arena_status(&x->targets->memory));
    point_set_take(x->points[cell], active, NULL);
    HX_TRY(active_shrink(x->active, cell, &e->id, NULL, scratch));

    probe_set probes;
    HX_TRY(probes_pick(&x->probes, index, 1, &probes, scratch));
    if (probes.points.count == 0 || e->id.t.cols == 0)
        return HX_OK;
    block entries;
    double complex *squares = NULL;
    HX_TRY(matrix_block(m, 0, probes.points, x->points[cell], m->type, &entries, scratch));
    HX_TRY(forward_squares(e, entries, &squares, scratch));
    for (int i = 0; i < probes.points.count; i++)
        if (!(creal(squares[i]) <= x->limit * x->limit)) {
            const box around = widened(&x->targets->boxes[probes.cells[i]]);
            box_enclose(&x->targets->zones[cell], &around);
        }
    return HX_OK;
}

static hx_status examine_level(examiner *x, hx_arena *scratch)
{
    const cluster_tree *tree = x->active->tree;
    const int64_t count = x->active->records.own.count;
    int *wanted = hx_arena_take(scratch, count, sizeof *wanted);
    HX_TRY(hx_agree(tree->context, hx_arena_status(scratch)));
    for (int64_t i = 0; i < count; i++)
        wanted[i] = LEAST_PROBES;
    HX_TRY(probes_create(&x->probes, x->targets, x->active->level, wanted, scratch));
    HX_TRY(hx_agree(tree->context, workers_run(tree->team, count, examine, x)));
    return active_share(x->active);
}

static hx_status examine_levels(examiner *x)
{
    kernel_matrix *m = x->factor->matrix;
    active_level actives[2] = {0};
    hx_arena scratch = workers_arena(m->tree.team);
    hx_status status = HX_OK;
    for (int level = m->tree.depth; status == HX_OK && level >= 0; level--) {
        const active_level *below = x->active;
        x->active = &actives[level % 2];
        active_destroy(x->active);
        status = active_create(x->active, &m->tree, &m->neighbors.near, x->factor->ranks, below);
        if (status == HX_OK)
            status = examine_level(x, &scratch);
        hx_arena_release(&scratch);
    }
    x->active = NULL;
    active_destroy(&actives[0]);
    active_destroy(&actives[1]);
    return status;
}

/* With their upper ends negated, one minimum encloses boxes. */
static void negate_highs(box *boxes, int count)
{
    for (int i = 0; i < count; i++)
        for (int a = 0; a < 3; a++)
            boxes[i].high[a] = -boxes[i].high[a];
}

hx_status zones_find(const factorization *f, target_set *t, double limit, point_set *points)
{
    const cluster_tree *tree = t->sources;
    const int count = tree_cells(tree);
    box *zones = t->zones = hx_arena_take(&t->memory, count, sizeof *t->zones);
    HX_TRY(hx_agree(tree->context, hx_arena_status(&t->memory)));
    for (int cell = 0; cell < count; cell++)
        zones[cell] = box_empty();
    HX_TRY(
        examine_levels(&(examiner){.factor = f, .targets = t, .limit = limit, .points = points}));
    negate_highs(zones, count);
    HX_TRY(hx_allreduce(tree->context, HX_DOUBLE, HX_MIN, 6 * (int64_t)count, zones));
    negate_highs(zones, count);
    for (int cell = count - 1; cell > 0; cell--)
        box_enclose(&zones[cell_parent(cell)], &zones[cell]);
    return HX_OK;
}
