#include "hmatrix/rows.h"

#include <math.h>

#include "hmatrix/tuning.h"

static bool is_stored(const row_plan *p, int i)
{
    return p->stored && p->stored[i];
}

/* Samples that stand for others keep some of their number back. */
static void cut_samples(row_plan *p, int count, int fitted, int testable)
{
    const int last = (int)(LAST_SHARE * testable);
    p->cuts[ROWS_TESTED] = (int)hx_min(fitted, count - last);
    p->cuts[ROWS_RESERVE] = (int)fmin(fitted * (1 + TESTED_SHARE), count - last);
    p->cuts[ROWS_LAST] = count - last;
    p->cuts[ROWS_LAST + 1] = count;
}

/* Drops the samples in cells that are seen themselves, and cuts the rest into roles. */
static void plan_samples(row_plan *p, double threshold, sample *items)
{
    const sample_list all = *samples_of(&p->matrix->samples, p->cell);
    const bool may_overlap =
        p->seen.count > relation_list(&p->matrix->neighbors->far, p->cell).count;
    int count = 0;
    for (int i = 0; i < all.count; i++)
        if (!may_overlap ||
            cell_list_find(p->seen, cell_ancestor(all.items[i].leaf, p->active->level)) < 0)
            items[count++] = all.items[i];
    p->samples = (sample_list){.count = count, .items = items};
    p->room += count * p->matrix->tree.options.unknowns;

    const double few =
        p->matrix->samples.thoroughness * FITTED_SAMPLES * active_count(p->active, p->cell);
    const int fitted = threshold >= LOOSE_FIT ? (int)fmin(fmax(few, LEAST_FITTED), count) : count;
    cut_samples(p, count, fitted, all.is_thinned ? count : 0);
}

hx_status rows_plan(row_plan *p, const kernel_matrix *m, const active_level *active, int cell,
                    cell_list seen, void *const *stored, accuracy wanted, hx_arena *scratch)
{
    *p = (row_plan){.matrix = m, .active = active, .cell = cell, .seen = seen, .stored = stored};
    sample *items = hx_arena_take(scratch, samples_of(&m->samples, cell)->count, sizeof *items);
    HX_TRY(hx_arena_status(scratch));
    p->thins = wanted.is_preconditioner;
    plan_samples(p, wanted.threshold, items);
    for (int i = 0; i < seen.count; i++)
        p->room += is_stored(p, i) ? 0 : active_count(active, seen.cells[i]);
    return HX_OK;
}

row_plan rows_given(int cell, point_set rows, int testable)
{
    row_plan p = {.cell = cell, .given = rows, .room = rows.count};
    cut_samples(&p, rows.count, rows.count, testable);
    return p;
}

/* Fills the front of `to`, and returns how much of it. */
static int gather_cell(const row_plan *p, int cell, point_set to, int *which)
{
    const point_set all = active_points(p->active, cell);
    const bool thins =
        p->thins && cell_list_find(relation_list(&p->matrix->neighbors->far, p->cell), cell) >= 0;
    to.count = thins ? 0 : all.count;
    for (int j = 0; thins && j < all.count; j++) {
        which[to.count] = j;
        to.count += j / p->matrix->tree.options.unknowns % PRECONDITIONER_STRIDE == 0;
    }
    point_set_take(to, all, thins ? which : NULL);
    for (int j = 0; thins && j < to.count; j++)
        to.weight[j] *= sqrt((double)all.count / to.count);
    return to.count;
}

hx_status rows_gather(const row_plan *p, row_role role, point_set *rows, hx_arena *scratch)
{
    if (p->given.count > 0) {
        *rows = point_set_slice(p->given, p->cuts[role], p->cuts[role + 1] - p->cuts[role]);
        return HX_OK;
    }
    const cluster_tree *tree = &p->matrix->tree;
    const sample_list samples = {.count = p->cuts[role + 1] - p->cuts[role],
                                 .items = p->samples.items + p->cuts[role]};
    int count = samples.count * tree->options.unknowns;
    *rows =
        point_set_new(scratch, role == ROWS_FITTED ? p->room : count, tree->points.payload_size);
    int *slots = hx_arena_take(scratch, rows->count, sizeof *slots);
    HX_TRY(hx_arena_status(scratch));
    samples_points(&p->matrix->samples, tree, samples, point_set_slice(*rows, 0, count), slots);
    if (role != ROWS_FITTED)
        return HX_OK;
    for (int i = 0; i < count; i++)
        rows->weight[i] /= sqrt((double)samples.count / p->samples.count);
    for (int i = 0; i < p->seen.count; i++)
        if (!is_stored(p, i))
            count += gather_cell(p, p->seen.cells[i], point_set_slice(*rows, count, 0), slots);
    rows->count = count;
    return HX_OK;
}
