/* The mean of 1 / r over two triangles, and of its slope across one of them.
 *
 * Four ways to integrate, from the cheapest: a product rule, a rule on one triangle for the closed
 * form of the other, the same in panels along a needle, and a reduction to the edges that holds
 * however the two meet. */
#include "kernel/fused.h"

#include <math.h>

#include "base/hash.h"
#include "base/vectorize.h"
#include "kernel/facet.h"
#include "kernel/galerkin.h"

typedef struct {
    /* The rule serves on a triangle whose centroid is this many of its radii from the other. */
    double clearance;
    /* On the 7-point Gauss rule. The 15-point rule, whose value is taken, is far closer. */
    double edge_tolerance;
    bool allows_single; /* precision, and so the product rule and the needle's */
} fineness;

static const fineness SIX_DIGITS = {1.4, 3e-6, true};
static const fineness TEN_DIGITS = {4, 3e-10, false};

/* Heights and weights below this part of their scale are rounding errors. */
static const double NEGLIGIBLE = 1e-13;
/* Of a coordinate: the height within which two triangles are in one plane. */
static const double COPLANAR = 1e-12;
/* For a slope: as in a fineness, with the tolerance over the larger area. */
static const double SLOPE_CLEARANCE = 1.6;
static const double SLOPE_TOLERANCE = 3e-5;
enum { MAX_PANELS = 2000, MAX_DEPTH = 40 };
/* How clear a needle's panel must be: in its half-lengths, and in its half-widths. */
static const double NEEDLE_ALONG = 1.45;
static const double NEEDLE_ACROSS = 22;
enum { NEEDLE_PANELS = 10 };

/* Gauss-Kronrod on [-1, 1], with a sixteenth lane of no weight. */
static const double NODES[FACET_POINTS] = {
    -0.991455371120812639, -0.949107912342758525, -0.864864423359769073, -0.741531185599394440,
    -0.586087235467691130, -0.405845151377397167, -0.207784955007898468, 0,
    0.207784955007898468,  0.405845151377397167,  0.586087235467691130,  0.741531185599394440,
    0.864864423359769073,  0.949107912342758525,  0.991455371120812639,  0};
static const double KRONROD[FACET_POINTS] = {
    0.022935322010529225, 0.063092092629978553, 0.104790010322250184, 0.140653259715525919,
    0.169004726639267903, 0.190350578064785410, 0.204432940075298892, 0.209482141084727828,
    0.204432940075298892, 0.190350578064785410, 0.169004726639267903, 0.140653259715525919,
    0.104790010322250184, 0.063092092629978553, 0.022935322010529225, 0};
static const double GAUSS[FACET_POINTS] = {0, 0.129484966168869693, 0, 0.279705391489276668,
                                           0, 0.381830050505118945, 0, 0.417959183673469388,
                                           0, 0.381830050505118945, 0, 0.279705391489276668,
                                           0, 0.129484966168869693, 0, 0};

/* The mean, along an edge, of a combination of a triangle's field and its gradient. */
typedef struct {
    vec3 start, end;
    bool graded; /* the start is a corner of the source, where the field goes as t log t */
    const facet *source;
    double value;
    vec3 slope;
} edge_term;

typedef struct {
    double middle, half;
} panel;

/* Summed as a tree, which is quicker than a chain. */
VECTOR_INLINE double weighted_sum(const double *weights, const double *values)
{
    double s[VECTOR_LANES];
    for (int i = 0; i < VECTOR_LANES; i++)
        s[i] = weights[i] * values[i] + weights[i + VECTOR_LANES] * values[i + VECTOR_LANES];
    return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
}

