/* Between a program's arrays and a mesh. */
#ifndef HIERAX_MESH_ARRAYS_H
#define HIERAX_MESH_ARRAYS_H

#include <hierax/surface.h>

#include "mesh/mesh.h"

/* A group's label is its number: for every group under MESH_BY_BODY, and otherwise for those whose
 * permittivity in the recipe is not 0. The mesh starts as zeros, and is for mesh_free in any case.
 */
hx_status mesh_from_arrays(const hx_mesh *given, mesh_recipe recipe, mesh *surface);

/* mesh_average, with a row for every face of the arrays. One that was dropped has zero. */
hx_status mesh_average_on_faces(const mesh *surface, int64_t columns, int width,
                                const double *values, double *means);

#endif
