/* hierax interpolate: a spline of radial basis functions through the values of a table. */
#include <math.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/sites.h"

enum { HEADING = 256, MOST_COLUMNS = 4 * CLI_MAX_NAMES };

static const char DOC[] =
    "Interpolates or smooths scattered values by radial basis functions with a polynomial tail. "
    "Rows with a missing value are skipped.\v"
    "Kernels, with r the distance times --epsilon, and the least degree that each needs:\n"
    "  linear                -r                 0\n"
    "  thin_plate_spline     r^2 log r          1  (default)\n"
    "  cubic                 r^3                1\n"
    "  quintic               -r^5               2\n"
    "  multiquadric          -sqrt(1 + r^2)     0  with --epsilon, as are the rest\n"
    "  inverse_multiquadric  1 / sqrt(1 + r^2)\n"
    "  inverse_quadratic     1 / (1 + r^2)\n"
    "  gaussian              exp(-r^2)\n\n"
    "--output gets the spline at the rows of --predict, or else at the data's own.\n\n"
    "Example:\n"
    "  hierax interpolate data/field.csv --coords x,y --value value \\\n"
    "      --smoothing 0.001 --gradient --output smooth.csv";

typedef struct {
    cli_points points; /* its kernel holds only the smoothing */
    cli_survey survey;
    hx_model_settings wanted;
    double degree;
    bool gradient;
    hx_model *model;
} settings;

static hx_status read_spline(const char *text, void *target)
{
    return hx_spline_from_name(text, target);
}

static hx_status choose_degree(const cli_session *cli, settings *s)
{
    const int least = hx_spline_least_degree(s->wanted.spline);
    const double degree = isnan(s->degree) ? fmax(least, 0) : s->degree;
    if (degree != floor(degree) || degree < -1 || degree > HX_MAX_TERMS)
        return hx_fail(HX_ERROR_ARGUMENT, "--degree must be a whole number from -1 to %d",
                       HX_MAX_TERMS);
    s->wanted.degree = (int)degree;
    if (degree < least)
        cli_note(cli, "below --degree %d, this kernel may have no spline, and is slower", least);
    return HX_OK;
}

static hx_status parse(cli_session *cli, settings *s)
{
    cli_survey *survey = &s->survey;
    const cli_option options[] = {
        cli_coords_option(&s->points.coords),
        cli_missing_option(&s->points.missing),
        {"value", "COL[,COL...]", "the columns of the values", cli_read_names, &survey->values},
        {"kernel", "K", "one of those below", read_spline, &s->wanted.spline},
        {"epsilon", "E", "multiplies distances (1)", cli_read_positive, &s->wanted.epsilon},
        {"degree", "D", "of the polynomial; -1 for none (the kernel's least, or 0)", cli_read_real,
         &s->degree},
        {"smoothing", "S", "is added to the diagonal (0)", cli_read_nonnegative,
         &s->points.kernel.nugget},
        {"noise", "COL", "a column that is added to each row's smoothing", cli_read_text,
         (void *)&survey->noise},
        {"predict", "NEW.csv", "evaluate at this table's rows", cli_read_input,
         (void *)&survey->predict},
        {"gradient", NULL, "also write the derivatives along each coordinate", cli_read_flag,
         &s->gradient},
        {0},
    };
    HX_TRY(cli_parse(cli, &(cli_usage){.doc = DOC,
                                       .options = options,
                                       .input_name = "DATA.csv",
                                       .input = &survey->path}));
    HX_TRY(cli_check_points(&s->points));
    if (survey->values.count == 0)
        return hx_fail(HX_ERROR_ARGUMENT, "--value must name the columns of the values");
    if ((survey->predict || s->gradient) && !cli->output)
        return hx_fail(HX_ERROR_ARGUMENT, "--predict and --gradient need an --output file");
    s->wanted.covariance.kernel = s->points.kernel;
    return choose_degree(cli, s);
}

static hx_status evaluate(const void *data, const hx_sites *sites, double *columns)
{
    const settings *s = data;
    HX_TRY(hx_model_predict(s->model, sites, columns, NULL));
    double *gradients = columns + sites->count * s->survey.layout.values;
    return s->gradient ? hx_model_differentiate(s->model, sites, gradients) : HX_OK;
}

static hx_status write_output(const cli_session *cli, const settings *s)
{
    const cli_layout layout = s->survey.layout;
    const int count = layout.values * (s->gradient ? 1 + layout.axes : 1);
    const char *names[MOST_COLUMNS];
    char(*headings)[HEADING] = NULL;
    hx_status status = hx_agree(cli->context, HX_NEW(headings, count));
    for (int k = 0; status == HX_OK && cli->is_root && k < count; k++) {
        char *const *given = s->survey.data.names;
        const char *value = given[layout.axes + k % layout.values];
        if (k >= layout.values)
            (void)snprintf(headings[k], HEADING, "d%s_d%s", value, given[k / layout.values - 1]);
        names[k] = k >= layout.values ? headings[k] : value;
    }
    const cli_job job = {s->survey.places, cli_places_of(layout), count, evaluate, s};
    if (status == HX_OK)
        status = cli_job_write(cli, &job, cli->output, NULL, names);
    free(headings);
    return status;
}

static hx_status run(cli_session *cli, settings *s)
{
    HX_TRY(cli_survey_read(cli, &s->points.coords, &s->points.missing, &s->survey));
    HX_TRY(cli_survey_model(cli, &s->survey, &s->wanted, &s->model));
    hx_model_summary summary;
    s->points.kernel.point_noise = s->survey.noise;
    HX_TRY(cli_blame_duplicates(hx_model_summarize(s->model, &summary), &s->points.kernel,
                                "--smoothing", &s->survey.data, s->survey.layout.axes));
    HX_TRY(write_output(cli, s));
    HX_TRY(hx_model_summarize(s->model, &summary));
    HX_TRY(cli_survey_report(cli, &s->survey, &summary.report));
    const char *name = hx_spline_name(s->wanted.spline);
    cli_set(cli, "kernel", json_string(name));
    cli_set(cli, "degree", json_integer(s->wanted.degree));
    cli_set(cli, "smoothing", cli_number(s->points.kernel.nugget));
    cli_print(cli, "%s, degree %d, smoothing %g\n", name, s->wanted.degree,
              s->points.kernel.nugget);
    return HX_OK;
}

hx_status cli_interpolate(cli_session *cli)
{
    settings s = {.wanted.spline = HX_SPLINE_THIN_PLATE, .degree = NAN};
    HX_TRY(parse(cli, &s));
    const hx_status status = run(cli, &s);
    hx_model_destroy(&s.model);
    cli_survey_free(&s.survey);
    return status;
}
