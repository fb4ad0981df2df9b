/* Products at targets, to a tolerance. */
#ifndef HIERAX_SOLVER_EVALUATE_H
#define HIERAX_SOLVER_EVALUATE_H

#include "solver/vectors.h"

/* Collective. b->out = M(targets, sources) b->in, with a relative error within the
 * tolerance. Only a kernel that is declared smooth is compressed: comparing all entries would cost
 * as much as summing them. */
hx_status evaluate_batch(batch *b);

/* The same, for a caller that compares every row with another way's. So the check spends no rows
 * where its witness shows no error that matters. */
hx_status evaluate_to_compare(const batch *b);

#endif
