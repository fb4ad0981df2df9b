/* The integrals over triangles, against closed forms and brute force. */
#include <stdlib.h>

#include "base/hash.h"
#include "bem/shapes.h"
#include "kernel/galerkin.h"
#include "mesh/cut.h"
#include "support/harness.h"

enum { DRAWS = 25, MAX_DEPTH = 9 };

typedef double complex (*integrand)(const void *data, vec3 point);

static double complex mean_by_rule(integrand f, const void *data, const hx_triangle *t)
{
    double complex sum = 0;
    for (int i = 0; i < FACET_POINTS; i++)
        sum += facet_degree8.weight[i] *
               f(data, triangle_point(t, facet_degree8.u[i], facet_degree8.v[i]));
    return sum;
}

static double complex mean_by_quartering(integrand f, const void *data, const hx_triangle *t,
                                         double tolerance, int depth)
{
    hx_triangle parts[4] = {*t, *t, *t, *t};
    for (int e = 0; e < 3; e++) {
        const int next = (e + 1) % 3;
        for (int a = 0; a < 3; a++)
            parts[e].corners[next][a] = parts[next].corners[e][a] = parts[3].corners[e][a] =
                (t->corners[e][a] + t->corners[next][a]) / 2;
    }
    double complex sum = 0;
    for (int i = 0; i < 4; i++)
        sum += mean_by_rule(f, data, &parts[i]) / 4;
    if (depth == MAX_DEPTH || (depth > 1 && cabs(sum - mean_by_rule(f, data, t)) < tolerance))
        return sum;
    sum = 0;
    for (int i = 0; i < 4; i++)
        sum += mean_by_quartering(f, data, &parts[i], 2 * tolerance, depth + 1) / 4;
    return sum;
}

static double complex brute_mean(integrand f, const void *data, const hx_triangle *t)
{
    return mean_by_quartering(f, data, t, 2e-8 * cabs(mean_by_rule(f, data, t)), 0);
}

static hx_triangle random_triangle(uint64_t seed)
{
    hx_triangle t = {0};
    for (int i = 0; i < 9; i++)
        t.corners[i / 3][i % 3] = hx_noise(9 * seed + i);
    return t;
}

typedef struct {
    double complex k;
    vec3 point, dipole;
} wave_source;

static double complex combined_field(const void *data, vec3 y)
{
    const wave_source *s = data;
    const vec3 arm = vec3_sub(s->point, y);
    const double r = vec3_norm(arm);
    return cexp(I * s->k * r) / (4 * M_PI * r) *
           (1 + I * vec3_dot(s->dipole, arm) * (1 - I * s->k * r) / (r * r));
}

static double complex potential_of(const void *source, vec3 point)
{
    return hx_triangle_potential(source, (const double[]){point.x, point.y, point.z});
}

START_TEST(potential_matches_quadrature)
{
    for (uint64_t i = 0; i < DRAWS; i++) {
        const hx_triangle t = random_triangle(i);
        const hx_triangle other = random_triangle(i + DRAWS);
        const wave_source s = {.point =
                                   vec3_scale(pow(1.7, (double)i), triangle_corner(&other, 0))};
        const double complex exact = brute_mean(combined_field, &s, &t);
        ck_assert_double_lt(cabs(potential_of(&t, s.point) / exact - 1), 1e-7);
    }
}

START_TEST(potential_is_right_on_corners_and_edges)
{
    const hx_triangle t = {.corners = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}};
    const double unit = asinh(1) / (2 * M_PI);
    ck_assert_double_eq_tol(creal(potential_of(&t, (vec3){0, 0, 0})), M_SQRT2 * unit, 1e-15);
    ck_assert_double_eq_tol(creal(potential_of(&t, (vec3){1, 0, 0})), unit, 1e-15);
    ck_assert_double_eq_tol(creal(potential_of(&t, (vec3){0.5, 0.5, 0})), 2 * unit, 1e-15);
}

enum { CROSSING, AT_CORNER, AT_EDGE, CLOSE_PLATES, APART, SLIVERS, JOINED_SLIVERS, TINY, KINDS };

