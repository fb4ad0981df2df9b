/* What a solver keeps between calls. Inside, everything is in terms of the equilibrated matrix. */
#ifndef HIERAX_SOLVER_STATE_H
#define HIERAX_SOLVER_STATE_H

#include "hmatrix/operator.h"
#include "hmatrix/sweep.h"

/* Estimates that the thresholds rest on. */
typedef struct {
    double row_norm; /* root mean square */
    double norm;     /* a lower bound on the 2-norm */
    double least;    /* a typical small singular value */
    double largest_scale;
} magnitudes;

/* The two compressed forms of the matrix. */
typedef enum { PART_FACTOR, PART_OPERATOR, PART_COUNT } solver_part;

/* See witness.h. */
typedef struct {
    block z, images[2]; /* by side; no data until it is made */
    bool has_image[2];
    double *errors[PART_COUNT][2]; /* each row's, squared, by side */
    bool has_errors[PART_COUNT][2];
    hx_arena memory;
} witness;

struct hx_solver {
    hx_context *context;
    hx_options options;
    workers team;
    kernel_matrix matrix;
    bool is_surveyed; /* the points' scales and the magnitudes belong to the present kernel */
    bool is_vetted;   /* no two equal rows were found */
    magnitudes sizes;

    factorization factor; /* its matrix is NULL when there is none */
    bool is_tight;        /* it was made for direct solves */
    bool is_proven;       /* it has passed the check on a random right-hand side */
    sweeper sweeper;
    bool has_operator;
    h2_operator operator; /* its matrix is NULL where exact products stand in for it */
    int sample_doublings;
    witness witness;
    int mendings;     /* so far, of the present kernel */
    bool is_unmended; /* the latest part that was built has flaws which odd points did not cure */

    int64_t pending;     /* vectors in the call under way */
    int check_doublings; /* of the rows that its checks draw */
    double factor_need;  /* on this rank, by estimate, after a factorization ran out of memory */
    hx_report report;
    int phase; /* HX_PHASE_COUNT between calls */
    double phase_start, phase_traffic, phase_flops;
    double flops[HX_PHASE_COUNT]; /* this rank's */
};

/* A public call runs between these. The second is collective, and returns `status`. */
void solver_enter(hx_solver *s);
hx_status solver_leave(hx_solver *s, hx_status status);

/* Charges the time from here on to a phase. */
void solver_phase(hx_solver *s, hx_phase phase);

/* Collective. HX_ERROR_ARGUMENT unless every rank passes the same values. */
hx_status solver_compare(hx_context *context, const char *what, int count, const double *values);

void solver_drop_factor(hx_solver *s);
void solver_drop_operator(hx_solver *s);

static inline const cluster_tree *solver_tree(const hx_solver *s)
{
    return &s->matrix.tree;
}

#endif
