/* What follows from the charges of a capacitance job. */
#include <stdlib.h>

#include "base/floats.h"
#include "base/memory.h"
#include "bem/capacitance.h"
#include "comm/context.h"
#include "mesh/arrays.h"
#include "mesh/cut.h"

static charge_element point_target(vec3 point, vec3 along)
{
    return (charge_element){.shape = triangle_of(point, point, point), .along = along};
}

/* Frees the targets, which are NULL if there was no memory for them. */
static hx_status evaluate(hx_capacitance *job, int64_t count, charge_element *targets,
                          double **values)
{
    hx_status status = comm_agree(job->base.context, targets ? HX_OK : HX_ERROR_MEMORY);
    if (status == HX_OK)
        status = job_evaluate(&job->base, count, sizeof *targets, targets, capacitance_columns(job),
                              job->charges, values);
    free(targets);
    return status;
}

hx_status capacitance_at_points(hx_capacitance *job, int64_t count, const vec3 *points, vec3 along,
                                double **values)
{
    charge_element *targets = hx_alloc(count, sizeof *targets);
    for (int64_t i = 0; targets && i < count; i++)
        targets[i] = point_target(points[i], along);
    return evaluate(job, count, targets, values);
}

/* Of each piece: the one permittivity that all of it lies in, or else 0. An interface has 1, so
 * that its charge stays the bound one. */
static void find_surroundings(const mesh *surface, double *around)
{
    for (int64_t i = 0; i < surface->count; i++)
        around[surface->piece[i]] =
            fmax(surface->tags[i].permittivity[0], surface->tags[i].permittivity[1]);
    for (int64_t i = 0; i < 2 * surface->count; i++) {
        const double side = surface->tags[i / 2].permittivity[i % 2];
        double *piece = &around[surface->piece[i / 2]];
        *piece = mesh_insulates(surface, i / 2) ? 1 : side == 0 || side == *piece ? *piece : 0;
    }
}

/* In several dielectrics, a conductor's free charge is the flux that leaves it for each. What the
 * mesh leaves of a field within the metal must not count. */
static bool needs_flux(const mesh *surface, const double *around, int64_t i)
{
    const double *sides = surface->tags[i].permittivity;
    return around[surface->piece[i]] == 0 && sides[0] != sides[1];
}

/* `fields` are the mean normal ones of the `count` triangles that need them. */
static hx_status weigh_charges(hx_capacitance *job, const double *around, int64_t count,
                               const double *fields)
{
    const mesh *surface = &job->base.surface;
    free(job->free_charges);
    HX_TRY(HX_NEW(job->free_charges, surface->count * job->result.conductors));
    for (int64_t c = 0; c < job->result.conductors; c++)
        for (int64_t i = 0, k = 0; i < surface->count; i++) {
            const double *sides = surface->tags[i].permittivity;
            const double whole = around[surface->piece[i]];
            const int64_t at = i + c * surface->count;
            job->free_charges[at] =
                job->charges[at] * (whole > 0 ? whole : (sides[0] + sides[1]) / 2);
            if (needs_flux(surface, around, i))
                job->free_charges[at] += (sides[0] - sides[1]) * fields[k++ + c * count] *
                                         hx_triangle_area(&surface->triangles[i]);
        }
    return HX_OK;
}

hx_status capacitance_find_free_charges(hx_capacitance *job)
{
    const mesh *surface = &job->base.surface;
    double around[CAPACITANCE_MAX_CONDUCTORS + 1];
    find_surroundings(surface, around);
    charge_element *targets = hx_alloc(surface->count, sizeof *targets);
    int64_t count = 0;
    for (int64_t i = 0; targets && i < surface->count; i++)
        if (needs_flux(surface, around, i))
            targets[count++] = (charge_element){.shape = surface->triangles[i],
                                                .along = facet_of(&surface->triangles[i]).normal};
    double *fields = NULL;
    hx_status status = evaluate(job, count, targets, &fields);
    if (status == HX_OK)
        status = hx_agree(job->base.context, weigh_charges(job, around, count, fields));
    free(fields);
    return status;
}

