/* The acoustic job. Every triangle radiates a single and a double layer, and has one row.
 *
 * A body that is all soft carries a combined layer, and a sheet a single one. Their rows say that
 * the total pressure is zero. On any other body the layers are those of Green's formula, so that
 * the unknown is the pressure, or its slope where that is zero. Its rows say that the total field
 * is zero within. Each takes a point just under the surface and one deeper, which leaves no false
 * resonance and needs no hypersingular integral. */
#ifndef HIERAX_BEM_ACOUSTICS_H
#define HIERAX_BEM_ACOUSTICS_H

#include <complex.h>

#include "bem/job.h"
#include "kernel/acoustic.h"

#define ACOUSTICS_EDGES_PER_WAVELENGTH 10.0
enum { ACOUSTICS_MAX_WAVES = 4096 };

struct hx_acoustics {
    surface_job base;
    double edges_per_wavelength;
    hx_wavenumber k; /* which the solver's kernel points to */
    int64_t count;   /* of the waves; 0 until they are solved for */
    hx_wave *waves;  /* with directions of unit length */

    /* On the root, and once solved on every rank. */
    wave_element *elements;
    double complex *drives;    /* the single layer of a vibration, which is known */
    double complex *densities; /* a column for each wave */

    /* The root's alone. */
    hx_boundary *boundaries; /* of the rest, and then of each label */
    vec3 center;
};

/* hx_acoustics_create, with the status of making the root's mesh, which it takes over. */
hx_status acoustics_create(hx_context *context, hx_status status, mesh *surface,
                           const hx_boundary *rest, int64_t labels, const hx_boundary *labelled,
                           const hx_mesh_options *options, hx_acoustics **job);

/* Local. */
hx_status acoustics_check_wavenumber(hx_wavenumber k);

/* Local, for the root. Checks the wavenumber, and halves the edges that are too long for it, which
 * a solve would do. */
hx_status acoustics_resolve(hx_acoustics *job, hx_wavenumber k);

/* Local, for the root. Makes the elements and the drives of the present mesh. */
hx_status acoustics_make_elements(hx_acoustics *job);

/* Local, for the root. */
const hx_boundary *acoustics_boundary(const hx_acoustics *job, int64_t triangle);

/* Local, for the root. A wave's direction; from a point source to the mesh's center; or z. */
vec3 acoustics_axis(const hx_acoustics *job, int64_t wave);

/* Local. What a target's row takes of an incident wave. */
double complex acoustics_incident(hx_wavenumber k, const hx_wave *wave, const wave_element *target);

/* Collective. Adds the drives' field at the root's targets to the columns of the vibrations. */
hx_status acoustics_add_driven(hx_acoustics *job, int64_t count, wave_element *targets,
                               int64_t wave_count, const hx_wave *waves, double complex *fields);

/* Local. The far-field amplitude of one column of densities, with the drives or without. */
double complex acoustics_amplitude(const hx_acoustics *job, const double complex *densities,
                                   bool driven, vec3 direction);

typedef struct {
    int64_t wave;
    vec3 direction; /* of unit length */
} far_view;

/* Collective. The amplitudes of the root's views. The ranks and their threads share them. */
hx_status acoustics_view(hx_acoustics *job, int64_t count, const far_view *views,
                         double complex *amplitudes);

/* Local, for the root. The total pressure on the refined mesh, in memory for free(). */
hx_status acoustics_pressures(const hx_acoustics *job, double complex **pressures);

/* Local. HX_ERROR_ARGUMENT if the vector has no direction. */
hx_status acoustics_normalize(const double vector[3], vec3 *unit);

#endif
