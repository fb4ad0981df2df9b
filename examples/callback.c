/* Solves with a kernel of one's own: Love's equation for two charged disks at a distance d,
 * f(x) - (1 / pi) integral over [-1, 1] of d / (d^2 + (x - y)^2) f(y) dy = 1, by the midpoint rule.
 *
 *     cc callback.c $(pkg-config --cflags --libs hierax) -lm && mpiexec -n 2 ./a.out */
#include <math.h>
#include <stdio.h>

#include <hierax.h>

enum { N = 4000 };

static int love(void *data, const hx_points *rows, const hx_points *columns, void *block)
{
    const double d = *(const double *)data, weight = 2.0 / N / acos(-1);
    double *entry = block;
    for (int64_t j = 0; j < columns->count; j++) {
        for (int64_t i = 0; i < rows->count; i++) {
            const double r = rows->x[i] - columns->x[j];
            *entry++ = (rows->index[i] == columns->index[j]) - weight * d / (d * d + r * r);
        }
    }
    return 0;
}

int main(void)
{
    static double x[N], f[N], d = 1;
    for (int i = 0; i < N; i++)
        x[i] = (2 * i + 1.0) / N - 1, f[i] = 1;
    hx_context *context = NULL;
    hx_solver *solver = NULL;
    hx_status status = hx_context_create_world(&context);
    /* Rank 0 holds all the points. The others share the work all the same. */
    const bool is_first = !status && hx_context_rank(context) == 0;
    const hx_cloud cloud = {.count = is_first ? N : 0, .dimension = 1, .coordinates = x};
    /* Without the promise that it is smooth, every entry would be compared once. */
    const hx_kernel kernel = {
        .entries = love, .data = &d, .symmetry = HX_SYMMETRIC, .smooth = true};
    status = status ? status : hx_solver_create(context, &cloud, &kernel, NULL, &solver);
    status = status ? status : hx_solve(solver, HX_PLAIN, 1, f, f);
    if (status)
        fprintf(stderr, "%s\n", hx_error_message());
    else if (is_first)
        printf("f(0) = %.4f\n", f[N / 2]);
    hx_solver_destroy(&solver);
    hx_context_destroy(&context);
    return status != HX_OK;
}
