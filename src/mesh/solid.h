/* The union of whatever a file's faces bound: contact.c cuts them where they meet, and regions.c
 * finds what each side of each fragment looks into. Neither relies on the faces' orientation, nor
 * on their meeting corner to corner. */
#ifndef HIERAX_MESH_SOLID_H
#define HIERAX_MESH_SOLID_H

#include "mesh/cut.h"
#include "mesh/rounding.h"

enum { SOLID_OUTSIDE = 0 };

typedef struct {
    int64_t count;
    hx_triangle *faces;
    vec3 *blur;     /* of each face */
    int32_t *group; /* of each face; negative for none */
    int8_t *rank;   /* of each face, among those that lie on each other; negative if it insulates */

    /* From solid_cut */
    int32_t *cluster;   /* sets of the faces that touch */
    int32_t *part;      /* the same, of those that do not insulate */
    int32_t shorted[2]; /* two groups that touch, if these differ */
    vec3 contact;       /* where they do */
    fragments cut;      /* no two cross or overlap; in the order of their faces */

    /* From solid_find_regions */
    int32_t *regions; /* sets of the outside, then of each fragment's front and back */
} solid;

/* Gives a face of no group that of the faces which it touches. */
hx_status solid_cut(solid *s);
hx_status solid_find_regions(solid *s);

/* The member of `regions` for a side of a fragment. */
static inline int32_t solid_side(int64_t fragment, bool back)
{
    return (int32_t)(1 + 2 * fragment + back);
}

/* Whether a face is wider than its blur, and so has a plane. */
bool solid_is_wide(const solid *s, int64_t face);

#endif
