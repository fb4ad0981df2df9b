/* How much more memory this process may take.
 *
 * malloc promises memory that is not there, and the system then kills whoever touches it. So each
 * allocation is first admitted here, against figures that are read afresh every few dozen
 * megabytes, and that therefore include the caller's memory and other processes'. */
#ifndef HIERAX_BASE_HEADROOM_H
#define HIERAX_BASE_HEADROOM_H

#include <stdbool.h>

#include "base/system.h"

/* Under one limit, in bytes. */
typedef struct {
    double room;        /* less the reserve; may be negative, or infinite */
    double used;        /* by this process, as that limit counts */
    double reserve;     /* for MPI, the stacks and the page tables */
    const char *figure; /* the key of `used` in the process's status */
    const char *limit;  /* for a message, such as "in its cgroup" */
} hx_headroom;

/* Announces the node's ranks, each of which may take as much as this one. The most ever count. */
void hx_headroom_share(const hx_sharers *sharers);

/* Under the tightest limit. */
hx_headroom hx_headroom_measure(void);

/* Under the process's own limits on its address space, which count untouched memory too. */
hx_headroom hx_headroom_of_addresses(void);

/* What the process uses by now, as that headroom's limit counts. */
double hx_headroom_used(hx_headroom earlier);

/* Whether these bytes would be admitted now. */
bool hx_headroom_has(double bytes);

typedef enum {
    HX_REFUSED, /* with the message set */
    HX_ADMITTED,
    HX_ADMITTED_IF_TOUCHED /* so large a part of the room that the next reading must count it */
} hx_admission;

hx_admission hx_headroom_admit(double bytes);

/* Notes that these bytes do not fit, and sets the message. */
void hx_headroom_refuse(hx_headroom headroom, double bytes);

/* Gives the latest refusal on any thread, if there was one since the last call. */
bool hx_headroom_take_refusal(hx_headroom *headroom, double *bytes);

/* Three digits and a unit, such as "1.25 GB". */
typedef struct {
    char text[24];
} hx_amount;

hx_amount hx_amount_of(double bytes);

#endif
