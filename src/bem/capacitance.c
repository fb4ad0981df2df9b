#include "bem/capacitance.h"

#include <stdlib.h>
#include <string.h>

#include "base/floats.h"
#include "base/memory.h"
#include "comm/context.h"
#include "kernel/facet.h"
#include "mesh/arrays.h"

static const double MOST_DOUBT = 1e-4;  /* of a capacitance: below the usual error of a mesh */
static const double DOUBT_SHARE = 0.25; /* of the accuracy: what is not worth finer integrals */
/* Of two permittivities. It magnifies the integrals' errors, and the estimate of the mesh's. */
static const double MOST_CONTRAST = 2000;

hx_status capacitance_check(const mesh *surface)
{
    const int32_t conductors = mesh_conductors(surface);
    const int32_t *touching = surface->touching;
    const double *place = surface->contact;
    if (!conductors)
        return hx_fail(HX_ERROR_ARGUMENT, "there are dielectrics, but no conductor");
    if (conductors > CAPACITANCE_MAX_CONDUCTORS)
        return hx_fail(HX_ERROR_ARGUMENT, "there are %d conductors, more than the limit of %d",
                       conductors, CAPACITANCE_MAX_CONDUCTORS);
    if (touching[0] != touching[1])
        return hx_fail(HX_ERROR_ARGUMENT,
                       "\"%s\" and \"%s\" touch at (%g, %g, %g), so they cannot be two conductors",
                       surface->pieces[touching[0]].name, surface->pieces[touching[1]].name,
                       place[0], place[1], place[2]);
    for (int64_t i = 0; i < surface->count; i++) {
        const double *sides = surface->tags[i].permittivity;
        if (mesh_insulates(surface, i) &&
            fmax(sides[0], sides[1]) > MOST_CONTRAST * fmin(sides[0], sides[1]))
            return hx_fail(HX_ERROR_ARGUMENT,
                           "permittivities of %g and %g meet, whose ratio is past the limit of %g: "
                           "make the higher one a conductor",
                           sides[0], sides[1], MOST_CONTRAST);
    }
    return HX_OK;
}

/* An interface's row is the mean of the normal field that leaves no free charge, times a length
 * that makes it like a potential. */
static charge_element element_of(const mesh *surface, int64_t i)
{
    charge_element e = {.shape = surface->triangles[i]};
    if (!mesh_insulates(surface, i))
        return e;
    const facet f = facet_of(&e.shape);
    const double *sides = surface->tags[i].permittivity;
    const double contrast = (sides[0] - sides[1]) / (sides[0] + sides[1]);
    e.along = vec3_scale(fabs(contrast) * sqrt(f.area), f.normal);
    e.own = copysign(0.5, contrast) / sqrt(f.area);
    return e;
}

/* The largest relative error that the kernel's integrals may leave on the matrix's diagonal. */
static double worst_doubt(const hx_capacitance *job, const hx_kernel *kernel)
{
    const mesh *surface = &job->base.surface;
    double worst = 0;
    for (int64_t c = 0; c < job->result.conductors; c++) {
        const double *charges = job->charges + c * surface->count;
        double doubt = 0;
        double own = 0;
        for (int64_t i = 0; i < surface->count; i++) {
            if (!mesh_insulates(surface, i))
                doubt += hx_electrostatic_doubt(kernel, &surface->triangles[i], charges[i]);
            own += surface->piece[i] == c ? charges[i] : 0;
        }
        worst = fmax(worst, doubt / fabs(own));
    }
    return worst;
}

static hx_status pose(hx_capacitance *job, charge_element **elements)
{
    const mesh *surface = &job->base.surface;
    free(job->charges);
    HX_TRY(HX_NEW(job->charges, surface->count * job->result.conductors));
    HX_TRY(HX_NEW(*elements, surface->count));
    for (int64_t i = 0; i < surface->count; i++) {
        (*elements)[i] = element_of(surface, i);
        if (!mesh_insulates(surface, i))
            job->charges[i + surface->piece[i] * surface->count] = 1;
    }
    return memo_prepare(&job->memo, job->base.report.triangles);
}

