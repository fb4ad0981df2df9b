#include "bem/probes.h"

#include <stdlib.h>

#include "base/memory.h"
#include "io/mesh/boxes.h"

/* Of a triangle's radius: about the spacing of its probes. */
static const double NARROW = 0.5;
/* Of a triangle's width: clear of rounding, and too little to change the field. */
static const double LIFT = 1e-5;

double probes_narrow(const hx_triangle *triangle)
{
    return NARROW * triangle_radius(triangle);
}

static vec3 nearest_point(const facet *f, vec3 point)
{
    vec3 best = vec3_step(point, -vec3_dot(vec3_sub(point, f->corner[0]), f->normal), f->normal);
    double least = INFINITY;
    for (int e = 0; e < 3; e++) {
        const vec3 arm = vec3_sub(point, f->corner[e]);
        if (vec3_dot(arm, f->outward[e]) <= 0)
            continue;
        const vec3 tangent = vec3_cross(f->normal, f->outward[e]);
        const vec3 foot =
            vec3_step(f->corner[e], fmax(0, fmin(vec3_dot(arm, tangent), f->length[e])), tangent);
        const double distance = vec3_norm(vec3_sub(point, foot));
        best = distance < least ? foot : best;
        least = fmin(least, distance);
    }
    return best;
}

typedef struct {
    const mesh *surface;
    int32_t triangle;
    vec3 point;
} nearest;

static void approach(box_search *search, int32_t triangle)
{
    nearest *found = search->data;
    const hx_triangle *t = &found->surface->triangles[triangle];
    const bounds box = bounds_of_triangle(t);
    if (found->surface->piece[triangle] == *search->avoid ||
        bounds_distance(&box, &search->around) >= search->limit)
        return;
    const facet f = facet_of(t);
    const vec3 from = vec3_load(search->around.low);
    const vec3 point = nearest_point(&f, from);
    const double distance = vec3_norm(vec3_sub(point, from));
    if (distance < search->limit) {
        search->limit = distance;
        *found = (nearest){found->surface, triangle, point};
    }
}

static hx_status find_gaps(const mesh *surface, probe_set *probes)
{
    double widest = 0;
    for (int64_t i = 0; i < surface->count; i++)
        widest = fmax(widest, probes_narrow(&surface->triangles[i]));
    box_tree tree;
    const hx_status status =
        box_tree_build(surface->count, surface->triangles, surface->piece, &tree);
    for (int32_t p = 0; status == HX_OK && p < PROBES_A_TRIANGLE * surface->count; p++) {
        const int32_t own = p / PROBES_A_TRIANGLE;
        if (p % PROBES_A_TRIANGLE == 3)
            continue;
        nearest found = {surface, -1, {0, 0, 0}};
        box_search search = {.around = bounds_of_points(probes->points[p], probes->points[p]),
                             .limit = widest,
                             .avoid = &surface->piece[own],
                             .visit = approach,
                             .data = &found};
        box_tree_search(&tree, &search);
        if (found.triangle < 0 || search.limit == 0 ||
            search.limit >= fmax(probes_narrow(&surface->triangles[own]),
                                 probes_narrow(&surface->triangles[found.triangle])))
            continue;
        probes->gaps[probes->gap_count++] = (probe_gap){p, found.triangle, search.limit};
        probes->points[probes->count++] = found.point;
    }
    box_tree_free(&tree);
    return status;
}

hx_status probes_place(const mesh *surface, bool with_gaps, probe_set *probes)
{
    const int64_t most_gaps = with_gaps && surface->piece_count > 1 ? 3 * surface->count : 0;
    *probes = (probe_set){0};
    HX_TRY(HX_NEW(probes->points, PROBES_A_TRIANGLE * surface->count + most_gaps));
    HX_TRY(HX_NEW(probes->gaps, most_gaps));
    for (int64_t i = 0; i < surface->count; i++) {
        hx_triangle quarters[PROBES_A_TRIANGLE];
        mesh_quarters(&surface->triangles[i], quarters);
        const facet f = facet_of(&surface->triangles[i]);
        const double lift = surface->triangles[i].dipole_length > 0
                                ? LIFT * f.area / triangle_radius(&surface->triangles[i])
                                : 0;
        for (int q = 0; q < PROBES_A_TRIANGLE; q++)
            probes->points[probes->count++] =
                vec3_step(triangle_centroid(&quarters[q]), lift, f.normal);
    }
    return most_gaps ? find_gaps(surface, probes) : HX_OK;
}

void probes_free(probe_set *probes)
{
    free(probes->points);
    free(probes->gaps);
    *probes = (probe_set){0};
}
