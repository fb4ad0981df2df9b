/* What `gp` and `interpolate` share: tables of observations and of places, as a model's sites. */
#ifndef HIERAX_CLI_SITES_H
#define HIERAX_CLI_SITES_H

#include "cli/points.h"

/* A table's columns are the coordinates, the trends, the values and the noise, in this order. */
typedef struct {
    int axes, trends, values;
    bool has_noise;
    bool on_sphere; /* the axes are longitude and latitude in degrees */
} cli_layout;

/* The layout without the values and the noise. */
cli_layout cli_places_of(cli_layout layout);

typedef struct {
    /* From the options */
    const char *path, *predict; /* the second may be NULL */
    cli_names trends, values;
    const char *noise;
    bool on_sphere;

    cli_layout layout;
    table data, new_places; /* on the root */
    const table *places;    /* the second if there is a file to predict at, else the first */
} cli_survey;

/* Collective. Reads and checks both tables. Free the survey even if this fails. */
hx_status cli_survey_read(const cli_session *cli, const cli_names *coords, const cli_names *missing,
                          cli_survey *survey);
void cli_survey_free(cli_survey *survey);

/* Collective. Starts the clock, and makes a model of the whole rows of the data. */
hx_status cli_survey_model(cli_session *cli, const cli_survey *survey,
                           const hx_model_settings *settings, hx_model **model);

/* Collective. The common report, and the rows that were left out. */
hx_status cli_survey_report(const cli_session *cli, const cli_survey *survey,
                            const hx_report *report);

/* Results for each row of a table that has all the layout's columns. */
typedef struct {
    const table *rows;
    cli_layout layout;
    int64_t columns;
    /* Collective. Fills the columns at this rank's share of those rows. */
    hx_status (*compute)(const void *data, const hx_sites *sites, double *columns);
    const void *data;
} cli_job;

/* Collective. Gives the root new columns with a value for each row of the table, NaN where it has a
 * gap. The caller frees `all`, even after a failure. */
hx_status cli_job_run(const cli_session *cli, const cli_job *job, double **all);

/* Collective. Writes those columns, headed as in cli_columns. Does nothing if `path` is NULL. */
hx_status cli_job_write(const cli_session *cli, const cli_job *job, const char *path,
                        const char *prefix, const char *const *names);

/* Local, on the root. Of one column, over the whole rows. */
double cli_column_mean(const table *t, int column);

#endif
