#include "model/pivot.h"

#include <math.h>

/* Of its first value: what must be left of a pivot. */
static const double LEAST_INDEPENDENCE = 1e-12;

static void pivot_on(small_matrix *a, int size, int k)
{
    const double inverse = 1 / a->at[k][k];
    a->at[k][k] = 1;
    for (int j = 0; j < size; j++)
        a->at[k][j] *= inverse;
    for (int i = 0; i < size; i++) {
        if (i == k)
            continue;
        const double multiple = a->at[i][k];
        a->at[i][k] = 0;
        for (int j = 0; j < size; j++)
            a->at[i][j] -= multiple * a->at[k][j];
    }
}

pivot_result pivot_leading(small_matrix *a, int size, int count)
{
    pivot_result result = {.dependent = -1};
    double least[HX_MAX_TERMS + 1];
    for (int k = 0; k < count; k++)
        least[k] = LEAST_INDEPENDENCE * fabs(a->at[k][k]);
    for (int k = 0; k < count; k++) {
        if (fabs(a->at[k][k]) > least[k]) {
            result.logdet += log(fabs(a->at[k][k]));
            result.negative += a->at[k][k] < 0;
            pivot_on(a, size, k);
        } else if (result.dependent < 0) {
            result.dependent = k;
        }
    }
    return result;
}

void small_multiply(const small_matrix *a, int size, const double *x, double *y)
{
    for (int i = 0; i < size; i++) {
        y[i] = 0;
        for (int j = 0; j < size; j++)
            y[i] += a->at[i][j] * x[j];
    }
}

double small_form(const small_matrix *a, int size, const double *u, const double *v)
{
    double image[HX_MAX_TERMS + 1], sum = 0;
    small_multiply(a, size, v, image);
    for (int i = 0; i < size; i++)
        sum += u[i] * image[i];
    return sum;
}
