/* The points at which a solution's residual is looked at, to estimate the error of its mesh. */
#ifndef HIERAX_BEM_PROBES_H
#define HIERAX_BEM_PROBES_H

#include "io/mesh/mesh.h"
#include "kernel/vec3.h"

enum { PROBES_A_TRIANGLE = 4 };

/* From a probe to the nearest point of another piece, if that is near for either's triangle. */
typedef struct {
    int32_t probe, facing; /* the triangle that holds that point */
    double width;
} probe_gap;

/* The centroids of each triangle's quarters, and then the far end of each gap. */
typedef struct {
    int64_t count, gap_count;
    vec3 *points;
    probe_gap *gaps;
} probe_set;

/* Those on a double layer lie just outside it. The set is for probes_free in any case. */
hx_status probes_place(const mesh *surface, bool with_gaps, probe_set *probes);
void probes_free(probe_set *probes);

/* The width under which a gap is narrow for this triangle. */
double probes_narrow(const hx_triangle *triangle);

#endif
