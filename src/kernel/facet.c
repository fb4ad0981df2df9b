#include "kernel/fused.h"

#include <math.h>

#include "base/floats.h"
#include "base/vectorize.h"
#include "kernel/facet.h"

static const double FLAT_HEIGHT = 1e-6;
/* Keeps a point on an edge, where the field is finite, from forming 0 / 0. */
static const double ON_EDGE = 1e-40;

/* Radon's rule. */
const facet_rule facet_degree5 = {
    {1.0 / 3, 0.10128650732345634, 0.10128650732345634, 0.79742698535308732, 0.47014206410511509,
     0.47014206410511509, 0.05971587178976982, 1.0 / 3},
    {1.0 / 3, 0.10128650732345634, 0.79742698535308732, 0.10128650732345634, 0.47014206410511509,
     0.05971587178976982, 0.47014206410511509, 1.0 / 3},
    {0.225, 0.12593918054482715, 0.12593918054482715, 0.12593918054482715, 0.13239415278850618,
     0.13239415278850618, 0.13239415278850618, 0}};

/* Dunavant's rule. */
const facet_rule facet_degree8 = {
    {1.0 / 3, 0.459292588292723, 0.459292588292723, 0.081414823414554, 0.170569307751760,
     0.170569307751760, 0.658861384496480, 0.050547228317031, 0.050547228317031, 0.898905543365938,
     0.008394777409958, 0.008394777409958, 0.263112829634638, 0.263112829634638, 0.728492392955404,
     0.728492392955404},
    {1.0 / 3, 0.459292588292723, 0.081414823414554, 0.459292588292723, 0.170569307751760,
     0.658861384496480, 0.170569307751760, 0.050547228317031, 0.898905543365938, 0.050547228317031,
     0.263112829634638, 0.728492392955404, 0.008394777409958, 0.728492392955404, 0.008394777409958,
     0.263112829634638},
    {0.144315607677787, 0.095091634267285, 0.095091634267285, 0.095091634267285, 0.103217370534718,
     0.103217370534718, 0.103217370534718, 0.032458497623198, 0.032458497623198, 0.032458497623198,
     0.027230314174435, 0.027230314174435, 0.027230314174435, 0.027230314174435, 0.027230314174435,
     0.027230314174435}};

double hx_triangle_area(const hx_triangle *triangle)
{
    return vec3_norm(triangle_span(triangle)) / 2;
}

bool hx_triangle_is_flat(const hx_triangle *triangle)
{
    double longest = 0;
    for (int e = 0; e < 3; e++)
        longest = fmax(longest, vec3_norm(vec3_sub(triangle_corner(triangle, (e + 1) % 3),
                                                   triangle_corner(triangle, e))));
    return !(2 * hx_triangle_area(triangle) > FLAT_HEIGHT * longest * longest);
}

facet facet_of(const hx_triangle *triangle)
{
    const vec3 span = triangle_span(triangle);
    facet f = {.area = vec3_norm(span) / 2};
    f.normal = vec3_scale(0.5 / f.area, span);
    for (int e = 0; e < 3; e++) {
        f.corner[e] = triangle_corner(triangle, e);
        const vec3 edge = vec3_sub(triangle_corner(triangle, (e + 1) % 3), f.corner[e]);
        f.length[e] = vec3_norm(edge);
        f.outward[e] = vec3_scale(1 / f.length[e], vec3_cross(edge, f.normal));
    }
    return f;
}

/* The sum of square^n / (2 n + 1), to rounding for |square| < 0.04: atanh(t) / t with square = t^2,
 * and atan(t) / t with square = -t^2. The C library's functions would not vectorize. */
VECTOR_INLINE double odd_series(double square)
{
    static const double series[] = {1,       1 / 3.,  1 / 5.,  1 / 7.,  1 / 9., 1 / 11.,
                                    1 / 13., 1 / 15., 1 / 17., 1 / 19., 1 / 21.};
    return vector_polynomial(square, 10, series);
}

/* log(1 + x) for x >= 0, from 1 + x = 2^k m with m between sqrt(1/2) and sqrt(2). */
VECTOR_INLINE double lane_log1p(double x)
{
    const uint64_t biased = vector_bits((1 + x) * M_SQRT2) >> 52; /* 1023 + k */
    const double exponent = vector_real(vector_bits(0x1p52) | biased) - (0x1p52 + 1023);
    const double inverse = vector_real((2046 - biased) << 52); /* 2^-k */
    const double excess = x * inverse + (inverse - 1);         /* m - 1 */
    const double t = excess / (2 + excess);
    return exponent * M_LN2 + 2 * t * odd_series(t * t);
}

