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
    } formats[] = {{".msh", draft_read_gmsh},
                   {".stl", draft_read_stl},
                   {".obj", draft_read_obj},
                   {".ply", draft_read_ply},
                   {".off", draft_read_off}};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < sizeof formats / sizeof *formats; i++)
        if (!strcasecmp(ending, formats[i].ending))
            return formats[i].read;
    return NULL;
}

static hx_status read_draft(draft *d)
{
    scanner *in = &d->in;
    if (starts_with(in, "\xff\xfe") || starts_with(in, "\xfe\xff"))
        return hx_fail(HX_ERROR_ARGUMENT, "%s is UTF-16 text: save it as UTF-8", in->name);
    if (starts_with(in, "\x1f\x8b\x08") || starts_with(in, "PK\x03\x04"))
        return hx_fail(HX_ERROR_ARGUMENT, "%s is compressed: unpack it first", in->name);
    if (starts_with(in, "\xef\xbb\xbf"))
        in->at += 3;
    format_reader read = reader_by_content(in);
    read = read ? read : reader_by_name(in->name);
    if (!read)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s is not a mesh of a known format: .msh (Gmsh), .stl, .obj, .ply or .off",
                       in->name);
    read(d);
    return in->status;
}

hx_status mesh_parse(const char *name, const void *bytes, size_t size, mesh_division division,
                     mesh *surface)
{
    *surface = (mesh){0};
    draft d = {
        .in = {.name = name, .start = bytes, .at = bytes, .end = (const char *)bytes + size}};
    hx_status status = read_draft(&d);
    if (status == HX_OK)
        status = draft_finish(&d, division, surface);
    draft_free(&d);
    return status;
}

static hx_status parse_file(const char *path, int file, mesh_division division, mesh *surface)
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
    const hx_status status = mesh_parse(path, bytes, size, division, surface);
    munmap(bytes, size);
    return status;
}

hx_status mesh_read(const char *path, mesh_division division, mesh *surface)
{
    *surface = (mesh){0};
    const int file = open(path, O_RDONLY | O_NONBLOCK); /* a pipe would wait for its writer */
    if (file < 0)
        return hx_fail(HX_ERROR_ARGUMENT, "cannot open %s: %s", path, strerror(errno));
    const hx_status status = parse_file(path, file, division, surface);
    close(file);
    return status;
}

void mesh_free(mesh *surface)
{
    for (int32_t p = 0; p < surface->piece_count; p++)
        free(surface->pieces[p].name);
    free(surface->pieces);
    free(surface->piece);
    free(surface->source);
    free(surface->given);
    free(surface->triangles);
    *surface = (mesh){0};
}
