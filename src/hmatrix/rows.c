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

/* The rows of distant cells are thinned to a number that suits the cell, but the less the nearer.
 */
static void plan_cells(row_plan *p)
{
    const cluster_tree *tree = &p->matrix->tree;
    const double radius = box_radius(tree_box(tree, p->cell));
    double distant = 0;
    for (int i = 0; i < p->seen.count; i++) {
        const box *other = tree_box(tree, p->seen.cells[i]);
        const int count = is_stored(p, i) ? 0 : active_count(p->active, p->seen.cells[i]);
        const double gap = tree_gap(tree, p->cell, p->seen.cells[i]);
        const double reach = DISTANT_GAP * fmax(radius, box_radius(other));
        const double nearness = count > 0 && gap > reach ? reach / gap : 1;
        p->shares[i] = nearness * nearness * nearness;
        distant += nearness < 1 ? count : 0;
        p->room += count;
    }
    const double wanted =
        p->matrix->samples.thoroughness * FITTED_DISTANT * active_count(p->active, p->cell);
    const double least = distant > 0 ? fmin(fmax(wanted / distant, LEAST_DISTANT_SHARE), 1) : 1;
    for (int i = 0; i < p->seen.count; i++)
        p->shares[i] = fmax(p->shares[i], least);
}

hx_status rows_plan(row_plan *p, const kernel_matrix *m, const active_level *active, int cell,
                    cell_list seen, void *const *stored, double threshold, hx_arena *scratch)
{
    *p = (row_plan){.matrix = m, .active = active, .cell = cell, .seen = seen, .stored = stored};
    p->shares = hx_arena_take(scratch, seen.count, sizeof *p->shares);
    sample *items = hx_arena_take(scratch, samples_of(&m->samples, cell)->count, sizeof *items);
    HX_TRY(hx_arena_status(scratch));
    plan_samples(p, threshold, items);
    plan_cells(p);
    return HX_OK;
}

row_plan rows_given(int cell, point_set rows, int testable)
{
    row_plan p = {.cell = cell, .given = rows, .room = rows.count};
    cut_samples(&p, rows.count, rows.count, testable);
    return p;
}

/* The first pivots of a skeleton are its most telling points, and the next ones test them. */
static row_role role_of(double share, float standing)
{
    if (standing < share)
        return ROWS_FITTED;
    return standing < share * (1 + TESTED_SHARE) ? ROWS_TESTED : ROWS_RESERVE;
}

static void boost(point_set rows, double share)
{
    for (int i = 0; i < rows.count; i++)
        rows.weight[i] /= sqrt(share);
}

/* Under a kernel that decays fast, such as a short Gaussian, it may be all that the cell sees. */
static int nearest_row(const row_plan *p, point_set rows)
{
    const cluster_tree *tree = &p->matrix->tree;
    const box *own = tree_box(tree, p->cell);
    int nearest = 0;
    double least = INFINITY;
    for (int j = 0; j < rows.count; j++) {
        box point;
        for (int a = 0; a < 3; a++)
            point.low[a] = point.high[a] = tree_coordinate(tree, rows, j, a);
        const double gap = box_gap(own, &point, tree->periods);
        nearest = gap < least ? j : nearest;
        least = gap < least ? gap : least;
    }
    return nearest;
}

/* Fills the front of `to`, and returns how much of it. */
static int gather_cell(const row_plan *p, int i, row_role role, point_set to, int *which)
{
    const point_set all = active_points(p->active, p->seen.cells[i]);
    if (p->shares[i] == 1) {
        to.count = role == ROWS_FITTED ? all.count : 0;
        point_set_take(to, all, NULL);
        return to.count;
    }
    to.count = 0;
    const int nearest = role == ROWS_TESTED || role == ROWS_RESERVE ? nearest_row(p, all) : -1;
    for (int j = 0; j < all.count; j++) {
        const row_role usual = role_of(p->shares[i], all.standing[j]);
        which[to.count] = j;
        to.count += (j == nearest && usual == ROWS_RESERVE ? ROWS_TESTED : usual) == role;
    }
    point_set_take(to, all, which);
    if (role == ROWS_FITTED && to.count > 0)
        boost(to, (double)to.count / all.count);
    return to.count;
}

hx_status rows_gather(const row_plan *p, row_role role, point_set *rows, hx_arena *scratch)
{
    if (p->given.count > 0) {
        *rows = point_set_slice(p->given, p->cuts[role], p->cuts[role + 1] - p->cuts[role]);
        return HX_OK;
    }
    const cluster_tree *tree = &p->matrix->tree;
    *rows = point_set_new(scratch, p->room, tree->points.payload_size);
    int *which = hx_arena_take(scratch, p->room, sizeof *which);
    HX_TRY(hx_arena_status(scratch));

    const sample_list samples = {.count = p->cuts[role + 1] - p->cuts[role],
                                 .items = p->samples.items + p->cuts[role]};
    int count = samples.count * tree->options.unknowns;
    samples_points(&p->matrix->samples, tree, samples, point_set_slice(*rows, 0, count), which);
    if (role == ROWS_FITTED && count > 0)
        boost(point_set_slice(*rows, 0, count), (double)samples.count / p->samples.count);
    for (int i = 0; i < p->seen.count; i++)
        if (!is_stored(p, i))
            count += gather_cell(p, i, role, point_set_slice(*rows, count, 0), which);
    rows->count = count;
    return HX_OK;
}
