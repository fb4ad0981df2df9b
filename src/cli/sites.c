#include "cli/sites.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/report.h"
#include "cli/rows.h"

static int width_of(cli_layout layout)
{
    return layout.axes + layout.trends + layout.values + layout.has_noise;
}

cli_layout cli_places_of(cli_layout layout)
{
    return (cli_layout){layout.axes, layout.trends, .on_sphere = layout.on_sphere};
}

static hx_status check_rows(const table *t, cli_layout layout)
{
    bool has_whole_row = false;
    for (int64_t i = 0; i < t->rows; i++) {
        const double *row = t->values + i * t->columns;
        if (layout.on_sphere && (fabs(row[0]) > 360 || fabs(row[1]) > 90))
            return hx_fail(HX_ERROR_ARGUMENT,
                           "line %" PRId64 ": %g, %g is no longitude and latitude in degrees, in "
                           "that order",
                           t->lines[i], row[0], row[1]);
        if (layout.has_noise && row[t->columns - 1] < 0)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "line %" PRId64 ": the noise is a variance, and is negative",
                           t->lines[i]);
        has_whole_row |= table_row_is_whole(t, i, t->columns);
    }
    return has_whole_row ? HX_OK : hx_fail(HX_ERROR_ARGUMENT, "every row has a missing value");
}

static hx_status read_checked(const cli_session *cli, const char *path, const char *const *columns,
                              const cli_names *missing, cli_layout layout, table *t)
{
    const table_request request = {width_of(layout), columns, .allow_missing = true,
                                   .may_be_dates = layout.axes + layout.trends};
    HX_TRY(cli_read_table(cli, path, request, missing, t));
    const hx_status status = hx_agree(cli->context, cli->is_root ? check_rows(t, layout) : HX_OK);
    return status == HX_OK ? HX_OK : hx_fail(status, "%s: %s", path, hx_error_message());
}

/* Days since 1970 would pass for any other number, such as a year. */
static hx_status check_dates_agree(const cli_survey *s)
{
    const bool *is_date = s->data.is_date;
    for (int j = 0; s->new_places.is_date && j < s->new_places.columns; j++) {
        if (is_date[j] != s->new_places.is_date[j])
            return hx_fail(HX_ERROR_ARGUMENT, "column '%s' holds dates in %s, but numbers in %s",
                           s->data.names[j], is_date[j] ? s->path : s->predict,
                           is_date[j] ? s->predict : s->path);
    }
    return HX_OK;
}

hx_status cli_survey_read(const cli_session *cli, const cli_names *coords, const cli_names *missing,
                          cli_survey *s)
{
    const cli_names *const lists[] = {coords, &s->trends, &s->values};
    const char *columns[3 * CLI_MAX_NAMES + 1];
    int count = 0;
    for (int k = 0; k < 3; k++)
        for (int j = 0; j < lists[k]->count; j++)
            columns[count++] = lists[k]->items[j];
    columns[count] = s->noise;
    s->layout =
        (cli_layout){coords->count, s->trends.count, s->values.count, s->noise, s->on_sphere};
    s->places = s->predict ? &s->new_places : &s->data;
    HX_TRY(read_checked(cli, s->path, columns, missing, s->layout, &s->data));
    if (s->predict)
        HX_TRY(read_checked(cli, s->predict, columns, missing, cli_places_of(s->layout),
                            &s->new_places));
    return hx_agree(cli->context, check_dates_agree(s));
}

void cli_survey_free(cli_survey *survey)
{
    table_free(&survey->data);
    table_free(&survey->new_places);
}

/* This rank's share of a table's whole rows. */
typedef struct {
    int64_t total;
    hx_sites sites;
    const double *values;
    double *memory;
} share;

static hx_status keep_whole_rows(const table *t, int width, double **rows, int64_t *count)
{
    HX_TRY(HX_NEW(*rows, t->rows * width));
    for (int64_t i = 0; i < t->rows; i++) {
        if (table_row_is_whole(t, i, width))
            memcpy(*rows + (*count)++ * width, t->values + i * t->columns, width * sizeof **rows);
    }
    return HX_OK;
}

