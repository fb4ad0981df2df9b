/* A mesh with values on its triangles, for ParaView. */
#ifndef HIERAX_IO_VTK_H
#define HIERAX_IO_VTK_H

#include <stdio.h>

#include "mesh/mesh.h"

typedef struct {
    const mesh *surface;
    const char
        *piece_title; /* of the array that numbers the pieces from 1, with 0 for interfaces */
    int64_t count;
    const char *const *names; /* UTF-8 */
    const double *values;     /* `count` columns, with a row for each triangle */
} vtk_scene;

/* An unstructured grid as XML (.vtu), or in the legacy format (.vtk). Errors stay on the stream. */
void vtk_write_xml(FILE *file, const vtk_scene *scene);
void vtk_write_legacy(FILE *file, const vtk_scene *scene);

#endif
