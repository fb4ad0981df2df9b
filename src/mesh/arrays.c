/* A mesh from a program's arrays, and values back on its triangles. */
#include "mesh/arrays.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "mesh/soup.h"

typedef struct {
    vec3 *vertices;
    soup_face *faces;
    char (*texts)[32];
    const char **names;
    int32_t *labels;
} copies;

static hx_status check_counts(const hx_mesh *given)
{
    if (!given || !given->vertices || !given->triangles)
        return hx_fail(HX_ERROR_ARGUMENT, "the mesh, its vertices or its triangles are NULL");
    if (given->vertex_count < 0 || given->vertex_count > MESH_MAX_VERTICES ||
        given->triangle_count < 1 || given->triangle_count > MESH_MAX_TRIANGLES ||
        given->group_count < 0 || given->group_count > MESH_MAX_GROUPS)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "a mesh has from 1 to %d triangles, and at most %d vertices and %d groups",
                       MESH_MAX_TRIANGLES, MESH_MAX_VERTICES, MESH_MAX_GROUPS);
    return HX_OK;
}

static hx_status copy_face(const hx_mesh *given, int64_t f, soup_face *face)
{
    for (int c = 0; c < 3; c++) {
        const int64_t v = given->triangles[3 * f + c];
        if (v < 0 || v >= given->vertex_count)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "triangle %" PRId64 " uses vertex %" PRId64 ", but there are %" PRId64
                           ", numbered from 0",
                           f, v, given->vertex_count);
        face->vertex[c] = (int32_t)v;
    }
    const int64_t group = given->groups ? given->groups[f] : SOUP_NO_GROUP;
    if (group < SOUP_NO_GROUP || group >= given->group_count)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "triangle %" PRId64 " is in group %" PRId64 ", but there are %" PRId64
                       ", numbered from 0",
                       f, group, given->group_count);
    face->group = (int32_t)group;
    return HX_OK;
}

static hx_status copy_arrays(const hx_mesh *given, const mesh_recipe *recipe, copies *c)
{
    HX_TRY(HX_NEW(c->vertices, given->vertex_count));
    HX_TRY(HX_NEW(c->faces, given->triangle_count));
    HX_TRY(HX_NEW(c->texts, given->group_count));
    HX_TRY(HX_NEW(c->names, given->group_count));
    HX_TRY(HX_NEW(c->labels, given->group_count));
    for (int64_t v = 0; v < given->vertex_count; v++) {
        c->vertices[v] = vec3_load(&given->vertices[3 * v]);
        if (!soup_is_in_range(c->vertices[v]))
            return hx_fail(HX_ERROR_ARGUMENT,
                           "vertex %" PRId64 " is not a finite point within %g of the origin", v,
                           MESH_MAX_COORDINATE);
    }
    for (int64_t f = 0; f < given->triangle_count; f++)
        HX_TRY(copy_face(given, f, &c->faces[f]));
    for (int32_t g = 0; g < given->group_count; g++) {
        (void)snprintf(c->texts[g], sizeof *c->texts, "group %d", g);
        c->names[g] = c->texts[g];
        const double *values = recipe->permittivities;
        if (values && !(values[g] == 0 || mesh_is_permittivity(values[g])))
            return hx_fail(HX_ERROR_ARGUMENT, "group %d cannot have a permittivity of %g", g,
                           values[g]);
        const bool labelled = values ? values[g] > 0 : recipe->division == MESH_BY_BODY;
        c->labels[g] = labelled ? g : MESH_NO_LABEL;
    }
    return HX_OK;
}

hx_status mesh_from_arrays(const hx_mesh *given, mesh_recipe recipe, mesh *surface)
{
    HX_TRY(check_counts(given));
    recipe.count = (int32_t)given->group_count;
    copies c = {0};
    hx_status status = copy_arrays(given, &recipe, &c);
    soup d = {"the mesh",         c.vertices, c.faces, given->vertex_count, given->triangle_count,
              given->group_count, c.names,    c.labels};
    if (status == HX_OK)
        status = soup_finish(&d, &recipe, surface);
    free(c.vertices);
    free(c.faces);
    free(c.texts);
    free(c.names);
    free(c.labels);
    return status;
}

hx_status mesh_average_on_faces(const mesh *surface, int64_t columns, int width,
                                const double *values, double *means)
{
    double *given = NULL;
    HX_TRY(HX_NEW(given, width * surface->given_count));
    memset(means, 0, (size_t)(columns * width * surface->face_count) * sizeof *means);
    for (int64_t c = 0; c < columns; c++) {
        mesh_average(surface, 1, width, values + c * width * surface->count, given);
        for (int64_t i = 0; i < surface->count; i++)
            memcpy(means + (surface->tags[i].face + c * surface->face_count) * width,
                   given + surface->source[i] * width, width * sizeof *means);
    }
    free(given);
    return HX_OK;
}
