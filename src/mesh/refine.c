/* Refinement. Neighbors cut their common edge at the very same point, so they go on sharing it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "mesh/cut.h"

/* A bisection leaves one more triangle waiting, and few halve an edge. The count passes its limit
 * long before the stack can fill. */
enum { MAX_WAITING = 512 };
/* Of a triangle's area: a fragment that only rounding made. */
static const double SPECK = 1e-12;

static vec3 midpoint(const hx_triangle *t, int e)
{
    return vec3_scale(0.5, vec3_add(triangle_corner(t, e), triangle_corner(t, (e + 1) % 3)));
}

void mesh_quarters(const hx_triangle *triangle, hx_triangle quarters[4])
{
    for (int c = 0; c < 4; c++)
        quarters[c] = *triangle;
    for (int e = 0; e < 3; e++) {
        const vec3 middle = midpoint(triangle, e);
        vec3_store(middle, quarters[e].corners[(e + 1) % 3]);
        vec3_store(middle, quarters[(e + 1) % 3].corners[e]);
        vec3_store(middle, quarters[3].corners[e]);
    }
}

/* Adds what of triangle i lies in a quarter of its given triangle. */
static hx_status add_overlap(const mesh *surface, int32_t i, const hx_triangle *quarter,
                             fragments *list)
{
    if (hx_triangle_area(&surface->triangles[i]) >=
        (1 - SPECK) * hx_triangle_area(&surface->given[surface->source[i]]))
        return hx_triangle_is_flat(quarter) ? HX_OK : fragments_add(list, quarter, i);
    const facet f = facet_of(quarter);
    convex shape = convex_of(&surface->triangles[i]);
    for (int e = 0; e < 3; e++)
        convex_clip(&shape, f.outward[e], f.corner[e], 0);
    const int64_t first = list->count;
    HX_TRY(fragments_add_convex(list, shape, i));
    /* Rounding leaves specks where a corner lies on the quarter's edge. */
    int64_t kept = first;
    for (int64_t j = first; j < list->count; j++)
        if (hx_triangle_area(&list->triangles[j]) > SPECK * f.area &&
            !hx_triangle_is_flat(&list->triangles[j]))
            list->triangles[kept++] = list->triangles[j];
    list->count = kept;
    return HX_OK;
}

/* Each fragment goes with the given quarter that holds it, whose number `ends` tells: for each, the
 * count of fragments up to its last. */
static hx_status quarter_into(const mesh *surface, hx_triangle *given, int64_t *ends,
                              fragments *list)
{
    for (int32_t g = 0, first = 0, last = 0; g < surface->given_count; g++, first = last) {
        while (last < surface->count && surface->source[last] == g)
            last++;
        mesh_quarters(&surface->given[g], &given[4 * g]);
        for (int64_t q = 4 * (int64_t)g; q < 4 * (int64_t)g + 4; q++) {
            for (int32_t i = first; i < last; i++)
                HX_TRY(add_overlap(surface, i, &given[q], list));
            ends[q] = list->count;
        }
    }
    return HX_OK;
}

static hx_status quarter_all(mesh *surface)
{
    hx_triangle *given = hx_alloc(4 * surface->given_count, sizeof *given);
    int64_t *ends = hx_alloc(4 * surface->given_count, sizeof *ends);
    fragments list = {0};
    const hx_status status =
        given && ends ? fragments_replace(quarter_into(surface, given, ends, &list), &list, surface)
                      : HX_ERROR_MEMORY;
    for (int32_t i = 0, q = 0; status == HX_OK && i < surface->count; i++) {
        while (ends[q] <= i)
            q++;
        surface->source[i] = q;
    }
    free(status == HX_OK ? surface->given : given);
    free(ends);
    HX_TRY(status);
    surface->given = given;
    surface->given_count *= 4;
    return HX_OK;
}

hx_status mesh_refine(mesh *surface, int64_t times)
{
    const double count = (double)surface->given_count * pow(4, (double)times);
    if (count > MESH_MAX_TRIANGLES)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "refining %" PRId64 " triangles %" PRId64
                       " times would make %.3g, more than the limit of %d",
                       surface->given_count, times, count, MESH_MAX_TRIANGLES);
    for (int64_t i = 0; i < times; i++)
        HX_TRY(quarter_all(surface));
    return HX_OK;
}

/* The longest edge if it passes the limit, or else -1. */
static int edge_to_cut(const hx_triangle *t, double limit)
{
    int longest = -1;
    double square = limit * limit;
    for (int e = 0; e < 3; e++) {
        const vec3 edge = vec3_sub(triangle_corner(t, (e + 1) % 3), triangle_corner(t, e));
        longest = vec3_dot(edge, edge) > square ? e : longest;
        square = longest == e ? vec3_dot(edge, edge) : square;
    }
    return longest;
}

/* Adds the triangles that bisection makes of one to the list, unless that is NULL, and to `count`,
 * which stops just past the limit. */
static hx_status bisect(const mesh *surface, int32_t i, double limit, int64_t *count,
                        fragments *list)
{
    hx_triangle waiting[MAX_WAITING];
    waiting[0] = surface->triangles[i];
    for (int depth = 1; depth > 0 && *count <= MESH_MAX_TRIANGLES;) {
        const hx_triangle t = waiting[--depth];
        const int e = edge_to_cut(&t, limit);
        if (e >= 0 && depth + 2 > MAX_WAITING) {
            *count = INT64_MAX;
            break;
        }
        for (int half = 0; e >= 0 && half < 2; half++) {
            waiting[depth] = t;
            vec3_store(midpoint(&t, e), waiting[depth++].corners[(e + half) % 3]);
        }
        if (e < 0 && list)
            HX_TRY(fragments_add(list, &t, i));
        *count += e < 0;
    }
    return HX_OK;
}

hx_status mesh_limit_edges(mesh *surface, double limit)
{
    double fewest = 0; /* were they all equilateral */
    for (int32_t p = 0; p < surface->piece_count; p++)
        fewest += surface->pieces[p].area / (sqrt(3) / 4 * limit * limit);
    int64_t count = fewest > MESH_MAX_TRIANGLES ? INT64_MAX : 0;
    for (int32_t i = 0; i < surface->count; i++)
        HX_TRY(bisect(surface, i, limit, &count, NULL));
    if (count > MESH_MAX_TRIANGLES)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "edges of at most %.3g would take more triangles than the limit of %d",
                       limit, MESH_MAX_TRIANGLES);
    fragments list = {0};
    hx_status status = HX_OK;
    for (int32_t i = 0; i < surface->count && status == HX_OK; i++)
        status = bisect(surface, i, limit, &(int64_t){0}, &list);
    return fragments_replace(status, &list, surface);
}

void mesh_average(const mesh *surface, int64_t columns, int width, const double *values,
                  double *means)
{
    memset(means, 0, (size_t)(columns * width * surface->given_count) * sizeof *means);
    for (int64_t i = 0; i < surface->count; i++) {
        const int32_t g = surface->source[i];
        const double share =
            hx_triangle_area(&surface->triangles[i]) / hx_triangle_area(&surface->given[g]);
        for (int64_t c = 0; c < columns; c++)
            for (int part = 0; part < width; part++)
                means[(g + c * surface->given_count) * width + part] +=
                    share * values[(i + c * surface->count) * width + part];
    }
}
