/* The state of `hierax scatter`: scatter.c reads and solves, and radiate.c reports the fields. */
#ifndef HIERAX_CLI_SCATTER_H
#define HIERAX_CLI_SCATTER_H

#include "bem/acoustics.h"
#include "cli/boundaries.h"

enum { SCATTER_MAX_TONES = 10000 };

/* One wavenumber of a sweep. */
typedef struct {
    hx_wavenumber k;
    double given;  /* the frequency, or else the wavenumber's real part */
    int64_t place; /* in the user's list */
} tone;

typedef struct {
    surface_request request;
    boundary_options boundaries;
    const char *directions_path, *pattern_path, *plot_path;
    int64_t angles;
    double edges_per_wavelength, sound_speed, density;
    vec3 toward; /* the pattern's plane holds it; zero to have it chosen */
    bool has_wavenumbers, has_frequencies;
    int64_t tone_count;
    tone tones[SCATTER_MAX_TONES]; /* in the user's order */
    int64_t count;                 /* the root's is whole */
    hx_wave waves[ACOUSTICS_MAX_WAVES];
    hx_acoustics *job;

    /* The root's results, tone after tone, and within each wave after wave. */
    double complex *backscatter, *patterns, *columns;
} scatter_run;

/* Collective. Keeps what will be reported of the tone that was just solved. */
hx_status scatter_keep(const cli_session *cli, scatter_run *run, const tone *solved);

/* Collective. Reports all tones, and writes the files. */
hx_status scatter_report(const cli_session *cli, const scatter_run *run);

#endif
