#include "cli/gp/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "cli/rows.h"

/* A column of H is dependent if the others leave less than this of its squared norm. */
static const double LEAST_INDEPENDENCE = 1e-12;

/* The likelihood's relative error falls as tolerance / sqrt(n). For eight digits, the final solve
 * aims at this times sqrt(n), which is below the default tolerance up to a million rows. */
static const double FINAL_TOLERANCE = 1e-9;
enum { ROWS_AT_DEFAULT_TOLERANCE = 1000000 };

/* Entry `term` of the row of H at a site. */
static double term_at(const gp_model *model, const gp_sites *sites, int64_t i, int term)
{
    const gp_layout *layout = &sites->layout;
    if (term == layout->trends)
        return 1;
    return sites->rows[i * gp_width(layout) + layout->axes + term] - model->centers[term];
}

static double prior_mean(const gp_model *model, const gp_sites *sites, int64_t i)
{
    double mean = model->mean;
    for (int term = 0; term < model->terms; term++)
        mean += model->beta[term] * term_at(model, sites, i, term);
    return mean;
}

/* Replaces v by L^-1 v, in its first `count` entries, and returns their sum of squares. */
static double whiten(const gp_model *model, int count, double *v)
{
    double square = 0;
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < i; k++)
            v[i] -= model->factor[i][k] * v[k];
        v[i] /= model->factor[i][i];
        square += v[i] * v[i];
    }
    return square;
}

static hx_status dot(const gp_model *model, const double *a, const double *b, double *result)
{
    for (int64_t i = 0; i < model->sites->count; i++)
        model->scratch[i] = a[i] * b[i];
    return hx_reproducible_sum(model->cli->context, 1, model->sites->count, model->scratch, result);
}

/* The Cholesky factor of [H r]^T solved, row by row. The last pivot is left squared: the misfit. */
static hx_status factor_gram(gp_model *model)
{
    const int64_t n = model->sites->count;
    for (int i = 0; i <= model->terms; i++) {
        double *row = model->factor[i];
        for (int j = 0; j <= i; j++)
            HX_TRY(dot(model, model->known + i * n, model->solved + j * n, &row[j]));
        const double pivot = row[i] - whiten(model, i, row);
        if (i == model->terms)
            model->misfit = pivot;
        else if (pivot > LEAST_INDEPENDENCE * row[i])
            row[i] = sqrt(pivot);
        else
            return hx_fail(HX_ERROR_ARGUMENT, "a --trend column is constant, or is a combination "
                                              "of the others");
    }
    return HX_OK;
}

/* Moves beta to the least-squares fit in the metric that `solved` gives, and updates r. */
static hx_status regress(gp_model *model)
{
    HX_TRY(factor_gram(model));
    const int terms = model->terms;
    const int64_t n = model->sites->count;
    double *step = model->factor[terms];
    for (int j = terms - 1; j >= 0; j--) {
        for (int k = j + 1; k < terms; k++)
            step[j] -= model->factor[k][j] * step[k];
        step[j] /= model->factor[j][j];
        model->beta[j] += step[j];
        for (int64_t i = 0; i < n; i++) {
            model->known[terms * n + i] -= step[j] * model->known[j * n + i];
            model->solved[terms * n + i] -= step[j] * model->solved[j * n + i];
        }
    }
    return HX_OK;
}

static hx_status find_centers(gp_model *model, const table *t)
{
    const gp_layout *layout = &model->sites->layout;
    double means[GP_MAX_TERMS] = {0};
    for (int j = 0; model->cli->is_root && j < layout->trends + layout->has_value; j++)
        means[j] = gp_describe(t, layout->axes + j).mean;
    HX_TRY(hx_broadcast(model->cli->context, HX_DOUBLE, GP_MAX_TERMS, means, 0));
    memcpy(model->centers, means, layout->trends * sizeof *means);
    model->mean = means[layout->trends];
    model->terms += layout->trends > 0;
    return HX_OK;
}

