#include "dense/crew.h"

#include <limits.h>
#include <linux/futex.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/affinity.h"
#include "base/floats.h"
#include "base/timer.h"

static const double SPIN_SECONDS = 50e-6; /* about what it costs to sleep and be woken */

/* A number that threads wait on. */
typedef struct {
    atomic_uint value;
    atomic_int sleepers;
} beacon;

/* The gate counts the helpers inside the duty, and above them the seats still free. */
enum { SEAT = 1 << 16 };

typedef struct {
    int threads; /* that were asked for; 0 if there is no crew */
    pthread_t host;
    cpu_set_t processors;
    beacon size, round, gate, is_dismissed;
    crew_duty *duty;
    void *data;
} crew;

static _Thread_local crew own;
static _Thread_local bool is_on_duty; /* a kernel may run another solver, which gets no help */
static pthread_key_t ending;

/* Returns the value, once it is not `old`. */
static unsigned await_change(beacon *b, unsigned old)
{
    for (const double end = hx_now() + SPIN_SECONDS; b->value == old && hx_now() < end;)
        continue;
    unsigned value = 0;
    while ((value = b->value) == old) {
        b->sleepers++;
        syscall(SYS_futex, &b->value, FUTEX_WAIT_PRIVATE, old, NULL);
        b->sleepers--;
    }
    return value;
}

static void wake(beacon *b, int count)
{
    if (b->sleepers > 0)
        syscall(SYS_futex, &b->value, FUTEX_WAKE_PRIVATE, count);
}

static bool take_seat(crew *c)
{
    for (unsigned gate = c->gate.value; gate >= SEAT;)
        if (atomic_compare_exchange_weak(&c->gate.value, &gate, gate - SEAT + 1))
            return true;
    return false;
}

static void help(crew *c)
{
    HX_DEFAULT_FLOATS;
    is_on_duty = true;
    sched_setaffinity(0, sizeof c->processors, &c->processors);
    for (unsigned round = 0; !c->is_dismissed.value;) {
        round = await_change(&c->round, round);
        if (!take_seat(c))
            continue;
        c->duty(c->data, false);
        if (--c->gate.value == 0)
            wake(&c->gate, 1);
    }
}

/* The host holds the region open, and sleeps: its number, 0, is the calling thread's too. */
static void *hold_region(void *data)
{
    crew *c = data;
#pragma omp parallel num_threads(c->threads)
    if (omp_get_thread_num() > 0) {
        help(c);
    } else {
        c->size.value = (unsigned)omp_get_num_threads();
        wake(&c->size, 1);
        await_change(&c->is_dismissed, false);
    }
    return NULL;
}

static void forget(void)
{
    own = (crew){0};
}

static void dismiss(void *unused)
{
    (void)unused;
    if (own.threads == 0)
        return;
    own.is_dismissed.value = true;
    own.round.value++;
    wake(&own.is_dismissed, 1);
    wake(&own.round, INT_MAX);
    pthread_join(own.host, NULL);
    forget();
}

static void watch_threads_and_forks(void)
{
    pthread_key_create(&ending, dismiss);
    pthread_atfork(NULL, NULL, forget);
}

/* The crew leaves signals to the program's threads, but for its own faults and a profiler's. */
static bool start_host(void)
{
    static const int OWN_SIGNALS[] = {SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof OWN_SIGNALS / sizeof *OWN_SIGNALS; i++)
        sigdelset(&blocked, OWN_SIGNALS[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    const int code = pthread_create(&own.host, NULL, hold_region, &own);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code == 0;
}

/* False if this thread must work alone. */
static bool hire(int threads)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (threads == 1 || is_on_duty || omp_get_active_level() >= omp_get_max_active_levels())
        return false;
    if (own.threads == threads)
        return true;
    pthread_once(&once, watch_threads_and_forks);
    pthread_setspecific(ending, &own);
    dismiss(NULL);
    own.threads = threads;
    hx_allowed_processors(&own.processors);
    if (!start_host())
        forget();
    return own.threads > 0;
}

int crew_muster(int threads)
{
    return hire(threads) ? (int)await_change(&own.size, 0) : 1;
}

void crew_run(int threads, int wanted, crew_duty *duty, void *data)
{
    if (wanted <= 1 || !hire(threads)) {
        duty(data, true);
        return;
    }
    own.duty = duty;
    own.data = data;
    own.gate.value = (unsigned)(wanted - 1) * SEAT;
    own.round.value++;
    wake(&own.round, wanted - 1);
    is_on_duty = true;
    duty(data, true);
    is_on_duty = false;
    for (unsigned inside = atomic_fetch_and(&own.gate.value, SEAT - 1) % SEAT; inside > 0;)
        inside = await_change(&own.gate, inside);
}
