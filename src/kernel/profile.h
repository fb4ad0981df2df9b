/* The built-in kernels as functions of the squared distance. */
#ifndef HIERAX_KERNEL_PROFILE_H
#define HIERAX_KERNEL_PROFILE_H

#include <hierax/builtin.h>

typedef struct profile profile;

struct profile {
    /* Maps `vectors` * VECTOR_LANES squares to as many real or complex entries. */
    void (*map)(const profile *shape, int vectors, const double *restrict squares,
                double *restrict entries);
    double stretch[3]; /* multiplies each axis's differences before they are squared */
    double amplitude;
    double decay;      /* of a potential: it falls as exp(-decay r) / r */
    double half_turns; /* of the phase, in a unit of distance */
    double smoothness; /* of a Matern covariance */
    int power;         /* of a spline, (offset + square)^(power / 2) + polynomial(square) */
    double offset, polynomial[3];

    bool is_complex;
    double periods[3];
    double diagonal[2]; /* where a point meets itself, the nugget included */
    bool point_noise;   /* the point's payload is added there */
};

/* The parameters hold no defaults: every length, and the variance, is set. */
profile profile_of(const hx_builtin *parameters);

/* As hx_entries. */
int profile_fill(const profile *shape, const hx_points *rows, const hx_points *columns,
                 double *block);

#endif
