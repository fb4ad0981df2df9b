/* For each source cell of a level, a few targets that stand for all that are apart from it. */
#ifndef HIERAX_GEOMETRY_PROBES_H
#define HIERAX_GEOMETRY_PROBES_H

#include "geometry/targets.h"

typedef struct {
    const target_set *targets;
    hx_range own;
    struct probe_plan *plans; /* for this rank's own cells */
    point_set fetched;        /* the leaves of targets that those draw on, in covering order */
} level_probes;

/* Collective. Own cell i gets at least wanted[i] points, if there are so many. They lie densest
 * near the cell, and never leave a wide angle unseen. The result is in the arena. */
hx_status probes_create(level_probes *p, target_set *t, int level, const int *wanted,
                        hx_arena *arena);

typedef struct {
    point_set points; /* each weighs the root of how many it stands for */
    int *cells;       /* for each unknown: the cell of those targets */
    /* The last so many are nearby ones that stand for others. They are in random order, so that any
     * part of them can test a fit to the rest. Remote ones stand for so many that a check of the
     * result sees their error. */
    int testable;
} probe_set;

/* Local. Own cell i's probes, in scratch: `boost` times as many as planned, where its leaves have
 * them. */
hx_status probes_pick(const level_probes *p, int64_t i, int boost, probe_set *set,
                      hx_arena *scratch);

#endif
