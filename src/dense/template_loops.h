/* The part of template.h that BLAS lacks. Where it can, it treats a complex column as a real one of
 * twice the length, which compilers vectorize. */

/* In single precision smaller entries become zero, lest their products be subnormal and slow.
 */
static const float NEGLIGIBLE = 0x1p-60F;

enum { TILE = 16, STRIP = 256, FETCH_AHEAD = 6, FETCHED_BYTES = 2048 };

static inline entry conjugated(entry value)
{
    return IS_COMPLEX ? (entry)__builtin_complex(creal(value), -cimag(value)) : value;
}

/* Without C's recovery of infinities, which would call a library for each product. */
static inline double complex times(double complex a, double complex b)
{
    if (!IS_COMPLEX)
        return creal(a) * creal(b);
    return __builtin_complex(creal(a) * creal(b) - cimag(a) * cimag(b),
                             creal(a) * cimag(b) + cimag(a) * creal(b));
}

static double complex get(block a, int i, int j)
{
    return column(a, j)[i];
}

static void conjugate(block a)
{
    for (int j = 0; IS_COMPLEX && j < a.cols; j++)
        for (int i = 0; i < a.rows; i++)
            column(a, j)[i] = conjugated(column(a, j)[i]);
}

/* Columns are short and come in any order, which defeats the processor's own prefetching. */
static inline void fetch_column(block a, const int *order, int j, int count)
{
    const char *start = j < count ? (const char *)column(a, order ? order[j] : j) : NULL;
    const int64_t bytes = hx_min(a.rows * (int64_t)sizeof(entry), FETCHED_BYTES);
    for (int64_t offset = 0; start && offset < bytes + LINE_BYTES; offset += LINE_BYTES)
        __builtin_prefetch(start + offset);
}

static void take_plain(block to, block from, const int *rows, const int *cols)
{
    if (to.rows == 1 && !rows) {
        for (int j = 0; j < to.cols; j++)
            *column(to, j) = *column(from, cols ? cols[j] : j);
        return;
    }
    for (int j = 0; j < to.cols; j++) {
        entry *restrict out = column(to, j);
        const entry *restrict in = column(from, cols ? cols[j] : j);
        fetch_column(from, cols, j + FETCH_AHEAD, to.cols);
        if (rows)
            for (int i = 0; i < to.rows; i++)
                out[i] = in[rows[i]];
        else
            memcpy(out, in, (size_t)to.rows * sizeof *out);
    }
}

static void take_transposed(block to, block from, const int *rows, const int *cols)
{
    for (int first = 0; first < to.rows; first += TILE) {
        const int count = (int)hx_min(TILE, to.rows - first);
        const entry *in[TILE];
        for (int i = 0; i < count; i++)
            in[i] = column(from, rows ? rows[first + i] : first + i);
        for (int j = 0; j < to.cols; j++) {
            entry *restrict out = column(to, j) + first;
            const int source = cols ? cols[j] : j;
            if (j < TILE)
                fetch_column(from, rows, first + TILE + j, to.rows);
            for (int i = 0; i < count; i++)
                out[i] = in[i][source];
        }
    }
}

static void take(block to, block_op op, block from, const int *rows, const int *cols)
{
    if (op == OP_PLAIN)
        take_plain(to, from, rows, cols);
    else if (!transpose_in_registers(to, from, rows, cols))
        take_transposed(to, from, rows, cols);
    if (op == OP_ADJOINT)
        conjugate(to);
}

static void add(block to, block from)
{
    for (int j = 0; j < to.cols; j++) {
        entry *restrict out = column(to, j);
        for (int i = 0; i < to.rows; i++)
            out[i] += column(from, j)[i];
    }
}

/* A factor for each real number in `count` rows from `first` on. */
static inline void spread_factors(double *factors, const double *rows, int first, int count)
{
    for (int i = 0; i < count; i++)
        for (int part = 0; part < PARTS; part++)
            factors[i * PARTS + part] = rows ? rows[first + i] : 1;
}

