/* The product with the rectangular matrix M(targets, sources), in one pass up the sources' tree. */
#ifndef HIERAX_HMATRIX_TREECODE_H
#define HIERAX_HMATRIX_TREECODE_H

#include "geometry/targets.h"
#include "hmatrix/matrix.h"

typedef struct {
    double threshold;    /* absolute, at the leaves */
    double oversampling; /* a cell's probes, for each of its unknowns */
} treecode_accuracy;

/* Collective. Only entries between a target's row and a source's column are evaluated. */
hx_status treecode_multiply(kernel_matrix *m, target_set *t, treecode_accuracy wanted, block x,
                            block y);

#endif
