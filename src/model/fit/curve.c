#include "model/fit/curve.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/vector_math.h"

enum { KEY_BITS = 21 }; /* of each coordinate */

typedef struct {
    uint64_t key;
    int64_t row;
} keyed_row;

static int compare_keys(const void *first, const void *second)
{
    const keyed_row *a = first;
    const keyed_row *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->row > b->row) - (a->row < b->row);
}

static uint64_t key_of(const double *row, const double *lows, const double *sides)
{
    uint64_t key = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double place = row[axis] > lows[axis] ? (row[axis] - lows[axis]) / sides[axis] : 0;
        const uint64_t cell = (uint64_t)(fmin(place, 1) * ((1 << KEY_BITS) - 1));
        for (int bit = 0; bit < KEY_BITS; bit++)
            key |= (cell >> bit & 1) << (3 * bit + axis);
    }
    return key;
}

/* Bits that are in the order of the number. */
static uint64_t key_on_line(double x)
{
    const uint64_t bits = vector_bits(x);
    return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

static hx_status sort_rows(const fit_space *space, const double *rows, fit_curve *curve)
{
    const int64_t n = curve->count;
    const int width = curve->width;
    keyed_row *order = NULL;
    HX_TRY(HX_NEW(curve->rows, n * width));
    HX_TRY(HX_NEW(order, n));
    double lows[3] = {INFINITY, INFINITY, INFINITY};
    for (int64_t k = 0; k < 3 * n; k++)
        lows[k % 3] = fmin(lows[k % 3], rows[k / 3 * width + k % 3]);
    for (int64_t i = 0; i < n; i++)
        order[i] = (keyed_row){space->model->sites.dimension == 1
                                   ? key_on_line(rows[i * width])
                                   : key_of(rows + i * width, lows, space->sides),
                               i};
    qsort(order, n, sizeof *order, compare_keys);
    for (int64_t i = 0; i < n; i++)
        memcpy(curve->rows + i * width, rows + order[i].row * width, width * sizeof *rows);
    free(order);
    return HX_OK;
}

static hx_status pack_rows(const hx_model *model, int width, double **rows)
{
    const hx_cloud cloud = sites_cloud(&model->sites, 0);
    HX_TRY(HX_NEW(*rows, cloud.count * width));
    for (int64_t i = 0; i < cloud.count; i++) {
        double *row = *rows + i * width;
        memcpy(row, cloud.coordinates + i * cloud.dimension, cloud.dimension * sizeof *row);
        row[CURVE_NOISE] = model->sites.noise ? model->sites.noise[i] : 0;
        for (int k = 0; k <= model->basis.terms; k++)
            row[CURVE_KNOWN + k] = model->known[k * cloud.count + i];
    }
    return HX_OK;
}

hx_status curve_collect(const fit_space *space, fit_curve *curve)
{
    const hx_model *m = space->model;
    *curve = (fit_curve){m->total, CURVE_KNOWN + m->basis.terms + 1, .averaged = 1};
    double *mine = NULL;
    void *all = NULL;
    hx_status status = hx_agree(m->context, pack_rows(m, curve->width, &mine));
    if (status == HX_OK)
        status = hx_array_gather(m->context, HX_DOUBLE, m->sites.count * curve->width, mine, 0,
                                 &(int64_t){0}, &all);
    free(mine);
    if (status == HX_OK)
        status = hx_agree(m->context, all ? sort_rows(space, all, curve) : HX_OK);
    free(all);
    return status;
}

hx_status curve_average(const fit_curve *curve, int64_t run, fit_curve *means)
{
    const int width = curve->width;
    const double size = (double)run;
    *means = (fit_curve){curve->count / run, width, .averaged = size};
    HX_TRY(HX_NEW(means->rows, means->count * width));
    for (int64_t i = 0; i < means->count * run; i++) {
        for (int k = 0; k < width; k++)
            means->rows[i / run * width + k] +=
                curve->rows[i * width + k] / (k == CURVE_NOISE ? size * size : size);
    }
    return HX_OK;
}
