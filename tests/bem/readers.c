/* The mesh readers: one pyramid in every format and habit, and files that must be refused. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bem/shapes.h"
#include "support/fault.h"
#include "support/harness.h"

/* A base of 8 by 8 and a height of 3: its area is 64 + 4 * 20. */
enum { VERTICES = 5, SIDES = 4, TRIANGLES = 6, AREA = 144 };
static const double PLACES[VERTICES][3] = {{0, 0, 0}, {8, 0, 0}, {8, 8, 0}, {0, 8, 0}, {4, 4, 3}};
static const int FACES[TRIANGLES][3] = {{0, 1, 4}, {1, 2, 4}, {2, 3, 4},
                                        {3, 0, 4}, {0, 3, 2}, {0, 2, 1}};

#define POINTS "0 0 0\n8 0 0\n8 8 0\n0 8 0\n4 4 3\n"
#define POLYGONS "3 0 1 4\n3 1 2 4\n3 2 3 4\n3 3 0 4\n4 0 3 2 1\n"
#define OBJ_POINTS "v 0 0 0\nv 8 0 0\nv 8 8 0\nv 0 8 0\nv 4 4 3\n"
#define OBJ_SIDES "f 1 2 5\nf 2 3 5\nf 3 4 5\nf 4 1 5\n"
#define MSH2 "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n"
#define MSH2_NODES "$Nodes\n5\n1 0 0 0\n2 8 0 0\n3 8 8 0\n4 0 8 0\n50 4 4 3\n$EndNodes\n"
#define EIGHT "1 2 3 4 1 2 3 4 "
#define PLY_VERTICES "element vertex 5\nproperty float x\nproperty float y\nproperty float z\n"
#define PLY_FACES "element face 5\nproperty list uchar int vertex_indices\nend_header\n"

typedef struct {
    const char *name, *text, *expected;
} sample;

