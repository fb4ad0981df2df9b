/* Boundary elements: flat triangles that each carry one constant unknown.
 *
 * A triangle is a point of the cloud, with the hx_triangle as its payload. Meshes need not be
 * conforming. Every function here is local and thread-safe, keeps no pointer but where it says so,
 * and cannot fail. A triangle must have an area: see hx_triangle_is_flat. */
#ifndef HIERAX_BEM_H
#define HIERAX_BEM_H

#include <hierax/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    double corners[3][3]; /* counterclockwise, seen from outside a closed body */
    double dipole_length; /* for the sound-soft kernel alone: see hx_dipole_length */
} hx_triangle;

double hx_triangle_area(const hx_triangle *triangle);

/* Whether its height is under a millionth of its length: too thin to integrate, or to matter. */
bool hx_triangle_is_flat(const hx_triangle *triangle);

/* The potential at any point of a unit charge spread over the triangle: the mean of 1 / (4 pi r).
 */
double hx_triangle_potential(const hx_triangle *triangle, const double point[3]);

/* The mean over `a` of the potential of `b`, to about six digits, however the two lie. */
double hx_triangle_interaction(const hx_triangle *a, const hx_triangle *b);

/* The cloud of these triangles. It points into `triangles` and into `storage`, where this call
 * writes 4 * count values. */
hx_cloud hx_triangle_cloud(int64_t count, const hx_triangle *triangles, double *storage);

/* The Galerkin single layer, which is positive definite: entry (i, j) is the interaction of
 * triangles i and j. It turns their charges, over the permittivity, into their mean potentials.
 * A target of hx_evaluate may be a point, as a triangle whose corners are equal. */
hx_kernel hx_electrostatic_kernel(void);

/* The same to about ten digits, at many times the cost. Conductors that are far closer than their
 * triangles' size need it, since the fields of their charges nearly cancel. */
hx_kernel hx_fine_electrostatic_kernel(void);

/* Tells which of those two is enough. Summed over the triangles with the charges that this kernel
 * gave, it is a generous estimate of its integrals' error in the sum of charge times potential. */
double hx_electrostatic_doubt(const hx_kernel *kernel, const hx_triangle *triangle, double charge);

/* A wavenumber k, with neither part negative. Time goes as exp(-i omega t). */
typedef struct {
    double real, imaginary;
} hx_wavenumber;

/* The combined field. With G = exp(i k r) / (4 pi r), triangle j with unit density radiates the
 * integral over it of G + i dipole_length dG/dn. Entry (i, j) is that field just outside the
 * centroid of triangle i. So the density that solves A x = -(incident field at the centroids)
 * radiates the wave that a sound-soft body scatters. The wavenumber must outlive the kernel. */
hx_kernel hx_sound_soft_kernel(const hx_wavenumber *wavenumber);

/* The dipole length for the triangles of a closed body with this surface area, which rules out
 * false resonances. The triangles of an open sheet take 0. */
double hx_dipole_length(hx_wavenumber wavenumber, double body_area);

/* Densities on some triangles: `columns` complex columns of `count` values. */
typedef struct {
    hx_wavenumber wavenumber;
    int64_t count;
    const hx_triangle *triangles;
    int64_t columns;
    const void *densities;
} hx_layer;

/* The field that the layer radiates, by direct summation, at `count` points of three coordinates.
 * `field` takes a row of layer->columns complex values for each point. */
void hx_layer_field(const hx_layer *layer, int64_t count, const double *points, void *field);

/* The same for the far-field amplitude F along unit vectors: the field tends to F exp(i k r) / r.
 */
void hx_layer_far_field(const hx_layer *layer, int64_t count, const double *directions,
                        void *amplitudes);

/* Whether each point lies inside a closed body: one whose triangles have a dipole length. There the
 * layer's field is not the physical one. The densities are not read. */
void hx_layer_encloses(const hx_layer *layer, int64_t count, const double *points, bool *inside);

#ifdef __cplusplus
}
#endif
#endif
