/* Capacitance and acoustic scattering, for the shape that a mesh of triangles describes.
 *
 * The mesh is welded, solids that meet are united, and triangles are refined until the answer meets
 * an accuracy. The rules in context.h apply, and every call that returns a status is collective.
 * Only rank 0's arrays and numbers are read, and only its arrays are written: the other ranks may
 * pass NULL and 0. No pointer is kept. Results are column-major, and complex ones are arrays of
 * double complex. A call that solves may return any status but HX_ERROR_SYSTEM. */
#ifndef HIERAX_SURFACE_H
#define HIERAX_SURFACE_H

#include <hierax/bem.h>
#include <hierax/solver.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Triangles may face either way, cross or overlap, and need not share their vertices. */
typedef struct {
    int64_t vertex_count, triangle_count;
    const double *vertices;   /* three coordinates each */
    const int64_t *triangles; /* three vertices each, numbered from 0 */
    int64_t group_count;
    const int64_t *groups; /* of each triangle, from 0, or -1 for none; may be NULL */
} hx_mesh;

/* Zero gives each default. */
typedef struct {
    double accuracy;       /* relative, and under 1; default 0.01 */
    bool as_given;         /* estimate no error, and refine for none */
    int64_t max_triangles; /* for HX_ERROR_ACCURACY; default 200,000, or 4 times the first mesh */
    hx_options solver;     /* each rank's own is read */
} hx_mesh_options;

typedef struct {
    double error;      /* the estimate of the largest relative one; NaN if the mesh is as given */
    int steps;         /* of refinement */
    int64_t triangles; /* that were solved for */
} hx_mesh_report;

/* Capacitance, for lengths in meters. A conductor is a group, with the triangles of no group that
 * touch it, or else a connected part. Groups come first, in their order. */
typedef struct hx_capacitance hx_capacitance;

typedef struct {
    int64_t conductors;
    const int64_t *groups; /* of each, or -1 */
    const double *farads;  /* the Maxwell matrix */
    hx_mesh_report mesh;
} hx_capacitance_report;

/* Permittivities are relative, and an ambient one of 0 means 1. `dielectrics` may be NULL, or has
 * for each group 0 if it conducts, or else the permittivity of the solid that it encloses.
 * `options` may be NULL. The caller owns the job, which is NULL after a failure. */
hx_status hx_capacitance_solve(hx_context *context, const hx_mesh *shape, double ambient,
                               const double *dielectrics, const hx_mesh_options *options,
                               hx_capacitance **job);

/* Collective. Frees the job and clears the handle, which may be empty. */
void hx_capacitance_destroy(hx_capacitance **job);

/* Local, and the same on every rank. The job owns it. NULL if the job is. */
const hx_capacitance_report *hx_capacitance_result(const hx_capacitance *job);

/* The next two give a column for each conductor at 1 V, with the rest at 0. */

/* The mean of the charge density over each of the mesh's triangles, in C/m^2: the free charge on a
 * conductor, and the bound one on a dielectric. What was dropped or is hidden has zero. */
hx_status hx_capacitance_densities(hx_capacitance *job, double *densities);

/* At `count` points of three coordinates: the potential, and the electric field's three components
 * for each point in turn. Either result may be NULL. */
hx_status hx_capacitance_field(hx_capacitance *job, int64_t count, const double *points,
                               double *potentials, double *fields);

/* Sound, with time as exp(-i omega t). */
typedef struct hx_acoustics hx_acoustics;

/* A soft surface has p = 0. A hard one must be closed, and has dp/dn + i k admittance p = 0 with n
 * outward. For HX_VIBRATION the right side is i k velocity. */
typedef struct {
    bool hard;
    double admittance[2]; /* real and imaginary parts, of which the first is not negative */
    double velocity[2];   /* outward, times the fluid's density and its speed of sound */
} hx_boundary;

typedef enum {
    HX_PLANE_WAVE,   /* exp(i k d . x), where d is along the vector */
    HX_POINT_SOURCE, /* exp(i k r) / r, where r is the distance from the vector's point */
    HX_VIBRATION     /* of the surface, with no incident wave */
} hx_wave_kind;

typedef struct {
    hx_wave_kind kind;
    double vector[3];
} hx_wave;

/* `groups` has a boundary for each group, or is NULL. Other triangles take `rest`, which is soft if
 * NULL. The caller owns the job, which is NULL after a failure. */
hx_status hx_acoustics_create(hx_context *context, const hx_mesh *shape, const hx_boundary *rest,
                              const hx_boundary *groups, const hx_mesh_options *options,
                              hx_acoustics **job);

/* Collective. Frees the job and clears the handle, which may be empty. */
void hx_acoustics_destroy(hx_acoustics **job);

/* Solves for up to 4,096 waves. The accuracy is that of each one's far field, over its largest
 * amplitude. The refined mesh is kept, so a sweep is quickest from its lowest wavenumber up.
 * `report` may be NULL, and is written on every rank. */
hx_status hx_acoustics_solve(hx_acoustics *job, hx_wavenumber wavenumber, int64_t count,
                             const hx_wave *waves, hx_mesh_report *report);

/* The rest give a complex column for each wave of the latest solve, which must have succeeded. */

/* The amplitude F along `count` directions: the scattered field tends to F exp(i k r) / r. */
hx_status hx_acoustics_far_field(hx_acoustics *job, int64_t count, const double *directions,
                                 void *amplitudes);

/* One row: F against a plane wave's direction; from the mesh's center toward a point source; and
 * along -z for a vibration. */
hx_status hx_acoustics_backscatter(hx_acoustics *job, void *amplitudes);

/* The scattered and the total pressure at `count` points. Within a body the total is 0. Either
 * result may be NULL. */
hx_status hx_acoustics_field(hx_acoustics *job, int64_t count, const double *points,
                             void *scattered, void *total);

/* The mean of the total pressure over each of the mesh's triangles. What was dropped or is hidden
 * has zero. */
hx_status hx_acoustics_pressures(hx_acoustics *job, void *pressures);

#ifdef __cplusplus
}
#endif
#endif
