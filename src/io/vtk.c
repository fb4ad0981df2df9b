#include "io/vtk.h"

#include <inttypes.h>

#include "io/quote.h"

enum { VTK_TRIANGLE = 5, LEGACY_NAME_LENGTH = 250 };

/* Each triangle has three points of its own. */
static void put_points(FILE *file, const mesh *surface)
{
    for (int64_t i = 0; i < 3 * surface->count; i++) {
        const double *point = surface->triangles[i / 3].corners[i % 3];
        (void)fprintf(file, "%.17g %.17g %.17g\n", point[0], point[1], point[2]);
    }
}

static void put_sequence(FILE *file, int64_t count, int64_t first, int64_t step)
{
    for (int64_t i = 0; i < count; i++)
        (void)fprintf(file, "%" PRId64 "\n", first + i * step);
}

/* The array after the last column is that of the pieces. */
static void put_values(FILE *file, const vtk_scene *scene, int64_t column)
{
    const mesh *surface = scene->surface;
    for (int64_t i = 0; i < surface->count; i++)
        (void)fprintf(file, "%.17g\n",
                      column < scene->count        ? scene->values[i + column * surface->count]
                      : mesh_insulates(surface, i) ? 0
                                                   : surface->piece[i] + 1);
}

static const char *name_of(const vtk_scene *scene, int64_t column)
{
    return column < scene->count ? scene->names[column] : scene->piece_title;
}

static void put_xml_sequence(FILE *file, const char *name, int64_t count, int first, int step)
{
    (void)fprintf(file, "<DataArray type=\"Int64\" Name=\"%s\" format=\"ascii\">\n", name);
    put_sequence(file, count, first, step);
    (void)fputs("</DataArray>\n", file);
}

void vtk_write_xml(FILE *file, const vtk_scene *scene)
{
    const int64_t count = scene->surface->count;
    (void)fprintf(file,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<VTKFile type=\"UnstructuredGrid\" version=\"0.1\">\n<UnstructuredGrid>\n"
                  "<Piece NumberOfPoints=\"%" PRId64 "\" NumberOfCells=\"%" PRId64 "\">\n<Points>\n"
                  "<DataArray type=\"Float64\" NumberOfComponents=\"3\" format=\"ascii\">\n",
                  3 * count, count);
    put_points(file, scene->surface);
    (void)fputs("</DataArray>\n</Points>\n<Cells>\n", file);
    put_xml_sequence(file, "connectivity", 3 * count, 0, 1);
    put_xml_sequence(file, "offsets", count, 3, 3);
    put_xml_sequence(file, "types", count, VTK_TRIANGLE, 0);
    (void)fputs("</Cells>\n<CellData Scalars=\"", file);
    quote_xml(file, name_of(scene, 0));
    (void)fputs("\">\n", file);
    for (int64_t column = 0; column <= scene->count; column++) {
        (void)fputs("<DataArray type=\"Float64\" format=\"ascii\" Name=\"", file);
        quote_xml(file, name_of(scene, column));
        (void)fputs("\">\n", file);
        put_values(file, scene, column);
        (void)fputs("</DataArray>\n", file);
    }
    (void)fputs("</CellData>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>\n", file);
}

/* One word, with other bytes as %XX. Readers take no more than 255 characters. */
static void put_legacy_name(FILE *file, const char *name)
{
    const unsigned char *c = (const unsigned char *)name;
    for (int length = 0; *c && length < LEGACY_NAME_LENGTH; c++) {
        const bool plain = *c > ' ' && *c <= '~' && *c != '%' && *c != '"';
        (void)fprintf(file, plain ? "%c" : "%%%02X", *c);
        length += plain ? 1 : 3;
    }
}

void vtk_write_legacy(FILE *file, const vtk_scene *scene)
{
    const int64_t count = scene->surface->count;
    (void)fprintf(file,
                  "# vtk DataFile Version 3.0\nHierax\nASCII\nDATASET UNSTRUCTURED_GRID\n"
                  "POINTS %" PRId64 " double\n",
                  3 * count);
    put_points(file, scene->surface);
    (void)fprintf(file, "CELLS %" PRId64 " %" PRId64 "\n", count, 4 * count);
    for (int64_t i = 0; i < 3 * count; i += 3)
        (void)fprintf(file, "3 %" PRId64 " %" PRId64 " %" PRId64 "\n", i, i + 1, i + 2);
    (void)fprintf(file, "CELL_TYPES %" PRId64 "\n", count);
    put_sequence(file, count, VTK_TRIANGLE, 0);
    (void)fprintf(file, "CELL_DATA %" PRId64 "\nFIELD values %" PRId64 "\n", count,
                  scene->count + 1);
    for (int64_t column = 0; column <= scene->count; column++) {
        put_legacy_name(file, name_of(scene, column));
        (void)fprintf(file, " 1 %" PRId64 " double\n", count);
        put_values(file, scene, column);
    }
}
