/* Welding, dropping, dividing, orienting and refining. */
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "bem/shapes.h"
#include "support/harness.h"

static const vec3 ORIGIN = {0, 0, 0};
static const vec3 X = {1, 0, 0};
static const vec3 Y = {0, 1, 0};
static const vec3 Z = {0, 0, 1};

static void reread(mesh *m, mesh_division division)
{
    ASSERT_OK(shape_reread(m, 17, division));
}

static double volume_of(const mesh *m)
{
    double sum = 0;
    for (const hx_triangle *t = m->triangles; t < m->triangles + m->count; t++)
        sum += vec3_dot(triangle_span(t), triangle_corner(t, 0)) / 6;
    return sum;
}

START_TEST(repeated_and_flat_triangles_are_counted)
{
    mesh m = {0};
    shape_triangle(&m, ORIGIN, X, Y);
    shape_triangle(&m, X, Y, ORIGIN);
    shape_triangle(&m, Y, X, (vec3){1e-12, 0, 0});
    shape_triangle(&m, X, X, Z);
    shape_triangle(&m, Z, vec3_scale(2, Z), vec3_scale(3, Z));
    reread(&m, _i);
    ck_assert(m.count == 1 && m.repeated == 2 && m.flat == 2 && m.piece_count == 1);
    mesh_free(&m);
}

START_TEST(close_plates_and_small_bodies_stay_apart)
{
    mesh m = {0};
    shape_plate(&m, ORIGIN, X, Y, 4, 1);
    shape_plate(&m, vec3_scale(1e-6, Z), X, Y, 4, 1);
    shape_sphere(&m, (vec3){0.4, 0.4, 0.4}, 1e-8, 4);
    reread(&m, MESH_BY_PART);
    ck_assert(m.piece_count == 3 && m.count == 2 * 32 + 192);
    reread(&m, MESH_AS_ONE);
    ck_assert_int_eq(m.piece_count, 1);
    mesh_free(&m);
}

static void round_to_single(mesh *m)
{
    for (int64_t i = 0; i < 9 * m->count; i++) {
        double *value = &m->triangles[i / 9].corners[i / 3 % 3][i % 3];
        *value = (float)*value;
    }
}

/* A film of 10 nm on a wafer of 200 mm, and a slit as narrow. The vertices match across both. */
START_TEST(a_gap_that_the_file_resolves_stays_open)
{
    static const int digits[] = {17, 6, -7, 9};
    mesh m = {0};
    shape_plate(&m, ORIGIN, X, Y, 7, 1);
    shape_plate(&m, X, vec3_scale(200, X), Y, 1, 1);
    shape_plate(&m, vec3_scale(1e-5, Z), X, Y, 7, 1);
    shape_plate(&m, vec3_scale(-1e-5, X), vec3_scale(-1, X), Y, 7, 1);
    if (digits[_i] == 9)
        round_to_single(&m);
    ASSERT_OK(shape_reread(&m, digits[_i], MESH_BY_PART));
    ck_assert(m.piece_count == 3 && m.count == 3 * 98 + 2 && !m.repeated);
    mesh_free(&m);
}

START_TEST(an_exporters_ragged_cracks_are_closed)
{
    mesh m = {0};
    shape_cube(&m, 3, 1);
    for (int64_t i = 0; i < 9 * m.count; i++)
        m.triangles[i / 9].corners[i / 3 % 3][i % 3] += 1e-8 * hx_noise(i);
    reread(&m, MESH_BY_BODY);
    ck_assert(m.piece_count == 1 && m.pieces[0].closed && m.count == 108);
    mesh_free(&m);
}

START_TEST(bodies_are_turned_outward)
{
    mesh m = {0};
    shape_cube(&m, 3, 1);
    shape_sphere(&m, (vec3){5, 0, 0}, 1, 3);
    const double volume = volume_of(&m);
    int64_t turned = 0;
    for (int64_t i = 0; i < m.count; i++) {
        const hx_triangle t = m.triangles[i];
        if (i < m.count / 2 && hx_noise(i) < 0)
            continue;
        vec3_store(triangle_corner(&t, 0), m.triangles[i].corners[1]);
        vec3_store(triangle_corner(&t, 1), m.triangles[i].corners[0]);
        turned++;
    }
    reread(&m, MESH_BY_BODY);
    ck_assert(m.piece_count == 2 && m.pieces[0].closed && m.pieces[1].closed);
    ck_assert_int_eq(m.turned, turned);
    ck_assert_double_eq_tol(volume_of(&m), volume, 1e-12);
    mesh_free(&m);
}

