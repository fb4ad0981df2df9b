/* Flexible GMRES, preconditioned on the right, which minimizes the residual in the user's norm. */
#include <math.h>

#include "solver/krylov.h"
#include "solver/witness.h"

/* One vector's least-squares problem, kept triangular by Givens rotations. */
typedef struct {
    double complex columns[MOST_ITERATIONS][MOST_ITERATIONS];
    double complex cosines[MOST_ITERATIONS];
    double sines[MOST_ITERATIONS];
    double complex right[MOST_ITERATIONS + 1];
} projection;

/* Takes in column k, with `below` under its diagonal, and returns the residual's norm. */
static double rotate(projection *p, int k, double below)
{
    double complex *column = p->columns[k];
    for (int j = 0; j < k; j++) {
        const double complex upper = column[j];
        column[j] = conj(p->cosines[j]) * upper + p->sines[j] * column[j + 1];
        column[j + 1] = p->cosines[j] * column[j + 1] - p->sines[j] * upper;
    }
    const double length = hypot(cabs(column[k]), below);
    p->cosines[k] = length > 0 ? column[k] / length : 0;
    p->sines[k] = length > 0 ? below / length : 1;
    column[k] = length;
    p->right[k + 1] = -p->sines[k] * p->right[k];
    p->right[k] *= conj(p->cosines[k]);
    return cabs(p->right[k + 1]);
}

static void back_substitute(projection *p, int steps)
{
    for (int k = steps - 1; k >= 0; k--) {
        p->right[k] = p->columns[k][k] != 0 ? p->right[k] / p->columns[k][k] : 0;
        for (int j = 0; j < k; j++)
            p->right[j] -= p->columns[k][j] * p->right[k];
    }
}

static hx_status normalize(const batch *b, block v, double *norms)
{
    double inverses[BATCH_WIDTH];
    HX_TRY(vectors_norm(b, v, b->weights, norms));
    for (int i = 0; i < v.rows; i++)
        inverses[i] = norms[i] > 0 ? 1 / norms[i] : 0;
    block_scale(v, v, inverses, NULL);
    return HX_OK;
}

static hx_status orthogonalize(const batch *b, const block *basis, int k, projection *problems)
{
    double complex dots[BATCH_WIDTH];
    for (int j = 0; j <= k; j++) {
        HX_TRY(vectors_dot(b, basis[j], basis[k + 1], b->weights, dots));
        for (int i = 0; i < b->in.rows; i++) {
            problems[i].columns[k][j] = dots[i];
            dots[i] = -dots[i];
        }
        block_row_axpy(basis[k + 1], dots, basis[j]);
    }
    return HX_OK;
}

hx_status gmres_iterate(iteration *it)
{
    const batch *b = it->batch;
    const int width = b->in.rows;
    block basis[MOST_ITERATIONS + 1] = {it->residual};
    block directions[MOST_ITERATIONS] = {0};
    double norms[BATCH_WIDTH];
    projection *problems = hx_arena_take(b->scratch, width, sizeof *problems);
    HX_TRY(hx_agree(b->solver->context, hx_arena_status(b->scratch)));
    HX_TRY(normalize(b, basis[0], norms));
    for (int i = 0; i < width; i++)
        problems[i].right[0] = norms[i];
    for (int k = 0; krylov_continues(it, norms); k = ++it->steps) {
        HX_TRY(vectors_new(b, &directions[k]));
        HX_TRY(vectors_new(b, &basis[k + 1]));
        HX_TRY(krylov_precondition(b, basis[k], directions[k]));
        HX_TRY(apply_part(b->solver, PART_OPERATOR, b->side, directions[k], basis[k + 1]));
        HX_TRY(orthogonalize(b, basis, k, problems));
        HX_TRY(normalize(b, basis[k + 1], norms));
        for (int i = 0; i < width; i++)
            norms[i] = rotate(&problems[i], k, norms[i]);
    }
    for (int i = 0; i < width; i++)
        back_substitute(&problems[i], it->steps);
    for (int k = 0; k < it->steps; k++) {
        double complex factors[BATCH_WIDTH];
        for (int i = 0; i < width; i++)
            factors[i] = problems[i].right[k];
        block_row_axpy(b->out, factors, directions[k]);
    }
    return HX_OK;
}
