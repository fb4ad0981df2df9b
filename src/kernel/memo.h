/* Keeps close integrals, as far as it has room. A solver asks for each several times, and again
 * after the mesh is refined elsewhere. A memo changes no result, and threads may share it. */
#ifndef HIERAX_KERNEL_MEMO_H
#define HIERAX_KERNEL_MEMO_H

#include <hierax/bem.h>

/* It starts as zeros. */
typedef struct {
    int64_t size;            /* of the slots: 0, or a power of two */
    struct memo_slot *slots; /* the costliest integrals, by their triangles' corners */
    int64_t order;           /* of the table: 0 unless the matrix is small */
    _Atomic double *table;   /* its lower triangle, with 0 for what is not known */
} galerkin_memo;

/* Call it before each new matrix. */
hx_status memo_prepare(galerkin_memo *memo, int64_t triangles);
void memo_free(galerkin_memo *memo);

/* The memo may be NULL. The key is a hash of all that the value depends on. */
bool memo_recall(const galerkin_memo *memo, uint64_t key, double *value);
void memo_keep(const galerkin_memo *memo, uint64_t key, double value);

/* The place of an entry, or NULL if it has none. */
static inline _Atomic double *memo_entry(const galerkin_memo *memo, int64_t i, int64_t j)
{
    const int64_t row = i > j ? i : j;
    return memo && row < memo->order ? &memo->table[row * (row + 1) / 2 + (i + j - row)] : NULL;
}

#endif
