#include "cli/gp/curve.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/rows.h"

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

static hx_status sort_rows(const gp_space *space, const double *rows, gp_curve *curve)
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
        order[i] = (keyed_row){key_of(rows + i * width, lows, space->sides), i};
    qsort(order, n, sizeof *order, compare_keys);
    for (int64_t i = 0; i < n; i++)
        memcpy(curve->rows + i * width, rows + order[i].row * width, width * sizeof *rows);
    free(order);
    return HX_OK;
}

static hx_status pack_rows(const gp_model *model, int width, double **rows)
{
    const hx_cloud cloud = gp_sites_cloud(model->sites, false);
    HX_TRY(HX_NEW(*rows, cloud.count * width));
    for (int64_t i = 0; i < cloud.count; i++) {
        double *row = *rows + i * width;
        memcpy(row, cloud.coordinates + i * cloud.dimension, cloud.dimension * sizeof *row);
        row[GP_ROW_NOISE] = model->sites->noise[i];
        for (int k = 0; k <= model->terms; k++)
            row[GP_ROW_KNOWN + k] = model->known[k * cloud.count + i];
    }
    return HX_OK;
}

hx_status gp_curve_collect(const gp_model *model, const gp_space *space, gp_curve *curve)
{
    const cli_session *cli = model->cli;
    *curve = (gp_curve){model->sites->total, GP_ROW_KNOWN + model->terms + 1, .averaged = 1};
    double *mine = NULL;
    double *all = NULL;
    hx_status status = hx_agree(cli->context, pack_rows(model, curve->width, &mine));
    if (status == HX_OK)
        status = cli_collect(cli, curve->count, curve->width * sizeof *mine, mine, &all);
    free(mine);
    if (status == HX_OK)
        status = hx_agree(cli->context, cli->is_root ? sort_rows(space, all, curve) : HX_OK);
    free(all);
    return status;
}

hx_status gp_curve_average(const gp_curve *curve, int64_t run, gp_curve *means)
{
    const int width = curve->width;
    const double size = (double)run;
    *means = (gp_curve){curve->count / run, width, .averaged = size};
    HX_TRY(HX_NEW(means->rows, means->count * width));
    for (int64_t i = 0; i < means->count * run; i++) {
        for (int k = 0; k < width; k++)
            means->rows[i / run * width + k] +=
                curve->rows[i * width + k] / (k == GP_ROW_NOISE ? size * size : size);
    }
    return HX_OK;
}
