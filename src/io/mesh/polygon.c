/* Cuts a polygon, convex or not, into triangles by clipping its ears. */
#include <string.h>

#include "io/mesh/draft.h"

/* A corner that turns by less than this many radians is straight. */
static const double STRAIGHT = 1e-6;

typedef struct {
    draft *d;
    int32_t group;
    bool reversed; /* the corners are walked against the file's order */
    vec3 normal;
} polygon;

static vec3 corner_at(const draft *d, int c)
{
    return d->vertices[d->corners[(c + d->corner_count) % d->corner_count]];
}

static int compare_places(vec3 a, vec3 b)
{
    return 4 * soup_compare(a.x, b.x) + 2 * soup_compare(a.y, b.y) + soup_compare(a.z, b.z);
}

/* Makes a face of a corner and its two neighbors, and removes the corner. */
static void clip(const polygon *p, int c)
{
    draft *d = p->d;
    const int n = d->corner_count;
    const int step = p->reversed ? n - 1 : 1;
    if (d->face_count == MESH_MAX_TRIANGLES)
        scan_fail(&d->in, "there are more triangles than the limit of %d", MESH_MAX_TRIANGLES);
    d->faces = draft_grow(d, d->faces, sizeof *d->faces, d->face_count, &d->face_capacity);
    if (scan_ok(&d->in))
        d->faces[d->face_count++] = (soup_face){
            .vertex = {d->corners[(c + n - step) % n], d->corners[c], d->corners[(c + step) % n]},
            .group = p->group};
    memmove(&d->corners[c], &d->corners[c + 1], (size_t)(n - c - 1) * sizeof *d->corners);
    d->corner_count--;
}

/* 1 if the path a, b, c turns with the polygon, -1 if against it, and 0 if it is straight. */
static int turn(const polygon *p, vec3 a, vec3 b, vec3 c)
{
    const double sine = vec3_dot(vec3_span(a, b, c), p->normal);
    const double least = STRAIGHT * vec3_norm(vec3_sub(b, a)) * vec3_norm(vec3_sub(c, b));
    return (sine > least) - (sine < -least);
}

static bool is_ear(const polygon *p, int c)
{
    const vec3 ear[3] = {corner_at(p->d, c - 1), corner_at(p->d, c), corner_at(p->d, c + 1)};
    if (turn(p, ear[0], ear[1], ear[2]) <= 0)
        return false;
    for (int other = 0; other < p->d->corner_count; other++) {
        const vec3 point = p->d->vertices[p->d->corners[other]];
        bool inside = true;
        for (int e = 2; inside && e >= 0; e--)
            inside = turn(p, ear[e], ear[(e + 1) % 3], point) >= 0 && compare_places(point, ear[e]);
        if (inside)
            return false;
    }
    return true;
}

/* Starts at the lowest corner and heads for its lower neighbor, so that a polygon that is repeated
 * in another order, as the back of a two-sided face is, gives the same triangles. */
static void put_in_order(polygon *p)
{
    draft *d = p->d;
    const int n = d->corner_count;
    int lowest = 0;
    for (int c = 1; c < n; c++)
        lowest = compare_places(corner_at(d, c), corner_at(d, lowest)) < 0 ? c : lowest;
    p->reversed = compare_places(corner_at(d, lowest - 1), corner_at(d, lowest + 1)) < 0;
    int32_t ordered[MESH_MAX_CORNERS];
    for (int c = 0; c < n; c++)
        ordered[c] = d->corners[(lowest + (p->reversed ? n - c : c)) % n];
    memcpy(d->corners, ordered, (size_t)n * sizeof *ordered);
}

static vec3 unit_normal(const draft *d)
{
    vec3 sum = {0, 0, 0};
    for (int c = 2; c < d->corner_count; c++)
        sum = vec3_add(sum, vec3_span(corner_at(d, 0), corner_at(d, c - 1), corner_at(d, c)));
    return vec3_norm(sum) > 0 ? vec3_scale(1 / vec3_norm(sum), sum) : sum;
}

static void clip_ears(polygon *p)
{
    draft *d = p->d;
    put_in_order(p);
    p->normal = unit_normal(d);
    /* Of a quadrilateral's diagonals, the shorter makes the better triangles. */
    int c = vec3_norm(vec3_sub(corner_at(d, 2), corner_at(d, 0))) <
            vec3_norm(vec3_sub(corner_at(d, 3), corner_at(d, 1)));
    for (int misses = 0; d->corner_count >= 3 && misses < d->corner_count;) {
        misses++;
        if (is_ear(p, c)) {
            clip(p, c);
            misses = 0;
        }
        c = (c + 1) % d->corner_count;
    }
}

void draft_close_polygon(draft *d, int32_t group)
{
    if (d->corner_count < 3)
        scan_fail(&d->in, "a face has %d corners, and needs at least 3", d->corner_count);
    polygon p = {.d = d, .group = group};
    const bool is_triangle = d->corner_count == 3;
    if (!is_triangle && scan_ok(&d->in))
        clip_ears(&p);
    /* What has no ear has no area, and is dropped later, unless the polygon crosses itself. */
    while (d->corner_count >= 3 && scan_ok(&d->in)) {
        hx_triangle rest = {0};
        for (int c = 0; c < 3; c++)
            vec3_store(corner_at(d, c), rest.corners[c]);
        if (!is_triangle && !hx_triangle_is_flat(&rest))
            scan_fail(&d->in, "a polygon crosses itself: are its corners in order?");
        clip(&p, 1);
    }
    d->corner_count = 0;
}
