/* Blocks of the built-in kernels, a tile at a time: first the squared distances, then the profile
 * over them as one flat array. So thin blocks fill the vectors as well as square ones, and every
 * entry goes through the same instructions wherever it lies. */
#include <hierax/builtin.h>

#include <string.h>

#include "base/memory.h"
#include "base/vectorize.h"
#include "kernel/matern.h"
#include "kernel/vector_math.h"

/* Entries in a tile, which stays in the first-level cache with its rows' coordinates. */
enum { TILE = 1024, TILE_ROWS = 512, MOST_AXES = 6 };

/* Some points, padded to whole vectors. A periodic axis becomes the two axes of a circle. */
typedef struct {
    int count;
    int64_t first;
    _Alignas(64) double x[MOST_AXES][TILE_ROWS];
} strip;

/* Whole columns, or a part of one, so that its entries are contiguous in the block. */
typedef struct {
    int64_t first_row, first_column;
    int rows, columns;
    _Alignas(64) double squares[TILE + VECTOR_LANES];
} tile;

/* The axes that distances are measured along. */
typedef struct {
    int axes;
    const double *periods;
    double stretch[MOST_AXES];
} metric;

static int vectors_for(int count)
{
    return (count + VECTOR_LANES - 1) / VECTOR_LANES;
}

static metric metric_of(const profile *p)
{
    metric m = {3, p->periods, {p->stretch[0], p->stretch[1], p->stretch[2]}};
    for (int axis = 0; axis < 3; axis++)
        if (p->periods[axis] > 0)
            m.stretch[m.axes++] = m.stretch[axis] *= p->periods[axis] / (2 * M_PI);
    return m;
}

/* Replaces x by the cosine of its angle. The remainder is exact, so far images lose no digits. */
HX_VECTORIZED static void wind(int vectors, double period, double *restrict x,
                               double *restrict sines)
{
    for (int i = 0; i < vectors * VECTOR_LANES; i++)
        if (!(fabs(x[i]) < period))
            x[i] = fmod(x[i], period);
    for (int i = 0; i < vectors * VECTOR_LANES; i++) {
        const vector_phase phase = vector_cispi(2 * x[i] / period);
        x[i] = phase.cosine;
        sines[i] = phase.sine;
    }
}

static void load_strip(strip *s, const metric *m, const hx_points *points, int64_t first)
{
    const double *const coordinates[] = {points->x, points->y, points->z};
    s->first = first;
    s->count = (int)hx_min(points->count - first, TILE_ROWS);
    const int vectors = vectors_for(s->count);
    for (int axis = 0, extra = 3; axis < 3; axis++) {
        for (int i = 0; i < VECTOR_LANES; i++)
            s->x[axis][(vectors - 1) * VECTOR_LANES + i] = 0;
        memcpy(s->x[axis], coordinates[axis] + first, s->count * sizeof(double));
        if (m->periods[axis] > 0)
            wind(vectors, m->periods[axis], s->x[axis], s->x[extra++]);
    }
}

/* Each column's padding is overwritten by the next column. */
VECTOR_INLINE void add_squares(tile *restrict t, const strip *rows, const strip *columns,
                               const metric *m, const int axes)
{
    const int count = t->rows;
    for (int j = 0; j < t->columns; j++) {
        double x[MOST_AXES], stretch[MOST_AXES];
        for (int a = 0; a < axes; a++) {
            x[a] = columns->x[a][t->first_column - columns->first + j];
            stretch[a] = m->stretch[a];
        }
        for (int64_t first = 0; first < count; first += VECTOR_LANES) {
#pragma omp simd
            for (int64_t lane = 0; lane < VECTOR_LANES; lane++) {
                double square = -0.0;
#pragma GCC unroll 6
                for (int a = 0; a < axes; a++) {
                    const double d = (rows->x[a][first + lane] - x[a]) * stretch[a];
                    square += d * d;
                }
                t->squares[(int64_t)j * count + first + lane] = square;
            }
        }
    }
}

