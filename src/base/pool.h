/* The memory behind arenas: runs of pages, cut from slabs. Slabs come in huge pages and are reused,
 * because page faults otherwise cost a quarter of a factorization. Runs that are given back join
 * their free neighbors, so what small blocks leave can serve large ones. */
#ifndef HIERAX_BASE_POOL_H
#define HIERAX_BASE_POOL_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Zero is an empty pool. Several threads may use it at once. */
typedef struct {
    atomic_bool locked;
    struct hx_slab *slabs; /* the oldest first */
    int64_t bytes;         /* in all of them */
} hx_pool;

typedef struct {
    char *data; /* on a cache line's boundary */
    int64_t bytes;
} hx_run;

/* At least `least` bytes, and up to about `most` if they are at hand. On failure, no data. */
hx_run hx_pool_take(hx_pool *pool, int64_t least, int64_t most);

/* Gives back all of a run but its first `kept` bytes, and returns how many the run then has. */
int64_t hx_pool_give(hx_pool *pool, hx_run run, int64_t kept);

/* The start of the run that holds this address, or NULL. */
void *hx_pool_find(hx_pool *pool, const void *address);

/* The bytes that are free in the slabs. */
int64_t hx_pool_spare(hx_pool *pool);

/* Gives the empty slabs to the system. */
void hx_pool_drain(hx_pool *pool);

static inline void hx_lock(atomic_bool *locked)
{
    while (atomic_exchange_explicit(locked, true, memory_order_acquire))
        sched_yield();
}

static inline void hx_unlock(atomic_bool *locked)
{
    atomic_store_explicit(locked, false, memory_order_release);
}

#endif
