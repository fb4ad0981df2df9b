#include "support/fault.h"

#include <math.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stddef.h>

#include "base/error.h"
#include "support/harness.h"

/* The linker's --wrap sends calls of X to __wrap_X, and those of __real_X to X. */
void *real_alloc(int64_t count, size_t size) __asm__("__real_hx_alloc");
void *wrap_alloc(int64_t count, size_t size) __asm__("__wrap_hx_alloc");
void *real_realloc(void *memory, int64_t count, size_t size) __asm__("__real_hx_realloc");
void *wrap_realloc(void *memory, int64_t count, size_t size) __asm__("__wrap_hx_realloc");
void *real_aligned(size_t alignment, size_t size) __asm__("__real_aligned_alloc");
void *wrap_aligned(size_t alignment, size_t size) __asm__("__wrap_aligned_alloc");
void real_free(void *memory) __asm__("__real_free");
void wrap_free(void *memory) __asm__("__wrap_free");

typedef struct {
    hx_status status;
    const char *word; /* of its message */
} fault;

static const fault ALLOCATION = {HX_ERROR_MEMORY, "memory"};
static const fault KERNEL = {HX_ERROR_KERNEL, "kernel"};

static const fault *armed;
static bool gives_nan;
static _Atomic int64_t countdown = INT64_MAX;
static _Atomic int64_t live;

/* A set, since free() also gets memory from Check and from the C library. */
static void *addresses;
static pthread_mutex_t addresses_lock = PTHREAD_MUTEX_INITIALIZER;

static void arm(const fault *kind, int64_t successes)
{
    armed = kind;
    countdown = successes;
}

void fault_arm(int64_t successes)
{
    arm(&ALLOCATION, successes);
}

bool fault_disarm(void)
{
    return atomic_exchange(&countdown, INT64_MAX) < 0;
}

int64_t fault_live(void)
{
    return live;
}

static bool fails_now(const fault *kind)
{
    return kind == armed && countdown-- == 0;
}

static int compare_addresses(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void *remember(void *memory)
{
    pthread_mutex_lock(&addresses_lock);
    live += memory && tsearch(memory, &addresses, compare_addresses);
    pthread_mutex_unlock(&addresses_lock);
    return memory;
}

static void forget(const void *memory)
{
    pthread_mutex_lock(&addresses_lock);
    live -= tdelete(memory, &addresses, compare_addresses) != NULL;
    pthread_mutex_unlock(&addresses_lock);
}

static void *refuse(void)
{
    hx_set_message("out of memory: an injected failure");
    return NULL;
}

void *wrap_alloc(int64_t count, size_t size)
{
    return fails_now(&ALLOCATION) ? refuse() : remember(real_alloc(count, size));
}

void *wrap_realloc(void *memory, int64_t count, size_t size)
{
    if (fails_now(&ALLOCATION))
        return refuse();
    forget(memory);
    void *moved = real_realloc(memory, count, size);
    remember(moved ? moved : memory);
    return moved;
}

void *wrap_aligned(size_t alignment, size_t size)
{
    return fails_now(&ALLOCATION) ? NULL : remember(real_aligned(alignment, size));
}

void wrap_free(void *memory)
{
    forget(memory);
    real_free(memory);
}

static int faulty_entries(void *data, const hx_points *rows, const hx_points *columns, void *block)
{
    const hx_kernel *sound = data;
    const int code = sound->entries(sound->data, rows, columns, block);
    if (!fails_now(&KERNEL))
        return code;
    if (!gives_nan)
        return 1;
    ((double *)block)[rows->count * columns->count - 1] = NAN;
    return code;
}

hx_kernel fault_kernel(const hx_kernel *sound)
{
    hx_kernel kernel = *sound;
    kernel.entries = faulty_entries;
    kernel.data = (void *)sound;
    return kernel;
}

static int64_t sweep(const fault *kind, int victim, int64_t stride, fault_attempt *attempt,
                     void *data)
{
    const int64_t before = fault_live();
    for (int64_t injected = 0;; injected++) {
        gives_nan = injected % 2;
        if (test_rank() == victim)
            arm(kind, injected * stride);
        const hx_status status = attempt(data);
        int64_t failed = fault_disarm();
        ASSERT_OK(hx_allreduce(test_context(), HX_INT64, HX_MAX, 1, &failed));
        ck_assert_msg(fault_live() == before, "a leak after %ld good calls",
                      (long)(injected * stride));
        if (!failed) {
            ASSERT_OK(status);
            return injected;
        }
        ck_assert_msg(status == kind->status, "status %d after %ld good calls", (int)status,
                      (long)(injected * stride));
        test_assert_message(kind->word, __FILE__, __LINE__);
    }
}

int64_t fault_sweep(int victim, int64_t stride, fault_attempt *attempt, void *data)
{
    return sweep(&ALLOCATION, victim, stride, attempt, data);
}

int64_t fault_sweep_kernel(int victim, int64_t stride, fault_attempt *attempt, void *data)
{
    return sweep(&KERNEL, victim, stride, attempt, data);
}