/* The direction is a constant where this is inlined. */
static inline __attribute__((always_inline)) bool rescale(block to, block from, const double *rows,
                                                          const double *cols, bool to_wide)
{
    int64_t unbounded = 0;
    for (int first = 0; first < to.rows; first += STRIP) {
        const int count = (int)hx_min(STRIP, to.rows - first);
        double factors[STRIP * PARTS];
        if (rows || first == 0)
            spread_factors(factors, rows, first, count);
        for (int j = 0; j < to.cols; j++) {
            const block wide = block_rows(block_cols(to_wide ? to : from, j, 1), first, count);
            double *long_parts = wide.data;
            REAL *parts = (REAL *)(column(to_wide ? from : to, j) + first);
            const double factor = cols ? cols[j] : 1;
#pragma omp simd reduction(| : unbounded)
            for (int i = 0; i < count * PARTS; i++) {
                const double value = (to_wide ? parts[i] : long_parts[i]) * factors[i] * factor;
                unbounded |= !(fabs(value) <= DBL_MAX);
                const REAL rounded = (REAL)value;
                if (to_wide)
                    long_parts[i] = value;
                else
                    parts[i] = fabsf((float)rounded) < NEGLIGIBLE ? 0 : rounded;
            }
        }
    }
    return !unbounded;
}

static bool narrow(block to, block wide, const double *rows, const double *cols)
{
    return rescale(to, wide, rows, cols, false);
}

static bool widen(block wide, block from, const double *rows, const double *cols)
{
    return rescale(wide, from, rows, cols, true);
}

/* It compares bits, which sort as the moduli do, with NaN last. Clang vectorizes no
 * maximum of floating-point numbers. */
static void column_peaks(block a, double *peaks)
{
    const lane_integer without_sign = IS_SINGLE ? INT32_MAX : INT64_MAX;
    for (int j = 0; j < a.cols; j++) {
        const REAL *parts = (const REAL *)column(a, j);
        lane_integer largest = 0;
        for (int64_t i = 0; i < (int64_t)a.rows * PARTS; i++) {
            lane_integer bits;
            memcpy(&bits, parts + i, sizeof bits);
            bits &= without_sign;
            largest = bits > largest ? bits : largest;
        }
        REAL peak;
        memcpy(&peak, &largest, sizeof peak);
        peaks[j] = isnan(peak) ? INFINITY : peak;
    }
}

static double squares(block a)
{
    double sum = 0;
    for (int j = 0; j < a.cols; j++) {
        const REAL *parts = (const REAL *)column(a, j);
#pragma omp simd reduction(+ : sum)
        for (int64_t i = 0; i < (int64_t)a.rows * PARTS; i++)
            sum += (double)parts[i] * parts[i];
    }
    return sum;
}

/* Rows go side by side in the vector registers, a tile of them at a time. */
static inline __attribute__((always_inline)) void dot_rows(block a, block b, const double *weights,
                                                           double complex *dots, const int rows)
{
    double sums[2][TILE] = {0};
    for (int j = 0; j < a.cols; j++) {
        const double weight = weights ? weights[j] : 1;
        for (int i = 0; i < rows; i++) {
            const double complex term =
                times(weight * conjugated(column(a, j)[i]), weight * column(b, j)[i]);
            sums[0][i] += creal(term);
            sums[1][i] += IS_COMPLEX ? cimag(term) : 0;
        }
    }
    for (int i = 0; i < rows; i++)
        dots[i] = __builtin_complex(sums[0][i], sums[1][i]);
}

static void row_dots(block a, block b, const double *weights, double complex *dots)
{
    int i = 0;
    for (; i + TILE <= a.rows; i += TILE)
        dot_rows(block_rows(a, i, TILE), block_rows(b, i, TILE), weights, dots + i, TILE);
    for (; i < a.rows; i++)
        dot_rows(block_rows(a, i, 1), block_rows(b, i, 1), weights, dots + i, 1);
}

static void row_axpy(block y, const double complex *factors, block x)
{
    for (int j = 0; j < y.cols; j++)
        for (int i = 0; i < y.rows; i++)
            column(y, j)[i] += (entry)times(factors[i], column(x, j)[i]);
}

