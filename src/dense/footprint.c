#include "dense/footprint.h"

#include <ctype.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/headroom.h"
#include "dense/blas.h"
#include "dense/crew.h"

/* OpenBLAS maps a buffer for each call that runs at once, and keeps it for later calls. */
void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);

enum {
    BLAS_BUFFER = 129 << 20, /* its largest on any common processor */
    THREAD_HEAP = 64 << 20   /* that glibc sets aside for each thread */
};

/* Of the room: what the threads after the first may take. */
static const double THREADS_SHARE = 0.25;

/* OMP_STACKSIZE is a number of kibibytes, unless B, K, M or G follows. */
static double stack_bytes(void)
{
    const char *setting = getenv("OMP_STACKSIZE");
    if (setting || (setting = getenv("GOMP_STACKSIZE"))) {
        static const char UNITS[] = "bkmg";
        char *unit = NULL;
        const double number = (double)strtoll(setting, &unit, 10);
        unit += strspn(unit, " \t");
        const char *found = strchr(UNITS, *unit ? tolower((unsigned char)*unit) : 'k');
        if (number > 0 && found)
            return ldexp(number, 10 * (int)(found - UNITS));
    }
    pthread_attr_t attributes;
    size_t size = 0;
    if (pthread_attr_init(&attributes) == 0) {
        pthread_attr_getstacksize(&attributes, &size);
        pthread_attr_destroy(&attributes);
    }
    return (double)size;
}

static void hold_buffer(void *barrier, bool is_caller)
{
    (void)is_caller;
    void *buffer = NULL;
    BLAS_IN_TURN(buffer = blas_memory_alloc(0));
    pthread_barrier_wait(barrier);
    BLAS_IN_TURN(blas_memory_free(buffer));
}

static void take_buffers(int threads)
{
    pthread_barrier_t barrier;
    const int present = crew_muster(threads);
    pthread_barrier_init(&barrier, NULL, (unsigned)present);
    crew_run(threads, present, hold_buffer, &barrier);
    pthread_barrier_destroy(&barrier);
}

hx_status footprint_secure(int *threads)
{
    static _Atomic int buffers; /* that the process is known to have */
    const hx_headroom headroom = hx_headroom_of_addresses();
    if (isinf(headroom.room))
        return HX_OK;
    const double first = buffers > 0 ? 0 : BLAS_BUFFER;
    if (first > headroom.room) {
        hx_headroom_refuse(headroom, first);
        return HX_ERROR_MEMORY;
    }
    const double stack = stack_bytes();
    double left = THREADS_SHARE * (headroom.room - first) - THREAD_HEAP; /* of the crew's host */
    int count = 1;
    while (count < *threads &&
           (left -= stack + (count < buffers ? 0 : BLAS_BUFFER + THREAD_HEAP)) >= 0)
        count++;
    take_buffers(count);
    buffers = count > buffers ? count : buffers;
    *threads = count;
    hx_headroom_measure(); /* which revokes any credit from before */
    return HX_OK;
}
