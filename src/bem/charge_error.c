/* The error of a diagonal entry is the energy of the field whose boundary values are the residual.
 * That of another entry is the product of two such fields. The energy is summed from three terms:
 *
 * - what quartering a triangle would gain, the rest being fixed: the two-level estimate;
 * - the energy in a narrow gap, across which the residual jumps. Only charges on both sides at once
 *   could gain it;
 * - that about a spot of a large triangle that faces something near, which its own probes miss.
 *
 * On the interface of two dielectrics the residual is a free charge that should not be there, and
 * the error is that charge times the potential. */
#include "bem/charge_error.h"

#include <stdlib.h>

#include "base/memory.h"
#include "kernel/facet.h"

/* The whole error over the first quartering's gain. At a sheet's edge each gains half of what is
 * left; the rest is a margin, for triangles that gain more together than alone. */
static const double SATURATION = 3;
/* The same for an interface, over what its probes see. */
static const double LEAK_SATURATION = 1.5;
/* Of the smaller diagonal entry: a coupling that is too weak to hold to the accuracy. */
static const double WEAK = 0.01;
/* The terms' sum is taken times the factor that the latest step showed, with a margin, and within
 * these bounds. The least suits a solid's edges; the most holds until there is a step to go by. */
static const double MARGIN = 1.5;
static const double LEAST_FACTOR = 0.8;
static const double LEAST_WITH_INTERFACES =
    1.2; /* where metal meets one, fields are more singular */
static const double MOST_FACTOR = 4;

/* Terms of either sign are trusted to cancel down to this part of their sizes. */
static const double CANCELLING = 0.1;
/* Of a stiffness: what the integrals' errors may leave. */
static const double ROUNDING = 1e-5;

typedef struct {
    const mesh *surface;
    const probe_set *probes;
    const double *potentials, *leaks, *matrix;
    int64_t n; /* conductors */
    /* A run for each conductor. An energy is a square of these, and a product is signed. */
    vec3 *gains;     /* of each triangle, for the first term */
    double *jumps;   /* of each gap, for the second */
    double *spots;   /* of each triangle, for the third; not signed */
    double *sizes;   /* of each triangle, for all three; not signed */
    double *factors; /* on each conductor's roots */
} survey;

static double residual(const survey *s, int64_t probe, int64_t triangle, int64_t conductor)
{
    return s->potentials[probe + conductor * s->probes->count] -
           (s->surface->piece[triangle] == conductor);
}

static double permittivity_at(const survey *s, int64_t triangle)
{
    const double *sides = s->surface->tags[triangle].permittivity;
    return (sides[0] + sides[1]) / ((sides[0] > 0) + (sides[1] > 0));
}

static void add_gap(const survey *s, int64_t g)
{
    const probe_gap *gap = &s->probes->gaps[g];
    const int64_t own = gap->probe / PROBES_A_TRIANGLE;
    const hx_triangle *triangles = s->surface->triangles;
    const double narrow[] = {probes_narrow(&triangles[own]),
                             probes_narrow(&triangles[gap->facing])};
    /* A probe has a third of its triangle, and each side of the gap counts half. */
    const double conductance = permittivity_at(s, own) * hx_triangle_area(&triangles[own]) / 6 *
                               (1 / gap->width - 1 / fmax(narrow[0], narrow[1]));
    /* As under a point charge. */
    const double spot =
        2 * M_PI * permittivity_at(s, own) * gap->width * fmax(0, 1 - gap->width / narrow[1]);
    const double own_part = narrow[0] / (narrow[0] + narrow[1]);
    const int64_t count = s->surface->count;
    for (int64_t c = 0; c < s->n; c++) {
        const double far = residual(s, PROBES_A_TRIANGLE * count + g, gap->facing, c);
        const double jump = sqrt(conductance) * (far - residual(s, gap->probe, own, c));
        s->jumps[g + c * s->probes->gap_count] = jump;
        s->sizes[own + c * count] += own_part * jump * jump;
        s->sizes[gap->facing + c * count] += (1 - own_part) * jump * jump;
        double *largest = &s->spots[gap->facing + c * count];
        *largest = fmax(*largest, sqrt(spot) * fabs(far));
    }
}

