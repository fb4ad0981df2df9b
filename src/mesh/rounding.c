#include "mesh/rounding.h"

#include <float.h>

#include "mesh/boxes.h"

/* Of the largest coordinate: what an exporter's arithmetic in double precision may leave. */
static const double ARITHMETIC = 1e-12;
/* Of the last digit's unit: a little over its rounding. */
static const double LAST_DIGIT = 0.6;
/* No triangle is blurred by more than this part of its size. */
static const double PART_OF_FACE = 1e-3;
/* Numbers of fewer digits than these were typed, and are exact. So are those of a file in which
 * fewer than WITNESSES different values take the last digit. */
enum { FEWEST_DIGITS = 5, MOST_DIGITS = 12, WITNESSES = 8, SHORT_BITS = 18 };

/* The finest decimal place that some value takes, and the values that do. */
typedef struct {
    int place, count;
    double values[WITNESSES];
} finest;

static double decade(double value)
{
    return pow(10, floor(log10(value)));
}

/* The digits that a value takes, if the first is worth `unit`. Past MOST_DIGITS, one more. */
static int digits_of(double value, double unit)
{
    double scaled = value / unit;
    int digits = 1;
    for (; digits <= MOST_DIGITS && fabs(scaled - rint(scaled)) > 16 * DBL_EPSILON * scaled;
         digits++)
        scaled *= 10;
    return digits;
}

static void witness(finest *f, int place, double value)
{
    if (place > f->place)
        *f = (finest){.place = place};
    for (int i = 0; i < f->count; i++)
        if (f->values[i] == value)
            return;
    if (place == f->place && f->count < WITNESSES)
        f->values[f->count++] = value;
}

/* Over the worth of the first digit. */
static double error_of(const finest *f)
{
    const bool rounded =
        f->count == WITNESSES && f->place >= FEWEST_DIGITS && f->place <= MOST_DIGITS;
    return rounded ? LAST_DIGIT * pow(10, 1 - f->place) : 0;
}

static double coordinate(const vec3 *points, int64_t i)
{
    const vec3 p = points[i / 3];
    return fabs((const double[]){p.x, p.y, p.z}[i % 3]);
}

rounding rounding_of(int64_t count, const vec3 *points)
{
    rounding r = {0};
    for (int64_t i = 0; i < 3 * count; i++)
        r.size = fmax(r.size, coordinate(points, i));
    finest significant = {0};
    finest fixed = {0};
    bool all_single = true;
    bool some_long = false;
    const double unit = r.size > 0 ? decade(r.size) : 1;
    for (int64_t i = 0; i < 3 * count; i++) {
        const double value = coordinate(points, i);
        if (value <= ARITHMETIC * r.size)
            continue;
        const int digits = digits_of(value, decade(value));
        witness(&significant, digits, value);
        witness(&fixed, digits_of(value, unit), value);
        /* Nine digits are how single precision is written out. */
        const double miss = fabs(value - (float)value);
        all_single =
            all_single && miss <= (digits <= 9 ? 1e-8 * LAST_DIGIT : 1e-15) * decade(value);
        const double bits = ldexp(frexp(value, &(int){0}), SHORT_BITS);
        some_long = some_long || bits != rint(bits);
    }
    r.absolute = fmax(ARITHMETIC * r.size, error_of(&fixed) * unit);
    r.single = all_single && some_long ? 1.5 * FLT_EPSILON : 0;
    r.decimal = error_of(&significant);
    return r;
}

vec3 rounding_blur(const rounding *r, const hx_triangle *triangle)
{
    const bounds box = bounds_of_triangle(triangle);
    const double most = PART_OF_FACE * vec3_norm(vec3_sub(vec3_load(box.high), vec3_load(box.low)));
    double blur[3];
    for (int axis = 0; axis < 3; axis++) {
        const double value = fmax(-box.low[axis], box.high[axis]);
        const double decimal = r->decimal > 0 && value > 0 ? r->decimal * decade(value) : 0;
        blur[axis] = fmin(most, fmax(r->absolute, fmax(r->single * value, decimal)));
    }
    return vec3_load(blur);
}
