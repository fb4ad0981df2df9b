/* The cells of a map of two-dimensional data. */
#ifndef HIERAX_CLI_GP_GRID_H
#define HIERAX_CLI_GP_GRID_H

#include "cli/sites.h"

typedef struct {
    double low, high; /* the outer edges */
    int cells;
    int merged; /* so many cells make one of the data's */
    double pixels;
} gp_axis;

/* Cells go row by row, from the lowest coordinates. */
typedef struct {
    gp_axis axes[2];
    table centers;     /* with the columns of places */
    bool holds_trends; /* some trend is no coordinate, and is held at its mean */
    double *observed;  /* the data's mean in each merged cell, or NaN */
} gp_grid;

/* Local, on the root. Free the grid even if this fails. */
hx_status gp_grid_create(const table *data, cli_layout places, gp_grid *grid);
void gp_grid_free(gp_grid *grid);

#endif
