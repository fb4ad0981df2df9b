#ifndef HIERAX_KERNEL_GALERKIN_H
#define HIERAX_KERNEL_GALERKIN_H

#include <hierax/bem.h>

/* hx_triangle_interaction to about ten digits. */
double galerkin_fine_interaction(const hx_triangle *a, const hx_triangle *b);

#endif
