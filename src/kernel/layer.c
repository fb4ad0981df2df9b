/* The fields of a sound-soft layer, by direct summation. */
#include <string.h>

#include "base/floats.h"
#include "base/memory.h"
#include "kernel/radiation.h"

/* The solid angle, as a part of the whole, that puts a point in a body or on its surface. */
static const double ENCLOSED = 0.02;

/* Adds the entries times each density of triangle j to the rows of `sums`. */
static void accumulate(const hx_layer *layer, int64_t j, int count, const pair *entries, pair *sums)
{
    for (int64_t c = 0; c < layer->columns; c++) {
        const pair density = ((const pair *)layer->densities)[j + c * layer->count];
        for (int i = 0; i < count; i++) {
            pair *sum = &sums[i * layer->columns + c];
            *sum = pair_plus(*sum, 1, pair_times(entries[i], density));
        }
    }
}

/* Calls `take` with each triangle's entries at a batch of points. */
typedef void (*column_sink)(const hx_layer *layer, int64_t j, int count, const pair *entries,
                            pair *sums);

static void sum_columns(const hx_layer *layer, int64_t count, const double *points,
                        column_sink take, pair *sums)
{
    HX_DEFAULT_FLOATS;
    radiation_targets at = {0};
    moments sources;
    pair column[MOMENTS_BATCH] = {{0, 0}};
    for (int64_t i = 0; i < hx_min(count, MOMENTS_BATCH); i++)
        radiation_add_target(&at, vec3_load(&points[3 * i]), 0);
    for (int64_t j = 0; j < layer->count; j += MOMENTS_BATCH) {
        moments_compute(layer->count - j, layer->triangles + j, &sources);
        for (int s = 0; s < sources.count; s++) {
            radiation_column(layer->wavenumber, &at, &sources, s, 0,
                             sound_soft_weights(&sources.triangles[s]), column);
            take(layer, j + s, at.count, column, sums);
        }
    }
}

void hx_layer_field(const hx_layer *layer, int64_t count, const double *points, void *field)
{
    memset(field, 0, (size_t)(count * layer->columns) * sizeof(pair));
    for (int64_t i = 0; i < count; i += MOMENTS_BATCH)
        sum_columns(layer, count - i, points + 3 * i, accumulate,
                    (pair *)field + i * layer->columns);
}

/* At k = 0 an entry's imaginary part is the dipole length times the solid angle over 4 pi. */
static void add_solid_angles(const hx_layer *layer, int64_t j, int count, const pair *entries,
                             pair *sums)
{
    const double length = layer->triangles[j].dipole_length;
    for (int i = 0; length > 0 && i < count; i++)
        sums[i].im += entries[i].im / length;
}

void hx_layer_encloses(const hx_layer *layer, int64_t count, const double *points, bool *inside)
{
    const hx_layer still = {.count = layer->count, .triangles = layer->triangles};
    for (int64_t first = 0; first < count; first += MOMENTS_BATCH) {
        pair sums[MOMENTS_BATCH] = {{0, 0}};
        sum_columns(&still, count - first, points + 3 * first, add_solid_angles, sums);
        for (int64_t i = 0; i < hx_min(count - first, MOMENTS_BATCH); i++)
            inside[first + i] = fabs(sums[i].im) > ENCLOSED;
    }
}

void hx_layer_far_field(const hx_layer *layer, int64_t count, const double *directions,
                        void *amplitudes)
{
    memset(amplitudes, 0, (size_t)(count * layer->columns) * sizeof(pair));
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < layer->count; j++) {
            const hx_triangle *source = &layer->triangles[j];
            const pair entry = radiation_far(layer->wavenumber, source, sound_soft_weights(source),
                                             vec3_load(&directions[3 * i]));
            accumulate(layer, j, 1, &entry, (pair *)amplitudes + i * layer->columns);
        }
}
