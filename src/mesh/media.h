/* The dielectric solids that groups of faces enclose. */
#ifndef HIERAX_MESH_MEDIA_H
#define HIERAX_MESH_MEDIA_H

#include "mesh/locate.h"
#include "mesh/soup.h"

typedef struct {
    mesh boundary;
    locator inside;
    double permittivity, volume;
} medium;

typedef struct media {
    int32_t count; /* 0 if the faces themselves tell their permittivities */
    medium *solids;
    double ambient;
} media;

/* A solid for each label that some face has. The list is for media_free in any case. */
hx_status media_build(const soup *d, const mesh_recipe *recipe, media *list);
void media_free(media *list);

/* That of the smallest solid which holds the point, or else the ambient one. */
double media_permittivity(const media *list, vec3 point);

#endif
