/* For kernels that are not declared smooth: comparing a part with all entries, and making the rows
 * that it has wrong *odd points*, which every cell is then compressed against. */
#ifndef HIERAX_SOLVER_MEND_H
#define HIERAX_SOLVER_MEND_H

#include "solver/state.h"

/* Collective. Says whether it added odd points, so that the part is to be built again. It adds no
 * more once they are this share of all points, and then notes that the part is unmended. */
hx_status mend(hx_solver *s, solver_part part, double most_share, bool *has_added);

#endif
