/* From a draft to a mesh: welding, and dropping repeated and collapsed faces. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/mesh/draft.h"

typedef struct {
    int32_t vertex[3]; /* in increasing order */
    int32_t face;
} face_key;

static int compare_keys(const void *a, const void *b)
{
    const face_key *p = a;
    const face_key *q = b;
    const int order = memcmp(p->vertex, q->vertex, sizeof p->vertex);
    return order ? order : draft_compare(p->face, q->face);
}

static face_key key_of(const draft *d, int32_t f)
{
    const int32_t *v = d->faces[f].vertex;
    const int32_t low = (int32_t)hx_min(v[0], hx_min(v[1], v[2]));
    const int32_t high = (int32_t)hx_max(v[0], hx_max(v[1], v[2]));
    return (face_key){{low, v[0] + v[1] + v[2] - low - high, high}, f};
}

/* The first copy of a face stays, and takes the group of any other. The rest lose their area. */
static hx_status merge_copy(draft *d, draft_face *kept, draft_face *copy)
{
    if (kept->group == DRAFT_NO_GROUP)
        kept->group = copy->group;
    copy->vertex[0] = copy->vertex[1];
    if (copy->group == DRAFT_NO_GROUP || copy->group == kept->group)
        return HX_OK;
    const vec3 place = d->vertices[kept->vertex[0]];
    return hx_fail(HX_ERROR_ARGUMENT,
                   "%s: the groups \"%s\" and \"%s\" share triangles at (%g, %g, %g), so they "
                   "cannot be two conductors; --conductors parts ignores the groups",
                   d->in.name, d->names[kept->group], d->names[copy->group], place.x, place.y,
                   place.z);
}

static bool is_collapsed(const int32_t v[3])
{
    return v[0] == v[1] || v[1] == v[2] || v[2] == v[0];
}

/* Other flat faces stay until the bodies are known, since they may seal one. */
static hx_status drop_repeated_and_collapsed(draft *d, mesh *surface)
{
    face_key *keys = NULL;
    HX_TRY(HX_NEW(keys, d->face_count));
    for (int32_t f = 0; f < d->face_count; f++)
        keys[f] = key_of(d, f);
    qsort(keys, (size_t)d->face_count, sizeof *keys, compare_keys);
    hx_status status = HX_OK;
    for (int64_t i = 0, first = 0; i < d->face_count && status == HX_OK; i++) {
        if (memcmp(keys[i].vertex, keys[first].vertex, sizeof keys->vertex) != 0)
            first = i;
        if (is_collapsed(keys[i].vertex)) {
            surface->flat++;
        } else if (i > first) {
            surface->repeated++;
            status = merge_copy(d, &d->faces[keys[first].face], &d->faces[keys[i].face]);
        }
    }
    free(keys);
    const int64_t count = d->face_count;
    d->face_count = 0;
    for (int64_t f = 0; f < count; f++)
        if (!is_collapsed(d->faces[f].vertex))
            d->faces[d->face_count++] = d->faces[f];
    return status;
}

hx_status draft_finish(draft *d, mesh_division division, mesh *surface)
{
    if (!d->face_count)
        return hx_fail(HX_ERROR_ARGUMENT, "%s holds no triangles or polygons", d->in.name);
    for (int64_t f = 0; division != MESH_BY_GROUP && f < d->face_count; f++)
        d->faces[f].group = DRAFT_NO_GROUP;
    const rounding error = rounding_of(d->vertex_count, d->vertices);
    HX_TRY(draft_weld(d, &error));
    HX_TRY(drop_repeated_and_collapsed(d, surface));
    return draft_divide(d, &error, division, surface);
}