static hx_status allocate(gp_model *model)
{
    const int64_t n = model->sites->count;
    HX_TRY(HX_NEW(model->known, n * (model->terms + 1)));
    HX_TRY(HX_NEW(model->solved, n * (model->terms + 1)));
    return HX_NEW(model->scratch, n);
}

hx_status gp_model_create(const cli_session *cli, const table *t, const gp_sites *sites,
                          double mean, gp_model *model)
{
    const gp_layout *layout = &sites->layout;
    *model = (gp_model){.cli = cli, .sites = sites, .mean = mean, .terms = layout->trends};
    model->options = cli->options;
    if (isnan(mean))
        HX_TRY(find_centers(model, t));
    if (!layout->has_value)
        return HX_OK;
    HX_TRY(hx_agree(cli->context, allocate(model)));
    const int64_t n = sites->count;
    for (int64_t i = 0; i < n; i++) {
        for (int term = 0; term < model->terms; term++)
            model->known[term * n + i] = term_at(model, sites, i, term);
        model->known[model->terms * n + i] =
            sites->rows[i * gp_width(layout) + layout->axes + layout->trends] - model->mean;
    }
    /* Ordinary least squares first, so that a large trend does not eat the solves' tolerance. */
    memcpy(model->solved, model->known, n * (model->terms + 1) * sizeof *model->solved);
    return regress(model);
}

void gp_model_destroy(gp_model *model)
{
    hx_solver_destroy(&model->solver);
    free(model->known);
    free(model->solved);
    free(model->scratch);
}

/* A solver keeps its first tree, which compresses poorly once the lengths' ratios have drifted. */
static bool suits_tree(const gp_model *model, const hx_kernel *kernel)
{
    const double most_drift = 2;
    double least = INFINITY;
    double most = 0;
    for (int a = 0; a < gp_sites_cloud(model->sites, false).dimension; a++) {
        const double change = (kernel->lengths[a] > 0 ? kernel->lengths[a] : 1) /
                              (model->tree_lengths[a] > 0 ? model->tree_lengths[a] : 1);
        least = fmin(least, change);
        most = fmax(most, change);
    }
    return most <= most_drift * least;
}

hx_status gp_condition(gp_model *model, const hx_builtin *parameters)
{
    const cli_session *cli = model->cli;
    const hx_cloud cloud = gp_sites_cloud(model->sites, parameters->point_noise);
    hx_kernel kernel;
    model->parameters = *parameters;
    HX_TRY(hx_builtin_kernel(&model->parameters, &kernel));
    if (model->solver && suits_tree(model, &kernel)) {
        HX_TRY(hx_solver_set_kernel(model->solver, &kernel));
    } else {
        hx_solver_destroy(&model->solver);
        memcpy(model->tree_lengths, kernel.lengths, sizeof kernel.lengths);
        HX_TRY(hx_solver_create(cli->context, &cloud, &kernel, &model->options, &model->solver));
    }
    HX_TRY(hx_logdet(model->solver, &model->logdet, NULL));
    if (!model->sites->layout.has_value)
        return HX_OK;
    HX_TRY(hx_solve(model->solver, HX_PLAIN, model->terms + 1, model->known, model->solved));
    return regress(model);
}

static hx_status condition_to(gp_model *model, const hx_builtin *parameters, double tolerance)
{
    hx_solver_destroy(&model->solver);
    model->options.tolerance = tolerance;
    return gp_condition(model, parameters);
}

hx_status gp_conclude(gp_model *model, const hx_builtin *parameters)
{
    const double tolerance = model->cli->options.tolerance; /* zero for the default */
    const int64_t n = model->sites->total;
    if (tolerance == 0 && model->sites->layout.has_value && n < ROWS_AT_DEFAULT_TOLERANCE) {
        const hx_status status = condition_to(model, parameters, FINAL_TOLERANCE * sqrt((double)n));
        if (status != HX_ERROR_ACCURACY)
            return status;
    }
    return condition_to(model, parameters, tolerance);
}

