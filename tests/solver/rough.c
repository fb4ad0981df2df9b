#include "solver/rough.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

enum { RUN = 128, SLACK = 16 };

static void *allocate(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count + SLACK, size);
    ck_assert_ptr_nonnull(memory);
    return memory;
}

static void add_odd_entries(const rough *r, const hx_points *rows, int64_t column, double *entries)
{
    for (int64_t i = 0; r->group[column] >= 0 && i < rows->count; i++) {
        const int64_t row = rows->index[i];
        if (r->group[row] == r->group[column] && (r->kind != ROUGH_ONE_WAY || row < column))
            entries[i] += r->kind == ROUGH_TIES && row != column ? -r->strength : r->strength;
    }
}

static void cut_off(const rough *r, const hx_points *rows, const double at[3], double *entries)
{
    for (int64_t i = 0; i < rows->count; i++) {
        const double d[3] = {rows->x[i] - at[0], rows->y[i] - at[1], rows->z[i] - at[2]};
        const double s = sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]) / r->reach;
        const double inside = r->kind == ROUGH_JUMP ? 1 : 1 - 1.5 * s + 0.5 * s * s * s;
        entries[i] *= s < 1 ? inside : 0;
    }
}

static int fill(void *data, const hx_points *rows, const hx_points *columns, void *block)
{
    rough *r = data;
    r->entries += rows->count * columns->count;
    const int code = r->base.entries(r->base.data, rows, columns, block);
    for (int64_t j = 0; r->kind > ROUGH_WRAP && j < columns->count; j++) {
        double *entries = (double *)block + j * rows->count;
        const int64_t column = columns->index[j];
        add_odd_entries(r, rows, column, entries);
        if (r->kind == ROUGH_TAPER || r->kind == ROUGH_JUMP)
            cut_off(r, rows, r->points[column], entries);
        const bool is_last = column == r->count - 1;
        for (int64_t i = 0; r->kind == ROUGH_LAGRANGE && i < rows->count; i++) {
            const bool row_is_last = rows->index[i] == r->count - 1;
            entries[i] = is_last || row_is_last ? is_last != row_is_last : entries[i];
        }
    }
    return code;
}

static void choose_groups(rough *r)
{
    const bool has_pairs = r->kind == ROUGH_TIES || r->kind == ROUGH_ONE_WAY;
    const int members = has_pairs ? 2 * r->odd : r->kind == ROUGH_SHARED ? r->odd : 0;
    uint64_t state = hx_hash(~r->seed);
    for (int i = 0; i < r->count + r->targets; i++)
        r->group[i] = r->kind == ROUGH_SHARED && i >= r->count && i < r->count + r->odd ? 0 : -1;
    for (int k = 0; k < members; k++)
        r->group[(int)(r->count * uniform(&state))] = has_pairs ? k / 2 : 0;
}

void rough_create(rough *r)
{
    const int all = r->count + r->targets;
    r->strength = r->strength > 0 ? r->strength : 1;
    r->points = allocate(all, sizeof *r->points);
    r->group = allocate(all, sizeof *r->group);
    for (int i = 0; i < all; i++)
        r->shape(r->seed, i, all, r->points[i]);
    choose_groups(r);
    ASSERT_OK(hx_builtin_kernel(&r->builtin, &r->base));
    r->parts = r->base.is_complex ? 2 : 1;
    r->kernel = r->base;
    r->kernel.entries = fill;
    r->kernel.data = r;
    r->kernel.smooth = r->kind == ROUGH_NONE;
    if (r->kind == ROUGH_WRAP)
        memset(r->kernel.periods, 0, sizeof r->kernel.periods);
    if (r->kind == ROUGH_LAGRANGE || r->kind == ROUGH_JUMP || r->kind == ROUGH_ONE_WAY)
        r->kernel.symmetry = r->kind == ROUGH_ONE_WAY ? HX_GENERAL : HX_SYMMETRIC;
    r->first = (int)((int64_t)r->count * test_rank() / test_size());
    r->mine = (int)((int64_t)r->count * (test_rank() + 1) / test_size()) - r->first;
    const hx_cloud cloud = {.count = r->mine, .dimension = 3, .coordinates = r->points[r->first]};
    ASSERT_OK(hx_solver_create(test_context(), &cloud, &r->kernel, &r->options, &r->solver));
}

void rough_destroy(rough *r)
{
    hx_solver_destroy(&r->solver);
    free(r->points);
    free(r->group);
}

double *rough_zeros(const rough *r, int count)
{
    return allocate((int64_t)r->count * count * r->parts, sizeof(double));
}

double *rough_noise(const rough *r, int count)
{
    double *x = rough_zeros(r, count);
    for (int64_t i = 0; i < (int64_t)r->count * count * r->parts; i++)
        x[i] = hx_noise(hx_hash(r->seed + 1) + (uint64_t)i);
    return x;
}

