/* The terms of a trend: monomials, and then covariates. Their variables are shifted and scaled to
 * lie in [-1, 1] at the sites, which keeps the terms well conditioned. */
#ifndef HIERAX_MODEL_TREND_H
#define HIERAX_MODEL_TREND_H

#include <hierax/model.h>

typedef struct {
    int dimension, monomials, terms;
    int powers[HX_MAX_TERMS][3];
    /* Of three coordinates, then of the covariates. Without a constant, these are not shifted. */
    double centers[3 + HX_MAX_TERMS], radii[3 + HX_MAX_TERMS];
} trend_basis;

/* Collective. Also measures the sides of the points' box. */
hx_status trend_define(hx_context *context, const hx_model_settings *settings,
                       const hx_cloud *points, const double *covariates, trend_basis *b,
                       double sides[3]);

/* A column for each term. */
void trend_fill(const trend_basis *b, int64_t count, const double *points, const double *covariates,
                double *columns);

/* Likewise, their derivatives along an axis. */
void trend_fill_slopes(const trend_basis *b, int64_t count, const double *points, int axis,
                       double *columns);

/* How much each term holds of the plain one of this number, whose variables are as given. */
void trend_expand(const trend_basis *b, int plain, double *weights);

#endif
