#include "kernel/fused.h"

#include "kernel/radial.h"

#include <strings.h>

#include "base/error.h"
#include "kernel/vector_math.h"

/* With q = r^2, most are sign (offset + q)^(power / 2). */
static const struct spline {
    const char *name;
    int least_degree, power;
    double sign, offset;
    double reach; /* in diameters: where the embedded kernel vanishes, with a margin for a ball */
} splines[HX_SPLINE_COUNT] = {
    [HX_SPLINE_LINEAR] = {"linear", 0, 1, -1, 0, 1},
    [HX_SPLINE_THIN_PLATE] = {"thin_plate_spline", 1, 2, 1, 0, 1.1},
    [HX_SPLINE_CUBIC] = {"cubic", 1, 3, 1, 0, 1.5},
    [HX_SPLINE_QUINTIC] = {"quintic", 2, 5, -1, 0, 2},
    [HX_SPLINE_MULTIQUADRIC] = {"multiquadric", 0, 1, -1, 1, 3},
    [HX_SPLINE_INVERSE_MULTIQUADRIC] = {"inverse_multiquadric", -1, -1, 1, 1, 0},
    [HX_SPLINE_INVERSE_QUADRATIC] = {"inverse_quadratic", -1, -2, 1, 1, 0},
    [HX_SPLINE_GAUSSIAN] = {"gaussian", -1, 0, 1, 1, 0},
};

static const struct spline *find(hx_spline spline)
{
    return &splines[(unsigned)spline < HX_SPLINE_COUNT ? spline : HX_SPLINE_NONE];
}

const char *hx_spline_name(hx_spline spline)
{
    return find(spline)->name;
}

int hx_spline_least_degree(hx_spline spline)
{
    return find(spline)->least_degree;
}

bool hx_spline_needs_epsilon(hx_spline spline)
{
    return find(spline)->offset > 0;
}

hx_status hx_spline_from_name(const char *name, hx_spline *spline)
{
    for (int i = HX_SPLINE_LINEAR; name && i < HX_SPLINE_COUNT; i++) {
        if (strcasecmp(name, splines[i].name) == 0) {
            *spline = (hx_spline)i;
            return HX_OK;
        }
    }
    return hx_fail(HX_ERROR_ARGUMENT,
                   "no spline's kernel is called '%s'; choose linear, thin_plate_spline, cubic, "
                   "quintic, multiquadric, inverse_multiquadric, inverse_quadratic or gaussian",
                   name ? name : "");
}

/* At a cusp, the slope counts as zero. */
VECTOR_INLINE void map_fixed_power(int power, profile p, int vectors,
                                   const double *restrict squares, double *restrict entries)
{
    const int size = power < 0 ? -power : power;
    for (int i = 0; i < vectors * VECTOR_LANES; i++) {
        const double t = p.offset + squares[i];
        const double value = (size % 2 ? sqrt(t) : 1) * (size >= 4 ? t * t : size >= 2 ? t : 1);
        const uint64_t is_apart = -(uint64_t)(value > 0);
        const double inverse = vector_real(vector_bits(1 / value) & is_apart);
        entries[i] = p.amplitude * (power < 0 ? inverse : value) +
                     vector_polynomial(squares[i], 2, p.polynomial);
    }
}

HX_VECTORIZED static void map_power(const profile *shape, int vectors,
                                    const double *restrict squares, double *restrict entries)
{
    HX_UNROLLED
    for (int power = -4; power <= 5; power++) /* each is compiled for itself */
        if (power == shape->power && (power < 0 || power % 2))
            map_fixed_power(power, *shape, vectors, squares, entries);
}

/* q^(power / 2) log q, for a power of 0 or 2 */
HX_VECTORIZED static void map_logarithm(const profile *shape, int vectors,
                                        const double *restrict squares, double *restrict entries)
{
    const profile p = *shape;
    const double constant = p.power ? 0 : p.amplitude, linear = p.amplitude - constant;
    for (int i = 0; i < vectors * VECTOR_LANES; i++)
        entries[i] = (constant + linear * squares[i]) * vector_log(squares[i]) +
                     vector_polynomial(squares[i], 1, p.polynomial);
}

/* Measures distances in reaches, and takes away the Taylor polynomial in q about 1. */
static void embed(const struct spline *s, double reach, profile *p)
{
    const double a = p->amplitude *= pow(reach, s->power), half = s->power / 2.0;
    const double value = s->power == 2 ? 0 : a;
    const double slope = s->least_degree >= 1 ? a * half : 0;
    const double bend = s->least_degree >= 2 ? a * half * (half - 1) / 2 : 0;
    p->polynomial[0] = slope - value - bend;
    p->polynomial[1] = 2 * bend - slope;
    p->polynomial[2] = -bend;
    for (int axis = 0; axis < 3; axis++)
        p->stretch[axis] /= reach;
}

static profile slope_of(hx_spline spline, profile p)
{
    const double chain = 2 * p.stretch[0] * p.stretch[0];
    const bool is_logarithm = spline == HX_SPLINE_THIN_PLATE;
    p.polynomial[0] = chain * (p.polynomial[1] + (is_logarithm ? p.amplitude : 0));
    p.polynomial[1] = chain * 2 * p.polynomial[2];
    p.polynomial[2] = p.diagonal[0] = 0;
    p.amplitude *= chain * (spline == HX_SPLINE_GAUSSIAN ? -1 : p.power) / 2;
    p.power -= 2;
    return p;
}

radial_kernel radial_kernel_of(hx_spline spline, double epsilon, double diameter, bool is_definite)
{
    const struct spline *s = find(spline);
    profile p = {
        map_power, {epsilon, epsilon, epsilon}, s->sign, .power = s->power, .offset = s->offset};
    if (spline == HX_SPLINE_GAUSSIAN) {
        const double length = M_SQRT1_2 / epsilon;
        p = profile_of(
            &(hx_builtin){HX_GAUSSIAN, .lengths = {length, length, length}, .variance = 1});
    } else if (spline == HX_SPLINE_THIN_PLATE) {
        p.map = map_logarithm;
        p.amplitude /= 2;
    }
    if (is_definite && s->offset == 0)
        embed(s, diameter > 0 ? s->reach * epsilon * diameter : 1, &p);
    else if (is_definite)
        p.polynomial[0] = s->reach * hypot(1, epsilon * diameter);
    p.diagonal[0] = s->sign * s->offset + p.polynomial[0];
    return (radial_kernel){p, slope_of(spline, p)};
}

int radial_fill_slopes(const radial_kernel *k, int axis, const hx_points *rows,
                       const hx_points *columns, double *block)
{
    const double *const at[] = {rows->x, rows->y, rows->z};
    const double *const from[] = {columns->x, columns->y, columns->z};
    const int failure = profile_fill(&k->slope, rows, columns, block);
    for (int64_t j = 0; j < columns->count; j++)
        for (int64_t i = 0; i < rows->count; i++)
            block[j * rows->count + i] *= at[axis][i] - from[axis][j];
    return failure;
}
