/* Choosing the kernel's parameters by maximum likelihood. */
#ifndef HIERAX_CLI_GP_FIT_H
#define HIERAX_CLI_GP_FIT_H

#include "cli/gp/model.h"

/* Collective. Fits `lengths` lengths (one, or one for each axis), the variance and the nugget, and
 * leaves the model conditioned on them. If `guess` has a length, the search is local and starts
 * there; else it is over all scales. The model must be fresh. */
hx_status gp_fit(gp_model *model, const hx_builtin *guess, int lengths);

#endif