/* The energies between the three ways to move a unit charge from the middle quarter to another. */
static void find_stiffness(const hx_triangle *triangle, vec3 rows[3])
{
    hx_triangle quarters[4];
    mesh_quarters(triangle, quarters);
    const double self = hx_triangle_interaction(&quarters[3], &quarters[3]);
    double middle[3];
    double b[3][3];
    for (int k = 0; k < 3; k++)
        middle[k] = hx_triangle_interaction(&quarters[k], &quarters[3]);
    for (int k = 0; k < 3; k++)
        for (int l = 0; l <= k; l++)
            b[k][l] = b[l][k] =
                (k == l ? self : hx_triangle_interaction(&quarters[k], &quarters[l])) - middle[k] -
                middle[l] + self;
    for (int k = 0; k < 3; k++)
        rows[k] = vec3_load(b[k]);
}

static vec3 times(const vec3 rows[3], vec3 v)
{
    return (vec3){vec3_dot(rows[0], v), vec3_dot(rows[1], v), vec3_dot(rows[2], v)};
}

/* A vector whose square is v . B^-1 v, by Cholesky's factor of the stiffness B. */
static vec3 whiten(const vec3 b[3], vec3 v)
{
    const double least = ROUNDING * (b[0].x + b[1].y + b[2].z);
    const double first = fmax(b[0].x, least);
    const double second = fmax(b[1].y - b[1].x * b[1].x / first, least);
    const double coupling = b[2].y - b[2].x * b[1].x / first;
    const double third =
        fmax(b[2].z - b[2].x * b[2].x / first - coupling * coupling / second, least);
    const double y = v.y - b[1].x / first * v.x;
    const double z = v.z - b[2].x / first * v.x - coupling / second * y;
    return (vec3){v.x / sqrt(first), y / sqrt(second), z / sqrt(third)};
}

/* Adds the first term, and notes the directions in which the residual changes. */
static void add_gains(const survey *s, int64_t t, error_share *share)
{
    /* Between the quarters at each edge's ends. */
    static const vec3 moves[] = {{1, -1, 0}, {0, 1, -1}, {-1, 0, 1}};
    vec3 b[3];
    find_stiffness(&s->surface->triangles[t], b);
    for (int64_t c = 0; c < s->n; c++) {
        const int64_t at = t + c * s->surface->count;
        const double *p = &s->potentials[PROBES_A_TRIANGLE * t + c * s->probes->count];
        const vec3 drops = {p[0] - p[3], p[1] - p[3], p[2] - p[3]};
        const double weight = 1 / s->matrix[c + c * s->n];
        const double unseen = s->sizes[at] + s->spots[at] * s->spots[at];
        share->unseen += weight * unseen / SATURATION;
        for (int e = 0; e < 3; e++)
            share->along[e] += weight * permittivity_at(s, t) * vec3_dot(moves[e], drops) *
                               vec3_dot(moves[e], drops) / vec3_dot(moves[e], times(b, moves[e]));
        s->gains[at] = vec3_scale(sqrt(SATURATION * permittivity_at(s, t)), whiten(b, drops));
        s->sizes[at] = sqrt(unseen + vec3_dot(s->gains[at], s->gains[at]));
    }
}

/* Of triangle t, which is the k-th of the interfaces' `total`. Its true mean leak is zero, so the
 * mean at its probes is made up for where they miss it: at its spot, for all that is known. */
static void add_leaks(const survey *s, int64_t t, int64_t k, int64_t total, error_share *share)
{
    const double area = hx_triangle_area(&s->surface->triangles[t]);
    for (int64_t c = 0; c < s->n; c++) {
        const double *column = s->potentials + c * s->probes->count;
        const double *p = column + PROBES_A_TRIANGLE * t;
        const double *leak = s->leaks + PROBES_A_TRIANGLE * (k + c * total);
        const double mean_p = (p[0] + p[1] + p[2] + p[3]) / PROBES_A_TRIANGLE;
        const double mean_leak = (leak[0] + leak[1] + leak[2] + leak[3]) / PROBES_A_TRIANGLE;
        double squares[2] = {0, 0};
        for (int q = 0; q < PROBES_A_TRIANGLE; q++) {
            squares[0] += (p[q] - mean_p) * (p[q] - mean_p);
            squares[1] += (leak[q] - mean_leak) * (leak[q] - mean_leak);
        }
        const double seen = area / PROBES_A_TRIANGLE * sqrt(squares[0] * squares[1]);
        const double unseen =
            area * fabs(mean_leak * (column[s->probes->count - total + k] - mean_p));
        const double weight = 1 / s->matrix[c + c * s->n];
        share->unseen += weight * unseen;
        for (int e = 0; e < 3; e++)
            share->along[e] +=
                weight * area / 4 * fabs((p[e] - p[(e + 1) % 3]) * (leak[e] - leak[(e + 1) % 3]));
        const int64_t at = t + c * s->surface->count;
        s->sizes[at] = s->spots[at] = sqrt(LEAK_SATURATION * seen + unseen);
    }
}

