/* The capacitance job. Its unknowns are all charges, free and bound, in a vacuum. On a conductor
 * they give its potential, and across an interface they keep the flux. */
#ifndef HIERAX_BEM_CAPACITANCE_H
#define HIERAX_BEM_CAPACITANCE_H

#include "bem/charge_error.h"
#include "bem/job.h"
#include "kernel/electrostatic.h"

#define CAPACITANCE_EPSILON0 8.8541878188e-12 /* F/m, CODATA 2022 */
enum { CAPACITANCE_MAX_CONDUCTORS = 1000 };

struct hx_capacitance {
    surface_job base;
    hx_capacitance_report result;
    int64_t *groups;
    double *farads;
    galerkin_memo memo;
    galerkin_layer layer;
    double doubt; /* the error that its integrals may leave */

    /* The root's alone. Charges are over eps0, with a column for each conductor at unit potential.
     */
    double *charges;
    double *free_charges; /* but bound ones on the interfaces */
    double *matrix;       /* over 4 pi eps0 */
    estimate_memory *memory;
};

/* Local. Whether the mesh has conductors, not too many, and none that touch; and no
 * dielectrics that differ too much. */
hx_status capacitance_check(const mesh *surface);

/* hx_capacitance_solve, with the status of making the root's mesh, which it takes over. */
hx_status capacitance_solve(hx_context *context, hx_status status, mesh *surface,
                            const hx_mesh_options *options, hx_capacitance **job);

/* Local, for the root. The densities on the refined mesh in C/m^2, in memory for free(), if its
 * unit of length is so many meters. */
hx_status capacitance_densities(const hx_capacitance *job, double meters, double **densities);

/* Collective. job_evaluate of the charges: at the root's points the potential, or the field along a
 * vector that is not zero. */
hx_status capacitance_at_points(hx_capacitance *job, int64_t count, const vec3 *points, vec3 along,
                                double **values);

/* Collective. Finds the free charges from all. */
hx_status capacitance_find_free_charges(hx_capacitance *job);

/* Collective. The `leaks` of estimate_capacitance, in memory for free(). */
hx_status capacitance_find_leaks(hx_capacitance *job, double **leaks);

static inline job_columns capacitance_columns(const hx_capacitance *job)
{
    return (job_columns){HX_DOUBLE, job->result.conductors};
}

#endif
