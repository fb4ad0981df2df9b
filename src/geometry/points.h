/* Sets of unknowns, each with the record of its point, laid out as kernels want to read them. */
#ifndef HIERAX_GEOMETRY_POINTS_H
#define HIERAX_GEOMETRY_POINTS_H

#include <hierax/kernel.h>

#include "base/arena.h"

typedef struct {
    int count;
    size_t payload_size;
    char *payloads;
    double *x[3];
    double *scale;  /* a power of two that equilibrates the unknown's row and column */
    double *weight; /* the norm of the unknown's basis vector: 1 until it stands for others */
    int64_t *index;
    int *component;
    int *origin; /* its place in the set that it was last picked from by a list */
} point_set;

/* Bytes that a set takes for each unknown; a multiple of any payload's alignment. */
int64_t point_set_stride(size_t payload_size);

/* A view of count times that many bytes, which can be sent as they are. */
point_set point_set_at(void *memory, int count, size_t payload_size);

/* Unset. Ask the arena for its status before use. */
point_set point_set_new(hx_arena *arena, int count, size_t payload_size);

point_set point_set_slice(point_set set, int first, int count);

/* Fills `to` with from[which[0]], from[which[1]], ...; a NULL list is 0, 1, 2, ... */
void point_set_take(point_set to, point_set from, const int *which);

/* The same from two sets, numbered as if they lay end to end. */
void point_set_take_either(point_set to, point_set first, point_set second, const int *which);

static inline hx_points point_set_view(point_set set)
{
    const void *payloads = set.payload_size > 0 ? set.payloads : NULL;
    return (hx_points){set.count, set.x[0], set.x[1], set.x[2], set.index, set.component, payloads};
}

#endif