/* Where a field has detail far finer than the triangles, step after step gains alike, and the terms
 * see one step alone. So they count in full only once they have fallen by what a step gained. */
static double factor_by_history(const survey *s, int64_t c, estimate_memory *memory)
{
    const double *sizes = s->sizes + c * s->surface->count;
    estimate_memory now = {s->matrix[c + c * s->n], 0};
    for (int64_t t = 0; t < s->surface->count; t++)
        now.error += sizes[t] * sizes[t] / (4 * M_PI);
    const double gain = fabs(now.capacitance - memory->capacitance);
    const double fall = memory->error - now.error;
    const double least = s->n < s->surface->piece_count ? LEAST_WITH_INTERFACES : LEAST_FACTOR;
    *memory = now;
    return sqrt(MARGIN * gain < MOST_FACTOR * fall ? fmax(least, MARGIN * gain / fall)
                                                   : MOST_FACTOR);
}

/* Returns an entry's relative error. It weighs the more in the shares, the larger that is. */
static double share_out(const survey *s, int64_t i, int64_t j, error_share *shares)
{
    const int64_t count = s->surface->count;
    const int64_t gaps = s->probes->gap_count;
    const double *sizes[] = {s->sizes + i * count, s->sizes + j * count};
    double sum = 0;
    double spots = 0;
    double bound = 0;
    for (int64_t t = 0; t < count; t++) {
        sum += vec3_dot(s->gains[t + i * count], s->gains[t + j * count]);
        spots += s->spots[t + i * count] * s->spots[t + j * count];
        bound += sizes[0][t] * sizes[1][t];
    }
    for (int64_t g = 0; g < gaps; g++)
        sum += s->jumps[g + i * gaps] * s->jumps[g + j * gaps];
    const double error = fmax(fabs(sum) + spots, CANCELLING * bound) * s->factors[i] *
                         s->factors[j] / (4 * M_PI * fabs(s->matrix[i + j * s->n]));
    for (int64_t t = 0; bound > 0 && t < count; t++)
        shares[t].share += error * error * error / bound * sizes[0][t] * sizes[1][t];
    return error;
}

static hx_status run_survey(survey *s, estimate_memory *memory, mesh_estimate *estimate)
{
    const int64_t n = s->n;
    const int64_t count = s->surface->count;
    HX_TRY(HX_NEW(estimate->shares, count));
    HX_TRY(HX_NEW(s->gains, n * count));
    HX_TRY(HX_NEW(s->jumps, n * s->probes->gap_count));
    HX_TRY(HX_NEW(s->spots, n * count));
    HX_TRY(HX_NEW(s->sizes, n * count));
    HX_TRY(HX_NEW(s->factors, n));
    for (int64_t g = 0; g < s->probes->gap_count; g++)
        add_gap(s, g);
    const int64_t interfaces = s->probes->count - PROBES_A_TRIANGLE * count - s->probes->gap_count;
    for (int64_t t = 0, k = 0; t < count; t++)
        if (mesh_insulates(s->surface, t))
            add_leaks(s, t, k++, interfaces, &estimate->shares[t]);
        else
            add_gains(s, t, &estimate->shares[t]);
    for (int64_t c = 0; c < n; c++)
        s->factors[c] = factor_by_history(s, c, &memory[c]);
    estimate->error = 0;
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j <= i; j++)
            if (fabs(s->matrix[i + j * n]) >
                WEAK * fmin(s->matrix[i + i * n], s->matrix[j + j * n]))
                estimate->error = fmax(estimate->error, share_out(s, i, j, estimate->shares));
    return HX_OK;
}

hx_status estimate_capacitance(const mesh *surface, const probe_set *probes,
                               const double *potentials, const double *leaks, const double *matrix,
                               estimate_memory *memory, mesh_estimate *estimate)
{
    survey s = {.surface = surface,
                .probes = probes,
                .potentials = potentials,
                .leaks = leaks,
                .matrix = matrix,
                .n = mesh_conductors(surface)};
    const hx_status status = run_survey(&s, memory, estimate);
    free(s.gains);
    free(s.jumps);
    free(s.spots);
    free(s.sizes);
    free(s.factors);
    return status;
}
