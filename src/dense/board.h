/* Where a task's large products find help: from threads that have no task, and from other ranks. */
#ifndef HIERAX_DENSE_BOARD_H
#define HIERAX_DENSE_BOARD_H

#include <stdatomic.h>

#include "dense/product.h"

/* Runs a product with other ranks' help, or returns false with nothing done. */
typedef struct {
    bool (*run)(void *data, const product *p);
    void *data;
} remote_help;

/* Starts zeroed, for one run of tasks. */
typedef struct {
    atomic_bool locked;
    struct offer *offers;
    atomic_int working, idle; /* threads */
} board;

typedef struct {
    board *board;
    remote_help remote; /* only for the thread that may call MPI */
} board_seat;

/* A thread runs its tasks between these. The first returns the seat that the second restores. */
board_seat board_enter(board_seat seat);
void board_leave(board_seat before);

/* Takes parts of other threads' products for as long as any has tasks. */
void board_assist(board *b);

/* These run a product that can be cut: with all help that this thread has, or that of threads. */
void board_multiply(const product *p);
void board_multiply_here(const product *p);

#endif
