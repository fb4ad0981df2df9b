/* The error that a mesh leaves in the far field of a sound-soft body. */
#ifndef HIERAX_BEM_WAVE_ERROR_H
#define HIERAX_BEM_WAVE_ERROR_H

#include <complex.h>

#include "bem/marking.h"
#include "bem/probes.h"

/* Writes each triangle's mean of a field at the probes, for each of the layer's columns. */
void wave_mean_residuals(const hx_layer *layer, const double complex *residuals,
                         double complex *means);

/* The layer has a column for the wave in each direction. `residuals` is the total field at the
 * probes, and `corrections` are the densities that radiate its means. The estimate is relative to
 * each wave's largest amplitude. */
hx_status estimate_far_field(const hx_layer *layer, const vec3 *directions,
                             const double complex *residuals, const double complex *corrections,
                             mesh_estimate *estimate);

#endif
