/* The Galerkin single layer of Laplace's equation, and its field. */
#include "kernel/fused.h"

#include <stdatomic.h>
#include <string.h>

#include "base/memory.h"
#include "base/vectorize.h"
#include "kernel/electrostatic.h"
#include "kernel/galerkin.h"
#include "kernel/moments.h"

typedef struct {
    double reaches; /* the expansion serves beyond this many */
    double doubt;   /* a potential's error, over the charge density times the radius nearby */
} grade;

/* The fine grade's change of formula lies within compressed blocks, but is too small to show. The
 * doubts are a few times the worst seen between plates of even, graded and slender meshes. */
static const grade USUAL = {1, 2e-6};
static const grade FINE = {16, 3e-12};

/* Of the distance: the step of a difference that gives the expansion's slope. */
static const double STEP = 1e-4;

static const grade *grade_of(const galerkin_layer *layer)
{
    return layer->fine ? &FINE : &USUAL;
}

/* The expectations of the difference of two independent offsets: the source's less the target's. */
VECTOR_INLINE moments_view view_pair(const moments *targets, int i, const moments *sources, int j,
                                     vec3 r)
{
    const moments_view t = moments_along(targets, i, r);
    const moments_view s = moments_along(sources, j, r);
    return (moments_view){.spread = s.spread + t.spread,
                          .kurtosis = s.kurtosis + t.kurtosis + 2 * s.spread * t.spread +
                                      4 * moments_overlap(targets, i, sources, j),
                          .square = s.square + t.square,
                          .cube = s.cube - t.cube,
                          .quart = s.quart + t.quart + 6 * s.square * t.square,
                          .skew = s.skew - t.skew,
                          .mixed = s.mixed + t.mixed + s.square * t.spread + t.square * s.spread +
                                   4 * vec3_dot(s.pull, t.pull)};
}

/* The expansion, in which g_n = (-1)^n (2n - 1)!! / r^(2n + 1). */
VECTOR_INLINE double expand_pair(const moments *targets, int i, const moments *sources, int j,
                                 vec3 r)
{
    const moments_factors f = moments_expand(view_pair(targets, i, sources, j, r));
    const double inverse = 1 / vec3_norm(r);
    const double q = inverse * inverse;
    const double series = 1 - q * (f.c1 - q * (3 * f.c2 - q * (15 * f.c3 - q * (105 * f.c4))));
    return inverse * (0.25 * M_1_PI) * series;
}

/* One column of potentials. Entries that are too close for it are left zero, and counted. */
HX_VECTORIZED static int64_t expand_column(const moments *restrict targets,
                                           const moments *restrict sources, int j, double reaches,
                                           double *restrict column)
{
    const int lanes = targets->lanes;
    int64_t close = 0;
    for (int i = 0; i < lanes; i++) {
        const vec3 r =
            vec3_sub(moments_vector(targets->center, i), moments_vector(sources->center, j));
        const double potential = expand_pair(targets, i, sources, j, r);
        const bool apart = vec3_norm(r) > reaches * (targets->reach[i] + sources->reach[j]);
        column[i] = apart ? potential : 0;
        close += apart ? 0 : 1;
    }
    return close;
}

/* Up to a batch of rows that all take the potential or all the field, or of columns. */
typedef struct {
    int count;
    moments batch;
    hx_triangle *shapes;                                /* with room for a batch */
    int64_t index[MOMENTS_BATCH], place[MOMENTS_BATCH]; /* globally, and in the block */
    double along[3][MOMENTS_BATCH], length[MOMENTS_BATCH], own[MOMENTS_BATCH]; /* of a field */
} tile_side;

/* One column of fields, and how clear of the source each target is. */
HX_VECTORIZED static void expand_fields(const tile_side *restrict side,
                                        const moments *restrict sources, int j,
                                        double *restrict column, double *restrict clearance)
{
    const moments *targets = &side->batch;
    const int lanes = targets->lanes;
    for (int i = 0; i < lanes; i++) {
        const vec3 r =
            vec3_sub(moments_vector(targets->center, i), moments_vector(sources->center, j));
        const double distance = vec3_norm(r);
        const vec3 step = vec3_scale(STEP * distance, moments_vector(side->along, i));
        column[i] = (expand_pair(targets, i, sources, j, vec3_sub(r, step)) -
                     expand_pair(targets, i, sources, j, vec3_add(r, step))) /
                    (2 * STEP * distance);
        clearance[i] = distance - targets->reach[i] - sources->reach[j];
    }
}

