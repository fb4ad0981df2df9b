#include "cli/surface.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

hx_status surface_read_accuracy(const char *text, void *target)
{
    hx_mesh_options *options = target;
    options->as_given = !strcasecmp(text, "none");
    if (options->as_given ||
        (cli_read_positive(text, &options->accuracy) == HX_OK && options->accuracy < 1))
        return HX_OK;
    return hx_fail(HX_ERROR_ARGUMENT, "'%s' is neither a fraction such as 0.01 nor 'none'", text);
}

static bool has_ending(const char *path, const char *ending)
{
    return strrchr(path, '.') && !strcasecmp(strrchr(path, '.'), ending);
}

hx_status surface_parse(cli_session *cli, cli_usage usage, surface_request *request)
{
    const cli_option options[] = {
        {"max-triangles", "N", "at which refinement gives up (default 200000, or 4 times the mesh)",
         cli_read_positive_count, &request->options.max_triangles},
        {"refine", "R", "first cut each triangle into four, R times", cli_read_count,
         &request->refinements},
        {"vtk", "FILE.vtu", "write the surface's values for ParaView; .vtk gives the legacy format",
         cli_read_output, &request->vtk},
        {"points", "FILE.csv", "a table of x, y and z at which --output gets the field",
         cli_read_input, &request->points_path},
        {"coords", "A,B,C", "the tables' columns, by name or number (default x,y,z)",
         cli_read_names, &request->coords},
        cli_missing_option(&request->missing),
        {0}};
    request->coords = (cli_names){.count = 3, .items = {"x", "y", "z"}};
    usage.shared_options = options;
    usage.input_name = "MESH";
    usage.input = &request->path;
    HX_TRY(cli_parse(cli, &usage));
    request->options.solver = cli->options;
    if (request->vtk && !has_ending(request->vtk, ".vtu") && !has_ending(request->vtk, ".vtk"))
        return hx_fail(HX_ERROR_ARGUMENT, "--vtk: '%s' must end in .vtu or .vtk", request->vtk);
    if (request->coords.count != 3)
        return hx_fail(HX_ERROR_ARGUMENT, "--coords must name three columns");
    if (request->points_path && !cli->output)
        return hx_fail(HX_ERROR_ARGUMENT, "--points needs --output, which gets the field");
    return HX_OK;
}

hx_status surface_split(const char *text, surface_groups *groups, int32_t *label,
                        const char **value)
{
    const char *sign = strrchr(text, '=');
    *value = sign ? sign + 1 : text;
    *label = MESH_NO_LABEL;
    if (!sign)
        return HX_OK;
    const size_t length = (size_t)(sign - text);
    for (*label = 0; *label < groups->count; ++*label)
        if (strlen(groups->names[*label]) == length && !memcmp(groups->names[*label], text, length))
            return HX_OK;
    if (length >= MESH_NAME_SIZE || groups->count == SURFACE_MAX_GROUPS)
        return hx_fail(HX_ERROR_ARGUMENT, "at most %d groups may be named, in %d bytes each",
                       SURFACE_MAX_GROUPS, MESH_NAME_SIZE - 1);
    groups->names[groups->count++] = memcpy(groups->texts[*label], text, length);
    return HX_OK;
}

const char *surface_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

hx_status surface_read_triples(const cli_session *cli, const surface_request *request,
                               const char *path, table *result)
{
    const table_request columns = {.count = 3, .columns = request->coords.items};
    HX_TRY(cli_read_table_here(cli, path, columns, &request->missing, result));
    for (int64_t i = 0; i < 3 * result->rows; i++)
        if (fabs(result->values[i]) > MESH_MAX_COORDINATE)
            return hx_fail(HX_ERROR_ARGUMENT, "%s, line %" PRId64 ": %g is past the limit of %g",
                           path, result->lines[i / 3], result->values[i], MESH_MAX_COORDINATE);
    return HX_OK;
}

static hx_status check_labels(const char *path, const mesh_recipe *recipe, const mesh *surface)
{
    bool is_there[SURFACE_MAX_GROUPS] = {false};
    for (int64_t i = 0; i < surface->count; i++)
        if (surface->tags[i].label != MESH_NO_LABEL)
            is_there[surface->tags[i].label] = true;
    for (int32_t label = 0; label < recipe->count && !recipe->permittivities; label++)
        if (!is_there[label])
            return hx_fail(HX_ERROR_ARGUMENT, "%s: all of the group \"%s\" is hidden", path,
                           recipe->names[label]);
    return HX_OK;
}

hx_status surface_read(const cli_session *cli, surface_request *request, mesh_recipe recipe,
                       mesh *surface)
{
    if (request->points_path)
        HX_TRY(surface_read_triples(cli, request, request->points_path, &request->points));
    HX_TRY(mesh_read(request->path, recipe, surface));
    HX_TRY(check_labels(request->path, &recipe, surface));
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
    return mesh_refine(surface, request->refinements);
}

void surface_report(const cli_session *cli, const hx_mesh_report *report)
{
    cli_set(cli, "mesh_error", cli_number(report->error));
    cli_set(cli, "refinement_steps", json_integer(report->steps));
    if (!isnan(report->error))
        cli_print(cli, "mesh error about %.2g%%, after %d step%s of refinement\n",
                  100 * report->error, report->steps, surface_plural(report->steps));
}

hx_status surface_advise(hx_status status)
{
    return status == HX_ERROR_ACCURACY
               ? hx_fail(status, "%s; see --accuracy, --max-triangles and --tol",
                         hx_error_message())
               : status;
}

static hx_status write_xml(FILE *file, const void *scene)
{
    vtk_write_xml(file, scene);
    return HX_OK;
}

static hx_status write_legacy(FILE *file, const void *scene)
{
    vtk_write_legacy(file, scene);
    return HX_OK;
}

hx_status surface_write_vtk(const cli_session *cli, const surface_request *request,
                            const vtk_scene *scene)
{
    const bool is_xml = request->vtk && has_ending(request->vtk, ".vtu");
    return cli_write(cli, request->vtk, is_xml ? write_xml : write_legacy, scene);
}
