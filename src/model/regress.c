#include "model/regress.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Of a column's norm: what is left of it is only rounding. */
static const double ROUNDING = 4 * DBL_EPSILON;

/* The products of a vector with `count` columns. */
static hx_status dot(const hx_model *m, int count, const double *columns, const double *vector,
                     double *results)
{
    const int64_t n = m->sites.count;
    for (int j = 0; j < count; j++)
        for (int64_t i = 0; i < n; i++)
            m->scratch[i * count + j] = columns[j * n + i] * vector[i];
    return count ? hx_reproducible_sum(m->context, count, n, m->scratch, results) : HX_OK;
}

void regress_add(const hx_model *m, int64_t rows, const double *h, double factor, int64_t count,
                 const double *beta, double *y)
{
    const int terms = m->basis.terms;
    for (int64_t k = 0; k < count; k++)
        for (int j = 0; j < terms; j++)
            for (int64_t i = 0; i < rows; i++)
                y[k * rows + i] += factor * beta[k * terms + j] * h[j * rows + i];
}

hx_status regress_columns(hx_model *m, int64_t count, double *columns, double *weights,
                          double *beta)
{
    const int terms = m->basis.terms;
    const int64_t n = m->sites.count;
    for (int64_t k = 0; k < count; k++) {
        double products[HX_MAX_TERMS] = {0}, step[HX_MAX_TERMS] = {0};
        HX_TRY(dot(m, terms, m->known, weights + k * n, products));
        small_multiply(&m->inverse, terms, products, step);
        regress_add(m, n, m->known, -1, 1, step, columns + k * n);
        regress_add(m, n, m->solved, -1, 1, step, weights + k * n);
        for (int j = 0; j < terms; j++)
            beta[k * terms + j] += step[j];
    }
    return HX_OK;
}

/* The Gram matrix is left as the solves made it, not quite symmetric. So the weights come out
 * orthogonal to H to rounding, which a spline's polynomial relies on. */
static hx_status regress(hx_model *m, int *dependent)
{
    const int terms = m->basis.terms;
    for (int i = 0; i < terms; i++)
        HX_TRY(dot(m, terms, m->solved, m->known + i * m->sites.count, m->inverse.at[i]));
    const pivot_result pivots = pivot_leading(&m->inverse, terms, terms);
    m->gram_logdet = pivots.logdet;
    *dependent = pivots.dependent;
    if (*dependent >= 0)
        return HX_OK;
    double *r = model_outputs(m, m->known), *weights = model_outputs(m, m->solved);
    HX_TRY(regress_columns(m, m->outputs, r, weights, m->beta));
    return dot(m, m->outputs > 0, r, weights, &m->misfit);
}

hx_status regress_outputs(hx_model *m)
{
    int dependent = -1;
    HX_TRY(regress(m, &dependent));
    return dependent < 0 ? HX_OK
                         : hx_fail(HX_ERROR_SINGULAR, "with this kernel, the trend's terms are "
                                                      "dependent to working precision");
}

hx_status regress_largest_gain(const hx_model *m, double *gain)
{
    *gain = 0;
    for (int output = 0; output < m->outputs; output++) {
        const double *r = model_outputs(m, m->known) + output * m->sites.count;
        const double *weights = model_outputs(m, m->solved) + output * m->sites.count;
        double squares[2] = {0};
        HX_TRY(dot(m, 1, weights, weights, &squares[0]));
        HX_TRY(dot(m, 1, r, r, &squares[1]));
        *gain = squares[0] > 0 ? fmax(*gain, sqrt(squares[0] / squares[1])) : *gain;
    }
    return HX_OK;
}

static hx_status fail_undetermined(const hx_model *m, int term)
{
    if (term >= m->basis.monomials)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "covariate %d of the trend is constant, or is a combination of the others",
                       term - m->basis.monomials + 1);
    return hx_fail(
        HX_ERROR_ARGUMENT,
        "the %" PRId64 " point(s) do not determine a polynomial of degree %d: it has %d "
        "terms, and the points must not all lie where one vanishes, as on a line or plane",
        m->total, m->settings.degree, m->basis.monomials);
}

/* Values that the trend explains leave noise, which no solve should be asked to fit. */
static hx_status drop_rounding(hx_model *m, int output, double *squares)
{
    const int64_t n = m->sites.count;
    double *r = model_outputs(m, m->known) + output * n;
    double size = 0;
    for (int j = 0; j < m->basis.terms; j++)
        size += fabs(m->beta[output * m->basis.terms + j]);
    HX_TRY(dot(m, 1, r, r, squares));
    if (sqrt(*squares / (double)m->total) <= ROUNDING * size) {
        memset(r, 0, n * sizeof *r);
        *squares = 0;
    }
    return HX_OK;
}

hx_status regress_plainly(hx_model *m)
{
    memcpy(m->solved, m->known, m->sites.count * (m->basis.terms + m->outputs) * sizeof *m->solved);
    for (int pass = 0, dependent = -1; pass < 2; pass++) { /* the second mends the rounding */
        HX_TRY(regress(m, &dependent));
        if (dependent >= 0)
            return fail_undetermined(m, dependent);
    }
    m->plain_logdet = m->gram_logdet;
    for (int output = m->outputs - 1; output >= 0; output--)
        HX_TRY(drop_rounding(m, output, &m->spread));
    m->spread /= (double)m->total;
    return HX_OK;
}

/* The restricted one is Harville's, which does not depend on how the terms are scaled. */
double regress_likelihood(const hx_model *m, int64_t rows, double logdet, double gram_logdet,
                          double misfit, double scale)
{
    const double volume = m->settings.restricted ? gram_logdet - m->plain_logdet : 0;
    return -0.5 *
           (misfit / scale + logdet + volume + regress_freedom(m, rows) * log(2 * M_PI * scale));
}
