/* Keeps the surface that a field can reach, and divides it into pieces. */
#include <stdlib.h>
#include <string.h>

#include "mesh/media.h"
#include "mesh/sets.h"
#include "mesh/solid.h"

/* A triangle with less than this part of its area left is partly hidden. */
static const double WHOLE = 1 - 1e-4;
/* In blurs: how far off a face a point is clear of all that touch it. */
static const double CLEAR = 3;
enum { SHARED = -1 };

/* A piece is known by a slot at first: its group, or after the groups, two for each part's least
 * face, of which the second is for a closed body. The last slot is for all that insulates. */
typedef struct {
    const soup *d;
    const media *dielectrics;
    mesh_division division;
    solid s;
    int32_t *row;    /* of each face among the given triangles, or -1 */
    mesh_tag *tags;  /* of each fragment */
    int32_t *owner;  /* of each region: 1 + the one slot that bounds it, or SHARED */
    int32_t *number; /* of each slot: 1 + its piece, or 0 */
} divider;

static hx_status take_faces(divider *w, const rounding *error, mesh *surface)
{
    const soup *d = w->d;
    solid *s = &w->s;
    s->count = d->face_count;
    HX_TRY(HX_NEW(s->faces, s->count));
    HX_TRY(HX_NEW(s->blur, s->count));
    HX_TRY(HX_NEW(s->group, s->count));
    HX_TRY(HX_NEW(s->rank, s->count));
    HX_TRY(HX_NEW(w->row, s->count));
    HX_TRY(HX_NEW(surface->given, s->count));
    for (int64_t f = 0; f < s->count; f++) {
        s->faces[f] = soup_shape(d, f);
        s->blur[f] = rounding_blur(error, &s->faces[f]);
        s->group[f] = d->faces[f].group;
        s->rank[f] = soup_rank(&d->faces[f]);
        w->row[f] = hx_triangle_is_flat(&s->faces[f]) ? -1 : (int32_t)surface->given_count;
        surface->flat += w->row[f] < 0;
        if (w->row[f] < 0)
            continue;
        if (sqrt(hx_triangle_area(&s->faces[f])) < 1 / MESH_MAX_COORDINATE)
            return hx_fail(HX_ERROR_ARGUMENT, "%s: a triangle is smaller than %g: scale the mesh",
                           d->name, 1 / MESH_MAX_COORDINATE);
        surface->given[surface->given_count++] = s->faces[f];
    }
    return HX_OK;
}

static bool insulates(const divider *w, int64_t fragment)
{
    return w->s.rank[w->s.cut.parent[fragment]] < 0;
}

static int32_t last_slot(const divider *w)
{
    return (int32_t)(w->d->group_count + 2 * w->s.count);
}

static int32_t slot_of(const divider *w, int64_t fragment)
{
    const int32_t face = w->s.cut.parent[fragment];
    if (insulates(w, fragment))
        return last_slot(w);
    if (w->s.group[face] != SOUP_NO_GROUP)
        return w->s.group[face];
    return (int32_t)w->d->group_count +
           (w->division == MESH_AS_ONE ? 0 : 2 * sets_find(w->s.part, face));
}

static int32_t region_of(const divider *w, int64_t fragment, bool back)
{
    return sets_find(w->s.regions, solid_side(fragment, back));
}

static double permittivity_beside(const divider *w, int32_t side)
{
    const int32_t fragment = (side - 1) / 2;
    const hx_triangle *t = &w->s.cut.triangles[fragment];
    const vec3 normal = facet_of(t).normal;
    const double offset = CLEAR * blur_along(w->s.blur[w->s.cut.parent[fragment]], normal);
    const bool back = side == solid_side(fragment, true);
    return media_permittivity(w->dielectrics,
                              vec3_step(triangle_centroid(t), back ? -offset : offset, normal));
}

