/* The correlation is a mixture of Gaussians. With q = (r / length)^2, it is the mean of
 * exp(-q e^-v / 2) over v, whose density is in proportion to exp(nu (1 + v - e^v)). The trapezoidal
 * rule gives that to rounding, but takes hundreds of exponentials. So each thread keeps a table of
 * polynomials in q, which q's own exponent and leading bits index. An entry then needs no root, no
 * logarithm and no exponential. */
#include "kernel/fused.h"

#include "kernel/matern.h"

#include "kernel/vector_math.h"

enum {
    LEAST_EXPONENT = -60, /* of q; below, two terms of the series are exact */
    OCTAVES = 80,         /* beyond, the correlation is zero */
    PIECE_BITS = 4,
    PIECES = OCTAVES << PIECE_BITS,
    TERMS = 8, /* of a piece's polynomial */
    NODES = TERMS << PIECE_BITS,
    REST_BITS = 52 - PIECE_BITS,
    MOST_GAUSSIANS = 512
};

static const double NEGLIGIBLE = 42; /* an exponent below minus this adds nothing */

typedef struct {
    double smoothness;
    double cusp;                      /* at small q, the correlation is 1 - cusp q^nu */
    double pieces[PIECES + 1][TERMS]; /* in t from -1/2 to 1/2; the last is zero */
} table;

typedef struct {
    int count;
    double weights[MOST_GAUSSIANS], rates[MOST_GAUSSIANS];
} mixture;

/* Gaussians that are narrower than the table can see count only in the total weight. */
static void mix(double nu, mixture *m)
{
    const double step = fmin(0.2, 0.5 / sqrt(nu));
    const double least = LEAST_EXPONENT * M_LN2 - log(2 * NEGLIGIBLE);
    int k = 0;
    while (nu * (expm1(k * step) - k * step) < NEGLIGIBLE)
        k++;
    long double total = 0;
    double weight = 1;
    for (m->count = 0; k * step > least && (k > 0 || weight > exp(-NEGLIGIBLE)); k--) {
        total += weight = exp(nu * (k * step - expm1(k * step)));
        m->weights[m->count] = weight;
        m->rates[m->count++] = exp(-k * step) / 2;
    }
    total += weight / expm1(nu * step);
    for (int i = 0; i < m->count; i++)
        m->weights[i] = (double)(m->weights[i] / total);
}

/* Narrow Gaussians first, since they are the small terms. */
HX_VECTORIZED static void sum_mixture(const mixture *m, const double *restrict squares,
                                      double *restrict sums)
{
    for (int i = 0; i < NODES; i++)
        sums[i] = 0;
    for (int k = m->count - 1; k >= 0; k--) {
        const double rate = m->rates[k], weight = m->weights[k];
        if (rate * squares[0] > 2 * NEGLIGIBLE)
            continue;
        for (int i = 0; i < NODES; i++)
            sums[i] += weight * vector_exp_capped(-rate * squares[i]);
    }
}

/* Newton's divided differences, multiplied out. */
static void interpolate(const double *nodes, const double *values, double *c)
{
    for (int i = 0; i < TERMS; i++)
        c[i] = values[i];
    for (int k = 1; k < TERMS; k++)
        for (int i = TERMS - 1; i >= k; i--)
            c[i] = (c[i] - c[i - 1]) / (nodes[i] - nodes[i - k]);
    for (int k = TERMS - 2; k >= 0; k--)
        for (int i = k; i < TERMS - 1; i++)
            c[i] -= nodes[k] * c[i + 1];
}

static void tabulate(table *t, double nu)
{
    mixture m;
    mix(nu, &m);
    double nodes[TERMS], squares[NODES], values[NODES];
    for (int i = 0; i < TERMS; i++)
        nodes[i] = -cos(M_PI * (i + 0.5) / TERMS) / 2;
    for (int octave = 0; octave < OCTAVES; octave++) {
        const double first = ldexp(1, LEAST_EXPONENT + octave), width = first / (1 << PIECE_BITS);
        for (int piece = 0; piece < 1 << PIECE_BITS; piece++)
            for (int i = 0; i < TERMS; i++)
                squares[piece * TERMS + i] = first + width * (piece + 0.5 + nodes[i]);
        sum_mixture(&m, squares, values);
        for (int piece = 0; piece < 1 << PIECE_BITS; piece++)
            interpolate(nodes, values + piece * TERMS, t->pieces[(octave << PIECE_BITS) + piece]);
    }
    t->cusp = nu < 1 ? tgamma(1 - nu) / tgamma(1 + nu) * pow(nu / 2, nu) : 0;
    t->smoothness = nu;
}

/* Returns whether some square lies below the table. */
HX_VECTORIZED static bool look_up(const table *restrict t, double amplitude, int count,
                                  const double *restrict squares, double *restrict entries)
{
    const uint64_t first = (uint64_t)(1023 + LEAST_EXPONENT) << PIECE_BITS;
    uint64_t borrows = 0;
    for (int i = 0; i < count; i++) {
        const uint64_t bits = vector_bits(squares[i]), piece = (bits >> REST_BITS) - first;
        const double place = vector_real(bits << (64 - REST_BITS) >> 12 | vector_bits(1)) - 1.5;
        borrows |= piece;
        entries[i] = amplitude * vector_polynomial(place, TERMS - 1,
                                                   t->pieces[piece < PIECES ? piece : PIECES]);
    }
    return borrows >> 63;
}

void matern_map(const profile *shape, int vectors, const double *restrict squares,
                double *restrict entries)
{
    static _Thread_local table own;
    table *t = &own;
    if (t->smoothness != shape->smoothness)
        tabulate(t, shape->smoothness);
    if (!look_up(t, shape->amplitude, vectors * VECTOR_LANES, squares, entries))
        return;
    const double least = ldexp(1, LEAST_EXPONENT);
    for (int i = 0; i < vectors * VECTOR_LANES; i++)
        if (squares[i] < least)
            entries[i] = shape->amplitude * (1 - t->cusp * pow(squares[i], t->smoothness));
}
