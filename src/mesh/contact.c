/* Finds the faces that touch, cuts them along the lines where they do, and leaves one layer where
 * several lie in a plane. */
#include <stdlib.h>

#include "mesh/boxes.h"
#include "mesh/sets.h"
#include "mesh/solid.h"

/* The cosine above which two faces may count as lying in one plane. */
static const double PARALLEL = 0.99;
/* In blurs: a cut that near a fragment's edge is not made. */
static const double SLACK = 2;

/* One face against all that are near it. */
typedef struct {
    solid *s;
    int32_t face;
    facet shape;
    bounds box;
    cut_list cuts;
    fragments covers; /* faces that lie on it, and stay in its stead */
    hx_status status;
} meeting;

bool solid_is_wide(const solid *s, int64_t face)
{
    const hx_triangle *t = &s->faces[face];
    const vec3 blur = s->blur[face];
    return hx_triangle_area(t) > triangle_radius(t) * fmin(blur.x, fmin(blur.y, blur.z));
}

static double height_of(const meeting *m, vec3 point)
{
    return vec3_dot(m->shape.normal, vec3_sub(point, m->shape.corner[0]));
}

/* What of another face lies over or under this one, widened by so many blurs. */
static convex within_prism(const meeting *m, int32_t other, vec3 blur, double widening)
{
    convex part = convex_of(&m->s->faces[other]);
    for (int e = 0; e < 3 && part.count; e++)
        convex_clip(&part, m->shape.outward[e], m->shape.corner[e],
                    widening * blur_along(blur, m->shape.outward[e]));
    return part;
}

static bool find_contact(const meeting *m, int32_t other, vec3 blur, vec3 *place)
{
    const facet *f = &m->shape;
    convex part = within_prism(m, other, blur, 1);
    for (int sign = -1; sign <= 1; sign += 2)
        convex_clip(&part, vec3_scale(sign, f->normal), f->corner[0], blur_along(blur, f->normal));
    /* The widened edges of a sharp corner meet far beyond it. */
    for (int c = 0; c < 3; c++) {
        const vec3 sum = vec3_add(f->outward[c], f->outward[(c + 2) % 3]);
        const vec3 tip = vec3_cross(f->normal, vec3_sub(f->outward[(c + 2) % 3], f->outward[c]));
        if (vec3_dot(sum, sum) < 2)
            convex_clip(&part, tip, f->corner[c], blur_along(blur, tip));
    }
    if (part.count)
        *place = part.corner[0];
    return part.count > 0;
}

/* A part's group is kept at its least face. */
static void join(solid *s, int32_t a, int32_t b, vec3 place)
{
    const int32_t first = s->group[sets_find(s->part, a)];
    const int32_t second = s->group[sets_find(s->part, b)];
    if (first >= 0 && second >= 0 && first != second && s->shorted[0] == s->shorted[1]) {
        s->shorted[0] = (int32_t)hx_min(first, second);
        s->shorted[1] = (int32_t)hx_max(first, second);
        s->contact = place;
    }
    sets_join(s->part, a, b);
    int32_t *group = &s->group[sets_find(s->part, a)];
    *group = *group >= 0 ? *group : (int32_t)hx_max(first, second);
}

static hx_status add_cut(meeting *m, vec3 start, vec3 end, vec3 blur)
{
    const vec3 side = vec3_cross(vec3_sub(end, start), m->shape.normal);
    const double length = vec3_norm(side);
    if (length <= SLACK * vec3_norm(blur))
        return HX_OK;
    return cut_list_add(&m->cuts,
                        (cut_segment){start, end, SLACK * blur_along(blur, side) / length});
}

/* The face of the higher rank stays whole, or else the larger. */
static hx_status overlap(meeting *m, int32_t other, vec3 blur)
{
    const hx_triangle *t = &m->s->faces[other];
    const int above = m->s->rank[other] - m->s->rank[m->face];
    const double excess =
        above ? above : hx_triangle_area(t) - hx_triangle_area(&m->s->faces[m->face]);
    if (excess < 0 || (excess == 0 && other > m->face))
        return HX_OK;
    for (int e = 0; e < 3; e++)
        HX_TRY(add_cut(m, triangle_corner(t, e), triangle_corner(t, (e + 1) % 3), blur));
    return fragments_add(&m->covers, t, other);
}

/* Cuts between the farthest two of the points where a convex shape meets the face's plane. */
static hx_status cross(meeting *m, const convex *part, const double *heights, vec3 along, vec3 blur)
{
    vec3 ends[2] = {{0, 0, 0}, {0, 0, 0}};
    int found = 0;
    for (int c = 0; c < part->count; c++) {
        const int next = (c + 1) % part->count;
        if (heights[c] != 0 && heights[c] * heights[next] >= 0)
            continue;
        const double share = heights[c] == 0 ? 0 : heights[c] / (heights[c] - heights[next]);
        const vec3 point =
            vec3_step(part->corner[c], share, vec3_sub(part->corner[next], part->corner[c]));
        ends[0] = !found || vec3_dot(along, vec3_sub(point, ends[0])) < 0 ? point : ends[0];
        ends[1] = !found || vec3_dot(along, vec3_sub(point, ends[1])) > 0 ? point : ends[1];
        found++;
    }
    return add_cut(m, ends[0], ends[1], blur);
}

