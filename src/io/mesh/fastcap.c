/* FastCap's files: panels (.qui), and lists of panel files with their dielectrics (.lst). */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "io/mesh/draft.h"
#include "kernel/facet.h"

/* The sine below which a reference point lies in a panel's plane. */
static const double EDGEWISE = 1e-9;

/* Moves to the next line that is no comment, and gives its first word. */
static scan_word next_statement(scanner *in)
{
    while (scan_find_content(in)) {
        if (!strchr("*%#", *in->at) || !*in->at)
            return scan_next(in);
        scan_skip_line(in);
    }
    return (scan_word){0};
}

static void end_statement(scanner *in)
{
    const scan_word word = scan_next(in);
    if (word.length && (!strchr("*%#", *word.text) || !*word.text))
        scan_reject(in, "the end of the line", word);
    scan_skip_line(in);
}

static scan_word next_name(scanner *in)
{
    const scan_word name = scan_next(in);
    if (!name.length)
        scan_reject(in, "a name", name);
    return name;
}

static vec3 next_point(scanner *in)
{
    double position[3];
    for (int axis = 0; axis < 3; axis++)
        position[axis] = scan_real(in, SCAN_DOUBLE);
    return vec3_load(position);
}

static void read_panel(draft *d, int corners)
{
    const int32_t group = draft_find_conductor(d, next_name(&d->in));
    for (int c = 0; c < corners; c++) {
        draft_scan_vertex(d, SCAN_DOUBLE);
        draft_add_corner(d, d->vertex_count - 1, 0);
    }
    draft_close_polygon(d, group);
}

static void read_renaming(draft *d)
{
    const int64_t known = d->group_count;
    const int32_t old = draft_find_conductor(d, next_name(&d->in));
    if (old >= known)
        scan_fail(&d->in, "no conductor so far has the name that this line changes");
    const int32_t renamed = draft_find_conductor(d, next_name(&d->in));
    if (scan_ok(&d->in) && old != SOUP_NO_GROUP)
        draft_rename_group(d, old, renamed);
}

void draft_read_qui(draft *d)
{
    scanner *in = &d->in;
    in->by_line = true;
    if (scan_find_content(in) && *in->at == '0')
        scan_skip_line(in); /* the title */
    for (scan_word word; (word = next_statement(in)).length; end_statement(in)) {
        if (scan_is(word, "Q") || scan_is(word, "T"))
            read_panel(d, scan_is(word, "Q") ? 4 : 3);
        else if (scan_is(word, "N"))
            read_renaming(d);
        else
            scan_reject(in, "a line that starts with Q, T, N or *", word);
    }
}

/* A line of a list. */
typedef struct {
    bool conducts, two_sided;
    char path[PATH_MAX];
    double outer, inner;
    vec3 shift, reference;
    bool reference_is_inner, chained;
} entry;

static double next_permittivity(scanner *in)
{
    const double value = scan_real(in, SCAN_DOUBLE);
    if (!mesh_is_permittivity(value))
        scan_fail(in, "%g cannot be a relative permittivity", value);
    return value;
}

/* Beside the list, or else in the working folder, where FastCap looks. */
static void find_file(scanner *in, scan_word name, char path[PATH_MAX])
{
    const char *slash = strrchr(in->name, '/');
    const int folder = slash && name.length && *name.text != '/' ? (int)(slash - in->name) + 1 : 0;
    if (folder + name.length >= PATH_MAX) {
        scan_fail(in, "the file's name is too long");
        return;
    }
    (void)snprintf(path, PATH_MAX, "%.*s%.*s", folder, in->name, (int)name.length, name.text);
    if (access(path, F_OK) != 0 && access(path + folder, F_OK) == 0)
        memmove(path, path + folder, strlen(path + folder) + 1);
}

static void read_entry(scanner *in, entry *e)
{
    find_file(in, next_name(in), e->path);
    e->outer = next_permittivity(in);
    e->inner = e->two_sided ? next_permittivity(in) : e->outer;
    e->shift = next_point(in);
    if (e->two_sided)
        e->reference = next_point(in);
    for (bool more = true; more;) {
        const scan_word marks = scan_peek(in);
        const bool both = scan_is(marks, "+-") || scan_is(marks, "-+");
        const bool plus = both || scan_is(marks, "+");
        const bool minus = both || scan_is(marks, "-");
        e->chained = e->chained || (plus && e->conducts);
        e->reference_is_inner = e->reference_is_inner || minus;
        more = (plus || minus) && scan_next(in).length;
    }
}

static void give_sides(draft *d, const entry *e, soup_face *face)
{
    const vec3 corner = d->vertices[face->vertex[0]];
    const vec3 span = vec3_span(corner, d->vertices[face->vertex[1]], d->vertices[face->vertex[2]]);
    const vec3 arm = vec3_sub(e->reference, corner);
    const double height = vec3_dot(span, arm);
    if (e->outer != e->inner && vec3_norm(span) > 0 &&
        !(fabs(height) > EDGEWISE * vec3_norm(span) * vec3_norm(arm)))
        scan_fail(&d->in,
                  "the reference point is in the plane of the panel at (%g, %g, %g), and so on "
                  "neither side",
                  corner.x, corner.y, corner.z);
    const bool faces_inward = (height > 0) == e->reference_is_inner;
    face->tag.permittivity[faces_inward] = e->outer;
    face->tag.permittivity[!faces_inward] = e->inner;
    face->insulates = !e->conducts;
}

static void read_panel_file(draft *d)
{
    const scan_word first = scan_peek(&d->in);
    (scan_is(first, "25") || scan_is(first, "26") ? draft_read_patran : draft_read_qui)(d);
}

static void add_entry(draft *d, const entry *e)
{
    const int64_t first_face = d->face_count;
    const scanner list = d->in;
    d->shift = e->shift;
    d->nameless = !e->conducts;
    const hx_status status = draft_read_file(d, e->path, read_panel_file);
    d->in = list;
    if (status == HX_ERROR_ARGUMENT)
        scan_fail(&d->in, "%s", hx_error_message());
    if (scan_check(&d->in, status) && d->face_count == first_face)
        scan_fail(&d->in, "%s holds no panels", e->path);
    for (int64_t f = first_face; f < d->face_count && scan_ok(&d->in); f++)
        give_sides(d, e, &d->faces[f]);
}

/* A conductor is NAME%GROUP. A + keeps the group for the next line, so that equal names are one. */
void draft_read_lst(draft *d)
{
    scanner *in = &d->in;
    in->by_line = true;
    int groups = 1;
    (void)snprintf(d->suffix, sizeof d->suffix, "%%GROUP%d", groups);
    for (scan_word word; (word = next_statement(in)).length; end_statement(in)) {
        if (scan_is(word, "G")) {
            const scan_word name = next_name(in);
            (void)snprintf(d->suffix, sizeof d->suffix, "%%%.*s",
                           (int)hx_min((int64_t)name.length, MESH_NAME_SIZE), name.text);
            continue;
        }
        entry e = {.conducts = !scan_is(word, "D"), .two_sided = !scan_is(word, "C")};
        if (e.conducts && e.two_sided && !scan_is(word, "B"))
            scan_reject(in, "a line that starts with C, D, B, G or *", word);
        read_entry(in, &e);
        if (scan_ok(in))
            add_entry(d, &e);
        if (!e.chained)
            (void)snprintf(d->suffix, sizeof d->suffix, "%%GROUP%d", ++groups);
    }
    d->has_permittivities = true;
}
