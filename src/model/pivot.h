/* Gauss-Jordan pivots on small matrices: the statisticians' sweep operator. */
#ifndef HIERAX_MODEL_PIVOT_H
#define HIERAX_MODEL_PIVOT_H

#include <hierax/model.h>

typedef struct {
    double at[HX_MAX_TERMS + 1][HX_MAX_TERMS + 1];
} small_matrix;

typedef struct {
    double logdet; /* of the pivots' moduli */
    int negative;
    int dependent; /* the first pivot that was passed over, or -1 */
} pivot_result;

/* Pivots on the first `count` diagonal entries of a matrix of this size. That inverts their block,
 * and leaves its Schur complement in the rest. It passes over a pivot that has nearly cancelled. */
pivot_result pivot_leading(small_matrix *a, int size, int count);

/* u^T a v */
double small_form(const small_matrix *a, int size, const double *u, const double *v);

/* y = a x */
void small_multiply(const small_matrix *a, int size, const double *x, double *y);

#endif