typedef struct {
    double x[3][RUN];
    int64_t index[RUN];
    int component[RUN];
} run;

static hx_points view_of(const rough *r, int first, int count, run *memory)
{
    for (int i = 0; i < count; i++) {
        for (int a = 0; a < 3; a++)
            memory->x[a][i] = r->points[first + i][a];
        memory->index[i] = first + i;
        memory->component[i] = 0;
    }
    return (hx_points){count,         memory->x[0],      memory->x[1], memory->x[2],
                       memory->index, memory->component, NULL};
}

void rough_block(rough *r, int first_row, int rows, int first_col, int cols, double *block)
{
    run down, across;
    ck_assert_int_le(rows, RUN);
    const hx_points row_view = view_of(r, first_row, rows, &down);
    for (int j = 0; j < cols; j += RUN) {
        const hx_points col_view = view_of(r, first_col + j, (int)hx_min(RUN, cols - j), &across);
        if (fill(r, &row_view, &col_view, block + (int64_t)j * rows * r->parts) != 0)
            ck_abort();
    }
}

hx_status rough_call(rough *r, bool is_solve, int count, const double *in, double *out)
{
    const size_t length = (size_t)r->mine * (size_t)r->parts;
    double *local = allocate((int64_t)length * count, sizeof *local);
    for (int64_t c = 0; c < count; c++)
        memcpy(local + c * length, in + (c * r->count + r->first) * r->parts, length * sizeof *in);
    const hx_status status =
        (is_solve ? hx_solve : hx_multiply)(r->solver, HX_PLAIN, count, local, local);
    memset(out, 0, (size_t)r->count * (size_t)count * (size_t)r->parts * sizeof *out);
    for (int64_t c = 0; c < count; c++)
        memcpy(out + (c * r->count + r->first) * r->parts, local + c * length, length * sizeof *in);
    free(local);
    ASSERT_OK(
        hx_allreduce(test_context(), HX_DOUBLE, HX_SUM, (int64_t)r->count * count * r->parts, out));
    return status;
}

/* Adds the block, or its transpose, times `count` vectors to as many others. */
static void add_product(const rough *r, bool is_transposed, int rows, int cols, const double *block,
                        int count, const double *x, double *y)
{
    static const double one[2] = {1, 0};
    const CBLAS_TRANSPOSE how = is_transposed ? CblasTrans : CblasNoTrans;
    const int64_t length = (int64_t)r->count * r->parts;
    for (int c = 0; c < count; c++, x += length, y += length)
        if (r->parts == 1)
            cblas_dgemv(CblasColMajor, how, rows, cols, 1, block, rows, x, 1, 1, y, 1);
        else
            cblas_zgemv(CblasColMajor, how, rows, cols, one, block, rows, x, 1, one, y, 1);
}

/* A x, for free(). No kernel here is Hermitian and complex, so a symmetry spares half the blocks.
 */
static double *exact_product(rough *r, int count, const double *x)
{
    static double block[2 * RUN * RUN + SLACK];
    const bool is_symmetric = r->kernel.symmetry != HX_GENERAL;
    const int64_t parts = r->parts;
    double *y = rough_zeros(r, count);
    const int threads = openblas_get_num_threads();
    openblas_set_num_threads(1);
    for (int i = test_rank() * RUN; i < r->count; i += test_size() * RUN)
        for (int j = is_symmetric ? i : 0; j < r->count; j += RUN) {
            const int rows = (int)hx_min(RUN, r->count - i);
            const int cols = (int)hx_min(RUN, r->count - j);
            rough_block(r, i, rows, j, cols, block);
            add_product(r, false, rows, cols, block, count, x + j * parts, y + i * parts);
            if (is_symmetric && j > i)
                add_product(r, true, rows, cols, block, count, x + i * parts, y + j * parts);
        }
    openblas_set_num_threads(threads);
    ASSERT_OK(hx_allreduce(test_context(), HX_DOUBLE, HX_SUM, parts * r->count * count, y));
    return y;
}

double rough_residual(rough *r, int count, const double *image, const double *source)
{
    const int64_t length = (int64_t)r->count * r->parts;
    double *y = exact_product(r, count, source);
    double worst = 0;
    for (int64_t c = 0; c < count; c++) {
        double squares[2] = {0, 0};
        for (int64_t i = c * length; i < (c + 1) * length; i++) {
            squares[0] += (image[i] - y[i]) * (image[i] - y[i]);
            squares[1] += image[i] * image[i];
        }
        worst = isnan(squares[0]) ? INFINITY : fmax(worst, sqrt(squares[0] / squares[1]));
    }
    free(y);
    return worst;
}