/* Returns whether two points coincide. */
HX_VECTORIZED static bool measure(tile *restrict t, const strip *rows, const strip *columns,
                                  const metric *m)
{
    const int count = t->rows * t->columns;
    if (m->axes == 3) /* each number of axes is compiled for itself */
        add_squares(t, rows, columns, m, 3);
    else if (m->axes == 4)
        add_squares(t, rows, columns, m, 4);
    else if (m->axes == 5)
        add_squares(t, rows, columns, m, 5);
    else
        add_squares(t, rows, columns, m, 6);
    for (int i = 0; i < VECTOR_LANES; i++)
        t->squares[count + i] = 1;
    /* Only a zero's bits borrow from the sign. */
    uint64_t borrows = 0;
    for (int i = 0; i < vectors_for(count) * VECTOR_LANES; i++)
        borrows |= vector_bits(t->squares[i]) - 1;
    return borrows >> 63;
}

static void apply_profile(const tile *t, const profile *shape, int64_t parts, double *entries)
{
    const int count = t->rows * t->columns;
    const int whole = count - count % VECTOR_LANES;
    shape->map(shape, whole / VECTOR_LANES, t->squares, entries);
    if (whole < count) {
        double last[2 * VECTOR_LANES];
        shape->map(shape, 1, t->squares + whole, last);
        memcpy(entries + whole * parts, last, (count - whole) * parts * sizeof *last);
    }
}

HX_VECTORIZED static void set_diagonal(const tile *t, const profile *p, const hx_points *rows,
                                       const hx_points *columns, int64_t parts, double *entries)
{
    const int64_t *index = rows->index + t->first_row;
    const double *noise = p->point_noise ? columns->payloads : NULL;
    for (int64_t j = 0; j < t->columns; j++) {
        const int64_t column = t->first_column + j;
        int64_t matches = 0;
        int64_t places = 0; /* their sum: with one match, where to look */
        for (int64_t i = 0; i < t->rows; i++) {
            matches += index[i] == columns->index[column];
            places += index[i] == columns->index[column] ? i : 0;
        }
        for (int64_t i = matches == 1 ? places : 0; matches > 0; i++) {
            if (index[i] != columns->index[column])
                continue;
            double *entry = entries + (j * t->rows + i) * parts;
            entry[0] = p->diagonal[0] + (noise ? noise[column] : 0);
            if (parts == 2)
                entry[1] = p->diagonal[1];
            matches--;
        }
    }
}

static hx_builtin with_defaults(const hx_builtin *parameters)
{
    hx_builtin p = *parameters;
    p.length = p.length == 0 ? 1 : p.length;
    p.variance = p.variance == 0 ? 1 : p.variance;
    p.smoothness =
        p.smoothness == 0 && p.family == HX_MATERN ? MATERN_DEFAULT_SMOOTHNESS : p.smoothness;
    for (int axis = 0; axis < 3; axis++)
        p.lengths[axis] = p.lengths[axis] == 0 ? p.length : p.lengths[axis];
    return p;
}

int profile_fill(const profile *shape, const hx_points *rows, const hx_points *columns,
                 double *block)
{
    const int64_t parts = shape->is_complex ? 2 : 1;
    const metric m = metric_of(shape);
    tile t;
    strip down, across;
    for (t.first_row = 0; t.first_row < rows->count; t.first_row += TILE_ROWS) {
        load_strip(&down, &m, rows, t.first_row);
        t.rows = down.count;
        const int width = t.rows == rows->count ? TILE / t.rows : 1;
        for (t.first_column = 0; t.first_column < columns->count; t.first_column += t.columns) {
            if (t.first_column % TILE_ROWS == 0)
                load_strip(&across, &m, columns, t.first_column);
            t.columns = (int)hx_min(across.first + across.count - t.first_column, width);
            double *entries = block + (t.first_column * rows->count + t.first_row) * parts;
            const bool coincide = measure(&t, &down, &across, &m);
            apply_profile(&t, shape, parts, entries);
            if (coincide && shape->point_noise && !columns->payloads)
                return 1;
            if (coincide)
                set_diagonal(&t, shape, rows, columns, parts, entries);
        }
    }
    return 0;
}