/* Each with the names of its conductors. */
static const sample TEXTS[] = {
    {"a.obj", OBJ_POINTS OBJ_SIDES "f 1 4 3 2", "-"},
    {"A.OBJ",
     "# pyramid\nmtllib a.mtl\nv 0 0 0 1\nv 8,0 0 0 .5 .5 .5\nv\t8 8 0 # far\nv 0 0.8D1 0\n"
     "v +4 4 3\nvt 0 0\nvn 0 0 1\no my roof\ns off\nf -5/1 -4/1 -1/1\nf 2//1 3//1 5//1\n\n"
     "f 3/1/1 4/1/1 \\\n 5/1/1\ng back\nf 4 1 5 5\nl 1 2\no floor\ng default\nf 1 4 3 2\n",
     "my roof,my roof/back,floor"},
    {"a.off", "OFF\n5 5 8\n" POINTS POLYGONS, "-"},
    {"a.off", "OFF5 6 0\n" POINTS "2 0 1\n" POLYGONS, "-"},
    {"a.off", "5 5\n" POINTS POLYGONS, "-"},
    {"a.txt",
     "# colored\nCOFF\n\n5 5 0\n0 0 0 1 1 1 1\n8 0 0 1 1 1 1\n8 8 0 1 1 1 1\n0 8 0 1 1 1 1\n"
     "4 4 3 1 1 1 1\n# faces\n3 0 1 4 255 0 0\n3 1 2 4\n3 2 3 4\n3 3 0 4\n4 0 3 2 1 7\n",
     "-"},
    {"a.off",
     "OFF 5\n5\n8 0 0 0 8 0\n0 8 8 0 0 8 0 4\n4 3 3 0 1 4 3 1 2\n4 3 2 3 4 3 3 0 4 4 0 3 2 1", "-"},
    {"a.off",
     "NOFF 5 5 0\n0 0 0\n0 0 1\n8 0 0\n0 0 1\n8 8 0\n0 0 1\n0 8 0\n0 0 1\n4 4 3\n0 0 1\n"
     "3\n0 1 4 255 0 0\n3 1\n2 4\n3 2 3 4 7\n3 3 0 4\n4 0 3 2 1\n",
     "-"},
    {"a.msh",
     MSH2 "$Nodes\n4\n1 0 0 0\n2 8 0 0\n3 8 8 0\n4 0 8 0\n$EndNodes\n"
          "$Elements\n2\n1 3 0 1 4 3 2\n2 99 0 " EIGHT EIGHT EIGHT EIGHT "\n$EndElements\n"
          "$Nodes\n1\n5 4 4 3\n$EndNodes\n$Elements\n6\n3 2 0 1 2 5\n4 2 0 2 3 5\n5 2 0 3 4 5\n"
          "6 100 0 1 1 1 1 " EIGHT EIGHT EIGHT EIGHT EIGHT
          "\n7 101 0 " EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT
          "\n8 56 0 4 1 5 1 1 1 " EIGHT EIGHT EIGHT "\n$EndElements\n",
     "-"},
    {"a.ply", "ply\nformat ascii 1.0\ncomment a\n" PLY_VERTICES PLY_FACES POINTS POLYGONS, "-"},
    {"a.msh",
     MSH2 "$PhysicalNames\n2\n1 7 \"rim\"\n2 7 \"the roof\"\n$EndPhysicalNames\n" MSH2_NODES
          "$Elements\n8\n1 15 2 0 1 1\n2 1 2 7 1 1 2\n3 2 2 7 1 1 2 50\n4 2 2 7 1 2 3 50\n"
          "5 9 3 7 1 0 3 4 50 1 1 1\n6 2 0 4 1 50\n7 3 2 9 2 1 4 3 2\n8 4 2 3 1 1 2 3 50\n"
          "$EndElements\n$NodeData\n1\n\"t\"\n$EndNodeData\n",
     "the roof,group 9"},
    {"a.msh",
     "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n$PhysicalNames\n1\n2 3 \"roof\"\n$EndPhysicalNames\n"
     "$Entities\n1 0 2 0\n1 4 4 3 0\n1 0 0 0 8 8 3 1 3 0\n2 0 0 0 8 8 0 0 2 1 -2\n$EndEntities\n"
     "$Nodes\n2 5 1 9\n0 1 0 1\n9\n4 4 3\n2 2 1 4\n1\n2\n3\n4\n0 0 0 0 0\n8 0 0 1 0\n8 8 0 1 1\n"
     "0 8 0 0 1\n$EndNodes\n$Elements\n3 6 1 6\n0 1 15 1\n1 9\n2 1 2 4\n2 1 2 9\n3 2 3 9\n"
     "4 3 4 9\n5 4 1 9\n2 2 3 1\n6 1 4 3 2\n$EndElements\n",
     "roof"}};

