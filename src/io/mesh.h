/* Surface meshes from users' files. */
#ifndef HIERAX_IO_MESH_H
#define HIERAX_IO_MESH_H

#include "mesh/mesh.h"

enum {
    MESH_MAX_GIBIBYTES = 4,
    MESH_MAX_CORNERS = 4096, /* of one polygon */
    MESH_NAME_SIZE = 256     /* longer names are refused */
};

/* These fail with HX_ERROR_ARGUMENT and a message that names the file and the place in it, or with
 * HX_ERROR_MEMORY. The mesh is for mesh_free in any case. The name's ending tells the format where
 * the content does not. */
hx_status mesh_read(const char *path, mesh_recipe recipe, mesh *surface);
hx_status mesh_parse(const char *name, const void *bytes, size_t size, mesh_recipe recipe,
                     mesh *surface);

#endif
