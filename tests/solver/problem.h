/* Test matrices, which every rank holds whole. Their vectors are complex even if they are real. */
#ifndef HIERAX_TESTS_SOLVER_PROBLEM_H
#define HIERAX_TESTS_SOLVER_PROBLEM_H

#include <complex.h>

#include <hierax/solver.h>

#include "solver/shapes.h"

typedef struct problem problem;

/* Each field but the count may be left zero. */
typedef struct {
    int count;        /* of points */
    shape *shape;     /* default: the square */
    profile *profile; /* default: exponential */
    double length;    /* default 1 */
    double diagonal;  /* added to the profile */
    double wavenumber;
    hx_symmetry symmetry; /* the matrix has this one, and no more */
    bool is_complex;
    int unknowns;
    double squeeze;     /* the length along y is this many times shorter */
    bool is_announced;  /* the solver is told so */
    double decades;     /* each unknown has a random scale within this many of 1 */
    bool has_signs;     /* and a random sign */
    bool is_lopsided;   /* that differ between its row and its column */
    double scale;       /* of all entries; default 1 */
    double radius;      /* points have supports of up to this, and payloads */
    bool is_undeclared; /* even a smooth kernel does not say so */
    uint64_t seed;
    double (*formula)(const problem *p, int i, int j); /* in place of the profile */
} recipe;

struct problem {
    recipe recipe;
    int size; /* unknowns */
    double (*points)[3];
    double *radii;         /* also the payloads */
    double (*factors)[2];  /* each unknown's, for its row and its column */
    double complex *dense; /* by columns; NULL if it would be too large */
};

problem problem_create(recipe r);
void problem_destroy(problem *p);

double problem_distance(const problem *p, int first_point, int second_point);
double complex problem_entry(const problem *p, int i, int j);

/* It looks entries up by index, and fails if a point comes with another's place or payload. */
hx_kernel problem_kernel(problem *p);

/* Columns of zeros, and of noise of the problem's type, for free(). */
double complex *problem_zeros(const problem *p, int count);
double complex *problem_noise(const problem *p, int count, uint64_t seed);

/* Kind i has symmetry i % 3, and is complex from 3 on. It is well conditioned. */
enum { KINDS = 6 };
recipe recipe_of_kind(int kind, int count);

#endif