static const sample REFUSALS[] = {
    {"a.txt", "hello", "a.txt is not a mesh of a known format"},
    {"a.obj", "\xff\xfev", "UTF-16"},
    {"a.obj", OBJ_POINTS, "holds no triangles"},
    {"a.obj", OBJ_POINTS "f 1 2 2\n", "no triangle has an area"},
    {"a.obj", OBJ_POINTS "f 1 2 6\n", "a.obj, line 6: a face uses vertex 6"},
    {"a.obj", OBJ_POINTS "f 0 1 2\n", "line 6: a face uses vertex 0"},
    {"a.obj", OBJ_POINTS "f -6 1 2\n", "line 6: a face uses vertex -6"},
    {"a.obj", OBJ_POINTS "f 1 2\n", "line 6: a face has 2 corners"},
    {"a.obj", OBJ_POINTS "f 1 2 4 3\n", "line 6: a polygon crosses itself"},
    {"a.obj", "v 0 0 0\r\nv 1 2\r\nv 1 1 1\r\n", "line 2: expected a number, but the line ends"},
    {"a.obj", "v 0 0 1mm\n", "line 1: expected a number, found \"1mm\""},
    {"a.obj", "v 0 nan 0\n", "line 1: the vertex (0, nan, 0) is not a finite point"},
    {"a.obj", "v 0 0 0\nv 1e-20 0 0\nv 0 1e-20 0\nf 1 2 3\n", "smaller than 1e-15"},
    {"a.off", "OFF\n2000000000 1 0\n" POINTS, "claims 2000000000 vertices"},
    {"a.off", "OFF\n5 4 0\n" POINTS POLYGONS, "line 12: expected the end of the file"},
    {"a.ply", "ply\nformat ascii 1.0\n" PLY_VERTICES PLY_FACES POINTS POLYGONS "3 0 1 2\n",
     "holds more than its header claims"},
    {"a.ply", "ply\nformat ascii 1.0\n" PLY_VERTICES PLY_FACES "0 0 0 0\n",
     "line 10: expected the"},
    {"a.ply", "ply\nformat ascii 1.0\nelement vertex 99999999999\n", "claims 99999999999"},
    {"a.stl", "solid a\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\n", "but the file ends"},
    {"a.msh", "$MeshFormat\n4 0 8\n$EndMeshFormat\n", "version 4 is not read"},
    {"a.msh", MSH2 "$Nodes\n900000000\n1 0 0 0\n", "claims 900000000 nodes"},
    {"a.msh", MSH2 "$Nodes\n2\n1 0 0 0\n1 1 1 1\n$EndNodes\n", "node 1 is given twice"},
    {"a.msh", MSH2 MSH2_NODES "$Elements\n1\n1 2 0 1 2 5\n$EndElements\n", "uses node 5"},
    {"a.msh", MSH2 MSH2_NODES "$Elements\n1\n1 4 0 1 2 3 50\n$EndElements\n", "only volume"}};

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

typedef struct {
    const char *name;
    bool big_endian;
    size_t size;
    char bytes[4096];
} buffer;

static void put_text(buffer *b, const char *text)
{
    memcpy(b->bytes + b->size, text, strlen(text));
    b->size += strlen(text);
}

static void put_integers(buffer *b, int bytes, int count, const int64_t *values)
{
    for (int i = 0; i < count * bytes; i++)
        b->bytes[b->size++] = (char)((uint64_t)values[i / bytes] >>
                                     8 * (b->big_endian ? bytes - 1 - i % bytes : i % bytes));
}

#define PUT(b, bytes, ...)                                                                         \
    put_integers(b, bytes, LENGTH(((int64_t[]){__VA_ARGS__})), (int64_t[]){__VA_ARGS__})

static void put_place(buffer *b, int bytes, int vertex)
{
    for (int axis = 0; axis < 3; axis++) {
        const union {
            float value;
            uint32_t bits;
        } single = {(float)PLACES[vertex][axis]};
        PUT(b, bytes, bytes == 4 ? single.bits : (int64_t)vector_bits(PLACES[vertex][axis]));
    }
}

static void make_binary_stl(buffer *b)
{
    *b = (buffer){.name = "a.STL", .size = 80, .bytes = "solid, in spite of which it is binary"};
    PUT(b, 4, TRIANGLES);
    for (int f = 0; f < TRIANGLES; f++) {
        PUT(b, 4, -1, -1, -1);
        for (int c = 0; c < 3; c++)
            put_place(b, 4, FACES[f][c]);
        PUT(b, 2, 0);
    }
}

/* Each copy of a vertex is rounded differently. */
static void make_text_stl(buffer *b)
{
    b->name = "a.stl";
    put_text(b, "SOLID by a CAD program\n");
    for (int f = 0; f < TRIANGLES; f++) {
        put_text(b, " facet normal -1.#IND nan 0\n  outer loop\n");
        for (int c = 0; c < 3; c++) {
            const double *p = PLACES[FACES[f][c]];
            b->size +=
                sprintf(b->bytes + b->size, "   vertex %.9e %g %g\n", p[0] + 1e-8 * f, p[1], p[2]);
        }
        put_text(b, "  endloop\n endfacet\n");
    }
    put_text(b, "endsolid");
}