HX_VECTORIZED static double integrate_panel(const edge_term *term, panel range, double *error)
{
    const vec3 edge = vec3_sub(term->end, term->start);
    const double cubic = term->graded;
    facet_points points;
    double stretch[FACET_POINTS];
    double values[FACET_POINTS];
    for (int i = 0; i < FACET_POINTS; i++) {
        const double s = range.middle + range.half * NODES[i];
        const double bend = cubic * s * s + (1 - cubic);
        stretch[i] = range.half * (1 + 2 * cubic) * bend;
        facet_set_point(&points, i, vec3_step(term->start, s * bend, edge));
    }
    facet_field(term->source, term->value, term->slope, &points, values);
    /* Beside a kink the two rules may agree by chance, but not on the first moment as well. */
    double misses[FACET_POINTS];
    for (int i = 0; i < FACET_POINTS; i++) {
        values[i] *= stretch[i];
        misses[i] = (KRONROD[i] - GAUSS[i]) * values[i];
    }
    *error = fabs(weighted_sum(KRONROD, values) - weighted_sum(GAUSS, values)) +
             fabs(weighted_sum(NODES, misses));
    return weighted_sum(KRONROD, values);
}

static bool is_corner(const facet *f, vec3 point)
{
    for (int c = 0; c < 3; c++)
        if (f->corner[c].x == point.x && f->corner[c].y == point.y && f->corner[c].z == point.z)
            return true;
    return false;
}

static double integrate_edge(edge_term term, double tolerance)
{
    if (is_corner(term.source, term.end)) {
        const vec3 end = term.end;
        term.end = term.start;
        term.start = end;
    }
    term.graded = is_corner(term.source, term.start);
    panel stack[MAX_DEPTH];
    stack[0] = (panel){0.5, 0.5};
    double sum = 0;
    for (int depth = 1, panels = 0; depth > 0; panels++) {
        const panel range = stack[--depth];
        double error = 0;
        const double part = integrate_panel(&term, range, &error);
        if (error > tolerance && panels < MAX_PANELS && depth + 2 <= MAX_DEPTH) {
            stack[depth++] = (panel){range.middle - range.half / 2, range.half / 2};
            stack[depth++] = (panel){range.middle + range.half / 2, range.half / 2};
        } else {
            sum += part;
        }
    }
    return sum;
}

/* The point of `small` that is nearest to the plane of `large`, a shared corner if there is one. */
static vec3 choose_origin(const facet *large, const facet *small, double *height)
{
    double heights[3];
    int lowest = 0;
    *height = 0;
    for (int c = 0; c < 3; c++) {
        if (is_corner(large, small->corner[c]))
            return small->corner[c];
        heights[c] = vec3_dot(vec3_sub(small->corner[c], large->corner[0]), large->normal);
        lowest = fabs(heights[c]) < fabs(heights[lowest]) ? c : lowest;
    }
    const vec3 origin = small->corner[lowest];
    if (fabs(heights[lowest]) <= NEGLIGIBLE * small->length[0])
        return origin;
    for (int c = 0; c < 3; c++)
        if (heights[c] * heights[lowest] < 0)
            return vec3_step(origin, heights[lowest] / (heights[lowest] - heights[c]),
                             vec3_sub(small->corner[c], origin));
    *height = heights[lowest];
    return origin;
}

/* Since 1 / r is homogeneous, the divergence theorem about an origin O on the small triangle, at a
 * height d over the large one, leaves only edges. With F the field of the other triangle, n the
 * large one's normal, and w twice the signed area that an edge ab spans with O in its own plane:
 *
 *   3 I = sum over the large one's edges of the mean of  w F - d/2 ((a - O) x (b - a)) . grad F
 *       + sum over the small one's edges of the mean of  w F + d/2 w n . grad F.
 *
 * Edges through O drop out, and d is never more than the gap, which tames the gradients. */
static double mean_by_edges(const facet *large, const facet *small, double tolerance)
{
    double height = 0;
    const vec3 origin = choose_origin(large, small, &height);
    const double measure = 3 * large->area * small->area;
    double sum = 0;
    for (int side = 0; side < 2; side++) {
        const facet *own = side ? small : large;
        for (int e = 0; e < 3; e++) {
            edge_term term = {.start = own->corner[e],
                              .end = own->corner[(e + 1) % 3],
                              .source = side ? large : small};
            const vec3 span = vec3_span(origin, term.start, term.end);
            term.value = vec3_dot(span, own->normal);
            if ((height == 0 || side) && fabs(term.value) <= NEGLIGIBLE * own->area)
                continue;
            term.slope = side ? vec3_scale(height / 2 * term.value, large->normal)
                              : vec3_scale(-height / 2, span);
            sum += integrate_edge(term, tolerance * measure);
        }
    }
    return sum / measure;
}

