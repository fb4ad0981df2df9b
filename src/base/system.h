/* The figures that Linux gives in text files. Where a file is missing, there is no limit. */
#ifndef HIERAX_BASE_SYSTEM_H
#define HIERAX_BASE_SYSTEM_H

#include <stdint.h>

/* For tests: looks for /proc and /sys under this folder from now on. The string must last. */
void hx_system_pretend(const char *root);

/* The number after `key` at the start of a line, in bytes if it is in kB. An empty key takes the
 * first line. Gives `otherwise` where there is no such number, as for the word "max". */
double hx_system_number(const char *folder, const char *name, const char *key, double otherwise);

enum { HX_CGROUP_DEPTH = 16 };

/* Who else draws on this process's memory. */
typedef struct {
    int node_ranks;                   /* which also stands for a cgroup that is not listed */
    uint64_t groups[HX_CGROUP_DEPTH]; /* its memory cgroup and those above, and then zeros */
    int ranks[HX_CGROUP_DEPTH];       /* in each */
} hx_sharers;

/* Sets the groups, by numbers that tell them from the node's others. */
void hx_cgroup_list(hx_sharers *sharers);

/* This rank's least share of the bytes that its cgroup, and each above it, may still take. Caches
 * of files and of their names count as free, since the kernel drops them first. */
double hx_cgroup_room(const hx_sharers *sharers);

typedef struct {
    double processors; /* may be a fraction, or infinite */
    uint64_t group;    /* tells the cgroup that sets it from the node's others */
} hx_quota;

/* The tightest limit on processor time, among the same cgroups. */
hx_quota hx_cgroup_quota(void);

#endif
