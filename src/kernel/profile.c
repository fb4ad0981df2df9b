#include "kernel/fused.h"

#include "kernel/profile.h"

#include "base/vectorize.h"
#include "kernel/matern.h"
#include "kernel/vector_math.h"

/* exp(-s) is zero long before this, and a polynomial in s is still finite. */
static const double FARTHEST_SQUARE = 1e6;

/* (1 + c[1] s + ...) exp(-s), where the stretch has put the root of 3 or 5 into s. */
VECTOR_INLINE void map_matern(int degree, double amplitude, int vectors,
                              const double *restrict squares, double *restrict entries)
{
    const double c[] = {amplitude, amplitude, amplitude / 3};
    for (int i = 0; i < vectors * VECTOR_LANES; i++) {
        const double s = sqrt(vector_cap(squares[i], FARTHEST_SQUARE));
        entries[i] = vector_polynomial(s, degree, c) * vector_exp_capped(-s);
    }
}

HX_VECTORIZED static void map_exponential(const profile *shape, int vectors,
                                          const double *restrict squares, double *restrict entries)
{
    map_matern(0, shape->amplitude, vectors, squares, entries);
}

HX_VECTORIZED static void map_matern32(const profile *shape, int vectors,
                                       const double *restrict squares, double *restrict entries)
{
    map_matern(1, shape->amplitude, vectors, squares, entries);
}

HX_VECTORIZED static void map_matern52(const profile *shape, int vectors,
                                       const double *restrict squares, double *restrict entries)
{
    map_matern(2, shape->amplitude, vectors, squares, entries);
}

HX_VECTORIZED static void map_gaussian(const profile *shape, int vectors,
                                       const double *restrict squares, double *restrict entries)
{
    const double amplitude = shape->amplitude;
    for (int i = 0; i < vectors * VECTOR_LANES; i++)
        entries[i] = amplitude * vector_exp_capped(-0.5 * squares[i]);
}

HX_VECTORIZED static void map_laplace(const profile *shape, int vectors,
                                      const double *restrict squares, double *restrict entries)
{
    const double amplitude = shape->amplitude;
    for (int i = 0; i < vectors * VECTOR_LANES; i++)
        entries[i] = amplitude * vector_rsqrt(squares[i]);
}

HX_VECTORIZED static void map_yukawa(const profile *shape, int vectors,
                                     const double *restrict squares, double *restrict entries)
{
    const profile p = *shape;
    for (int i = 0; i < vectors * VECTOR_LANES; i++) {
        const double r = sqrt(squares[i]);
        entries[i] = p.amplitude / r * vector_exp_capped(-p.decay * r);
    }
}

VECTOR_INLINE void map_wave(bool is_damped, profile p, int vectors, const double *restrict squares,
                            double *restrict entries)
{
    for (int64_t i = 0; i < (int64_t)vectors * VECTOR_LANES; i++) {
        const double r = sqrt(squares[i]);
        const double modulus = p.amplitude / r * (is_damped ? vector_exp(-p.decay * r) : 1);
        const vector_phase phase = vector_cispi(p.half_turns * r);
        entries[2 * i] = modulus * phase.cosine;
        entries[2 * i + 1] = modulus * phase.sine;
    }
}

HX_VECTORIZED static void map_helmholtz(const profile *shape, int vectors,
                                        const double *restrict squares, double *restrict entries)
{
    if (shape->decay == 0)
        map_wave(false, *shape, vectors, squares, entries);
    else
        map_wave(true, *shape, vectors, squares, entries);
}

/* Some smoothnesses have a formula. */
static hx_family simplest_family(const hx_builtin *p)
{
    if (p->family != HX_MATERN)
        return p->family;
    const double nu = p->smoothness;
    return nu == 0.5   ? HX_EXPONENTIAL
           : nu == 1.5 ? HX_MATERN32
           : nu == 2.5 ? HX_MATERN52
                       : HX_MATERN;
}

profile profile_of(const hx_builtin *parameters)
{
    const hx_family family = simplest_family(parameters);
    static const profile shapes[HX_FAMILY_COUNT] = {
        [HX_EXPONENTIAL] = {.map = map_exponential}, [HX_MATERN32] = {.map = map_matern32},
        [HX_MATERN52] = {.map = map_matern52},       [HX_GAUSSIAN] = {.map = map_gaussian},
        [HX_LAPLACE] = {.map = map_laplace},         [HX_YUKAWA] = {.map = map_yukawa},
        [HX_HELMHOLTZ] = {.map = map_helmholtz},     [HX_MATERN] = {.map = matern_map},
    };
    const bool is_covariance = hx_family_is_covariance(family);
    const double root = family == HX_MATERN32 ? sqrt(3) : family == HX_MATERN52 ? sqrt(5) : 1;
    profile shape = shapes[family];
    for (int axis = 0; axis < 3; axis++)
        shape.stretch[axis] = is_covariance ? root / parameters->lengths[axis] : 1;
    shape.amplitude = parameters->variance / (is_covariance ? 1 : 4 * M_PI);
    shape.decay = family == HX_YUKAWA ? 1 / parameters->length : parameters->wavenumber[1];
    shape.half_turns = parameters->wavenumber[0] / M_PI;
    shape.smoothness = parameters->smoothness;
    shape.is_complex = family == HX_HELMHOLTZ;
    for (int axis = 0; axis < 3; axis++)
        shape.periods[axis] = parameters->periods[axis];
    shape.diagonal[0] =
        (is_covariance ? parameters->variance : parameters->diagonal[0]) + parameters->nugget;
    shape.diagonal[1] = parameters->diagonal[1];
    shape.point_noise = parameters->point_noise;
    return shape;
}
