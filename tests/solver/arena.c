/* Arenas, and the pool that they share. */
#include <string.h>

#include "base/arena.h"
#include "base/hash.h"
#include "support/harness.h"

enum { TAKES = 600, ARENAS = 3, MEGABYTE = 1 << 20 };

typedef struct {
    unsigned char *data;
    int64_t bytes;
} piece;

static void assert_intact(const piece *pieces, int i)
{
    const piece p = pieces[i];
    ck_assert(p.data[0] == i % 251 && memcmp(p.data, p.data + 1, (size_t)p.bytes - 1) == 0);
}

/* One arena keeps all, one drops each piece at the next take, and one is rewound. */
START_TEST(takes_never_overlap)
{
    hx_pool pool = {0};
    hx_arena arenas[ARENAS] = {{.pool = &pool}, {.pool = &pool}, {.pool = &pool}};
    piece pieces[TAKES];
    for (int i = 0; i < TAKES; i++) {
        const uint64_t lot = hx_hash((uint64_t)i);
        const int64_t bytes = 1 + (int64_t)(lot % (UINT64_C(1) << (lot >> 40) % 22));
        pieces[i] = (piece){hx_arena_take(&arenas[i % ARENAS], bytes, 1), bytes};
        ck_assert(pieces[i].data && (uintptr_t)pieces[i].data % 64 == 0);
        memset(pieces[i].data, i % 251, (size_t)bytes);
        if (i % ARENAS == 1 && i > 1) {
            assert_intact(pieces, i - ARENAS);
            hx_arena_drop(&arenas[1], pieces[i - ARENAS].data, pieces[i - ARENAS].bytes);
            hx_arena_drop(&arenas[1], pieces[i - 1].data, pieces[i - 1].bytes); /* not its own */
        }
        if (i % (5 * ARENAS) == 2)
            hx_arena_rewind(&arenas[2], 0);
    }
    for (int i = 0; i < TAKES; i += ARENAS)
        assert_intact(pieces, i);
    for (int a = 0; a < ARENAS; a++)
        hx_arena_release(&arenas[a]);
    ck_assert_int_eq(hx_pool_spare(&pool), pool.bytes);
    hx_pool_drain(&pool);
    ck_assert(pool.bytes == 0 && !pool.slabs);
}
END_TEST

START_TEST(what_small_takes_leave_serves_large_ones)
{
    hx_pool pool = {0};
    hx_arena arena = {.pool = &pool};
    for (int i = 0; i < 4000; i++)
        ck_assert_ptr_nonnull(hx_arena_take(&arena, 10000, 1));
    ck_assert_int_lt(pool.bytes, arena.bytes * 5 / 4);
    const int64_t bytes = pool.bytes;
    hx_arena_release(&arena);
    for (int i = 0; i < 8; i++)
        ck_assert_ptr_nonnull(hx_arena_take(&arena, 3, MEGABYTE));
    ck_assert_int_eq(pool.bytes, bytes);
    hx_arena_release(&arena);
    hx_pool_drain(&pool);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("reuse");
    tcase_add_test(tests, takes_never_overlap);
    tcase_add_test(tests, what_small_takes_leave_serves_large_ones);
    return test_run("arenas", tests);
}
