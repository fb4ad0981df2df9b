#include "model/predict.h"

#include <math.h>
#include <stdlib.h>

#include "base/floats.h"
#include "model/checks.h"
#include "model/condition.h"
#include "model/regress.h"

/* Of the inverse's diagonal: less is left only where a site alone determines a term of the trend.
 */
static const double LEAST_PRECISION = 1e-7;

hx_status predict_means(hx_model *m, const site_set *targets, int64_t count, const double *weights,
                        const double *beta, double *means)
{
    const hx_cloud cloud = sites_cloud(targets, m->covariance.angle);
    HX_TRY(hx_evaluate(m->solver, &cloud, count, weights, means));
    regress_add(m, targets->count, targets->columns, 1, count, beta, means);
    for (int64_t k = 0; m->rows == ROWS_OF_VALUES && k < count * targets->count; k++)
        means[k] += m->settings.mean;
    return HX_OK;
}

/* u^T (H^T A^-1 H)^-1 u, for a row u of so many. */
static double trend_form(const hx_model *m, const double *columns, int64_t rows, int64_t row)
{
    double u[HX_MAX_TERMS];
    for (int term = 0; term < m->basis.terms; term++)
        u[term] = columns[term * rows + row];
    return small_form(&m->inverse, m->basis.terms, u, u);
}

/* With k a target's covariances and h its terms, the variance is the prior's - k^T A^-1 k, plus the
 * trend's form of h - H^T A^-1 k. */
static hx_status find_variances(hx_model *m, const site_set *targets, double *products,
                                double *variances)
{
    const hx_cloud cloud = sites_cloud(targets, m->covariance.angle);
    if (m->basis.terms > 0)
        HX_TRY(hx_evaluate(m->solver, &cloud, m->basis.terms, m->solved, products));
    HX_TRY(hx_quadratic_forms(m->solver, &cloud, variances));
    for (int64_t k = 0; k < targets->count * m->basis.terms; k++)
        products[k] -= targets->columns[k];
    for (int64_t i = 0; variances && i < targets->count; i++)
        variances[i] = m->scale * (fmax(condition_variance(m) - variances[i], 0) +
                                   trend_form(m, products, targets->count, i));
    return HX_OK;
}

static hx_status predict(hx_model *m, const site_set *targets, double *means, double *variances)
{
    int64_t wants_variances = variances != NULL;
    HX_TRY(hx_allreduce(m->context, HX_INT64, HX_MAX, 1, &wants_variances));
    if (wants_variances)
        HX_TRY(check_call(m, "a variance", NEEDS_PROCESS, variances || targets->count == 0));
    HX_TRY(condition_finally(m));
    HX_TRY(predict_means(m, targets, m->outputs, model_outputs(m, m->solved), m->beta, means));
    if (!wants_variances)
        return HX_OK;
    double *products = NULL;
    hx_status status = hx_agree(m->context, HX_NEW(products, targets->count * m->basis.terms));
    if (status == HX_OK && products)
        status = find_variances(m, targets, products, variances);
    free(products);
    return status;
}

hx_status hx_model_predict(hx_model *model, const hx_sites *targets, double *means,
                           double *variances)
{
    HX_DEFAULT_FLOATS;
    HX_TRY(check_call(model, "a prediction", NEEDS_VALUES, means || !targets || !targets->count));
    site_set places;
    hx_status status = sites_create(model, targets, true, &places);
    if (status == HX_OK)
        status = predict(model, &places, means, variances);
    sites_free(&places);
    return status;
}

hx_status hx_model_differentiate(hx_model *model, const hx_sites *targets, double *gradients)
{
    HX_DEFAULT_FLOATS;
    hx_model *m = model;
    HX_TRY(check_call(m, "a gradient", NEEDS_SPLINE, gradients || !targets || !targets->count));
    site_set places;
    hx_status status = sites_create(m, targets, true, &places);
    if (status == HX_OK)
        status = condition_finally(m);
    for (m->rows = 0; status == HX_OK && m->rows < m->dimension; m->rows++) {
        trend_fill_slopes(&m->basis, places.count, places.points, m->rows, places.columns);
        status =
            predict_means(m, &places, m->outputs, model_outputs(m, m->solved), m->beta,
                          places.count ? gradients + m->rows * places.count * m->outputs : NULL);
    }
    m->rows = ROWS_OF_VALUES;
    sites_free(&places);
    return status;
}

/* Each site is its own target, with a row of the identity in place of the kernel's. Unlike the
 * forms of the kernel's own rows, these lose no digits to a small nugget. */
static hx_status find_inverse_diagonal(hx_model *m, double *diagonal)
{
    const hx_cloud cloud = sites_cloud(&m->sites, m->covariance.angle);
    m->rows = ROWS_OF_UNITS;
    const hx_status status = hx_quadratic_forms(m->solver, &cloud, diagonal);
    m->rows = ROWS_OF_VALUES;
    HX_TRY(status);
    for (int64_t i = 0; i < cloud.count; i++)
        diagonal[i] = pow(sqrt(diagonal[i]) / condition_unit(m, m->sites.noise, i), 2);
    return HX_OK;
}

/* With q the diagonal of A^-1 less the trend's part, the variance is 1 / q, and the value exceeds
 * the mean by its weight over q (Dubrule, 1983). */
hx_status hx_model_leave_one_out(hx_model *model, double *means, double *variances)
{
    HX_DEFAULT_FLOATS;
    hx_model *m = model;
    HX_TRY(check_call(m, "leave-one-out", NEEDS_PROCESS | NEEDS_ONE_OUTPUT,
                      (means && variances) || has_no_sites(m)));
    HX_TRY(condition_finally(m));
    HX_TRY(find_inverse_diagonal(m, variances));
    const int64_t n = m->sites.count;
    for (int64_t i = 0; i < n; i++) {
        const double precision = variances[i] - trend_form(m, m->solved, n, i);
        const bool is_determined = precision > LEAST_PRECISION * variances[i];
        const double error = is_determined ? model_outputs(m, m->solved)[i] / precision : NAN;
        means[i] = m->settings.mean + model_outputs(m, m->known)[i] - error;
        variances[i] = is_determined ? m->scale / precision : INFINITY;
    }
    regress_add(m, n, m->known, 1, 1, m->beta, means);
    return HX_OK;
}
