/* The variables of a fit. They are the angle in radians, and logarithms: of the lengths, of nugget
 * over variance, of the variance and of the smoothness. Where the variance only scales A it is no
 * variable, since a formula gives its best value. */
#ifndef HIERAX_MODEL_FIT_SPACE_H
#define HIERAX_MODEL_FIT_SPACE_H

#include "model/state.h"

enum { FIT_MAX_VARIABLES = 7 };

typedef struct {
    double x[FIT_MAX_VARIABLES];
    double value; /* a log-likelihood; -infinity out of double precision's reach */
    double scale; /* the best variance, where that is no variable; else 1 */
} fit_point;

typedef struct {
    const hx_model *model;
    hx_covariance guess;
    int fitted;     /* the set of parameters */
    bool is_scaled; /* the variance is fitted by the formula */
    int count;
    int lengths;                             /* they are the first variables */
    int nugget, variance, smoothness, angle; /* their places, or -1 */
    int parameters[FIT_MAX_VARIABLES];
    double lower[FIT_MAX_VARIABLES], upper[FIT_MAX_VARIABLES];
    double sides[3]; /* of the sites' box; the longest, unless each has its own length */
    fit_point start; /* the guess, filled in from the data's own scales */
} fit_space;

/* Scores a point. A failure ends the search. */
typedef struct {
    hx_status (*evaluate)(void *data, fit_point *point);
    void *data;
} fit_objective;

/* All calls are local. */

hx_status space_define(const hx_model *m, const hx_fit_options *options, fit_space *space);

/* That of A, with the scale 1. */
hx_covariance space_covariance(const fit_space *space, const double *x);

/* Sets the point's value and scale, from what regress_likelihood takes. */
void space_score(const fit_space *space, int64_t rows, double logdet, double gram_logdet,
                 double misfit, fit_point *point);

/* The same from the upper triangle of [H r]^T A^-1 [H r], which it overwrites. */
void space_score_gram(const fit_space *space, int64_t rows, double logdet, small_matrix *gram,
                      fit_point *point);

bool space_contains(const fit_space *space, const fit_point *point);

/* The point with one variable changed, as far as the bounds allow. */
fit_point space_with(const fit_space *space, fit_point point, int variable, double x);

/* So much of the way from one point to another, and not yet scored. */
fit_point space_between(const fit_point *from, const fit_point *to, double fraction);

/* For qsort: the highest point first. */
int space_compare(const void *first, const void *second);

#endif
