/* A map of two-dimensional data, beside the posterior's mean and standard deviation. */
#ifndef HIERAX_CLI_GP_MAP_H
#define HIERAX_CLI_GP_MAP_H

#include "cli/sites.h"

/* Collective. Writes it as a picture, and its grid as a table; either path may be NULL. The job
 * gives means and variances, and is run on the grid in place of its own rows. */
hx_status gp_write_map(const cli_session *cli, const table *data, cli_job posterior,
                       const char *picture, const char *grid);

#endif
