#include "base/affinity.h"

#include <unistd.h>

/* Weak, since libhierax-comm needs no OpenMP. A process without it has no places. */
int omp_get_num_places(void) __attribute__((weak));
int omp_get_place_num_procs(int place) __attribute__((weak));
void omp_get_place_proc_ids(int place, int *processors) __attribute__((weak));

static cpu_set_t processors_of(int place)
{
    int processors[CPU_SETSIZE];
    cpu_set_t set;
    CPU_ZERO(&set);
    const int count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE)
        return set;
    omp_get_place_proc_ids(place, processors);
    for (int i = 0; i < count; i++)
        CPU_SET(processors[i], &set);
    return set;
}

bool hx_allowed_processors(cpu_set_t *allowed)
{
    const int places = omp_get_num_places ? omp_get_num_places() : 0;
    if (sched_getaffinity(0, sizeof *allowed, allowed) != 0) {
        CPU_ZERO(allowed);
        for (long i = sysconf(_SC_NPROCESSORS_ONLN); i-- > 0;)
            CPU_SET(i, allowed);
        return false;
    }
    cpu_set_t all = *allowed;
    bool is_a_place = false;
    for (int place = 0; place < places; place++) {
        const cpu_set_t set = processors_of(place);
        is_a_place |= CPU_EQUAL(&set, allowed);
        CPU_OR(&all, &all, &set);
    }
    if (is_a_place)
        *allowed = all;
    return is_a_place;
}
