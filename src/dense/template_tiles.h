/* The part of template.h that multiplies in AVX-512 registers.
 *
 * A factorization is a million products of blocks some tens wide, each into a block that is not in
 * cache. BLAS repacks both factors every time and then waits for memory; this packs one strip, and
 * fetches the next tile of the result while it works on the present one. */
#ifdef AVX512
/* A tile is up to TALL registers by WIDE columns. A strip of DEEP columns fits the first cache. */
enum { TALL = 4, WIDE = 6, DEEP = 96 };

/* c += strip b, in real numbers. A complex column z of the strip is the two columns z and i z,
 * which meet the two parts of b's entry. */
typedef struct {
    const lanes *strip;
    int depth;
    const REAL *b;
    ptrdiff_t b_down;
    REAL *c;
    ptrdiff_t c_across;
    uint16_t last_lanes; /* a mask of those in the last register */
    bool adds;           /* else it overwrites c */
} tile_row;

AVX512_INLINE static void multiply_tile(const tile_row *t, int first, ptrdiff_t b_across,
                                        const int tall, const int wide)
{
    const REAL *b = t->b + first * b_across;
    REAL *c = t->c + first * t->c_across;
    lanes sums[WIDE][TALL] = {0};
#pragma GCC unroll 8
    for (int j = wide; j < 2 * wide; j++)
#pragma GCC unroll 5
        for (int v = 0; v <= tall; v++)
            __builtin_prefetch(c + j * t->c_across + v * LANES, 1);
    const lanes *a = t->strip;
    for (int k = 0; k < t->depth; k++, b += t->b_down) {
#pragma GCC unroll 2
        for (int part = 0; part < PARTS; part++, a += tall)
#pragma GCC unroll 8
            for (int j = 0; j < wide; j++)
#pragma GCC unroll 4
                for (int v = 0; v < tall; v++)
                    sums[j][v] =
                        INTRINSIC(fmadd)(a[v], INTRINSIC(set1)(b[j * b_across + part]), sums[j][v]);
    }
#pragma GCC unroll 8
    for (int j = 0; j < wide; j++)
#pragma GCC unroll 4
        for (int v = 0; v < tall; v++) {
            const uint16_t mask = v == tall - 1 ? t->last_lanes : UINT16_MAX;
            sums[j][v] +=
                INTRINSIC(maskz_loadu)(t->adds ? mask : 0, c + j * t->c_across + v * LANES);
        }
#pragma GCC unroll 8
    for (int j = 0; j < wide; j++)
#pragma GCC unroll 4
        for (int v = 0; v < tall; v++)
            INTRINSIC(mask_storeu)
    (c + j * t->c_across + v * LANES, v == tall - 1 ? t->last_lanes : UINT16_MAX, sums[j][v]);
}

AVX512_INLINE static void multiply_tiles(const tile_row *t, int cols, ptrdiff_t b_across,
                                         const int tall)
{
    int first = 0;
    for (; first + WIDE <= cols; first += WIDE)
        multiply_tile(t, first, b_across, tall, WIDE);
    for (; first + 2 <= cols; first += 2)
        multiply_tile(t, first, b_across, tall, 2);
    if (first < cols)
        multiply_tile(t, first, b_across, tall, 1);
}

AVX512_INLINE static void pack_strip(lanes *strip, const tile_row *t, block a, REAL alpha,
                                     REAL turn, const int tall)
{
    lanes signs = {0};
    for (int i = 0; i < LANES; i++)
        signs[i] = i % 2 ? turn : -turn;
    for (int k = 0; k < a.cols; k++, strip += PARTS * tall)
        for (int v = 0; v < tall; v++) {
            const uint16_t mask = v == tall - 1 ? t->last_lanes : UINT16_MAX;
            strip[v] = alpha * INTRINSIC(maskz_loadu)(mask, (const REAL *)column(a, k) + v * LANES);
            if (IS_COMPLEX)
                strip[tall + v] =
                    signs * (IS_SINGLE ? (lanes)_mm512_permute_ps((__m512)strip[v], 0xB1)
                                       : (lanes)_mm512_permute_pd((__m512d)strip[v], 0x55));
        }
}

