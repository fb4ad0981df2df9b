/* Near the root, a cell's replicas and its owner's idle threads take parts of its large products.
 * They keep nothing from one product to the next. */
#ifndef HIERAX_HMATRIX_TEAM_H
#define HIERAX_HMATRIX_TEAM_H

#include "hmatrix/active.h"

/* For all ranks, of which only teams communicate. Owners call the function, while their replicas
 * serve them. Returns HX_OK or HX_ERROR_MPI. */
hx_status team_run(const active_level *level, void (*function)(void *data), void *data);

#endif
