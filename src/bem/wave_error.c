/* The far field's error is the residual, weighed by the flux of the wave that comes back the other
 * way. The residual's mean over each triangle is a right-hand side like any other, and what its
 * solution radiates is that part of the error. On a sheet the rest is bounded by its static
 * energy. On a body it is mostly the ripple of the double layer's steps, which radiates little. */
#include "bem/wave_error.h"

#include <stdlib.h>

#include "base/memory.h"
#include "kernel/facet.h"

/* On the two parts. Spheres, cubes and plates need from 2 to 5 of the first. */
static const double MEAN_FACTOR = 5.5;
static const double ENERGY_FACTOR = 2;
/* What of that energy counts in the share of a double layer's triangle. */
static const double RIPPLE = 0.05;
/* Besides straight on and straight back. */
enum { VIEWS = 96 };

static const double complex *probes_of(const hx_layer *layer, const double complex *residuals,
                                       int64_t triangle, int64_t wave)
{
    return residuals + PROBES_A_TRIANGLE * (triangle + wave * layer->count);
}

static double complex mean_of(const double complex *r)
{
    return (r[0] + r[1] + r[2] + r[3]) / PROBES_A_TRIANGLE;
}

static double square(double complex z)
{
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

void wave_mean_residuals(const hx_layer *layer, const double complex *residuals,
                         double complex *means)
{
    for (int64_t w = 0; w < layer->columns; w++)
        for (int64_t t = 0; t < layer->count; t++)
            means[t + w * layer->count] = mean_of(probes_of(layer, residuals, t, w));
}

/* Over a Fibonacci spiral. */
static double largest_amplitude(const hx_layer *layer, const double complex *densities, vec3 d)
{
    const hx_layer one = {layer->wavenumber, layer->count, layer->triangles, 1, densities};
    double views[VIEWS + 2][3] = {{d.x, d.y, d.z}, {-d.x, -d.y, -d.z}};
    for (int i = 0; i < VIEWS; i++) {
        const double z = (2 * i + 1.0) / VIEWS - 1;
        const double angle = i * M_PI * (3 - sqrt(5));
        vec3_store((vec3){sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z},
                   views[2 + i]);
    }
    double complex amplitudes[VIEWS + 2];
    hx_layer_far_field(&one, VIEWS + 2, &views[0][0], amplitudes);
    double largest = 0;
    for (int i = 0; i < VIEWS + 2; i++)
        largest = fmax(largest, cabs(amplitudes[i]));
    return largest;
}

/* Adds to a triangle's share, and returns the second part of its error. */
static double add_share(const hx_triangle *triangle, const double complex *r, double weight,
                        error_share *share)
{
    const facet f = facet_of(triangle);
    const double size = weight * triangle_radius(triangle);
    double energy = 0;
    for (int q = 0; q < PROBES_A_TRIANGLE; q++)
        energy += size * square(r[q] - mean_of(r));
    for (int e = 0; e < 3; e++)
        share->along[e] +=
            size * square(r[e] - r[(e + 1) % 3]) / log(2 + f.length[e] * f.length[e] / f.area);
    const bool closed = triangle->dipole_length > 0;
    share->share += (closed ? RIPPLE : 1) * energy + size * PROBES_A_TRIANGLE * square(mean_of(r));
    return closed ? 0 : energy;
}

hx_status estimate_far_field(const hx_layer *layer, const vec3 *directions,
                             const double complex *residuals, const double complex *corrections,
                             mesh_estimate *estimate)
{
    HX_TRY(HX_NEW(estimate->shares, layer->count));
    estimate->error = 0;
    for (int64_t w = 0; w < layer->columns; w++) {
        const double complex *densities = layer->densities;
        const double largest =
            largest_amplitude(layer, densities + w * layer->count, directions[w]);
        const double mean = largest_amplitude(layer, corrections + w * layer->count, directions[w]);
        double energy = 0;
        for (int64_t t = 0; t < layer->count; t++)
            energy += add_share(&layer->triangles[t], probes_of(layer, residuals, t, w),
                                1 / (4 * M_PI * largest), &estimate->shares[t]);
        estimate->error =
            fmax(estimate->error, MEAN_FACTOR * mean / largest + ENERGY_FACTOR * energy);
    }
    return HX_OK;
}