/* Where dielectrics are solids, each region is looked into from its largest fragment. */
static hx_status tag_fragments(divider *w)
{
    const fragments *cut = &w->s.cut;
    HX_TRY(HX_NEW(w->tags, cut->count));
    for (int64_t i = 0; i < cut->count; i++)
        w->tags[i] = w->d->faces[cut->parent[i]].tag;
    if (!w->dielectrics->count)
        return HX_OK;
    struct {
        int32_t side;
        double area, permittivity;
    } *regions = NULL;
    const int32_t sides = solid_side(cut->count, false);
    HX_TRY(HX_NEW(regions, sides));
    for (int32_t side = 1; side < sides; side++) {
        const int32_t r = sets_find(w->s.regions, side);
        const double area = hx_triangle_area(&cut->triangles[(side - 1) / 2]);
        regions[r].side = area > regions[r].area ? side : regions[r].side;
        regions[r].area = fmax(regions[r].area, area);
    }
    for (int32_t r = 0; r < sides; r++)
        regions[r].permittivity = r != SOLID_OUTSIDE && regions[r].side
                                      ? permittivity_beside(w, regions[r].side)
                                      : w->dielectrics->ambient;
    for (int64_t i = 0; i < cut->count; i++)
        for (int back = 0; back < 2; back++)
            w->tags[i].permittivity[back] = regions[region_of(w, i, back)].permittivity;
    free(regions);
    return HX_OK;
}

/* Parts that do not touch lie within each other as in a tree. `owner` becomes each region's depth
 * in it at first, from 1 outside, and then SHARED for those of odd depth. */
static hx_status find_cavities(divider *w)
{
    int32_t *depths = NULL; /* of each part: that of the region around it */
    HX_TRY(HX_NEW(depths, w->s.count));
    w->owner[SOLID_OUTSIDE] = 1;
    for (int32_t depth = 1, deeper = 1; deeper; depth++) {
        deeper = 0;
        for (int pass = 0; pass < 2; pass++)
            for (int64_t i = 0; i < 2 * w->s.cut.count; i++) {
                int32_t *part = &depths[sets_find(w->s.part, w->s.cut.parent[i / 2])];
                int32_t *region = &w->owner[region_of(w, i / 2, i % 2)];
                if (!pass && !*part && *region == depth)
                    *part = depth;
                if (pass && !*region && *part == depth)
                    deeper = *region = depth + 1;
            }
    }
    for (int32_t r = 0; r < solid_side(w->s.cut.count, false); r++)
        w->owner[r] = w->owner[r] % 2 ? SHARED : 0;
    free(depths);
    return HX_OK;
}

/* A wave is outside alone. An electric field passes through dielectrics, and is also wherever two
 * conductors face each other. */
static hx_status find_fields(divider *w)
{
    HX_TRY(HX_NEW(w->owner, solid_side(w->s.cut.count, false)));
    if (w->division == MESH_AS_SOLID)
        return find_cavities(w);
    for (int64_t i = 0; i < w->s.cut.count; i++)
        if (insulates(w, i))
            sets_join(w->s.regions, solid_side(i, false), solid_side(i, true));
    w->owner[SOLID_OUTSIDE] = SHARED;
    for (int64_t i = 0; w->division != MESH_BY_BODY && i < w->s.cut.count; i++)
        for (int back = 0; back < 2 && !insulates(w, i); back++) {
            int32_t *owner = &w->owner[region_of(w, i, back)];
            *owner = !*owner || *owner == 1 + slot_of(w, i) ? 1 + slot_of(w, i) : SHARED;
        }
    return HX_OK;
}

static void turn(hx_triangle *triangle)
{
    const vec3 second = triangle_corner(triangle, 1);
    vec3_store(triangle_corner(triangle, 2), triangle->corners[1]);
    vec3_store(second, triangle->corners[2]);
}

static hx_status collect_triangles(const divider *w, mesh *surface)
{
    const fragments *cut = &w->s.cut;
    HX_TRY(HX_NEW(surface->triangles, cut->count));
    HX_TRY(HX_NEW(surface->piece, cut->count));
    HX_TRY(HX_NEW(surface->source, cut->count));
    HX_TRY(HX_NEW(surface->tags, cut->count));
    for (int64_t i = 0, last_turned = -1; i < cut->count; i++) {
        const bool front = w->owner[region_of(w, i, false)] == SHARED;
        const bool back = w->owner[region_of(w, i, true)] == SHARED;
        const int32_t row = w->row[cut->parent[i]];
        if (!(front || back) || row < 0 || hx_triangle_is_flat(&cut->triangles[i]))
            continue;
        mesh_tag tag = w->tags[i];
        if (front != back)
            tag.permittivity[front] = 0;
        if (insulates(w, i) && tag.permittivity[0] == tag.permittivity[1])
            continue;
        const bool closed = w->division >= MESH_BY_BODY && front != back;
        surface->tags[surface->count] = tag;
        surface->triangles[surface->count] = cut->triangles[i];
        if (closed && back) {
            turn(&surface->triangles[surface->count]);
            surface->turned += row != last_turned;
            last_turned = row;
        }
        surface->piece[surface->count] = slot_of(w, i) + closed;
        surface->source[surface->count++] = row;
    }
    return surface->count ? HX_OK
                          : hx_fail(HX_ERROR_ARGUMENT, "%s: no triangle has an area", w->d->name);
}

