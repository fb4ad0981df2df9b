/* hierax gp: Gaussian-process regression on a table. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/gp/fit.h"
#include "cli/gp/map.h"
#include "cli/points.h"
#include "cli/report.h"
#include "cli/rows.h"

enum { MAX_SAMPLES = 100000 };

static const char DOC[] =
    "Gaussian-process regression: the exact log-likelihood, the parameters that maximize it, "
    "predictions with their variances, and samples. Rows with a missing value are skipped.\v"
    "Kernels: exponential, matern32 (default), matern52 and gaussian.\n\n"
    "--output gets the mean and variance of the noise-free field at the rows of --predict; without "
    "that, the --samples; without either, the mean and variance at the data's own rows.\n\n"
    "Examples:\n"
    "  hierax gp data/field.csv --coords x,y --value value --fit --plot map.svg\n"
    "  mpiexec -n 4 hierax gp stations.csv --coords lon,lat --sphere \\\n"
    "      --value rain --trend altitude --length 150 --nugget 0.1 \\\n"
    "      --predict towns.csv --output rain.csv";

typedef struct {
    const char *path, *value, *noise, *predict, *plot, *sample_output;
    cli_points points;
    cli_names trends;
    double mean;
    bool fit, anisotropic, sphere;
    int64_t samples, seed;
    gp_layout layout;
    const char *columns[3 + GP_MAX_TRENDS + 2];
} settings;

static const char *fault_in_model(const settings *s)
{
    const cli_points *points = &s->points;
    if (!hx_family_is_covariance(points->kernel.family))
        return "--kernel must be a covariance: exponential, matern32, matern52 or gaussian";
    if (!s->value && (!s->samples || s->fit || s->predict || s->plot || s->trends.count))
        return "--value must name the column of the observed values";
    if (!s->fit && points->length_count == 0)
        return "give the kernel's --length, or --fit to estimate it";
    if (s->anisotropic && !s->fit)
        return "--anisotropic is for --fit; without it, give a --length for each coordinate";
    if (s->sphere && (points->coords.count != 2 || s->anisotropic || points->length_count > 1))
        return "--sphere takes two --coords, longitude and latitude, and one length";
    return NULL;
}

static const char *fault_in_outputs(const settings *s, const char *output)
{
    if (s->plot && s->points.coords.count != 2)
        return "--plot draws a map, which needs two --coords";
    if (s->predict && !output)
        return "--predict needs an --output file";
    if (s->samples && !s->sample_output && !output)
        return "--samples needs an --output file";
    if (s->samples && !s->sample_output && s->predict)
        return "--output holds the predictions; give the samples a --sample-output file";
    if (s->sample_output && !s->samples)
        return "--sample-output needs --samples";
    if (s->sample_output && output && !s->value)
        return "--output holds predictions, which need a --value";
    return NULL;
}

static hx_status check_settings(const cli_session *cli, const settings *s)
{
    HX_TRY(cli_check_points(&s->points));
    if (s->trends.count > GP_MAX_TRENDS || s->samples > MAX_SAMPLES)
        return hx_fail(HX_ERROR_ARGUMENT, "the limits are %d trend columns and %d samples",
                       GP_MAX_TRENDS, MAX_SAMPLES);
    const char *fault = fault_in_model(s) ? fault_in_model(s) : fault_in_outputs(s, cli->output);
    return fault ? hx_fail(HX_ERROR_ARGUMENT, "%s", fault) : HX_OK;
}

static void list_columns(settings *s)
{
    const cli_names *coords = &s->points.coords;
    s->layout = (gp_layout){coords->count, s->trends.count, s->value, s->noise, s->sphere};
    memcpy(s->columns, coords->items, coords->count * sizeof *s->columns);
    memcpy(s->columns + coords->count, s->trends.items, s->trends.count * sizeof *s->columns);
    const char **rest = s->columns + coords->count + s->trends.count;
    rest[0] = s->value;
    rest[s->layout.has_value] = s->noise;
}

static hx_status parse(cli_session *cli, settings *s)
{
    cli_option shared[CLI_POINT_OPTIONS + 1];
    cli_point_options(&s->points, shared);
    s->points.kernel.family = HX_MATERN32;
    const cli_option options[] = {
        {"value", "COL", "the column of the observed values", cli_read_text, (void *)&s->value},
        {"mean", "M", "the prior mean (the data's mean)", cli_read_real, &s->mean},
        {"noise", "COL", "a column of noise variances, added to the nugget", cli_read_text,
         (void *)&s->noise},
        {"trend", "COL[,COL...]", "columns on which the mean depends linearly", cli_read_names,
         &s->trends},
        {"sphere", NULL, "the coordinates are longitude and latitude, and lengths are in km",
         cli_read_flag, &s->sphere},
        {"fit", NULL, "estimate length, variance and nugget; with --length, the nearest optimum",
         cli_read_flag, &s->fit},
        {"anisotropic", NULL, "fit a length for each coordinate", cli_read_flag, &s->anisotropic},
        {"predict", "NEW.csv", "predict at this table's rows", cli_read_input, (void *)&s->predict},
        {"samples", "K", "draw from the prior, noise included, at the data's rows", cli_read_count,
         &s->samples},
        {"seed", "N", "of the samples (0)", cli_read_count, &s->seed},
        {"sample-output", "FILE.csv", "write the samples here, and not to --output",
         cli_read_output, (void *)&s->sample_output},
        {"plot", "FILE.svg", "draw a map of the data and the posterior", cli_read_output,
         (void *)&s->plot},
        {0},
    };
    HX_TRY(cli_parse(cli, &(cli_usage){.doc = DOC,
                                       .options = options,
                                       .input_name = "DATA.csv",
                                       .input = &s->path,
                                       .shared_options = shared}));
    HX_TRY(check_settings(cli, s));
    list_columns(s);
    s->points.kernel.point_noise = s->noise;
    return HX_OK;
}

static int length_count(const settings *s)
{
    return s->anisotropic || s->points.length_count > 1 ? s->layout.axes : 1;
}

static void report_kernel(const cli_session *cli, const hx_builtin *kernel, int lengths)
{
    json_t *list = json_array();
    cli_print(cli, "%s, length ", hx_family_name(kernel->family));
    for (int axis = 0; axis < lengths; axis++) {
        const double length = lengths > 1 ? kernel->lengths[axis] : kernel->length;
        (void)json_array_append_new(list, cli_number(length));
        cli_print(cli, "%s%.6g", axis ? "," : "", length);
    }
    cli_print(cli, ", variance %.6g, nugget %.6g\n", kernel->variance, kernel->nugget);
    cli_set(cli, "kernel", json_string(hx_family_name(kernel->family)));
    cli_set(cli, "length", json_incref(lengths > 1 ? list : json_array_get(list, 0)));
    cli_set(cli, "variance", cli_number(kernel->variance));
    cli_set(cli, "nugget", cli_number(kernel->nugget));
    json_decref(list);
}

static void report_model(const settings *s, const gp_model *model, const table *data)
{
    const cli_session *cli = model->cli;
    const int64_t skipped = data->rows - model->sites->total;
    cli_set(cli, "rows_skipped", json_integer(skipped));
    if (skipped)
        cli_print(cli, "%" PRId64 " row(s) skipped for a missing value\n", skipped);
    report_kernel(cli, &model->parameters, length_count(s));

    json_t *trend = json_array();
    cli_print(cli, "mean %.8g", gp_intercept(model));
    for (int j = 0; cli->is_root && j < s->layout.trends; j++) {
        (void)json_array_append_new(trend, cli_number(model->beta[j]));
        cli_print(cli, " %c %.8g %s", model->beta[j] < 0 ? '-' : '+', fabs(model->beta[j]),
                  s->trends.items[j]);
    }
    cli_print(cli, "\n");
    cli_set(cli, "mean", cli_number(gp_intercept(model)));
    cli_set(cli, "trend", trend);
    cli_set(cli, "logdet", cli_number(model->logdet));
    cli_set(cli, "log_likelihood", cli_number(s->value ? gp_log_likelihood(model) : NAN));
    if (s->value)
        cli_print(cli, "log-likelihood %.12g\n", gp_log_likelihood(model));
}

static hx_status write_outputs(const settings *s, gp_model *model, const table *data,
                               const table *places, double **predictions, double **samples)
{
    const cli_session *cli = model->cli;
    if (cli->output && (!s->samples || s->sample_output)) {
        HX_TRY(gp_predict_rows(model, places, predictions));
        const cli_columns columns = {places->rows, 2, .values = *predictions,
                                     .names = (const char *const[]){"mean", "variance"}};
        HX_TRY(cli_write(cli, cli->output, cli_write_whole_columns, &columns));
    }
    if (s->samples) {
        HX_TRY(gp_sample_rows(model, data, s->samples, (uint64_t)s->seed, samples));
        const cli_columns columns = {data->rows, s->samples, .values = *samples,
                                     .prefix = "sample"};
        HX_TRY(cli_write(cli, s->sample_output ? s->sample_output : cli->output,
                         cli_write_whole_columns, &columns));
    }
    return gp_draw_map(model, data, s->plot);
}

static hx_status use_model(const settings *s, gp_model *model, const table *data,
                           const table *places)
{
    const cli_session *cli = model->cli;
    hx_builtin kernel = s->points.kernel;
    if (s->fit) {
        HX_TRY(gp_fit(model, &kernel, length_count(s)));
    } else {
        kernel.variance = kernel.variance > 0 ? kernel.variance : 1;
        HX_TRY(cli_blame_duplicates(gp_conclude(model, &kernel), &kernel, data, s->layout.axes));
    }
    const double residual = hx_solver_report(model->solver)->residual;
    double *predictions = NULL;
    double *samples = NULL;
    const hx_status status = write_outputs(s, model, data, places, &predictions, &samples);
    free(predictions);
    free(samples);
    HX_TRY(status);

    hx_report report = *hx_solver_report(model->solver);
    report.residual = residual; /* of the solve, and not of a later product */
    HX_TRY(cli_report(cli, &report));
    report_model(s, model, data);
    return HX_OK;
}

