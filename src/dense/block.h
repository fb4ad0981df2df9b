/* Column-major views of dense blocks in any of four scalar types, and the arithmetic on them. */
#ifndef HIERAX_DENSE_BLOCK_H
#define HIERAX_DENSE_BLOCK_H

#include <complex.h>
#include <stdbool.h>

#include <hierax/comm.h>

#include "base/arena.h"

typedef struct scalar scalar;
struct scalar {
    size_t size;
    bool is_complex;
    double epsilon; /* the unit roundoff */
    hx_type wire;
    const scalar *wide; /* the same in double precision */
    const struct block_routines *routines;
};

const scalar *scalar_type(bool is_complex, bool is_single);

typedef struct {
    const scalar *type;
    void *data;
    int rows, cols, ld;
} block;

typedef enum { OP_PLAIN, OP_TRANSPOSE, OP_ADJOINT } block_op;
typedef enum { TRIANGLE_LOWER, TRIANGLE_UNIT_LOWER, TRIANGLE_UPPER } triangle;

static inline block block_at(const scalar *type, void *data, int rows, int cols)
{
    return (block){type, data, rows, cols, rows > 0 ? rows : 1};
}

/* Unset. Ask the arena for its status before use. */
static inline block block_new(hx_arena *arena, const scalar *type, int rows, int cols)
{
    return block_at(type, hx_arena_take(arena, (int64_t)rows * cols, type->size), rows, cols);
}

static inline block block_rows(block a, int first, int count)
{
    return (block){a.type, (char *)a.data + (size_t)first * a.type->size, count, a.cols, a.ld};
}

static inline block block_cols(block a, int first, int count)
{
    const size_t offset = (size_t)first * (size_t)a.ld * a.type->size;
    return (block){a.type, (char *)a.data + offset, a.rows, count, a.ld};
}

static inline int64_t block_bytes(block a)
{
    return (int64_t)a.rows * a.cols * (int64_t)a.type->size;
}

/* The real floating-point operations that the calling thread has spent here. */
double block_flops(void);

/* Moving entries */

double complex block_get(block a, int i, int j);
void block_zero(block a);

/* to(i, j) = op(from)(rows[i], cols[j]); a NULL list is 0, 1, 2, ... */
void block_take(block to, block_op op, block from, const int *rows, const int *cols);

static inline void block_copy(block to, block from)
{
    block_take(to, OP_PLAIN, from, NULL, NULL);
}

/* to += from */
void block_add(block to, block from);

/* Sets what is above the diagonal of `to` to op of what is below that of `from`, which may be it.
 */
void block_mirror(block to, block_op op, block from);

void block_conjugate(block a);

/* to(i, j) = rows[i] from(i, j) cols[j]; a NULL list is ones. The two may be one block, and either
 * may be in single precision. Returns whether every product is finite. */
bool block_scale(block to, block from, const double *rows, const double *cols);

/* A copy into the same or the other precision. The two may be one block. */
void block_convert(block to, block from);

/* A copy in the arena. */
hx_status block_clone(block from, block *result, hx_arena *arena);

/* The block itself if it has this type, and else a copy in the arena that has. */
hx_status block_as(const scalar *type, block from, block *result, hx_arena *arena);

/* Reductions */

/* The largest real or imaginary part in each column, by modulus; infinite where one is NaN. */
void block_column_peaks(block a, double *peaks);

/* The sum of the entries' squared moduli. */
double block_squares(block a);

/* dots[i] = sum over j of conj(a(i, j)) b(i, j) weights[j]^2; NULL weights are ones. */
void block_row_dots(block a, block b, const double *weights, double complex *dots);

/* y(i, :) += factors[i] x(i, :) */
void block_row_axpy(block y, const double complex *factors, block x);

/* Products and factorizations */

/* c = alpha op(a) op(b) + beta c, where beta is 0 or 1 */
void block_multiply(block c, double beta, double alpha, block_op op_a, block a, block_op op_b,
                    block b);

/* x_product = x a and y_product = y op(b), for op other than OP_PLAIN. Quicker than two products
 * where a and b are one block. */
void block_multiply_pair(block x_product, block x, block a, block y_product, block y, block_op op,
                         block b);

/* c -= a op(b), for op other than OP_PLAIN, in the lower triangle and near it. */
void block_subtract_lower(block c, block a, block_op op, block b);

/* a^H a, in the lower triangle and near it. */
void block_gram(block gram, block a);

/* b = b op(t) */
void block_multiply_triangle(block b, block_op op, triangle shape, block t);

/* b = b op(t)^-1 */
void block_divide(block b, block_op op, triangle shape, block t);

/* Replaces a, read from its lower triangle, by L with a = L L^H. False if a is not definite. */
bool block_cholesky(block a);

/* The same with diagonal pivoting, up to the first pivot whose square is at most `floor`. Leaves
 * the upper triangle unset, and returns the rank. `work` has room for 2 n doubles. */
int block_pivoted_cholesky(block a, double floor, int *order, double *work);

/* LU with row exchanges. Returns the first column with a zero pivot, or -1. */
int block_lu(block a, int *exchanges);

/* b = b op(a)^-1, from block_lu's results, for op other than OP_ADJOINT. */
void block_lu_divide(block b, block_op op, block lu, const int *exchanges);

/* b = b op(a), likewise. */
void block_lu_multiply(block b, block_op op, block lu, const int *exchanges);

#endif