/* Whether the other face leaves the plane at once, from one point or from a common edge. */
static bool only_borders(const meeting *m, const hx_triangle *t, double thickness)
{
    int above = 0;
    int below = 0;
    int shared = 0;
    for (int c = 0; c < 3; c++) {
        const double height = height_of(m, triangle_corner(t, c));
        above += height > thickness;
        below += height < -thickness;
        for (int own = 0; own < 3; own++)
            shared += vec3_norm(vec3_sub(triangle_corner(t, c), m->shape.corner[own])) == 0;
    }
    return !(above && below) && (above + below >= 2 || (above + below == 1 && shared == 2));
}

static hx_status cut_by(meeting *m, int32_t other, vec3 blur)
{
    const double thickness = blur_along(blur, m->shape.normal);
    const convex part = within_prism(m, other, blur, -1);
    if (!part.count)
        return HX_OK;
    double heights[CONVEX_CORNERS];
    bool level = true;
    for (int c = 0; c < part.count; c++) {
        const double height = height_of(m, part.corner[c]);
        heights[c] = fabs(height) > thickness ? height : 0;
        level = level && heights[c] == 0;
    }
    const vec3 normal = facet_of(&m->s->faces[other]).normal;
    if (level && fabs(vec3_dot(normal, m->shape.normal)) > PARALLEL)
        return overlap(m, other, blur);
    if (only_borders(m, &m->s->faces[other], thickness))
        return HX_OK;
    return cross(m, &part, heights, vec3_cross(normal, m->shape.normal), blur);
}

static void meet(box_search *search, int32_t other)
{
    meeting *m = search->data;
    solid *s = m->s;
    const bounds box = bounds_of_triangle(&s->faces[other]);
    if (other == m->face || m->status != HX_OK || bounds_distance(&box, &m->box) > search->limit ||
        !solid_is_wide(s, other))
        return;
    const vec3 blur = vec3_add(s->blur[m->face], s->blur[other]);
    vec3 place;
    const bool conduct = s->rank[m->face] >= 0 && s->rank[other] >= 0;
    int32_t *sets = conduct ? s->part : s->cluster;
    if (sets_find(sets, m->face) != sets_find(sets, other)) {
        if (!find_contact(m, other, blur, &place))
            return;
        sets_join(s->cluster, m->face, other);
        if (conduct)
            join(s, m->face, other, place);
    }
    m->status = cut_by(m, other, blur);
}

static bool is_covered(const meeting *m, const hx_triangle *fragment)
{
    const vec3 center = triangle_centroid(fragment);
    for (int64_t i = 0; i < m->covers.count; i++) {
        const facet cover = facet_of(&m->covers.triangles[i]);
        bool inside = true;
        for (int e = 0; e < 3; e++)
            inside = inside && vec3_dot(cover.outward[e], vec3_sub(center, cover.corner[e])) <=
                                   blur_along(m->s->blur[m->face], cover.outward[e]);
        if (inside)
            return true;
    }
    return false;
}

static hx_status cut_face(meeting *m, const box_tree *tree, double widest_blur)
{
    solid *s = m->s;
    m->shape = facet_of(&s->faces[m->face]);
    m->box = bounds_of_triangle(&s->faces[m->face]);
    m->covers.count = 0;
    box_tree_search(
        tree, &(box_search){.around = m->box, .limit = 2 * widest_blur, .visit = meet, .data = m});
    HX_TRY(m->status);
    int64_t kept = s->cut.count;
    HX_TRY(cut_triangle(&s->faces[m->face], m->face, &m->cuts, &s->cut));
    for (int64_t i = kept; i < s->cut.count; i++)
        if (!is_covered(m, &s->cut.triangles[i]))
            s->cut.triangles[kept++] = s->cut.triangles[i];
    s->cut.count = kept;
    return HX_OK;
}

hx_status solid_cut(solid *s)
{
    HX_TRY(sets_create(s->count, &s->cluster));
    HX_TRY(sets_create(s->count, &s->part));
    double widest_blur = 0;
    for (int64_t f = 0; f < s->count; f++)
        widest_blur = fmax(widest_blur, vec3_norm(s->blur[f]));
    box_tree tree;
    meeting m = {.s = s};
    hx_status status = box_tree_build(s->count, s->faces, NULL, &tree);
    for (; status == HX_OK && m.face < s->count; m.face++)
        if (solid_is_wide(s, m.face))
            status = cut_face(&m, &tree, widest_blur);
    for (int32_t f = 0; f < s->count; f++)
        s->group[f] = s->group[f] >= 0 ? s->group[f] : s->group[sets_find(s->part, f)];
    box_tree_free(&tree);
    free(m.cuts.items);
    fragments_free(&m.covers);
    return status;
}
