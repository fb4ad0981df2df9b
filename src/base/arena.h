/* Memory that is taken piece by piece and given back at once. */
#ifndef HIERAX_BASE_ARENA_H
#define HIERAX_BASE_ARENA_H

#include "base/memory.h"
#include "base/pool.h"

typedef struct hx_chunk hx_chunk;

/* An arena starts as {.pool = pool}. Several threads may take from it at once. */
typedef struct {
    hx_pool *pool;
    atomic_bool locked, failed;
    hx_chunk *chunks; /* the newest first */
    int64_t bytes;    /* handed out */
    int64_t appetite; /* about the most that it held before a rewind */
} hx_arena;

/* Unset memory on a cache line's boundary, which BLAS may read a little beyond. On failure it gives
 * NULL and marks the arena, so that one hx_arena_status can follow several takes. */
void *hx_arena_take(hx_arena *arena, int64_t count, size_t size);

static inline hx_status hx_arena_status(const hx_arena *arena)
{
    return arena->failed ? hx_fail(HX_ERROR_MEMORY, "out of memory") : HX_OK;
}

/* Gives back all that was taken since `bytes` had this value, and keeps the memory at hand. */
void hx_arena_rewind(hx_arena *arena, int64_t bytes);

/* Says that one take is no longer needed, so that a chunk of such can be reused while it is still
 * in cache. It ignores memory from elsewhere. For arenas that are never rewound, nor moved. */
void hx_arena_drop(hx_arena *arena, const void *memory, int64_t bytes);

/* Gives everything to the pool, and leaves the arena as new. */
void hx_arena_release(hx_arena *arena);

#endif
