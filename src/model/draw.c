/* Draws from a Gaussian process. A conditional one is a draw from the prior at the sites and the
 * targets together, plus the kriging of what the values differ from it by (Matheron's rule). */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/floats.h"
#include "base/hash.h"
#include "model/checks.h"
#include "model/condition.h"
#include "model/predict.h"
#include "model/regress.h"

/* The joint covariance is all but singular without noise at the targets. With this, times the
 * variance and sqrt(n), rounding stays well below the tolerance, which is relative to each of the
 * covariance's eigenvalues. */
static const double TARGET_NOISE = 1e-10, JOINT_TOLERANCE = 1e-4;

enum { MOST_DRAWS = 1 << 30 };

/* Box and Muller's transform of two uniform numbers. */
static double normal(uint64_t index)
{
    return sqrt(-2 * log((1 - hx_noise(2 * index)) / 2)) * cos(M_PI * hx_noise(2 * index + 1));
}

/* Draws of mean zero, at this rank's rows of the solver's. */
static hx_status draw_prior(const hx_model *m, hx_solver *solver, hx_range rows, int64_t count,
                            uint64_t seed, double *draws)
{
    const int64_t total = hx_solver_report(solver)->unknowns;
    for (int64_t k = 0; k < count; k++)
        for (int64_t i = 0; i < rows.count; i++)
            draws[k * rows.count + i] =
                sqrt(m->scale) * normal(hx_hash(seed) + (uint64_t)(k * total + rows.first + i));
    return hx_sample(solver, count, draws, draws);
}

static hx_status check_draws(const hx_model *m, int64_t count, uint64_t seed)
{
    HX_TRY(check_same(m->context, "the count or the seed", 3,
                      (double[]){(double)count, (double)(seed >> 32), (uint32_t)seed}));
    return count >= 0 && count <= MOST_DRAWS
               ? HX_OK
               : hx_fail(HX_ERROR_ARGUMENT, "the count of draws must be from 0 to %d", MOST_DRAWS);
}

hx_status hx_model_sample(hx_model *model, int64_t count, uint64_t seed, double *draws)
{
    HX_DEFAULT_FLOATS;
    hx_model *m = model;
    HX_TRY(check_call(m, "a sample", NEEDS_PROCESS, draws || !count || has_no_sites(m)));
    HX_TRY(check_draws(m, count, seed));
    HX_TRY(condition_finally(m));
    const int64_t n = m->sites.count;
    HX_TRY(draw_prior(m, m->solver, (hx_range){m->first, n}, count, seed, draws));
    for (int64_t k = 0; k < count && n > 0; k++) {
        regress_add(m, n, m->known, 1, 1, m->beta, draws + k * n);
        for (int64_t i = 0; i < n; i++)
            draws[k * n + i] += m->settings.mean;
    }
    return HX_OK;
}

/* All the sites, and then all the targets, in even shares. So their order, on which a draw depends,
 * is the same however they were spread. */
typedef struct {
    hx_model *model;
    const site_set *targets;
    hx_range parts[2]; /* this rank's sites and targets in that order */
    hx_range share;
    int64_t total;
    int64_t *counts;  /* for each part: what each rank takes of it, and what each gives */
    hx_range *ranges; /* each rank's parts and share */
    double *points, *noise, *draws;
    double *at_sites, *weights, *beta, *at_targets;
} joint;

static int64_t overlap(hx_range a, hx_range b)
{
    return hx_max(hx_min(a.first + a.count, b.first + b.count) - hx_max(a.first, b.first), 0);
}

/* Moves rows of `width` values between one of this rank's parts and its share. */
static hx_status move(const joint *j, int part, int width, double *own, double *shared,
                      bool to_share)
{
    hx_context *context = j->model->context;
    const int ranks = hx_context_size(context);
    int64_t *given = j->counts, *taken = j->counts + ranks;
    for (int rank = 0; rank < ranks; rank++) {
        given[rank] = width * overlap(j->parts[part], j->ranges[3 * rank + 2]);
        taken[rank] = width * overlap(j->ranges[3 * rank + part], j->share);
    }
    shared += part * width * overlap((hx_range){0, j->model->total}, j->share);
    return to_share ? hx_alltoallv(context, HX_DOUBLE, given, own, taken, shared)
                    : hx_alltoallv(context, HX_DOUBLE, taken, shared, given, own);
}

static hx_status allocate(joint *j, int64_t count)
{
    const hx_model *m = j->model;
    const int ranks = hx_context_size(m->context);
    HX_TRY(HX_NEW(j->counts, 2 * ranks));
    HX_TRY(HX_NEW(j->ranges, 3 * ranks));
    HX_TRY(HX_NEW(j->points, j->share.count * m->sites.dimension));
    HX_TRY(HX_NEW(j->noise, j->share.count));
    HX_TRY(HX_NEW(j->draws, j->share.count * count));
    HX_TRY(HX_NEW(j->at_sites, m->sites.count * count));
    HX_TRY(HX_NEW(j->weights, m->sites.count * count));
    HX_TRY(HX_NEW(j->beta, m->basis.terms * count));
    return HX_NEW(j->at_targets, j->targets->count * count);
}