double gp_log_density(int64_t rows, double logdet, double misfit, double scale)
{
    return -0.5 * (misfit / scale + logdet + (double)rows * log(2 * M_PI * scale));
}

double gp_log_likelihood(const gp_model *model)
{
    return gp_log_density(model->sites->total, model->logdet, model->misfit, 1);
}

double gp_intercept(const gp_model *model)
{
    const int trends = model->sites->layout.trends;
    double intercept = model->mean + model->beta[trends];
    for (int j = 0; j < trends; j++)
        intercept -= model->beta[j] * model->centers[j];
    return intercept;
}

/* With k a target's covariances and h its row of H, the mean is the prior's + k^T A^-1 r, and the
 * variance is the prior's - k^T A^-1 k + |L^-1 (h - H^T A^-1 k)|^2. */
static hx_status predict(gp_model *model, const gp_sites *targets, double *products,
                         double *columns)
{
    const hx_cloud cloud = gp_sites_cloud(targets, model->parameters.point_noise);
    const int64_t m = targets->count;
    double *variances = columns + m;
    HX_TRY(hx_evaluate(model->solver, &cloud, model->terms + 1, model->solved, products));
    HX_TRY(hx_quadratic_forms(model->solver, &cloud, variances));
    for (int64_t i = 0; i < m; i++) {
        double unexplained[GP_MAX_TERMS];
        for (int term = 0; term < model->terms; term++)
            unexplained[term] = term_at(model, targets, i, term) - products[term * m + i];
        columns[i] = prior_mean(model, targets, i) + products[model->terms * m + i];
        variances[i] = fmax(model->parameters.variance - variances[i], 0) +
                       whiten(model, model->terms, unexplained);
    }
    return HX_OK;
}

hx_status gp_predict_rows(gp_model *model, const table *places, double **all)
{
    const cli_session *cli = model->cli;
    const gp_layout layout = gp_places_of(&model->sites->layout);
    gp_sites targets;
    double *columns = NULL; /* the two results, then the products */
    hx_status status = gp_sites_deal(cli, places, &layout, &targets);
    if (status == HX_OK)
        status = hx_agree(cli->context, HX_NEW(columns, targets.count * (model->terms + 3)));
    if (status == HX_OK && columns)
        status = predict(model, &targets, columns + 2 * targets.count, columns);
    if (status == HX_OK)
        status = gp_sites_collect(cli, places, &targets, 2, columns, all);
    free(columns);
    gp_sites_free(&targets);
    return status;
}

/* Box and Muller's transform of two uniform numbers. */
static double normal(uint64_t index)
{
    return sqrt(-2 * log((1 - hx_noise(2 * index)) / 2)) * cos(M_PI * hx_noise(2 * index + 1));
}

static hx_status sample(gp_model *model, int64_t count, uint64_t seed, double *white,
                        double *columns)
{
    const gp_sites *sites = model->sites;
    const int64_t n = sites->count;
    const uint64_t first = hx_hash(seed) + (uint64_t)cli_share(model->cli, sites->total).first;
    for (int64_t k = 0; k < n * count; k++)
        white[k] = normal(first + (uint64_t)(k / n * sites->total + k % n));
    HX_TRY(hx_sample(model->solver, count, white, columns));
    for (int64_t k = 0; k < n * count; k++)
        columns[k] += prior_mean(model, sites, k % n);
    return HX_OK;
}

hx_status gp_sample_rows(gp_model *model, const table *data, int64_t count, uint64_t seed,
                         double **all)
{
    const int64_t size = model->sites->count * count;
    double *columns = NULL; /* the results, then the white noise */
    hx_status status = hx_agree(model->cli->context, HX_NEW(columns, 2 * size));
    if (status == HX_OK && columns)
        status = sample(model, count, seed, columns + size, columns);
    if (status == HX_OK)
        status = gp_sites_collect(model->cli, data, model->sites, count, columns, all);
    free(columns);
    return status;
}
