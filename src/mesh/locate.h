/* Where points lie, with respect to a mesh whose closed pieces face outward. */
#ifndef HIERAX_MESH_LOCATE_H
#define HIERAX_MESH_LOCATE_H

#include "mesh/boxes.h"
#include "mesh/mesh.h"

typedef struct {
    const mesh *surface;
    box_tree tree;
    double margin; /* the most by which a point that is on a triangle may miss it */
} locator;

/* The mesh must stay as it is until locator_free, which is due in any case. */
hx_status locator_build(const mesh *surface, locator *l);
void locator_free(locator *l);

/* The first triangle of a closed piece, other than `own`, that a ray meets within `*distance`,
 * which is lowered to it; or -1. The direction has unit length. */
int32_t locator_shoot(const locator *l, vec3 origin, vec3 direction, int32_t own, double *distance);

bool locator_encloses(const locator *l, vec3 point);

/* A triangle that the point lies on, or -1. */
int32_t locator_touch(const locator *l, vec3 point);

/* Whether the surface turns sharply within about a triangle's own size of it. */
bool locator_is_near_edge(const locator *l, int32_t triangle);

#endif
