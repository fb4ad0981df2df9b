/* defaults [COUNT [FIRST]]: random, well-conditioned problems of 8,000 to 30,000 unknowns, with no
 * option set. Each must succeed, and meet the tolerance on all rows. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/hash.h"
#include "solver/rough.h"
#include "solver/tuning.h"

enum { LEAST_SIZE = 8000, MOST_SIZE = 30000, MOST_IN_VOLUMES = 14000 };
enum { QUICK_COUNT = 4, MANY_COLUMNS = 8 };
enum { UNIT, SMOOTH, RANDOM, VECTOR_KINDS };

static const double TOLERANCE = 1e-6;

static int pick(uint64_t *state, int count)
{
    return (int)(count * uniform(state));
}

/* The odds keep a draw to about a second on average, so volumes are rare. */
static const struct {
    const char *name;
    shape *function;
    int dimension;
    bool is_even;
    int percent;
} SHAPES[] = {
    {"ruler", shape_ruler, 1, true, 12},       {"helix", shape_helix, 1, true, 12},
    {"square", shape_square, 2, true, 24},     {"sphere", shape_sphere, 2, true, 10},
    {"blobs", shape_blobs, 2, false, 24},      {"outliers", shape_outliers, 2, false, 10},
    {"clusters", shape_clusters, 2, false, 5}, {"islands", shape_islands, 2, false, 3},
};

static int pick_shape(uint64_t *state)
{
    int form = 0;
    for (int lot = pick(state, 100); lot >= SHAPES[form].percent; form++)
        lot -= SHAPES[form].percent;
    return form;
}

/* The check of all rows takes quadratic time, so only one draw in 9 is above 12,000, and one in 30
 * above 20,000. The first few, which `make check` runs, all lie above the dense last resort. */
static int pick_size(int draw, int form, uint64_t *state)
{
    const double least = draw < QUICK_COUNT ? DENSE_RESORT + 1 : LEAST_SIZE;
    const bool is_volume =
        SHAPES[form].function == shape_clusters || SHAPES[form].function == shape_islands;
    const double most = is_volume ? MOST_IN_VOLUMES : MOST_SIZE;
    return (int)(least * pow(most / least, pow(uniform(state), 10)));
}

static const char *const KIND_NAMES[ROUGH_KINDS] = {
    "built-in", "undeclared", "wrap", "shared", "ties", "one-way", "lagrange", "taper", "jump"};
static const char *const VECTOR_NAMES[VECTOR_KINDS] = {"unit", "smooth", "random"};

/* Potentials need even points to be well conditioned, and so does a jump, at a few spacings. */
static void draw_kernel(rough *r, int dimension, bool is_even, uint64_t *state)
{
    const double spacing = pow(r->count, -1.0 / dimension);
    r->kind = uniform(state) < 0.6 ? ROUGH_NONE : (roughness)(1 + pick(state, ROUGH_KINDS - 1));
    r->kind = r->kind == ROUGH_JUMP && !is_even ? ROUGH_SHARED : r->kind;
    r->builtin = (hx_builtin){.family = (hx_family)pick(state, HX_GAUSSIAN + 1),
                              .length = between(state, 0.005, 0.5),
                              .nugget = between(state, 1e-4, 0.1)};
    r->odd = (int)between(state, 2, 200);
    r->strength = between(state, 1e-6, 1);
    r->reach = spacing * between(state, 2, dimension == 1 ? 100 : 4);
    if (r->kind == ROUGH_ONE_WAY)
        r->strength *= r->builtin.nugget;
    if (r->kind == ROUGH_JUMP)
        r->builtin.nugget = pow(2 * r->reach / spacing, dimension);
    if (r->kind == ROUGH_WRAP || (r->kind == ROUGH_NONE && uniform(state) < 0.15)) {
        r->builtin.periods[0] = 1;
        r->builtin.periods[1] = pick(state, 2);
    } else if (r->kind <= ROUGH_UNDECLARED && r->shape == shape_sphere && uniform(state) < 0.7) {
        r->builtin = (hx_builtin){.family = (hx_family)(HX_LAPLACE + pick(state, 3)),
                                  .length = r->builtin.length,
                                  .diagonal = {1 / spacing},
                                  .wavenumber = {between(state, 1, 10)}};
    }
}

static double *draw_vectors(const rough *r, int kind, int count, uint64_t *state)
{
    double *b = kind == RANDOM ? rough_noise(r, count) : rough_zeros(r, count);
    for (int c = 0; c < count; c++) {
        double *column = b + (int64_t)c * r->count * r->parts;
        const double waves[2] = {6 * uniform(state), 6 * uniform(state)};
        if (kind == UNIT)
            column[(int64_t)pick(state, r->count) * r->parts] = 1;
        for (int64_t i = 0; kind == SMOOTH && i < r->count; i++)
            column[i * r->parts] = cos(waves[0] * r->points[i][0] + waves[1] * r->points[i][1]);
    }
    return b;
}

START_TEST(succeeds_on_all_rows)
{
    const clock_t start = clock();
    uint64_t state = hx_hash((uint64_t)_i);
    const int form = pick_shape(&state);
    rough r = {
        .count = pick_size(_i, form, &state), .shape = SHAPES[form].function, .seed = (uint64_t)_i};
    draw_kernel(&r, SHAPES[form].dimension, SHAPES[form].is_even, &state);
    const bool is_solve = uniform(&state) < 0.85;
    const int vectors = pick(&state, VECTOR_KINDS);
    const int count = uniform(&state) < 0.7 ? 1 : MANY_COLUMNS;
    rough_create(&r);
    double *in = draw_vectors(&r, vectors, count, &state);
    double *out = rough_zeros(&r, count);
    const hx_status status = rough_call(&r, is_solve, count, in, out);
    const double error = rough_residual(&r, count, is_solve ? in : out, is_solve ? out : in);
    const hx_report *report = hx_solver_report(r.solver);
    const double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    if (test_rank() == 0)
        printf("%d: status %d, true %.2f and reported %.2f tolerances, %d factorizations, %d "
               "iterations, %.2f s of CPU: %s %d %s; %d %s, %s %s, length %.2g, nugget %.1e\n",
               _i, (int)status, error / TOLERANCE, report->residual / TOLERANCE,
               report->factorizations, report->iterations, seconds, is_solve ? "solve" : "multiply",
               count, VECTOR_NAMES[vectors], r.count, SHAPES[form].name, KIND_NAMES[r.kind],
               hx_family_name(r.builtin.family), r.builtin.length, r.builtin.nugget);
    (void)fflush(stdout);
    free(in);
    free(out);
    rough_destroy(&r);
    ck_assert_msg(status == HX_OK, "draw %d: %s", _i, hx_error_message());
    ck_assert_msg(error <= TOLERANCE, "draw %d: a false success", _i);
}
END_TEST

int main(int argc, char **argv)
{
    const int count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : QUICK_COUNT;
    const int first = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    TCase *tests = tcase_create("draws");
    tcase_add_loop_test(tests, succeeds_on_all_rows, first, first + count);
    return test_run("default settings", tests);
}
