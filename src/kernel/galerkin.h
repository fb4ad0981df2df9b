#ifndef HIERAX_KERNEL_GALERKIN_H
#define HIERAX_KERNEL_GALERKIN_H

#include <hierax/bem.h>

/* hx_triangle_interaction to about ten digits. */
double galerkin_fine_interaction(const hx_triangle *a, const hx_triangle *b);

/* hx_electrostatic_kernel to about ten digits, at many times the cost. Conductors that are far
 * closer than their triangles' size need it, since the fields of their charges nearly cancel. */
hx_kernel hx_fine_electrostatic_kernel(void);

/* Tells which of those two is enough. Summed over the triangles with the charges that this kernel
 * gave, it is a generous estimate of its integrals' error in the sum of charge times potential. */
double hx_electrostatic_doubt(const hx_kernel *kernel, const hx_triangle *triangle, double charge);

#endif
