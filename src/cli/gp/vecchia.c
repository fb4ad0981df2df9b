#include "cli/gp/vecchia.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"

enum {
    HEAD = 80,      /* up to so many rows, the coarsest, are taken together and exactly */
    NEIGHBORS = 15, /* on which each of the others is conditioned */
    REACH = 512,    /* along the curve, each way, in the search for them */
    /* Sampled rows: one in so many, between these bounds, and a few from even the smallest level */
    SAMPLING = 8,
    LEAST_SAMPLE = 64,
    MOST_SAMPLE = 4096,
    LEAST_OF_LEVEL = 12,
    MOST_LEVELS = 64
};
enum { MOST_KNOWN = GP_MAX_TERMS + 1 };

/* A trend that the sample hardly sees is left as ordinary least squares fitted it. */
static const double LEAST_INDEPENDENCE = 1e-10;

typedef struct {
    double weight, gap;          /* the gap is to the nearest neighbor at another place */
    int64_t rows[NEIGHBORS + 1]; /* the neighbors, then the row itself */
} factor;

struct gp_vecchia {
    const gp_space *space;
    const gp_curve *curve;
    int head_count, factor_count;
    int64_t head[HEAD];
    factor *factors;
    double spacing;
    /* Of the evaluation in progress */
    hx_kernel kernel;
    double logdet, gram[MOST_KNOWN][MOST_KNOWN];
    double block[HEAD * HEAD], known[MOST_KNOWN * HEAD];
};

static double squared_distance(const gp_vecchia *v, int64_t i, int64_t j)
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
static void find_neighbors(const gp_vecchia *v, int64_t row, int64_t stride, factor *f)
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

static void sample_level(gp_vecchia *v, int64_t stride, int64_t sample)
{
    const int64_t n = v->curve->count, size = ((n - 1) / stride + 1) / 2;
    const int64_t count = hx_min(size, hx_max(LEAST_OF_LEVEL, sample * size / n));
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
static double find_spacing(gp_vecchia *v)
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

hx_status gp_vecchia_create(const gp_space *space, const gp_curve *curve, gp_vecchia **estimate)
{
    HX_TRY(HX_NEW(*estimate, 1));
    gp_vecchia *v = *estimate;
    v->space = space;
    v->curve = curve;
    const int64_t sample = hx_min(LEAST_SAMPLE + curve->count / SAMPLING, MOST_SAMPLE);
    HX_TRY(HX_NEW(v->factors, sample + MOST_LEVELS * LEAST_OF_LEVEL));
    int64_t stride = 1;
    for (; curve->count > HEAD * stride; stride *= 2)
        sample_level(v, stride, sample);
    for (int64_t i = 0; i < curve->count; i += stride)
        v->head[v->head_count++] = i;
    v->spacing = find_spacing(v);
    return HX_OK;
}

void gp_vecchia_destroy(gp_vecchia *estimate)
{
    if (estimate)
        free(estimate->factors);
    free(estimate);
}

double gp_vecchia_spacing(const gp_vecchia *estimate)
{
    return estimate->spacing;
}

/* Fills `block` with the rows' covariances, and `known` with their columns of [H r]. */
static bool gather(gp_vecchia *v, int count, const int64_t *rows)
{
    static const int components[HEAD];
    double fields[GP_ROW_KNOWN][HEAD];
    for (int i = 0; i < count; i++) {
        const double *row = v->curve->rows + rows[i] * v->curve->width;
        for (int k = 0; k < GP_ROW_KNOWN; k++)
            fields[k][i] = row[k];
        for (int k = GP_ROW_KNOWN; k < v->curve->width; k++)
            v->known[(k - GP_ROW_KNOWN) * count + i] = row[k];
    }
    const hx_points points = {count, fields[0],  fields[1],           fields[2],
                              rows,  components, fields[GP_ROW_NOISE]};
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
static bool add_rows(gp_vecchia *v, int count, const int64_t *rows, int first, double weight)
{
    const int columns = v->curve->width - GP_ROW_KNOWN;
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
                v->gram[a][b] +=
                    weight * inverse * v->known[a * count + k] * v->known[b * count + k];
        }
    }
    return true;
}

/* What generalized least squares leaves of r. */
static double find_misfit(gp_vecchia *v)
{
    const int terms = v->curve->width - GP_ROW_KNOWN - 1;
    double sizes[MOST_KNOWN];
    for (int k = 0; k < terms; k++)
        sizes[k] = v->gram[k][k];
    for (int k = 0; k < terms; k++) {
        for (int j = k + 1; j <= terms && v->gram[k][k] > LEAST_INDEPENDENCE * sizes[k]; j++)
            subtract(j, terms + 1, v->gram[k][j] / v->gram[k][k], v->gram[k], v->gram[j]);
    }
    return v->gram[terms][terms];
}

hx_status gp_vecchia_evaluate(void *data, gp_point *point)
{
    gp_vecchia *v = data;
    hx_builtin parameters = gp_parameters_at(v->space, point->x, 1);
    parameters.nugget /= v->curve->averaged;
    HX_TRY(hx_builtin_kernel(&parameters, &v->kernel));
    v->logdet = 0;
    memset(v->gram, 0, sizeof v->gram);
    bool is_definite = add_rows(v, v->head_count, v->head, 0, 1);
    for (int k = 0; k < v->factor_count && is_definite; k++)
        is_definite =
            add_rows(v, NEIGHBORS + 1, v->factors[k].rows, NEIGHBORS, v->factors[k].weight);
    gp_point_score(v->space, v->curve->count, v->logdet, is_definite ? find_misfit(v) : NAN, point);
    return HX_OK;
}
