/* The error that a mesh leaves in a capacitance matrix. */
#ifndef HIERAX_BEM_CHARGE_ERROR_H
#define HIERAX_BEM_CHARGE_ERROR_H

#include "bem/marking.h"
#include "bem/probes.h"

/* What one step of refinement leaves for the next, of each piece. It starts as zeros. */
typedef struct {
    double capacitance, error;
} estimate_memory;

/* `potentials` has a column for each piece at unit potential, and a row for each probe. `matrix`
 * has the charges over 4 pi times the permittivity. The estimate is of the largest relative error
 * of an entry, but for those under a hundredth of both diagonal entries. */
hx_status estimate_capacitance(const mesh *surface, const probe_set *probes,
                               const double *potentials, const double *matrix,
                               estimate_memory *memory, mesh_estimate *estimate);

#endif
