/* The part of template.h that the AVX-512 routines share, and their transposition. */
#if defined(__x86_64__) && defined(__GNUC__) && !defined(HX_WITHOUT_AVX512)
#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f")))
#define AVX512_INLINE AVX512 __attribute__((always_inline)) inline
#define INTRINSIC(name) _Generic((REAL)0, float : _mm512_##name##_ps, double : _mm512_##name##_pd)

enum { EACH = LANES / PARTS /* entries in a register */, TURNED_ROWS = 256 };

static inline uint16_t first_entries(int count)
{
    return (uint16_t)((1U << hx_min(count, EACH) * PARTS) - 1);
}

/* Transposes the square of `a` at this row. Missing rows are zeros, and missing columns repeat. A
 * perfect shuffle of the registers, done once for each bit of EACH, swaps the two indices. */
AVX512_INLINE static void turn_square(lanes *out, const entry *const *columns, int row, int rows)
{
    lane_mask low;
    for (int i = 0; i < LANES; i++)
        low[i] = i / PARTS % 2 * LANES + i / PARTS / 2 * PARTS + i % PARTS;
    const lane_mask high = low + LANES / 2;
    lanes now[EACH];
#pragma GCC unroll 16
    for (int i = 0; i < EACH; i++)
        now[i] = INTRINSIC(maskz_loadu)(first_entries(rows - row), columns[i] + row);
#pragma GCC unroll 4
    for (int bit = 1; bit < EACH; bit *= 2) {
        lanes next[EACH];
#pragma GCC unroll 16
        for (int i = 0; i < EACH; i++)
            next[i] = INTRINSIC(permutex2var)(now[i / 2], (__m512i)(i % 2 ? high : low),
                                              now[i / 2 + EACH / 2]);
#pragma GCC unroll 16
        for (int i = 0; i < EACH; i++)
            now[i] = next[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < EACH; i++)
        out[i] = now[i];
}

/* Turns up to TURNED_ROWS of the rows of `from`, a register's worth of its columns at a time. */
AVX512 static void turn_rows(block to, block from, const int *rows, const int *cols, int top)
{
    const int height = (int)hx_min(from.rows - top, TURNED_ROWS);
    const block source = block_rows(from, top, height);
    lanes turned[TURNED_ROWS];
    for (int first = 0; first < to.rows; first += EACH) {
        const entry *columns[EACH];
        const entry *later[EACH];
        for (int i = 0; i < EACH; i++) {
            const int places[2] = {(int)hx_min(first + i, to.rows - 1),
                                   (int)hx_min(first + EACH + i, to.rows - 1)};
            columns[i] = column(source, rows ? rows[places[0]] : places[0]);
            later[i] = column(source, rows ? rows[places[1]] : places[1]);
        }
        for (int row = 0; row < height; row += EACH) {
#pragma GCC unroll 16
            for (int i = 0; i < EACH; i++)
                __builtin_prefetch(later[i] + row);
            turn_square(turned + row, columns, row, height);
        }
        const uint16_t mask = first_entries(to.rows - first);
        for (int j = cols ? 0 : top; j < (cols ? to.cols : top + height); j++) {
            const int row = (cols ? cols[j] : j) - top;
            if (row >= 0 && row < height)
                INTRINSIC(mask_storeu)(column(to, j) + first, mask, turned[row]);
        }
    }
}
#endif

/* to(i, j) = from(cols[j], rows[i]). False, with nothing done, if the processor cannot, if the
 * block is too thin to gain, or if `cols` would be searched too many times. */
static bool transpose_in_registers(block to, block from, const int *rows, const int *cols)
{
#ifdef AVX512
    if (__builtin_cpu_supports("avx512f") && to.rows > 2 && to.cols > 2 &&
        (!cols || from.rows <= 4 * TURNED_ROWS)) {
        from.rows = cols ? from.rows : to.cols;
        for (int top = 0; top < from.rows; top += TURNED_ROWS)
            turn_rows(to, from, rows, cols, top);
        return true;
    }
#endif
    (void)to, (void)from, (void)rows, (void)cols;
    return false;
}