/* The same for the slope of 1 / r along the target's normal m, with O on the target. What leaving
 * the source's plane adds is a mutual inductance, and so on the edges too:
 *
 *   2 I = sum over the target's edges of the mean of  (w m - d (b - a) x n) . grad F
 *       - sum over the source's edges of the mean of  w m . grad F. */
static double slope_by_edges(const facet *source, const facet *target, double tolerance)
{
    double height = 0;
    const vec3 origin = choose_origin(source, target, &height);
    const double measure = 2 * source->area * target->area;
    double sum = 0;
    for (int side = 0; side < 2; side++) {
        const facet *own = side ? target : source;
        for (int e = 0; e < 3; e++) {
            edge_term term = {.start = own->corner[e],
                              .end = own->corner[(e + 1) % 3],
                              .source = side ? source : target};
            const double w = vec3_dot(vec3_span(origin, term.start, term.end), own->normal);
            if ((height == 0 || !side) && fabs(w) <= NEGLIGIBLE * own->area)
                continue;
            term.slope = vec3_step(vec3_scale(side ? w : -w, target->normal), side ? -height : 0,
                                   vec3_cross(vec3_sub(term.end, term.start), source->normal));
            sum += integrate_edge(term, tolerance * measure);
        }
    }
    return sum / measure;
}

/* 4/3 of the sum over the edges of log(P / (P - 2 l)) / l, with P the perimeter. */
static double mean_with_itself(const facet *f)
{
    const double perimeter = f->length[0] + f->length[1] + f->length[2];
    double sum = 0;
    for (int e = 0; e < 3; e++) {
        const vec3 apex = f->corner[(e + 2) % 3];
        const double dot =
            vec3_dot(vec3_sub(f->corner[e], apex), vec3_sub(f->corner[(e + 1) % 3], apex));
        const double wide = f->length[(e + 1) % 3] * f->length[(e + 2) % 3] + fabs(dot);
        const double closeness = dot < 0 ? 4 * f->area * f->area / wide : wide;
        sum += log1p(f->length[e] * perimeter / closeness) / f->length[e];
    }
    return 4.0 / 3 * sum;
}

/* In units of the distance, and in single precision, whose rounding lies below the rule's error. */
HX_VECTORIZED static double mean_by_product(const hx_triangle *a, const hx_triangle *b, vec3 origin,
                                            double distance)
{
    const facet_rule *rule = &facet_degree8;
    const double scale = 1 / distance;
    float nodes[2][3][FACET_POINTS];
    for (int side = 0; side < 2; side++)
#pragma GCC unroll 1
        for (int i = 0; i < FACET_POINTS; i++) {
            const vec3 point = triangle_point(side ? b : a, rule->u[i], rule->v[i]);
            nodes[side][0][i] = (float)(scale * (point.x - origin.x));
            nodes[side][1][i] = (float)(scale * (point.y - origin.y));
            nodes[side][2][i] = (float)(scale * (point.z - origin.z));
        }
    double sums[FACET_POINTS] = {0};
    for (int j = 0; j < FACET_POINTS; j++)
#pragma GCC unroll 1
        for (int i = 0; i < FACET_POINTS; i++) {
            const float x = nodes[0][0][i] - nodes[1][0][j];
            const float y = nodes[0][1][i] - nodes[1][1][j];
            const float z = nodes[0][2][i] - nodes[1][2][j];
            sums[i] += rule->weight[j] * (1 / sqrtf(x * x + y * y + z * z));
        }
    return scale * weighted_sum(rule->weight, sums);
}

HX_VECTORIZED static double mean_one_sided(const facet *source, double value, vec3 slope,
                                           const hx_triangle *target)
{
    facet_points points;
    double values[FACET_POINTS];
    facet_place_rule(&facet_degree8, target, FACET_POINTS, &points);
    facet_field(source, value / source->area, vec3_scale(1 / source->area, slope), &points, values);
    return weighted_sum(facet_degree8.weight, values);
}

