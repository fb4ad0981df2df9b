#include "solver/drawing.h"

#include <math.h>

#include "comm/veto.h"

/* What rows are drawn by. By a leaf's extent, they find outliers. By weight, they go to the rows
 * that count most in the user's norm. */
enum { BY_COUNT, BY_EXTENT, BY_WEIGHT, BY_STANDING_ERROR, BY_OWN_ERROR, MEASURES };

static void measure_point(const batch *b, error_forecast forecast, int leaf, int64_t slot,
                          double measures[MEASURES])
{
    const cluster_tree *tree = batch_rows(b);
    const double radius = box_radius(tree_box(tree, leaf));
    measures[BY_COUNT] = 1;
    measures[BY_EXTENT] = radius * radius;
    measures[BY_WEIGHT] = measures[BY_STANDING_ERROR] = measures[BY_OWN_ERROR] = 0;
    for (int64_t j = slot; j < slot + tree->options.unknowns; j++) {
        const double weight = b->weights ? b->weights[j] : 1;
        const double emphasis = (weight / b->typical_weight) * (weight / b->typical_weight);
        measures[BY_WEIGHT] += emphasis;
        measures[BY_STANDING_ERROR] += forecast.standing ? emphasis * forecast.standing[j] : 0;
        measures[BY_OWN_ERROR] += forecast.own ? weight * forecast.own[j] * weight : 0;
    }
}

hx_status drawing_chances(const batch *b, error_forecast forecast, double **chances)
{
    const cluster_tree *tree = batch_rows(b);
    const hx_range own = tree_owned(tree, tree->depth);
    const int unknowns = tree->options.unknowns;
    const int count = tree->points.count / unknowns;
    *chances = hx_arena_take(b->scratch, count, sizeof **chances);
    const int64_t mark = b->scratch->bytes;
    double(*measures)[MEASURES] = hx_arena_take(b->scratch, count, sizeof *measures);
    HX_TRY(hx_veto(tree->context, hx_arena_status(b->scratch)));
    for (int leaf = (int)own.first; leaf < own.first + own.count; leaf++) {
        const hx_range slots = tree_slots(tree, leaf);
        for (int64_t slot = slots.first; slot < slots.first + slots.count; slot += unknowns)
            measure_point(b, forecast, leaf, slot, measures[slot / unknowns]);
    }
    double totals[MEASURES];
    HX_TRY(hx_reproducible_sum(tree->context, MEASURES, count, &measures[0][0], totals));
    double rates[MEASURES];
    for (int k = 0; k < MEASURES; k++) {
        const double points = k == BY_OWN_ERROR
                                  ? POINTS_A_TOLERANCE * fmin(totals[k], forecast.vectors)
                                  : CHECKED_POINTS / 4.0;
        rates[k] = totals[k] > 0 && isfinite(totals[k]) ? points / totals[k] : 0;
    }
    for (int i = 0; i < count; i++) {
        (*chances)[i] = 0;
        for (int k = 0; k < MEASURES; k++)
            (*chances)[i] += rates[k] > 0 ? rates[k] * measures[i][k] : 0;
    }
    hx_arena_rewind(b->scratch, mark);
    return HX_OK;
}

hx_status drawing_list(const cluster_tree *tree, const double *chances, position_list *list,
                       hx_arena *arena)
{
    const int points = tree->points.count / tree->options.unknowns;
    bool *marks = hx_arena_take(arena, points, sizeof *marks);
    HX_TRY(hx_veto(tree->context, hx_arena_status(arena)));
    for (int i = 0; i < points; i++)
        marks[i] = chances[i] > 0 && is_drawn(tree->first + i, chances[i]);
    return tree_list(tree, marks, list, arena);
}
