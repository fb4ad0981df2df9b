/* k^H M^-1 k for the column k = M(sources, target) of each of many targets. */
#ifndef HIERAX_HMATRIX_FORMS_H
#define HIERAX_HMATRIX_FORMS_H

#include "geometry/targets.h"
#include "hmatrix/factor.h"

/* Collective, for a positive definite matrix factored in the kernel's own precision. A cell passes
 * nothing on where its part of the forward sweep's y has a norm below `negligible`. There is a form
 * for each unknown in the targets' tree.
 *
 * `traces` has a column for each as well, and gets the products of its y with the tracers. They
 * tell whether y was right, since they should equal M(targets, sources) G^-H tracers. */
hx_status forms_compute(const factorization *f, target_set *t, double negligible, double *forms,
                        block traces);

/* Fills `tracers` with a few vectors of noise, of mean square 1, that depend on the points alone.
 */
void forms_tracers(point_set points, block tracers);

#endif