static void arrange(int kind, int draw, hx_triangle *a, hx_triangle *b)
{
    const int shared = kind == AT_EDGE || kind == JOINED_SLIVERS ? 2 : kind == AT_CORNER;
    for (int c = 0; c < shared; c++)
        vec3_store(triangle_corner(a, 1 - c), b->corners[c]);
    for (int c = 0; c < 3; c++) {
        if (kind == CLOSE_PLATES) {
            a->corners[c][2] = 0;
            b->corners[c][2] = 1e-3 * (1 + draw % 2 * b->corners[c][2] / 2);
        }
        b->corners[c][0] += kind == APART ? 2 + 0.2 * draw : 0;
        for (int axis = 1; (kind == SLIVERS || kind == JOINED_SLIVERS) && axis < 3; axis++) {
            a->corners[c][axis] *= 1e-3;
            b->corners[c][axis] *= 1e-3;
        }
        if (kind == TINY)
            vec3_store(vec3_step(triangle_point(a, 0.3, 0), 3e-5, triangle_corner(b, c)),
                       b->corners[c]);
    }
}

START_TEST(interaction_matches_quadrature)
{
    for (int draw = 0; draw < DRAWS; draw++) {
        hx_triangle a = random_triangle(2 * draw);
        hx_triangle b = random_triangle(2 * draw + 1);
        arrange(_i, draw, &a, &b);
        const double value = hx_triangle_interaction(&a, &b);
        ck_assert_double_lt(cabs(value / brute_mean(potential_of, &a, &b) - 1), 1e-5);
        ck_assert(value == hx_triangle_interaction(&b, &a));
    }
}

/* Side by side and askew, from a hundredth of their length apart to a whole one. */
START_TEST(needles_have_six_digits_with_or_without_a_memo)
{
    galerkin_memo memo = {0};
    ASSERT_OK(memo_prepare(&memo, 2));
    for (uint64_t draw = 0; draw < 2000; draw++) {
        hx_triangle pair[2];
        for (uint64_t i = 0; i < 2; i++) {
            const uint64_t seed = 16 * draw + 8 * i;
            const vec3 apex = {hx_noise(seed) / 2, (double)i * pow(10, hx_noise(seed + 1) - 1), 0};
            const vec3 end = {1, apex.y, (double)(draw % 2) * hx_noise(seed + 2) / 4};
            const vec3 base = {hx_noise(seed + 3), hx_noise(seed + 4), 1};
            pair[i] =
                triangle_of(apex, end, vec3_step(end, pow(10, hx_noise(seed + 5) - 2.5), base));
        }
        const double value = hx_triangle_interaction(&pair[0], &pair[1]);
        ck_assert_double_eq_tol(value / galerkin_interaction(&pair[0], &pair[1], true, &memo), 1,
                                5e-6);
        for (int i = 0; i < 2; i++)
            ck_assert(value == galerkin_interaction(&pair[i], &pair[!i], false, &memo));
    }
    memo_free(&memo);
}

/* The integral of 1 / r over a 1 by w rectangle and itself. */
static double rectangle_energy(double w)
{
    const double diagonal = hypot(1, w);
    return 2 * w * asinh(w) + 2 * w * w * asinh(1 / w) +
           2.0 / 3 * (w * w * w - w * w * (diagonal + 1 / (1 + diagonal)));
}

START_TEST(slivers_add_up_to_their_rectangle)
{
    const double width = pow(10, -_i);
    mesh m = {0};
    shape_plate(&m, (vec3){3, 2, 1}, (vec3){0.6, 0.8, 0}, (vec3){0, 0, width}, 5, 1);
    double sum = 0;
    for (int64_t i = 0; i < m.count * m.count; i++)
        sum += hx_triangle_interaction(&m.triangles[i % m.count], &m.triangles[i / m.count]);
    const double area = hx_triangle_area(m.triangles);
    ck_assert_double_eq_tol(4 * M_PI * sum * area * area / rectangle_energy(width), 1, 1e-6);
    mesh_free(&m);
}

enum { CELLS = 6, COUNT = 12 * CELLS * CELLS };

static void fill_matrix(hx_kernel kernel, const mesh *m, void *matrix)
{
    static double axes[3][COUNT];
    static int64_t index[COUNT];
    for (int i = 0; i < COUNT; i++) {
        const vec3 center = triangle_centroid(&m->triangles[i]);
        axes[0][i] = center.x;
        axes[1][i] = center.y;
        axes[2][i] = center.z;
        index[i] = i;
    }
    const hx_points all = {COUNT, axes[0], axes[1], axes[2], index, NULL, m->triangles};
    ck_assert_int_eq(kernel.entries(kernel.data, &all, &all, matrix), 0);
}

