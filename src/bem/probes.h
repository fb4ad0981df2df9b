/* The points at which a solution's residual is looked at, to estimate the error of its mesh. */
#ifndef HIERAX_BEM_PROBES_H
#define HIERAX_BEM_PROBES_H

#include "kernel/vec3.h"
#include "mesh/mesh.h"

enum { PROBES_A_TRIANGLE = 4 };

/* From a probe to the nearest point of another conductor, if that is near for either's triangle. */
typedef struct {
    int32_t probe, facing; /* the triangle that holds that point */
    double width;
} probe_gap;

/* The centroids of each triangle's quarters, then the far end of each gap, and then for each
 * triangle of an interface its spot: about the nearest point to a conductor. */
typedef struct {
    int64_t count, gap_count;
    vec3 *points;
    probe_gap *gaps;
} probe_set;

/* The centroids of its quarters, of which the last is its own: just in front of it, on it, or just
 * behind, for a side of 1, 0 or -1. */
void probes_on_triangle(const hx_triangle *triangle, int side, vec3 points[PROBES_A_TRIANGLE]);

/* Those of a capacitance. The set is for probes_free in any case. */
hx_status probes_place(const mesh *surface, probe_set *probes);
void probes_free(probe_set *probes);

/* The width under which a gap is narrow for this triangle. */
double probes_narrow(const hx_triangle *triangle);

#endif