static hx_status solve_once(hx_capacitance *job)
{
    surface_job *base = &job->base;
    bool has_interfaces = mesh_conductors(&base->surface) < base->surface.piece_count;
    HX_TRY(hx_broadcast(base->context, HX_BYTE, sizeof has_interfaces, &has_interfaces, 0));
    const hx_kernel kernel = electrostatic_kernel(&job->layer, has_interfaces);
    charge_element *elements = NULL;
    job->doubt = INFINITY;
    hx_status status = hx_agree(base->context, pose(job, &elements));
    if (status == HX_OK)
        status = job_make_solver(base, &kernel, sizeof *elements, elements);
    free(elements);
    HX_TRY(status);
    HX_TRY(job_solve(base, capacitance_columns(job), job->charges));
    job->doubt = base->is_root ? worst_doubt(job, &kernel) : 0;
    return hx_broadcast(base->context, HX_DOUBLE, 1, &job->doubt, 0);
}

/* Across a narrow gap the usual integrals' error can even make the matrix indefinite. */
static hx_status solve_for_charges(hx_capacitance *job)
{
    const double most = fmax(MOST_DOUBT, DOUBT_SHARE * job->base.accuracy);
    job->layer = (galerkin_layer){.memo = &job->memo};
    const hx_status status = solve_once(job);
    if (status != HX_ERROR_INDEFINITE)
        HX_TRY(status);
    if (job->doubt <= most)
        return HX_OK;
    job->layer.fine = true;
    HX_TRY(solve_once(job));
    if (job->doubt <= MOST_DOUBT)
        return HX_OK;
    return hx_fail(HX_ERROR_ACCURACY,
                   "the gap between some conductors is too narrow for their triangles, which may "
                   "leave an error of %.1g in a capacitance; refine the mesh there",
                   job->doubt);
}

/* The two triangles of the matrix are averaged. Without interfaces they differ by the solver's
 * residual alone. */
static void sum_charges(hx_capacitance *job)
{
    const mesh *surface = &job->base.surface;
    const int64_t n = job->result.conductors;
    double *matrix = job->matrix;
    memset(matrix, 0, (size_t)(n * n) * sizeof *matrix);
    for (int64_t c = 0; c < n; c++)
        for (int64_t i = 0; i < surface->count; i++)
            if (!mesh_insulates(surface, i))
                matrix[surface->piece[i] + c * n] +=
                    job->free_charges[i + c * surface->count] / (4 * M_PI);
    for (int64_t c = 0; c < n; c++)
        for (int64_t r = 0; r < c; r++)
            matrix[r + c * n] = matrix[c + r * n] = (matrix[r + c * n] + matrix[c + r * n]) / 2;
}

static hx_status adapt(hx_capacitance *job, bool *done)
{
    surface_job *base = &job->base;
    probe_set probes = {0};
    mesh_estimate estimate = {0};
    double *potentials = NULL;
    double *leaks = NULL;
    hx_status status =
        hx_agree(base->context, base->is_root ? probes_place(&base->surface, &probes) : HX_OK);
    if (status == HX_OK)
        status =
            capacitance_at_points(job, probes.count, probes.points, (vec3){0, 0, 0}, &potentials);
    if (status == HX_OK)
        status = capacitance_find_leaks(job, &leaks);
    if (status == HX_OK && base->is_root)
        status = estimate_capacitance(&base->surface, &probes, potentials, leaks, job->matrix,
                                      job->memory, &estimate);
    estimate.error += fmin(job->doubt, DOUBT_SHARE * base->accuracy);
    status = job_adapt(base, status, &estimate, done);
    free(potentials);
    free(leaks);
    free(estimate.shares);
    probes_free(&probes);
    return status;
}

