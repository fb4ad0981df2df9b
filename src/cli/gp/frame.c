#include "cli/gp/frame.h"

#include <math.h>

static const double DIFFERENCE = 0.02;
/* Added to the curvature, so that no move is longer than 1 where the hill is flat. */
static const double LEAST_CURVATURE = 1;

static hx_status find_curvature(gp_objective objective, const gp_point *top, int i, int j,
                                double *curvature)
{
    *curvature = i == j ? LEAST_CURVATURE : 0;
    for (int corner = 0; corner < 4; corner++) {
        const double a = corner & 1 ? DIFFERENCE : -DIFFERENCE;
        const double b = corner & 2 ? DIFFERENCE : -DIFFERENCE;
        gp_point point = *top;
        point.x[i] += a;
        point.x[j] += b;
        HX_TRY(objective.evaluate(objective.data, &point));
        *curvature -= point.value / (4 * a * b);
    }
    return HX_OK;
}

/* Gram and Schmidt's process, in the curvature's inner product. */
hx_status gp_find_frame(const gp_space *space, gp_objective objective, const gp_point *top,
                        gp_frame *frame)
{
    *frame = (gp_frame){.is_known = !gp_is_near_bound(space, top, 2 * DIFFERENCE)};
    for (int i = 0; i < space->count && frame->is_known; i++) {
        double row[GP_MAX_VARIABLES], *move = frame->moves[i];
        for (int j = 0; j <= i; j++)
            HX_TRY(find_curvature(objective, top, i, j, &row[j]));
        double square = row[i];
        move[i] = 1;
        for (int k = 0; k < i; k++) {
            double overlap = 0;
            for (int j = 0; j <= k; j++)
                overlap += row[j] * frame->moves[k][j];
            for (int j = 0; j <= k; j++)
                move[j] -= overlap * frame->moves[k][j];
            square -= overlap * overlap;
        }
        frame->is_known = isfinite(square) && square > LEAST_CURVATURE / 2;
        for (int j = 0; j <= i && frame->is_known; j++)
            move[j] /= sqrt(square);
    }
    return HX_OK;
}

typedef struct {
    const gp_space *space;
    gp_objective objective;
    const gp_frame *frame;
    gp_point origin, *best;
} framed;

/* Beyond a bound, the value is that on it, less the square of the excess. */
static hx_status evaluate_moves(void *data, gp_point *moves)
{
    framed *f = data;
    gp_point point = f->origin;
    double excess = 0;
    for (int j = 0; j < f->space->count; j++) {
        double x = point.x[j];
        for (int i = 0; i < f->space->count; i++)
            x += moves->x[i] * f->frame->moves[i][j];
        point.x[j] = fmin(fmax(x, f->space->lower[j]), f->space->upper[j]);
        excess += (x - point.x[j]) * (x - point.x[j]);
    }
    HX_TRY(f->objective.evaluate(f->objective.data, &point));
    *f->best = point.value > f->best->value ? point : *f->best;
    moves->value = point.value - excess;
    return HX_OK;
}

hx_status gp_climb_in_frame(const gp_space *space, gp_objective objective, const gp_frame *frame,
                            gp_steps steps, gp_point *point)
{
    gp_space unbounded = {.count = space->count};
    for (int i = 0; i < space->count; i++) {
        unbounded.lower[i] = -INFINITY;
        unbounded.upper[i] = INFINITY;
    }
    framed f = {space, objective, frame, *point, point};
    return gp_climb(&unbounded, (gp_objective){evaluate_moves, &f}, steps,
                    &(gp_point){.value = point->value});
}
