/* The kernel of charges on conductors and on the interfaces of dielectrics. */
#ifndef HIERAX_KERNEL_ELECTROSTATIC_H
#define HIERAX_KERNEL_ELECTROSTATIC_H

#include "kernel/memo.h"
#include "kernel/vec3.h"

/* A payload. As a column it is a unit charge. As a row it takes the mean potential; or, if `along`
 * is not zero, the mean of the field times that vector, plus `own` times its own charge. The vector
 * is along the normal, unless the shape is a point. */
typedef struct {
    hx_triangle shape;
    vec3 along;
    double own;
} charge_element;

typedef struct {
    bool fine;                 /* as hx_fine_electrostatic_kernel */
    bool bare;                 /* the payloads are triangles, which take the potential */
    const galerkin_memo *memo; /* may be NULL */
} galerkin_layer;

/* The layer must outlive the kernel, which is positive definite unless some rows take the field. */
hx_kernel electrostatic_kernel(const galerkin_layer *layer, bool has_fields);

#endif
