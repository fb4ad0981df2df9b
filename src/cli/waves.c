/* Solves for the densities of `hierax scatter`, on a mesh that it refines to the accuracy. */
#include <stdlib.h>

#include "bem/wave_error.h"
#include "cli/report.h"
#include "cli/scatter.h"
#include "comm/context.h"
#include "kernel/facet.h"

/* The waves that refinement goes by, at most. */
enum { MOST_GUIDES = 16 };

/* Every rank gets the whole mesh, so that each field is one sum, in one order. */
static hx_status share_mesh(const cli_session *cli, scatter_job *job)
{
    mesh *surface = &job->surface;
    for (int64_t i = 0; cli->is_root && i < surface->count; i++) {
        const mesh_piece *body = &surface->pieces[surface->piece[i]];
        surface->triangles[i].dipole_length =
            body->closed ? hx_dipole_length(job->k, body->area) : 0;
    }
    HX_TRY(hx_broadcast(cli->context, HX_INT64, 1, &surface->count, 0));
    if (!cli->is_root)
        free(surface->triangles);
    HX_TRY(comm_agree(cli->context,
                      cli->is_root ? HX_OK : HX_NEW(surface->triangles, surface->count)));
    return hx_broadcast(cli->context, HX_BYTE, surface->count * (int64_t)sizeof(hx_triangle),
                        surface->triangles, 0);
}

/* Of so many waves that are spread evenly over the job's. */
static int64_t wave_of(const scatter_job *job, int64_t i, int64_t waves)
{
    return i * job->count / waves;
}

/* Leaves the densities on the root. The first solve on a mesh makes a new solver. */
static hx_status solve_waves(const cli_session *cli, scatter_job *job, int64_t waves, bool first)
{
    const int64_t total = job->surface.count;
    const hx_range mine = cli_share(cli, total);
    const hx_triangle *triangles = job->surface.triangles + mine.first;
    free(job->shares);
    HX_TRY(hx_agree(cli->context, HX_NEW(job->shares, mine.count * waves)));
    for (int64_t w = 0; w < waves; w++)
        for (int64_t i = 0; i < mine.count; i++)
            job->shares[i + w * mine.count] =
                -scatter_incident(job, wave_of(job, w, waves), triangle_centroid(&triangles[i]));
    const hx_kernel kernel = hx_sound_soft_kernel(&job->k);
    HX_TRY(
        first ? surface_solve(cli, mine.count, triangles, &kernel, waves, job->shares, &job->solver)
              : hx_solve(job->solver, HX_PLAIN, waves, job->shares, job->shares));
    job->solved = *hx_solver_report(job->solver);
    free(job->densities);
    HX_TRY(hx_agree(cli->context, HX_NEW(job->densities, total * waves)));
    return surface_collect(cli, total, waves, sizeof *job->shares, job->shares, job->densities);
}

typedef struct {
    hx_layer layer;
    vec3 directions[MOST_GUIDES];
    probe_set probes;
    void *residuals;             /* the root's */
    double complex *corrections; /* all rows */
    mesh_estimate estimate;
} review;

/* Takes the scattered field at the probes to the total one, and that to its means. */
static void find_residuals(const scatter_job *job, review *r)
{
    double complex *residuals = r->residuals;
    for (int64_t w = 0; w < r->layer.columns; w++) {
        const int64_t wave = wave_of(job, w, r->layer.columns);
        r->directions[w] = job->directions[wave];
        for (int64_t p = 0; p < r->probes.count; p++)
            residuals[p + w * r->probes.count] += scatter_incident(job, wave, r->probes.points[p]);
    }
    wave_mean_residuals(&r->layer, residuals, r->corrections);
}

/* In the place of this rank's shares of the densities. */
static hx_status solve_corrections(const cli_session *cli, scatter_job *job, review *r)
{
    const int64_t total = r->layer.count;
    const int64_t waves = r->layer.columns;
    const hx_range mine = cli_share(cli, total);
    HX_TRY(hx_broadcast(cli->context, HX_COMPLEX_DOUBLE, total * waves, r->corrections, 0));
    for (int64_t w = 0; w < waves; w++)
        for (int64_t i = 0; i < mine.count; i++)
            job->shares[i + w * mine.count] = r->corrections[mine.first + i + w * total];
    HX_TRY(hx_solve(job->solver, HX_PLAIN, waves, job->shares, job->shares));
    return surface_collect(cli, total, waves, sizeof *job->shares, job->shares, r->corrections);
}

static hx_status run_review(const cli_session *cli, scatter_job *job, review *r, bool *done)
{
    const int64_t waves = r->layer.columns;
    HX_TRY(hx_agree(cli->context, HX_NEW(r->corrections, r->layer.count * waves)));
    HX_TRY(hx_agree(cli->context,
                    cli->is_root ? probes_place(&job->surface, false, &r->probes) : HX_OK));
    HX_TRY(surface_probe(cli, job->solver, &r->probes, waves, sizeof *job->shares, job->shares,
                         &r->residuals));
    if (cli->is_root)
        find_residuals(job, r);
    HX_TRY(solve_corrections(cli, job, r));
    hx_status status = HX_OK;
    if (cli->is_root)
        status = estimate_far_field(&r->layer, r->directions, r->residuals, r->corrections,
                                    &r->estimate);
    if (cli->is_root && status == HX_OK)
        status = surface_adapt(&job->goal, &r->estimate, &job->surface, done);
    HX_TRY(hx_agree(cli->context, status));
    return hx_broadcast(cli->context, HX_BYTE, sizeof *done, done, 0);
}

/* Refines the root's mesh, unless the solution is good enough. */
static hx_status adapt(const cli_session *cli, scatter_job *job, int64_t waves, bool *done)
{
    review r = {
        .layer = {job->k, job->surface.count, job->surface.triangles, waves, job->densities}};
    const hx_status status = run_review(cli, job, &r, done);
    probes_free(&r.probes);
    free(r.residuals);
    free(r.corrections);
    free(r.estimate.shares);
    return status;
}

hx_status scatter_solve(cli_session *cli, scatter_job *job)
{
    HX_TRY(hx_broadcast(cli->context, HX_INT64, 1, &job->count, 0));
    HX_TRY(hx_broadcast(cli->context, HX_INT64, 1, &job->points.rows, 0));
    HX_TRY(hx_broadcast(cli->context, HX_DOUBLE, 3 * job->count, job->directions, 0));
    HX_TRY(cli_start_clock(cli));
    job->k = scatter_wavenumber(job);
    const bool adapts = job->goal.accuracy > 0;
    const int64_t guides = adapts ? hx_min(job->count, MOST_GUIDES) : job->count;
    for (bool done = false; !done;) {
        HX_TRY(share_mesh(cli, job));
        HX_TRY(solve_waves(cli, job, guides, true));
        done = !adapts;
        if (adapts)
            HX_TRY(adapt(cli, job, guides, &done));
    }
    if (guides < job->count)
        HX_TRY(solve_waves(cli, job, job->count, false));
    HX_TRY(cli_report(cli, &job->solved));
    surface_report(cli, &job->goal);
    hx_solver_destroy(&job->solver);
    return hx_broadcast(cli->context, HX_COMPLEX_DOUBLE, job->surface.count * job->count,
                        job->densities, 0);
}
