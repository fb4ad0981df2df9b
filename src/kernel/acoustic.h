/* The kernel of waves on surfaces of any kind. */
#ifndef HIERAX_KERNEL_ACOUSTIC_H
#define HIERAX_KERNEL_ACOUSTIC_H

#include "kernel/radiation.h"

/* A payload. As a row it takes the field u at its centroid x, or if `deeper` is not zero,
 * u(x) - ACOUSTIC_DEEP_SHARE u(x + deeper). The shape's reach must hold that second point. */
typedef struct {
    hx_triangle shape;
    layer_weights weights;
    vec3 deeper;
    bool behind; /* the centroid counts as just behind the triangle */
    bool driven; /* of a target: it sees every column as a plain single layer */
} wave_element;

/* With a depth d, that row is a multiple of u + i d du/dn, to first order. */
#define ACOUSTIC_DEEP_SHARE ((pair){0.5, 0.5})

/* The wavenumber must outlive the kernel. Targets in one call are all driven, or none is. */
hx_kernel acoustic_kernel(const hx_wavenumber *wavenumber);

#endif
