#include "cli/surface.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/options.h"
#include "comm/context.h"
#include "io/mesh/cut.h"

/* Below this the integrals' errors would pass for the mesh's. */
static const double LEAST_ERROR = 1e-5;
/* The default limit is the larger of so many triangles and this many times the first mesh's. */
enum { MOST_TRIANGLES = 200000, MOST_GROWTH = 4, MOST_STEPS = 60 };

hx_status surface_read_accuracy(const char *text, void *target)
{
    double *accuracy = target;
    *accuracy = 0;
    if (!strcasecmp(text, "none") || (cli_read_positive(text, target) == HX_OK && *accuracy < 1))
        return HX_OK;
    return hx_fail(HX_ERROR_ARGUMENT, "'%s' is neither a fraction such as 0.01 nor 'none'", text);
}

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
    cli_set(cli, "triangles_read", json_integer(surface->given_count));
    cli_set(cli, "repeated_dropped", json_integer(surface->repeated));
    cli_set(cli, "zero_area_dropped", json_integer(surface->flat));
    cli_set(cli, "hidden_triangles", json_integer(surface->hidden));
    cli_set(cli, "area", cli_number(area));
    if (surface->repeated || surface->flat)
        cli_note(cli, "dropped %" PRId64 " repeated and %" PRId64 " zero-area triangles",
                 surface->repeated, surface->flat);
    if (surface->hidden && surface->touching[0] == surface->touching[1])
        cli_note(cli, "left out what is hidden of %" PRId64 " triangle%s, in a body or on another",
                 surface->hidden, surface_plural(surface->hidden));
    return mesh_refine(surface, refinements);
}

hx_status surface_solve(const cli_session *cli, int64_t count, const hx_triangle *triangles,
                        const hx_kernel *kernel, int64_t columns, void *vectors, hx_solver **solver)
{
    double *storage = NULL;
    hx_solver_destroy(solver);
    hx_status status = hx_agree(cli->context, HX_NEW(storage, 4 * count));
    if (status == HX_OK) {
        const hx_cloud cloud = hx_triangle_cloud(count, triangles, storage);
        status = hx_solver_create(cli->context, &cloud, kernel, &cli->options, solver);
    }
    free(storage);
    if (status == HX_OK)
        status = hx_solve(*solver, HX_PLAIN, columns, vectors, vectors);
    if (status == HX_ERROR_INDEFINITE || status == HX_ERROR_SINGULAR)
        hx_set_message("%s; do some of the mesh's triangles lie very near others?",
                       hx_error_message());
    return status;
}

/* This rank's share of the probes. */
typedef struct {
    int64_t count;
    vec3 *points;
    hx_triangle *targets;
    double *storage;
    char *fields;
} probe_share;

static hx_status prepare_share(probe_share *p, int64_t bytes_each)
{
    HX_TRY(HX_NEW(p->targets, p->count));
    HX_TRY(HX_NEW(p->storage, 4 * p->count));
    for (int64_t i = 0; i < p->count; i++)
        p->targets[i] = triangle_of(p->points[i], p->points[i], p->points[i]);
    return HX_NEW(p->fields, p->count * bytes_each);
}

hx_status surface_probe(const cli_session *cli, hx_solver *solver, const probe_set *probes,
                        int64_t columns, size_t size, const void *solution, void **fields)
{
    int64_t total = probes->count;
    HX_TRY(hx_broadcast(cli->context, HX_INT64, 1, &total, 0));
    probe_share p = {.count = cli_share(cli, total).count};
    HX_TRY(cli_deal(cli, total, sizeof *p.points, probes->points, &p.points));
    *fields = hx_alloc(cli->is_root ? total * columns : 0, size);
    hx_status status = comm_agree(cli->context, *fields ? prepare_share(&p, columns * (int64_t)size)
                                                        : HX_ERROR_MEMORY);
    if (status == HX_OK) {
        const hx_cloud cloud = hx_triangle_cloud(p.count, p.targets, p.storage);
        status = hx_evaluate(solver, &cloud, columns, solution, p.fields);
    }
    if (status == HX_OK)
        status = surface_collect(cli, total, columns, size, p.fields, *fields);
    free(p.points);
    free(p.targets);
    free(p.storage);
    free(p.fields);
    return status;
}

hx_status surface_adapt(surface_goal *goal, const mesh_estimate *estimate, mesh *surface,
                        bool *done)
{
    const int64_t before = surface->count;
    if (!goal->limit)
        goal->limit = hx_max(MOST_TRIANGLES, MOST_GROWTH * before);
    goal->error = fmax(estimate->error, LEAST_ERROR);
    *done = goal->error <= goal->accuracy;
    if (*done)
        return HX_OK;
    if (goal->error > LEAST_ERROR && goal->steps++ < MOST_STEPS)
        HX_TRY(estimate_refine(estimate, goal->accuracy, hx_min(goal->limit, MESH_MAX_TRIANGLES),
                               surface));
    if (surface->count > before)
        return HX_OK;
    return hx_fail(HX_ERROR_ACCURACY,
                   "refinement reached an accuracy of %.2g with %" PRId64
                   " triangles, and not %g: give a larger --accuracy%s",
                   goal->error, before, goal->accuracy,
                   goal->limit - before < 3 ? " or --max-triangles" : "");
}

void surface_report(const cli_session *cli, const surface_goal *goal)
{
    cli_set(cli, "mesh_error", goal->accuracy > 0 ? cli_number(goal->error) : json_null());
    cli_set(cli, "refinement_steps", json_integer(goal->steps));
    if (goal->accuracy > 0)
        cli_print(cli, "mesh error about %.2g%%, after %d step%s of refinement\n",
                  100 * goal->error, goal->steps, surface_plural(goal->steps));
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

hx_status surface_write_means(FILE *file, const mesh *surface, cli_columns densities)
{
    const int width = densities.is_complex ? 2 : 1;
    double *means = NULL;
    HX_TRY(HX_NEW(means, densities.count * width * surface->given_count));
    mesh_average(surface, densities.count, width, densities.values, means);
    densities.total = surface->given_count;
    densities.values = means;
    const hx_status status = cli_write_whole_columns(file, &densities);
    free(means);
    return status;
}