/* atan2(y, x) for y >= 0, measured from the nearest multiple of pi / 8. */
VECTOR_INLINE double lane_angle(double y, double x)
{
    const bool steep = y > fabs(x);
    const double low = steep ? fabs(x) : y;
    const double high = steep ? y : fabs(x);
    const bool first = low > 0.198912367379658 * high;  /* tan(pi / 16) */
    const bool second = low > 0.668178637919299 * high; /* tan(3 pi / 16) */
    const double pivot = (first ? M_SQRT2 - 1 : 0) + (second ? 2 - M_SQRT2 : 0);
    const double t = (low - pivot * high) / (high + pivot * low);
    const double octant = (first ? M_PI / 8 : 0) + (second ? M_PI / 8 : 0) + t * odd_series(-t * t);
    const double quadrant = steep ? M_PI_2 - octant : octant;
    return x < 0 ? M_PI - quadrant : quadrant;
}

/* With h the point's height, p its distance inside an edge, L the integral of 1 / r along that edge
 * and W the solid angle: F = sum p L - h W, and grad F = -sum outward L - normal W. The solid angle
 * is summed over the triangles that join each edge to the point's foot, as the argument of a
 * complex product. No step cancels beside an edge, which is where slivers need it. */
HX_VECTORIZED static void field_lanes(const facet *restrict source, double value, vec3 slope,
                                      const facet_points *restrict points, double *restrict result)
{
    for (int lane = 0; lane < FACET_POINTS; lane++) {
        const vec3 point = facet_point(points, lane);
        const vec3 arm[3] = {vec3_sub(source->corner[0], point), vec3_sub(source->corner[1], point),
                             vec3_sub(source->corner[2], point)};
        const double r[3] = {vec3_norm(arm[0]), vec3_norm(arm[1]), vec3_norm(arm[2])};
        const double h = -vec3_dot(arm[0], source->normal);
        double sum = 0;
        double real = 1;
        double imaginary = 0;
#pragma GCC unroll 3
        for (int e = 0; e < 3; e++) {
            const int next = (e + 1) % 3;
            const double l = source->length[e];
            const double p = vec3_dot(arm[e], source->outward[e]);
            const double dot = vec3_dot(arm[e], arm[next]);
            const double wide = r[e] * r[next] + fabs(dot);
            /* r r' + dot, which for an obtuse angle is |arm x arm'|^2 / (r r' - dot) */
            const double closeness =
                (dot < 0 ? l * l * (p * p + h * h) / wide : wide) + ON_EDGE * l * l;
            sum += (value * p - vec3_dot(slope, source->outward[e])) *
                   lane_log1p(l * (r[e] + r[next] + l) / closeness);
            const double cosine = closeness + fabs(h) * (r[e] + r[next]);
            const double turned = real * cosine - imaginary * p * l;
            imaginary = real * p * l + imaginary * cosine;
            real = turned;
        }
        const double solid_angle = copysign(2 * lane_angle(fabs(imaginary), real), h);
        result[lane] = sum - (value * h + vec3_dot(slope, source->normal)) * solid_angle;
    }
}

void facet_field(const facet *source, double value, vec3 slope, const facet_points *points,
                 double *result)
{
    field_lanes(source, value, slope, points, result);
}

double facet_distance(const facet *source, vec3 point)
{
    double square = INFINITY;
    for (int e = 0; e < 3; e++) {
        const vec3 arm = vec3_sub(point, source->corner[e]);
        if (vec3_dot(arm, source->outward[e]) <= 0)
            continue;
        const vec3 tangent = vec3_cross(source->normal, source->outward[e]);
        const double along = vec3_dot(arm, tangent);
        const double clamped = along < source->length[e] ? along : source->length[e];
        const vec3 gap = vec3_step(arm, along > 0 ? -clamped : 0, tangent);
        square = vec3_dot(gap, gap) < square ? vec3_dot(gap, gap) : square;
    }
    return isinf(square) ? fabs(vec3_dot(vec3_sub(point, source->corner[0]), source->normal))
                         : sqrt(square);
}

double hx_triangle_potential(const hx_triangle *triangle, const double point[3])
{
    HX_DEFAULT_FLOATS;
    const facet source = facet_of(triangle);
    facet_points points;
    double values[FACET_POINTS];
    for (int i = 0; i < FACET_POINTS; i++)
        facet_set_point(&points, i, vec3_load(point));
    facet_field(&source, 1 / (4 * M_PI * source.area), (vec3){0, 0, 0}, &points, values);
    return values[0];
}
