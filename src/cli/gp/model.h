/* The model y = mean + H beta + field + noise, where field + noise has the covariance A.
 *
 * The columns of H are the trends and, unless the mean is given, a constant; without trends H is
 * empty. beta is the generalized least-squares estimate. All calls are collective. */
#ifndef HIERAX_CLI_GP_MODEL_H
#define HIERAX_CLI_GP_MODEL_H

#include "cli/gp/sites.h"

enum { GP_MAX_TERMS = GP_MAX_TRENDS + 1 };

typedef struct {
    const cli_session *cli;
    const gp_sites *sites;
    hx_builtin parameters;
    hx_options options;
    hx_solver *solver;
    double tree_lengths[3]; /* of the kernel that it was made with */

    double mean;
    double centers[GP_MAX_TRENDS]; /* taken from the trends, to keep H well conditioned */
    int terms;                     /* the columns of H */
    double beta[GP_MAX_TERMS];
    double factor[GP_MAX_TERMS + 1][GP_MAX_TERMS + 1]; /* L, with L L^T = H^T A^-1 H */

    double *known;  /* [H r], with r = y - mean - H beta */
    double *solved; /* A^-1 [H r] */
    double *scratch;
    double logdet, misfit; /* log det A, and r^T A^-1 r */
} gp_model;

/* `mean` is NaN for the data's own; `t` is the root's table of the sites, which must outlive the
 * model. Destroy the model even if this fails. */
hx_status gp_model_create(const cli_session *cli, const table *t, const gp_sites *sites,
                          double mean, gp_model *model);
void gp_model_destroy(gp_model *model);

/* Factors A with these parameters, and conditions on the values if there are any. */
hx_status gp_condition(gp_model *model, const hx_builtin *parameters);

/* The same for the results that are reported: more tightly, where double precision allows. */
hx_status gp_conclude(gp_model *model, const hx_builtin *parameters);

/* Local. The log-likelihood with A times `scale`, from log det A and r^T A^-1 r. */
double gp_log_density(int64_t rows, double logdet, double misfit, double scale);

/* Local. That of the model. */
double gp_log_likelihood(const gp_model *model);

/* Local. The constant term, once the centers are taken back out of the trends. */
double gp_intercept(const gp_model *model);

/* The next two give the root new columns with a value for each row of its table, NaN where the row
 * has a gap. The caller frees `all`, even after a failure. */

/* The posterior mean and variance of y without its noise, the uncertainty of beta included. */
hx_status gp_predict_rows(gp_model *model, const table *places, double **all);

/* Draws of y from the prior at the model's own sites, the same on any number of ranks. */
hx_status gp_sample_rows(gp_model *model, const table *data, int64_t count, uint64_t seed,
                         double **all);

#endif