static hx_status prepare(hx_capacitance *job)
{
    const int64_t n = job->result.conductors;
    HX_TRY(HX_NEW(job->groups, n));
    HX_TRY(HX_NEW(job->farads, n * n));
    if (!job->base.is_root)
        return HX_OK;
    HX_TRY(HX_NEW(job->matrix, n * n));
    HX_TRY(HX_NEW(job->memory, n));
    return job->base.accuracy > 0 ? mesh_imprint(&job->base.surface) : HX_OK;
}

static hx_status publish(hx_capacitance *job)
{
    const surface_job *base = &job->base;
    const int64_t n = job->result.conductors;
    for (int64_t i = 0; base->is_root && i < n * n; i++) {
        job->farads[i] = 4 * M_PI * CAPACITANCE_EPSILON0 * job->matrix[i];
        job->groups[i % n] = base->surface.pieces[i % n].group;
    }
    job->result = (hx_capacitance_report){n, job->groups, job->farads, base->report};
    HX_TRY(hx_broadcast(base->context, HX_INT64, n, job->groups, 0));
    return hx_broadcast(base->context, HX_DOUBLE, n * n, job->farads, 0);
}

static hx_status solve_to_accuracy(hx_capacitance *job)
{
    surface_job *base = &job->base;
    HX_TRY(hx_agree(base->context, base->is_root ? capacitance_check(&base->surface) : HX_OK));
    job->result.conductors = mesh_conductors(&base->surface);
    HX_TRY(hx_broadcast(base->context, HX_INT64, 1, &job->result.conductors, 0));
    HX_TRY(comm_agree(base->context, prepare(job)));
    job_restart(base);
    for (bool done = false; !done;) {
        HX_TRY(job_begin_step(base));
        HX_TRY(solve_for_charges(job));
        HX_TRY(capacitance_find_free_charges(job));
        if (base->is_root)
            sum_charges(job);
        done = base->accuracy == 0;
        if (!done)
            HX_TRY(adapt(job, &done));
    }
    return publish(job);
}

hx_status capacitance_solve(hx_context *context, hx_status status, mesh *surface,
                            const hx_mesh_options *options, hx_capacitance **job)
{
    *job = NULL;
    status = comm_agree(context, status == HX_OK ? HX_NEW(*job, 1) : status);
    if (status == HX_OK) {
        (*job)->base.surface = *surface;
        *surface = (mesh){0};
        status = job_begin(&(*job)->base, context, options);
    }
    if (status == HX_OK)
        status = solve_to_accuracy(*job);
    if (status != HX_OK)
        hx_capacitance_destroy(job);
    mesh_free(surface);
    return status;
}

hx_status hx_capacitance_solve(hx_context *context, const hx_mesh *shape, double ambient,
                               const double *dielectrics, const hx_mesh_options *options,
                               hx_capacitance **job)
{
    HX_DEFAULT_FLOATS;
    if (job)
        *job = NULL;
    HX_TRY(job_check_handles(context, job));
    const mesh_recipe recipe = {
        .division = MESH_BY_GROUP, .permittivities = dielectrics, .ambient = ambient};
    mesh surface = {0};
    hx_status status = HX_OK;
    if (hx_context_rank(context) == 0)
        status = ambient == 0 || mesh_is_permittivity(ambient)
                     ? mesh_from_arrays(shape, recipe, &surface)
                     : hx_fail(HX_ERROR_ARGUMENT, "%g cannot be a relative permittivity", ambient);
    return capacitance_solve(context, status, &surface, options, job);
}

void hx_capacitance_destroy(hx_capacitance **job)
{
    hx_capacitance *j = job ? *job : NULL;
    if (!j)
        return;
    job_end(&j->base);
    memo_free(&j->memo);
    free(j->groups);
    free(j->farads);
    free(j->charges);
    free(j->free_charges);
    free(j->matrix);
    free(j->memory);
    free(j);
    *job = NULL;
}

const hx_capacitance_report *hx_capacitance_result(const hx_capacitance *job)
{
    return job ? &job->result : NULL;
}
