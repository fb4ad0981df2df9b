#ifndef HIERAX_KERNEL_GALERKIN_H
#define HIERAX_KERNEL_GALERKIN_H

#include <hierax/bem.h>

#include "kernel/memo.h"

/* hx_triangle_interaction, to about ten digits if `fine`. The memo may be NULL. */
double galerkin_interaction(const hx_triangle *a, const hx_triangle *b, bool fine,
                            const galerkin_memo *memo);

/* The electrostatic kernels, with a memo that may be NULL. This must outlive the kernel. */
typedef struct {
    bool fine;
    const galerkin_memo *memo;
} galerkin_layer;

hx_kernel galerkin_kernel(const galerkin_layer *layer);

#endif
