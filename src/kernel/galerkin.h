#ifndef HIERAX_KERNEL_GALERKIN_H
#define HIERAX_KERNEL_GALERKIN_H

#include <hierax/bem.h>

/* Keeps the costliest integrals, as far as it has room. A solver asks for each several times, and
 * again after the mesh is refined elsewhere. It changes no result, and threads may share it. */
typedef struct {
    int64_t size; /* 0, or a power of two */
    struct memo_slot *slots;
} galerkin_memo;

/* Makes a memo, which starts as zeros, fit for so many triangles. Its slots are for free(). */
hx_status galerkin_memo_reserve(galerkin_memo *memo, int64_t triangles);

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
