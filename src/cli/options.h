/* A subcommand declares its options in a table, and cli_parse does the rest:
 *
 *     const cli_option options[] = {
 *         {"n", "N", "the number of points", cli_read_positive_count, &n},
 *         {"plot", "FILE.svg", "draw the result", cli_read_output, &plot},
 *         {0},
 *     };
 *     HX_TRY(cli_parse(cli, &(cli_usage){.doc = "What it does.\vExamples", .options = options}));
 */
#ifndef HIERAX_CLI_OPTIONS_H
#define HIERAX_CLI_OPTIONS_H

#include "cli/cli.h"

/* Stores what `text` says in `target`. The parser puts the option's name before its message. */
typedef hx_status (*cli_reader)(const char *text, void *target);

/* An output with one of these placeholders is refused if its name promises another format. */
#define CLI_SVG "FILE.svg"
#define CLI_CSV "FILE.csv"

typedef struct {
    const char *name;
    const char *value; /* its placeholder in the help; NULL for a flag. See CLI_SVG */
    const char *help;
    cli_reader read;
    void *target; /* keeps its value if the option is not given */
} cli_option;

typedef struct {
    const char *doc;           /* the summary, a \v, and the examples */
    const cli_option *options; /* ended by an empty one */
    const char *input_name;    /* the one input file's placeholder; NULL if there is none */
    const char **input;
    const cli_option *shared_options; /* a second table, from a helper; may be NULL */
    const char *const *repeatable;    /* the options whose values add up, and NULL; may be NULL */
} cli_usage;

/* Collective. Reads the subcommand's options and the common ones. It makes sure, before any work is
 * done, that each output can be written and is neither an input nor another output. An option must
 * be spelled in full, and takes one value. --help and an unknown option end the process. */
hx_status cli_parse(cli_session *cli, const cli_usage *usage);

hx_status cli_read_flag(const char *text, void *target);           /* bool */
hx_status cli_read_text(const char *text, void *target);           /* const char * */
hx_status cli_read_input(const char *text, void *target);          /* const char *, a file read */
hx_status cli_read_output(const char *text, void *target);         /* const char *, one written */
hx_status cli_read_count(const char *text, void *target);          /* int64_t >= 0, also as 1e6 */
hx_status cli_read_positive_count(const char *text, void *target); /* int64_t >= 1 */
hx_status cli_read_real(const char *text, void *target);           /* a finite double */
hx_status cli_read_positive(const char *text, void *target);       /* double > 0 */
hx_status cli_read_nonnegative(const char *text, void *target);    /* double >= 0 */
hx_status cli_read_complex(const char *text, void *target);        /* double[2], as 10 or 10+0.5i */

/* For a subcommand's own readers. */

/* Reads from 1 to `capacity` finite numbers with commas between them. */
hx_status cli_read_list(const char *text, int capacity, double *values, int *count);

/* Finds the text, in any letter case, among names that end with NULL. */
hx_status cli_read_choice(const char *text, const char *const *names, int *choice);

#endif
