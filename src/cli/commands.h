/* The subcommands, one file each. */
#ifndef HIERAX_CLI_COMMANDS_H
#define HIERAX_CLI_COMMANDS_H

#include "cli/cli.h"

hx_status cli_solve(cli_session *cli);
hx_status cli_gp(cli_session *cli);
hx_status cli_interpolate(cli_session *cli);
hx_status cli_capacitance(cli_session *cli);
hx_status cli_scatter(cli_session *cli);
hx_status cli_bench(cli_session *cli);
hx_status cli_bench_comm(cli_session *cli);
hx_status cli_map(cli_session *cli);

#endif
