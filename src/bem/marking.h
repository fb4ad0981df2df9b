/* Chooses the triangles to cut, and how, from their shares of an error. */
#ifndef HIERAX_BEM_MARKING_H
#define HIERAX_BEM_MARKING_H

#include "mesh/mesh.h"

/* What is known of one triangle's error. Only the ratios of the last two fields matter. */
typedef struct {
    double share;
    double along[3]; /* the gain from resolving the residual's change along each edge */
    double unseen;   /* that from causes whose direction is not known */
} error_share;

typedef struct {
    double error;        /* relative */
    error_share *shares; /* for free() */
} mesh_estimate;

/* Cuts the triangles with the largest shares: as many as should bring the error below `accuracy`,
 * or as many as are worth a step toward it, and no more than leave `limit` triangles. */
hx_status estimate_refine(const mesh_estimate *estimate, double accuracy, int64_t limit,
                          mesh *surface);

#endif
