/* The error that a mesh leaves in the far field of a wave. */
#ifndef HIERAX_BEM_WAVE_ERROR_H
#define HIERAX_BEM_WAVE_ERROR_H

#include "bem/acoustics.h"

/* Collective. job_adapt, for the waves whose densities the root has. The estimate is relative to
 * each one's largest amplitude. */
hx_status wave_adapt(hx_acoustics *job, int64_t count, const hx_wave *waves, bool *done);

#endif
