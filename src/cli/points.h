/* What `solve` and `gp` share: a table of points, and the options that put a kernel on them. */
#ifndef HIERAX_CLI_POINTS_H
#define HIERAX_CLI_POINTS_H

#include "cli/options.h"
#include "io/table.h"

enum { CLI_MAX_NAMES = 1024, CLI_NAMES_BYTES = 1 << 16 };

/* Columns' names or numbers. The items point into the text, so a list cannot be copied. */
typedef struct {
    int count;
    const char *items[CLI_MAX_NAMES];
    char text[CLI_NAMES_BYTES];
} cli_names;

hx_status cli_read_names(const char *text, void *target); /* cli_names, from a,b,c */

/* --coords and --missing, for every command that reads tables. */
cli_option cli_coords_option(cli_names *columns);
cli_option cli_missing_option(cli_names *codes);

typedef struct {
    cli_names coords, missing;
    hx_builtin kernel; /* what is not given is zero, and the family is HX_FAMILY_COUNT */
    int length_count;
} cli_points;

/* --coords, --missing, --kernel, --length, --variance, --nugget and --smoothness, for
 * cli_usage.shared_options. */
enum { CLI_POINT_OPTIONS = 7 };
void cli_point_options(cli_points *points, cli_option options[CLI_POINT_OPTIONS + 1]);

/* Local. Whether there are coordinates, and one length or one for each. */
hx_status cli_check_points(const cli_points *points);

/* Local. Reads the table, with these further spellings of a missing value, and prints its notes. */
hx_status cli_read_table_here(const cli_session *cli, const char *path, table_request request,
                              const cli_names *missing, table *result);

/* Collective. The root reads the table. The others get an empty one, with the same counts. */
hx_status cli_read_table(const cli_session *cli, const char *path, table_request request,
                         const cli_names *missing, table *result);

/* Local. If two rows of the root's table coincide in their first `dimension` values, and the matrix
 * failed for want of a nugget, puts their lines and that option in the message. Rows with gaps are
 * ignored. */
hx_status cli_blame_duplicates(hx_status status, const hx_builtin *kernel, const char *option,
                               const table *t, int dimension);

#endif
