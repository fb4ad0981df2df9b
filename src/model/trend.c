#include "model/trend.h"

#include <math.h>
#include <string.h>

#include "base/error.h"

static hx_status list_terms(int degree, int covariates, trend_basis *b)
{
    double count = degree >= 0;
    for (int axis = 1; axis <= b->dimension; axis++)
        count = count * ((double)degree + axis) / axis;
    if (count + covariates > HX_MAX_TERMS)
        return hx_fail(HX_ERROR_ARGUMENT, "the trend has %.0f terms, and the limit is %d",
                       count + covariates, HX_MAX_TERMS);
    for (int total = 0; total <= degree; total++)
        for (int x = total; x >= 0; x--)
            for (int y = total - x, z = 0; y >= 0; y--, z++)
                if ((y == 0 || b->dimension > 1) && (z == 0 || b->dimension > 2))
                    memcpy(b->powers[b->monomials++], (int[]){x, y, z}, sizeof *b->powers);
    b->terms = b->monomials + covariates;
    return HX_OK;
}

/* For each variable, its greatest value and that of its negative. */
static void find_highs(int64_t count, int width, const double *rows, double (*highs)[2])
{
    for (int j = 0; j < width; j++) {
        highs[j][0] = highs[j][1] = -INFINITY;
        for (int64_t i = 0; i < count; i++) {
            highs[j][0] = fmax(highs[j][0], rows[i * width + j]);
            highs[j][1] = fmax(highs[j][1], -rows[i * width + j]);
        }
    }
}

hx_status trend_define(hx_context *context, const hx_model_settings *settings,
                       const hx_cloud *points, const double *covariates, trend_basis *b,
                       double sides[3])
{
    *b = (trend_basis){.dimension = points->dimension};
    HX_TRY(list_terms(settings->degree, settings->covariates, b));
    const int variables = 3 + settings->covariates;
    double highs[3 + HX_MAX_TERMS][2] = {0};
    find_highs(points->count, points->dimension, points->coordinates, highs);
    find_highs(points->count, settings->covariates, covariates, highs + 3);
    HX_TRY(hx_allreduce(context, HX_DOUBLE, HX_MAX, 2 * variables, highs));
    for (int j = 0; j < variables; j++) {
        b->centers[j] = b->monomials ? highs[j][0] / 2 - highs[j][1] / 2 : 0;
        const double radius = fmax(highs[j][0] - b->centers[j], highs[j][1] + b->centers[j]);
        b->radii[j] = radius > 0 ? radius : 1;
    }
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = highs[axis][0] + highs[axis][1];
    return HX_OK;
}

static void fill_monomial(const trend_basis *b, const int *powers, double factor, int64_t count,
                          const double *points, double *column)
{
    for (int64_t i = 0; i < count; i++)
        column[i] = factor;
    for (int axis = 0; axis < b->dimension; axis++)
        for (int k = 0; k < powers[axis]; k++)
            for (int64_t i = 0; i < count; i++)
                column[i] *= (points[i * b->dimension + axis] - b->centers[axis]) / b->radii[axis];
}

void trend_fill(const trend_basis *b, int64_t count, const double *points, const double *covariates,
                double *columns)
{
    for (int term = 0; term < b->monomials; term++)
        fill_monomial(b, b->powers[term], 1, count, points, columns + term * count);
    const int width = b->terms - b->monomials;
    for (int j = 0; j < width; j++)
        for (int64_t i = 0; i < count; i++)
            columns[(b->monomials + j) * count + i] =
                (covariates[i * width + j] - b->centers[3 + j]) / b->radii[3 + j];
}

void trend_fill_slopes(const trend_basis *b, int64_t count, const double *points, int axis,
                       double *columns)
{
    for (int term = 0; term < b->terms; term++) {
        int powers[3];
        memcpy(powers, b->powers[term], sizeof powers);
        const double factor = powers[axis]-- / b->radii[axis];
        fill_monomial(b, powers, factor, count, points, columns + term * count);
    }
}

/* The coefficient of x^plain in ((x - center) / radius)^power. */
static double binomial_term(const trend_basis *b, int variable, int power, int plain)
{
    if (plain > power)
        return 0;
    double term = pow(-b->centers[variable], power - plain) / pow(b->radii[variable], power);
    for (int k = 0; k < plain; k++)
        term = term * (power - k) / (k + 1);
    return term;
}

void trend_expand(const trend_basis *b, int plain, double *weights)
{
    for (int term = 0; term < b->monomials; term++) {
        weights[term] = plain < b->monomials;
        for (int axis = 0; axis < b->dimension; axis++)
            weights[term] *= binomial_term(b, axis, b->powers[term][axis], b->powers[plain][axis]);
    }
    for (int term = b->monomials; term < b->terms; term++)
        weights[term] = plain == term || (plain == 0 && b->monomials)
                            ? binomial_term(b, 3 + term - b->monomials, 1, plain == term)
                            : 0;
}
