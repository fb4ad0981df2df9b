/* From a soup to a mesh: welding, and dropping repeated and collapsed faces. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "mesh/media.h"

typedef struct {
    int32_t vertex[3]; /* in increasing order */
    int32_t face;
} face_key;

static int compare_keys(const void *a, const void *b)
{
    const face_key *p = a;
    const face_key *q = b;
    const int order = memcmp(p->vertex, q->vertex, sizeof p->vertex);
    return order ? order : soup_compare(p->face, q->face);
}

static face_key key_of(const soup *d, int32_t f)
{
    const int32_t *v = d->faces[f].vertex;
    const int32_t low = (int32_t)hx_min(v[0], hx_min(v[1], v[2]));
    const int32_t high = (int32_t)hx_max(v[0], hx_max(v[1], v[2]));
    return (face_key){{low, v[0] + v[1] + v[2] - low - high, high}, f};
}

static bool is_other_conductor(const soup_face *a, const soup_face *b)
{
    return !a->insulates && !b->insulates && a->group != SOUP_NO_GROUP &&
           b->group != SOUP_NO_GROUP && a->group != b->group;
}

/* The first copy of a face stays, and takes the role of another that has more of one. That loses
 * its area. */
static void merge_copy(soup_face *kept, soup_face *copy)
{
    if (soup_rank(copy) > soup_rank(kept)) {
        const int32_t face = kept->tag.face;
        *kept = *copy;
        kept->tag.face = face;
    } else if (kept->group == SOUP_NO_GROUP && kept->insulates == copy->insulates) {
        kept->group = copy->group;
    }
    copy->vertex[0] = copy->vertex[1];
}

static bool is_collapsed(const int32_t v[3])
{
    return v[0] == v[1] || v[1] == v[2] || v[2] == v[0];
}

/* Other flat faces stay until the bodies are known, since they may seal one. So does a face that
 * two conductors share, which is then found to short them. */
static hx_status drop_repeated_and_collapsed(soup *d, mesh *surface)
{
    face_key *keys = NULL;
    HX_TRY(HX_NEW(keys, d->face_count));
    for (int32_t f = 0; f < d->face_count; f++)
        keys[f] = key_of(d, f);
    qsort(keys, (size_t)d->face_count, sizeof *keys, compare_keys);
    for (int64_t i = 0, first = 0; i < d->face_count; i++) {
        if (memcmp(keys[i].vertex, keys[first].vertex, sizeof keys->vertex) != 0)
            first = i;
        soup_face *kept = &d->faces[keys[first].face];
        soup_face *copy = &d->faces[keys[i].face];
        if (is_collapsed(keys[i].vertex)) {
            surface->flat++;
        } else if (i > first && !is_other_conductor(kept, copy)) {
            surface->repeated++;
            merge_copy(kept, copy);
        }
    }
    free(keys);
    const int64_t count = d->face_count;
    d->face_count = 0;
    for (int64_t f = 0; f < count; f++)
        if (!is_collapsed(d->faces[f].vertex))
            d->faces[d->face_count++] = d->faces[f];
    return HX_OK;
}

static void tag_faces(soup *d, const mesh_recipe *recipe)
{
    for (int32_t f = 0; f < d->face_count; f++) {
        soup_face *face = &d->faces[f];
        face->tag.face = f;
        face->tag.label =
            d->labels && face->group != SOUP_NO_GROUP ? d->labels[face->group] : MESH_NO_LABEL;
        face->insulates = recipe->permittivities
                              ? face->tag.label != MESH_NO_LABEL
                              : face->insulates && recipe->division < MESH_BY_BODY;
    }
}

static hx_status clean(soup *d, const media *dielectrics, mesh_division division, mesh *surface)
{
    for (soup_face *face = d->faces; face < d->faces + d->face_count; face++) {
        if (division != MESH_BY_GROUP || face->insulates)
            face->group = SOUP_NO_GROUP;
        for (double *side = face->tag.permittivity; side < face->tag.permittivity + 2; side++)
            *side = dielectrics->ambient * (*side > 0 ? *side : 1);
    }
    const rounding error = rounding_of(d->vertex_count, d->vertices);
    HX_TRY(soup_weld(d, &error));
    HX_TRY(drop_repeated_and_collapsed(d, surface));
    return soup_divide(d, &error, dielectrics, division, surface);
}

hx_status soup_finish(soup *d, const mesh_recipe *recipe, mesh *surface)
{
    if (!d->face_count)
        return hx_fail(HX_ERROR_ARGUMENT, "%s holds no triangles or polygons", d->name);
    surface->face_count = d->face_count;
    tag_faces(d, recipe);
    media dielectrics;
    hx_status status = media_build(d, recipe, &dielectrics);
    if (status == HX_OK)
        status = clean(d, &dielectrics, recipe->division, surface);
    media_free(&dielectrics);
    return status;
}

void mesh_free(mesh *surface)
{
    for (int32_t p = 0; p < surface->piece_count; p++)
        free(surface->pieces[p].name);
    free(surface->pieces);
    free(surface->piece);
    free(surface->source);
    free(surface->tags);
    free(surface->given);
    free(surface->triangles);
    *surface = (mesh){0};
}
