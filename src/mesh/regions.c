/* Sorts the sides of the fragments into the regions of space that they look into.
 *
 * Two sides are in one region if they face each other around an edge, or if a ray from one meets
 * the other. Those tests are many times as many as are needed, so a doubtful one is left out. */
#include <stdlib.h>

#include "base/hash.h"
#include "mesh/boxes.h"
#include "mesh/sets.h"
#include "mesh/solid.h"

/* In blurs: how far apart cutting may have left two fragments that meet. */
static const double SEAM = 3;
/* Where an edge is looked at: not at a simple fraction, where other fragments have corners. */
static const double STATION = 0.43702;
/* The sine of the angle that an edge may make with a fragment that it lies on. */
static const double ASKEW = 0.02;
/* How far a ray leans from the normal, at most, along each axis. */
static const double LEAN = 0.45;

static facet facet_at(const solid *s, int32_t fragment)
{
    return facet_of(&s->cut.triangles[fragment]);
}

static vec3 blur_between(const solid *s, int32_t a, int32_t b)
{
    return vec3_scale(SEAM, vec3_add(s->blur[s->cut.parent[a]], s->blur[s->cut.parent[b]]));
}

/* The fragments about an edge, like the pages of a book. Angles run from this fragment, through
 * its front. */
typedef struct {
    const solid *s;
    int32_t fragment;
    vec3 point, spine, inward, normal;
    bool doubtful;
    struct {
        double angle;
        int32_t side;
    } first, last; /* the sides that its front and its back face */
} book;

static void add_page(book *b, int32_t other, vec3 normal, vec3 direction, double uncertainty)
{
    const double x = vec3_dot(direction, b->inward);
    const double y = vec3_dot(direction, b->normal);
    const double angle = atan2(y, x) + (y < 0 ? 2 * M_PI : 0);
    const vec3 onward = vec3_step(vec3_scale(x, b->normal), -y, b->inward);
    const bool faces_onward = vec3_dot(normal, onward) > 0;
    b->doubtful = b->doubtful || fabs(angle - b->first.angle) < uncertainty ||
                  fabs(angle - b->last.angle) < uncertainty ||
                  fmin(angle, 2 * M_PI - angle) < uncertainty;
    if (angle < b->first.angle) {
        b->first.angle = angle;
        b->first.side = solid_side(other, faces_onward);
    }
    if (angle > b->last.angle) {
        b->last.angle = angle;
        b->last.side = solid_side(other, !faces_onward);
    }
}

/* How far a fragment goes on from a point that is on it or nearly, in a direction in its plane. */
static double extent(const facet *f, vec3 point, vec3 direction)
{
    double least = INFINITY;
    for (int e = 0; e < 3; e++) {
        const double rate = vec3_dot(f->outward[e], direction);
        if (rate > 0)
            least = fmin(least, vec3_dot(f->outward[e], vec3_sub(f->corner[e], point)) / rate);
    }
    return least;
}

static void leaf_through(box_search *search, int32_t other)
{
    book *b = search->data;
    const solid *s = b->s;
    const bounds box = bounds_of_triangle(&s->cut.triangles[other]);
    if (other == b->fragment || bounds_distance(&box, &search->around) > search->limit ||
        sets_find(s->cluster, s->cut.parent[other]) !=
            sets_find(s->cluster, s->cut.parent[b->fragment]))
        return;
    const facet f = facet_at(s, other);
    const vec3 blur = blur_between(s, b->fragment, other);
    const double seam = vec3_norm(blur);
    if (facet_distance(&f, b->point) > seam ||
        fabs(vec3_dot(f.normal, vec3_sub(b->point, f.corner[0]))) > blur_along(blur, f.normal))
        return;
    int pages = 0;
    for (int sign = -1; sign <= 1 && fabs(vec3_dot(f.normal, b->spine)) < ASKEW; sign += 2) {
        const vec3 direction = vec3_scale(sign, vec3_cross(f.normal, b->spine));
        const double width = extent(&f, b->point, direction);
        if (width > seam)
            add_page(b, other, f.normal, direction, blur_along(blur, f.normal) / width);
        pages += width > seam;
    }
    b->doubtful = b->doubtful || !pages;
}