static int fill_block(void *data, const hx_points *rows, const hx_points *columns, void *block)
{
    const hx_builtin p = with_defaults(data);
    const profile shape = profile_of(&p);
    return profile_fill(&shape, rows, columns, block);
}

static bool is_positive(double value)
{
    return isnormal(value) && value > 0;
}

static hx_status check_parameters(const hx_builtin *p)
{
    if (!hx_family_name(p->family))
        return hx_fail(HX_ERROR_ARGUMENT, "there is no kernel family %d", (int)p->family);
    for (int axis = 0; axis < 3; axis++) {
        if (!is_positive(p->length) || !is_positive(p->lengths[axis]))
            return hx_fail(HX_ERROR_ARGUMENT, "the kernel's lengths must be positive and finite");
        if (p->lengths[axis] != p->length && !hx_family_is_covariance(p->family))
            return hx_fail(HX_ERROR_ARGUMENT, "only a covariance has a length for each axis");
        if (p->periods[axis] != 0 && !is_positive(p->periods[axis]))
            return hx_fail(HX_ERROR_ARGUMENT, "a period must be finite and not negative");
        if (p->periods[axis] != 0 && !hx_family_is_covariance(p->family))
            return hx_fail(HX_ERROR_ARGUMENT, "only a covariance has periods");
    }
    if (!is_positive(p->variance))
        return hx_fail(HX_ERROR_ARGUMENT, "the kernel's variance must be positive and finite");
    if (!isfinite(p->nugget) || p->nugget < 0)
        return hx_fail(HX_ERROR_ARGUMENT, "the kernel's nugget must be finite and not negative");
    if (p->family != HX_MATERN && p->smoothness != 0)
        return hx_fail(HX_ERROR_ARGUMENT, "only the matern kernel takes a smoothness");
    if (p->family == HX_MATERN &&
        !(p->smoothness >= MATERN_LEAST_SMOOTHNESS && p->smoothness <= MATERN_MOST_SMOOTHNESS))
        return hx_fail(HX_ERROR_ARGUMENT, "the smoothness must be from %g to %g, not %g",
                       MATERN_LEAST_SMOOTHNESS, MATERN_MOST_SMOOTHNESS, p->smoothness);
    for (int part = 0; part < 2; part++) {
        if (!isfinite(p->diagonal[part]) || !isfinite(p->wavenumber[part]))
            return hx_fail(HX_ERROR_ARGUMENT, "the diagonal and the wavenumber must be finite");
    }
    if (p->diagonal[1] != 0 && p->family != HX_HELMHOLTZ)
        return hx_fail(HX_ERROR_ARGUMENT, "the %s kernel is real, and so is its diagonal",
                       hx_family_name(p->family));
    return HX_OK;
}

hx_status hx_builtin_kernel(const hx_builtin *parameters, hx_kernel *kernel)
{
    if (!parameters || !kernel)
        return hx_fail(HX_ERROR_ARGUMENT, "the parameters and the kernel must not be NULL");
    const hx_builtin p = with_defaults(parameters);
    HX_TRY(check_parameters(&p));
    *kernel = (hx_kernel){
        .entries = fill_block,
        .data = (void *)parameters,
        .symmetry = hx_family_is_covariance(p.family) ? HX_POSITIVE_DEFINITE : HX_SYMMETRIC,
        .is_complex = p.family == HX_HELMHOLTZ,
        .thread_safe = true,
        .smooth = true,
    };
    memcpy(kernel->periods, p.periods, sizeof p.periods);
    if (p.lengths[0] != p.lengths[1] || p.lengths[0] != p.lengths[2])
        memcpy(kernel->lengths, p.lengths, sizeof p.lengths);
    return HX_OK;
}
