/* What capacitance and acoustics share: a mesh on the root, which is solved on all ranks and
 * refined step by step. Rows are spread over the ranks in order, in equal shares. */
#ifndef HIERAX_BEM_JOB_H
#define HIERAX_BEM_JOB_H

#include <hierax/comm.h>
#include <hierax/surface.h>

#include "base/error.h"
#include "bem/marking.h"

#define JOB_ACCURACY 0.01

/* It starts as zeros. */
typedef struct {
    hx_context *context;
    bool is_root;
    hx_options options;
    double accuracy;               /* 0 for the mesh as given */
    int64_t most_triangles, limit; /* as asked for, and as it holds for this solution */
    mesh surface;                  /* the root's */
    hx_mesh_report report;
    hx_solver *solver;
    hx_report solved; /* as of the latest solve */
} surface_job;

/* Local. Whether a public call got its handles. */
static inline hx_status job_check_handles(const void *context, const void *handle)
{
    return context && handle ? HX_OK : hx_fail(HX_ERROR_ARGUMENT, "the context or the job is NULL");
}

/* Collective. The options may be NULL. The job is for job_end in any case. */
hx_status job_begin(surface_job *job, hx_context *context, const hx_mesh_options *options);
void job_end(surface_job *job);

/* Local. Forgets the steps of an earlier solution, and keeps its mesh. */
void job_restart(surface_job *job);

/* Collective. Tells every rank the number of the root's triangles, and drops the solver. */
hx_status job_begin_step(surface_job *job);

/* Local. This rank's share of `total` rows. */
hx_range job_share(const surface_job *job, int64_t total);

/* Columns of real or complex values. */
typedef struct {
    hx_type type;
    int64_t count;
} job_columns;

/* Collective. Makes a solver on the root's elements: a payload of `size` bytes for each triangle,
 * which starts with its shape. */
hx_status job_make_solver(surface_job *job, const hx_kernel *kernel, size_t size,
                          const void *elements);

/* Collective. Turns the root's right-hand sides into solutions. */
hx_status job_solve(surface_job *job, job_columns columns, void *vectors);

/* Collective. The fields of the root's solutions at the root's `count` targets, which are payloads
 * too, by the fast product. The pointer at `fields` gets them in memory for free(). */
hx_status job_evaluate(surface_job *job, int64_t count, size_t size, const void *targets,
                       job_columns columns, const void *solutions, void *fields);

/* Collective. The pointer at `mine` gets this rank's share of the root's columns, whose rows have
 * `size` bytes, in memory that is for free() in any case. */
hx_status job_deal(const surface_job *job, int64_t total, size_t size, int64_t columns,
                   const void *all, void *mine);

/* Collective. Brings each rank's share of the rows into the root's `all`. */
hx_status job_collect(const surface_job *job, int64_t total, job_columns columns, const void *mine,
                      void *all);

/* Collective, with the status of the root's estimate. Says whether that meets the accuracy, and
 * refines the mesh if not. HX_ERROR_ACCURACY if that is past a limit. */
hx_status job_adapt(surface_job *job, hx_status status, const mesh_estimate *estimate, bool *done);

/* Local. Whether these are so many finite points, within a mesh's range. */
hx_status job_check_points(int64_t count, const double *points);

#endif
