/* Faces as a file or a program gives them, and the steps that make a mesh of them. */
#ifndef HIERAX_MESH_SOUP_H
#define HIERAX_MESH_SOUP_H

#include "kernel/vec3.h"
#include "mesh/mesh.h"
#include "mesh/rounding.h"

enum { SOUP_NO_GROUP = -1 };

/* What a source does not know of the last two fields, it leaves zero. */
typedef struct {
    int32_t vertex[3];
    int32_t group;
    bool insulates; /* it parts two dielectrics, and is no conductor */
    mesh_tag tag;   /* of which a source may give the permittivities, over the ambient one */
} soup_face;

/* It owns nothing. */
typedef struct {
    const char *name; /* for messages */
    const vec3 *vertices;
    soup_face *faces;
    int64_t vertex_count, face_count, group_count;
    const char *const *names; /* of each group */
    const int32_t *labels;    /* of each group, or MESH_NO_LABEL; may be NULL if none has one */
} soup;

/* Welds the faces, drops what cannot be integrated over, and divides the rest. It reworks the
 * faces. The mesh starts as zeros, and is for mesh_free in any case. */
hx_status soup_finish(soup *d, const mesh_recipe *recipe, mesh *surface);

/* The first of those steps, which makes the faces use one vertex for each place. */
hx_status soup_weld(soup *d, const rounding *error);

/* The last, which leaves out what no field can reach. */
struct media;
hx_status soup_divide(const soup *d, const rounding *error, const struct media *dielectrics,
                      mesh_division division, mesh *surface);

static inline hx_triangle soup_shape(const soup *d, int64_t face)
{
    hx_triangle triangle = {0};
    for (int c = 0; c < 3; c++)
        vec3_store(d->vertices[d->faces[face].vertex[c]], triangle.corners[c]);
    return triangle;
}

/* Of faces that lie on each other, that of the highest rank stays. */
static inline int8_t soup_rank(const soup_face *face)
{
    return (int8_t)(face->insulates ? -1 : face->tag.label != MESH_NO_LABEL);
}

static inline bool soup_is_in_range(vec3 point)
{
    return fabs(point.x) + fabs(point.y) + fabs(point.z) <= MESH_MAX_COORDINATE;
}

static inline int soup_compare(double a, double b)
{
    return (a > b) - (a < b);
}

#endif
