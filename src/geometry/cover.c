#include "geometry/cover.h"

#include <math.h>
#include <string.h>

#include "base/vectorize.h"
#include "geometry/tuning.h"

enum { LANES = 16 };

static const double GOLDEN_RATIO = 1.618033988749895;

/* In single precision, and padded to whole vectors. */
typedef struct {
    int count;
    float *x[3];
    int32_t *distance; /* squared, to the nearest chosen: a float's bits, or -1 if chosen */
    int32_t *nearest;
} field;

static void project(const delegate *d, const box *b, const double periods[3], cover_metric metric,
                    double unit, float x[3])
{
    double offset[3];
    double square = 0;
    for (int a = 0; a < 3; a++) {
        offset[a] = shortest(d->x[a] - (b->low[a] + b->high[a]) / 2, periods[a]) / unit;
        square += offset[a] * offset[a];
    }
    const double factor = metric == COVER_EVENLY ? 1 : 1 / (square + 1e-12);
    for (int a = 0; a < 3; a++)
        x[a] = (float)(offset[a] * factor);
}

/* The length that keeps projected coordinates within single precision's range. */
static double choose_unit(const delegate *candidates, const box *b, const double periods[3])
{
    const box first = {{candidates->x[0], candidates->x[1], candidates->x[2]},
                       {candidates->x[0], candidates->x[1], candidates->x[2]}};
    const double unit = box_radius(b) > 0 ? box_radius(b) : box_gap(b, &first, periods);
    return unit > 0 ? unit : 1;
}

/* Notes that candidate `pick` is chosen as number `number`, and returns the farthest one left. */
HX_VECTORIZED static int choose(const field *f, int pick, int number)
{
    const float *restrict x = f->x[0];
    const float *restrict y = f->x[1];
    const float *restrict z = f->x[2];
    int32_t *restrict distance = f->distance;
    int32_t *restrict nearest = f->nearest;
    const float px = x[pick];
    const float py = y[pick];
    const float pz = z[pick];
    const int count = f->count;
    int32_t farthest = 0;
#pragma omp simd reduction(max : farthest)
    for (int i = 0; i < count; i++) {
        const union {
            float value;
            int32_t bits;
        } square = {(x[i] - px) * (x[i] - px) + (y[i] - py) * (y[i] - py) +
                    (z[i] - pz) * (z[i] - pz)};
        const int32_t before = distance[i];
        const int32_t after = square.bits < before ? square.bits : before;
        nearest[i] = after < before ? number : nearest[i];
        distance[i] = after;
        farthest = after > farthest ? after : farthest;
    }
    int next = count;
#pragma omp simd reduction(min : next)
    for (int i = 0; i < count; i++) {
        const int found = distance[i] == farthest ? i : count;
        next = found < next ? found : next;
    }
    return next;
}

/* Number n of a sequence of candidates that is evenly spread over the points that they stand for.
 * `totals` are the running sums of those. */
static int draw_by_count(const double *totals, int count, int n)
{
    const double place = fmod(n * GOLDEN_RATIO, 1) * totals[count - 1];
    int low = 0;
    for (int high = count - 1; low < high;) {
        const int middle = (low + high) / 2;
        if (totals[middle] > place)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

hx_status cover(const delegate *candidates, int count, const cluster_tree *tree, int cell,
                cover_metric metric, delegate *chosen, int wanted, hx_arena *scratch)
{
    memset(chosen, 0, (size_t)wanted * sizeof *chosen);
    if (count == 0)
        return HX_OK;
    const box *b = tree_box(tree, cell);
    field f = {.count = (count + LANES - 1) / LANES * LANES};
    for (int a = 0; a < 3; a++)
        f.x[a] = hx_arena_take(scratch, f.count, sizeof(float));
    f.distance = hx_arena_take(scratch, f.count, sizeof *f.distance);
    f.nearest = hx_arena_take(scratch, f.count, sizeof *f.nearest);
    double *totals = hx_arena_take(scratch, count, sizeof *totals);
    HX_TRY(hx_arena_status(scratch));
    for (int i = 0; i < count; i++)
        totals[i] = (i > 0 ? totals[i - 1] : 0) + candidates[i].count;
    const double unit = choose_unit(candidates, b, tree->periods);
    for (int i = 0; i < f.count; i++) {
        float x[3];
        project(&candidates[i < count ? i : 0], b, tree->periods, metric, unit, x);
        for (int a = 0; a < 3; a++)
            f.x[a][i] = x[a];
        f.distance[i] = i < count ? INT32_MAX : -1;
        f.nearest[i] = 0;
    }

    /* Coincident points are chosen too, last of all: the kernel may tell them apart. */
    for (int number = 0, pick = 0; number < wanted && number < count; number++) {
        if (number % DRAWN_EVERY == DRAWN_EVERY - 1) {
            const int drawn = draw_by_count(totals, count, 1 + number / DRAWN_EVERY);
            pick = f.distance[drawn] < 0 ? pick : drawn;
        }
        chosen[number] = candidates[pick];
        chosen[number].count = 0;
        f.distance[pick] = -1;
        f.nearest[pick] = number;
        pick = choose(&f, pick, number);
    }
    for (int i = 0; i < count; i++)
        chosen[f.nearest[i]].count += candidates[i].count;
    return HX_OK;
}
