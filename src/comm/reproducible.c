/* The reproducible sum. Each term is rounded to a fixed-point number whose scale depends only on
 * the largest term of its column. Those are added as integers, which is exact in any order. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/vectorize.h"
#include "comm/vote.h"

enum {
    DIGIT_BITS = 44,      /* a term has two digits; 2^19 digits add up within an int64_t */
    CARRY_ROWS = 1 << 16, /* rows between carries */
    LANES = 256           /* narrow rows are joined up to this width, to fill the vectors */
};

/* A sum is (digits[TOP] B + digits[HIGH]) B + digits[LOW], with B = 2^DIGIT_BITS. For a column
 * that is not finite, the digits count its NaNs and its infinities of each sign instead. */
enum { LOW, HIGH, TOP, DIGITS };
enum { NANS, POSITIVE, NEGATIVE };

static const int64_t BASE = INT64_C(1) << DIGIT_BITS;
static const int64_t INFINITY_BITS = INT64_C(0x7FF) << 52;
/* Adding this to |x| < 2^51 rounds x to an integer, and leaves that in the low bits. */
static const double ROUNDER = 0x1.8p52;

typedef struct {
    const double *terms;
    int64_t width, total;
    int64_t lanes;    /* a multiple of the width: lane k holds terms of column k % width */
    int64_t *largest; /* the bits of a magnitude, which order as it does, with NaN on top */
    double *scales;   /* applied twice, since their square may not be a double */
    uint64_t *high, *low;
    int64_t *digits;
} summation;

