/* The entries of Helmholtz's kernels. */
#include "kernel/acoustic.h"

#include <string.h>

#include "base/memory.h"

/* The payloads are wave_elements, or else the bare triangles of a sound-soft surface. */
static wave_element element_at(const hx_points *points, int64_t i, bool bare)
{
    if (!bare)
        return ((const wave_element *)points->payloads)[i];
    const hx_triangle *shape = (const hx_triangle *)points->payloads + i;
    return (wave_element){.shape = *shape, .weights = sound_soft_weights(shape)};
}

typedef struct {
    radiation_targets surface, deep;
    int row[MOMENTS_BATCH]; /* of each deep point */
    bool driven;
} row_batch;

static void take_rows(const hx_points *rows, int64_t first, bool bare, row_batch *batch)
{
    batch->surface.count = batch->deep.count = 0;
    for (int i = 0; i < hx_min(rows->count - first, MOMENTS_BATCH); i++) {
        const int64_t at = first + i;
        const wave_element e = element_at(rows, at, bare);
        const vec3 center = {rows->x[at], rows->y[at], rows->z[at]};
        const double reach = MOMENTS_REACH * triangle_radius(&e.shape);
        radiation_add_target(&batch->surface, center, reach);
        batch->surface.own[i] = rows->index[at];
        batch->surface.behind[i] = e.behind;
        batch->driven = e.driven;
        if (vec3_dot(e.deeper, e.deeper) == 0)
            continue;
        batch->row[batch->deep.count] = i;
        radiation_add_target(&batch->deep, vec3_add(center, e.deeper),
                             fmax(0, reach - vec3_norm(e.deeper)));
    }
}

static void fill_column(hx_wavenumber k, const row_batch *batch, const moments *sources, int j,
                        int64_t index, layer_weights weights, pair *entries)
{
    pair column[MOMENTS_BATCH];
    if (batch->driven)
        weights = (layer_weights){.single = {1, 0}};
    radiation_column(k, &batch->surface, sources, j, index, weights, column);
    memcpy(entries, column, (size_t)batch->surface.count * sizeof *column);
    if (batch->deep.count)
        radiation_column(k, &batch->deep, sources, j, index, weights, column);
    for (int i = 0; i < batch->deep.count; i++)
        entries[batch->row[i]] =
            pair_plus(entries[batch->row[i]], -1, pair_times(ACOUSTIC_DEEP_SHARE, column[i]));
}

static int fill_block(hx_wavenumber k, const hx_points *rows, const hx_points *columns, bool bare,
                      pair *block)
{
    if (!rows->payloads || !columns->payloads)
        return 1;
    row_batch batch = {0};
    moments sources;
    hx_triangle shapes[MOMENTS_BATCH];
    layer_weights weights[MOMENTS_BATCH];
    for (int64_t j = 0; j < columns->count; j += MOMENTS_BATCH) {
        const int count = (int)hx_min(columns->count - j, MOMENTS_BATCH);
        for (int s = 0; s < count; s++) {
            const wave_element e = element_at(columns, j + s, bare);
            shapes[s] = e.shape;
            weights[s] = e.weights;
        }
        moments_compute(count, shapes, &sources);
        for (int64_t i = 0; i < rows->count; i += MOMENTS_BATCH) {
            take_rows(rows, i, bare, &batch);
            for (int s = 0; s < count; s++)
                fill_column(k, &batch, &sources, s, columns->index[j + s], weights[s],
                            block + i + (j + s) * rows->count);
        }
    }
    return 0;
}

static int element_entries(void *data, const hx_points *rows, const hx_points *columns, void *block)
{
    return fill_block(*(const hx_wavenumber *)data, rows, columns, false, block);
}

static int triangle_entries(void *data, const hx_points *rows, const hx_points *columns,
                            void *block)
{
    return fill_block(*(const hx_wavenumber *)data, rows, columns, true, block);
}

hx_kernel acoustic_kernel(const hx_wavenumber *wavenumber)
{
    return (hx_kernel){.entries = element_entries,
                       .data = (void *)wavenumber,
                       .symmetry = HX_GENERAL,
                       .is_complex = true,
                       .thread_safe = true,
                       .smooth = true};
}

hx_kernel hx_sound_soft_kernel(const hx_wavenumber *wavenumber)
{
    hx_kernel kernel = acoustic_kernel(wavenumber);
    kernel.entries = triangle_entries;
    return kernel;
}

/* 1 / k balances the two layers. A long wave would leave the double layer alone, which is singular:
 * then the radius of a sphere of the body's area serves. */
double hx_dipole_length(hx_wavenumber wavenumber, double body_area)
{
    return 1 / fmax(hypot(wavenumber.real, wavenumber.imaginary), sqrt(4 * M_PI / body_area));
}
