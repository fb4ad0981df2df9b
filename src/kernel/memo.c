#include "kernel/memo.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"
#include "kernel/vector_math.h"

/* Neither part takes more than about 64 MiB. */
enum { SLOTS_A_TRIANGLE = 256, MOST_SLOTS = 1 << 22, LARGEST_ORDER = 4096 };

/* The seal is the key mixed with the value, so a slot that two threads wrote at once fits no key.
 */
struct memo_slot {
    _Atomic uint64_t seal, value;
};

hx_status memo_prepare(galerkin_memo *memo, int64_t triangles)
{
    const int64_t order = triangles <= LARGEST_ORDER ? triangles : 0;
    free((void *)memo->table);
    memo->order = 0;
    HX_TRY(HX_NEW(memo->table, order * (order + 1) / 2));
    memo->order = order;
    int64_t size = 1;
    while (size < MOST_SLOTS && size < triangles * SLOTS_A_TRIANGLE)
        size *= 4;
    if (size <= memo->size)
        return HX_OK;
    free(memo->slots);
    memo->size = 0;
    HX_TRY(HX_NEW(memo->slots, size));
    memo->size = size;
    return HX_OK;
}

void memo_free(galerkin_memo *memo)
{
    free(memo->slots);
    free((void *)memo->table);
    *memo = (galerkin_memo){0};
}

bool memo_recall(const galerkin_memo *memo, uint64_t key, double *value)
{
    if (!memo)
        return false;
    struct memo_slot *slot = &memo->slots[key & (uint64_t)(memo->size - 1)];
    const uint64_t bits = atomic_load_explicit(&slot->value, memory_order_relaxed);
    *value = vector_real(bits);
    return (atomic_load_explicit(&slot->seal, memory_order_relaxed) ^ bits) == key;
}

void memo_keep(const galerkin_memo *memo, uint64_t key, double value)
{
    if (!memo)
        return;
    struct memo_slot *slot = &memo->slots[key & (uint64_t)(memo->size - 1)];
    atomic_store_explicit(&slot->value, vector_bits(value), memory_order_relaxed);
    atomic_store_explicit(&slot->seal, key ^ vector_bits(value), memory_order_relaxed);
}
