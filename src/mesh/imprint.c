/* Across a narrow gap the charge mirrors the other conductor's outline. Triangles that straddle
 * that outline would have to be as small as the gap, and those cut along it need not. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "mesh/boxes.h"
#include "mesh/cut.h"

/* The cosine below which two faces meet at a sharp edge. */
static const double SHARP = 0.8;
/* A gap is narrow under these parts of the edge's length and of the triangle's radius. */
static const double PART_OF_EDGE = 0.5;
static const double PART_OF_TRIANGLE = 0.1;
/* Of an interface's triangle: a conductor that near rests on it, and has cut it already. */
static const double RESTING = 1e-5;
/* In gaps: shadows that near each other are one. */
static const double SLACK = 0.25;

/* Side 3 t + e of triangle t runs from its corner e to the next. */
typedef struct {
    double ends[2][3]; /* in a fixed order */
    int32_t side;
} edge;

static int compare_places(const double *a, const double *b, int count)
{
    for (int i = 0; i < count; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static int compare_edges(const void *a, const void *b)
{
    const edge *p = a;
    const edge *q = b;
    const int order = compare_places(p->ends[0], q->ends[0], 3);
    return order ? order : compare_places(p->ends[1], q->ends[1], 3);
}

static vec3 outward_of(const mesh *surface, const edge *e)
{
    return facet_of(&surface->triangles[e->side / 3]).outward[e->side % 3];
}

/* Lists each sharp edge of a conductor as a triangle of no area, with its piece as the parent. An
 * edge that no other triangle has from end to end counts as sharp. */
static hx_status find_sharp_edges(const mesh *surface, fragments *sharp)
{
    const int64_t sides = 3 * surface->count;
    edge *edges = NULL;
    HX_TRY(HX_NEW(edges, sides));
    for (int32_t side = 0; side < sides; side++) {
        const double *a = surface->triangles[side / 3].corners[side % 3];
        const double *b = surface->triangles[side / 3].corners[(side + 1) % 3];
        const bool reversed = compare_places(a, b, 3) > 0;
        memcpy(edges[side].ends[reversed], a, sizeof *edges->ends);
        memcpy(edges[side].ends[!reversed], b, sizeof *edges->ends);
        edges[side].side = side;
    }
    qsort(edges, (size_t)sides, sizeof *edges, compare_edges);
    hx_status status = HX_OK;
    for (int64_t first = 0, last = 0; first < sides && status == HX_OK; first = last) {
        const edge *e = &edges[first];
        while (last < sides && !compare_edges(e, &edges[last]))
            last++;
        if (last - first == 2 &&
            vec3_dot(outward_of(surface, e), outward_of(surface, e + 1)) < -SHARP)
            continue;
        while (e < edges + last && mesh_insulates(surface, e->side / 3))
            e++;
        if (e == edges + last)
            continue;
        const hx_triangle line =
            triangle_of(vec3_load(e->ends[0]), vec3_load(e->ends[1]), vec3_load(e->ends[1]));
        status = fragments_add(sharp, &line, surface->piece[e->side / 3]);
    }
    free(edges);
    return status;
}

typedef struct {
    fragments sharp;
    facet shape;  /* of the triangle in hand */
    double least; /* gap that counts for it */
    cut_list cuts;
    hx_status status;
} shadows;

static void cast(box_search *search, int32_t i)
{
    shadows *s = search->data;
    const vec3 start = triangle_corner(&s->sharp.triangles[i], 0);
    const vec3 end = triangle_corner(&s->sharp.triangles[i], 1);
    const double gap = fmax(fabs(vec3_dot(s->shape.normal, vec3_sub(start, s->shape.corner[0]))),
                            fabs(vec3_dot(s->shape.normal, vec3_sub(end, s->shape.corner[0]))));
    if (s->status == HX_OK && s->sharp.parent[i] != *search->avoid && gap > s->least &&
        gap < search->limit && gap < PART_OF_EDGE * vec3_norm(vec3_sub(end, start)))
        s->status = cut_list_add(&s->cuts, (cut_segment){start, end, SLACK * gap});
}

hx_status mesh_imprint(mesh *surface)
{
    if (surface->piece_count < 2)
        return HX_OK;
    shadows s = {0};
    box_tree tree = {0};
    fragments list = {0};
    s.status = find_sharp_edges(surface, &s.sharp);
    if (s.status == HX_OK)
        s.status = box_tree_build(s.sharp.count, s.sharp.triangles, s.sharp.parent, &tree);
    for (int32_t i = 0; i < surface->count && s.status == HX_OK; i++) {
        const hx_triangle *t = &surface->triangles[i];
        s.shape = facet_of(t);
        s.least = mesh_insulates(surface, i) ? RESTING * triangle_radius(t) : 0;
        box_tree_search(&tree, &(box_search){.around = bounds_of_triangle(t),
                                             .limit = PART_OF_TRIANGLE * triangle_radius(t),
                                             .avoid = &surface->piece[i],
                                             .visit = cast,
                                             .data = &s});
        s.status = s.status == HX_OK ? cut_triangle(t, i, &s.cuts, &list) : s.status;
    }
    box_tree_free(&tree);
    fragments_free(&s.sharp);
    free(s.cuts.items);
    return fragments_replace(s.status, &list, surface);
}
