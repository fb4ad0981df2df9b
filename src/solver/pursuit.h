/* Meeting the tolerance: try, check, and tighten what fell short, until the check passes or nothing
 * more can help. */
#ifndef HIERAX_SOLVER_PURSUIT_H
#define HIERAX_SOLVER_PURSUIT_H

#include "solver/build.h"
#include "solver/vectors.h"

/* What an attempt is told, and what it knows of the cause should the check then miss. */
typedef struct {
    bool is_resumed;  /* told: nothing has changed since the last one, whose result is in b->out */
    bool can_resume;  /* going on from its result may help */
    bool is_slow;     /* it gave up early, so the miss is no measure of the suspect's error */
    double residual;  /* on the operator, as far as it knows */
    solver_part used; /* whose errors are in the result */
    solver_part suspect;
} attempt;

/* Collective. Fills b->out from b->in. */
typedef hx_status attempt_maker(const batch *b, attempt *a);

/* Collective. Makes attempts until image = M source, where the two are b->in and b->out in either
 * order. Reports the residual, also with HX_ERROR_ACCURACY. */
hx_status pursue(const batch *b, block image, block source, attempt_maker *make);

/* The error for a tolerance that nothing could meet. */
hx_status fail_accuracy(hx_solver *s, double residual);

#endif
