/* Runs argp over a subcommand's table of options and the common ones. */
#include "cli/options.h"

#include <argp.h>
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "io/output.h"

enum { MAX_OPTIONS = 48, MAX_THREADS = 1024 };
enum { KEY_HELP = 'h', KEY_USAGE = 256, FIRST_KEY };
enum { GROUP_OWN = 1, GROUP_COMMON };

typedef struct {
    cli_session *cli;
    const cli_usage *usage;
    int count;
    cli_option options[MAX_OPTIONS];
    const char *given[MAX_OPTIONS]; /* each one's value so far */
    hx_status status;
} parser;

static hx_status read_threads(const char *text, void *target)
{
    int64_t count = 0;
    HX_TRY(cli_read_positive_count(text, &count));
    if (count > MAX_THREADS)
        return hx_fail(HX_ERROR_ARGUMENT, "the limit is %d", MAX_THREADS);
    *(int *)target = (int)count;
    return HX_OK;
}

static hx_status read_tolerance(const char *text, void *target)
{
    HX_TRY(cli_read_positive(text, target));
    if (*(double *)target >= 1)
        return hx_fail(HX_ERROR_ARGUMENT, "expected a number below 1 such as 1e-6, not '%s'", text);
    return HX_OK;
}

static hx_status read_method(const char *text, void *target)
{
    int choice = 0;
    HX_TRY(cli_read_choice(text, (const char *[]){"auto", "direct", "iterative", NULL}, &choice));
    *(hx_method *)target = (hx_method)choice;
    return HX_OK;
}

static hx_status read_check(const char *text, void *target)
{
    int choice = 0;
    HX_TRY(cli_read_choice(text, (const char *[]){"sampled", "all", NULL}, &choice));
    *(hx_check *)target = choice ? HX_CHECK_ALL : HX_CHECK_AUTO;
    return HX_OK;
}

static hx_status read_transport(const char *text, void *target)
{
    static const char *const names[] = {"auto", "p2p", "shared", "collective", NULL};
    int choice = 0;
    HX_TRY(cli_read_choice(text, names, &choice));
    *(hx_transport *)target = (hx_transport)choice;
    return HX_OK;
}

static void add_options(parser *p, const cli_option *options, int group, struct argp_option *table)
{
    for (; options && options->name && p->count < MAX_OPTIONS; options++, p->count++) {
        p->options[p->count] = *options;
        table[p->count] = (struct argp_option){
            options->name, FIRST_KEY + p->count, options->value, 0, options->help, group};
    }
}

static void add_common_options(parser *p, struct argp_option *table)
{
    cli_session *cli = p->cli;
    const cli_option common[] = {
        {"json", NULL, "print one JSON object, and nothing else", cli_read_flag, &cli->json},
        {"output", CLI_CSV, "write the result as CSV", cli_read_output, &cli->output},
        {"tol", "T", "the relative residual to meet (1e-6)", read_tolerance,
         &cli->options.tolerance},
        {"method", "M", "auto (default), direct or iterative", read_method, &cli->options.method},
        {"check", "ROWS", "measure the residual on sampled (default) or all rows", read_check,
         &cli->options.check},
        {"transport", "T", "auto (default), p2p, shared or collective", read_transport,
         &cli->options.transport},
        {"threads", "T", "threads a rank (OMP_NUM_THREADS, else the rank's share of the cores)",
         read_threads, &cli->options.threads},
        {0},
    };
    add_options(p, common, GROUP_COMMON, table);
    struct argp_option *rest = table + p->count;
    rest[0] = (struct argp_option){.doc = "Options of every command:", .group = GROUP_COMMON};
    rest[1] = (struct argp_option){"help", KEY_HELP, NULL, 0, "print this help", -1};
    rest[2] = (struct argp_option){"usage", KEY_USAGE, NULL, 0, "print a short synopsis", -1};
}

static hx_status take_argument(const cli_usage *usage, unsigned place, const char *text)
{
    if (!usage->input_name || place > 0)
        return hx_fail(HX_ERROR_ARGUMENT, "unexpected argument '%s'", text);
    return cli_read_input(text, usage->input);
}

static bool is_among(const char *word, const char *const *words)
{
    while (words && *words && strcasecmp(word, *words) != 0)
        words++;
    return words && *words;
}

/* CSV goes by many endings, so only those of other formats are refused for it. */
static hx_status check_ending(const cli_option *output, const char *path)
{
    static const char *const OTHER_FORMATS[] = {
        "arrow", "bin",  "bz2",  "dbf",  "feather", "geojson", "gif",  "gpkg", "gz",
        "h5",    "hdf5", "html", "jpeg", "jpg",     "json",    "mat",  "msh",  "mtx",
        "nc",    "npy",  "npz",  "obj",  "ods",     "parquet", "pdf",  "pkl",  "ply",
        "png",   "rds",  "shp",  "stl",  "svg",     "tif",     "tiff", "tsv",  "vtk",
        "vtu",   "xls",  "xlsx", "xml",  "xz",      "yaml",    "zip",  "zst",  NULL};
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    if (!dot || dot == name)
        return HX_OK;
    if (strcmp(output->value, CLI_SVG) == 0 && strcasecmp(dot, ".svg") != 0)
        return hx_fail(HX_ERROR_ARGUMENT, "the picture is SVG, so '%s' must end in .svg", path);
    if (strcmp(output->value, CLI_CSV) == 0 && is_among(dot + 1, OTHER_FORMATS))
        return hx_fail(HX_ERROR_ARGUMENT, "the table is CSV, but '%s' names another format", path);
    return HX_OK;
}

