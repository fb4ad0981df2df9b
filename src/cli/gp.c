/* hierax gp: Gaussian-process regression on a table. */
#include <math.h>

#include "cli/commands.h"
#include "cli/gp/describe.h"
#include "cli/gp/map.h"

enum { MAX_SAMPLES = 100000 };

static const char DOC[] =
    "Gaussian-process regression: the exact log-likelihood, the parameters that maximize it with "
    "their standard errors, predictions with their variances, and samples. Rows with a missing "
    "value are skipped.\v"
    "Kernels: exponential, matern32 (default), matern52, matern of any --smoothness, and "
    "gaussian.\n\n"
    "--output gets the mean and variance of the noise-free field at the rows of --predict; without "
    "that, the --samples; without either, the mean and variance at the data's own rows.\n\n"
    "Examples:\n"
    "  hierax gp data/field.csv --coords x,y --value value --fit --plot map.svg\n"
    "  hierax gp data/field.csv --coords x,y --value value --kernel matern \\\n"
    "      --fit --reml --leave-one-out held.csv\n"
    "  mpiexec -n 4 hierax gp stations.csv --coords lon,lat --sphere \\\n"
    "      --value rain --trend altitude --length 150 --nugget 0.1 \\\n"
    "      --predict towns.csv --output rain.csv";

typedef struct {
    const char *value, *plot, *grid, *sample_output, *leave_one_out;
    cli_points points;
    cli_survey survey;
    hx_model_settings wanted; /* the mean is NaN, unless it is given */
    hx_fit_options fitting;
    bool fit, conditional;
    int64_t degree, samples, seed;
    hx_model *model;
} settings;

static const char *fault_in_model(const settings *s)
{
    const cli_points *points = &s->points;
    const hx_fit_options *f = &s->fitting;
    if (!s->value &&
        (!s->samples || s->fit || s->survey.predict || s->plot || s->grid ||
         s->survey.trends.count || s->degree >= 0 || s->conditional || s->leave_one_out))
        return "--value must name the column of the observed values";
    if (!s->fit && points->length_count == 0)
        return "give the kernel's --length, or --fit to estimate it";
    if (points->kernel.family == HX_MATERN && points->kernel.smoothness == 0 &&
        (!s->fit || (f->fixed & HX_SMOOTHNESS)))
        return "give the matern kernel's --smoothness, or let --fit estimate it";
    if ((f->anisotropic || f->rotated || f->fixed) && !s->fit)
        return "--anisotropic, --rotated and --fix are for --fit; without it, give a --length for "
               "each coordinate, and an --angle";
    if (s->wanted.covariance.angle != 0 && points->length_count < 2 && !f->anisotropic &&
        !f->rotated)
        return "--angle needs a --length for each coordinate";
    if (s->degree >= 0 && !isnan(s->wanted.mean))
        return "give the --mean, or the --degree of a polynomial that estimates it, but not both";
    if (s->survey.on_sphere &&
        (points->coords.count != 2 || f->anisotropic || f->rotated || points->length_count > 1))
        return "--sphere takes two --coords, longitude and latitude, and one length";
    return NULL;
}

static const char *fault_in_outputs(const settings *s, const char *output)
{
    if ((s->plot || s->grid) && s->points.coords.count != 2)
        return "--plot and --grid make a map, which needs two --coords";
    if (s->survey.predict && !output && !(s->conditional && s->sample_output))
        return "--predict needs an --output file";
    if (s->samples && !s->sample_output && !output)
        return "--samples needs an --output file";
    if (s->samples && !s->sample_output && s->survey.predict && !s->conditional)
        return "--output holds the predictions; give the samples a --sample-output file";
    if ((s->sample_output || s->conditional) && !s->samples)
        return "--sample-output and --conditional need --samples";
    if (s->sample_output && output && !s->value)
        return "--output holds predictions, which need a --value";
    return NULL;
}

static hx_status read_parameters(const char *text, void *target)
{
    static cli_names names;
    HX_TRY(cli_read_names(text, &names));
    for (int i = 0; i < names.count; i++)
        HX_TRY(hx_parameter_add(names.items[i], target));
    return HX_OK;
}

