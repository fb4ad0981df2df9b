/* Iterating on the operator, preconditioned by the factorization, for a batch's vectors in step. */
#ifndef HIERAX_SOLVER_KRYLOV_H
#define HIERAX_SOLVER_KRYLOV_H

#include "solver/vectors.h"

typedef struct {
    const batch *batch;
    block residual;                    /* of b->out; an iteration may destroy it */
    double targets[BATCH_WIDTH];       /* for its norms */
    double shortfall, first_shortfall; /* the worst norm over its target; 0 once all are met */
    int steps;
} iteration;

/* Collective. Improves b->out until its residual on the operator is within `tolerance`, or until
 * convergence is plainly slow. The shortfall is then as above. */
hx_status krylov_improve(const batch *b, double tolerance, double *shortfall);

/* For the two methods. Notes the residuals' norms after a step, and says whether to go on. */
bool krylov_continues(iteration *it, const double *norms);

hx_status krylov_precondition(const batch *b, block r, block z);

hx_status cg_iterate(iteration *it);
hx_status gmres_iterate(iteration *it);

#endif