static hx_status read_option(parser *p, int place, const char *text)
{
    const cli_option *option = &p->options[place];
    const char *earlier = p->given[place];
    p->given[place] = text;
    if (earlier && !is_among(option->name, p->usage->repeatable))
        return strcmp(earlier, text) == 0
                   ? HX_OK
                   : hx_fail(HX_ERROR_ARGUMENT, "given twice, as '%s' and as '%s'", earlier, text);
    if (option->read == cli_read_output)
        HX_TRY(check_ending(option, text));
    return option->read(text, option->target);
}

static hx_status take_option(parser *p, int place, const char *text)
{
    const hx_status status = read_option(p, place, text);
    if (status != HX_OK)
        hx_set_message("--%s: %s", p->options[place].name, hx_error_message());
    return status;
}

static error_t on_key(int key, char *text, struct argp_state *state)
{
    parser *p = state->input;
    if (key == KEY_HELP || key == KEY_USAGE) {
        argp_state_help(state, stdout, key == KEY_HELP ? ARGP_HELP_STD_HELP : ARGP_HELP_USAGE);
        cli_exit(p->cli, CLI_EXIT_DONE);
    }
    if (key == ARGP_KEY_ARG)
        p->status = take_argument(p->usage, state->arg_num, text);
    else if (key == ARGP_KEY_NO_ARGS && p->usage->input_name)
        p->status = hx_fail(HX_ERROR_ARGUMENT, "%s is missing; '%s --help' has examples",
                            p->usage->input_name, state->name);
    else if (key >= FIRST_KEY && key < FIRST_KEY + p->count)
        p->status = take_option(p, key - FIRST_KEY, text);
    else
        return ARGP_ERR_UNKNOWN;
    return p->status == HX_OK ? 0 : EINVAL;
}

static const char *path_of(const cli_option *option)
{
    const bool is_file = option->read == cli_read_input || option->read == cli_read_output;
    return is_file ? *(const char **)option->target : NULL;
}

static hx_status check_output(const parser *p, const cli_option *output)
{
    const char *path = path_of(output);
    if (p->usage->input_name && output_is_same_file(path, *p->usage->input))
        return hx_fail(HX_ERROR_ARGUMENT, "--%s %s would replace the input", output->name, path);
    for (const cli_option *other = p->options; other < p->options + p->count; other++) {
        if (other != output && path_of(other) && output_is_same_file(path, path_of(other)))
            return hx_fail(HX_ERROR_ARGUMENT, "--%s %s would replace the file of --%s",
                           output->name, path, other->name);
    }
    return output_check(path);
}

static hx_status check_outputs(const parser *p)
{
    for (int i = 0; i < p->count; i++) {
        if (p->options[i].read == cli_read_output && path_of(&p->options[i]))
            HX_TRY(check_output(p, &p->options[i]));
    }
    return HX_OK;
}

/* The option of this name, else the first whose name starts so, else NULL. */
static const struct argp_option *find_option(const struct argp_option *table, const char *name,
                                             size_t length)
{
    const struct argp_option *found = NULL;
    for (; table->name || table->doc; table++)
        if (table->name && strncmp(table->name, name, length) == 0 &&
            (!found || !table->name[length]))
            found = table;
    return found;
}

/* argp would take any start of a name for the name, and so --nu for --nugget. */
static hx_status refuse_abbreviations(const cli_session *cli, const struct argp_option *table)
{
    for (int i = 1; i < cli->argc && strcmp(cli->argv[i], "--") != 0; i++) {
        if (strncmp(cli->argv[i], "--", 2) != 0)
            continue;
        const char *name = cli->argv[i] + 2;
        const size_t length = strcspn(name, "=");
        const struct argp_option *option = find_option(table, name, length);
        if (option && option->name[length])
            return hx_fail(HX_ERROR_ARGUMENT,
                           "--%.*s is not an option; names such as --%s are spelled in full",
                           (int)length, name, option->name);
        i += option && option->arg && !name[length];
    }
    return HX_OK;
}

hx_status cli_parse(cli_session *cli, const cli_usage *usage)
{
    parser p = {.cli = cli, .usage = usage};
    struct argp_option table[MAX_OPTIONS + 4] = {0};
    add_options(&p, usage->shared_options, GROUP_OWN, table);
    add_options(&p, usage->options, GROUP_OWN, table);
    add_common_options(&p, table);
    HX_TRY(refuse_abbreviations(cli, table));
    const struct argp argp = {table, on_key, usage->input_name, usage->doc, NULL, NULL, NULL};

    char *command = cli->argv[0];
    char name[64];
    (void)snprintf(name, sizeof name, "hierax %s", command);
    cli->argv[0] = name;
    const unsigned flags = ARGP_NO_EXIT | ARGP_NO_HELP | (cli->is_root ? 0 : ARGP_NO_ERRS);
    const error_t error = argp_parse(&argp, cli->argc, cli->argv, flags, NULL, &p);
    cli->argv[0] = command;
    HX_TRY(p.status);
    if (error) /* argp has said why */
        cli_exit(cli, CLI_EXIT_USAGE);

    if (cli->is_root && isatty(STDERR_FILENO)) {
        cli->options.progress = cli_progress;
        cli->options.progress_data = cli;
    }
    return hx_agree(cli->context, cli->is_root ? check_outputs(&p) : HX_OK);
}