static void make_binary_ply(buffer *b)
{
    b->name = "a.ply";
    put_text(b, b->big_endian ? "ply\nformat binary_big_endian 1.0\n"
                              : "ply\r\nformat binary_little_endian 1.0\r\n");
    put_text(b, "element vertex 5\nproperty short id\nproperty double x\nproperty double y\n"
                "property float64 z\nelement edge 1\nproperty list int uchar ends\n"
                "element face 6\nproperty list uint8 uint32 vertex_index\nproperty uchar red\n"
                "end_header\n");
    for (int v = 0; v < VERTICES; v++) {
        PUT(b, 2, '\n');
        put_place(b, 8, v);
    }
    PUT(b, 4, 4, 0);
    for (int f = 0; f < TRIANGLES; f++) {
        PUT(b, 1, 3);
        PUT(b, 4, FACES[f][0], FACES[f][1], FACES[f][2]);
        PUT(b, 1, 255);
    }
}

static void make_binary_msh2(buffer *b)
{
    b->name = "a.msh";
    put_text(b, "$MeshFormat\n2.2 1 8\n");
    PUT(b, 4, 1);
    put_text(b, "\n$EndMeshFormat\n$Nodes\n5\n");
    for (int v = 0; v < VERTICES; v++) {
        PUT(b, 4, v + 10);
        put_place(b, 8, v);
    }
    put_text(b, "\n$EndNodes\n$Elements\n6\n");
    PUT(b, 4, 1, 1, 0, 1, 10, 11, 3, 1, 2, 2, 0, 1, 10, 13, 12, 11, 2, SIDES, 2);
    for (int f = 0; f < SIDES; f++)
        PUT(b, 4, f + 3, 0, 1, FACES[f][0] + 10, FACES[f][1] + 10, FACES[f][2] + 10);
    put_text(b, "\n$EndElements");
}

static void make_binary_msh4(buffer *b)
{
    b->name = "a.msh";
    put_text(b, "$MeshFormat\n4.1 1 8\n");
    PUT(b, 4, 1);
    put_text(b, "\n$EndMeshFormat\n$Nodes\n");
    PUT(b, 8, 1, VERTICES, 1, VERTICES);
    PUT(b, 4, 2, 1, 0);
    PUT(b, 8, VERTICES, 1, 2, 3, 4, 5);
    for (int v = 0; v < VERTICES; v++)
        put_place(b, 8, v);
    put_text(b, "\n$EndNodes\n$Elements\n");
    PUT(b, 8, 1, TRIANGLES, 1, TRIANGLES);
    PUT(b, 4, 2, 1, 2);
    PUT(b, 8, TRIANGLES);
    for (int f = 0; f < TRIANGLES; f++)
        PUT(b, 8, f + 1, FACES[f][0] + 1, FACES[f][1] + 1, FACES[f][2] + 1);
    put_text(b, "\n$EndElements");
}

static void (*const MAKERS[])(buffer *) = {make_binary_stl, make_text_stl, make_binary_ply,
                                           make_binary_msh2, make_binary_msh4};

static void assert_pyramid(const buffer *b, const char *conductors)
{
    mesh m;
    ASSERT_OK(mesh_parse(b->name, b->bytes, b->size, (mesh_recipe){.division = MESH_BY_BODY}, &m));
    ck_assert_int_eq(m.count, TRIANGLES);
    ck_assert_int_eq(m.piece_count, 1);
    ck_assert(m.pieces[0].closed && !m.turned && !m.repeated);
    ck_assert_double_eq_tol(m.pieces[0].area, AREA, 1e-5);
    mesh_free(&m);
    ASSERT_OK(mesh_parse(b->name, b->bytes, b->size, (mesh_recipe){.division = MESH_BY_GROUP}, &m));
    buffer names = {0};
    for (int p = 0; p < m.piece_count; p++) {
        put_text(&names, p ? "," : "");
        put_text(&names, m.pieces[p].name ? m.pieces[p].name : "-");
    }
    ck_assert_str_eq(names.bytes, conductors);
    ck_assert((m.touching[0] != m.touching[1]) == (m.piece_count > 1));
    mesh_free(&m);
}