/* A needle is its apex, plus s times its axis, plus up to s times its half-base either way. */
typedef struct {
    vec3 apex, axis, half_base;
    int count;
    panel panels[NEEDLE_PANELS];
} needle;

/* Cuts it into panels that are each clear of the source, and says whether few enough will do. */
static bool plan_needle(const facet *source, const hx_triangle *target, needle *n)
{
    double least = INFINITY;
    for (int c = 0; c < 3; c++) {
        const vec3 start = triangle_corner(target, (c + 1) % 3);
        const vec3 half = vec3_scale(0.5, vec3_sub(triangle_corner(target, (c + 2) % 3), start));
        if (c > 0 && vec3_dot(half, half) >= least)
            continue;
        least = vec3_dot(half, half);
        n->apex = triangle_corner(target, c);
        n->axis = vec3_sub(vec3_add(start, half), n->apex);
        n->half_base = half;
    }
    const double length = vec3_norm(n->axis);
    const double width = sqrt(least);
    panel stack[NEEDLE_PANELS];
    stack[0] = (panel){0.5, 0.5};
    n->count = 0;
    for (int depth = 1; depth > 0;) {
        const panel range = stack[--depth];
        const double gap = facet_distance(source, vec3_step(n->apex, range.middle, n->axis));
        if (gap < NEEDLE_ACROSS * width * range.middle)
            return false;
        if (gap > NEEDLE_ALONG * length * range.half) {
            n->panels[n->count++] = range;
            continue;
        }
        if (n->count + depth + 2 > NEEDLE_PANELS)
            return false;
        stack[depth++] = (panel){range.middle - range.half / 2, range.half / 2};
        stack[depth++] = (panel){range.middle + range.half / 2, range.half / 2};
    }
    return true;
}

/* By Gauss's rules of eight points along each panel and two across. */
HX_VECTORIZED static double mean_along_needle(const facet *source, const needle *n)
{
    static const double nodes[VECTOR_LANES] = {
        -0.960289856497536232, -0.796666477413626740, -0.525532409916328986, -0.183434642495649805,
        0.183434642495649805,  0.525532409916328986,  0.796666477413626740,  0.960289856497536232};
    static const double weights[VECTOR_LANES] = {
        0.101228536290376259, 0.222381034453374471, 0.313706645877887287, 0.362683783378361983,
        0.362683783378361983, 0.313706645877887287, 0.222381034453374471, 0.101228536290376259};
    double sum = 0;
    for (const panel *range = n->panels; range < n->panels + n->count; range++) {
        facet_points points;
        double shares[FACET_POINTS];
        double values[FACET_POINTS];
        for (int side = 0; side < 2; side++) {
            const vec3 line = vec3_step(n->axis, (2 * side - 1) / sqrt(3), n->half_base);
            for (int i = 0; i < VECTOR_LANES; i++) {
                const double s = range->middle + range->half * nodes[i];
                shares[i + side * VECTOR_LANES] = range->half * weights[i] * s;
                facet_set_point(&points, i + side * VECTOR_LANES, vec3_step(n->apex, s, line));
            }
        }
        facet_field(source, 1 / source->area, (vec3){0, 0, 0}, &points, values);
        sum += weighted_sum(shares, values);
    }
    return sum;
}

static int compare_corners(const hx_triangle *a, const hx_triangle *b)
{
    for (int c = 0; c < 3; c++)
        for (int axis = 0; axis < 3; axis++)
            if (a->corners[c][axis] != b->corners[c][axis])
                return a->corners[c][axis] < b->corners[c][axis] ? -1 : 1;
    return 0;
}

/* A lower bound on the distance from a point to a triangle, times that to its centroid. */
static double scaled_gap(vec3 point, vec3 to_centroid, const hx_triangle *triangle)
{
    double least = INFINITY;
    for (int c = 0; c < 3; c++) {
        const double along = vec3_dot(vec3_sub(triangle_corner(triangle, c), point), to_centroid);
        least = along < least ? along : least;
    }
    return least;
}

typedef double (*edge_method)(const facet *large, const facet *small, double tolerance);

