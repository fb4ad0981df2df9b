/* Scales come from small diagonal blocks: from the diagonal itself where it dominates, and by
 * Ruiz's iteration where it does not. Being powers of two, they add no rounding. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "comm/veto.h"
#include "hmatrix/matrix.h"

enum { GROUP = 16, MOST_SWEEPS = 16 };

/* The power of two d with d^2 value between 1/2 and 2; 0 for 0. */
static double inverse_root(double value)
{
    return value > 0 ? ldexp(1, -((ilogb(value) + 1) >> 1)) : 0;
}

static double modulus(block a, int i, int j)
{
    const double complex value = block_get(a, i, j);
    return fabs(creal(value)) + fabs(cimag(value));
}

static double row_peak(double moduli[GROUP][GROUP], int n, int i, const double *scales)
{
    double peak = 0;
    for (int j = 0; j < n; j++) {
        const double value = moduli[i][j] * (scales ? scales[i] * scales[j] : 1);
        peak = value > peak ? value : peak;
    }
    return peak;
}

/* An unknown whose row and column are zero here gets the scale 0. */
static void balance(block a, double *scales)
{
    const int n = a.rows;
    double moduli[GROUP][GROUP];
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            moduli[i][j] = moduli[j][i] = fmax(modulus(a, i, j), modulus(a, j, i));
    for (int i = 0; i < n; i++)
        scales[i] = inverse_root(moduli[i][i] > 0 ? moduli[i][i] : row_peak(moduli, n, i, NULL));
    bool changed = true;
    for (int sweep = 0; changed && sweep < MOST_SWEEPS; sweep++) {
        double factors[GROUP];
        for (int i = 0; i < n; i++)
            factors[i] = inverse_root(fmin(row_peak(moduli, n, i, scales), DBL_MAX));
        changed = false;
        for (int i = 0; i < n; i++) {
            changed |= factors[i] != 1 && factors[i] != 0;
            scales[i] *= factors[i];
        }
    }
}

static hx_status use_diagonal(block a, point_set group)
{
    for (int i = 0; i < a.rows; i++) {
        const double entry = creal(block_get(a, i, i));
        if (!(entry > 0))
            return hx_fail(HX_ERROR_INDEFINITE,
                           "the matrix is not positive definite: point %" PRId64
                           " has %g on the diagonal",
                           group.index[i], entry);
        group.scale[i] = inverse_root(entry);
    }
    return HX_OK;
}

static hx_status scale_leaf(void *data, int64_t index, hx_arena *scratch)
{
    const kernel_matrix *m = data;
    const point_set leaf =
        tree_cell_points(&m->tree, (int)(tree_owned(&m->tree, m->tree.depth).first + index));
    const int groups = (leaf.count + GROUP - 1) / GROUP;
    for (int i = 0; i < leaf.count; i++)
        leaf.scale[i] = 1;
    for (int g = 0; g < groups; g++) {
        const int first = (int)even_share(leaf.count, g, groups);
        const point_set group =
            point_set_slice(leaf, first, (int)even_share(leaf.count, g + 1, groups) - first);
        block a;
        HX_TRY(matrix_block(m, 0, group, group, m->type, &a, scratch));
        if (matrix_is_definite(m))
            HX_TRY(use_diagonal(a, group));
        else
            balance(a, group.scale);
    }
    return HX_OK;
}

hx_status matrix_equilibrate(kernel_matrix *m)
{
    const cluster_tree *tree = &m->tree;
    const point_set points = tree->points;
    HX_TRY(hx_veto(tree->context,
                   workers_run(tree->team, tree_owned(tree, tree->depth).count, scale_leaf, m)));

    /* Unknowns that showed no entry take the least scale of the others. */
    double least = INFINITY;
    for (int i = 0; i < points.count; i++)
        least = points.scale[i] > 0 && points.scale[i] < least ? points.scale[i] : least;
    HX_TRY(hx_allreduce(tree->context, HX_DOUBLE, HX_MIN, 1, &least));
    for (int i = 0; i < points.count; i++)
        if (points.scale[i] == 0)
            points.scale[i] = isinf(least) ? 1 : least;
    return HX_OK;
}
