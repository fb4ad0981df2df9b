/* Elementary functions without branches, calls or tables, so that loops over them vectorize.
 *
 * They are fastest in an HX_VECTORIZED function of a file that starts with "kernel/fused.h". */
#ifndef HIERAX_KERNEL_VECTOR_MATH_H
#define HIERAX_KERNEL_VECTOR_MATH_H

#include <math.h>
#include <stdint.h>

#include "base/vectorize.h"

#define VECTOR_INLINE static inline __attribute__((always_inline))

/* Doubles in the widest vector. */
enum { VECTOR_LANES = 8 };

/* Adding this rounds a double below 2^51 to an integer, which the sum's low bits then hold. */
#define VECTOR_ROUNDER 0x1.8p52

typedef union {
    double real;
    uint64_t bits;
} vector_lane;

VECTOR_INLINE uint64_t vector_bits(double x)
{
    return (vector_lane){.real = x}.bits;
}

VECTOR_INLINE double vector_real(uint64_t bits)
{
    return (vector_lane){.bits = bits}.real;
}

/* The lesser of x and a positive limit. Comparing bits keeps the compiler from making branches. */
VECTOR_INLINE double vector_cap(double x, double limit)
{
    const int64_t a = (int64_t)vector_bits(x), b = (int64_t)vector_bits(limit);
    return vector_real((uint64_t)(a < b ? a : b));
}

/* c[0] + c[1] x + ..., by Horner's rule on pairs of terms, which halves the chain of latencies. */
VECTOR_INLINE double vector_polynomial(double x, int degree, const double *c)
{
    double sum = degree % 2 ? c[degree] * x + c[degree - 1] : c[degree];
    HX_UNROLLED
    for (int i = degree - degree % 2 - 2; i >= 0; i -= 2)
        sum = sum * (x * x) + (c[i + 1] * x + c[i]);
    return sum;
}

/* 1 / sqrt(x) within 2 ulps for a normal x > 0, and infinity for 0. The first guess, from halving
 * the exponent, is within 3.5%. Each step sums the series of (1 - e)^(-1/2), e = 1 - x y^2. */
VECTOR_INLINE double vector_rsqrt(double x)
{
    static const double series[] = {1 / 2., 3 / 8., 5 / 16., 35 / 128.};
    double y = vector_real(0x5FE6EB50C7B537A9U - (vector_bits(x) >> 1));
    double e = 1 - x * y * y;
    y += y * e * vector_polynomial(e, 3, series);
    e = 1 - x * y * y;
    y += y * e * vector_polynomial(e, 1, series);
    return x == 0 ? (double)INFINITY : y;
}

/* vector_exp for x <= 710, which is quicker. It is 2^n exp(f), with |f| <= ln(2) / 2 and the Taylor
 * series economized to degree 11. */
VECTOR_INLINE double vector_exp_capped(double x)
{
    static const double series[] = {1,
                                    1,
                                    0.5000000000000001,
                                    0.1666666666666667,
                                    0.04166666666662374,
                                    0.00833333333332607,
                                    0.0013888888917408333,
                                    0.00019841269875050602,
                                    2.4801520994318236e-05,
                                    2.7557255109098465e-06,
                                    2.7620231608750013e-07,
                                    2.5105337938760716e-08};
    const double ln2_high = 0x1.62e42fefp-1; /* short, so that its multiples are exact */
    const double ln2_low = 0x1.473de6af278edp-34;
    const double biased = x * M_LOG2E + (VECTOR_ROUNDER + 1023);
    const double n = biased - (VECTOR_ROUNDER + 1023);
    const double f = x - n * ln2_high - n * ln2_low;
    const double value = vector_polynomial(f, 11, series) * vector_real(vector_bits(biased) << 52);
    const uint64_t in_range = -(uint64_t)(x > -708);
    return vector_real(vector_bits(value) & in_range);
}

/* exp(x) within 2 ulps; 0 below -708 and infinite above 709.4. */
VECTOR_INLINE double vector_exp(double x)
{
    return vector_exp_capped(vector_cap(x, 710));
}

/* log(x) within 2 ulps for a normal x > 0, and finite for 0. It is n log(2) + 2 artanh(s), where
 * s = (m - 1) / (m + 1) and m = x / 2^n lies within a factor sqrt(2) of 1. */
VECTOR_INLINE double vector_log(double x)
{
    static const double series[] = {2 / 3.,  2 / 5.,  2 / 7.,  2 / 9.,  2 / 11.,
                                    2 / 13., 2 / 15., 2 / 17., 2 / 19., 2 / 21.};
    const uint64_t biased = (vector_bits(x) + vector_bits(1) - vector_bits(M_SQRT1_2)) >> 52;
    const double m = vector_real(vector_bits(x) + vector_bits(1) - (biased << 52));
    const double n = vector_real(vector_bits(VECTOR_ROUNDER) + biased) - (VECTOR_ROUNDER + 1023);
    const double s = (m - 1) / (m + 1);
    return n * M_LN2 + (2 * s + s * (s * s) * vector_polynomial(s * s, 9, series));
}

typedef struct {
    double cosine, sine;
} vector_phase;

/* cos(pi t) and sin(pi t) within 5e-16, for |t| < 2^51. Taking the nearest integer from t is exact,
 * and only changes signs. The Taylor series are economized on what is left. */
VECTOR_INLINE vector_phase vector_cispi(double t)
{
    static const double cosine[] = {1,
                                    -4.934802200544676,
                                    4.058712126416498,
                                    -1.335262768843456,
                                    0.23533063012967062,
                                    -0.02580688873817758,
                                    0.001929556278037417,
                                    -0.00010456656706174584,
                                    4.149578027057121e-06};
    static const double sine[] = {
        3.141592653589793,      -5.167712780049969,      2.5501640398773007,
        -0.599264529318946,     0.08214588657312355,     -0.007370430506093225,
        0.00046629981702308817, -2.1903499125519212e-05, 7.697847275590284e-07};
    const double rounded = t + VECTOR_ROUNDER;
    const double f = t - (rounded - VECTOR_ROUNDER);
    const uint64_t sign = vector_bits(rounded) << 63;
    return (vector_phase){vector_real(vector_bits(vector_polynomial(f * f, 8, cosine)) ^ sign),
                          vector_real(vector_bits(f * vector_polynomial(f * f, 8, sine)) ^ sign)};
}

#endif
