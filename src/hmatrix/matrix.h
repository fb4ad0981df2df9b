/* The user's kernel on the tree's points, equilibrated: D A D, with D the points' scales.
 *
 * Write M* for the *mirror* of M: its adjoint if the matrix is positive definite, else its
 * transpose. A general matrix has two *sides*, M_0 = D A D and M_1 = M_0*; the others have only
 * side 0, which is its own mirror. Code that treats every side alike serves all three kinds.
 *
 * Vectors are held mirrored, as the rows of a block, so that each cell's part is contiguous. */
#ifndef HIERAX_HMATRIX_MATRIX_H
#define HIERAX_HMATRIX_MATRIX_H

#include "dense/block.h"
#include "geometry/geometry.h"
#include "geometry/samples.h"

/* Points with entries that no sample would find, which every cell is compressed against. */
typedef struct {
    position_list list;
    point_set points;
} odd_points;

typedef struct {
    geometry *geometry;
    cluster_tree tree; /* a view of the geometry's, with this matrix's team and scales */
    neighbors *neighbors;
    far_samples samples;
    odd_points odd;
    hx_kernel kernel;
    const scalar *type; /* of the kernel's entries */
    int sides;
    block_op mirror;
    block whole; /* side 0, kept by the root's owner if that is the only leaf; else no data */
    hx_arena memory;
    void (*progress)(void *data, const char *phase, double fraction);
    void *progress_data;
} kernel_matrix;

/* Local. Takes one use of the geometry. Destroy the matrix whether or not this succeeds. */
hx_status matrix_create(kernel_matrix *m, geometry *g, workers *team);

/* Collective. */
void matrix_destroy(kernel_matrix *m);

void matrix_set_kernel(kernel_matrix *m, const hx_kernel *kernel);

/* The side that is this one's mirror. */
static inline int other_side(const kernel_matrix *m, int side)
{
    return m->sides - 1 - side;
}

static inline bool matrix_is_definite(const kernel_matrix *m)
{
    return m->kernel.symmetry == HX_POSITIVE_DEFINITE;
}

/* One call of the kernel, with no scaling. The block is contiguous, and in the kernel's type. */
hx_status matrix_call(const kernel_matrix *m, point_set rows, point_set cols, block raw);

/* Equilibrates such a block into `to`, which may be it. Fails if an entry is not finite. */
hx_status matrix_scale(block to, block raw, point_set rows, point_set cols);

/* Fills `to`, in either precision, with M_side(rows, cols). Side 1 is the mirror for any matrix. */
hx_status matrix_evaluate(const kernel_matrix *m, int side, point_set rows, point_set cols,
                          block to, hx_arena *scratch);

/* The same in a new block in scratch. */
hx_status matrix_block(const kernel_matrix *m, int side, point_set rows, point_set cols,
                       const scalar *type, block *result, hx_arena *scratch);

/* Collective, after equilibration. Keeps all the entries if nothing will be compressed, so that
 * the factorization and every check share one evaluation. */
hx_status matrix_keep_whole(kernel_matrix *m);

/* Collective. Adds to the odd points those of this rank that are marked, by slot. */
hx_status matrix_add_odd(kernel_matrix *m, const bool *marks);

/* Tells the user how far a phase has come: in all, or through one level. */
void matrix_report(const kernel_matrix *m, const char *phase, double fraction);
void matrix_progress(const kernel_matrix *m, const char *phase, int level, double fraction);

/* Collective. Sets the points' scales so that entries on and near the diagonal are about 1. */
hx_status matrix_equilibrate(kernel_matrix *m);

#endif
