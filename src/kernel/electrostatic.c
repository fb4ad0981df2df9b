/* The Galerkin single layer of Laplace's equation. */
#include "kernel/fused.h"

#include <stdatomic.h>
#include <string.h>

#include "base/vectorize.h"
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

/* One column by the expansion, in which g_n = (-1)^n (2n - 1)!! / r^(2n + 1). Entries that are too
 * close for it are left zero, and counted. */
HX_VECTORIZED static int64_t expand_column(const moments *restrict targets,
                                           const moments *restrict sources, int j, double reaches,
                                           double *restrict column)
{
    const int lanes = targets->lanes;
    int64_t close = 0;
    for (int i = 0; i < lanes; i++) {
        const vec3 r =
            vec3_sub(moments_vector(targets->center, i), moments_vector(sources->center, j));
        const moments_factors f = moments_expand(view_pair(targets, i, sources, j, r));
        const double distance = vec3_norm(r);
        const double inverse = 1 / distance;
        const double q = inverse * inverse;
        const double series = 1 - q * (f.c1 - q * (3 * f.c2 - q * (15 * f.c3 - q * (105 * f.c4))));
        const bool apart = distance > reaches * (targets->reach[i] + sources->reach[j]);
        column[i] = apart ? inverse * (0.25 * M_1_PI) * series : 0;
        close += apart ? 0 : 1;
    }
    return close;
}

/* The close entries of targets that are points, many at a time. */
static void fill_points(const moments *targets, const hx_triangle *source, double *column)
{
    int close[MOMENTS_BATCH];
    int count = 0;
    for (int i = 0; i < targets->count; i++)
        if (column[i] == 0 && targets->reach[i] == 0)
            close[count++] = i;
    if (!count)
        return;
    const facet f = facet_of(source);
    for (int first = 0; first < count; first += FACET_POINTS) {
        facet_points points;
        double values[FACET_POINTS];
        for (int c = 0; c < FACET_POINTS; c++)
            facet_set_point(
                &points, c,
                moments_vector(targets->center, close[first + c < count ? first + c : first]));
        facet_field(&f, 1 / (4 * M_PI * f.area), (vec3){0, 0, 0}, &points, values);
        for (int c = 0; c < FACET_POINTS && first + c < count; c++)
            column[close[first + c]] = values[c];
    }
}

/* Some rows or columns, with their global indices. */
typedef struct {
    moments batch;
    const int64_t *index;
} tile_side;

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
static void fill_tile(const galerkin_layer *layer, const tile_side *targets,
                      const tile_side *sources, int64_t stride, double *tile)
{
    const int count = targets->batch.count;
    const bool on_diagonal = count == sources->batch.count &&
                             !memcmp(targets->index, sources->index, count * sizeof(int64_t));
    double column[MOMENTS_BATCH] = {0};
    for (int j = 0; j < sources->batch.count; j++) {
        int64_t close =
            expand_column(&targets->batch, &sources->batch, j, grade_of(layer)->reaches, column);
        if (close > 0)
            fill_points(&targets->batch, &sources->batch.triangles[j], column);
        for (int i = 0; close > 0 && i < count; i++) {
            if (column[i] != 0)
                continue;
            close--;
            column[i] = on_diagonal && i < j ? tile[j + i * stride]
                                             : close_entry(layer, targets, i, sources, j);
        }
        memcpy(tile + j * stride, column, (size_t)count * sizeof *column);
    }
}

static int electrostatic_entries(void *data, const hx_points *rows, const hx_points *columns,
                                 void *block)
{
    if (!columns->payloads)
        return 1;
    tile_side targets;
    tile_side sources;
    for (int64_t j = 0; j < columns->count; j += MOMENTS_BATCH) {
        moments_compute(columns->count - j, (const hx_triangle *)columns->payloads + j,
                        &sources.batch);
        sources.index = columns->index + j;
        for (int64_t i = 0; i < rows->count; i += MOMENTS_BATCH) {
            moments_compute(rows->count - i, (const hx_triangle *)rows->payloads + i,
                            &targets.batch);
            targets.index = rows->index + i;
            fill_tile(data, &targets, &sources, rows->count, (double *)block + i + j * rows->count);
        }
    }
    return 0;
}

hx_kernel galerkin_kernel(const galerkin_layer *layer)
{
    return (hx_kernel){.entries = electrostatic_entries,
                       .data = (void *)layer,
                       .symmetry = HX_POSITIVE_DEFINITE,
                       .thread_safe = true,
                       .smooth = true};
}

hx_kernel hx_electrostatic_kernel(void)
{
    static const galerkin_layer usual = {.fine = false};
    return galerkin_kernel(&usual);
}

hx_kernel hx_fine_electrostatic_kernel(void)
{
    static const galerkin_layer fine = {.fine = true};
    return galerkin_kernel(&fine);
}

/* The energy is stationary, so to first order its error is the charges times the potentials'. */
double hx_electrostatic_doubt(const hx_kernel *kernel, const hx_triangle *triangle, double charge)
{
    const grade *g = grade_of(kernel->data);
    return g->doubt * charge * (charge / hx_triangle_area(triangle)) * triangle_radius(triangle);
}
