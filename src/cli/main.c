/* Chooses the subcommand, and turns its status into output and an exit status. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "comm/runtime.h"

static const struct command {
    const char *name;
    hx_status (*run)(cli_session *cli);
    const char *summary;
} commands[] = {
    {"solve", cli_solve, "solve a kernel system on the points of a table"},
    {"gp", cli_gp, "Gaussian-process likelihood, fit, predictions and samples"},
    {"interpolate", cli_interpolate, "a spline of radial basis functions through scattered values"},
    {"bench", cli_bench, "solve a standard problem, and show where the time goes"},
    {"capacitance", cli_capacitance, "the capacitance matrix of the conductors in a mesh"},
    {"scatter", cli_scatter, "sound that meets a body, or that it makes"},
    {"bench-comm", cli_bench_comm, "time the communication engine against plain MPI"},
    {"map", cli_map, "show how a tree falls on the ranks"},
    {NULL, NULL, NULL},
};

static void print_help(const cli_session *cli)
{
    cli_print(cli, "Usage: [mpiexec -n P] hierax COMMAND [OPTION...]\n"
                   "Solve huge dense kernel systems, to a tolerance that is checked.\n\n");
    for (const struct command *command = commands; command->name; command++)
        cli_print(cli, "  %-13s%s\n", command->name, command->summary);
    cli_print(cli, "\n'hierax COMMAND --help' gives a command's options and examples.\n"
                   "Exit status: 0 done and checked, 2 bad usage or input, 3 numerical failure,\n"
                   "1 anything else.\n");
}

static hx_status print_json(const cli_session *cli)
{
    if (cli->is_root && cli->json) {
        cli_clear_progress();
        if (json_dumpf(cli->result, stdout, JSON_INDENT(2)) != 0 || putchar('\n') == EOF)
            return hx_fail(HX_ERROR_SYSTEM, "cannot print the result: %s", strerror(errno));
    }
    return HX_OK;
}

static hx_status flush_result(const cli_session *cli)
{
    HX_TRY(print_json(cli));
    if (fflush(stdout) != 0 || ferror(stdout))
        return hx_fail(HX_ERROR_SYSTEM, "cannot print the result: %s", strerror(errno));
    return HX_OK;
}

static hx_status dispatch(cli_session *cli)
{
    if (cli->argc < 1)
        return hx_fail(HX_ERROR_ARGUMENT, "no command given; 'hierax --help' lists them");
    const char *name = cli->argv[0];
    for (const struct command *command = commands; command->name; command++) {
        if (strcmp(name, command->name) == 0)
            return command->run(cli);
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        print_help(cli);
    else if (strcmp(name, "--version") == 0)
        cli_print(cli, "hierax %s\n", PACKAGE_VERSION);
    else
        return hx_fail(HX_ERROR_ARGUMENT, "'%s' is not a command; 'hierax --help' lists them",
                       name);
    return HX_OK;
}

static int exit_status_of(hx_status status)
{
    switch (status) {
    case HX_OK:
        return CLI_EXIT_DONE;
    case HX_ERROR_ARGUMENT:
        return CLI_EXIT_USAGE;
    case HX_ERROR_KERNEL:
    case HX_ERROR_SINGULAR:
    case HX_ERROR_INDEFINITE:
    case HX_ERROR_ACCURACY:
        return CLI_EXIT_NUMERICAL;
    default:
        return CLI_EXIT_OTHER;
    }
}

/* Libraries under MPI print their warnings on standard output. With --json that is ours alone: its
 * old stream and descriptor lead to standard error, and `stdout` is a new stream. */
static void reserve_output(int argc, char **argv)
{
    bool wants_json = false;
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        wants_json |= strcmp(argv[i], "--json") == 0;
    FILE *own = wants_json ? fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w") : NULL;
    if (own) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        stdout = own;
    }
}

int main(int argc, char **argv)
{
    reserve_output(argc, argv);
    comm_expect_one_thread();
    cli_session cli = {.argc = argc - 1, .argv = argv + 1, .is_root = true};
    hx_status status = hx_context_create(MPI_COMM_WORLD, &cli.context);
    if (status == HX_OK) {
        cli.is_root = hx_context_rank(cli.context) == 0;
        cli.result = json_object();
        status = dispatch(&cli);
    }
    if (status == HX_OK)
        status = hx_agree(cli.context, flush_result(&cli));
    if (status != HX_OK)
        cli_note(&cli, "%s", hx_error_message());
    cli_exit(&cli, exit_status_of(status));
}
