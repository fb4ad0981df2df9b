/* A test problem whose first points are a solver's and whose others are targets. Results are whole
 * on every rank. */
#ifndef HIERAX_TESTS_PREDICT_SCENE_H
#define HIERAX_TESTS_PREDICT_SCENE_H

#include "solver/trial.h"

/* Starts with the first three fields, and any of the next two. */
typedef struct {
    recipe recipe; /* of the sources */
    int targets;
    shape *target_shape;
    hx_options options;
    hx_context *context; /* default: the test's */

    problem problem;
    int rows, cols; /* the unknowns of the targets, and of the sources */
    hx_kernel kernel;
    hx_solver *solver;
    _Atomic int64_t entries; /* that this rank has evaluated in targets' rows */
} scene;

shape shape_holed;  /* the square, without a wide disc and a narrow one */
shape shape_around; /* three times as wide as the square */
shape shape_afar;   /* a square 30 units away */
shape shape_above;  /* the square, lifted out of its plane */

/* Collective, as are all below. The kernel fails if it is asked for a target's column. */
hx_status scene_create(scene *s);
void scene_destroy(scene *s);

/* This rank's targets. Each rank has fewer than the one before, and the last of several none. */
hx_cloud scene_targets(const scene *s);

/* Vectors have the problem's size, with x in the sources' rows and y in the targets'. */
hx_status scene_evaluate(const scene *s, int count, double complex *vectors);
hx_status scene_forms(const scene *s, double *forms);

/* Against all entries: the worst column's relative error. */
double scene_product_error(const scene *s, int count, const double complex *vectors);

/* Against LAPACK: the worst form's error, over the least of the matrix's diagonal. */
double scene_form_error(const scene *s, const double *forms);

#endif
