/* The error that a mesh leaves in a capacitance matrix. */
#ifndef HIERAX_BEM_CHARGE_ERROR_H
#define HIERAX_BEM_CHARGE_ERROR_H

#include "bem/marking.h"
#include "bem/probes.h"

/* What one step of refinement leaves for the next, of each conductor. It starts as zeros. */
typedef struct {
    double capacitance, error;
} estimate_memory;

/* `potentials` has a column for each conductor at unit potential, and a row for each probe. `leaks`
 * has the density of free charge at the quarters of the interfaces' triangles alone, over eps0.
 * `matrix` has the charges over 4 pi eps0. The estimate is of the largest relative error
 * of an entry, but for those under a hundredth of both diagonal entries. */
hx_status estimate_capacitance(const mesh *surface, const probe_set *probes,
                               const double *potentials, const double *leaks, const double *matrix,
                               estimate_memory *memory, mesh_estimate *estimate);

#endif
