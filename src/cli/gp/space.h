/* The variables of a fit, and a local search among them. They are logarithms: of the lengths, of
 * nugget / variance and, with a noise column, of the variance. Without one the variance only scales
 * A, and its best value is misfit / n. */
#ifndef HIERAX_CLI_GP_SPACE_H
#define HIERAX_CLI_GP_SPACE_H

#include "cli/gp/model.h"

enum { GP_MAX_VARIABLES = 5 };

typedef struct {
    double x[GP_MAX_VARIABLES];
    double value; /* a log-likelihood; -infinity out of double precision's reach */
    double scale; /* the best variance, where that is no variable */
} gp_point;

typedef struct {
    hx_builtin guess;
    int lengths, count;
    double lower[GP_MAX_VARIABLES], upper[GP_MAX_VARIABLES];
    double sides[3]; /* of the sites' box; with one length, each is the longest */
    gp_point start;  /* the guess, filled in from the data's own scales */
} gp_space;

/* Collective. The model must be fresh. */
hx_status gp_space_define(const gp_model *model, const hx_builtin *guess, int lengths,
                          gp_space *space);

hx_builtin gp_parameters_at(const gp_space *space, const double *x, double scale);

/* Sets the point's value and scale from log det A and r^T A^-1 r, for A with the scale 1. */
void gp_point_score(const gp_space *space, int64_t rows, double logdet, double misfit,
                    gp_point *point);

/* Whether some variable lies within `margin` of a bound. */
bool gp_is_near_bound(const gp_space *space, const gp_point *point, double margin);

/* So much of the way from one point to another, and not yet scored. */
gp_point gp_point_between(const gp_point *from, const gp_point *to, double fraction);

/* Scores a point. A failure ends the search. */
typedef struct {
    hx_status (*evaluate)(void *data, gp_point *point);
    void *data;
} gp_objective;

typedef struct {
    double first, last;
} gp_steps;

/* Local. Moves a point, whose value is known and finite, to the top of its hill. After
 * HX_ERROR_ACCURACY, for too many steps, it is the best that was seen. */
hx_status gp_climb(const gp_space *space, gp_objective objective, gp_steps steps, gp_point *point);

/* For qsort: the highest point first. */
int gp_compare_points(const void *first, const void *second);

#endif