/* From the field just in front, which is that behind plus the density of all charge. */
hx_status capacitance_find_leaks(hx_capacitance *job, double **leaks)
{
    const mesh *surface = &job->base.surface;
    int64_t count = 0;
    for (int64_t i = 0; i < surface->count; i++)
        count += mesh_insulates(surface, i) ? PROBES_A_TRIANGLE : 0;
    charge_element *targets = hx_alloc(count, sizeof *targets);
    for (int64_t i = 0, k = 0; targets && i < surface->count; i++) {
        if (!mesh_insulates(surface, i))
            continue;
        vec3 points[PROBES_A_TRIANGLE];
        probes_on_triangle(&surface->triangles[i], 1, points);
        for (int q = 0; q < PROBES_A_TRIANGLE; q++)
            targets[k++] = point_target(points[q], facet_of(&surface->triangles[i]).normal);
    }
    HX_TRY(evaluate(job, count, targets, leaks));
    double *leak = *leaks;
    for (int64_t at = 0; at < surface->count * job->result.conductors; at++) {
        const int64_t i = at % surface->count;
        const double *sides = surface->tags[i].permittivity;
        for (int q = 0; q < PROBES_A_TRIANGLE && mesh_insulates(surface, i); q++, leak++)
            *leak = (sides[0] - sides[1]) * *leak +
                    sides[1] * job->charges[at] / hx_triangle_area(&surface->triangles[i]);
    }
    return HX_OK;
}

hx_status capacitance_densities(const hx_capacitance *job, double meters, double **densities)
{
    const mesh *surface = &job->base.surface;
    HX_TRY(HX_NEW(*densities, surface->count * job->result.conductors));
    for (int64_t i = 0; i < surface->count; i++) {
        const double area = hx_triangle_area(&surface->triangles[i]);
        for (int64_t at = i; at < surface->count * job->result.conductors; at += surface->count)
            (*densities)[at] = job->free_charges[at] * CAPACITANCE_EPSILON0 / (meters * area);
    }
    return HX_OK;
}

static hx_status average_densities(const hx_capacitance *job, double *means)
{
    if (!means)
        return hx_fail(HX_ERROR_ARGUMENT, "the densities are NULL");
    double *densities = NULL;
    HX_TRY(capacitance_densities(job, 1, &densities));
    const hx_status status =
        mesh_average_on_faces(&job->base.surface, job->result.conductors, 1, densities, means);
    free(densities);
    return status;
}

hx_status hx_capacitance_densities(hx_capacitance *job, double *densities)
{
    HX_DEFAULT_FLOATS;
    HX_TRY(job_check_handles(job, job));
    return hx_agree(job->base.context,
                    job->base.is_root ? average_densities(job, densities) : HX_OK);
}

/* Into every `stride`-th place of the root's result, unless that is NULL. */
static hx_status fill_component(hx_capacitance *job, int64_t count, const double *points,
                                vec3 along, int stride, double *result)
{
    count = job->base.is_root && result ? count : 0;
    double *values = NULL;
    const hx_status status =
        capacitance_at_points(job, count, (const vec3 *)points, along, &values);
    for (int64_t i = 0; status == HX_OK && i < count * job->result.conductors; i++)
        result[stride * i] = values[i];
    free(values);
    return status;
}

hx_status hx_capacitance_field(hx_capacitance *job, int64_t count, const double *points,
                               double *potentials, double *fields)
{
    HX_DEFAULT_FLOATS;
    HX_TRY(job_check_handles(job, job));
    HX_TRY(
        hx_agree(job->base.context, job->base.is_root ? job_check_points(count, points) : HX_OK));
    HX_TRY(fill_component(job, count, points, (vec3){0, 0, 0}, 1, potentials));
    for (int axis = 0; axis < 3; axis++)
        HX_TRY(fill_component(job, count, points, (vec3){axis == 0, axis == 1, axis == 2}, 3,
                              fields ? fields + axis : NULL));
    return HX_OK;
}
