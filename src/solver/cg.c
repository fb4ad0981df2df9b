/* Conjugate gradients, in the flexible form that tolerates a rounded preconditioner. */
#include "solver/krylov.h"
#include "solver/witness.h"

/* sign a / b for each vector, or 0 for one that has nothing left to do */
static void divide(int count, double sign, const double complex *a, const double complex *b,
                   double complex *quotients)
{
    for (int i = 0; i < count; i++)
        quotients[i] = b[i] != 0 ? sign * a[i] / b[i] : 0;
}

hx_status cg_iterate(iteration *it)
{
    const batch *b = it->batch;
    const block r = it->residual;
    block next, direction, image;
    HX_TRY(vectors_new(b, &next));
    HX_TRY(vectors_new(b, &direction));
    HX_TRY(vectors_new(b, &image));
    double norms[BATCH_WIDTH];
    double complex energies[BATCH_WIDTH], dots[BATCH_WIDTH], factors[BATCH_WIDTH];
    for (;; it->steps++) {
        HX_TRY(vectors_norm(b, r, b->weights, norms));
        if (!krylov_continues(it, norms))
            return HX_OK;
        HX_TRY(krylov_precondition(b, r, next));
        if (it->steps > 0) {
            HX_TRY(vectors_dot(b, image, next, NULL, dots));
            divide(r.rows, -1, dots, energies, factors);
            block_row_axpy(next, factors, direction);
        }
        block_copy(direction, next);
        HX_TRY(apply_part(b->solver, PART_OPERATOR, b->side, direction, image));
        HX_TRY(vectors_dot(b, direction, image, NULL, energies));
        HX_TRY(vectors_dot(b, direction, r, NULL, dots));
        divide(r.rows, 1, dots, energies, factors);
        block_row_axpy(b->out, factors, direction);
        divide(r.rows, -1, dots, energies, factors);
        block_row_axpy(r, factors, image);
    }
}
