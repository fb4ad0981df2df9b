#include "kernel/fused.h"

#include "base/vectorize.h"
#include "kernel/radiation.h"

/* In radii. Keeps the smooth part's 0 / 0 at a node of the rule clear of rounding. */
static const double CORE = 1e-4;

VECTOR_INLINE pair scaled(double s, pair a)
{
    return (pair){s * a.re, s * a.im};
}

/* amplitude * exp(i k r) */
VECTOR_INLINE pair wave(hx_wavenumber k, double r, double amplitude)
{
    const vector_phase phase = vector_cispi(k.real * M_1_PI * r);
    const double modulus = amplitude * vector_exp(-k.imaginary * r);
    return (pair){modulus * phase.cosine, modulus * phase.sine};
}

/* One column by the expansion, in which g_(n+1) = -((2n + 1) g_n + k^2 g_(n-1)) / r^2. The factors
 * do not depend on the target's height h, so the source's normal derivative of g_n is -h g_(n+1).
 */
HX_VECTORIZED static void expand_column(hx_wavenumber k, const radiation_targets *restrict at,
                                        const moments *restrict sources, int j,
                                        layer_weights weights, pair *restrict column,
                                        double *restrict clearance)
{
    const vec3 span = triangle_span(&sources->triangles[j]);
    const double area = vec3_norm(span) / 2;
    const vec3 inward = vec3_scale(-0.5 / area, span);
    const pair square = pair_times((pair){k.real, k.imaginary}, (pair){k.real, k.imaginary});
    const int lanes = at->lanes;
    for (int i = 0; i < lanes; i++) {
        const vec3 r = vec3_sub(moments_vector(at->center, i), moments_vector(sources->center, j));
        const moments_factors f = moments_expand(moments_along(sources, j, r));
        const double factors[] = {f.c1, f.c2, f.c3, f.c4};
        const double distance = vec3_norm(r);
        const double inverse = 1 / distance;
        const double q = inverse * inverse;
        pair lower = wave(k, distance, area * (0.25 * M_1_PI) * inverse);
        pair upper = pair_times(lower, (pair){-q - k.imaginary * inverse, k.real * inverse});
        pair single = lower;
        pair normal = upper;
#pragma GCC unroll 4
        for (int n = 1; n <= 4; n++) {
            const pair next = pair_plus(pair_times(square, lower), 2 * n + 1, upper);
            lower = upper;
            upper = (pair){-q * next.re, -q * next.im};
            single = pair_plus(single, factors[n - 1], lower);
            normal = pair_plus(normal, factors[n - 1], upper);
        }
        column[i] = pair_plus(pair_times(weights.single, single), vec3_dot(inward, r),
                              pair_times(weights.dipole, normal));
        clearance[i] = distance - at->reach[i] - sources->reach[j];
    }
}

/* The mean of what is left without the static kernel, times 4 pi. It is bounded. The dipole's
 * weight comes times the point's height. */
HX_VECTORIZED static pair smooth_part(hx_wavenumber k, const hx_triangle *source, vec3 point,
                                      layer_weights weights)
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
        const pair slope = pair_times(g, (pair){1 + k.imaginary * r, -k.real * r});
        values[i] =
            pair_plus(pair_times(weights.single, (pair){g.re - inverse, g.im}), inverse * inverse,
                      pair_times(weights.dipole, (pair){slope.re - inverse, slope.im}));
    }
    pair sum = {0, 0};
    for (int i = 0; i < FACET_POINTS; i++)
        sum = pair_plus(sum, facet_degree8.weight[i], values[i]);
    return sum;
}

/* The entries of up to FACET_POINTS close targets, with the static kernel in closed form. Just
 * off its own centroid, a triangle fills half of the view. */
static void fill_close(hx_wavenumber k, const radiation_targets *at, const hx_triangle *source,
                       int64_t index, layer_weights weights, int count, const int *close,
                       pair *column)
{
    const facet f = facet_of(source);
    facet_points points;
    double potentials[FACET_POINTS];
    double solid_angles[FACET_POINTS];
    for (int c = 0; c < FACET_POINTS; c++)
        facet_set_point(&points, c, moments_vector(at->center, close[c < count ? c : 0]));
    facet_field(&f, 1, (vec3){0, 0, 0}, &points, potentials);
    facet_field(&f, 0, vec3_scale(-1, f.normal), &points, solid_angles);
    for (int c = 0; c < count && c < FACET_POINTS; c++) {
        const int i = close[c];
        const vec3 point = facet_point(&points, c);
        const double height = vec3_dot(vec3_sub(point, f.corner[0]), f.normal);
        const double half = at->behind[i] ? -2 * M_PI : 2 * M_PI;
        const pair still = pair_plus(scaled(potentials[c], weights.single),
                                     at->own[i] == index ? half : solid_angles[c], weights.dipole);
        const layer_weights lifted = {weights.single, scaled(height, weights.dipole)};
        column[i] =
            scaled(0.25 * M_1_PI, pair_plus(still, f.area, smooth_part(k, source, point, lifted)));
    }
}

void radiation_column(hx_wavenumber k, const radiation_targets *at, const moments *sources, int j,
                      int64_t index, layer_weights weights, pair column[MOMENTS_BATCH])
{
    double clearance[MOMENTS_BATCH] = {0};
    int close[MOMENTS_BATCH];
    int count = 0;
    expand_column(k, at, sources, j, weights, column, clearance);
    for (int i = 0; i < at->count; i++)
        if (clearance[i] <= 0)
            close[count++] = i;
    for (int first = 0; first < count; first += FACET_POINTS)
        fill_close(k, at, &sources->triangles[j], index, weights, count - first, close + first,
                   column);
}

/* The first point of a vector fills all its lanes. */
void radiation_add_target(radiation_targets *at, vec3 point, double reach)
{
    const int place = at->count++;
    at->lanes = moments_lanes(at->count);
    at->own[place] = -1;
    for (int i = place; i < (place % VECTOR_LANES ? at->count : at->lanes); i++) {
        at->center[0][i] = point.x;
        at->center[1][i] = point.y;
        at->center[2][i] = point.z;
        at->reach[i] = reach;
    }
}

/* The integral of (single - i k dipole n . u) exp(-i k u . y) / (4 pi), for a direction u. */
HX_VECTORIZED static pair far_entry(hx_wavenumber k, const hx_triangle *source,
                                    layer_weights weights, vec3 direction)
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
        sum = pair_plus(sum, 1, values[i]);
    const vec3 span = triangle_span(source);
    const pair lean = pair_times(weights.dipole, (pair){k.imaginary, -k.real});
    return pair_times(
        sum, pair_plus(scaled(vec3_norm(span), weights.single), vec3_dot(span, direction), lean));
}

pair radiation_far(hx_wavenumber k, const hx_triangle *source, layer_weights weights,
                   vec3 direction)
{
    return far_entry(k, source, weights, direction);
}