static double recall_by_edges(const galerkin_memo *memo, edge_method method, const facet *large,
                              const hx_triangle *small, double tolerance)
{
    uint64_t key = vector_bits(method == mean_by_edges ? tolerance : -tolerance);
    for (int c = 0; memo && c < 3; c++) {
        const vec3 p = large->corner[c];
        const double *q = small->corners[c];
        const double values[] = {p.x, p.y, p.z, q[0], q[1], q[2]};
        for (int i = 0; i < 6; i++)
            key = hx_hash(key) ^ vector_bits(values[i]);
    }
    key = hx_hash(key);
    double mean = 0;
    if (memo_recall(memo, key, &mean))
        return mean;
    const facet other = facet_of(small);
    mean = method(large, &other, tolerance);
    memo_keep(memo, key, mean);
    return mean;
}

/* The pair is put in a fixed order, so that (b, a) gives the same bits as (a, b). */
static double mean_over_pair(const hx_triangle *a, const hx_triangle *b, fineness f,
                             const galerkin_memo *memo)
{
    const int order = compare_corners(a, b);
    const hx_triangle *pair[2] = {order < 0 ? a : b, order < 0 ? b : a};
    const double radii[2] = {triangle_radius(pair[0]), triangle_radius(pair[1])};
    const vec3 centers[2] = {triangle_centroid(pair[0]), triangle_centroid(pair[1])};
    const vec3 line = vec3_sub(centers[1], centers[0]);
    const double distance = vec3_norm(line);
    if (f.allows_single &&
        scaled_gap(centers[0], line, pair[1]) > f.clearance * radii[0] * distance &&
        scaled_gap(centers[1], vec3_scale(-1, line), pair[0]) > f.clearance * radii[1] * distance)
        return mean_by_product(pair[0], pair[1], centers[0], distance);
    const int big = radii[1] > radii[0];
    const facet large = facet_of(pair[big]);
    if (order == 0)
        return mean_with_itself(&large);
    if (facet_distance(&large, centers[!big]) > f.clearance * radii[!big])
        return mean_one_sided(&large, 1, (vec3){0, 0, 0}, pair[!big]);
    needle n;
    if (f.allows_single && plan_needle(&large, pair[!big], &n))
        return mean_along_needle(&large, &n);
    return recall_by_edges(memo, mean_by_edges, &large, pair[!big],
                           f.edge_tolerance / (distance + radii[big]));
}

double hx_triangle_interaction(const hx_triangle *a, const hx_triangle *b)
{
    return mean_over_pair(a, b, SIX_DIGITS, NULL) / (4 * M_PI);
}

double galerkin_interaction(const hx_triangle *a, const hx_triangle *b, bool fine,
                            const galerkin_memo *memo)
{
    return mean_over_pair(a, b, fine ? TEN_DIGITS : SIX_DIGITS, memo) / (4 * M_PI);
}

static double mean_slope(const hx_triangle *target, const hx_triangle *source,
                         const galerkin_memo *memo)
{
    const facet t = facet_of(target);
    const facet s = facet_of(source);
    const double radii[] = {triangle_radius(target), triangle_radius(source)};
    const facet *wide = t.area / radii[0] > s.area / radii[1] ? &t : &s;
    const facet *narrow = wide == &t ? &s : &t;
    double height = 0;
    for (int c = 0; c < 3; c++)
        height = fmax(height,
                      fabs(vec3_dot(wide->normal, vec3_sub(narrow->corner[c], wide->corner[0]))));
    if (height <= COPLANAR * (vec3_norm(t.corner[0]) + radii[0] + radii[1]))
        return 0;
    if (facet_distance(&t, triangle_centroid(source)) > SLOPE_CLEARANCE * radii[1])
        return -mean_one_sided(&t, 0, t.normal, source);
    if (facet_distance(&s, triangle_centroid(target)) > SLOPE_CLEARANCE * radii[0])
        return mean_one_sided(&s, 0, t.normal, target);
    return recall_by_edges(memo, slope_by_edges, &s, target,
                           SLOPE_TOLERANCE / fmax(s.area, t.area));
}

double galerkin_normal_field(const hx_triangle *target, const hx_triangle *source,
                             const galerkin_memo *memo)
{
    return -mean_slope(target, source, memo) / (4 * M_PI);
}
