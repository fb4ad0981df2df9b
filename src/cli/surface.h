/* What the subcommands that take a mesh share. */
#ifndef HIERAX_CLI_SURFACE_H
#define HIERAX_CLI_SURFACE_H

#include "cli/points.h"
#include "cli/rows.h"
#include "io/mesh.h"
#include "io/vtk.h"

typedef struct {
    const char *path, *vtk, *points_path;
    int64_t refinements;
    hx_mesh_options options;
    cli_names coords, missing;
    table points; /* the root's */
} surface_request;

/* Collective. cli_parse, with the options that all these subcommands have. */
hx_status surface_parse(cli_session *cli, cli_usage usage, surface_request *request);

/* A cli_reader of the accuracy in hx_mesh_options: a number under 1, or "none". */
hx_status surface_read_accuracy(const char *text, void *target);

/* The groups that options name. */
enum { SURFACE_MAX_GROUPS = 256 };
typedef struct {
    int32_t count;
    const char *names[SURFACE_MAX_GROUPS];
    char texts[SURFACE_MAX_GROUPS][MESH_NAME_SIZE];
} surface_groups;

/* Splits [GROUP=]VALUE. The label is the group's place in the list, or MESH_NO_LABEL. */
hx_status surface_split(const char *text, surface_groups *groups, int32_t *label,
                        const char **value);

/* Local, for the root. Reads --points and the mesh, refines that, and reports what was dropped. */
hx_status surface_read(const cli_session *cli, surface_request *request, mesh_recipe recipe,
                       mesh *surface);

/* Local, for the root. Reads a table of x, y and z. */
hx_status surface_read_triples(const cli_session *cli, const surface_request *request,
                               const char *path, table *result);

/* Local. Sets the keys of the error that was reached, and prints it. */
void surface_report(const cli_session *cli, const hx_mesh_report *report);

/* Local. Adds the options that help to the message of refinement that gave up. */
hx_status surface_advise(hx_status status);

/* Collective. Writes the root's scene to --vtk, if that was given. */
hx_status surface_write_vtk(const cli_session *cli, const surface_request *request,
                            const vtk_scene *scene);

/* "" or "s". */
const char *surface_plural(int64_t count);

#endif
