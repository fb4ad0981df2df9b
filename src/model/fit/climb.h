/* A search without derivatives, which bounds and hills of any shape do not upset. */
#ifndef HIERAX_MODEL_FIT_CLIMB_H
#define HIERAX_MODEL_FIT_CLIMB_H

#include "model/fit/space.h"

typedef struct {
    double first, last;
} climb_steps;

/* Local. Moves a point, whose value is known and finite, to the top of its hill. After
 * HX_ERROR_ACCURACY, for too many steps, it is the best that was seen. */
hx_status climb_hill(const fit_space *space, fit_objective objective, climb_steps steps,
                     fit_point *point);

#endif
