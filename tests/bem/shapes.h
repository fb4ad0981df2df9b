/* Meshes that the tests make for themselves, and the series that spheres have. */
#ifndef HIERAX_TESTS_SHAPES_H
#define HIERAX_TESTS_SHAPES_H

#include <complex.h>

#include "io/mesh.h"
#include "kernel/facet.h"

/* These add triangles to a mesh that starts as {0} and ends in mesh_free. */
void shape_triangle(mesh *m, vec3 a, vec3 b, vec3 c);

/* A parallelogram of n by n cells. A grading above 1 crowds them toward the rim by that power. */
void shape_plate(mesh *m, vec3 origin, vec3 u, vec3 v, int n, double grading);

/* A unit square this far above that in the x-y plane, with a mesh that matches no even one. Its
 * triangles are about 0.1 wide. */
void shape_facing_plate(mesh *m, double gap);

/* The cube from (-1, -1, -1) to (1, 1, 1), of six plates that face outward. */
void shape_cube(mesh *m, int n, double grading);

/* A box of six plates, half of which face inward. */
void shape_box(mesh *m, vec3 low, vec3 size, int n);

/* 12 n^2 triangles with the volume of the true sphere, which they cross. */
void shape_sphere(mesh *m, vec3 center, double radius, int n);

/* Adds the mesh to an OBJ file as a group, and frees it. */
void shape_save(const char *path, const char *group, mesh *m);
void shape_save_sphere(const char *path, const char *group, vec3 center, double radius, int n);

/* Replaces the triangles by what the readers make of them, once printed to so many significant
 * digits, or if that is negative, decimals. */
hx_status shape_reread(mesh *m, int digits, mesh_division division);

/* What a sound-soft unit sphere scatters at this cosine from the wave's direction: the field at
 * distance r, or the far-field amplitude if r is infinite. */
double complex sphere_series(double complex k, double cosine, double r);

/* The same of a hard sphere with that admittance. */
double complex hard_sphere_series(double k, double complex admittance, double cosine, double r);

#endif