static inline uint64_t bits_of(double x)
{
    uint64_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

HX_VECTORIZED static void find_largest(const summation *s)
{
    int64_t *restrict largest = s->largest;
    for (int64_t first = 0; first < s->total; first += s->lanes) {
        const double *restrict row = s->terms + first;
        const int64_t length = hx_min(s->lanes, s->total - first);
#pragma omp simd
        for (int64_t k = 0; k < length; k++)
            largest[k] = hx_max(largest[k], (int64_t)(bits_of(row[k]) & INT64_MAX));
    }
    for (int64_t k = s->lanes - 1; k >= s->width; k--)
        largest[k - s->width] = hx_max(largest[k - s->width], largest[k]);
}

/* An h for which the column's terms, times 2^2h, lie below B in magnitude. */
static int half_exponent(int64_t largest)
{
    double magnitude = 0;
    int exponent = 0;
    memcpy(&magnitude, &largest, sizeof magnitude);
    if (largest < INFINITY_BITS)
        (void)frexp(magnitude, &exponent);
    const int shift = DIGIT_BITS - exponent;
    return (shift - (shift & 1)) / 2;
}

/* All products are by powers of two, so that fusing them with the additions changes nothing. */
HX_VECTORIZED static void add_rows(const summation *s, int64_t first, int64_t end)
{
    const double *restrict scales = s->scales;
    uint64_t *restrict high = s->high;
    uint64_t *restrict low = s->low;
    for (; first < end; first += s->lanes) {
        const double *restrict row = s->terms + first;
        const int64_t length = hx_min(s->lanes, end - first);
#pragma omp simd
        for (int64_t k = 0; k < length; k++) {
            const double x = row[k] * scales[k] * scales[k];
            const double whole = x + ROUNDER;
            const double fraction = (x - (whole - ROUNDER)) * (double)BASE + ROUNDER;
            high[k] += bits_of(whole) - bits_of(ROUNDER);
            low[k] += bits_of(fraction) - bits_of(ROUNDER);
        }
    }
}

/* Brings the lower digits into [0, B), the one form that each sum has. */
static void carry(int64_t *digits)
{
    for (int i = LOW; i < TOP; i++) {
        const int64_t rest = (int64_t)((uint64_t)digits[i] % (uint64_t)BASE);
        digits[i + 1] += (digits[i] - rest) / BASE;
        digits[i] = rest;
    }
}

static void empty_lanes(const summation *s)
{
    for (int64_t first = 0; first < s->lanes; first += s->width)
        for (int64_t j = 0, k = first; j < s->width; j++, k++) {
            int64_t *digits = s->digits + DIGITS * j;
            if (s->largest[j] < INFINITY_BITS) {
                digits[HIGH] += (int64_t)s->high[k];
                digits[LOW] += (int64_t)s->low[k];
                carry(digits);
            }
            s->high[k] = s->low[k] = 0;
        }
}

static void count_specials(const summation *s, int64_t column)
{
    int64_t *counts = s->digits + DIGITS * column;
    for (int64_t i = column; i < s->total; i += s->width) {
        counts[NANS] += isnan(s->terms[i]) != 0;
        counts[POSITIVE] += s->terms[i] == INFINITY;
        counts[NEGATIVE] += s->terms[i] == -INFINITY;
    }
}

static void add_terms(const summation *s)
{
    for (int64_t k = 0; k < s->lanes; k++)
        s->scales[k] =
            k < s->width ? ldexp(1, half_exponent(s->largest[k])) : s->scales[k - s->width];
    const int64_t step = CARRY_ROWS * s->lanes;
    for (int64_t first = 0; first < s->total; first += step) {
        add_rows(s, first, hx_min(first + step, s->total));
        empty_lanes(s);
    }
    for (int64_t j = 0; j < s->width; j++)
        if (s->largest[j] >= INFINITY_BITS)
            count_specials(s, j);
}

static double value_of(int64_t *digits, int64_t largest)
{
    if (largest >= INFINITY_BITS) {
        if (digits[NANS] || (digits[POSITIVE] && digits[NEGATIVE]))
            return NAN;
        return digits[POSITIVE] ? INFINITY : -INFINITY;
    }
    carry(digits);
    const double upper = (double)digits[TOP] * (double)BASE + (double)digits[HIGH];
    return ldexp(upper + (double)digits[LOW] / (double)BASE, -2 * half_exponent(largest));
}

static hx_status prepare(summation *s, int64_t count, const double *sums)
{
    int64_t bytes = 0;
    HX_TRY(comm_check_buffer(HX_DOUBLE, s->width, sums, &bytes));
    if (count < 0 || __builtin_mul_overflow(count, s->width, &s->total))
        return hx_fail(HX_ERROR_ARGUMENT, "the number of terms is negative or overflows");
    HX_TRY(comm_check_buffer(HX_DOUBLE, s->total, s->terms, &bytes));
    /* A lane costs as much as a few dozen terms, so short sums get few. */
    s->lanes = s->width * hx_max(1, hx_min(count / 32, LANES / hx_max(1, s->width)));
    HX_TRY(HX_NEW(s->largest, s->lanes));
    HX_TRY(HX_NEW(s->scales, s->lanes));
    HX_TRY(HX_NEW(s->high, s->lanes));
    HX_TRY(HX_NEW(s->low, s->lanes));
    HX_TRY(HX_NEW(s->digits, DIGITS * s->width));
    find_largest(s);
    return HX_OK;
}

hx_status hx_reproducible_sum(hx_context *context, int64_t width, int64_t count,
                              const double *terms, double *sums)
{
    summation s = {.terms = terms, .width = width};
    hx_status status = prepare(&s, count, sums);
    status =
        comm_vote_on(context, status, __func__, (hx_operand){HX_INT64, HX_MAX, width, s.largest});
    if (status == HX_OK) {
        add_terms(&s);
        status = hx_allreduce_unchecked(context,
                                        (hx_operand){HX_INT64, HX_SUM, DIGITS * width, s.digits});
    }
    for (int64_t j = 0; status == HX_OK && j < width; j++)
        sums[j] = value_of(s.digits + DIGITS * j, s.largest[j]);
    free(s.digits);
    free(s.low);
    free(s.high);
    free(s.scales);
    free(s.largest);
    return status;
}
