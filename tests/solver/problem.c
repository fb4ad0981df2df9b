#include "solver/problem.h"

#include <check.h>
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"

enum {
    LARGEST_DENSE = 4096,
    SLACK = 16 /* some of OpenBLAS's kernels read past the end of a matrix */
};

static void *allocate(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count + SLACK, size);
    ck_assert_ptr_nonnull(memory);
    return memory;
}

double problem_distance(const problem *p, int first_point, int second_point)
{
    const double *u = p->points[first_point];
    const double *v = p->points[second_point];
    const double d[3] = {u[0] - v[0], (u[1] - v[1]) * p->recipe.squeeze, u[2] - v[2]};
    return sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
}

/* What the profile is multiplied by. A plane wave keeps it definite; a radial one, symmetric. */
static double complex modulation(const recipe *r, double distance, double along)
{
    const double angle = r->wavenumber * (r->symmetry == HX_POSITIVE_DEFINITE ? along : distance);
    const double complex wave =
        angle == 0 ? 1 : __builtin_complex(cos(angle), r->is_complex ? sin(angle) : 0);
    if (r->symmetry == HX_POSITIVE_DEFINITE)
        return (1 + 3 * wave) / 4;
    return r->symmetry == HX_SYMMETRIC ? wave : wave * (1 + along / (distance + r->length) / 2);
}

/* A point's unknowns share one field, and each has another of its own, of a shorter length. */
static double complex field(const problem *p, int i, int j)
{
    const recipe *r = &p->recipe;
    const int u = i / r->unknowns;
    const int v = j / r->unknowns;
    const double distance = problem_distance(p, u, v);
    double value = r->profile(distance / r->length);
    if (r->unknowns > 1 && i % r->unknowns == j % r->unknowns)
        value += r->profile((2 + i % r->unknowns) * distance / r->length);
    return value * modulation(r, distance, p->points[u][0] - p->points[v][0]);
}

double complex problem_entry(const problem *p, int i, int j)
{
    if (p->dense)
        return p->dense[i + (int64_t)j * p->size];
    const recipe *r = &p->recipe;
    const double complex value = r->formula ? r->formula(p, i, j) : field(p, i, j);
    return (value + (i == j ? r->diagonal : 0)) * (p->factors[i][0] * p->factors[j][1] * r->scale);
}

static double draw_factor(const recipe *r, uint64_t *state)
{
    const double size = pow(10, r->decades * (2 * uniform(state) - 1));
    return r->has_signs && uniform(state) < 0.5 ? -size : size;
}

static recipe with_defaults(recipe r)
{
    r.shape = r.shape ? r.shape : shape_square;
    r.profile = r.profile ? r.profile : profile_exponential;
    r.length = r.length > 0 ? r.length : 1;
    r.unknowns = r.unknowns > 0 ? r.unknowns : 1;
    r.squeeze = r.squeeze > 0 ? r.squeeze : 1;
    r.scale = r.scale > 0 ? r.scale : 1;
    return r;
}

problem problem_create(recipe r)
{
    r = with_defaults(r);
    problem p = {.recipe = r, .size = r.count * r.unknowns};
    p.points = allocate(r.count, sizeof *p.points);
    p.radii = allocate(r.count, sizeof *p.radii);
    p.factors = allocate(p.size, sizeof *p.factors);
    uint64_t state = hx_hash(~r.seed);
    for (int i = 0; i < r.count; i++) {
        r.shape(r.seed, i, r.count, p.points[i]);
        p.radii[i] = r.radius * uniform(&state);
    }
    for (int i = 0; i < p.size; i++) {
        p.factors[i][0] = draw_factor(&r, &state);
        p.factors[i][1] = r.is_lopsided ? draw_factor(&r, &state) : p.factors[i][0];
    }
    if (p.size > LARGEST_DENSE)
        return p;
    double complex *dense = problem_zeros(&p, p.size);
    for (int j = 0; j < p.size; j++)
        for (int i = 0; i < p.size; i++)
            dense[i + (int64_t)j * p.size] = problem_entry(&p, i, j);
    p.dense = dense;
    return p;
}

void problem_destroy(problem *p)
{
    free(p->points);
    free(p->radii);
    free(p->factors);
    free(p->dense);
}

static bool are_intact(const problem *p, const hx_points *set)
{
    bool ok = set->count > 0;
    for (int64_t i = 0; ok && i < set->count; i++) {
        const int64_t index = set->index[i];
        ok = index >= 0 && index < p->recipe.count && set->x[i] == p->points[index][0] &&
             set->y[i] == p->points[index][1] && set->z[i] == p->points[index][2] &&
             set->component[i] >= 0 && set->component[i] < p->recipe.unknowns &&
             (p->recipe.radius == 0 || ((const double *)set->payloads)[i] == p->radii[index]);
    }
    return ok;
}

static int entries(void *data, const hx_points *rows, const hx_points *columns, void *block)
{
    const problem *p = data;
    if (!are_intact(p, rows) || !are_intact(p, columns))
        return 1;
    const int unknowns = p->recipe.unknowns;
    for (int64_t j = 0; j < columns->count; j++)
        for (int64_t i = 0; i < rows->count; i++) {
            const double complex value =
                problem_entry(p, (int)rows->index[i] * unknowns + rows->component[i],
                              (int)columns->index[j] * unknowns + columns->component[j]);
            if (p->recipe.is_complex)
                ((double complex *)block)[i + j * rows->count] = value;
            else
                ((double *)block)[i + j * rows->count] = creal(value);
        }
    return 0;
}

hx_kernel problem_kernel(problem *p)
{
    const recipe *r = &p->recipe;
    const bool is_smooth =
        !r->formula && r->profile != profile_step && r->profile != profile_wendland;
    return (hx_kernel){.entries = entries,
                       .data = p,
                       .symmetry = r->symmetry,
                       .is_complex = r->is_complex,
                       .thread_safe = true,
                       .unknowns = r->unknowns,
                       .smooth = is_smooth && !r->is_undeclared,
                       .lengths = {1, r->is_announced ? 1 / r->squeeze : 1, 1}};
}

double complex *problem_zeros(const problem *p, int count)
{
    return allocate((int64_t)p->size * count, sizeof(double complex));
}

double complex *problem_noise(const problem *p, int count, uint64_t seed)
{
    double complex *x = problem_zeros(p, count);
    const uint64_t first = hx_hash(seed);
    for (uint64_t i = 0; i < (uint64_t)p->size * (uint64_t)count; i++)
        x[i] = __builtin_complex(hx_noise(first + 2 * i),
                                 p->recipe.is_complex ? hx_noise(first + 2 * i + 1) : 0);
    return x;
}

recipe recipe_of_kind(int kind, int count)
{
    const hx_symmetry symmetry = (hx_symmetry)(kind % 3);
    return (recipe){.count = count,
                    .length = 0.3,
                    .diagonal = symmetry == HX_POSITIVE_DEFINITE ? 0.1 : 1,
                    .wavenumber = 3,
                    .symmetry = symmetry,
                    .is_complex = kind >= 3,
                    .seed = (uint64_t)kind};
}
