#include "cli/points.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static char *trimmed(char *text)
{
    text += strspn(text, " ");
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' '; length--)
        text[length - 1] = '\0';
    return text;
}

hx_status cli_read_names(const char *text, void *target)
{
    cli_names *names = target;
    if (snprintf(names->text, sizeof names->text, "%s", text) >= CLI_NAMES_BYTES)
        return hx_fail(HX_ERROR_ARGUMENT, "the list is too long; give the columns by number");
    names->count = 0;
    for (char *rest = names->text; rest;) {
        if (names->count == CLI_MAX_NAMES)
            return hx_fail(HX_ERROR_ARGUMENT, "the limit is %d columns", CLI_MAX_NAMES);
        const char *name = trimmed(strsep(&rest, ","));
        if (!*name)
            return hx_fail(HX_ERROR_ARGUMENT, "expected columns such as x,y or 1,2, not '%s'",
                           text);
        names->items[names->count++] = name;
    }
    return HX_OK;
}

cli_option cli_coords_option(cli_names *columns)
{
    return (cli_option){"coords", "A,B[,C]",
                        "the coordinates' columns, by name or by number from 1", cli_read_names,
                        columns};
}

static hx_status read_codes(const char *text, void *target)
{
    if (cli_read_names(text, target) != HX_OK)
        return hx_fail(HX_ERROR_ARGUMENT, "expected up to %d codes such as -999,n.d., not '%.80s'",
                       CLI_MAX_NAMES, text);
    return HX_OK;
}

cli_option cli_missing_option(cli_names *codes)
{
    return (cli_option){"missing", "CODE[,CODE...]",
                        "further spellings of a missing value, such as -999; with '" TABLE_NO_CODES
                        "', a number that looks like such a code is data",
                        read_codes, codes};
}

static hx_status read_family(const char *text, void *target)
{
    return hx_family_from_name(text, target);
}

static hx_status read_lengths(const char *text, void *target)
{
    cli_points *points = target;
    double lengths[3] = {0};
    HX_TRY(cli_read_list(text, 3, lengths, &points->length_count));
    for (int axis = 0; axis < 3; axis++) {
        if (axis < points->length_count && lengths[axis] <= 0)
            return hx_fail(HX_ERROR_ARGUMENT, "expected lengths above 0, not '%s'", text);
        points->kernel.lengths[axis] = points->length_count > 1 ? lengths[axis] : 0;
    }
    points->kernel.length = lengths[0];
    return HX_OK;
}

void cli_point_options(cli_points *points, cli_option options[CLI_POINT_OPTIONS + 1])
{
    hx_builtin *kernel = &points->kernel;
    kernel->family = HX_FAMILY_COUNT;
    const cli_option list[CLI_POINT_OPTIONS + 1] = {
        cli_coords_option(&points->coords),
        cli_missing_option(&points->missing),
        {"kernel", "K", "one of those below", read_family, &kernel->family},
        {"length", "L[,L...]", "the length scale, or one for each coordinate", read_lengths,
         points},
        {"variance", "V", "multiplies the kernel (1)", cli_read_positive, &kernel->variance},
        {"nugget", "S", "is added to the diagonal (0)", cli_read_nonnegative, &kernel->nugget},
        {"smoothness", "NU", "of the matern kernel", cli_read_positive, &kernel->smoothness},
    };
    memcpy(options, list, sizeof list);
}

hx_status cli_check_points(const cli_points *points)
{
    const int dimension = points->coords.count;
    if (dimension < 1 || dimension > 3)
        return hx_fail(HX_ERROR_ARGUMENT, "--coords must name 1, 2 or 3 columns, such as x,y");
    if (points->length_count > 1 && points->length_count != dimension)
        return hx_fail(HX_ERROR_ARGUMENT, "--length has %d values for %d coordinate(s)",
                       points->length_count, dimension);
    return HX_OK;
}

hx_status cli_read_table_here(const cli_session *cli, const char *path, table_request request,
                              const cli_names *missing, table *result)
{
    request.missing_count = missing->count;
    request.missing = missing->items;
    HX_TRY(table_read(path, &request, result));
    for (int k = 0; k < result->note_count; k++)
        cli_note(cli, "%s: %s", path, result->notes[k]);
    for (int j = 0; j < result->columns; j++) {
        if (result->is_date[j])
            cli_note(cli, "%s: the dates in column '%s' are read as days since 1970-01-01", path,
                     result->names[j]);
    }
    return HX_OK;
}

hx_status cli_read_table(const cli_session *cli, const char *path, table_request request,
                         const cli_names *missing, table *result)
{
    *result = (table){.columns = request.count};
    HX_TRY(hx_agree(cli->context, cli->is_root
                                      ? cli_read_table_here(cli, path, request, missing, result)
                                      : HX_OK));
    return hx_broadcast(cli->context, HX_INT64, 1, &result->rows, 0);
}

typedef struct {
    double point[3];
    int64_t line;
} located;

static int compare_points(const located *a, const located *b)
{
    for (int axis = 0; axis < 3; axis++) {
        if (a->point[axis] != b->point[axis])
            return a->point[axis] < b->point[axis] ? -1 : 1;
    }
    return 0;
}

static int compare_located(const void *first, const void *second)
{
    const located *a = first;
    const located *b = second;
    const int order = compare_points(a, b);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

hx_status cli_blame_duplicates(hx_status status, const hx_builtin *kernel, const char *option,
                               const table *t, int dimension)
{
    const bool is_covariance = hx_family_is_covariance(kernel->family);
    const bool may_be_duplicates =
        is_covariance ? (status == HX_ERROR_SINGULAR || status == HX_ERROR_INDEFINITE ||
                         status == HX_ERROR_ACCURACY) &&
                            kernel->nugget == 0 && !kernel->point_noise
                      : status == HX_ERROR_KERNEL || status == HX_ERROR_SINGULAR;
    located *rows = may_be_duplicates && t->values ? calloc(t->rows, sizeof *rows) : NULL;
    if (!rows)
        return status;
    int64_t count = 0;
    for (int64_t i = 0; i < t->rows; i++) {
        memcpy(rows[count].point, t->values + i * t->columns, dimension * sizeof(double));
        rows[count].line = t->lines[i];
        count += table_row_is_whole(t, i, t->columns);
    }
    qsort(rows, count, sizeof *rows, compare_located);
    int64_t i = 1;
    while (i < count && compare_points(&rows[i - 1], &rows[i]) != 0)
        i++;
    if (i < count)
        hx_set_message("the rows on lines %" PRId64 " and %" PRId64 " are duplicate points, %s%s",
                       rows[i - 1].line, rows[i].line,
                       is_covariance ? "so the matrix is singular; remove one, or give a "
                                     : "between which this kernel is infinite; remove one",
                       is_covariance ? option : "");
    free(rows);
    return status;
}
