#include "solver/shapes.h"

#include <math.h>

#include "base/hash.h"

static const double SHEET_GAP = 0.001;

double uniform(uint64_t *state)
{
    return (hx_noise((*state)++) + 1) / 2;
}

static uint64_t stream(uint64_t seed, int i)
{
    return hx_hash(hx_hash(seed) + (uint64_t)i);
}

void shape_ruler(uint64_t seed, int i, int n, double p[3])
{
    (void)seed;
    p[0] = (double)i / n;
}

void shape_cube(uint64_t seed, int i, int n, double p[3])
{
    (void)n;
    uint64_t state = stream(seed, i);
    for (int a = 0; a < 3; a++)
        p[a] = uniform(&state);
}

void shape_square(uint64_t seed, int i, int n, double p[3])
{
    shape_cube(seed, i, n, p);
    p[2] = 0;
}

void shape_sphere(uint64_t seed, int i, int n, double p[3])
{
    const double angle = i * M_PI * (3 - sqrt(5)) + (double)(seed % 7);
    p[2] = 1 - (2.0 * i + 1) / n;
    p[0] = sqrt(1 - p[2] * p[2]) * cos(angle);
    p[1] = sqrt(1 - p[2] * p[2]) * sin(angle);
}

void shape_line(uint64_t seed, int i, int n, double p[3])
{
    shape_cube(seed, i, n, p);
    p[1] = 0.5 * p[0];
    p[2] = 1 - 0.25 * p[0];
}

void shape_plane(uint64_t seed, int i, int n, double p[3])
{
    shape_cube(seed, i, n, p);
    p[2] = 0.5 * p[0] - 0.25 * p[1];
}

void shape_helix(uint64_t seed, int i, int n, double p[3])
{
    const double angle = 2 * M_PI * (double)(2 + seed % 7) * i / n;
    p[0] = cos(angle) / 2;
    p[1] = sin(angle) / 2;
    p[2] = (double)i / n;
}

void shape_shell(uint64_t seed, int i, int n, double p[3])
{
    shape_sphere(seed, i / 2, (n + 1) / 2, p);
    for (int a = 0; a < 3; a++)
        p[a] *= 1 + SHEET_GAP * (i % 2);
}

void shape_plates(uint64_t seed, int i, int n, double p[3])
{
    (void)seed;
    const int side = (int)ceil(sqrt(n / 2.0));
    const int row = i / 2 / side;
    p[0] = (double)(i / 2 % side) / side;
    p[1] = (double)row / side;
    p[2] = SHEET_GAP * (i % 2);
}

void shape_faces(uint64_t seed, int i, int n, double p[3])
{
    (void)seed;
    const int side = (int)ceil(sqrt(n / 6.0));
    const int row = i / 6 / side;
    p[i % 3] = i % 6 >= 3;
    p[(i + 1) % 3] = (i / 6 % side + 0.5) / side;
    p[(i + 2) % 3] = (row + 0.5) / side;
}

/* A walk down a tree of three branches, with shorter steps each time, that may stop anywhere. */
void shape_clusters(uint64_t seed, int i, int n, double p[3])
{
    uint64_t state = stream(seed, i);
    const int steps = (int)(6 * uniform(&state));
    for (int step = 0, branch = 0; step <= steps; step++) {
        branch = 3 * branch + 1 + (int)(3 * uniform(&state));
        double offset[3];
        shape_cube(seed + 1, step < steps ? -branch : i, n, offset);
        for (int a = 0; a < 3; a++)
            p[a] += offset[a] * pow(0.1, step);
    }
}

void shape_islands(uint64_t seed, int i, int n, double p[3])
{
    shape_cube(seed, i, n, p);
    p[0] += i % 3 == 0 ? 100 : 0;
    p[1] += i == n / 2 ? 1000 : 0;
}

void shape_outliers(uint64_t seed, int i, int n, double p[3])
{
    shape_square(seed, i, n, p);
    uint64_t state = stream(seed + 1, i);
    const double factor = i % 100 == 0 ? pow(1000, uniform(&state)) : 1;
    for (int a = 0; a < 2; a++)
        p[a] = (p[a] - 0.5) * factor;
}

void shape_duplicates(uint64_t seed, int i, int n, double p[3])
{
    shape_square(seed, i % 5 == 0 ? 0 : i % 10 == 2 ? i - 1 : i, n, p);
}

void shape_spot(uint64_t seed, int i, int n, double p[3])
{
    (void)i;
    shape_cube(seed, 0, n, p);
}

void shape_survey(uint64_t seed, int i, int n, double p[3])
{
    (void)seed;
    const int side = (int)ceil(sqrt(n));
    const int row = i / side;
    p[0] = 1e6 + i % side;
    p[1] = 1e6 + row;
}

double profile_exponential(double s)
{
    return exp(-s);
}

double profile_matern(double s)
{
    return (1 + sqrt(3) * s) * exp(-sqrt(3) * s);
}

double profile_gaussian(double s)
{
    return exp(-s * s / 2);
}

double profile_rational(double s)
{
    return 1 / sqrt(1 + s * s);
}

double profile_wendland(double s)
{
    const double rest = s < 1 ? (1 - s) * (1 - s) : 0;
    return rest * rest * (4 * s + 1);
}

double profile_inverse(double s)
{
    return s > 0 ? 1 / s : 0;
}

double profile_linear(double s)
{
    return s;
}

double profile_step(double s)
{
    return exp(-s) * (s < 1 ? 1 : 0.5);
}

double between(uint64_t *state, double low, double high)
{
    return low * pow(high / low, uniform(state));
}

void shape_blobs(uint64_t seed, int i, int n, double p[3])
{
    uint64_t own = hx_hash(seed + 7) + 8 * (uint64_t)i;
    uint64_t blob = hx_hash(hx_hash(seed) + (uint64_t)(40 * uniform(&own)));
    uint64_t all = hx_hash(seed + 3);
    const double radius = between(&all, 1e-3, 0.03) * sqrt(-2 * log(1 - uniform(&own)));
    const double angle = 2 * M_PI * uniform(&own);
    p[0] = uniform(&blob) + radius * cos(angle);
    p[1] = uniform(&blob) + radius * sin(angle);
    (void)n;
}
