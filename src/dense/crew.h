/* The threads that help a calling thread, which has a crew of its own until it ends.
 *
 * A parallel region for each loop would make all threads meet at its start and its end. On a busy
 * machine they then spin, time slice after time slice, for one that is not running. So the helpers
 * stay in one region, and join a loop only if they come in time; whoever must wait soon sleeps.
 * They are OpenMP's threads 1 and up, which gives a kernel omp_get_thread_num() and OMP_STACKSIZE.
 * A forked process starts with no crew. */
#ifndef HIERAX_DENSE_CREW_H
#define HIERAX_DENSE_CREW_H

#include <stdbool.h>

typedef void crew_duty(void *data, bool is_caller);

/* Runs the duty on this thread, and on up to `wanted` - 1 others of a crew of `threads`. None joins
 * once it has returned here, so it must not count on them unless it waits for them. */
void crew_run(int threads, int wanted, crew_duty *duty, void *data);

/* Waits until a crew of `threads` has started. Returns how many it has, with this thread. */
int crew_muster(int threads);

#endif