static hx_status unpack(const double *rows, int64_t n, cli_layout layout, share *s)
{
    const int width = width_of(layout), places = layout.axes + layout.trends;
    HX_TRY(HX_NEW(s->memory, n * width));
    double *covariates = s->memory + n * layout.axes, *values = s->memory + n * places;
    for (int64_t i = 0; i < n; i++) {
        const double *row = rows + i * width;
        memcpy(s->memory + i * layout.axes, row, layout.axes * sizeof *row);
        memcpy(covariates + i * layout.trends, row + layout.axes, layout.trends * sizeof *row);
        for (int j = places; j < width; j++)
            s->memory[j * n + i] = row[j];
    }
    s->values = values;
    s->sites = (hx_sites){n, layout.axes, s->memory, covariates,
                          layout.has_noise ? values + n * layout.values : NULL};
    return HX_OK;
}

/* Collective. The caller frees the share's memory, even after a failure. */
static hx_status deal(const cli_session *cli, const table *t, cli_layout layout, share *s)
{
    const int width = width_of(layout);
    double *all = NULL, *mine = NULL;
    *s = (share){0};
    hx_status status =
        hx_agree(cli->context, cli->is_root ? keep_whole_rows(t, width, &all, &s->total) : HX_OK);
    if (status == HX_OK)
        status = hx_broadcast(cli->context, HX_INT64, 1, &s->total, 0);
    if (status == HX_OK)
        status = cli_deal(cli, s->total, width * sizeof *all, all, &mine);
    free(all);
    if (status == HX_OK)
        status = hx_agree(cli->context, unpack(mine, cli_share(cli, s->total).count, layout, s));
    free(mine);
    return status;
}

hx_status cli_survey_model(cli_session *cli, const cli_survey *survey,
                           const hx_model_settings *settings, hx_model **model)
{
    hx_model_settings whole = *settings;
    whole.covariates = survey->layout.trends;
    whole.on_sphere = survey->on_sphere;
    whole.covariance.kernel.point_noise = survey->noise;
    share s;
    hx_status status = deal(cli, &survey->data, survey->layout, &s);
    if (status == HX_OK)
        status = cli_start_clock(cli);
    if (status == HX_OK)
        status = hx_model_create(cli->context, &s.sites, survey->layout.values, s.values, &whole,
                                 &cli->options, model);
    free(s.memory);
    return status;
}

hx_status cli_survey_report(const cli_session *cli, const cli_survey *survey,
                            const hx_report *report)
{
    HX_TRY(cli_report(cli, report));
    const int64_t skipped = survey->data.rows - report->unknowns;
    cli_set(cli, "rows_skipped", json_integer(skipped));
    if (skipped)
        cli_print(cli, "%" PRId64 " row(s) skipped for a missing value\n", skipped);
    return HX_OK;
}

static hx_status collect(const cli_session *cli, const cli_job *job, const share *s,
                         const double *mine, double **all)
{
    const int64_t rows = cli->is_root ? job->rows->rows : 0;
    HX_TRY(hx_agree(cli->context, HX_NEW(*all, rows * job->columns)));
    for (int64_t j = 0; j < job->columns; j++) {
        double *column = NULL;
        HX_TRY(cli_collect(cli, s->total, sizeof *mine, mine + j * s->sites.count, &column));
        for (int64_t i = 0, next = 0; *all && i < rows; i++)
            (*all)[j * rows + i] =
                table_row_is_whole(job->rows, i, width_of(job->layout)) ? column[next++] : NAN;
        free(column);
    }
    return HX_OK;
}

hx_status cli_job_run(const cli_session *cli, const cli_job *job, double **all)
{
    share s;
    double *mine = NULL;
    hx_status status = deal(cli, job->rows, job->layout, &s);
    if (status == HX_OK)
        status = hx_agree(cli->context, HX_NEW(mine, s.sites.count * job->columns));
    if (status == HX_OK)
        status = job->compute(job->data, &s.sites, mine);
    if (status == HX_OK)
        status = collect(cli, job, &s, mine, all);
    free(mine);
    free(s.memory);
    return status;
}

hx_status cli_job_write(const cli_session *cli, const cli_job *job, const char *path,
                        const char *prefix, const char *const *names)
{
    if (!path)
        return HX_OK;
    double *all = NULL;
    hx_status status = cli_job_run(cli, job, &all);
    const cli_columns columns = {job->rows->rows, job->columns, false, all, prefix, names};
    if (status == HX_OK)
        status = cli_write(cli, path, cli_write_whole_columns, &columns);
    free(all);
    return status;
}

/* A running mean, which loses nothing to a large one. */
double cli_column_mean(const table *t, int column)
{
    double mean = 0, count = 0;
    for (int64_t i = 0; i < t->rows; i++)
        if (table_row_is_whole(t, i, t->columns))
            mean += (t->values[i * t->columns + column] - mean) / ++count;
    return mean;
}
