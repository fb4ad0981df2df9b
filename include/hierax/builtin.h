/* Ready-made kernels of the distance between points, vectorized for the processor at run time. */
#ifndef HIERAX_BUILTIN_H
#define HIERAX_BUILTIN_H

#include <hierax/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* With r the distance, s = r / length and k the wavenumber; each is multiplied by the variance. */
typedef enum {
    /* Covariances */
    HX_EXPONENTIAL, /* exp(-s) */
    HX_MATERN32,    /* (1 + sqrt(3) s) exp(-sqrt(3) s) */
    HX_MATERN52,    /* (1 + sqrt(5) s + 5 s^2 / 3) exp(-sqrt(5) s) */
    HX_GAUSSIAN,    /* exp(-s^2 / 2) */
    /* Potentials, which are infinite at r = 0 and so take a diagonal */
    HX_LAPLACE,   /* 1 / (4 pi r) */
    HX_YUKAWA,    /* exp(-s) / (4 pi r) */
    HX_HELMHOLTZ, /* exp(i k r) / (4 pi r), complex */
    /* The covariance 2^(1 - nu) / Gamma(nu) t^nu K_nu(t), with t = sqrt(2 nu) s */
    HX_MATERN,
    HX_FAMILY_COUNT
} hx_family;

/* Zero gives each default. The diagonal is where a point meets itself, not a duplicate of itself.
 * It holds the variance or `diagonal`, plus the nugget and the point's noise. */
typedef struct {
    hx_family family;
    double length;        /* default 1 */
    double lengths[3];    /* of a covariance: each one that is set replaces `length` on its axis */
    double variance;      /* default 1 */
    double nugget;        /* default 0 */
    bool point_noise;     /* each point's payload is one double, its noise variance */
    double diagonal[2];   /* of a potential: real and imaginary parts */
    double wavenumber[2]; /* of HX_HELMHOLTZ: real and imaginary parts */
    /* Of a covariance; 0 for none. Along an axis of period p, a difference d counts as its chord on
     * that circle, (p / pi) sin(pi d / p), which keeps the kernel smooth and positive definite. */
    double periods[3];
    double smoothness; /* nu, of HX_MATERN alone: from 0.01 to 1000; default 1.5 */
} hx_builtin;

/* Local. The family's name, such as "matern32"; NULL if there is no such family. */
const char *hx_family_name(hx_family family);

/* Local. Finds a family by its name, in any letter case. Fails with HX_ERROR_ARGUMENT. */
hx_status hx_family_from_name(const char *name, hx_family *family);

/* Local. Whether the family is a covariance, and not a potential. */
bool hx_family_is_covariance(hx_family family);

/* Local. Checks the parameters and describes their kernel, which points to them: they must outlive
 * it. All are declared smooth, covariances positive definite and potentials symmetric; a caller
 * who knows more may change kernel->symmetry. Fails with HX_ERROR_ARGUMENT. */
hx_status hx_builtin_kernel(const hx_builtin *parameters, hx_kernel *kernel);

#ifdef __cplusplus
}
#endif
#endif
