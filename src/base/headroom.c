#include "base/headroom.h"

#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/error.h"

enum {
    FIRST_CREDIT = 8 << 20, /* so that a small problem reads no file */
    MOST_CREDIT = 64 << 20, /* touching this much takes far longer than a reading */
    LEAST_RESERVE = 24 << 20,
    TRIFLE = 16 << 10 /* comes out of the reserve, so that a failure can still be agreed on */
};

static const double RESERVE_SHARE = 0.02; /* of what is used, besides */
static const double CREDIT_SHARE = 0.125; /* of the room */

/* Memory belongs to the process, and so does this. */
static struct {
    pthread_mutex_t lock;
    hx_sharers sharers;
    double credit; /* bytes that may be admitted before the next reading */
    hx_headroom refusal;
    double refused_bytes; /* 0 if there is none */
} account = {PTHREAD_MUTEX_INITIALIZER, {.node_ranks = 1}, .credit = FIRST_CREDIT};

void hx_headroom_share(const hx_sharers *sharers)
{
    pthread_mutex_lock(&account.lock);
    if (sharers->node_ranks >= account.sharers.node_ranks)
        account.sharers = *sharers;
    pthread_mutex_unlock(&account.lock);
}

static double own_figure(const char *key)
{
    return hx_system_number("/proc/self", "status", key, 0);
}

static hx_headroom less_reserve(hx_headroom h)
{
    h.reserve = LEAST_RESERVE + RESERVE_SHARE * h.used;
    h.room -= h.reserve;
    return h;
}

static hx_headroom tighter(hx_headroom a, hx_headroom b)
{
    return b.room < a.room ? b : a;
}

static hx_headroom under_rlimit(int resource, const char *key, const char *name)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return (hx_headroom){INFINITY, 0, 0, key, name};
    const double used = own_figure(key);
    return less_reserve((hx_headroom){(double)limit.rlim_cur - used, used, 0, key, name});
}

hx_headroom hx_headroom_of_addresses(void)
{
    return tighter(under_rlimit(RLIMIT_AS, "VmSize:", "under ulimit -v"),
                   under_rlimit(RLIMIT_DATA, "VmData:", "under ulimit -d"));
}

/* A rank gets its share of what is free. One that needs more than the others gets it in steps. */
static hx_headroom of_pages(const hx_sharers *sharers)
{
    const double group = hx_cgroup_room(sharers);
    const double node =
        hx_system_number("/proc", "meminfo", "MemAvailable:", INFINITY) / sharers->node_ranks;
    return less_reserve((hx_headroom){fmin(node, group), own_figure("RssAnon:"), 0, "RssAnon:",
                                      group < node ? "in its cgroup" : "in its node's memory"});
}

static hx_headroom measure(void)
{
    return tighter(of_pages(&account.sharers), hx_headroom_of_addresses());
}

/* Memory that was freed may linger in the heap, where the system counts it as used. */
static void trim(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

double hx_headroom_used(hx_headroom earlier)
{
    trim();
    return own_figure(earlier.figure);
}

hx_headroom hx_headroom_measure(void)
{
    pthread_mutex_lock(&account.lock);
    const hx_headroom headroom = measure();
    account.credit = fmin(account.credit, CREDIT_SHARE * headroom.room);
    pthread_mutex_unlock(&account.lock);
    return headroom;
}

static hx_headroom renew_credit(double bytes)
{
    hx_headroom headroom = measure();
    if (bytes > headroom.room) {
        trim();
        headroom = measure();
    }
    account.credit = fmin(CREDIT_SHARE * headroom.room, MOST_CREDIT);
    return headroom;
}

bool hx_headroom_has(double bytes)
{
    pthread_mutex_lock(&account.lock);
    const bool has = bytes <= account.credit || bytes <= renew_credit(bytes).room;
    pthread_mutex_unlock(&account.lock);
    return has;
}

hx_admission hx_headroom_admit(double bytes)
{
    hx_headroom headroom = {.room = INFINITY};
    pthread_mutex_lock(&account.lock);
    if (bytes > account.credit && bytes > TRIFLE)
        headroom = renew_credit(bytes);
    account.credit -= bytes;
    pthread_mutex_unlock(&account.lock);
    if (bytes <= headroom.room)
        return bytes > CREDIT_SHARE * headroom.room ? HX_ADMITTED_IF_TOUCHED : HX_ADMITTED;
    hx_headroom_refuse(headroom, bytes);
    return HX_REFUSED;
}

void hx_headroom_refuse(hx_headroom headroom, double bytes)
{
    pthread_mutex_lock(&account.lock);
    account.refusal = headroom;
    account.refused_bytes = bytes;
    pthread_mutex_unlock(&account.lock);
    hx_set_message("out of memory: cannot allocate %s, since a rank has %s left %s",
                   hx_amount_of(bytes).text, hx_amount_of(headroom.room).text, headroom.limit);
}

bool hx_headroom_take_refusal(hx_headroom *headroom, double *bytes)
{
    pthread_mutex_lock(&account.lock);
    *headroom = account.refusal;
    *bytes = account.refused_bytes;
    account.refused_bytes = 0;
    pthread_mutex_unlock(&account.lock);
    return *bytes > 0;
}

hx_amount hx_amount_of(double bytes)
{
    const char *prefix = "MGTPE";
    double value = fmax(bytes, 0) / 1e6;
    for (; value >= 999.5 && prefix[1]; prefix++)
        value /= 1000;
    hx_amount amount;
    (void)snprintf(amount.text, sizeof amount.text, "%.3g %cB", value, *prefix);
    return amount;
}
