#include "bem/job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "comm/context.h"
#include "kernel/moments.h"

/* Below this the integrals' errors would pass for the mesh's. */
static const double LEAST_ERROR = 1e-5;
/* The default limit is the larger of so many triangles and this many times the first mesh's. */
enum { MOST_TRIANGLES = 200000, MOST_GROWTH = 4, MOST_STEPS = 60 };

static hx_status take_goal(surface_job *job, const hx_mesh_options *options)
{
    if (!(options->accuracy >= 0 && options->accuracy < 1) || options->max_triangles < 0)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "the accuracy must be a fraction under 1, and max_triangles not negative");
    job->accuracy = options->accuracy > 0 ? options->accuracy : JOB_ACCURACY;
    job->accuracy = options->as_given ? 0 : job->accuracy;
    job->most_triangles = options->max_triangles;
    return HX_OK;
}

hx_status job_begin(surface_job *job, hx_context *context, const hx_mesh_options *options)
{
    static const hx_mesh_options defaults = {0};
    options = options ? options : &defaults;
    job->context = context;
    job->is_root = hx_context_rank(context) == 0;
    job->options = options->solver;
    HX_TRY(hx_agree(context, job->is_root ? take_goal(job, options) : HX_OK));
    return hx_broadcast(context, HX_DOUBLE, 1, &job->accuracy, 0);
}

void job_end(surface_job *job)
{
    hx_solver_destroy(&job->solver);
    mesh_free(&job->surface);
}

void job_restart(surface_job *job)
{
    job->report = (hx_mesh_report){.error = NAN};
    job->limit = job->most_triangles ? job->most_triangles
                                     : hx_max(MOST_TRIANGLES, MOST_GROWTH * job->surface.count);
}

hx_status job_begin_step(surface_job *job)
{
    hx_solver_destroy(&job->solver);
    job->report.triangles = job->surface.count;
    return hx_broadcast(job->context, HX_INT64, 1, &job->report.triangles, 0);
}

static hx_range share_of(const surface_job *job, int rank, int64_t total)
{
    const int ranks = hx_context_size(job->context);
    return (hx_range){total * rank / ranks, total * (rank + 1) / ranks - total * rank / ranks};
}

hx_range job_share(const surface_job *job, int64_t total)
{
    return share_of(job, hx_context_rank(job->context), total);
}

/* Moves columns with rows of `size` bytes between the root's `all` and each rank's own. */
static hx_status move_rows(const surface_job *job, int64_t total, int64_t size, int64_t columns,
                           char *all, char *mine, bool to_root)
{
    const int ranks = job->is_root ? hx_context_size(job->context) : 0;
    const int64_t bytes = job_share(job, total).count * size;
    int64_t *counts = NULL;
    hx_status status = comm_agree(job->context, HX_NEW(counts, ranks));
    for (int rank = 0; status == HX_OK && rank < ranks; rank++)
        counts[rank] = share_of(job, rank, total).count * size;
    for (int64_t c = 0; status == HX_OK && total > 0 && c < columns; c++) {
        char *whole = job->is_root ? all + c * total * size : NULL;
        char *part = mine + c * bytes;
        status = to_root ? hx_gatherv(job->context, HX_BYTE, bytes, part, counts, whole, 0)
                         : hx_scatterv(job->context, HX_BYTE, counts, whole, bytes, part, 0);
    }
    free(counts);
    return status;
}

hx_status job_deal(const surface_job *job, int64_t total, size_t size, int64_t columns,
                   const void *all, void *mine)
{
    char *rows = hx_alloc(job_share(job, total).count * columns, size);
    memcpy(mine, &rows, sizeof rows);
    HX_TRY(comm_agree(job->context, rows ? HX_OK : HX_ERROR_MEMORY));
    return move_rows(job, total, (int64_t)size, columns, (char *)all, rows, false);
}

hx_status job_collect(const surface_job *job, int64_t total, job_columns columns, const void *mine,
                      void *all)
{
    return move_rows(job, total, (int64_t)hx_type_size(columns.type), columns.count, all,
                     (char *)mine, true);
}

/* This rank's share of some payloads. */
typedef struct {
    char *payloads;
    double *storage;
    hx_cloud cloud;
} cloud_share;

static hx_status deal_cloud(const surface_job *job, int64_t total, size_t size, const void *all,
                            cloud_share *share)
{
    const int64_t count = job_share(job, total).count;
    HX_TRY(job_deal(job, total, size, 1, all, &share->payloads));
    HX_TRY(comm_agree(job->context, HX_NEW(share->storage, 4 * count)));
    share->cloud = moments_cloud(count, share->payloads, size, share->storage);
    return HX_OK;
}

