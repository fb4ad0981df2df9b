#include "bem/shapes.h"

#include <stdio.h>
#include <stdlib.h>

enum { SERIES_TERMS = 30 };

void shape_triangle(mesh *m, vec3 a, vec3 b, vec3 c)
{
    if (!(m->count & (m->count - 1))) {
        hx_triangle *larger = realloc(m->triangles, (size_t)(2 * m->count + 1) * sizeof *larger);
        if (!larger)
            abort();
        m->triangles = larger;
    }
    m->triangles[m->count++] =
        (hx_triangle){.corners = {{a.x, a.y, a.z}, {b.x, b.y, b.z}, {c.x, c.y, c.z}}};
}

static double graded(int i, int n, double grading)
{
    return 2 * i <= n ? pow(2.0 * i / n, grading) / 2 : 1 - pow(2.0 * (n - i) / n, grading) / 2;
}

void shape_plate(mesh *m, vec3 origin, vec3 u, vec3 v, int n, double grading)
{
    for (int cell = 0; cell < n * n; cell++) {
        vec3 p[4];
        for (int c = 0; c < 4; c++)
            p[c] = vec3_step(vec3_step(origin, graded(cell % n + c % 2, n, grading), u),
                             graded(cell / n + c / 2, n, grading), v);
        shape_triangle(m, p[0], p[1], p[3]);
        shape_triangle(m, p[0], p[3], p[2]);
    }
}

void shape_facing_plate(mesh *m, double gap)
{
    shape_plate(m, (vec3){1, 0, gap}, (vec3){0, 1, 0}, (vec3){-1, 0, 0}, 11, 1.3);
}

void shape_cube(mesh *m, int n, double grading)
{
    const vec3 axes[] = {{2, 0, 0}, {0, 2, 0}, {0, 0, 2}};
    const vec3 low = {-1, -1, -1};
    for (int a = 0; a < 3; a++) {
        shape_plate(m, low, axes[(a + 2) % 3], axes[(a + 1) % 3], n, grading);
        shape_plate(m, vec3_add(low, axes[a]), axes[(a + 1) % 3], axes[(a + 2) % 3], n, grading);
    }
}

void shape_box(mesh *m, vec3 low, vec3 size, int n)
{
    const vec3 axes[] = {{size.x, 0, 0}, {0, size.y, 0}, {0, 0, size.z}};
    for (int face = 0; face < 6; face++)
        shape_plate(m, vec3_step(low, face % 2, axes[face % 3]), axes[(face + 1) % 3],
                    axes[(face + 2) % 3], n, 1);
}

static vec3 onto_sphere(vec3 p)
{
    const vec3 even = {tan(M_PI_4 * p.x), tan(M_PI_4 * p.y), tan(M_PI_4 * p.z)};
    return vec3_scale(1 / vec3_norm(even), even);
}

void shape_sphere(mesh *m, vec3 center, double radius, int n)
{
    const int64_t first = m->count;
    shape_cube(m, n, 1);
    double volume = 0;
    for (hx_triangle *t = m->triangles + first; t < m->triangles + m->count; t++) {
        for (int c = 0; c < 3; c++)
            vec3_store(onto_sphere(triangle_corner(t, c)), t->corners[c]);
        volume += vec3_dot(triangle_span(t), triangle_corner(t, 0)) / 6;
    }
    for (hx_triangle *t = m->triangles + first; t < m->triangles + m->count; t++)
        for (int c = 0; c < 3; c++)
            vec3_store(
                vec3_step(center, radius * cbrt(4 * M_PI / 3 / volume), triangle_corner(t, c)),
                t->corners[c]);
}

/* With three vertices of its own for each triangle. Closes the file, and frees the mesh. */
static void write_obj(FILE *file, const char *group, int digits, mesh *m)
{
    if (!file)
        abort();
    (void)fprintf(file, "o %s\n", group);
    for (int64_t i = 0; i < 9 * m->count; i++) {
        (void)fputs(i % 3 ? "" : "v", file);
        (void)fprintf(file, digits > 0 ? " %.*g" : " %.*f", abs(digits),
                      m->triangles[i / 9].corners[i / 3 % 3][i % 3]);
        (void)fputs(i % 9 == 8 ? "\nf -3 -2 -1\n" : i % 3 == 2 ? "\n" : "", file);
    }
    if (fclose(file))
        abort();
    mesh_free(m);
}

void shape_save(const char *path, const char *group, mesh *m)
{
    write_obj(fopen(path, "a"), group, 17, m);
}

void shape_save_sphere(const char *path, const char *group, vec3 center, double radius, int n)
{
    mesh m = {0};
    shape_sphere(&m, center, radius, n);
    shape_save(path, group, &m);
}

hx_status shape_reread(mesh *m, int digits, mesh_division division)
{
    char *text = NULL;
    size_t size = 0;
    write_obj(open_memstream(&text, &size), "", digits, m);
    const hx_status status =
        mesh_parse("a.obj", text, size, (mesh_recipe){.division = division}, m);
    free(text);
    return status;
}

static double complex hankel(int n, double complex z)
{
    double complex lower = cexp(I * z) / z;
    double complex h = -I * lower;
    for (int i = 0; i < n; i++) {
        const double complex next = (2 * i + 1) / z * h - lower;
        lower = h;
        h = next;
    }
    return h;
}

/* By its power series, since the recurrence is unstable upward. */
static double complex bessel(int n, double complex z)
{
    double complex term = 1;
    for (int i = 1; i <= n; i++)
        term *= z / (2 * i + 1);
    double complex sum = term;
    for (int s = 1; s < 2 * SERIES_TERMS; s++) {
        term *= -z * z / (2.0 * s * (2 * n + 2 * s + 1));
        sum += term;
    }
    return sum;
}

static double complex slope_of(double complex (*f)(int, double complex), int n, double complex z)
{
    return n / z * f(n, z) - f(n + 1, z);
}

/* For the boundary condition hardness dp/dn + i k softness p = 0. */
static double complex sum_series(double complex k, double hardness, double complex softness,
                                 double cosine, double r)
{
    double complex sum = 0;
    double legendre[2] = {0, 1};
    for (int n = 0; n < SERIES_TERMS; n++) {
        const double complex radial = isinf(r) ? -I / k : cpow(I, n) * hankel(n, k * r);
        const double complex ratio =
            (hardness * slope_of(bessel, n, k) + I * softness * bessel(n, k)) /
            (hardness * slope_of(hankel, n, k) + I * softness * hankel(n, k));
        sum -= (2 * n + 1) * ratio * radial * legendre[1];
        const double next = ((2 * n + 1) * cosine * legendre[1] - n * legendre[0]) / (n + 1);
        legendre[0] = legendre[1];
        legendre[1] = next;
    }
    return sum;
}

double complex sphere_series(double complex k, double cosine, double r)
{
    return sum_series(k, 0, 1, cosine, r);
}

double complex hard_sphere_series(double k, double complex admittance, double cosine, double r)
{
    return sum_series(k, 1, admittance, cosine, r);
}
