/* The cuts that adaptive refinement chooses from. Triangles need not meet corner to corner, so none
 * forces a cut on its neighbors. */
#include "base/memory.h"
#include "mesh/cut.h"

static vec3 between(vec3 a, vec3 b)
{
    return vec3_scale(0.5, vec3_add(a, b));
}

static convex quadrilateral(vec3 a, vec3 b, vec3 c, vec3 d)
{
    return (convex){4, {a, b, c, d}};
}

static bool is_same(vec3 a, vec3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

bool mesh_is_pair(const mesh *surface, int64_t i)
{
    const hx_triangle *t = &surface->triangles[i];
    if (i + 1 >= surface->count || surface->source[i] != surface->source[i + 1] ||
        surface->piece[i] != surface->piece[i + 1] ||
        !is_same(triangle_corner(t, 0), triangle_corner(t + 1, 0)) ||
        !is_same(triangle_corner(t, 2), triangle_corner(t + 1, 1)))
        return false;
    for (int side = 0; side < 2; side++)
        if (surface->tags[i].permittivity[side] != surface->tags[i + 1].permittivity[side])
            return false;
    const vec3 b = triangle_corner(t, 1);
    const vec3 d = triangle_corner(t + 1, 2);
    return vec3_dot(vec3_span(triangle_corner(t, 0), b, d), triangle_span(t)) > 0 &&
           vec3_dot(vec3_span(b, triangle_corner(t, 2), d), triangle_span(t)) > 0;
}

static hx_status cut_corner(const hx_triangle *t, int corner, int32_t parent, fragments *list)
{
    const vec3 a = triangle_corner(t, corner);
    const vec3 b = triangle_corner(t, (corner + 1) % 3);
    const vec3 c = triangle_corner(t, (corner + 2) % 3);
    HX_TRY(fragments_add_convex(list, quadrilateral(between(a, b), b, c, between(a, c)), parent));
    const hx_triangle tip = triangle_of(a, between(a, b), between(a, c));
    return fragments_add(list, &tip, parent);
}

/* Halves the edge from this corner to the next, and the opposite one. */
static void halve(convex whole, int corner, convex halves[2])
{
    vec3 p[4];
    for (int c = 0; c < 4; c++)
        p[c] = whole.corner[(corner + c) % 4];
    halves[0] = quadrilateral(p[0], between(p[0], p[1]), between(p[2], p[3]), p[3]);
    halves[1] = quadrilateral(between(p[0], p[1]), p[1], p[2], between(p[2], p[3]));
}

static hx_status cut_pair(const hx_triangle *t, int way, int32_t parent, fragments *list)
{
    convex parts[4];
    halve(quadrilateral(triangle_corner(t, 0), triangle_corner(t, 1), triangle_corner(t, 2),
                        triangle_corner(t + 1, 2)),
          way == MESH_PAIR_HALVE_BC, parts);
    if (way == MESH_PAIR_QUARTER) {
        halve(parts[1], 1, parts + 2);
        halve(parts[0], 1, parts);
    }
    for (int p = 0; p < (way == MESH_PAIR_QUARTER ? 4 : 2); p++)
        HX_TRY(fragments_add_convex(list, parts[p], parent));
    return HX_OK;
}

static hx_status quarter(const hx_triangle *t, int32_t parent, fragments *list)
{
    hx_triangle quarters[4];
    mesh_quarters(t, quarters);
    for (int q = 0; q < 4; q++)
        HX_TRY(fragments_add(list, &quarters[q], parent));
    return HX_OK;
}

/* Quarters have their parent's shape, and so stand in for fragments that would be flat. */
static hx_status cut_one(const hx_triangle *t, int32_t i, int way, fragments *list)
{
    const bool is_pair = way >= MESH_PAIR_HALVE_AB;
    if (way == MESH_KEEP || way == MESH_QUARTER)
        return way == MESH_KEEP ? fragments_add(list, t, i) : quarter(t, i, list);
    const int64_t first = list->count;
    HX_TRY(is_pair ? cut_pair(t, way, i, list) : cut_corner(t, way - MESH_CUT_CORNER, i, list));
    bool flat = false;
    for (int64_t f = first; f < list->count; f++)
        flat = flat || hx_triangle_is_flat(&list->triangles[f]);
    if (!flat)
        return HX_OK;
    list->count = first;
    HX_TRY(quarter(t, i, list));
    return is_pair ? quarter(t + 1, i, list) : HX_OK;
}

hx_status mesh_cut(mesh *surface, const int8_t *ways)
{
    fragments list = {0};
    hx_status status = HX_OK;
    for (int32_t i = 0; i < surface->count && status == HX_OK;
         i += 1 + (ways[i] >= MESH_PAIR_HALVE_AB))
        status = cut_one(&surface->triangles[i], i, ways[i], &list);
    return fragments_replace(status, &list, surface);
}
