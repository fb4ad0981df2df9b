/* The search for the highest point of the exact likelihood. */
#ifndef HIERAX_MODEL_FIT_SUMMIT_H
#define HIERAX_MODEL_FIT_SUMMIT_H

#include "model/fit/exact.h"
#include "model/fit/newton.h"

/* On the root. Gives the top, not scored, and a stencil about it. */
hx_status summit_find(exact_search *search, fit_point *top, fit_stencil *stencil);

#endif
