/* The state is in Jordan's basis: a step of s multiplies it by exp(-s) and by the triangle with the
 * rows (1, s, s^2 / 2), (1, s) and (1). Its first number is the field. */
#include "model/fit/kalman.h"

#include <math.h>

#include "kernel/vector_math.h"

enum { MOST_ORDER = 3 };

/* exp(-s) is zero long before this, and a polynomial in s is still finite. */
static const double FARTHEST = 1e3;

static int order_of(const hx_builtin *k)
{
    if (k->family != HX_MATERN)
        return k->family == HX_GAUSSIAN ? 0 : (int)k->family - HX_EXPONENTIAL + 1;
    return k->smoothness == 0.5 ? 1 : k->smoothness == 1.5 ? 2 : k->smoothness == 2.5 ? 3 : 0;
}

bool kalman_applies(const fit_space *space)
{
    const hx_builtin *k = &space->guess.kernel;
    return space->model->sites.dimension == 1 && space->smoothness < 0 && k->periods[0] == 0 &&
           order_of(k) > 0;
}

VECTOR_INLINE void propagate(int order, double s, double decay, double *state, int stride)
{
    for (int i = 0; i < order; i++) {
        double sum = state[i * stride];
        sum += i + 1 < order ? s * state[(i + 1) * stride] : 0;
        sum += i + 2 < order ? s * s / 2 * state[(i + 2) * stride] : 0;
        state[i * stride] = decay * sum;
    }
}

/* Returns log det A, or NaN. `explained` is what the rows so far take off the state's covariance.
 */
VECTOR_INLINE double filter(int order, const hx_builtin *k, const fit_curve *curve,
                            small_matrix *gram)
{
    const int columns = curve->width - CURVE_KNOWN;
    const double rate = sqrt(2 * order - 1) / (k->lengths[0] > 0 ? k->lengths[0] : k->length);
    const double with_field[MOST_ORDER] = {k->variance, k->variance, k->variance * 2 / 3};
    double explained[MOST_ORDER * MOST_ORDER] = {0}, means[HX_MAX_TERMS + 1][MOST_ORDER] = {0};
    double logdet = 0;
    for (int64_t n = 0; n < curve->count; n++) {
        const double *row = curve->rows + n * curve->width;
        const double s = n ? vector_cap(rate * fabs(row[0] - row[-curve->width]), FARTHEST) : 0;
        const double decay = vector_exp_capped(-s);
        for (int i = 0; i < order; i++)
            propagate(order, s, decay, explained + i, MOST_ORDER);
        for (int i = 0; i < order; i++)
            propagate(order, s, decay, explained + i * MOST_ORDER, 1);
        double gain[MOST_ORDER], surprises[HX_MAX_TERMS + 1];
        for (int i = 0; i < order; i++)
            gain[i] = with_field[i] - explained[i];
        const double pivot = gain[0] + k->nugget + row[CURVE_NOISE], inverse = 1 / pivot;
        if (!(pivot > 0))
            return NAN;
        logdet += vector_log(pivot);
        for (int i = 0; i < order; i++)
            for (int j = 0; j < order; j++)
                explained[i * MOST_ORDER + j] += gain[i] * gain[j] * inverse;
        for (int a = 0; a < columns; a++) {
            propagate(order, s, decay, means[a], 1);
            surprises[a] = row[CURVE_KNOWN + a] - means[a][0];
            for (int i = 0; i < order; i++)
                means[a][i] += gain[i] * inverse * surprises[a];
            for (int b = 0; b <= a; b++)
                gram->at[b][a] += surprises[a] * inverse * surprises[b];
        }
    }
    return logdet;
}

void kalman_evaluate(const fit_space *space, const fit_curve *curve, fit_point *point)
{
    const hx_builtin k = space_covariance(space, point->x).kernel;
    small_matrix gram = {0};
    const int order = order_of(&k);
    const double logdet = order == 1   ? filter(1, &k, curve, &gram)
                          : order == 2 ? filter(2, &k, curve, &gram)
                                       : filter(3, &k, curve, &gram);
    space_score_gram(space, curve->count, logdet, &gram, point);
}
