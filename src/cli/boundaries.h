/* The options of `hierax scatter` that say what each group's surface is. */
#ifndef HIERAX_CLI_BOUNDARIES_H
#define HIERAX_CLI_BOUNDARIES_H

#include "cli/surface.h"

typedef struct {
    hx_boundary values;
    bool has_kind, has_admittance, has_velocity;
} boundary_choice;

typedef struct {
    surface_groups groups;
    boundary_choice choices[1 + SURFACE_MAX_GROUPS]; /* of the rest, and then of each group */
} boundary_options;

/* cli_readers of [GROUP=]VALUE, into boundary_options. */
hx_status boundaries_read_kind(const char *text, void *target);
hx_status boundaries_read_admittance(const char *text, void *target);
hx_status boundaries_read_velocity(const char *text, void *target);

/* Fills in what was not said, and multiplies the velocities by the fluid's impedance. `boundaries`
 * are in the choices' order. */
hx_status boundaries_settle(const boundary_options *options, double impedance,
                            hx_boundary *boundaries, bool *vibrates);

#endif
