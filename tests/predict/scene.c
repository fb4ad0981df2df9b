#include "predict/scene.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SLACK = 16 }; /* some of OpenBLAS's kernels read past the end of a matrix */

void shape_holed(uint64_t seed, int i, int n, double p[3])
{
    do
        shape_square(seed += 1000, i, n, p);
    while (hypot(p[0] - 0.4, p[1] - 0.5) < 0.25 || hypot(p[0] - 0.8, p[1] - 0.8) < 0.08);
}

void shape_around(uint64_t seed, int i, int n, double p[3])
{
    shape_square(seed, i, n, p);
    p[0] = 3 * p[0] - 1;
    p[1] = 3 * p[1] - 1;
}

void shape_afar(uint64_t seed, int i, int n, double p[3])
{
    shape_square(seed, i, n, p);
    p[0] += 30;
}

void shape_above(uint64_t seed, int i, int n, double p[3])
{
    shape_square(seed, i, n, p);
    p[2] = 0.2;
}

static double *zeros(int64_t count)
{
    double *memory = calloc((size_t)count + SLACK, sizeof *memory);
    ck_assert_ptr_nonnull(memory);
    return memory;
}

static int entries(void *data, const hx_points *rows, const hx_points *columns, void *block)
{
    scene *s = data;
    for (int64_t j = 0; j < columns->count; j++)
        if (columns->index[j] >= s->recipe.count)
            return 2;
    if (rows->index[0] >= s->recipe.count)
        s->entries += rows->count * columns->count;
    return problem_kernel(&s->problem).entries(&s->problem, rows, columns, block);
}

static hx_range source_share(const scene *s)
{
    const int64_t rank = hx_context_rank(s->context);
    const int64_t ranks = hx_context_size(s->context);
    const int64_t first = s->recipe.count * rank / ranks;
    return (hx_range){first, s->recipe.count * (rank + 1) / ranks - first};
}

static hx_range target_share(const scene *s)
{
    const int64_t parts = hx_context_size(s->context) - 1;
    const int64_t later = parts - hx_context_rank(s->context);
    if (parts == 0)
        return (hx_range){s->recipe.count, s->targets};
    const int64_t left = s->targets * later * later / (parts * parts);
    const int64_t after = later > 0 ? s->targets * (later - 1) * (later - 1) / (parts * parts) : 0;
    return (hx_range){s->recipe.count + s->targets - left, left - after};
}

static hx_cloud cloud_of(const problem *p, hx_range share)
{
    hx_cloud cloud = {share.count, 3, .coordinates = share.count ? p->points[share.first] : NULL};
    if (p->recipe.radius > 0) {
        cloud.payloads = cloud.radii = p->radii + share.first;
        cloud.payload_size = sizeof *p->radii;
    }
    return cloud;
}

hx_cloud scene_targets(const scene *s)
{
    return cloud_of(&s->problem, target_share(s));
}

hx_status scene_create(scene *s)
{
    recipe both = s->recipe;
    both.count += s->targets;
    problem *p = &s->problem;
    *p = problem_create(both);
    free(p->dense);
    p->dense = NULL;
    memset(p->points, 0, (size_t)both.count * sizeof *p->points);
    for (int i = 0; i < s->recipe.count; i++)
        p->recipe.shape(both.seed, i, s->recipe.count, p->points[i]);
    for (int i = 0; i < s->targets; i++) /* the same shape gives the sources' own places */
        s->target_shape(both.seed, i, s->targets, p->points[s->recipe.count + i]);
    s->rows = s->targets * p->recipe.unknowns;
    s->cols = p->size - s->rows;

    s->context = s->context ? s->context : test_context();
    s->options.threads = s->options.threads ? s->options.threads : 1;
    s->options.tolerance = s->options.tolerance > 0 ? s->options.tolerance : 1e-6;
    s->kernel = problem_kernel(p);
    s->kernel.entries = entries;
    s->kernel.data = s;
    const hx_cloud cloud = cloud_of(p, source_share(s));
    return hx_solver_create(s->context, &cloud, &s->kernel, &s->options, &s->solver);
}

void scene_destroy(scene *s)
{
    hx_solver_destroy(&s->solver);
    problem_destroy(&s->problem);
}

/* Where the kth real number of a rank's columns is among those of the whole vectors. */
static int64_t place_of(const problem *p, hx_range share, int64_t k)
{
    const int parts = p->recipe.is_complex ? 2 : 1;
    const int64_t rows = share.count * p->recipe.unknowns;
    const int64_t value = k / parts;
    return 2 * (value / rows * p->size + share.first * p->recipe.unknowns + value % rows) +
           k % parts;
}

