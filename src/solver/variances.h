/* Quadratic forms at targets, each of them checked. */
#ifndef HIERAX_SOLVER_VARIANCES_H
#define HIERAX_SOLVER_VARIANCES_H

#include "solver/vectors.h"

/* Collective, on a proven factorization. A form for each unknown in the targets' tree. */
hx_status find_checked_forms(hx_solver *s, target_set *t, double *forms, hx_arena *scratch);

#endif