static void free_cloud(cloud_share *share)
{
    free(share->payloads);
    free(share->storage);
}

hx_status job_make_solver(surface_job *job, const hx_kernel *kernel, size_t size,
                          const void *elements)
{
    cloud_share share = {0};
    hx_solver_destroy(&job->solver);
    hx_status status = deal_cloud(job, job->report.triangles, size, elements, &share);
    if (status == HX_OK)
        status = hx_solver_create(job->context, &share.cloud, kernel, &job->options, &job->solver);
    free_cloud(&share);
    return status;
}

hx_status job_solve(surface_job *job, job_columns columns, void *vectors)
{
    const int64_t total = job->report.triangles;
    char *mine = NULL;
    hx_status status =
        job_deal(job, total, hx_type_size(columns.type), columns.count, vectors, &mine);
    if (status == HX_OK)
        status = hx_solve(job->solver, HX_PLAIN, columns.count, mine, mine);
    if (status == HX_ERROR_INDEFINITE || status == HX_ERROR_SINGULAR)
        hx_set_message("%s; do some of the mesh's triangles lie very near others?",
                       hx_error_message());
    job->solved = *hx_solver_report(job->solver);
    if (status == HX_OK)
        status = job_collect(job, total, columns, mine, vectors);
    free(mine);
    return status;
}

hx_status job_evaluate(surface_job *job, int64_t count, size_t size, const void *targets,
                       job_columns columns, const void *solutions, void *fields)
{
    HX_TRY(hx_broadcast(job->context, HX_INT64, 1, &count, 0));
    const size_t bytes = hx_type_size(columns.type);
    cloud_share share = {0};
    char *x = NULL;
    char *y = hx_alloc(job_share(job, count).count * columns.count, bytes);
    char *all = hx_alloc(job->is_root ? count * columns.count : 0, bytes);
    memcpy(fields, &all, sizeof all);
    hx_status status = comm_agree(job->context, y && all ? HX_OK : HX_ERROR_MEMORY);
    if (status == HX_OK)
        status = deal_cloud(job, count, size, targets, &share);
    if (status == HX_OK)
        status = job_deal(job, job->report.triangles, bytes, columns.count, solutions, &x);
    if (status == HX_OK && count > 0)
        status = hx_evaluate(job->solver, &share.cloud, columns.count, x, y);
    if (status == HX_OK)
        status = job_collect(job, count, columns, y, all);
    free_cloud(&share);
    free(x);
    free(y);
    return status;
}

static hx_status refine(surface_job *job, const mesh_estimate *estimate)
{
    const int64_t before = job->surface.count;
    hx_mesh_report *report = &job->report;
    report->error = estimate->error < LEAST_ERROR ? LEAST_ERROR : estimate->error;
    if (report->error <= job->accuracy)
        return HX_OK;
    if (report->error > LEAST_ERROR && report->steps++ < MOST_STEPS)
        HX_TRY(estimate_refine(estimate, job->accuracy, hx_min(job->limit, MESH_MAX_TRIANGLES),
                               &job->surface));
    if (job->surface.count > before)
        return HX_OK;
    return hx_fail(HX_ERROR_ACCURACY,
                   "refinement reached an accuracy of %.2g with %" PRId64
                   " triangles, and not %g: allow a larger error%s",
                   report->error, before, job->accuracy,
                   job->limit - before < 3 ? " or more triangles" : "");
}

hx_status job_adapt(surface_job *job, hx_status status, const mesh_estimate *estimate, bool *done)
{
    HX_TRY(
        hx_agree(job->context, job->is_root && status == HX_OK ? refine(job, estimate) : status));
    HX_TRY(hx_broadcast(job->context, HX_BYTE, sizeof job->report, &job->report, 0));
    *done = job->report.error <= job->accuracy;
    return HX_OK;
}

hx_status job_check_points(int64_t count, const double *points)
{
    if (count < 0 || (count > 0 && !points))
        return hx_fail(HX_ERROR_ARGUMENT, "the count is negative, or the points are NULL");
    for (int64_t i = 0; i < 3 * count; i++)
        if (!(fabs(points[i]) <= MESH_MAX_COORDINATE))
            return hx_fail(HX_ERROR_ARGUMENT, "point %" PRId64 " is not within %g of the origin",
                           i / 3, MESH_MAX_COORDINATE);
    return HX_OK;
}
