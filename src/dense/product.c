/* The routine in registers sums each entry in an order that depends on the inner length alone. */
#include "dense/product.h"

#include <math.h>

#include "dense/routines.h"

enum { LEAST_OPERATIONS = 1 << 24, LEAST_SIDE = 32, CUT = 8 };

/* A block of b of this depth and these bytes stays in the second cache, while all strips meet it.
 */
enum { DEPTH = 192, CACHED_BYTES = 400 << 10 };

static int inner_of(const product *p)
{
    return p->op_a == OP_PLAIN ? p->a.cols : p->a.rows;
}

double product_operations(const product *p)
{
    return (2.0 * p->c.cols - (p->is_lower ? p->c.rows : 0)) * p->c.rows * inner_of(p);
}

bool product_can_be_cut(const product *p)
{
    return p->c.type->routines->multiply_in_registers && p->c.rows >= LEAST_SIDE &&
           product_operations(p) >= LEAST_OPERATIONS;
}

static product with_rows(product p, int first, int count)
{
    p.c = block_rows(p.c, first, count);
    p.a = p.op_a == OP_PLAIN ? block_rows(p.a, first, count) : block_cols(p.a, first, count);
    return p;
}

static product with_cols(product p, int first, int count)
{
    p.c = block_cols(p.c, first, count);
    p.b = p.op_b == OP_PLAIN ? block_cols(p.b, first, count) : block_rows(p.b, first, count);
    return p;
}

static product with_inner(product p, int first, int count)
{
    p.a = p.op_a == OP_PLAIN ? block_cols(p.a, first, count) : block_rows(p.a, first, count);
    p.b = p.op_b == OP_PLAIN ? block_rows(p.b, first, count) : block_cols(p.b, first, count);
    p.beta = first > 0 ? 1 : p.beta;
    return p;
}

static bool is_cut_by_rows(const product *p)
{
    return p->is_lower || p->c.rows > 2 * p->c.cols;
}

static int start_of(const product *p, int part, int parts)
{
    const int length = is_cut_by_rows(p) ? p->c.rows : p->c.cols;
    const double share = (double)part / parts;
    const double left = p->c.cols - p->c.rows;
    const double place = p->is_lower
                             ? sqrt(left * left + share * length * (2 * left + length)) - left
                             : share * length;
    return part == parts ? length : (int)hx_min(lround(place / CUT) * CUT, length);
}

product product_part(const product *p, int part, int parts)
{
    const int first = start_of(p, part, parts);
    const int end = start_of(p, part + 1, parts);
    if (!is_cut_by_rows(p))
        return with_cols(*p, first, end - first);
    return with_cols(with_rows(*p, first, end - first), 0,
                     p->c.cols - (p->is_lower ? p->c.rows - end : 0));
}

static void run_block(product p, bool is_lower)
{
    if (p.c.rows > 0 && p.c.cols > 0)
        p.c.type->routines->multiply_in_registers(p.c, is_lower, p.beta != 0, p.alpha, p.op_a, p.a,
                                                  p.op_b, p.b);
}

static void run_pass(product p)
{
    const int width = (int)(CACHED_BYTES / DEPTH / p.c.type->size) / 12 * 12;
    const int full = p.c.cols - (p.is_lower ? p.c.rows : 0);
    for (int first = 0; first < full; first += width)
        run_block(with_cols(p, first, (int)hx_min(width, full - first)), false);
    for (int first = 0; full + first < p.c.cols; first += width) {
        const int count = (int)hx_min(width, p.c.rows - first);
        const product columns = with_cols(p, full + first, count);
        run_block(with_rows(columns, first, count), true);
        run_block(with_rows(columns, first + count, p.c.rows - first - count), false);
    }
}

void product_run(const product *p)
{
    const int inner = inner_of(p);
    const int passes = (inner + DEPTH - 1) / DEPTH;
    const int step = (inner + passes - 1) / passes;
    for (int first = 0; first < inner; first += step)
        run_pass(with_inner(*p, first, (int)hx_min(step, inner - first)));
}