static hx_status parse(cli_session *cli, settings *s)
{
    cli_option shared[CLI_POINT_OPTIONS + 1];
    cli_point_options(&s->points, shared);
    s->points.kernel.family = HX_MATERN32;
    cli_survey *survey = &s->survey;
    const cli_option options[] = {
        {"value", "COL", "the column of the observed values", cli_read_text, (void *)&s->value},
        {"mean", "M", "the prior mean (the data's mean)", cli_read_real, &s->wanted.mean},
        {"degree", "D", "estimate the mean as a polynomial in the coordinates", cli_read_count,
         &s->degree},
        {"noise", "COL", "a column of noise variances, added to the nugget", cli_read_text,
         (void *)&survey->noise},
        {"trend", "COL[,COL...]", "columns on which the mean depends linearly", cli_read_names,
         &survey->trends},
        {"sphere", NULL, "the coordinates are longitude and latitude, and lengths are in km",
         cli_read_flag, &survey->on_sphere},
        {"angle", "DEGREES", "turn the lengths' first two axes counterclockwise", cli_read_real,
         &s->wanted.covariance.angle},
        {"reml", NULL, "use the restricted likelihood", cli_read_flag, &s->wanted.restricted},
        {"fit", NULL, "estimate the kernel's parameters; with --length, by a local search",
         cli_read_flag, &s->fit},
        {"fix", "NAME[,NAME...]", "do not fit these: length, variance, nugget, smoothness, angle",
         read_parameters, &s->fitting.fixed},
        {"anisotropic", NULL, "fit a length for each coordinate", cli_read_flag,
         &s->fitting.anisotropic},
        {"rotated", NULL, "fit those lengths, and their angle", cli_read_flag, &s->fitting.rotated},
        {"predict", "NEW.csv", "predict at this table's rows", cli_read_input,
         (void *)&survey->predict},
        {"leave-one-out", CLI_CSV, "write each value's mean and variance given the others",
         cli_read_output, (void *)&s->leave_one_out},
        {"samples", "K", "draw from the prior, noise included, at the data's rows", cli_read_count,
         &s->samples},
        {"conditional", NULL, "draw the field given the data instead, at the rows of --predict",
         cli_read_flag, &s->conditional},
        {"seed", "N", "of the samples (0)", cli_read_count, &s->seed},
        {"sample-output", CLI_CSV, "write the samples here, and not to --output", cli_read_output,
         (void *)&s->sample_output},
        {"plot", CLI_SVG, "draw a map of the data and the posterior", cli_read_output,
         (void *)&s->plot},
        {"grid", CLI_CSV, "write the map's grid as a table", cli_read_output, (void *)&s->grid},
        {0},
    };
    HX_TRY(cli_parse(cli, &(cli_usage){.doc = DOC,
                                       .options = options,
                                       .input_name = "DATA.csv",
                                       .input = &survey->path,
                                       .shared_options = shared}));
    HX_TRY(cli_check_points(&s->points));
    if (s->samples > MAX_SAMPLES)
        return hx_fail(HX_ERROR_ARGUMENT, "the limit is %d samples", MAX_SAMPLES);
    survey->values.count = s->value != NULL;
    survey->values.items[0] = s->value;
    s->wanted.covariance.kernel = s->points.kernel;
    const char *fault = fault_in_model(s) ? fault_in_model(s) : fault_in_outputs(s, cli->output);
    return fault ? hx_fail(HX_ERROR_ARGUMENT, "%s", fault) : HX_OK;
}

/* Unless something asks for an estimate, the mean is the data's own. */
static hx_status choose_mean(const cli_session *cli, settings *s)
{
    hx_model_settings *w = &s->wanted;
    const bool is_given = !isnan(w->mean);
    const bool is_estimated = s->degree >= 0 || s->survey.trends.count || w->restricted;
    w->degree = is_given || !is_estimated ? -1 : (int)hx_min(hx_max(s->degree, 0), INT32_MAX);
    if (!is_given)
        w->mean = cli->is_root && s->value && !is_estimated
                      ? cli_column_mean(&s->survey.data, s->survey.layout.axes)
                      : 0;
    return hx_broadcast(cli->context, HX_DOUBLE, 1, &w->mean, 0);
}

static hx_status predict(const void *data, const hx_sites *sites, double *columns)
{
    const settings *s = data;
    return hx_model_predict(s->model, sites, columns, columns + sites->count);
}

static hx_status hold_out(const void *data, const hx_sites *sites, double *columns)
{
    const settings *s = data;
    return hx_model_leave_one_out(s->model, columns, columns + sites->count);
}

static hx_status sample(const void *data, const hx_sites *sites, double *columns)
{
    const settings *s = data;
    return s->conditional ? hx_model_draw(s->model, sites, s->samples, (uint64_t)s->seed, columns)
                          : hx_model_sample(s->model, s->samples, (uint64_t)s->seed, columns);
}

static hx_status write_outputs(const cli_session *cli, const settings *s)
{
    static const char *const moments[] = {"mean", "variance"};
    const cli_job at_places = {s->survey.places, cli_places_of(s->survey.layout), 2, predict, s};
    const cli_job at_data = {&s->survey.data, s->survey.layout, 2, hold_out, s};
    cli_job draws = s->conditional ? at_places : at_data;
    draws.columns = s->samples;
    draws.compute = sample;
    const char *draws_path = s->samples && !s->sample_output ? cli->output : s->sample_output;
    if (draws_path != cli->output)
        HX_TRY(cli_job_write(cli, &at_places, cli->output, NULL, moments));
    HX_TRY(cli_job_write(cli, &at_data, s->leave_one_out, NULL, moments));
    HX_TRY(cli_job_write(cli, &draws, draws_path, "sample", NULL));
    return gp_write_map(cli, &s->survey.data, at_places, s->plot, s->grid);
}

static hx_status run(cli_session *cli, settings *s)
{
    HX_TRY(cli_survey_read(cli, &s->points.coords, &s->points.missing, &s->survey));
    HX_TRY(choose_mean(cli, s));
    HX_TRY(cli_survey_model(cli, &s->survey, &s->wanted, &s->model));
    gp_subject subject = {cli, &s->survey, &s->wanted};
    hx_fit_options fitting = s->fitting;
    fitting.step = cli->options.progress ? gp_show_step : NULL;
    fitting.step_data = &subject;
    hx_model_summary summary;
    hx_status status = s->fit ? hx_model_fit(s->model, &fitting) : HX_OK;
    if (status == HX_OK)
        status = hx_model_summarize(s->model, &summary);
    if (!s->survey.noise && (!s->fit || (s->fitting.fixed & HX_NUGGET)))
        status = cli_blame_duplicates(status, &s->points.kernel, "--nugget", &s->survey.data,
                                      s->survey.layout.axes);
    HX_TRY(status);
    HX_TRY(write_outputs(cli, s));
    HX_TRY(hx_model_summarize(s->model, &summary));
    HX_TRY(cli_survey_report(cli, &s->survey, &summary.report));
    gp_describe(&subject, &summary);
    return HX_OK;
}

hx_status cli_gp(cli_session *cli)
{
    settings s = {.wanted.mean = NAN, .degree = -1};
    HX_TRY(parse(cli, &s));
    const hx_status status = run(cli, &s);
    hx_model_destroy(&s.model);
    cli_survey_free(&s.survey);
    return status;
}