static void link_around_edges(const solid *s, const box_tree *tree, int32_t fragment, double seam)
{
    const facet f = facet_at(s, fragment);
    for (int e = 0; e < 3; e++) {
        if (2 * f.area / f.length[e] < 2 * vec3_norm(blur_between(s, fragment, fragment)))
            continue;
        const vec3 edge = vec3_sub(f.corner[(e + 1) % 3], f.corner[e]);
        book b = {.s = s,
                  .fragment = fragment,
                  .point = vec3_step(f.corner[e], STATION, edge),
                  .spine = vec3_scale(1 / f.length[e], edge),
                  .inward = vec3_scale(-1, f.outward[e]),
                  .normal = f.normal,
                  .first = {2 * M_PI, solid_side(fragment, true)},
                  .last = {0, solid_side(fragment, false)}};
        box_tree_search(tree, &(box_search){.around = bounds_of_points(b.point, b.point),
                                            .limit = seam,
                                            .visit = leaf_through,
                                            .data = &b});
        if (b.doubtful)
            continue;
        sets_join(s->regions, solid_side(fragment, false), b.first.side);
        sets_join(s->regions, solid_side(fragment, true), b.last.side);
    }
}

typedef struct {
    const solid *s;
    int32_t fragment;
    int32_t side; /* that is hit first */
    bool doubtful;
} shot;

static void try_to_hit(box_search *search, int32_t other)
{
    shot *ray = search->data;
    const facet f = facet_at(ray->s, other);
    const vec3 origin = vec3_load(search->around.low);
    const double rate = vec3_dot(f.normal, search->ray);
    if (other == ray->fragment || rate == 0)
        return;
    const vec3 blur = blur_between(ray->s, ray->fragment, other);
    const double distance = vec3_dot(f.normal, vec3_sub(f.corner[0], origin)) / rate;
    const double near = blur_along(blur, f.normal) / (2 * SEAM * fabs(rate));
    if (distance < -near || distance > search->limit)
        return;
    const vec3 point = vec3_step(origin, distance, search->ray);
    const double seam = vec3_norm(blur) / fabs(rate);
    if (facet_distance(&f, point) > seam)
        return;
    search->limit = fmax(distance, 0);
    ray->side = solid_side(other, rate > 0);
    ray->doubtful = distance <= near;
    for (int e = 0; e < 3; e++)
        ray->doubtful =
            ray->doubtful || vec3_dot(f.outward[e], vec3_sub(point, f.corner[e])) > -seam;
}

static void link_along_ray(const solid *s, const box_tree *tree, int32_t fragment, bool back,
                           double seam)
{
    const int32_t side = solid_side(fragment, back);
    const vec3 origin = triangle_centroid(&s->cut.triangles[fragment]);
    const uint64_t seed = 3 * (uint64_t)side;
    const vec3 lean = {hx_noise(seed), hx_noise(seed + 1), hx_noise(seed + 2)};
    const vec3 normal = vec3_scale(back ? -1 : 1, facet_at(s, fragment).normal);
    shot ray = {s, fragment, SOLID_OUTSIDE, false};
    box_tree_search(tree, &(box_search){.around = bounds_of_points(origin, origin),
                                        .ray = vec3_step(normal, LEAN, lean),
                                        .limit = INFINITY,
                                        .margin = seam,
                                        .visit = try_to_hit,
                                        .data = &ray});
    if (!ray.doubtful)
        sets_join(s->regions, side, ray.side);
}

hx_status solid_find_regions(solid *s)
{
    HX_TRY(sets_create(solid_side(s->cut.count, false), &s->regions));
    double seam = 0;
    for (int32_t i = 0; i < s->cut.count; i++)
        seam = fmax(seam, vec3_norm(blur_between(s, i, i)));
    box_tree tree;
    const hx_status status = box_tree_build(s->cut.count, s->cut.triangles, NULL, &tree);
    for (int32_t i = 0; status == HX_OK && i < s->cut.count; i++)
        link_around_edges(s, &tree, i, seam);
    for (int32_t i = 0; status == HX_OK && i < s->cut.count; i++)
        for (int back = 0; back < 2; back++)
            if (sets_find(s->regions, solid_side(i, back)) != SOLID_OUTSIDE)
                link_along_ray(s, &tree, i, back, seam);
    box_tree_free(&tree);
    return status;
}
