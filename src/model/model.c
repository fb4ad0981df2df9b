/* A model's life: making it, describing it, and freeing it. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/floats.h"
#include "model/checks.h"
#include "model/condition.h"
#include "model/regress.h"

static hx_status load_values(hx_model *m, const double *covariates, const double *values)
{
    const int64_t n = m->sites.count, terms = m->basis.terms;
    if (!values && n > 0 && m->outputs > 0)
        return hx_fail(HX_ERROR_ARGUMENT, "the values are NULL");
    HX_TRY(HX_NEW(m->known, n * (terms + m->outputs)));
    HX_TRY(HX_NEW(m->solved, n * (terms + m->outputs)));
    HX_TRY(HX_NEW(m->scratch, n * (terms + 1)));
    HX_TRY(HX_NEW(m->beta, terms * m->outputs));
    trend_fill(&m->basis, n, m->sites.points, covariates, m->known);
    for (int64_t k = 0; values && k < n * m->outputs; k++) {
        if (!isfinite(values[k]))
            return hx_fail(HX_ERROR_ARGUMENT,
                           "site %" PRId64 " of rank %d has a value that is not finite", k % n,
                           hx_context_rank(m->context));
        model_outputs(m, m->known)[k] = values[k] - m->settings.mean;
    }
    return HX_OK;
}

static hx_status load(hx_model *m, const hx_sites *sites, const double *values)
{
    HX_TRY(sites_create(m, sites, false, &m->sites));
    HX_TRY(hx_array_size(m->context, sites->count, &m->first, &m->total));
    if (m->total == 0)
        return hx_fail(HX_ERROR_ARGUMENT, "there are no sites");
    if (m->outputs == 0)
        m->settings.degree = -1;
    const hx_cloud cloud = sites_cloud(&m->sites, 0);
    HX_TRY(trend_define(m->context, &m->settings, &cloud, sites->covariates, &m->basis, m->sides));
    HX_TRY(hx_agree(m->context, load_values(m, sites->covariates, values)));
    return regress_plainly(m);
}

hx_status hx_model_create(hx_context *context, const hx_sites *sites, int outputs,
                          const double *values, const hx_model_settings *settings,
                          const hx_options *options, hx_model **model)
{
    HX_DEFAULT_FLOATS;
    if (model)
        *model = NULL;
    if (!context)
        return hx_fail(HX_ERROR_ARGUMENT, "the context is NULL");
    if (!sites || !settings || !model) {
        hx_set_message("the sites, the settings or the place for the model is NULL");
        return hx_agree(context, HX_ERROR_ARGUMENT);
    }
    HX_TRY(hx_agree(context, HX_OK));
    HX_TRY(check_settings(context, settings, sites->dimension, outputs));
    const hx_options chosen = options ? *options : (hx_options){0};
    HX_TRY(check_same(context, "the tolerance", 1, &chosen.tolerance));
    hx_model *m = NULL;
    hx_status status = hx_agree(context, HX_NEW(m, 1));
    if (status == HX_OK && m) {
        m->context = context;
        m->settings = *settings;
        m->options = chosen;
        m->dimension = sites->dimension;
        m->outputs = outputs;
        m->covariance = settings->covariance;
        m->scale = 1;
        m->rows = ROWS_OF_VALUES;
        status = load(m, sites, values);
    }
    if (status != HX_OK)
        hx_model_destroy(&m);
    *model = m;
    return status;
}

void hx_model_destroy(hx_model **model)
{
    if (!model || !*model)
        return;
    hx_model *m = *model;
    hx_solver_destroy(&m->solver);
    sites_free(&m->sites);
    free(m->known);
    free(m->solved);
    free(m->beta);
    free(m->scratch);
    free(m);
    *model = NULL;
}

static void describe_trend(const hx_model *m, hx_model_summary *s)
{
    s->terms = m->basis.terms;
    for (int plain = 0; plain < s->terms; plain++) {
        double weights[HX_MAX_TERMS];
        trend_expand(&m->basis, plain, weights);
        double sum = plain == 0 && m->basis.monomials ? m->settings.mean : 0;
        for (int term = 0; term < s->terms; term++)
            sum += weights[term] * m->beta[term];
        const double variance = m->scale * small_form(&m->inverse, s->terms, weights, weights);
        s->coefficients[plain] = model_is_spline(m) ? NAN : sum;
        s->coefficient_errors[plain] = model_is_spline(m) ? NAN : sqrt(variance);
    }
}

hx_status hx_model_summarize(hx_model *model, hx_model_summary *summary)
{
    HX_DEFAULT_FLOATS;
    const hx_model *m = model;
    HX_TRY(check_call(m, "a summary", 0, summary));
    HX_TRY(condition_finally(model));
    *summary = m->fit;
    summary->covariance = m->covariance;
    summary->logdet = summary->log_likelihood = NAN;
    if (!model_is_spline(m)) {
        summary->covariance = condition_scaled(m->covariance, m->scale);
        summary->logdet = m->logdet + (double)m->total * log(m->scale);
    }
    if (!model_is_spline(m) && m->outputs == 1)
        summary->log_likelihood =
            regress_likelihood(m, m->total, m->logdet, m->gram_logdet, m->misfit, m->scale);
    if (!summary->fitted)
        summary->best_nugget = summary->covariance.kernel.nugget;
    describe_trend(m, summary);
    summary->report = *hx_solver_report(m->solver);
    summary->report.residual = m->residual;
    summary->report.iterations = m->iterations;
    condition_add_work(&summary->report, &m->retired);
    return HX_OK;
}