hx_status scene_evaluate(const scene *s, int count, double complex *vectors)
{
    const problem *p = &s->problem;
    const int64_t each = (int64_t)count * p->recipe.unknowns * (p->recipe.is_complex ? 2 : 1);
    const hx_cloud targets = scene_targets(s);
    double *x = zeros(source_share(s).count * each);
    double *y = zeros(targets.count * each);
    for (int64_t k = 0; k < source_share(s).count * each; k++)
        x[k] = ((double *)vectors)[place_of(p, source_share(s), k)];
    hx_status status = hx_evaluate(s->solver, &targets, count, x, targets.count ? y : NULL);
    for (int64_t k = 0; k < (int64_t)count * p->size; k++)
        vectors[k] = k % p->size < s->cols ? vectors[k] : 0;
    for (int64_t k = 0; k < targets.count * each; k++)
        ((double *)vectors)[place_of(p, target_share(s), k)] = y[k];
    for (int64_t j = 0; status == HX_OK && j < count; j++)
        status = hx_allreduce(s->context, HX_COMPLEX_DOUBLE, HX_SUM, s->rows,
                              vectors + j * p->size + s->cols);
    free(x);
    free(y);
    return status;
}

hx_status scene_forms(const scene *s, double *forms)
{
    const hx_cloud targets = scene_targets(s);
    const int64_t first = target_share(s).first * s->problem.recipe.unknowns - s->cols;
    memset(forms, 0, (size_t)s->rows * sizeof *forms);
    const hx_status status =
        hx_quadratic_forms(s->solver, &targets, targets.count ? forms + first : NULL);
    return status == HX_OK ? hx_allreduce(s->context, HX_DOUBLE, HX_SUM, s->rows, forms) : status;
}

static double column_error(const scene *s, const double complex *vector)
{
    long double errors = 0;
    long double values = 0;
    for (int i = s->cols; i < s->problem.size; i++) {
        double complex sum = 0;
        for (int j = 0; j < s->cols; j++)
            if (vector[j] != 0)
                sum += problem_entry(&s->problem, i, j) * vector[j];
        errors += powl(cabs(vector[i] - sum), 2);
        values += powl(cabs(sum), 2);
    }
    return errors == 0 ? 0 : isnan(errors) ? INFINITY : (double)sqrtl(errors / values);
}

double scene_product_error(const scene *s, int count, const double complex *vectors)
{
    double worst = 0;
    for (int64_t j = hx_context_rank(s->context); j < count; j += hx_context_size(s->context))
        worst = fmax(worst, column_error(s, vectors + j * s->problem.size));
    ASSERT_OK(hx_allreduce(s->context, HX_DOUBLE, HX_MAX, 1, &worst));
    return worst;
}

/* The sources' rows of the whole matrix, [A k ...], become [L L^-1 k ...]. */
static double *whiten(const scene *s, int parts)
{
    const int n = s->cols;
    double *a = zeros((int64_t)parts * n * s->problem.size);
    for (int j = 0; j < s->problem.size; j++)
        for (int i = j < n ? j : 0; i < n; i++) {
            const double complex entry = conj(problem_entry(&s->problem, j, i));
            memcpy(a + parts * (i + (int64_t)j * n), &entry, (size_t)parts * sizeof *a);
        }
    void *k = a + (int64_t)parts * n * n;
    const int order = LAPACK_COL_MAJOR;
    if (parts == 2) {
        ck_assert_int_eq(LAPACKE_zpotrf(order, 'L', n, (void *)a, n), 0);
        ck_assert_int_eq(LAPACKE_ztrtrs(order, 'L', 'N', 'N', n, s->rows, (void *)a, n, k, n), 0);
    } else {
        ck_assert_int_eq(LAPACKE_dpotrf(order, 'L', n, a, n), 0);
        ck_assert_int_eq(LAPACKE_dtrtrs(order, 'L', 'N', 'N', n, s->rows, a, n, k, n), 0);
    }
    return a;
}

static double form_error(const scene *s, const double *forms)
{
    const int parts = s->recipe.is_complex ? 2 : 1;
    const int64_t length = (int64_t)parts * s->cols;
    double *columns = whiten(s, parts);
    double least = INFINITY;
    for (int i = 0; i < s->cols; i++)
        least = fmin(least, creal(problem_entry(&s->problem, i, i)));
    double worst = 0;
    for (int j = 0; j < s->rows; j++) {
        double form = 0;
        for (int64_t i = (s->cols + j) * length; i < (s->cols + j + 1) * length; i++)
            form += columns[i] * columns[i];
        worst = isnan(forms[j]) ? INFINITY : fmax(worst, fabs(forms[j] - form) / least);
    }
    free(columns);
    return worst;
}

double scene_form_error(const scene *s, const double *forms)
{
    double error = hx_context_rank(s->context) == 0 ? form_error(s, forms) : 0;
    ASSERT_OK(hx_broadcast(s->context, HX_DOUBLE, 1, &error, 0));
    return error;
}
