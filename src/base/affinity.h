/* The processors that this process was given.
 *
 * Under OMP_PROC_BIND or OMP_PLACES, OpenMP binds the first thread to its first place before main()
 * runs. That thread's mask then hides the other places, and unbound ranks all sit on one core. */
#ifndef HIERAX_BASE_AFFINITY_H
#define HIERAX_BASE_AFFINITY_H

#include <sched.h>
#include <stdbool.h>

/* This thread's mask; or, if that is one of OpenMP's places, all of them. True in that case. */
bool hx_allowed_processors(cpu_set_t *allowed);

#endif
