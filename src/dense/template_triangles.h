/* The part of template.h that works on a triangle of a few columns, one column at a time. BLAS
 * would spend longer on packing than on arithmetic. */

/* A column becomes scale (itself + the sum over k < count of factors[k] times an earlier column k).
 * The earlier columns lie `across` entries apart, and the last of them next to it. */
typedef struct {
    int count;
    entry scale;
    entry factors[SMALL_TRIANGLE];
} combination;

enum { COMBINED = 8 / PARTS }; /* registers at a time, for enough sums to hide their latency */

INLINE void combine_registers(entry *out, ptrdiff_t across, const combination *with,
                              lane_prefix last, const int tall)
{
    lanes sums[COMBINED][PARTS] = {0};
    HX_UNROLLED
    for (int v = 0; v < tall; v++)
        sums[v][0] = load_first(out + v * EACH, prefix_at(v, tall, last));
    for (int k = 0; k < with->count; k++) {
        const entry *earlier = out - (with->count - k) * across;
        const REAL *factor = (const REAL *)&with->factors[k];
        HX_UNROLLED
        for (int v = 0; v < tall; v++) {
            const lanes x = load_first(earlier + v * EACH, prefix_at(v, tall, last));
            HX_UNROLLED
            for (int part = 0; part < PARTS; part++)
                sums[v][part] = fused(x, broadcast(factor[part]), sums[v][part]);
        }
    }
    const entry scale = with->scale;
    HX_UNROLLED
    for (int v = 0; v < tall; v++) {
        lanes sum = sums[v][0];
        if (IS_COMPLEX)
            sum += quarter_turn(sums[v][PARTS - 1], 1);
        lanes result = (REAL)creal(scale) * sum;
        if (IS_COMPLEX)
            result += quarter_turn(sum, (REAL)cimag(scale));
        store_first(out + v * EACH, prefix_at(v, tall, last), result);
    }
}

static void combine(entry *out, int rows, ptrdiff_t across, const combination *with)
{
    const lane_prefix whole = first_entries(EACH);
    for (; rows >= COMBINED * EACH; rows -= COMBINED * EACH, out += COMBINED * EACH)
        combine_registers(out, across, with, whole, COMBINED);
    if (rows > 4 * EACH) {
        combine_registers(out, across, with, whole, 4);
        rows -= 4 * EACH, out += 4 * EACH;
    }
    if (rows > 3 * EACH)
        combine_registers(out, across, with, first_entries(rows - 3 * EACH), 4);
    else if (rows > 2 * EACH)
        combine_registers(out, across, with, first_entries(rows - 2 * EACH), 3);
    else if (rows > EACH)
        combine_registers(out, across, with, first_entries(rows - EACH), 2);
    else if (rows > 0)
        combine_registers(out, across, with, first_entries(rows), 1);
}

static void divide_by_small(block b, block_op op, triangle shape, block t)
{
    enum { CACHED_ROWS = 1024 / sizeof(entry) };
    const int n = t.rows;
    const bool is_forward = (shape == TRIANGLE_UPPER) == (op == OP_PLAIN);
    combination steps[SMALL_TRIANGLE];
    for (int j = 0; j < n; j++) {
        const int col = is_forward ? j : n - 1 - j;
        for (int k = 0; k <= j; k++) {
            const int row = is_forward ? k : n - 1 - k;
            const entry value = op == OP_PLAIN ? column(t, col)[row] : column(t, row)[col];
            steps[j].factors[k] = -(op == OP_ADJOINT ? conjugated(value) : value);
        }
        steps[j].count = j;
        steps[j].scale = shape == TRIANGLE_UNIT_LOWER ? 1 : -1 / steps[j].factors[j];
    }
    for (int first = 0; first < b.rows; first += CACHED_ROWS)
        for (int j = 0; j < n; j++)
            combine(column(b, is_forward ? j : n - 1 - j) + first,
                    (int)hx_min(CACHED_ROWS, b.rows - first), is_forward ? b.ld : -b.ld, &steps[j]);
}
