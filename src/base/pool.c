#include "base/pool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/headroom.h"
#include "base/memory.h"

enum {
    PAGE = 16 << 10,
    LINE = 64,
    HUGE_PAGE = 2 << 20,
    FIRST_SLAB = HUGE_PAGE - PAGE,
    USUAL_SLAB = 2 * HUGE_PAGE,
    LARGEST_SLAB = 64 << 20 /* unless one run needs more */
};

enum { FREE, FIRST, LATER }; /* a page's place in its run */

typedef struct hx_slab {
    struct hx_slab *next;
    char *data;
    int64_t pages, free_pages;
    int64_t longest; /* no free run has more pages */
    char map[];
} slab;

static int64_t pages_for(int64_t bytes)
{
    return (bytes + PAGE - 1) / PAGE;
}

static slab *slab_create(int64_t bytes)
{
    const int64_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : LINE;
    const int64_t pages = pages_for((bytes + alignment - 1) / alignment * alignment);
    slab *s = hx_realloc(NULL, (int64_t)sizeof *s + pages + alignment + pages * PAGE, 1);
    if (!s)
        return NULL;
    char *space = s->map + pages;
    *s =
        (slab){NULL, space + (-(uintptr_t)space & (uintptr_t)(alignment - 1)), pages, pages, pages};
    memset(s->map, FREE, (size_t)pages);
#ifdef MADV_HUGEPAGE
    if (alignment == HUGE_PAGE) /* a hint: refusal is harmless */
        (void)madvise(s->data, (size_t)(pages * PAGE), MADV_HUGEPAGE);
#endif
    return s;
}

/* Frees empty slabs of about `bytes` in all. */
static void shed(hx_pool *pool, int64_t bytes)
{
    for (slab **link = &pool->slabs; *link && bytes > 0;) {
        slab *s = *link;
        if (s->free_pages < s->pages) {
            link = &s->next;
            continue;
        }
        *link = s->next;
        bytes -= s->pages * PAGE;
        pool->bytes -= s->pages * PAGE;
        free(s);
    }
}

/* Slabs grow with the pool. The first has no huge page, whose clearing would slow a small problem.
 */
static slab *add_slab(hx_pool *pool, int64_t least)
{
    const int64_t usual = hx_min(hx_max(pool->bytes / 8, USUAL_SLAB), LARGEST_SLAB);
    int64_t bytes = hx_max(pool->slabs ? usual : FIRST_SLAB, least);
    if (least > USUAL_SLAB) /* lest slabs that are just too small pile up */
        shed(pool, least);
    if (!hx_headroom_has((double)bytes + 3.0 * HUGE_PAGE)) {
        shed(pool, INT64_MAX);
        bytes = hx_max(least, FIRST_SLAB);
    }
    slab *s = slab_create(bytes);
    if (!s)
        return NULL;
    slab **link = &pool->slabs; /* last, so that it stays untouched while the others have room */
    while (*link)
        link = &(*link)->next;
    pool->bytes += s->pages * PAGE;
    return *link = s;
}

/* The first free run that is long enough. */
static hx_run slab_take(slab *s, int64_t least, int64_t most)
{
    const char *end = s->map + s->pages;
    int64_t longest = 0;
    for (char *at = s->map; (at = memchr(at, FREE, (size_t)(end - at)));) {
        const int64_t room = hx_min(most, end - at);
        const char *taken = memchr(at, FIRST, (size_t)room);
        const int64_t count = taken ? taken - at : room;
        if (count >= least) {
            memset(at, LATER, (size_t)count);
            *at = FIRST;
            s->free_pages -= count;
            return (hx_run){s->data + (at - s->map) * PAGE, count * PAGE};
        }
        longest = hx_max(longest, count);
        at += count;
    }
    s->longest = longest;
    return (hx_run){0};
}

hx_run hx_pool_take(hx_pool *pool, int64_t least, int64_t most)
{
    hx_run run = {0};
    hx_lock(&pool->locked);
    for (slab *s = pool->slabs; !run.data && (s || (s = add_slab(pool, least))); s = s->next)
        if (s->longest >= pages_for(least))
            run = slab_take(s, pages_for(least), pages_for(most));
    hx_unlock(&pool->locked);
    return run;
}

static slab *slab_of(const hx_pool *pool, const void *address)
{
    slab *s = pool->slabs;
    while (s && (uintptr_t)address - (uintptr_t)s->data >= (uintptr_t)(s->pages * PAGE))
        s = s->next;
    return s;
}

int64_t hx_pool_give(hx_pool *pool, hx_run run, int64_t kept)
{
    kept = pages_for(kept) * PAGE;
    if (kept == run.bytes)
        return kept;
    hx_lock(&pool->locked);
    slab *s = slab_of(pool, run.data);
    memset(s->map + (run.data + kept - s->data) / PAGE, FREE, (size_t)(run.bytes - kept) / PAGE);
    s->free_pages += (run.bytes - kept) / PAGE;
    s->longest = s->free_pages;
    hx_unlock(&pool->locked);
    return kept;
}

void *hx_pool_find(hx_pool *pool, const void *address)
{
    hx_lock(&pool->locked);
    const slab *s = slab_of(pool, address);
    int64_t page = s ? ((const char *)address - s->data) / PAGE : 0;
    while (s && s->map[page] == LATER)
        page--;
    void *start = s && s->map[page] == FIRST ? s->data + page * PAGE : NULL;
    hx_unlock(&pool->locked);
    return start;
}

int64_t hx_pool_spare(hx_pool *pool)
{
    int64_t bytes = 0;
    hx_lock(&pool->locked);
    for (const slab *s = pool->slabs; s; s = s->next)
        bytes += s->free_pages * PAGE;
    hx_unlock(&pool->locked);
    return bytes;
}

void hx_pool_drain(hx_pool *pool)
{
    hx_lock(&pool->locked);
    shed(pool, INT64_MAX);
    hx_unlock(&pool->locked);
}