/* Also has a given triangle face as its first fragment does, which its quarters then follow. */
static void count_hidden(mesh *surface)
{
    for (int64_t g = 0, i = 0; g < surface->given_count; g++) {
        hx_triangle *given = &surface->given[g];
        if (i < surface->count && surface->source[i] == g &&
            vec3_dot(triangle_span(given), triangle_span(&surface->triangles[i])) < 0)
            turn(given);
        double area = 0;
        for (; i < surface->count && surface->source[i] == g; i++)
            area += hx_triangle_area(&surface->triangles[i]);
        surface->hidden += area < WHOLE * hx_triangle_area(given);
    }
}

static hx_status copy_name(const char *name, mesh_piece *piece)
{
    HX_TRY(HX_NEW(piece->name, (int64_t)strlen(name) + 1));
    memcpy(piece->name, name, strlen(name));
    return HX_OK;
}

static hx_status number_pieces(divider *w, mesh *surface)
{
    const int64_t groups = w->d->group_count;
    const int64_t slots = last_slot(w) + 1;
    const bool shorted = w->s.shorted[0] != w->s.shorted[1];
    HX_TRY(HX_NEW(w->number, slots));
    for (int64_t i = 0; i < surface->count; i++)
        w->number[surface->piece[i]] = 1;
    for (int end = 0; shorted && end < 2; end++)
        w->number[w->s.shorted[end]] = 1;
    int32_t count = 0;
    for (int64_t slot = 0; slot < slots; slot++)
        w->number[slot] = w->number[slot] ? ++count : 0;
    HX_TRY(HX_NEW(surface->pieces, count));
    surface->piece_count = count;
    for (int64_t slot = 0; slot < slots; slot++) {
        if (!w->number[slot])
            continue;
        mesh_piece *piece = &surface->pieces[w->number[slot] - 1];
        *piece = (mesh_piece){.group = slot < groups ? (int32_t)slot : SOUP_NO_GROUP,
                              .closed = slot >= groups && (slot - groups) % 2,
                              .insulates = slot == last_slot(w)};
        if (slot < groups)
            HX_TRY(copy_name(w->d->names[slot], piece));
    }
    for (int64_t i = 0; i < surface->count; i++) {
        surface->piece[i] = w->number[surface->piece[i]] - 1;
        mesh_piece *piece = &surface->pieces[surface->piece[i]];
        const hx_triangle *t = &surface->triangles[i];
        const vec3 arm = vec3_sub(triangle_corner(t, 0), triangle_corner(surface->triangles, 0));
        piece->area += hx_triangle_area(t);
        piece->volume += piece->closed ? vec3_dot(triangle_span(t), arm) / 6 : 0;
    }
    for (int end = 0; shorted && end < 2; end++)
        surface->touching[end] = w->number[w->s.shorted[end]] - 1;
    vec3_store(w->s.contact, surface->contact);
    return HX_OK;
}

static hx_status divide(divider *w, const rounding *error, mesh *surface)
{
    HX_TRY(take_faces(w, error, surface));
    HX_TRY(solid_cut(&w->s));
    HX_TRY(solid_find_regions(&w->s));
    HX_TRY(tag_fragments(w));
    HX_TRY(find_fields(w));
    HX_TRY(collect_triangles(w, surface));
    count_hidden(surface);
    return number_pieces(w, surface);
}

hx_status soup_divide(const soup *d, const rounding *error, const media *dielectrics,
                      mesh_division division, mesh *surface)
{
    divider w = {.d = d, .dielectrics = dielectrics, .division = division};
    const hx_status status = divide(&w, error, surface);
    free(w.s.faces);
    free(w.s.blur);
    free(w.s.group);
    free(w.s.rank);
    free(w.s.cluster);
    free(w.s.part);
    free(w.s.regions);
    fragments_free(&w.s.cut);
    free(w.row);
    free(w.tags);
    free(w.owner);
    free(w.number);
    return status;
}
