/* The part of template.h that transposes in registers. */
enum { TURNED_ROWS = 256 };

/* Transposes the square of `a` at this row. Missing rows are zeros, and missing columns repeat. A
 * perfect shuffle of the registers, done once for each bit of EACH, swaps the two indices. */
INLINE void turn_square(lanes *out, const entry *const *columns, int row, int rows)
{
    const lane_prefix present = first_entries(rows - row);
    lanes now[EACH];
    HX_UNROLLED
    for (int i = 0; i < EACH; i++)
        now[i] = load_first(columns[i] + row, present);
    HX_UNROLLED
    for (int bit = 1; bit < EACH; bit *= 2) {
        lanes next[EACH];
        HX_UNROLLED
        for (int i = 0; i < EACH; i++)
            next[i] = interleave(now[i / 2], now[i / 2 + EACH / 2], i % 2, bit == 1);
        HX_UNROLLED
        for (int i = 0; i < EACH; i++)
            now[i] = next[i];
    }
    HX_UNROLLED
    for (int i = 0; i < EACH; i++)
        out[i] = now[i];
}

/* Turns up to TURNED_ROWS of the rows of `from`, a register's worth of its columns at a time. */
static void turn_rows(block to, block from, const int *rows, const int *cols, int top)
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
            HX_UNROLLED
            for (int i = 0; i < EACH; i++)
                __builtin_prefetch(later[i] + row);
            turn_square(turned + row, columns, row, height);
        }
        const lane_prefix wanted = first_entries(to.rows - first);
        for (int j = cols ? 0 : top; j < (cols ? to.cols : top + height); j++) {
            const int row = (cols ? cols[j] : j) - top;
            if (row >= 0 && row < height)
                store_first(column(to, j) + first, wanted, turned[row]);
        }
    }
}

/* to(i, j) = from(cols[j], rows[i]). False, with nothing done, if the block is too thin to gain,
 * or if `cols` would be searched too many times. */
static bool transpose_in_registers(block to, block from, const int *rows, const int *cols)
{
    if (to.rows <= 2 || to.cols <= 2 || (cols && from.rows > 4 * TURNED_ROWS))
        return false;
    from.rows = cols ? from.rows : to.cols;
    for (int top = 0; top < from.rows; top += TURNED_ROWS)
        turn_rows(to, from, rows, cols, top);
    return true;
}