static hx_status join(joint *j, int64_t count)
{
    const hx_model *m = j->model;
    j->parts[0] = (hx_range){m->first, m->sites.count};
    HX_TRY(hx_array_size(m->context, j->targets->count, &j->parts[1].first, &j->total));
    j->parts[1] = (hx_range){m->total + j->parts[1].first, j->targets->count};
    j->total += m->total;
    const int64_t each = (j->total - 1) / hx_context_size(m->context) + 1;
    j->share.first = hx_min(each * hx_context_rank(m->context), j->total);
    j->share.count = hx_min(each, j->total - j->share.first);
    HX_TRY(hx_agree(m->context, allocate(j, count)));
    HX_TRY(hx_allgather(m->context, HX_INT64, 6, (hx_range[]){j->parts[0], j->parts[1], j->share},
                        j->ranges));
    for (int part = 0; part < 2; part++) {
        const hx_cloud cloud = sites_cloud(part ? j->targets : &m->sites, m->covariance.angle);
        HX_TRY(move(j, part, cloud.dimension, (double *)cloud.coordinates, j->points, true));
    }
    if (m->sites.noise)
        HX_TRY(move(j, 0, 1, m->sites.noise, j->noise, true));
    const double jitter = TARGET_NOISE * sqrt((double)j->total) * condition_variance(m);
    for (int64_t i = 0; i < j->share.count; i++)
        j->noise[i] += j->share.first + i < m->total ? m->covariance.kernel.nugget : jitter;
    return HX_OK;
}

static hx_status draw_jointly(const joint *j, int64_t count, uint64_t seed)
{
    hx_model *m = j->model;
    hx_builtin parameters = m->covariance.kernel;
    parameters.nugget = 0;
    parameters.point_noise = true;
    hx_kernel kernel;
    HX_TRY(hx_builtin_kernel(&parameters, &kernel));
    hx_options options = m->options;
    options.tolerance = fmax(options.tolerance, JOINT_TOLERANCE);
    const hx_cloud cloud = {j->share.count, m->sites.dimension, j->points, .payloads = j->noise,
                            .payload_size = sizeof *j->noise};
    hx_solver *solver = NULL;
    HX_TRY(hx_solver_create(m->context, &cloud, &kernel, &options, &solver));
    const hx_status status = draw_prior(m, solver, j->share, count, seed, j->draws);
    condition_add_work(&m->retired, hx_solver_report(solver));
    hx_solver_destroy(&solver);
    return status;
}

static hx_status draw(joint *j, int64_t count, uint64_t seed, double *draws)
{
    hx_model *m = j->model;
    const int64_t n = m->sites.count, targets = j->targets->count;
    HX_TRY(condition_finally(m));
    HX_TRY(join(j, count));
    HX_TRY(draw_jointly(j, count, seed));
    for (int64_t k = 0; k < count; k++) {
        HX_TRY(move(j, 0, 1, j->at_sites + k * n, j->draws + k * j->share.count, false));
        HX_TRY(move(j, 1, 1, j->at_targets + k * targets, j->draws + k * j->share.count, false));
        for (int64_t i = 0; i < n; i++)
            j->at_sites[k * n + i] = model_outputs(m, m->known)[i] - j->at_sites[k * n + i];
        memcpy(j->beta + k * m->basis.terms, m->beta, m->basis.terms * sizeof *m->beta);
    }
    HX_TRY(hx_solve(m->solver, HX_PLAIN, count, j->at_sites, j->weights));
    HX_TRY(regress_columns(m, count, j->at_sites, j->weights, j->beta));
    HX_TRY(predict_means(m, j->targets, count, j->weights, j->beta, draws));
    for (int64_t k = 0; k < count * targets; k++)
        draws[k] += j->at_targets[k];
    return HX_OK;
}

hx_status hx_model_draw(hx_model *model, const hx_sites *targets, int64_t count, uint64_t seed,
                        double *draws)
{
    HX_DEFAULT_FLOATS;
    HX_TRY(check_call(model, "a conditional draw", NEEDS_PROCESS | NEEDS_ONE_OUTPUT,
                      draws || !targets || !targets->count || !count));
    HX_TRY(check_draws(model, count, seed));
    site_set places;
    joint j = {.model = model, .targets = &places};
    hx_status status = sites_create(model, targets, true, &places);
    if (status == HX_OK && count > 0)
        status = draw(&j, count, seed, draws);
    void *const owned[] = {j.counts,   j.ranges,  j.points, j.noise,     j.draws,
                           j.at_sites, j.weights, j.beta,   j.at_targets};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
    sites_free(&places);
    return status;
}
