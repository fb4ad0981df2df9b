#include "bem/probes.h"

#include <stdlib.h>

#include "base/memory.h"
#include "mesh/boxes.h"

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
        mesh_insulates(found->surface, triangle) ||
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

/* From the conductor's point that is nearest to the interface's centroid, back to the interface. */
static void approach_interface(box_search *search, int32_t triangle)
{
    nearest *found = search->data;
    const hx_triangle *t = &found->surface->triangles[triangle];
    const bounds box = bounds_of_triangle(t);
    if (mesh_insulates(found->surface, triangle) ||
        bounds_distance(&box, &search->around) >= search->limit)
        return;
    const hx_triangle *own = &found->surface->triangles[found->triangle];
    const facet conductor = facet_of(t);
    const facet interface = facet_of(own);
    const vec3 from = nearest_point(&conductor, triangle_centroid(own));
    const vec3 point = nearest_point(&interface, from);
    const double distance = vec3_norm(vec3_sub(point, from));
    found->point = distance < search->limit ? point : found->point;
    search->limit = fmin(search->limit, distance);
}

static void find_spots(const mesh *surface, const box_tree *tree, probe_set *probes)
{
    for (int32_t i = 0; i < surface->count; i++) {
        if (!mesh_insulates(surface, i))
            continue;
        const hx_triangle *t = &surface->triangles[i];
        nearest found = {surface, i, triangle_centroid(t)};
        box_tree_search(tree, &(box_search){.around = bounds_of_triangle(t),
                                            .limit = probes_narrow(t),
                                            .avoid = &surface->piece[i],
                                            .visit = approach_interface,
                                            .data = &found});
        probes->points[probes->count++] = found.point;
    }
}

static hx_status find_gaps(const mesh *surface, probe_set *probes)
{
    double widest = 0;
    for (int64_t i = 0; i < surface->count; i++)
        if (!mesh_insulates(surface, i))
            widest = fmax(widest, probes_narrow(&surface->triangles[i]));
    box_tree tree;
    const hx_status status =
        box_tree_build(surface->count, surface->triangles, surface->piece, &tree);
    for (int32_t p = 0; status == HX_OK && p < PROBES_A_TRIANGLE * surface->count; p++) {
        const int32_t own = p / PROBES_A_TRIANGLE;
        if (p % PROBES_A_TRIANGLE == 3 || mesh_insulates(surface, own))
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
    if (status == HX_OK)
        find_spots(surface, &tree, probes);
    box_tree_free(&tree);
    return status;
}

void probes_on_triangle(const hx_triangle *triangle, int side, vec3 points[PROBES_A_TRIANGLE])
{
    hx_triangle quarters[PROBES_A_TRIANGLE];
    mesh_quarters(triangle, quarters);
    const facet f = facet_of(triangle);
    const double lift = side * LIFT * f.area / triangle_radius(triangle);
    for (int q = 0; q < PROBES_A_TRIANGLE; q++)
        points[q] = vec3_step(triangle_centroid(&quarters[q]), lift, f.normal);
}

hx_status probes_place(const mesh *surface, probe_set *probes)
{
    const int64_t most_gaps = surface->piece_count > 1 ? 3 * surface->count : 0;
    *probes = (probe_set){0};
    HX_TRY(HX_NEW(probes->points, PROBES_A_TRIANGLE * surface->count + most_gaps));
    HX_TRY(HX_NEW(probes->gaps, most_gaps));
    for (int64_t i = 0; i < surface->count; i++, probes->count += PROBES_A_TRIANGLE)
        probes_on_triangle(&surface->triangles[i], 0, &probes->points[probes->count]);
    return most_gaps ? find_gaps(surface, probes) : HX_OK;
}

void probes_free(probe_set *probes)
{
    free(probes->points);
    free(probes->gaps);
    *probes = (probe_set){0};
}
