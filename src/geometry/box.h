/* Boxes, in a space whose axes may be periodic. A period of 0 is none. */
#ifndef HIERAX_GEOMETRY_BOX_H
#define HIERAX_GEOMETRY_BOX_H

#include <math.h>

typedef struct {
    double low[3], high[3];
} box;

static inline box box_empty(void)
{
    return (box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

/* The image of a coordinate from 0 to the period, where boxes lie. */
static inline double wrapped(double x, double period)
{
    if (period == 0 || (x >= 0 && x < period))
        return x;
    x = fmod(x, period);
    return x < 0 ? x + period : x;
}

/* The shortest image of a difference between such coordinates. */
static inline double shortest(double difference, double period)
{
    return period > 0 && 2 * fabs(difference) > period ? difference - copysign(period, difference)
                                                       : difference;
}

void box_enclose(box *b, const box *part);
double box_radius(const box *b);
double box_gap(const box *a, const box *b, const double periods[3]);
double box_center_distance(const box *a, const box *b, const double periods[3]);

#endif
