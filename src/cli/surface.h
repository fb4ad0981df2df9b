/* What the subcommands that take a mesh share. */
#ifndef HIERAX_CLI_SURFACE_H
#define HIERAX_CLI_SURFACE_H

#include "cli/cli.h"
#include "io/mesh/mesh.h"

/* Local, for the root. Reads and refines the mesh, and reports what was dropped. */
hx_status surface_read(const cli_session *cli, const char *path, mesh_division division,
                       int64_t refinements, mesh *surface);

/* Collective. Solves for `columns` right-hand sides on this rank's share of
 * the triangles, in place. Reports the solve, and returns the number of threads that it used. */
hx_status surface_solve(cli_session *cli, int64_t count, const hx_triangle *triangles,
                        const hx_kernel *kernel, int64_t columns, void *vectors, int *threads);

/* Collective. Brings this rank's share of `columns` columns, with `total` rows of `size` bytes,
 * into the root's `all`. */
hx_status surface_collect(const cli_session *cli, int64_t total, int64_t columns, size_t size,
                          const void *mine, void *all);

/* "" or "s". */
const char *surface_plural(int64_t count);

#endif
