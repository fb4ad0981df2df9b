/* The part of template.h that multiplies in registers.
 *
 * A factorization is a million products of blocks some tens wide, each into a block that is not in
 * cache. BLAS repacks both factors every time and then waits for memory; this packs one strip, and
 * fetches the next tile of the result while it works on the present one. */

/* A tile is up to TALL registers by WIDE columns, and has up to SUMS of them: three quarters of the
 * processor's. A strip of DEEP columns fits the first cache. */
#if VECTOR_BYTES == 32 &&                                                                          \
    defined(__clang__) /* which spills sums unless it has a register to spare */
enum { TALL = 2, WIDE = 6, SUMS = 12, DEEP = 192 };
#elif VECTOR_BYTES == 32
enum { TALL = 3, WIDE = 6, SUMS = 12, DEEP = 192 };
#else
enum { TALL = 4, WIDE = 6, SUMS = 24, DEEP = 96 };
#endif

/* c += strip b, in real numbers. A complex column z of the strip is the two columns z and i z,
 * which meet the two parts of b's entry. */
typedef struct {
    const lanes *strip;
    int depth;
    const REAL *b;
    ptrdiff_t b_down;
    REAL *c;
    ptrdiff_t c_across;
    lane_prefix last_lanes; /* those in the last register */
    bool adds;              /* else it overwrites c */
} tile_row;

INLINE void multiply_tile(const tile_row *t, int first, ptrdiff_t b_across, const int tall,
                          const int wide)
{
    const REAL *b = t->b + first * b_across;
    const ptrdiff_t across = t->c_across;
    const lane_prefix last = t->last_lanes;
    REAL *c = t->c + first * across;
    lanes sums[WIDE][TALL] = {0};
    HX_UNROLLED
    for (int j = wide; j < 2 * wide; j++) {
        HX_UNROLLED
        for (int v = 0; v < tall + LINE_BYTES / VECTOR_BYTES; v += LINE_BYTES / VECTOR_BYTES)
            __builtin_prefetch(c + j * across + v * LANES, 1);
    }
    /* One column a turn: given two, GCC runs out of registers. */
    ptrdiff_t step = IS_COMPLEX ? 1 : t->b_down;
    const lanes *end = t->strip + t->depth * PARTS * tall;
    for (const lanes *a = t->strip; a < end; a += tall) {
        HX_UNROLLED
        for (int j = 0; j < wide; j++) {
            HX_UNROLLED
            for (int v = 0; v < tall; v++)
                sums[j][v] = fused(a[v], broadcast(b[j * b_across]), sums[j][v]);
        }
        b += step;
        step = IS_COMPLEX ? t->b_down - step : step;
    }
    if (t->adds) {
        HX_UNROLLED
        for (int j = 0; j < wide; j++) {
            HX_UNROLLED
            for (int v = 0; v < tall; v++)
                sums[j][v] += load_first(c + j * across + v * LANES, prefix_at(v, tall, last));
        }
    }
    HX_UNROLLED
    for (int j = 0; j < wide; j++) {
        HX_UNROLLED
        for (int v = 0; v < tall; v++)
            store_first(c + j * across + v * LANES, prefix_at(v, tall, last), sums[j][v]);
    }
}

INLINE void multiply_tiles(const tile_row *t, int cols, ptrdiff_t b_across, const int tall)
{
    const int wide = SUMS / tall < WIDE ? SUMS / tall : WIDE;
    int first = 0;
    for (; first + wide <= cols; first += wide)
        multiply_tile(t, first, b_across, tall, wide);
    for (; first + 2 <= cols; first += 2)
        multiply_tile(t, first, b_across, tall, 2);
    if (first < cols)
        multiply_tile(t, first, b_across, tall, 1);
}

INLINE void pack_strip(lanes *strip, const tile_row *t, block a, REAL alpha, REAL turn,
                       const int tall)
{
    const lane_prefix last = t->last_lanes;
    for (int k = 0; k < a.cols; k++, strip += PARTS * tall)
        for (int v = 0; v < tall; v++) {
            strip[v] = alpha * load_first(column(a, k) + v * EACH, prefix_at(v, tall, last));
            if (IS_COMPLEX)
                strip[tall + v] = quarter_turn(strip[v], turn);
        }
}

/* c is one strip, and a is that strip of op_a(a). */
INLINE void multiply_strip(block c, bool adds, REAL alpha, block_op op_a, block a, block_op op_b,
                           block b, const int tall)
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

/* c = alpha op(a) op(b), or c plus that, perhaps only in and near the lower triangle. */
static void multiply_in_registers(block c, bool is_lower, bool adds, double factor, block_op op_a,
                                  block a, block_op op_b, block b)
{
    const REAL alpha = (REAL)factor;
    const int registers = (c.rows + EACH - 1) / EACH;
    const int most = is_lower && EACH > 8 ? TALL / 2 : TALL; /* to follow the diagonal */
    for (int strips = (registers + most - 1) / most, done = 0; strips > 0; strips--) {
        const int tall = (registers - done + strips - 1) / strips;
        const int first = done * EACH;
        const int count = (int)hx_min((int64_t)tall * EACH, c.rows - first);
        const block c_strip =
            block_cols(block_rows(c, first, count), 0, is_lower ? first + count : c.cols);
        const block a_strip =
            op_a == OP_PLAIN ? block_rows(a, first, count) : block_cols(a, first, count);
        if (TALL > 3 &&
            tall == 4) /* each size is compiled for itself, so that its sums stay in registers */
            multiply_strip(c_strip, adds, alpha, op_a, a_strip, op_b, b, 4);
        else if (TALL > 2 && tall == 3)
            multiply_strip(c_strip, adds, alpha, op_a, a_strip, op_b, b, 3);
        else if (tall == 2)
            multiply_strip(c_strip, adds, alpha, op_a, a_strip, op_b, b, 2);
        else
            multiply_strip(c_strip, adds, alpha, op_a, a_strip, op_b, b, 1);
        done += tall;
    }
}
