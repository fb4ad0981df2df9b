#ifndef HIERAX_KERNEL_GALERKIN_H
#define HIERAX_KERNEL_GALERKIN_H

#include <hierax/bem.h>

#include "kernel/memo.h"

/* hx_triangle_interaction, to about ten digits if `fine`. The memo may be NULL. */
double galerkin_interaction(const hx_triangle *a, const hx_triangle *b, bool fine,
                            const galerkin_memo *memo);

/* The mean over the target of the normal field of a unit charge on the source, to about five digits
 * of the most that it could be. It is 0 in the source's own plane. */
double galerkin_normal_field(const hx_triangle *target, const hx_triangle *source,
                             const galerkin_memo *memo);

#endif
