#include "solver/draw.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"

enum { LEAST_SIZE = 500, MOST_SIZE = 1500 };

static const struct {
    const char *name;
    shape *function;
} SHAPES[] = {
    {"ruler", shape_ruler},
    {"square", shape_square},
    {"cube", shape_cube},
    {"sphere", shape_sphere},
    {"line", shape_line},
    {"helix", shape_helix},
    {"shell", shape_shell},
    {"plates", shape_plates},
    {"faces", shape_faces},
    {"clusters", shape_clusters},
    {"duplicates", shape_duplicates},
    {"islands", shape_islands},
    {"outliers", shape_outliers},
};

static const struct {
    const char *name;
    profile *function;
} PROFILES[] = {
    {"exponential", profile_exponential}, {"matern", profile_matern},
    {"gaussian", profile_gaussian},       {"rational", profile_rational},
    {"wendland", profile_wendland},       {"inverse", profile_inverse},
    {"linear", profile_linear},           {"step", profile_step},
};

enum {
    SHAPE_COUNT = sizeof SHAPES / sizeof *SHAPES,
    PROFILE_COUNT = sizeof PROFILES / sizeof *PROFILES,
    DEFINITE_PROFILES = 5
};

static int pick(uint64_t *state, int count)
{
    return (int)(count * uniform(state));
}

static bool chance(uint64_t *state, double probability)
{
    return uniform(state) < probability;
}

static void draw_kernel(recipe *r, uint64_t *state)
{
    r->is_complex = chance(state, 0.3);
    r->unknowns = chance(state, 0.1) ? 2 + pick(state, 2) : 1;
    r->count = (int)between(state, LEAST_SIZE, MOST_SIZE) / r->unknowns;
    r->length = between(state, 0.02, 2);
    r->diagonal = chance(state, 0.15) ? 0 : between(state, 1e-8, 100);
    r->wavenumber = r->is_complex || chance(state, 0.2) ? between(state, 1, 40) : 0;
    r->squeeze = chance(state, 0.2) ? between(state, 2, 100) : 1;
    r->is_announced = chance(state, 0.5);
    r->decades = chance(state, 0.25) ? 3 * uniform(state) : 0;
    r->has_signs = chance(state, 0.2);
    r->is_lopsided = r->symmetry == HX_GENERAL && chance(state, 0.5);
    r->scale = chance(state, 0.5) ? between(state, 1e-150, 1e150) : 1;
    r->radius = chance(state, 0.1) ? between(state, 1e-3, 0.1) : 0;
}

static void draw_call(draw *d, int most_ranks, uint64_t *state)
{
    d->options.tolerance = between(state, 1e-12, 1e-2);
    d->options.method = (hx_method)pick(state, HX_METHOD_ITERATIVE + 1);
    d->options.check = HX_CHECK_SAMPLED;
    d->options.transport = (hx_transport)pick(state, HX_TRANSPORT_COLLECTIVE + 1);
    d->ranks = 1 + pick(state, most_ranks);
    d->task = chance(state, 0.75) ? TASK_SOLVE : chance(state, 0.5) ? TASK_MULTIPLY : TASK_LOGDET;
    d->operation = (hx_operation)pick(state, HX_ADJOINT + 1);
    d->vectors = (vector_kind)pick(state, VECTOR_KINDS);
    d->columns = chance(state, 0.2) ? 3 : 1;
    if (d->task == TASK_LOGDET) {
        d->operation = HX_PLAIN;
        d->vectors = VECTOR_NOISE;
    }
}

static void describe(draw *d, const char *shape_name, const char *profile_name)
{
    static const char *const tasks[] = {"solve", "multiply", "logdet"};
    static const char *const methods[] = {"auto", "direct", "iterative"};
    static const char *const vectors[] = {"noise", "smooth", "spike", "image"};
    static const char *const symmetries[] = {"general", "symmetric", "definite"};
    const recipe *r = &d->recipe;
    (void)snprintf(d->description, sizeof d->description,
                   "%s %s %.1e, %d %s; %dx%d %s, %s %s %s, length %.2g, diagonal %.1e, "
                   "wavenumber %.2g, squeeze %.2g%s, decades %.1f%s%s, scale %.0e",
                   tasks[d->task], methods[d->options.method], d->options.tolerance, d->columns,
                   vectors[d->vectors], r->count, r->unknowns, shape_name,
                   r->is_complex ? "complex" : "real", symmetries[r->symmetry], profile_name,
                   r->length, r->diagonal, r->wavenumber, r->squeeze,
                   r->is_announced ? " announced" : "", r->decades, r->has_signs ? " signed" : "",
                   r->is_lopsided ? " lopsided" : "", r->scale);
}

draw draw_create(uint64_t seed, int most_ranks)
{
    uint64_t state = hx_hash(seed);
    draw d = {.recipe = {.seed = seed, .symmetry = (hx_symmetry)pick(&state, 3)}};
    const int geometry = pick(&state, SHAPE_COUNT);
    const int kernel =
        pick(&state, d.recipe.symmetry == HX_POSITIVE_DEFINITE ? DEFINITE_PROFILES : PROFILE_COUNT);
    d.recipe.shape = SHAPES[geometry].function;
    d.recipe.profile = PROFILES[kernel].function;
    draw_kernel(&d.recipe, &state);
    draw_call(&d, most_ranks, &state);
    d.recipe.is_undeclared = chance(&state, 0.3);
    describe(&d, SHAPES[geometry].name, PROFILES[kernel].name);
    return d;
}

/* An image, A times noise, has a small solution however ill conditioned A is. */
double complex *draw_vectors(const draw *d, const problem *p)
{
    double complex *noise = problem_noise(p, d->columns, d->recipe.seed);
    if (d->vectors == VECTOR_NOISE)
        return noise;
    double complex *b = problem_zeros(p, d->columns);
    for (int c = 0; c < d->columns; c++) {
        double complex *column = b + c * p->size;
        const double complex *x = noise + c * p->size;
        if (d->vectors == VECTOR_SPIKE)
            column[hx_hash(d->recipe.seed + (uint64_t)c) % (uint64_t)p->size] = x[0];
        for (int i = 0; d->vectors == VECTOR_SMOOTH && i < p->size; i++)
            column[i] = x[0] * cos(c + 2 * p->points[i / p->recipe.unknowns][0]);
        for (int j = 0; d->vectors == VECTOR_IMAGE && j < p->size; j++)
            for (int i = 0; i < p->size; i++)
                column[i] += problem_entry(p, i, j) * x[j];
    }
    free(noise);
    return b;
}
