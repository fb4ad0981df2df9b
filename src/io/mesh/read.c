/* Opens a mesh file and picks its reader. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "io/mesh/draft.h"

enum { SHOWN_GROUPS = 8 };

typedef void (*format_reader)(draft *);

static bool starts_with(const scanner *in, const char *mark)
{
    return scan_remaining(in) >= (int64_t)strlen(mark) && !memcmp(in->at, mark, strlen(mark));
}

static format_reader reader_by_content(const scanner *in)
{
    scanner ahead = *in;
    ahead.comments = true;
    const scan_word first = scan_next(&ahead);
    if (scan_is(first, "$MeshFormat") || scan_is(first, "$Comments"))
        return draft_read_gmsh;
    if (scan_is(first, "ply"))
        return draft_read_ply;
    if (scan_is(first, "solid"))
        return draft_read_stl;
    return draft_is_off_keyword(first) ? draft_read_off : NULL;
}

static format_reader reader_by_name(const char *name)
{
    static const struct {
        const char *ending;
        format_reader read;
    } formats[] = {{".msh", draft_read_gmsh}, {".stl", draft_read_stl},   {".obj", draft_read_obj},
                   {".ply", draft_read_ply},  {".off", draft_read_off},   {".qui", draft_read_qui},
                   {".lst", draft_read_lst},  {".neu", draft_read_patran}};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < sizeof formats / sizeof *formats; i++)
        if (!strcasecmp(ending, formats[i].ending))
            return formats[i].read;
    return NULL;
}

static void read_any_format(draft *d)
{
    format_reader read = reader_by_content(&d->in);
    read = read ? read : reader_by_name(d->in.name);
    if (read)
        read(d);
    else
        scan_check(&d->in, hx_fail(HX_ERROR_ARGUMENT,
                                   "%s is not a mesh of a known format: .msh (Gmsh), .stl, .obj, "
                                   ".ply, .off, or FastCap's .qui, .lst or .neu",
                                   d->in.name));
}

static hx_status read_bytes(draft *d, const char *name, const char *bytes, size_t size,
                            format_reader read)
{
    scanner *in = &d->in;
    *in = (scanner){.name = name, .start = bytes, .at = bytes, .end = bytes + size};
    if (starts_with(in, "\xff\xfe") || starts_with(in, "\xfe\xff"))
        return hx_fail(HX_ERROR_ARGUMENT, "%s is UTF-16 text: save it as UTF-8", name);
    if (starts_with(in, "\x1f\x8b\x08") || starts_with(in, "PK\x03\x04"))
        return hx_fail(HX_ERROR_ARGUMENT, "%s is compressed: unpack it first", name);
    if (starts_with(in, "\xef\xbb\xbf"))
        in->at += 3;
    read(d);
    return in->status;
}

static hx_status map_file(draft *d, const char *path, int file, format_reader read)
{
    struct stat facts;
    if (fstat(file, &facts) || !S_ISREG(facts.st_mode))
        return hx_fail(HX_ERROR_ARGUMENT, "%s is not a regular file", path);
    if (!facts.st_size)
        return hx_fail(HX_ERROR_ARGUMENT, "%s is empty", path);
    if (facts.st_size > (int64_t)MESH_MAX_GIBIBYTES << 30)
        return hx_fail(HX_ERROR_ARGUMENT, "%s is larger than the limit of %d GiB", path,
                       MESH_MAX_GIBIBYTES);
    const size_t size = (size_t)facts.st_size;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        return hx_fail(HX_ERROR_SYSTEM, "cannot read %s: %s", path, strerror(errno));
    const hx_status status = read_bytes(d, path, bytes, size, read);
    munmap(bytes, size);
    return status;
}

hx_status draft_read_file(draft *d, const char *path, format_reader read)
{
    const int file = open(path, O_RDONLY | O_NONBLOCK); /* a pipe would wait for its writer */
    if (file < 0)
        return hx_fail(HX_ERROR_ARGUMENT, "cannot open %s: %s", path, strerror(errno));
    const hx_status status = map_file(d, path, file, read);
    close(file);
    return status;
}

/* How well a name fits a group: whole, or as either part of OBJ's "object/group". */
static int fit(const char *group, const char *name)
{
    const char *slash = strchr(group, '/');
    if (!strcmp(group, name))
        return 3;
    if (slash && !strcmp(slash + 1, name))
        return 2;
    return slash && slash - group == (ptrdiff_t)strlen(name) && !strncmp(group, name, strlen(name));
}

static hx_status refuse_name(const draft *d, const char *name)
{
    hx_set_message("%s has no group \"%s\"; it has%s", d->in.name, name,
                   d->group_count ? "" : " none");
    for (int64_t g = 0; g < hx_min(d->group_count, SHOWN_GROUPS); g++)
        hx_set_message("%s%s \"%s\"", hx_error_message(), g ? "," : "", d->names[g]);
    return hx_fail(HX_ERROR_ARGUMENT, "%s%s", hx_error_message(),
                   d->group_count > SHOWN_GROUPS ? " and more" : "");
}

static hx_status label_groups(const draft *d, const mesh_recipe *recipe, int32_t *labels)
{
    for (int64_t g = 0; g < d->group_count; g++)
        labels[g] = MESH_NO_LABEL;
    for (int32_t label = 0; label < recipe->count; label++) {
        bool found = false;
        for (int64_t g = 0; g < d->group_count; g++) {
            const int quality = fit(d->names[g], recipe->names[label]);
            found = found || quality;
            if (quality > (labels[g] < 0 ? 0 : fit(d->names[g], recipe->names[labels[g]])))
                labels[g] = label;
        }
        if (!found)
            return refuse_name(d, recipe->names[label]);
    }
    if (d->has_permittivities && recipe->permittivities)
        return hx_fail(HX_ERROR_ARGUMENT, "%s gives its own dielectrics", d->in.name);
    return HX_OK;
}

/* Frees the draft. */
static hx_status finish(hx_status status, draft *d, const mesh_recipe *recipe, mesh *surface)
{
    int32_t *labels = NULL;
    *surface = (mesh){0};
    if (status == HX_OK)
        status = HX_NEW(labels, d->group_count);
    if (status == HX_OK)
        status = label_groups(d, recipe, labels);
    soup faces = {d->in.name,    d->vertices,    d->faces, d->vertex_count,
                  d->face_count, d->group_count, d->names, labels};
    if (status == HX_OK)
        status = soup_finish(&faces, recipe, surface);
    free(labels);
    draft_free(d);
    return status;
}

hx_status mesh_parse(const char *name, const void *bytes, size_t size, mesh_recipe recipe,
                     mesh *surface)
{
    draft d = {0};
    return finish(read_bytes(&d, name, bytes, size, read_any_format), &d, &recipe, surface);
}

hx_status mesh_read(const char *path, mesh_recipe recipe, mesh *surface)
{
    draft d = {0};
    return finish(draft_read_file(&d, path, read_any_format), &d, &recipe, surface);
}