START_TEST(electrostatic_entries_are_symmetric_interactions)
{
    static double matrix[COUNT][COUNT];
    mesh m = {0};
    shape_cube(&m, CELLS, 1.5);
    fill_matrix(hx_electrostatic_kernel(), &m, matrix);
    double skew = 0;
    double error = 0;
    for (int j = 0; j < COUNT; j++)
        for (int i = 0; i <= j; i++) {
            const double exact = hx_triangle_interaction(&m.triangles[i], &m.triangles[j]);
            skew = fmax(skew, fabs(matrix[i][j] / matrix[j][i] - 1));
            error = fmax(error, fabs(matrix[j][i] / exact - 1));
        }
    ck_assert_double_lt(skew, 1e-15);
    ck_assert_double_lt(error, 2e-4);
    mesh_free(&m);
}

START_TEST(sound_soft_entries_match_quadrature)
{
    static double complex matrix[COUNT][COUNT];
    const hx_wavenumber k = {1.5, 0.4 * _i};
    mesh m = {0};
    shape_sphere(&m, (vec3){0, 0, 0}, 1, CELLS);
    for (int j = 0; j < COUNT; j++)
        m.triangles[j].dipole_length = j % 2 ? 0.7 : 0;
    fill_matrix(hx_sound_soft_kernel(&k), &m, matrix);
    for (int j = 0; j < COUNT; j += 101) {
        const hx_triangle *t = &m.triangles[j];
        const facet f = facet_of(t);
        wave_source s = {k.real + I * k.imaginary,
                         .dipole = vec3_scale(t->dipole_length, f.normal)};
        for (int i = (j + 1) % COUNT; i != j; i = (i + 1) % COUNT) {
            s.point = triangle_centroid(&m.triangles[i]);
            const double complex exact = f.area * brute_mean(combined_field, &s, t);
            ck_assert_double_lt(cabs(matrix[j][i] / exact - 1), 2e-4);
        }
    }
    mesh_free(&m);
}

/* By Gauss's law, half the flux of a charge on a closed surface leaves through the rest of it. The
 * faces are meshed unlike each other, with slivers at the edges. */
START_TEST(normal_fields_add_up_to_the_flux)
{
    static const vec3 axes[] = {{1, 0.1, 0.2}, {-0.3, 2, 0.1}, {0.4, 0.5, 0.3}};
    mesh m = {0};
    for (int face = 0; face < 6; face++) {
        const int a = face / 2;
        const int up = face % 2;
        shape_plate(&m, vec3_scale(up, axes[a]), axes[(a + 2 - up) % 3], axes[(a + 1 + up) % 3],
                    1 + face, 1 + 2 * _i);
    }
    for (const hx_triangle *source = m.triangles; source < m.triangles + m.count; source++) {
        double flux = 0;
        for (const hx_triangle *t = m.triangles; t < m.triangles + m.count; t++)
            flux += hx_triangle_area(t) * galerkin_normal_field(t, source, NULL);
        ck_assert_double_eq_tol(flux, 0.5, 2e-5);
    }
    mesh_free(&m);
}

START_TEST(flat_triangles_are_told)
{
    ck_assert(hx_triangle_is_flat(&(hx_triangle){.corners = {{0, 0, 0}, {1, 1, 1}, {3, 3, 3}}}));
    ck_assert(hx_triangle_is_flat(&(hx_triangle){.corners = {{1, 2, 3}, {1, 2, 3}, {1, 2, 3}}}));
    ck_assert(!hx_triangle_is_flat(&(hx_triangle){.corners = {{0}, {1e-9, 0, 0}, {0, 1e-14, 0}}}));
}

int main(void)
{
    TCase *tests = tcase_create("integrals");
    tcase_add_test(tests, potential_matches_quadrature);
    tcase_add_test(tests, potential_is_right_on_corners_and_edges);
    tcase_add_loop_test(tests, interaction_matches_quadrature, 0, KINDS);
    tcase_add_test(tests, needles_have_six_digits_with_or_without_a_memo);
    tcase_add_loop_test(tests, normal_fields_add_up_to_the_flux, 0, 3);
    tcase_add_loop_test(tests, slivers_add_up_to_their_rectangle, 0, 6);
    tcase_add_test(tests, electrostatic_entries_are_symmetric_interactions);
    tcase_add_loop_test(tests, sound_soft_entries_match_quadrature, 0, 2);
    tcase_add_test(tests, flat_triangles_are_told);
    return test_run("bem", tests);
}
