/* Tells ThreadSanitizer what it cannot see in libraries that were built without it: the order that
 * GCC's OpenMP runtime gives, and what BLAS reads and writes. The linker's --wrap puts each
 * function here in front of its namesake. */
#include <sched.h>

#include "dense/block.h"

void sanitizer_acquire(void *address) __asm__("__tsan_acquire");
void sanitizer_release(void *address) __asm__("__tsan_release");
void sanitizer_read(void *address, size_t bytes) __asm__("__tsan_read_range");
void sanitizer_write(void *address, size_t bytes) __asm__("__tsan_write_range");

#define DECLARE_WRAPPER(name)                                                                      \
    __typeof__(name) real_##name __asm__("__real_" #name);                                         \
    __typeof__(name) wrap_##name __asm__("__wrap_" #name)

/* OpenMP */

void GOMP_parallel(void (*function)(void *), void *data, unsigned threads, unsigned flags);
DECLARE_WRAPPER(GOMP_parallel);

typedef struct {
    void (*function)(void *);
    void *data;
} region;

/* Two, so that a thread that starts late is not ordered after one that has ended. */
static char fork_point, join_point;

static void run_region(void *data)
{
    sanitizer_acquire(&fork_point);
    const region *r = data;
    r->function(r->data);
    sanitizer_release(&join_point);
}

void wrap_GOMP_parallel(void (*function)(void *), void *data, unsigned threads, unsigned flags)
{
    region r = {function, data};
    sanitizer_release(&fork_point);
    real_GOMP_parallel(run_region, &r, threads, flags);
    sanitizer_acquire(&join_point);
}

/* BLAS */

static void touch(block a, void (*access)(void *, size_t))
{
    for (int j = 0; a.rows > 0 && j < a.cols; j++)
        access(block_cols(a, j, 1).data, (size_t)block_bytes(block_cols(a, j, 1)));
}

/* It also yields, so that tasks overlap even on one core. */
static void note(block written, block first_read, block second_read)
{
    touch(written, sanitizer_write);
    touch(first_read, sanitizer_read);
    touch(second_read, sanitizer_read);
    sched_yield();
}

static const block NOTHING;

DECLARE_WRAPPER(block_multiply);
void wrap_block_multiply(block c, double beta, double alpha, block_op op_a, block a, block_op op_b,
                         block b)
{
    note(c, a, b);
    real_block_multiply(c, beta, alpha, op_a, a, op_b, b);
}

DECLARE_WRAPPER(block_subtract_lower);
void wrap_block_subtract_lower(block c, block a, block_op op, block b)
{
    note(c, a, b);
    real_block_subtract_lower(c, a, op, b);
}

DECLARE_WRAPPER(block_gram);
void wrap_block_gram(block gram, block a)
{
    note(gram, a, NOTHING);
    real_block_gram(gram, a);
}

DECLARE_WRAPPER(block_divide);
void wrap_block_divide(block b, block_op op, triangle shape, block t)
{
    note(b, t, NOTHING);
    real_block_divide(b, op, shape, t);
}

DECLARE_WRAPPER(block_cholesky);
bool wrap_block_cholesky(block a)
{
    note(a, NOTHING, NOTHING);
    return real_block_cholesky(a);
}

DECLARE_WRAPPER(block_pivoted_cholesky);
int wrap_block_pivoted_cholesky(block a, double floor, int *order, double *work)
{
    note(a, NOTHING, NOTHING);
    return real_block_pivoted_cholesky(a, floor, order, work);
}

DECLARE_WRAPPER(block_lu);
int wrap_block_lu(block a, int *exchanges)
{
    note(a, NOTHING, NOTHING);
    return real_block_lu(a, exchanges);
}

DECLARE_WRAPPER(block_lu_divide);
void wrap_block_lu_divide(block b, block_op op, block lu, const int *exchanges)
{
    note(b, lu, NOTHING);
    real_block_lu_divide(b, op, lu, exchanges);
}
