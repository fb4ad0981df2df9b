#include "mesh/locate.h"

/* Of a triangle's radius: by how much a ray may miss it, and a point lie off it. */
static const double SEAM = 1e-9;
static const double TOUCH = 1e-5;
/* The cosine below which a turn is sharp, and within how many radii of a centroid it counts. */
static const double SHARP = 0.9;
static const double NEARBY = 1.2;

hx_status locator_build(const mesh *surface, locator *l)
{
    *l = (locator){.surface = surface};
    for (int64_t i = 0; i < surface->count; i++)
        l->margin = fmax(l->margin, TOUCH * triangle_radius(&surface->triangles[i]));
    return box_tree_build(surface->count, surface->triangles, NULL, &l->tree);
}

void locator_free(locator *l)
{
    box_tree_free(&l->tree);
}

typedef struct {
    const mesh *surface;
    int32_t own, found;
} finding;

static void try_to_hit(box_search *search, int32_t i)
{
    finding *f = search->data;
    if (i == f->own || !f->surface->pieces[f->surface->piece[i]].closed)
        return;
    const hx_triangle *t = &f->surface->triangles[i];
    const vec3 origin = vec3_load(search->around.low);
    const vec3 span = triangle_span(t);
    const double distance =
        vec3_dot(span, vec3_sub(triangle_corner(t, 0), origin)) / vec3_dot(span, search->ray);
    if (!(distance > 0 && distance < search->limit))
        return;
    const facet shape = facet_of(t);
    const vec3 point = vec3_step(origin, distance, search->ray);
    for (int e = 0; e < 3; e++)
        if (vec3_dot(shape.outward[e], vec3_sub(point, shape.corner[e])) > SEAM * shape.length[e])
            return;
    search->limit = distance;
    f->found = i;
}

int32_t locator_shoot(const locator *l, vec3 origin, vec3 direction, int32_t own, double *distance)
{
    finding f = {l->surface, own, -1};
    box_search search = {.around = bounds_of_points(origin, origin),
                         .ray = direction,
                         .limit = *distance,
                         .margin = l->margin,
                         .visit = try_to_hit,
                         .data = &f};
    box_tree_search(&l->tree, &search);
    *distance = search.limit;
    return f.found;
}

/* A ray from within first meets a back. Three vote, since one may pass through a crack. */
bool locator_encloses(const locator *l, vec3 point)
{
    static const vec3 rays[] = {
        {0.713, 0.389, 0.577}, {-0.431, 0.827, -0.353}, {0.293, -0.641, -0.709}};
    int votes[2] = {0, 0};
    for (int r = 0; r < 3 && votes[0] < 2 && votes[1] < 2; r++) {
        const vec3 ray = vec3_scale(1 / vec3_norm(rays[r]), rays[r]);
        const int32_t hit = locator_shoot(l, point, ray, -1, &(double){INFINITY});
        votes[hit >= 0 && vec3_dot(triangle_span(&l->surface->triangles[hit]), ray) > 0]++;
    }
    return votes[1] > votes[0];
}

static void try_to_touch(box_search *search, int32_t i)
{
    finding *f = search->data;
    const facet shape = facet_of(&f->surface->triangles[i]);
    if (f->found < 0 && facet_distance(&shape, vec3_load(search->around.low)) <=
                            TOUCH * triangle_radius(&f->surface->triangles[i]))
        f->found = i;
}

int32_t locator_touch(const locator *l, vec3 point)
{
    finding f = {l->surface, -1, -1};
    box_tree_search(&l->tree, &(box_search){.around = bounds_of_points(point, point),
                                            .limit = l->margin,
                                            .visit = try_to_touch,
                                            .data = &f});
    return f.found;
}

static void look_for_turn(box_search *search, int32_t i)
{
    finding *f = search->data;
    const vec3 own = triangle_span(&f->surface->triangles[f->own]);
    const vec3 other = triangle_span(&f->surface->triangles[i]);
    if (f->found >= 0 || vec3_dot(own, other) > SHARP * vec3_norm(own) * vec3_norm(other))
        return;
    const facet shape = facet_of(&f->surface->triangles[i]);
    if (facet_distance(&shape, vec3_load(search->around.low)) > search->limit)
        return;
    f->found = i;
    search->limit = -1;
}

bool locator_is_near_edge(const locator *l, int32_t triangle)
{
    const hx_triangle *t = &l->surface->triangles[triangle];
    const vec3 center = triangle_centroid(t);
    finding f = {l->surface, triangle, -1};
    box_tree_search(&l->tree, &(box_search){.around = bounds_of_points(center, center),
                                            .limit = NEARBY * triangle_radius(t),
                                            .visit = look_for_turn,
                                            .data = &f});
    return f.found >= 0;
}
