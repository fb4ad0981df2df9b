/* The hills of the likelihood, found on a cheap estimate of it. */
#ifndef HIERAX_CLI_GP_STARTS_H
#define HIERAX_CLI_GP_STARTS_H

#include "cli/gp/frame.h"

enum { GP_MAX_STARTS = 16 };

typedef struct {
    int count;
    gp_point points[GP_MAX_STARTS];
    gp_frame frames[GP_MAX_STARTS];
} gp_starts;

/* Collective. Gives the root the points near which the maximum may lie. The model must be fresh. */
hx_status gp_find_starts(const gp_model *model, const gp_space *space, gp_starts *starts);

#endif
