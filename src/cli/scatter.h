/* The state of `hierax scatter`: scatter.c reads, waves.c solves, and radiate.c reports the fields.
 */
#ifndef HIERAX_CLI_SCATTER_H
#define HIERAX_CLI_SCATTER_H

#include <complex.h>

#include "cli/points.h"
#include "cli/surface.h"
#include "kernel/vec3.h"

enum { SCATTER_MAX_DIRECTIONS = 4096 };

typedef struct {
    const char *path, *directions_path, *points_path, *pattern_path, *plot_path;
    cli_names coords, missing;
    int64_t refinements, angles;
    double wavenumber[2], edges_per_wavelength;
    surface_goal goal;
    vec3 toward; /* the pattern's plane holds it; zero to have it chosen */
    int64_t count;
    vec3 directions[SCATTER_MAX_DIRECTIONS]; /* in which the waves travel, of unit length */

    mesh surface;    /* every rank has its triangles */
    table points;    /* the root's */
    hx_wavenumber k; /* which the solver's kernel points to */
    hx_solver *solver;
    hx_report solved;          /* as of the latest solve for waves */
    double complex *shares;    /* this rank's rows of the densities */
    double complex *densities; /* all rows, a column for each direction */
} scatter_job;

static inline hx_wavenumber scatter_wavenumber(const scatter_job *job)
{
    return (hx_wavenumber){job->wavenumber[0], job->wavenumber[1]};
}

/* exp(i k d . x) */
static inline double complex scatter_incident(const scatter_job *job, int64_t direction, vec3 point)
{
    return cexp((I * job->wavenumber[0] - job->wavenumber[1]) *
                vec3_dot(job->directions[direction], point));
}

/* Collective. Refines the root's mesh to the goal, and gives every rank it and the densities. */
hx_status scatter_solve(cli_session *cli, scatter_job *job);

/* All collective, once the densities are known. */
hx_status scatter_report_backscatter(const cli_session *cli, const scatter_job *job);
hx_status scatter_write_pattern(const cli_session *cli, const scatter_job *job);
hx_status scatter_write_field(const cli_session *cli, const scatter_job *job);

#endif
