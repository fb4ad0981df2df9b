#include "model/fit/vecchia.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"

enum {
    HEAD = 80,      /* up to so many rows, the coarsest, are taken together and exactly */
    NEIGHBORS = 15, /* on which each of the others is conditioned */
    REACH = 512,    /* along the curve, each way, in the search for them */
    /* Even a small level has so many sampled rows, and this share of the sample */
    LEAST_OF_LEVEL = 12,
    LEAST_SHARE = 32,
    MOST_LEVELS = 64
};
enum { MOST_KNOWN = HX_MAX_TERMS + 1 };

typedef struct {
    double weight, gap;          /* the gap is to the nearest neighbor at another place */
    int64_t rows[NEIGHBORS + 1]; /* the neighbors, then the row itself */
} factor;

struct vecchia {
    const fit_space *space;
    const fit_curve *curve;
    int head_count, factor_count;
    int64_t head[HEAD];
    factor *factors;
    double spacing;
    /* Of the evaluation in progress */
    hx_kernel kernel;
    double angle, logdet;
    small_matrix gram;
    double block[HEAD * HEAD], known[MOST_KNOWN * HEAD];
};

static double squared_distance(const vecchia *v, int64_t i, int64_t j)
{
    const double *rows = v->curve->rows;
    double sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double step = rows[i * v->curve->width + axis] - rows[j * v->curve->width + axis];
        sum += step ? step * step / (v->space->sides[axis] * v->space->sides[axis]) : 0;
    }
    return sum;
}

/* The row is an odd multiple of the stride. It follows the even multiples, and the lower odd ones.
 */
static void find_neighbors(const vecchia *v, int64_t row, int64_t stride, factor *f)
{
    double squares[NEIGHBORS + 1];
    int count = 0;
    const int64_t end = hx_min(row + REACH * stride, v->curve->count);
    for (int64_t i = hx_max(row - REACH * stride, 0); i < end; i += stride) {
        if (i >= row && (i & stride))
            continue;
        const double square = squared_distance(v, i, row);
        int k = count;
        for (; k > 0 && squares[k - 1] > square; k--) {
            squares[k] = squares[k - 1];
            f->rows[k] = f->rows[k - 1];
        }
        squares[k] = square;
        f->rows[k] = i;
        count += count < NEIGHBORS;
    }
    f->rows[NEIGHBORS] = row;
    for (int k = 0; k < count && f->gap == 0; k++)
        f->gap = sqrt(squares[k]);
}

static int64_t least_of_level(int64_t sample)
{
    return hx_max(LEAST_OF_LEVEL, sample / LEAST_SHARE);
}

static void sample_level(vecchia *v, int64_t stride, int64_t sample)
{
    const int64_t n = v->curve->count, size = ((n - 1) / stride + 1) / 2;
    const int64_t count = hx_min(size, hx_max(least_of_level(sample), sample * size / n));
    for (int64_t k = 0; k < count; k++) {
        /* A random row of each stretch, since even steps could keep time with a season. */
        const int64_t first = k * size / count, stretch = (k + 1) * size / count - first;
        const int64_t chosen = first + (int64_t)(hx_hash(v->factor_count) % (uint64_t)stretch);
        factor *f = &v->factors[v->factor_count++];
        f->weight = (double)stretch;
        find_neighbors(v, (2 * chosen + 1) * stride, stride, f);
    }
}

static int compare_gaps(const void *first, const void *second)
{
    const double a = ((const factor *)first)->gap, b = ((const factor *)second)->gap;
    return (a > b) - (a < b);
}

/* The gap that a tenth of the sampled rows fall short of, or else the least among the head. */
static double find_spacing(vecchia *v)
{
    qsort(v->factors, v->factor_count, sizeof *v->factors, compare_gaps);
    int first = 0;
    while (first < v->factor_count && v->factors[first].gap == 0)
        first++;
    if (first < v->factor_count)
        return v->factors[first + (v->factor_count - first) / 10].gap;
    double least = 1;
    for (int i = 1; i < v->head_count; i++) {
        const double square = squared_distance(v, v->head[i - 1], v->head[i]);
        least = square > 0 ? fmin(least, square) : least;
    }
    return sqrt(least);
}