/* At the listed targets, which are points: a potential times `value`, plus its slope along a
 * vector. */
static void fill_points(const moments *targets, int count, const int *close,
                        const hx_triangle *source, double value, vec3 slope, double *column)
{
    if (!count)
        return;
    const facet f = facet_of(source);
    const double scale = 1 / (4 * M_PI * f.area);
    for (int first = 0; first < count; first += FACET_POINTS) {
        facet_points points;
        double values[FACET_POINTS];
        for (int c = 0; c < FACET_POINTS; c++)
            facet_set_point(
                &points, c,
                moments_vector(targets->center, close[first + c < count ? first + c : first]));
        facet_field(&f, scale * value, vec3_scale(scale, slope), &points, values);
        for (int c = 0; c < FACET_POINTS && first + c < count; c++)
            column[close[first + c]] = values[c];
    }
}

static void fill_close_points(const moments *targets, const hx_triangle *source, double *column)
{
    int close[MOMENTS_BATCH];
    int count = 0;
    for (int i = 0; i < targets->count; i++)
        if (column[i] == 0 && targets->reach[i] == 0)
            close[count++] = i;
    fill_points(targets, count, close, source, 1, (vec3){0, 0, 0}, column);
}

static double close_entry(const galerkin_layer *layer, const tile_side *targets, int i,
                          const tile_side *sources, int j)
{
    _Atomic double *kept = memo_entry(layer->memo, targets->index[i], sources->index[j]);
    double entry = kept ? atomic_load_explicit(kept, memory_order_relaxed) : 0;
    if (entry != 0)
        return entry;
    entry = galerkin_interaction(&targets->batch.triangles[i], &sources->batch.triangles[j],
                                 layer->fine, layer->memo);
    if (kept)
        atomic_store_explicit(kept, entry, memory_order_relaxed);
    return entry;
}

/* In a tile on the diagonal, a close entry above the diagonal is copied from its mirror image. */
static void fill_potentials(const galerkin_layer *layer, const tile_side *targets,
                            const tile_side *sources, int64_t stride, double *block)
{
    const int count = targets->count;
    const bool on_diagonal =
        count == sources->count && !memcmp(targets->index, sources->index, count * sizeof(int64_t));
    const bool is_run = targets->place[count - 1] - targets->place[0] == count - 1;
    double column[MOMENTS_BATCH] = {0};
    for (int j = 0; j < sources->count; j++) {
        int64_t close =
            expand_column(&targets->batch, &sources->batch, j, grade_of(layer)->reaches, column);
        if (close > 0)
            fill_close_points(&targets->batch, &sources->shapes[j], column);
        for (int i = 0; close > 0 && i < count; i++) {
            if (column[i] != 0)
                continue;
            close--;
            column[i] = on_diagonal && i < j ? block[targets->place[j] + sources->place[i] * stride]
                                             : close_entry(layer, targets, i, sources, j);
        }
        double *entries = block + sources->place[j] * stride;
        if (is_run)
            memcpy(entries + targets->place[0], column, (size_t)count * sizeof *column);
        for (int i = 0; !is_run && i < count; i++)
            entries[targets->place[i]] = column[i];
    }
}

/* Points in a row that look the same way are taken together. */
static void fill_close_fields(const galerkin_layer *layer, const tile_side *targets,
                              const double *clearance, const hx_triangle *source, double *column)
{
    int close[MOMENTS_BATCH];
    int count = 0;
    vec3 slope = {0, 0, 0};
    for (int i = 0; i < targets->count; i++) {
        if (clearance[i] > 0)
            continue;
        if (targets->batch.reach[i] > 0) {
            column[i] = galerkin_normal_field(&targets->shapes[i], source, layer->memo);
            continue;
        }
        const vec3 next = vec3_scale(-1, moments_vector(targets->along, i));
        if (next.x != slope.x || next.y != slope.y || next.z != slope.z) {
            fill_points(&targets->batch, count, close, source, 0, slope, column);
            count = 0;
        }
        slope = next;
        close[count++] = i;
    }
    fill_points(&targets->batch, count, close, source, 0, slope, column);
}