static hx_status run(cli_session *cli, const settings *s, const table *data, const table *places)
{
    gp_sites sites;
    gp_model model = {0};
    hx_status status = gp_sites_deal(cli, data, &s->layout, &sites);
    if (status == HX_OK)
        status = cli_start_clock(cli);
    if (status == HX_OK)
        status = gp_model_create(cli, data, &sites, s->mean, &model);
    if (status == HX_OK)
        status = use_model(s, &model, data, places);
    gp_model_destroy(&model);
    gp_sites_free(&sites);
    return status;
}

static hx_status read_checked(const cli_session *cli, const settings *s, const char *path,
                              const gp_layout *layout, table *t)
{
    const table_request request = {gp_width(layout), s->columns, .allow_missing = true,
                                   .may_be_dates = layout->axes + layout->trends};
    HX_TRY(cli_read_table(cli, path, request, &s->points.missing, t));
    const hx_status status =
        hx_agree(cli->context, cli->is_root ? gp_check_rows(t, layout) : HX_OK);
    return status == HX_OK ? HX_OK : hx_fail(status, "%s: %s", path, hx_error_message());
}

/* Days since 1970 would pass for any other number, such as a year. */
static hx_status check_dates_agree(const settings *s, const table *data, const table *places)
{
    for (int j = 0; places->is_date && j < places->columns; j++) {
        if (data->is_date[j] != places->is_date[j])
            return hx_fail(HX_ERROR_ARGUMENT, "column '%s' holds dates in %s, but numbers in %s",
                           data->names[j], data->is_date[j] ? s->path : s->predict,
                           data->is_date[j] ? s->predict : s->path);
    }
    return HX_OK;
}

hx_status cli_gp(cli_session *cli)
{
    settings s = {.mean = NAN};
    HX_TRY(parse(cli, &s));
    const gp_layout layout = gp_places_of(&s.layout);
    table data = {0};
    table places = {0};
    hx_status status = read_checked(cli, &s, s.path, &s.layout, &data);
    if (status == HX_OK && s.predict)
        status = read_checked(cli, &s, s.predict, &layout, &places);
    if (status == HX_OK)
        status = hx_agree(cli->context, check_dates_agree(&s, &data, &places));
    if (status == HX_OK)
        status = run(cli, &s, &data, s.predict ? &places : &data);
    table_free(&data);
    table_free(&places);
    return status;
}