START_TEST(a_fin_is_a_sheet_and_a_hole_opens_a_body)
{
    mesh m = {0};
    shape_triangle(&m, (vec3){1, 1, 1}, (vec3){1, 1, -1}, (vec3){2, 2, 0});
    shape_cube(&m, 1, 1);
    reread(&m, MESH_BY_BODY);
    ck_assert(m.piece_count == 2 && !m.pieces[0].closed && m.pieces[1].closed);
    m.count--;
    reread(&m, MESH_BY_BODY);
    ck_assert(m.piece_count == 1 && !m.pieces[0].closed);
    mesh_free(&m);
}

/* A comb with straight corners, from each start, and again from behind. */
START_TEST(a_concave_polygon_keeps_its_area)
{
    enum { CORNERS = 11 };
    char text[512] = "v 0 0 0\nv 2 0 0\nv 5 0 0\nv 5 0 3\nv 4 0 3\nv 4 0 1\nv 2 0 1\nv 1 0 1\n"
                     "v 1 0 3\nv 0 0 3\nv 0 0 1";
    for (int c = 0; c < 2 * CORNERS; c++)
        (void)sprintf(text + strlen(text), c % CORNERS ? " %d" : "\nf %d",
                      1 + (c < CORNERS ? _i + c : 2 * CORNERS - c) % CORNERS);
    mesh m;
    ASSERT_OK(mesh_parse("a.obj", text, strlen(text), (mesh_recipe){.division = MESH_BY_PART}, &m));
    ck_assert(m.count == CORNERS - 2 && m.repeated == CORNERS - 2);
    ck_assert_double_eq_tol(m.pieces[0].area, 9, 1e-14);
    for (int64_t i = 0; i < m.count; i++)
        ck_assert_double_lt(triangle_span(&m.triangles[i]).y, 0);
    mesh_free(&m);
}

START_TEST(refinement_keeps_the_surface_closed)
{
    mesh m = {0};
    shape_cube(&m, 3, 4);
    shape_sphere(&m, (vec3){5, 0, 0}, 1, 1);
    reread(&m, MESH_BY_BODY);
    const double volume = volume_of(&m);
    ASSERT_OK(mesh_refine(&m, 2));
    ck_assert_int_eq(m.count, 16 * (108 + 12));
    ASSERT_OK(mesh_limit_edges(&m, 0.2));
    for (int64_t i = 0; i < m.count; i++) {
        const facet f = facet_of(&m.triangles[i]);
        ck_assert(fmax(f.length[0], fmax(f.length[1], f.length[2])) <= 0.2);
        ck_assert(m.piece[i] == (f.corner[0].x > 2));
    }
    reread(&m, MESH_BY_BODY);
    ck_assert(m.piece_count == 2 && m.pieces[0].closed && m.pieces[1].closed && !m.turned);
    ck_assert_double_eq_tol(volume_of(&m), volume, 1e-10);
    ASSERT_FAILS(mesh_refine(&m, INT64_MAX), HX_ERROR_ARGUMENT, "limit of 20000000");
    ASSERT_FAILS(mesh_limit_edges(&m, 1e-300), HX_ERROR_ARGUMENT, "limit of 20000000");
    mesh_free(&m);
}

int main(void)
{
    TCase *tests = tcase_create("cleaning");
    tcase_add_loop_test(tests, repeated_and_flat_triangles_are_counted, 0, MESH_BY_BODY + 1);
    tcase_add_test(tests, close_plates_and_small_bodies_stay_apart);
    tcase_add_loop_test(tests, a_gap_that_the_file_resolves_stays_open, 0, 4);
    tcase_add_test(tests, an_exporters_ragged_cracks_are_closed);
    tcase_add_test(tests, bodies_are_turned_outward);
    tcase_add_test(tests, a_fin_is_a_sheet_and_a_hole_opens_a_body);
    tcase_add_loop_test(tests, a_concave_polygon_keeps_its_area, 0, 11);
    tcase_add_test(tests, refinement_keeps_the_surface_closed);
    return test_run("bem", tests);
}