static void fill_fields(const galerkin_layer *layer, const tile_side *targets,
                        const tile_side *sources, int64_t stride, double *block)
{
    double column[MOMENTS_BATCH] = {0};
    double clearance[MOMENTS_BATCH] = {0};
    for (int j = 0; j < sources->count; j++) {
        expand_fields(targets, &sources->batch, j, column, clearance);
        fill_close_fields(layer, targets, clearance, &sources->shapes[j], column);
        for (int i = 0; i < targets->count; i++)
            block[targets->place[i] + sources->place[j] * stride] =
                targets->index[i] == sources->index[j] ? targets->own[i]
                                                       : targets->length[i] * column[i];
    }
}

typedef enum { POTENTIALS, FIELDS, EITHER } row_kind;

static void take_field(const charge_element *e, tile_side *side)
{
    const double length = vec3_norm(e->along);
    for (int i = side->count; i < moments_lanes(side->count + 1); i++) {
        side->along[0][i] = e->along.x / length;
        side->along[1][i] = e->along.y / length;
        side->along[2][i] = e->along.z / length;
    }
    side->length[side->count] = length;
    side->own[side->count] = e->own;
}

/* Takes a batch of that kind from `*next` on, and says whether there was any. */
static bool take_side(const galerkin_layer *layer, const hx_points *points, row_kind kind,
                      int64_t *next, tile_side *side)
{
    for (side->count = 0; *next < points->count && side->count < MOMENTS_BATCH; ++*next) {
        const charge_element *e =
            layer->bare ? NULL : (const charge_element *)points->payloads + *next;
        const bool is_field = e && vec3_dot(e->along, e->along) > 0;
        if (kind == (is_field ? POTENTIALS : FIELDS))
            continue;
        if (is_field && kind == FIELDS)
            take_field(e, side);
        side->shapes[side->count] = e ? e->shape : ((const hx_triangle *)points->payloads)[*next];
        side->index[side->count] = points->index[*next];
        side->place[side->count++] = *next;
    }
    if (side->count)
        moments_compute(side->count, side->shapes, &side->batch);
    return side->count > 0;
}

static int electrostatic_entries(void *data, const hx_points *rows, const hx_points *columns,
                                 void *block)
{
    if (!rows->payloads || !columns->payloads)
        return 1;
    tile_side targets;
    tile_side sources;
    hx_triangle shapes[2][MOMENTS_BATCH];
    targets.shapes = shapes[0];
    sources.shapes = shapes[1];
    for (int64_t j = 0; take_side(data, columns, EITHER, &j, &sources);) {
        for (int64_t i = 0; take_side(data, rows, POTENTIALS, &i, &targets);)
            fill_potentials(data, &targets, &sources, rows->count, block);
        for (int64_t i = 0; take_side(data, rows, FIELDS, &i, &targets);)
            fill_fields(data, &targets, &sources, rows->count, block);
    }
    return 0;
}

hx_kernel electrostatic_kernel(const galerkin_layer *layer, bool has_fields)
{
    return (hx_kernel){.entries = electrostatic_entries,
                       .data = (void *)layer,
                       .symmetry = has_fields ? HX_GENERAL : HX_POSITIVE_DEFINITE,
                       .thread_safe = true,
                       .smooth = true};
}

hx_kernel hx_electrostatic_kernel(void)
{
    static const galerkin_layer usual = {.bare = true};
    return electrostatic_kernel(&usual, false);
}

hx_kernel hx_fine_electrostatic_kernel(void)
{
    static const galerkin_layer fine = {.fine = true, .bare = true};
    return electrostatic_kernel(&fine, false);
}

/* The energy is stationary, so to first order its error is the charges times the potentials'. */
double hx_electrostatic_doubt(const hx_kernel *kernel, const hx_triangle *triangle, double charge)
{
    const grade *g = grade_of(kernel->data);
    return g->doubt * charge * (charge / hx_triangle_area(triangle)) * triangle_radius(triangle);
}
