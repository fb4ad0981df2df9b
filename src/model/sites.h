/* A model's own copy of some sites, as points in space. */
#ifndef HIERAX_MODEL_SITES_H
#define HIERAX_MODEL_SITES_H

#include "model/trend.h"

typedef struct {
    int64_t count;
    int dimension;   /* 3 on the sphere */
    double *points;  /* `dimension` values a site */
    double *turned;  /* room for as many */
    double *noise;   /* NULL without point_noise; zero at targets */
    double *columns; /* of H, for targets */
} site_set;

/* Collective. Checks and copies the model's own sites, or targets. Free the result even if this
 * fails. */
hx_status sites_create(const hx_model *m, const hx_sites *given, bool are_targets, site_set *s);
void sites_free(site_set *s);

/* The points along the axes of a kernel with this angle. It lasts until the next is made. */
hx_cloud sites_cloud(const site_set *s, double angle);

/* Takes `count` points, whose coordinates are `stride` apart, to those axes. */
void sites_turn(double angle, int64_t count, int stride, double *x, double *y);

#endif
