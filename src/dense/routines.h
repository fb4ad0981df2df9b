/* The routines that depend on the scalar type. They are called through block.h, on blocks that are
 * not empty. */
#ifndef HIERAX_DENSE_ROUTINES_H
#define HIERAX_DENSE_ROUTINES_H

#include "dense/block.h"

enum { LINE_BYTES = 64, SKETCH_COPIES = 4, SKETCH_RUN = 64 };

/* Triangles are halved down to this size, since the products between the halves run faster. */
enum { SMALL_TRIANGLE = 16 };

/* Where a run of up to SKETCH_RUN rows goes in a sketch: a first row and signs for each copy. */
typedef struct {
    int first[SKETCH_COPIES];
    uint64_t signs[SKETCH_COPIES];
    const double *weights;
} sketch_run;

struct block_routines {
    double complex (*get)(block a, int i, int j);
    void (*take)(block to, block_op op, block from, const int *rows, const int *cols);
    void (*add)(block to, block from);
    void (*conjugate)(block a);
    bool (*narrow)(block to, block wide, const double *rows, const double *cols);
    bool (*widen)(block wide, block from, const double *rows, const double *cols);
    void (*column_peaks)(block a, double *peaks);
    double (*squares)(block a);
    void (*row_dots)(block a, block b, const double *weights, double complex *dots);
    void (*row_axpy)(block y, const double complex *factors, block x);
    void (*sketch_rows)(block sum, block a, const sketch_run *run);
    void (*sketch_cols)(block sum, block a, const sketch_run *run);

    void (*multiply)(block c, double beta, double alpha, block_op op_a, block a, block_op op_b,
                     block b);
    /* NULL where the processor does not fuse products. If `is_lower`, c is square. */
    void (*multiply_in_registers)(block c, bool is_lower, bool adds, double alpha, block_op op_a,
                                  block a, block_op op_b, block b);
    void (*multiply_both_ways)(block a, block left, block left_product, block right,
                               block right_product, bool conjugates);
    void (*subtract_lower)(block c, block a, block_op op, block b);
    void (*gram)(block gram, block a);
    void (*divide)(block b, block_op op, triangle shape, block t);
    void (*multiply_triangle)(block b, block_op op, triangle shape, block t);
    bool (*cholesky)(block a);
    int (*pivoted_cholesky)(block a, double floor, int *order, double *work);
    int (*lu)(block a, int *exchanges);
    void (*swap_cols)(block a, int i, int j);
};

/* Each type is compiled for registers of 16 bytes, which suits any processor, and on x86-64 also
 * for the 32 of AVX2 and the 64 of AVX-512. A name has the type's letter in BLAS, and the bytes. */
extern const scalar scalar_s16, scalar_d16, scalar_c16, scalar_z16;
extern const scalar scalar_s32, scalar_d32, scalar_c32, scalar_z32;
extern const scalar scalar_s64, scalar_d64, scalar_c64, scalar_z64;

/* NULL if this processor lacks such registers. scalar_type gives the widest that it has. */
const scalar *scalar_variant(int vector_bytes, bool is_complex, bool is_single);

#endif