/* One stream through memory, at twice the speed of BLAS's two. */
static void multiply_both_ways(block a, block left, block left_product, block right,
                               block right_product, bool conjugates)
{
    const REAL *restrict x = left.data;
    REAL *restrict y = right_product.data;
    (void)conjugates;
    for (int j = 0; j < a.cols; j++) {
        const REAL *restrict parts = (const REAL *)column(a, j);
        const REAL real = (REAL)creal(*column(right, j));
#if IS_COMPLEX
        const REAL imaginary = (REAL)cimag(*column(right, j));
        const REAL sign = conjugates ? -1 : 1;
#endif
        REAL real_sum = 0;
        REAL imaginary_sum = 0;
#pragma omp simd reduction(+ : real_sum, imaginary_sum)
        for (int64_t i = 0; i < (int64_t)a.rows * PARTS; i += PARTS) {
#if IS_COMPLEX
            real_sum += x[i] * parts[i] - x[i + 1] * parts[i + 1];
            imaginary_sum += x[i] * parts[i + 1] + x[i + 1] * parts[i];
            y[i] += real * parts[i] - sign * imaginary * parts[i + 1];
            y[i + 1] += sign * real * parts[i + 1] + imaginary * parts[i];
#else
            real_sum += x[i] * parts[i];
            y[i] += real * parts[i];
#endif
        }
        *column(left_product, j) = (entry)__builtin_complex(real_sum, imaginary_sum);
    }
}

static inline REAL signed_weight(const sketch_run *run, int copy, int row)
{
    return (REAL)(run->weights[row] * (1 - 2 * (int)(run->signs[copy] >> row & 1)));
}

/* It adds zeros to the sum's rows past the run's, up to a whole register. */
static void sketch_rows(block sum, block a, const sketch_run *run)
{
    const int tall = (a.rows + EACH - 1) / EACH;
    const lane_prefix last = first_entries(a.rows - (tall - 1) * EACH);
    _Alignas(lanes) REAL factors[SKETCH_COPIES][SKETCH_RUN * PARTS];
    for (int copy = 0; copy < SKETCH_COPIES; copy++) {
        ((lanes *)factors[copy])[tall - 1] = (lanes){0};
        for (int i = 0; i < a.rows; i++)
            for (int part = 0; part < PARTS; part++)
                factors[copy][i * PARTS + part] = signed_weight(run, copy, i);
    }
    for (int j = 0; j < a.cols; j++) {
        const loose_lanes *in = (const loose_lanes *)column(a, j);
        const lanes end = load_first(column(a, j) + (tall - 1) * EACH, last);
        fetch_column(a, NULL, j + FETCH_AHEAD, a.cols);
        for (int copy = 0; copy < SKETCH_COPIES; copy++) {
            loose_lanes *out = (loose_lanes *)(column(sum, j) + run->first[copy]);
            const lanes *factor = (const lanes *)factors[copy];
            for (int v = 0; v < tall - 1; v++)
                out[v] = fused(factor[v], in[v], out[v]);
            out[tall - 1] = fused(factor[tall - 1], end, out[tall - 1]);
        }
    }
}

/* The sum's columns are padded to whole registers. */
static void sketch_cols(block sum, block a, const sketch_run *run)
{
    const int tall = (a.rows + EACH - 1) / EACH;
    const lane_prefix last = first_entries(a.rows - (tall - 1) * EACH);
    for (int j = 0; j < a.cols; j++) {
        const loose_lanes *in = (const loose_lanes *)column(a, j);
        const lanes end = load_first(column(a, j) + (tall - 1) * EACH, last);
        fetch_column(a, NULL, j + FETCH_AHEAD, a.cols);
        lanes factors[SKETCH_COPIES];
        lanes *out[SKETCH_COPIES];
        for (int copy = 0; copy < SKETCH_COPIES; copy++) {
            factors[copy] = broadcast(signed_weight(run, copy, j));
            out[copy] = (lanes *)column(sum, run->first[copy] + j);
        }
        for (int v = 0; v < tall; v++) {
            const lanes value = v < tall - 1 ? in[v] : end;
            for (int copy = 0; copy < SKETCH_COPIES; copy++)
                out[copy][v] = fused(factors[copy], value, out[copy][v]);
        }
    }
}
