/* Measuring an answer against the kernel's exact entries. */
#ifndef HIERAX_SOLVER_CHECK_H
#define HIERAX_SOLVER_CHECK_H

#include "solver/drawing.h"

/* For the batch's worst vector. */
typedef struct {
    double residual; /* the best estimate; infinite for NaN */
    double rounding; /* the residual that rounding alone leaves; 0 if far below the tolerance */
    double miss;     /* a bound on the two together, over the tolerance: the check passes up to 1 */
    double ratio;    /* the least |image| / |source| */
} verdict;

/* Collective. |image - M source| / |image|, in the batch's norm, on all rows or on a sample of
 * those where the part that was used errs. The
 * sample grows for the rest of a public call with each miss, and when a few rows hold most of the
 * error. */
hx_status check_product(const batch *b, solver_part part, block image, block source, verdict *v);

/* Collective. The same for b->out at targets. */
hx_status check_evaluation(const batch *b, error_forecast forecast, verdict *v);

bool takes_all_rows(const batch *b);

/* Has the rest of the call draw more rows, since compression could not vouch for itself. */
void check_warily(hx_solver *s);

#endif
