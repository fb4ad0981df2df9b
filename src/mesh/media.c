#include "mesh/media.h"

#include <stdlib.h>

#include "base/memory.h"

/* `alone` has room for all the faces. */
static hx_status add_solid(const soup *d, int32_t label, soup alone, medium *solid)
{
    const char *name = NULL;
    alone.face_count = 0;
    for (const soup_face *f = d->faces; f < d->faces + d->face_count; f++)
        if (f->tag.label == label) {
            name = d->names[f->group];
            alone.faces[alone.face_count++] = (soup_face){
                .vertex = {f->vertex[0], f->vertex[1], f->vertex[2]}, .group = SOUP_NO_GROUP};
        }
    if (!name)
        return HX_OK;
    mesh *boundary = &solid->boundary;
    HX_TRY(soup_finish(&alone, &(mesh_recipe){.division = MESH_AS_SOLID}, boundary));
    for (int32_t p = 0; p < boundary->piece_count; p++) {
        if (!boundary->pieces[p].closed)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "%s: the dielectric \"%s\" is not a closed surface; it needs all its "
                           "faces, also those that it shares",
                           d->name, name);
        solid->volume += boundary->pieces[p].volume;
    }
    return locator_build(boundary, &solid->inside);
}

hx_status media_build(const soup *d, const mesh_recipe *recipe, media *list)
{
    *list = (media){.ambient = recipe->ambient > 0 ? recipe->ambient : 1};
    if (!recipe->permittivities || !recipe->count)
        return HX_OK;
    HX_TRY(HX_NEW(list->solids, recipe->count));
    list->count = recipe->count;
    soup alone = *d;
    hx_status status = HX_NEW(alone.faces, d->face_count);
    for (int32_t label = 0; label < list->count && status == HX_OK; label++) {
        list->solids[label].permittivity = recipe->permittivities[label];
        status = add_solid(d, label, alone, &list->solids[label]);
    }
    free(alone.faces);
    return status;
}

void media_free(media *list)
{
    for (int32_t i = 0; i < list->count; i++) {
        locator_free(&list->solids[i].inside);
        mesh_free(&list->solids[i].boundary);
    }
    free(list->solids);
}

double media_permittivity(const media *list, vec3 point)
{
    const medium *best = NULL;
    for (const medium *m = list->solids; m < list->solids + list->count; m++)
        if (m->boundary.count && (!best || m->volume < best->volume) &&
            locator_encloses(&m->inside, point))
            best = m;
    return best ? best->permittivity : list->ambient;
}