hx_status vecchia_create(const fit_space *space, const fit_curve *curve, int64_t sample,
                         vecchia **estimate)
{
    HX_TRY(HX_NEW(*estimate, 1));
    vecchia *v = *estimate;
    v->space = space;
    v->curve = curve;
    HX_TRY(HX_NEW(v->factors, sample + MOST_LEVELS * least_of_level(sample)));
    int64_t stride = 1;
    for (; curve->count > HEAD * stride; stride *= 2)
        sample_level(v, stride, sample);
    for (int64_t i = 0; i < curve->count; i += stride)
        v->head[v->head_count++] = i;
    v->spacing = find_spacing(v);
    return HX_OK;
}

void vecchia_destroy(vecchia *estimate)
{
    if (estimate)
        free(estimate->factors);
    free(estimate);
}

double vecchia_spacing(const vecchia *estimate)
{
    return estimate->spacing;
}

/* Fills `block` with the rows' covariances, and `known` with their columns of [H r]. */
static bool gather(vecchia *v, int count, const int64_t *rows)
{
    static const int components[HEAD];
    double fields[CURVE_KNOWN][HEAD];
    for (int i = 0; i < count; i++) {
        const double *row = v->curve->rows + rows[i] * v->curve->width;
        for (int k = 0; k < CURVE_KNOWN; k++)
            fields[k][i] = row[k];
        for (int k = CURVE_KNOWN; k < v->curve->width; k++)
            v->known[(k - CURVE_KNOWN) * count + i] = row[k];
    }
    if (v->angle != 0)
        sites_turn(v->angle, count, 1, fields[0], fields[1]);
    const hx_points points = {count, fields[0],  fields[1],          fields[2],
                              rows,  components, fields[CURVE_NOISE]};
    return v->kernel.entries(v->kernel.data, &points, &points, v->block) == 0;
}

/* Takes a multiple of a column from another, from entry `first` on. */
static void subtract(int first, int count, double multiple, const double *restrict column,
                     double *restrict other)
{
    for (int i = first; i < count; i++)
        other[i] -= multiple * column[i];
}

/* Adds the densities of the rows from `first` on, each given those before it. Elimination leaves
 * its variance as the pivot, and in `known` what those before do not predict. */
static bool add_rows(vecchia *v, int count, const int64_t *rows, int first, double weight)
{
    const int columns = v->curve->width - CURVE_KNOWN;
    if (!gather(v, count, rows))
        return false;
    for (int k = 0; k < count; k++) {
        const double *column = v->block + k * count;
        if (!(column[k] > 0))
            return false;
        const double inverse = 1 / column[k];
        for (int j = k + 1; j < count; j++)
            subtract(j, count, column[j] * inverse, column, v->block + j * count);
        for (int j = 0; j < columns; j++)
            subtract(k + 1, count, v->known[j * count + k] * inverse, column, v->known + j * count);
        if (k < first)
            continue;
        v->logdet += weight * log(column[k]);
        for (int a = 0; a < columns; a++) {
            for (int b = a; b < columns; b++)
                v->gram.at[a][b] +=
                    weight * inverse * v->known[a * count + k] * v->known[b * count + k];
        }
    }
    return true;
}

hx_status vecchia_evaluate(void *data, fit_point *point)
{
    vecchia *v = data;
    hx_covariance covariance = space_covariance(v->space, point->x);
    covariance.kernel.nugget /= v->curve->averaged;
    v->angle = covariance.angle;
    HX_TRY(hx_builtin_kernel(&covariance.kernel, &v->kernel));
    v->logdet = 0;
    memset(&v->gram, 0, sizeof v->gram);
    bool is_definite = add_rows(v, v->head_count, v->head, 0, 1);
    for (int k = 0; k < v->factor_count && is_definite; k++)
        is_definite =
            add_rows(v, NEIGHBORS + 1, v->factors[k].rows, NEIGHBORS, v->factors[k].weight);
    space_score_gram(v->space, v->curve->count, is_definite ? v->logdet : NAN, &v->gram, point);
    return HX_OK;
}