/* c is one strip, and a is that strip of op_a(a). */
AVX512_INLINE static void multiply_strip(block c, bool adds, REAL alpha, block_op op_a, block a,
                                         block_op op_b, block b, const int tall)
{
    lanes strip[DEEP * TALL];
    lanes turned[DEEP * TALL / PARTS];
    const ptrdiff_t strides[2] = {PARTS, (ptrdiff_t)PARTS * b.ld};
    tile_row t = {.strip = strip,
                  .b_down = strides[op_b != OP_PLAIN],
                  .c = c.data,
                  .c_across = (ptrdiff_t)PARTS * c.ld,
                  .last_lanes = first_entries(c.rows - (tall - 1) * EACH)};
    const int inner = op_a == OP_PLAIN ? a.cols : a.rows;
    const int passes = (inner * PARTS + DEEP - 1) / DEEP;
    const int step = (inner + passes - 1) / passes;
    for (int first = 0; first < inner; first += step) {
        t.depth = (int)hx_min(step, inner - first);
        t.b = (const REAL *)b.data + first * t.b_down;
        t.adds = adds || first > 0;
        const block part = op_a == OP_PLAIN ? block_cols(a, first, t.depth)
                                            : block_at(a.type, turned, c.rows, t.depth);
        if (op_a != OP_PLAIN)
            take(part, op_a, block_rows(a, first, t.depth), NULL, NULL);
        pack_strip(strip, &t, part, alpha, op_b == OP_ADJOINT ? -1 : 1, tall);
        if (op_b == OP_PLAIN)
            multiply_tiles(&t, c.cols, strides[1], tall);
        else
            multiply_tiles(&t, c.cols, PARTS, tall);
    }
}

AVX512 static void multiply_strips(block c, bool is_lower, bool adds, REAL alpha, block_op op_a,
                                   block a, block_op op_b, block b)
{
    const int registers = (c.rows + EACH - 1) / EACH;
    const int most =
        is_lower && IS_SINGLE && !IS_COMPLEX ? TALL / 2 : TALL; /* to follow the diagonal */
    for (int strips = (registers + most - 1) / most, done = 0; strips > 0; strips--) {
        const int tall = (registers - done + strips - 1) / strips;
        const int first = done * EACH;
        const int count = (int)hx_min((int64_t)tall * EACH, c.rows - first);
        const block c_strip =
            block_cols(block_rows(c, first, count), 0, is_lower ? first + count : c.cols);
        const block a_strip =
            op_a == OP_PLAIN ? block_rows(a, first, count) : block_cols(a, first, count);
        if (tall == 4) /* each size is compiled for itself, so that its sums stay in registers */
            multiply_strip(c_strip, adds, alpha, op_a, a_strip, op_b, b, 4);
        else if (tall == 3)
            multiply_strip(c_strip, adds, alpha, op_a, a_strip, op_b, b, 3);
        else if (tall == 2)
            multiply_strip(c_strip, adds, alpha, op_a, a_strip, op_b, b, 2);
        else
            multiply_strip(c_strip, adds, alpha, op_a, a_strip, op_b, b, 1);
        done += tall;
    }
}
#endif

/* c = alpha op(a) op(b) + beta c, perhaps only in and near the lower triangle. False, with nothing
 * done, if the processor cannot. */
static bool multiply_in_registers(block c, bool is_lower, double beta, double alpha, block_op op_a,
                                  block a, block_op op_b, block b)
{
#ifdef AVX512
    if (__builtin_cpu_supports("avx512f")) {
        multiply_strips(c, is_lower, beta != 0, (REAL)alpha, op_a, a, op_b, b);
        return true;
    }
#endif
    (void)c, (void)is_lower, (void)beta, (void)alpha, (void)op_a, (void)a, (void)op_b, (void)b;
    return false;
}
