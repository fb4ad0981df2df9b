#include "cli/gp/describe.h"

#include <math.h>
#include <string.h>

enum { LINE = 256, ALL = 2 * HX_ANGLE - 1 };

/* Returns how many values the parameter has. */
static int values_of(const gp_subject *g, const hx_covariance *c, int parameter, double values[3])
{
    const hx_builtin *k = &c->kernel;
    if (parameter == HX_LENGTH && k->lengths[0] != 0) {
        memcpy(values, k->lengths, sizeof k->lengths);
        return g->survey->layout.axes;
    }
    values[0] = parameter == HX_LENGTH       ? k->length
                : parameter == HX_VARIANCE   ? k->variance
                : parameter == HX_NUGGET     ? k->nugget
                : parameter == HX_SMOOTHNESS ? k->smoothness
                                             : c->angle;
    return 1;
}

/* The parameters that are worth naming. */
static int set_of(const hx_covariance *c)
{
    return ALL & ~(c->kernel.family == HX_MATERN ? 0 : HX_SMOOTHNESS) & ~(c->angle ? 0 : HX_ANGLE);
}

static void spell(const gp_subject *g, const hx_covariance *c, int set, int digits, char line[LINE])
{
    int used = 0;
    line[0] = '\0';
    for (int parameter = 1; parameter <= HX_ANGLE; parameter *= 2) {
        double values[3];
        const int count = set & parameter ? values_of(g, c, parameter, values) : 0;
        if (count > 0)
            used += snprintf(line + used, LINE - used, "%s%s", used ? ", " : "",
                             hx_parameter_name(parameter));
        for (int i = 0; i < count; i++)
            used += snprintf(line + used, LINE - used, "%c%.*g", i ? ',' : ' ', digits, values[i]);
    }
}

void gp_show_step(void *data, const hx_covariance *covariance, double log_likelihood)
{
    char line[LINE];
    spell(data, covariance, set_of(covariance), 5, line);
    cli_note(((const gp_subject *)data)->cli, "%s: log-likelihood %.3f", line, log_likelihood);
}

static json_t *list_of(int count, const double *values)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        (void)json_array_append_new(list, cli_number(values[i]));
    return list;
}

static void set_parameters(const gp_subject *g, const hx_covariance *c, int set, json_t *object)
{
    for (int parameter = 1; parameter <= HX_ANGLE; parameter *= 2) {
        double values[3];
        const int count = values_of(g, c, parameter, values);
        if (set & parameter)
            (void)json_object_set_new(object, hx_parameter_name(parameter),
                                      count > 1 ? list_of(count, values) : cli_number(values[0]));
    }
}

static void set_trend(const gp_subject *g, int terms, const double *values, json_t *object)
{
    const int trends = g->survey->layout.trends, monomials = terms - trends;
    if (monomials > 0)
        (void)json_object_set_new(object, "mean", cli_number(values[0]));
    if (monomials > 1)
        (void)json_object_set_new(object, "polynomial", list_of(monomials, values));
    (void)json_object_set_new(object, "trend", list_of(trends, values + monomials));
}

static void print_trend(const gp_subject *g, const hx_model_summary *s)
{
    const int monomials = s->terms - g->survey->layout.trends;
    if (monomials == 0)
        cli_print(g->cli, "mean %.8g\n", g->settings->mean);
    for (int j = 0; j < s->terms; j++) {
        if (j >= monomials)
            cli_print(g->cli, "trend in %s", g->survey->trends.items[j - monomials]);
        else if (monomials > 1)
            cli_print(g->cli, "coefficient %d of the polynomial", j + 1);
        else
            cli_print(g->cli, "mean");
        cli_print(g->cli, " %.8g, standard error %.3g\n", s->coefficients[j],
                  s->coefficient_errors[j]);
    }
}

static void note_limits(const cli_session *cli, const hx_model_summary *s)
{
    for (int parameter = 1; parameter <= HX_ANGLE; parameter *= 2)
        if ((s->at_least | s->at_most) & parameter)
            cli_note(cli, "the fitted %s is the %s that the search allows",
                     hx_parameter_name(parameter), s->at_least & parameter ? "least" : "greatest");
    if (s->covariance.kernel.nugget > s->best_nugget)
        cli_note(cli, "the nugget is raised from %.3g, to keep the tolerance in reach",
                 s->best_nugget);
}

void gp_describe(const gp_subject *g, const hx_model_summary *s)
{
    const cli_session *cli = g->cli;
    const char *name = hx_family_name(s->covariance.kernel.family);
    const int named = set_of(&s->covariance) | s->fitted;
    json_t *errors = json_object();
    cli_set(cli, "kernel", json_string(name));
    set_parameters(g, &s->covariance, named, cli->result);
    set_parameters(g, &s->errors, s->fitted, errors);
    cli_set(cli, "mean", cli_number(g->settings->mean));
    set_trend(g, s->terms, s->coefficients, cli->result);
    set_trend(g, s->terms, s->coefficient_errors, errors);
    cli_set(cli, "standard_errors", errors);
    cli_set(cli, "logdet", cli_number(s->logdet));
    cli_set(cli, "log_likelihood", cli_number(s->log_likelihood));
    if (s->evaluations)
        cli_set(cli, "evaluations", json_integer(s->evaluations));

    char line[LINE];
    note_limits(cli, s);
    spell(g, &s->covariance, named, 6, line);
    cli_print(cli, "%s, %s\n", name, line);
    spell(g, &s->errors, s->fitted, 3, line);
    if (s->fitted)
        cli_print(cli, "standard errors: %s\n", line);
    print_trend(g, s);
    if (!isnan(s->log_likelihood))
        cli_print(cli, "%slog-likelihood %.12g\n", g->settings->restricted ? "restricted " : "",
                  s->log_likelihood);
}