START_TEST(text_is_read_with_any_line_ending)
{
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    for (int e = 0; e < LENGTH(endings); e++) {
        buffer b = {.name = TEXTS[_i].name};
        put_text(&b, e == 1 ? "\xef\xbb\xbf" : "");
        for (const char *c = TEXTS[_i].text; *c; c++)
            put_text(&b, *c == '\n' ? endings[e] : (char[]){*c, '\0'});
        assert_pyramid(&b, TEXTS[_i].expected);
    }
}

START_TEST(a_whole_file_is_read_and_no_part_of_it)
{
    buffer b = {.big_endian = _i % 2};
    MAKERS[_i / 2](&b);
    assert_pyramid(&b, "-");
    for (size_t size = 0; size + strlen("solid") < b.size; size++) {
        mesh m;
        ASSERT_FAILS(
            mesh_parse(b.name, b.bytes, size, (mesh_recipe){.division = MESH_BY_GROUP}, &m),
            HX_ERROR_ARGUMENT, b.name);
        mesh_free(&m);
    }
}

START_TEST(a_bad_file_is_refused_with_its_cause)
{
    const sample *s = &REFUSALS[_i];
    mesh m;
    ASSERT_FAILS(
        mesh_parse(s->name, s->text, strlen(s->text), (mesh_recipe){.division = MESH_BY_GROUP}, &m),
        HX_ERROR_ARGUMENT, s->expected);
    mesh_free(&m);
}

START_TEST(a_binary_stl_must_hold_what_it_claims)
{
    buffer b;
    mesh m;
    make_binary_stl(&b);
    b.bytes[80] = TRIANGLES - 1;
    ASSERT_FAILS(mesh_parse(b.name, b.bytes, b.size, (mesh_recipe){.division = MESH_AS_ONE}, &m),
                 HX_ERROR_ARGUMENT, "long enough for 6");
    b.bytes[83] = 0x7f;
    ASSERT_FAILS(mesh_parse(b.name, b.bytes, b.size, (mesh_recipe){.division = MESH_AS_ONE}, &m),
                 HX_ERROR_ARGUMENT, "but only 300 bytes follow");
}

static hx_status read_and_refine(void *data)
{
    const sample *s = &TEXTS[LENGTH(TEXTS) - 1];
    mesh m;
    hx_status status = mesh_parse(s->name, s->text, strlen(s->text),
                                  (mesh_recipe){.division = *(mesh_division *)data}, &m);
    status = status == HX_OK ? mesh_refine(&m, 1) : status;
    status = status == HX_OK ? mesh_limit_edges(&m, 1) : status;
    mesh_free(&m);
    return status;
}

START_TEST(any_allocation_may_fail)
{
    ck_assert_int_gt(fault_sweep(0, 1, read_and_refine, &(mesh_division){_i}), 10);
}

int main(void)
{
    TCase *tests = tcase_create("readers");
    tcase_add_loop_test(tests, text_is_read_with_any_line_ending, 0, LENGTH(TEXTS));
    tcase_add_loop_test(tests, a_whole_file_is_read_and_no_part_of_it, 0, 2 * LENGTH(MAKERS));
    tcase_add_loop_test(tests, a_bad_file_is_refused_with_its_cause, 0, LENGTH(REFUSALS));
    tcase_add_test(tests, a_binary_stl_must_hold_what_it_claims);
    tcase_add_loop_test(tests, any_allocation_may_fail, MESH_BY_GROUP, MESH_BY_BODY + 1);
    return test_run("bem", tests);
}
