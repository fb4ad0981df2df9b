#include "dense/board.h"

#include <sched.h>
#include <time.h>

#include "base/pool.h"

enum { LEAST_PART = 1 << 22 }; /* operations */
enum { YIELDS = 2000, NAP_NS = 50000 };

typedef struct offer {
    struct offer *next;
    const product *whole;
    int parts, taken;
    atomic_int done;
} offer;

static _Thread_local board_seat own;

board_seat board_enter(board_seat seat)
{
    const board_seat before = own;
    own = seat;
    own.board->working++;
    return before;
}

void board_leave(board_seat before)
{
    own.board->working--;
    own = before;
}

static void idle(int *polls)
{
    if (*polls < YIELDS) {
        ++*polls;
        sched_yield();
    } else {
        const struct timespec nap = {0, NAP_NS};
        nanosleep(&nap, NULL);
    }
}

/* Runs a part of this offer, or of any if it is NULL. An offer leaves with its last part. */
static bool run_part(board *b, const offer *wanted)
{
    hx_lock(&b->locked);
    offer **link = &b->offers;
    while (*link && wanted && *link != wanted)
        link = &(*link)->next;
    offer *o = *link;
    const int part = o ? o->taken++ : 0;
    if (o && o->taken == o->parts)
        *link = o->next;
    hx_unlock(&b->locked);
    if (!o)
        return false;
    const product p = product_part(o->whole, part, o->parts);
    product_run(&p);
    o->done++;
    return true;
}

void board_assist(board *b)
{
    b->idle++;
    for (int polls = 0; b->working > 0;) {
        if (run_part(b, NULL))
            polls = 0;
        else
            idle(&polls);
    }
}

void board_multiply_here(const product *p)
{
    board *b = own.board;
    const int threads = b ? 1 + b->idle / (int)hx_max(b->working, 1) : 1;
    offer o = {.whole = p,
               .parts = (int)hx_min(threads, (int64_t)(product_operations(p) / LEAST_PART))};
    if (!b || o.parts < 2) {
        product_run(p);
        return;
    }
    hx_lock(&b->locked);
    o.next = b->offers;
    b->offers = &o;
    hx_unlock(&b->locked);
    while (run_part(b, &o))
        continue;
    for (int polls = 0; o.done < o.parts;)
        idle(&polls);
}

void board_multiply(const product *p)
{
    if (!own.remote.run || !own.remote.run(own.remote.data, p))
        board_multiply_here(p);
}
