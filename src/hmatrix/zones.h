/* Finding the targets for which a cell's interpolation does not hold.
 *
 * It was fitted to the sources that are not near the cell. So it fails near the cell, and may fail
 * wherever there are no sources: in holes, and outside the data. */
#ifndef HIERAX_HMATRIX_ZONES_H
#define HIERAX_HMATRIX_ZONES_H

#include "geometry/targets.h"
#include "hmatrix/factor.h"

/* The forward sweep's step within a cell, on x's rows. It leaves the skeleton's values and then y
 * in x, and gives each row's |y|^2, in scratch. */
hx_status forward_squares(const elimination *e, block x, double complex **squares,
                          hx_arena *scratch);

/* Collective. Tests every cell on its probes. Its zone then holds the targets around each probe
 * whose entries alone give a y above the limit, and its children's zones. Also recalls the unknowns
 * that each own cell started with, in a table of point sets; they go in the targets' memory. */
hx_status zones_find(const factorization *f, target_set *t, double limit, const cell_table *points);

#endif
