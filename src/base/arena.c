#include "base/arena.h"

enum {
    LINE = 64,
    SLACK = 4 * LINE,        /* some of OpenBLAS's kernels read past the end of a block */
    LARGEST_CHUNK = 8 << 20, /* unless one take needs more */
    LARGEST_APPETITE = 16 << 20
};

/* AddressSanitizer is told what is not handed out, and gets a gap after each take to watch. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { GAP = 2 * LINE };
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)(start), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)(start), (void)(bytes))
enum { GAP = 0 };
#endif

/* One run of the pool's. */
struct hx_chunk {
    hx_chunk *older, *newer;
    const hx_arena *owner;
    int64_t size;
    int64_t start; /* the arena's count of bytes when it came to this chunk */
    int64_t held;  /* bytes taken from it and not dropped */
    _Alignas(LINE) char data[];
};

enum { OVERHEAD = sizeof(hx_chunk) + SLACK };

static int64_t footprint(int64_t bytes)
{
    return (bytes + LINE - 1) / LINE * LINE + GAP;
}

static hx_run run_of(hx_chunk *chunk)
{
    return (hx_run){(char *)chunk, chunk->size};
}

/* A large arena shuns small gaps, since what dies together leaves the best gaps if it lies
 * together.
 */
static bool grow(hx_arena *arena, int64_t bytes)
{
    hx_chunk *last = arena->chunks;
    if (last && arena->appetite <= arena->bytes)
        last->size = hx_pool_give(arena->pool, run_of(last), OVERHEAD + arena->bytes - last->start);
    const int64_t usual = hx_min(arena->bytes / 4, LARGEST_CHUNK);
    const int64_t least = hx_max(OVERHEAD + bytes, usual / 4);
    const int64_t most = hx_max(hx_max(usual, arena->appetite - arena->bytes), least);
    const hx_run run = hx_pool_take(arena->pool, least, most);
    if (!run.data)
        return false;
    ASAN_POISON_MEMORY_REGION(run.data, (size_t)run.bytes);
    ASAN_UNPOISON_MEMORY_REGION(run.data, sizeof(hx_chunk));
    arena->chunks = (hx_chunk *)run.data;
    *arena->chunks = (hx_chunk){last, .owner = arena, .size = run.bytes, .start = arena->bytes};
    if (last)
        last->newer = arena->chunks;
    return true;
}

void *hx_arena_take(hx_arena *arena, int64_t count, size_t size)
{
    int64_t wanted = 0;
    if (count < 0 || __builtin_mul_overflow(count, size, &wanted) || wanted > INT64_MAX / 4) {
        arena->failed = true;
        return NULL;
    }
    const int64_t bytes = footprint(wanted);
    char *memory = NULL;
    hx_lock(&arena->locked);
    const hx_chunk *last = arena->chunks;
    if ((last && arena->bytes - last->start + bytes <= last->size - OVERHEAD) ||
        grow(arena, bytes)) {
        memory = arena->chunks->data + (arena->bytes - arena->chunks->start);
        arena->bytes += bytes;
        arena->chunks->held += bytes;
        ASAN_UNPOISON_MEMORY_REGION(memory, (size_t)(wanted + LINE - 1));
    } else {
        arena->failed = true;
    }
    hx_unlock(&arena->locked);
    return memory;
}

static void give_back(hx_arena *arena, hx_chunk *chunk)
{
    const hx_run run = run_of(chunk);
    *(chunk->newer ? &chunk->newer->older : &arena->chunks) = chunk->older;
    if (chunk->older)
        chunk->older->newer = chunk->newer;
    ASAN_POISON_MEMORY_REGION(run.data, (size_t)run.bytes);
    hx_pool_give(arena->pool, run, 0);
}

void hx_arena_drop(hx_arena *arena, const void *memory, int64_t bytes)
{
    if (bytes == 0)
        return;
    hx_lock(&arena->locked);
    hx_chunk *chunk = hx_pool_find(arena->pool, memory);
    if (chunk && chunk->owner == arena && (chunk->held -= footprint(bytes)) == 0 &&
        chunk != arena->chunks)
        give_back(arena, chunk);
    hx_unlock(&arena->locked);
}

void hx_arena_rewind(hx_arena *arena, int64_t bytes)
{
    if (arena->chunks && arena->chunks->older) {
        arena->appetite = hx_max(arena->appetite, hx_min(arena->bytes * 5 / 4, LARGEST_APPETITE));
        while (bytes == 0 && arena->chunks) /* one chunk is to hold it all next time */
            give_back(arena, arena->chunks);
    }
    while (arena->chunks && arena->chunks->start > bytes)
        give_back(arena, arena->chunks);
    if (arena->chunks) {
        const int64_t kept = bytes - arena->chunks->start;
        ASAN_POISON_MEMORY_REGION(arena->chunks->data + kept,
                                  (size_t)(arena->chunks->size - OVERHEAD - kept));
    }
    arena->bytes = bytes;
}

void hx_arena_release(hx_arena *arena)
{
    while (arena->chunks)
        give_back(arena, arena->chunks);
    arena->bytes = arena->appetite = 0;
    arena->failed = false;
}
