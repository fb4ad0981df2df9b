#include "solver/room.h"

#include <math.h>

#include "base/headroom.h"
#include "geometry/tuning.h"
#include "solver/tuning.h"

/* Of the room: the rest is for an unforeseen, tighter preconditioner. */
static const double OPERATOR_SHARE = 0.75;

/* For each unknown: the operator's copies of its record, and a solve's copies of each vector. */
static const double RECORD_COPIES = 5;
static const double VECTOR_COPIES = 40;

int64_t room_for_operator(hx_solver *s)
{
    const point_set points = solver_tree(s)->points;
    const double width = (double)hx_min(hx_max(s->pending, 1), BATCH_WIDTH);
    const double work =
        points.count * (RECORD_COPIES * (double)point_set_stride(points.payload_size) +
                        VECTOR_COPIES * width * (double)s->matrix.type->size);
    const double room = hx_headroom_measure().room + (double)hx_pool_spare(&s->team.pool);
    return (int64_t)fmin(OPERATOR_SHARE * (room - work), 0x1p62);
}

/* The mean count of a cell's near cells: 3 on a curve, 8 on a surface, and 20 in a volume. */
static double mean_near(const kernel_matrix *m, int level)
{
    const hx_range cells = level <= PAINTED_LEVEL
                               ? (hx_range){level_first(level), level_size(level)}
                               : tree_touched(&m->tree, level);
    double sum = 0;
    for (int cell = (int)cells.first; range_has(cells, cell); cell++)
        sum += near_cells(m->neighbors, cell).count;
    return cells.count > 0 ? sum / (double)cells.count : 1;
}

/* The share of a cell's unknowns that usually stay in its skeleton. A skeleton lines the cell's
 * boundary, and shrinks to nothing as the near cells become all that there are. */
static double usual_share(const kernel_matrix *m, int level)
{
    const double dimension = fmin(log(mean_near(m, m->tree.depth)) / log(2.75), 3);
    const double far_share = 1 - mean_near(m, level) / level_size(level);
    return fmax(pow(0.5, 1 / fmax(dimension, 1)) - 0.05, 0.5) * pow(far_share, 0.25);
}

void room_estimate_factor(hx_solver *s)
{
    const factorization *f = &s->factor;
    const kernel_matrix *m = f->matrix;
    const double entry = (double)f->accuracy.type->size;
    double size = (double)tree_unknowns(&m->tree) / level_size(m->tree.depth);
    double share = 1;
    double stored = 0;
    double peak = 0;
    for (int level = m->tree.depth; level >= 0; level--) {
        const hx_level_report *done = &f->levels[level];
        const double near = mean_near(m, level);
        const double cells = level_size(level);
        share = done->cells > 0 && size > 0 ? done->mean_rank / size
                                            : (share + 2 * usual_share(m, level)) / 3;
        const double rank = share * size;
        const double rest = size - rank;
        stored += done->cells > 0
                      ? (double)done->bytes
                      : cells * entry * rest * (size + m->sides * near * (size + rank) / 2);
        /* Blocks between near cells, and smaller ones between cells that share a near cell. */
        const double linked = fmin(near * sqrt(near), cells);
        const double front =
            cells / 2 * m->sides * entry * (near * size * size + (linked - near) * rank * rank);
        peak = fmax(peak, stored + front);
        size = 2 * rank;
    }
    s->factor_need = peak / hx_context_size(m->tree.context);
}

/* Of what was held at the refusal: an estimate that falls short of that is raised to this. */
static const double LEAST_EXCESS = 1.1;

static hx_status describe(const hx_solver *s, hx_headroom refusal, double bytes)
{
    const double had = refusal.used + refusal.reserve + refusal.room;
    double needed = refusal.used + refusal.reserve + bytes;
    if (s->factor_need > 0) /* the factorization is gone by now, so the rest can be measured */
        needed = fmax(hx_headroom_used(refusal) + refusal.reserve + s->factor_need,
                      LEAST_EXCESS * needed);
    return hx_fail(HX_ERROR_MEMORY,
                   "out of memory: the problem needs %s %s on each rank, but a rank can have %s %s",
                   s->factor_need > 0 ? "about" : "at least", hx_amount_of(needed).text,
                   hx_amount_of(had).text, refusal.limit);
}

void room_forget(hx_solver *s)
{
    hx_headroom_take_refusal(&(hx_headroom){0}, &(double){0});
    s->factor_need = 0;
}

hx_status room_explain(hx_solver *s)
{
    hx_headroom refusal;
    double bytes = 0;
    const hx_status status =
        hx_agree(s->context,
                 hx_headroom_take_refusal(&refusal, &bytes) ? describe(s, refusal, bytes) : HX_OK);
    return status != HX_OK ? status : HX_ERROR_MEMORY;
}
