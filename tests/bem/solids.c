/* Solids that cross, abut or share faces, against the cells of a grid that they fill. */
#include "base/hash.h"
#include "bem/shapes.h"
#include "support/fault.h"
#include "support/harness.h"

enum { GRID = 7 };
static const vec3 ORIGIN = {0, 0, 0};
static const vec3 UNIT = {1, 1, 1};

/* Every box holds the same cell or borders it, and so they enclose no void. Returns the area. */
static int make_boxes(mesh *m, uint64_t seed, int *volume)
{
    bool filled[GRID * GRID * GRID] = {false};
    for (uint64_t box = 0; box < 2 + seed % 4; box++) {
        int low[3];
        int high[3];
        for (int axis = 0; axis < 3; axis++) {
            const uint64_t draw = hx_hash(100 * seed + 3 * box + axis);
            low[axis] = 1 + (int)(draw % 3);
            high[axis] = 4 + (int)(draw / 3 % 3);
        }
        low[2] = box == 1 ? 4 : low[2];
        high[2] = box == 0 ? 4 : high[2] + (high[2] == low[2]);
        shape_box(m, (vec3){low[0], low[1], low[2]},
                  (vec3){high[0] - low[0], high[1] - low[1], high[2] - low[2]},
                  1 + (int)(hx_hash(seed + box) % 3));
        for (int i = 0; i < GRID * GRID * GRID; i++) {
            const int at[] = {i % GRID, i / GRID % GRID, i / GRID / GRID};
            int within = 0;
            for (int axis = 0; axis < 3; axis++)
                within += at[axis] >= low[axis] && at[axis] < high[axis];
            filled[i] = filled[i] || within == 3;
        }
    }
    int area = 0;
    *volume = 0;
    for (int i = 0; i < GRID * GRID * GRID; i++) {
        *volume += filled[i];
        for (int step = 1; filled[i] && step < GRID * GRID * GRID; step *= GRID)
            area += !filled[i - step] + !filled[i + step];
    }
    return area;
}

/* By two reflections. */
static void rotate(mesh *m, uint64_t seed)
{
    for (uint64_t k = 6 * seed; k < 6 * seed + 6; k += 3) {
        const vec3 n = {hx_noise(k), hx_noise(k + 1), hx_noise(k + 2)};
        for (int64_t i = 0; i < 3 * m->count; i++) {
            double *corner = m->triangles[i / 3].corners[i % 3];
            const vec3 p = vec3_load(corner);
            vec3_store(vec3_step(p, -2 * vec3_dot(p, n) / vec3_dot(n, n), n), corner);
        }
    }
}

START_TEST(boxes_become_their_union)
{
    static const int digits[] = {17, 17, 7, 6, -6};
    mesh m = {0};
    int volume = 0;
    const int area = make_boxes(&m, _i, &volume);
    if (_i % 5)
        rotate(&m, _i);
    const bool by_body = _i % 3;
    ASSERT_OK(shape_reread(&m, digits[_i % 5], by_body ? MESH_BY_BODY : MESH_BY_PART));
    ck_assert(m.piece_count == 1 && m.pieces[0].closed == by_body && m.hidden + m.repeated > 0);
    ASSERT_OK(mesh_refine(&m, _i % 2));
    double sums[2] = {0};
    for (int64_t i = 0; i < m.count; i++) {
        const hx_triangle *t = &m.triangles[i];
        const facet given = facet_of(&m.given[m.source[i]]);
        ck_assert_double_lt(facet_distance(&given, triangle_centroid(t)), 1e-9);
        sums[0] += hx_triangle_area(t);
        sums[1] += vec3_dot(triangle_span(t), triangle_corner(t, 0)) / 6;
    }
    ck_assert_double_eq_tol(sums[0], area, 1e-4 * area);
    if (by_body)
        ck_assert_double_eq_tol(sums[1], volume, 1e-4 * volume);
    mesh_free(&m);
}

/* Each loses a cap of a quarter of its area. */
START_TEST(spheres_that_cross_lose_their_caps)
{
    mesh m = {0};
    shape_sphere(&m, ORIGIN, 1, 12);
    shape_sphere(&m, (vec3){0.6, 0.48, 0.64}, 1, 11);
    double whole = 0;
    for (int64_t i = 0; i < m.count; i++)
        whole += hx_triangle_area(&m.triangles[i]);
    ASSERT_OK(shape_reread(&m, 17, MESH_BY_BODY));
    ck_assert(m.piece_count == 1 && m.pieces[0].closed);
    ck_assert_double_eq_tol(m.pieces[0].area, 0.75 * whole, 0.02);
    mesh_free(&m);
}

/* A post on the floor of a box matters only if another conductor is in there with it. */
START_TEST(an_enclosure_keeps_what_a_field_reaches)
{
    static const struct {
        mesh_division division;
        double area;
    } cases[] = {{MESH_BY_PART, 605}, {MESH_AS_ONE, 600}, {MESH_BY_BODY, 600}};
    mesh m = {0};
    shape_box(&m, ORIGIN, vec3_scale(10, UNIT), 1);
    shape_box(&m, (vec3){4, 3, 0}, UNIT, 1);
    shape_box(&m, (vec3){4, 3, 2}, UNIT, 1);
    ASSERT_OK(shape_reread(&m, 17, cases[_i].division));
    ck_assert_int_eq(m.piece_count, _i ? 1 : 2);
    ck_assert_double_eq_tol(m.pieces[0].area, cases[_i].area, 1e-9);
    mesh_free(&m);
}

/* A sheet through a box, one that overlaps that, and a box that meets the first at a corner. */
static hx_status unite_and_imprint(void *data)
{
    mesh m = {0};
    shape_box(&m, ORIGIN, UNIT, 1);
    shape_plate(&m, (vec3){-1, -1, 0.5}, (vec3){3, 0, 0}, (vec3){0, 3, 0}, 1, 1);
    shape_plate(&m, (vec3){1.5, 0, 0.5}, (vec3){1, 0, 0}, (vec3){0, 1, 0}, 1, 1);
    shape_box(&m, UNIT, UNIT, 1);
    shape_plate(&m, (vec3){0.1, 0.3, -1e-3}, (vec3){0.5, 0, 0}, (vec3){0, 0.5, 0}, 1, 1);
    hx_status status = shape_reread(&m, 17, MESH_BY_PART);
    status = status == HX_OK ? mesh_imprint(&m) : status;
    if (status == HX_OK)
        *(double *)data = m.piece_count == 2 ? m.pieces[0].area : 0;
    mesh_free(&m);
    return status;
}

START_TEST(sheets_join_solids_and_any_allocation_may_fail)
{
    double area = 0;
    ck_assert_int_gt(fault_sweep(0, 1, unite_and_imprint, &area), 30);
    ck_assert_double_eq_tol(area, 6 + 8 + 0.5 + 6, 1e-9);
}

int main(void)
{
    TCase *tests = tcase_create("solids");
    tcase_add_loop_test(tests, boxes_become_their_union, 0, 60);
    tcase_add_test(tests, spheres_that_cross_lose_their_caps);
    tcase_add_loop_test(tests, an_enclosure_keeps_what_a_field_reaches, 0, 3);
    tcase_add_test(tests, sheets_join_solids_and_any_allocation_may_fail);
    return test_run("bem", tests);
}
