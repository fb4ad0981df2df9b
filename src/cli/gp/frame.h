/* Variables in which a hill is round. Length and nugget trade off along a narrow ridge, on which a
 * search in their logarithms takes many steps. */
#ifndef HIERAX_CLI_GP_FRAME_H
#define HIERAX_CLI_GP_FRAME_H

#include "cli/gp/space.h"

/* Moves of about one standard error each. */
typedef struct {
    bool is_known;
    double moves[GP_MAX_VARIABLES][GP_MAX_VARIABLES];
} gp_frame;

/* Local. From the curvature at a point. It stays unknown near a bound, or if that is no hilltop. */
hx_status gp_find_frame(const gp_space *space, gp_objective objective, const gp_point *top,
                        gp_frame *frame);

/* Local. Climbs by a known frame's moves, in which the steps are counted. It may stop short of a
 * top that lies on a bound. */
hx_status gp_climb_in_frame(const gp_space *space, gp_objective objective, const gp_frame *frame,
                            gp_steps steps, gp_point *point);

#endif
