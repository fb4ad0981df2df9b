/* How far a file's coordinates may lie from those that were meant. */
#ifndef HIERAX_MESH_ROUNDING_H
#define HIERAX_MESH_ROUNDING_H

#include "kernel/facet.h"

typedef struct {
    double size;     /* the largest coordinate */
    double absolute; /* error, of a fixed number of decimals or of arithmetic */
    double single;   /* relative error, if the numbers are in single precision */
    double decimal;  /* error of a number from 1 to 10, if their digits are limited */
} rounding;

/* Goes by the values alone, since a format does not tell what its writer had. */
rounding rounding_of(int64_t count, const vec3 *points);

/* The error along each axis of a point of the triangle. */
vec3 rounding_blur(const rounding *r, const hx_triangle *triangle);

/* What a blur comes to in a direction. */
static inline double blur_along(vec3 blur, vec3 unit)
{
    return fabs(unit.x) * blur.x + fabs(unit.y) * blur.y + fabs(unit.z) * blur.z;
}

#endif
