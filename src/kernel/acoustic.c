/* The combined field of Helmholtz's equation, radiated by triangles and taken at points. */
#include "kernel/fused.h"

#include <string.h>

#include "base/floats.h"
#include "base/memory.h"
#include "base/vectorize.h"
#include "kernel/moments.h"

/* In radii. Keeps the smooth part's 0 / 0 at a node of the rule clear of rounding. */
static const double CORE = 1e-4;
/* The solid angle, as a part of the whole, that puts a point in a body or on its surface. */
static const double ENCLOSED = 0.02;

/* C's own complex product has a branch for NaN, which would keep the loops scalar. */
typedef struct {
    double re, im;
} pair;

VECTOR_INLINE pair times(pair a, pair b)
{
    return (pair){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* a + s b */
VECTOR_INLINE pair plus(pair a, double s, pair b)
{
    return (pair){a.re + s * b.re, a.im + s * b.im};
}

/* amplitude * exp(i k r) */
VECTOR_INLINE pair wave(hx_wavenumber k, double r, double amplitude)
{
    const vector_phase phase = vector_cispi(k.real * M_1_PI * r);
    const double modulus = amplitude * vector_exp(-k.imaginary * r);
    return (pair){modulus * phase.cosine, modulus * phase.sine};
}

/* Up to a batch of the points at which the field is taken. */
typedef struct {
    int count, lanes;
    double center[3][MOMENTS_BATCH], reach[MOMENTS_BATCH];
    const int64_t *index; /* NULL unless they are the matrix's rows */
} targets;

/* One column by the expansion, in which g_(n+1) = -((2n + 1) g_n + k^2 g_(n-1)) / r^2. The factors
 * do not depend on the target's height h, so the source's normal derivative of g_n is -h g_(n+1).
 */
HX_VECTORIZED static void expand_column(hx_wavenumber k, const targets *restrict at,
                                        const moments *restrict sources, int j,
                                        pair *restrict column, double *restrict clearance)
{
    const vec3 span = triangle_span(&sources->triangles[j]);
    const double area = vec3_norm(span) / 2;
    const vec3 dipole = vec3_scale(sources->triangles[j].dipole_length / (2 * area), span);
    const pair square = times((pair){k.real, k.imaginary}, (pair){k.real, k.imaginary});
    const int lanes = at->lanes;
    for (int i = 0; i < lanes; i++) {
        const vec3 r = vec3_sub(moments_vector(at->center, i), moments_vector(sources->center, j));
        const moments_factors f = moments_expand(moments_along(sources, j, r));
        const double factors[] = {f.c1, f.c2, f.c3, f.c4};
        const double distance = vec3_norm(r);
        const double inverse = 1 / distance;
        const double q = inverse * inverse;
        pair lower = wave(k, distance, area * (0.25 * M_1_PI) * inverse);
        pair upper = times(lower, (pair){-q - k.imaginary * inverse, k.real * inverse});
        pair single = lower;
        pair normal = upper;
#pragma GCC unroll 4
        for (int n = 1; n <= 4; n++) {
            const pair next = plus(times(square, lower), 2 * n + 1, upper);
            lower = upper;
            upper = (pair){-q * next.re, -q * next.im};
            single = plus(single, factors[n - 1], lower);
            normal = plus(normal, factors[n - 1], upper);
        }
        column[i] = plus(single, vec3_dot(dipole, r), (pair){normal.im, -normal.re});
        clearance[i] = distance - at->reach[i] - sources->reach[j];
    }
}

/* The mean of what is left without the static kernel, times 4 pi. It is bounded. */
HX_VECTORIZED static pair smooth_part(hx_wavenumber k, const hx_triangle *source, vec3 point,
                                      double dipole_height)
{
    const double core = CORE * triangle_radius(source);
    facet_points nodes;
    pair values[FACET_POINTS];
    facet_place_rule(&facet_degree8, source, FACET_POINTS, &nodes);
    for (int i = 0; i < FACET_POINTS; i++) {
        const vec3 arm = vec3_sub(point, facet_point(&nodes, i));
        const double r = sqrt(vec3_dot(arm, arm) + core * core);
        const double inverse = 1 / r;
        const pair g = wave(k, r, inverse);
        const pair slope = times(g, (pair){1 + k.imaginary * r, -k.real * r});
        values[i] = plus((pair){g.re - inverse, g.im}, dipole_height * inverse * inverse,
                         (pair){-slope.im, slope.re - inverse});
    }
    pair sum = {0, 0};
    for (int i = 0; i < FACET_POINTS; i++)
        sum = plus(sum, facet_degree8.weight[i], values[i]);
    return sum;
}

/* The entries of up to FACET_POINTS close targets, with the static kernel in closed form. Just
 * outside its own centroid, a triangle fills half of the view. */
static void fill_close(hx_wavenumber k, const targets *at, const hx_triangle *source, int64_t index,
                       int count, const int *close, pair *column)
{
    const facet f = facet_of(source);
    const double dipole = source->dipole_length;
    facet_points points;
    double potentials[FACET_POINTS];
    double solid_angles[FACET_POINTS];
    for (int c = 0; c < FACET_POINTS; c++)
        facet_set_point(&points, c, moments_vector(at->center, close[c < count ? c : 0]));
    facet_field(&f, 1, (vec3){0, 0, 0}, &points, potentials);
    facet_field(&f, 0, vec3_scale(-1, f.normal), &points, solid_angles);
    for (int c = 0; c < count && c < FACET_POINTS; c++) {
        const vec3 point = facet_point(&points, c);
        const double height = vec3_dot(vec3_sub(point, f.corner[0]), f.normal);
        const bool is_own = at->index && at->index[close[c]] == index;
        const pair sum = plus((pair){potentials[c], dipole * (is_own ? 2 * M_PI : solid_angles[c])},
                              f.area, smooth_part(k, source, point, dipole * height));
        column[close[c]] = plus((pair){0, 0}, 0.25 * M_1_PI, sum);
    }
}

static void fill_column(hx_wavenumber k, const targets *at, const moments *sources, int j,
                        int64_t index, pair column[MOMENTS_BATCH])
{
    double clearance[MOMENTS_BATCH] = {0};
    int close[MOMENTS_BATCH];
    int count = 0;
    expand_column(k, at, sources, j, column, clearance);
    for (int i = 0; i < at->count; i++)
        if (clearance[i] <= 0)
            close[count++] = i;
    for (int first = 0; first < count; first += FACET_POINTS)
        fill_close(k, at, &sources->triangles[j], index, count - first, close + first, column);
}

static void take_targets(int64_t count, const double *const axes[3], int64_t stride, targets *at)
{
    at->count = (int)hx_min(count, MOMENTS_BATCH);
    at->lanes = moments_lanes(at->count);
    at->index = NULL;
    for (int i = 0; i < at->lanes; i++) {
        for (int axis = 0; axis < 3; axis++)
            at->center[axis][i] = axes[axis][hx_min(i, count - 1) * stride];
        at->reach[i] = 0;
    }
}

static void take_rows(const hx_points *rows, int64_t first, targets *at)
{
    const hx_triangle *triangles = rows->payloads;
    take_targets(rows->count - first,
                 (const double *const[]){rows->x + first, rows->y + first, rows->z + first}, 1, at);
    at->index = rows->index + first;
    for (int i = 0; triangles && i < at->count; i++)
        at->reach[i] = MOMENTS_REACH * triangle_radius(&triangles[first + i]);
}

static int sound_soft_entries(void *data, const hx_points *rows, const hx_points *columns,
                              void *block)
{
    if (!columns->payloads)
        return 1;
    const hx_wavenumber *k = data;
    targets at = {0};
    moments sources;
    pair column[MOMENTS_BATCH] = {{0, 0}};
    for (int64_t j = 0; j < columns->count; j += MOMENTS_BATCH) {
        moments_compute(columns->count - j, (const hx_triangle *)columns->payloads + j, &sources);
        for (int64_t i = 0; i < rows->count; i += MOMENTS_BATCH) {
            take_rows(rows, i, &at);
            for (int s = 0; s < sources.count; s++) {
                fill_column(*k, &at, &sources, s, columns->index[j + s], column);
                memcpy((pair *)block + i + (j + s) * rows->count, column,
                       (size_t)at.count * sizeof *column);
            }
        }
    }
    return 0;
}

hx_kernel hx_sound_soft_kernel(const hx_wavenumber *wavenumber)
{
    return (hx_kernel){.entries = sound_soft_entries,
                       .data = (void *)wavenumber,
                       .symmetry = HX_GENERAL,
                       .is_complex = true,
                       .thread_safe = true,
                       .smooth = true};
}

/* 1 / k balances the two layers. A long wave would leave the double layer alone, which is singular:
 * then the radius of a sphere of the body's area serves. */
double hx_dipole_length(hx_wavenumber wavenumber, double body_area)
{
    return 1 / fmax(hypot(wavenumber.real, wavenumber.imaginary), sqrt(4 * M_PI / body_area));
}

/* Adds the entries times each density of triangle j to the rows of `sums`. */
static void accumulate(const hx_layer *layer, int64_t j, int count, const pair *entries, pair *sums)
{
    for (int64_t c = 0; c < layer->columns; c++) {
        const pair density = ((const pair *)layer->densities)[j + c * layer->count];
        for (int i = 0; i < count; i++) {
            pair *sum = &sums[i * layer->columns + c];
            *sum = plus(*sum, 1, times(entries[i], density));
        }
    }
}

/* Calls `take` with each triangle's entries at a batch of points. */
typedef void (*column_sink)(const hx_layer *layer, int64_t j, int count, const pair *entries,
                            pair *sums);

static void sum_columns(const hx_layer *layer, int64_t count, const double *points,
                        column_sink take, pair *sums)
{
    HX_DEFAULT_FLOATS;
    targets at = {0};
    moments sources;
    pair column[MOMENTS_BATCH] = {{0, 0}};
    take_targets(count, (const double *const[]){points, points + 1, points + 2}, 3, &at);
    for (int64_t j = 0; j < layer->count; j += MOMENTS_BATCH) {
        moments_compute(layer->count - j, layer->triangles + j, &sources);
        for (int s = 0; s < sources.count; s++) {
            fill_column(layer->wavenumber, &at, &sources, s, 0, column);
            take(layer, j + s, at.count, column, sums);
        }
    }
}

void hx_layer_field(const hx_layer *layer, int64_t count, const double *points, void *field)
{
    memset(field, 0, (size_t)(count * layer->columns) * sizeof(pair));
    for (int64_t i = 0; i < count; i += MOMENTS_BATCH)
        sum_columns(layer, count - i, points + 3 * i, accumulate,
                    (pair *)field + i * layer->columns);
}

/* At k = 0 an entry's imaginary part is the dipole length times the solid angle over 4 pi. */
static void add_solid_angles(const hx_layer *layer, int64_t j, int count, const pair *entries,
                             pair *sums)
{
    const double length = layer->triangles[j].dipole_length;
    for (int i = 0; length > 0 && i < count; i++)
        sums[i].im += entries[i].im / length;
}

void hx_layer_encloses(const hx_layer *layer, int64_t count, const double *points, bool *inside)
{
    const hx_layer still = {.count = layer->count, .triangles = layer->triangles};
    for (int64_t first = 0; first < count; first += MOMENTS_BATCH) {
        pair sums[MOMENTS_BATCH] = {{0, 0}};
        sum_columns(&still, count - first, points + 3 * first, add_solid_angles, sums);
        for (int64_t i = 0; i < hx_min(count - first, MOMENTS_BATCH); i++)
            inside[first + i] = fabs(sums[i].im) > ENCLOSED;
    }
}

/* The integral of (1 + k dipole . u) exp(-i k u . y) / (4 pi), for a direction u. */
HX_VECTORIZED static pair far_entry(hx_wavenumber k, const hx_triangle *source, vec3 direction)
{
    facet_points nodes;
    pair values[VECTOR_LANES];
    facet_place_rule(&facet_degree5, source, VECTOR_LANES, &nodes);
#pragma GCC unroll 1
    for (int i = 0; i < VECTOR_LANES; i++) {
        const double path = -vec3_dot(direction, facet_point(&nodes, i));
        values[i] = wave(k, path, facet_degree5.weight[i] * (0.125 * M_1_PI));
    }
    pair sum = {0, 0};
    for (int i = 0; i < FACET_DEGREE5_POINTS; i++)
        sum = plus(sum, 1, values[i]);
    const vec3 span = triangle_span(source);
    const double lean = source->dipole_length * vec3_dot(span, direction);
    return times(sum, (pair){vec3_norm(span) + k.real * lean, k.imaginary * lean});
}

void hx_layer_far_field(const hx_layer *layer, int64_t count, const double *directions,
                        void *amplitudes)
{
    memset(amplitudes, 0, (size_t)(count * layer->columns) * sizeof(pair));
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < layer->count; j++) {
            const pair entry =
                far_entry(layer->wavenumber, &layer->triangles[j], vec3_load(&directions[3 * i]));
            accumulate(layer, j, 1, &entry, (pair *)amplitudes + i * layer->columns);
        }
}
