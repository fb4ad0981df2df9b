/* What the subcommands that take a mesh share. */
#ifndef HIERAX_CLI_SURFACE_H
#define HIERAX_CLI_SURFACE_H

#include "bem/marking.h"
#include "bem/probes.h"
#include "cli/rows.h"

#define SURFACE_ACCURACY 0.01

typedef struct {
    double accuracy; /* 0 for the mesh as given */
    int64_t limit;   /* on the triangles; 0 for the default */
    double error;    /* the latest estimate */
    int steps;       /* of refinement, so far */
} surface_goal;

/* A cli_reader of a goal's accuracy: a number under 1, or "none". */
hx_status surface_read_accuracy(const char *text, void *target);

/* Local, for the root. Reads and refines the mesh, and reports what was dropped. */
hx_status surface_read(const cli_session *cli, const char *path, mesh_division division,
                       int64_t refinements, mesh *surface);

/* Collective. Solves for `columns` right-hand sides on this rank's share of the triangles, in
 * place. The solver replaces the one at `solver`, and is the caller's to destroy in any case. */
hx_status surface_solve(const cli_session *cli, int64_t count, const hx_triangle *triangles,
                        const hx_kernel *kernel, int64_t columns, void *vectors,
                        hx_solver **solver);

/* Collective. Gives the root, in memory for free(), the fields of a solution at the root's probes:
 * `columns` columns of values of `size` bytes. */
hx_status surface_probe(const cli_session *cli, hx_solver *solver, const probe_set *probes,
                        int64_t columns, size_t size, const void *solution, void **fields);

/* Local, for the root. Says whether the estimate meets the goal, and refines the mesh if not.
 * HX_ERROR_ACCURACY if that is past a limit. */
hx_status surface_adapt(surface_goal *goal, const mesh_estimate *estimate, mesh *surface,
                        bool *done);

/* Local. Sets the keys of the error that was reached, and prints it. */
void surface_report(const cli_session *cli, const surface_goal *goal);

/* Collective. Brings this rank's share of `columns` columns, with `total` rows of `size` bytes,
 * into the root's `all`. */
hx_status surface_collect(const cli_session *cli, int64_t total, int64_t columns, size_t size,
                          const void *mine, void *all);

/* Local. Writes densities on the mesh's triangles as CSV, with a row for each given triangle. */
hx_status surface_write_means(FILE *file, const mesh *surface, cli_columns densities);

/* "" or "s". */
const char *surface_plural(int64_t count);

#endif
