#include "running/job.h"

#include "base/error.h"
#include "base/floats.h"
#include "base/hash.h"

static int watched_entries(void *data, const hx_points *rows, const hx_points *columns, void *block)
{
    const job *j = data;
    if (j->watch)
        j->watch(j->data);
    return j->builtin.entries(j->builtin.data, rows, columns, block);
}

static void scatter_points(job *j, const hx_context *context)
{
    HX_DEFAULT_FLOATS;
    const int count = JOB_POINTS / hx_context_size(context);
    for (int i = 0; i < 2 * count; i++)
        j->coordinates[i] = hx_noise(2 * (uint64_t)count * hx_context_rank(context) + i);
    j->cloud = (hx_cloud){count, 2, .coordinates = j->coordinates};
}

hx_status job_create(job *j, hx_context *context)
{
    scatter_points(j, context);
    j->parameters = j->is_complex ? (hx_builtin){HX_HELMHOLTZ, .diagonal = {200}, .wavenumber = {3}}
                                  : (hx_builtin){HX_MATERN32, 0.3, .nugget = 0.01};
    HX_TRY(hx_builtin_kernel(&j->parameters, &j->builtin));
    hx_kernel kernel = j->builtin;
    kernel.entries = watched_entries;
    kernel.data = j;
    return hx_solver_create(context, &j->cloud, &kernel, &j->options, &j->solver);
}

hx_status job_solve(job *j)
{
    return hx_solve(j->solver, HX_PLAIN, 1, j->coordinates, j->x);
}

hx_status job_run(job *j, hx_context *context)
{
    HX_TRY(job_create(j, context));
    const hx_status status = job_solve(j);
    hx_solver_destroy(&j->solver);
    return status;
}
