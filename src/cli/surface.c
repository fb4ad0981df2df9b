#include "cli/surface.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/report.h"
#include "cli/rows.h"

const char *surface_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

hx_status surface_read(const cli_session *cli, const char *path, mesh_division division,
                       int64_t refinements, mesh *surface)
{
    HX_TRY(mesh_read(path, division, surface));
    double area = 0;
    for (int32_t p = 0; p < surface->piece_count; p++)
        area += surface->pieces[p].area;
    cli_set(cli, "triangles_read", json_integer(surface->count));
    cli_set(cli, "repeated_dropped", json_integer(surface->repeated));
    cli_set(cli, "zero_area_dropped", json_integer(surface->flat));
    cli_set(cli, "area", cli_number(area));
    if (surface->repeated || surface->flat)
        cli_note(cli, "dropped %" PRId64 " repeated and %" PRId64 " zero-area triangles",
                 surface->repeated, surface->flat);
    return mesh_refine(surface, refinements);
}

hx_status surface_solve(cli_session *cli, int64_t count, const hx_triangle *triangles,
                        const hx_kernel *kernel, int64_t columns, void *vectors, int *threads)
{
    double *storage = NULL;
    hx_solver *solver = NULL;
    hx_status status = hx_agree(cli->context, HX_NEW(storage, 4 * count));
    if (status == HX_OK) {
        const hx_cloud cloud = hx_triangle_cloud(count, triangles, storage);
        status = hx_solver_create(cli->context, &cloud, kernel, &cli->options, &solver);
    }
    free(storage);
    if (status == HX_OK)
        status = hx_solve(solver, HX_PLAIN, columns, vectors, vectors);
    if (status == HX_OK) {
        *threads = hx_solver_report(solver)->threads;
        status = cli_report(cli, hx_solver_report(solver));
    }
    hx_solver_destroy(&solver);
    if (status == HX_ERROR_INDEFINITE || status == HX_ERROR_SINGULAR)
        hx_set_message("%s; do some of the mesh's triangles lie on top of others?",
                       hx_error_message());
    return status;
}

hx_status surface_collect(const cli_session *cli, int64_t total, int64_t columns, size_t size,
                          const void *mine, void *all)
{
    const int64_t count = cli_share(cli, total).count;
    for (int64_t c = 0; c < columns; c++) {
        char *column = NULL;
        HX_TRY(cli_collect(cli, total, size, (const char *)mine + c * count * size, &column));
        if (cli->is_root)
            memcpy((char *)all + c * total * size, column, total * size);
        free(column);
    }
    return HX_OK;
}
