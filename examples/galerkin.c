/* The capacitance of a unit sphere by piecewise-linear Galerkin boundary elements, as an existing
 * code would hand it over: every rank has the mesh, an entry is looked up by two vertex numbers,
 * and the assembly keeps a cache that is not safe for threads.
 *
 *     cc galerkin.c $(pkg-config --cflags --libs hierax) -lm && mpiexec -n 2 ./a.out
 *
 * Hierax needs each vertex's place, and the radius of its hat function's support. */
#include <math.h>
#include <stdio.h>

#include <hierax.h>

enum { BANDS = 16, SECTORS = 2 * BANDS, VERTICES = (BANDS - 1) * SECTORS + 2 };
enum { TRIANGLES = 2 * VERTICES - 4, CACHED_PAIRS = 1 << 16 };
static const double PI = 3.14159265358979323846;

typedef struct {
    double x, y, z;
} vector;

typedef struct {
    int key;                /* 0 while empty */
    double integrals[3][3]; /* between two triangles' corner functions */
} pair;

typedef struct {
    vector vertices[VERTICES];
    int triangles[TRIANGLES][3], triangle_count;
    int around[VERTICES][SECTORS], valence[VERTICES]; /* 3 * triangle + corner */
    pair cache[CACHED_PAIRS];
} mesh;

static vector plus(vector a, double scale, vector b)
{
    return (vector){a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z};
}

static vector cross(vector a, vector b)
{
    return (vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static double dot(vector a, vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static double norm(vector a)
{
    return sqrt(dot(a, a));
}

static vector unit(vector a)
{
    return plus((vector){0}, 1 / norm(a), a);
}

static vector corner(const mesh *m, int triangle, int k)
{
    return m->vertices[m->triangles[triangle][k % 3]];
}

static vector edge(const mesh *m, int triangle, int k)
{
    return plus(corner(m, triangle, k + 1), -1, corner(m, triangle, k));
}

static double area(const mesh *m, int triangle)
{
    return norm(cross(edge(m, triangle, 0), edge(m, triangle, 1))) / 2;
}

static int vertex_at(int circle, int sector)
{
    if (circle == 0 || circle == BANDS)
        return circle ? VERTICES - 1 : 0;
    return 1 + (circle - 1) * SECTORS + sector % SECTORS;
}

static void add_triangle(mesh *m, const int *vertices)
{
    for (int k = 0; k < 3; k++) {
        m->triangles[m->triangle_count][k] = vertices[k];
        m->around[vertices[k]][m->valence[vertices[k]]++] = 3 * m->triangle_count + k;
    }
    m->triangle_count++;
}

static void make_sphere(mesh *m)
{
    for (int i = 0; i <= BANDS; i++) {
        for (int j = 0; j < SECTORS; j++) {
            const double polar = PI * i / BANDS, azimuth = 2 * PI * j / SECTORS;
            const int v = vertex_at(i, j), east = vertex_at(i, j + 1);
            m->vertices[v] =
                (vector){sin(polar) * cos(azimuth), sin(polar) * sin(azimuth), cos(polar)};
            if (v != east) {
                add_triangle(m, (int[]){v, east, vertex_at(i - 1, j + 1)});
                add_triangle(m, (int[]){v, vertex_at(i + 1, j), east});
            }
        }
    }
}

/* The integrals over a triangle of its corner functions divided by |x - y|, in closed form. With p
 * the foot of x, a function is its value at p plus its gradient times y - p. */
static void potentials(const mesh *m, int triangle, vector x, double result[3])
{
    const vector normal = unit(cross(edge(m, triangle, 0), edge(m, triangle, 1)));
    const double height = fabs(dot(normal, plus(x, -1, corner(m, triangle, 0))));
    double constant = 0, inside[3];
    vector moment = {0}, outward[3];
    for (int k = 0; k < 3; k++) {
        const vector a = plus(corner(m, triangle, k), -1, x), along = unit(edge(m, triangle, k));
        const vector b = plus(corner(m, triangle, k + 1), -1, x);
        outward[k] = cross(along, normal);
        const double t = inside[k] = dot(a, outward[k]), square = t * t + height * height;
        const double sa = dot(a, along), sb = dot(b, along), ra = norm(a), rb = norm(b);
        const double line = sa + sb > 0 ? log((rb + sb) / (ra + sa)) : log((ra - sa) / (rb - sb));
        constant += t * line - height * (atan2(t * sb, square + height * rb) -
                                         atan2(t * sa, square + height * ra));
        moment = plus(moment, (square * line + sb * rb - sa * ra) / 2, outward[k]);
    }
    for (int k = 0; k < 3; k++) {
        const double slope = norm(edge(m, triangle, k)) / (2 * area(m, triangle));
        result[(k + 2) % 3] = slope * (inside[k] * constant - dot(outward[k], moment));
    }
}

/* The outer integral, over triangle a, by the three-point rule. */
static const pair *integrate(mesh *m, int a, int b)
{
    const int key = 1 + a * TRIANGLES + b;
    pair *p = &m->cache[key % CACHED_PAIRS];
    if (p->key == key)
        return p;
    *p = (pair){.key = key};
    const double weight = area(m, a) / 3 / (4 * PI);
    for (int q = 0; q < 3; q++) {
        const vector x =
            plus(plus(corner(m, a, q), 1.0 / 6, edge(m, a, q)), -1.0 / 6, edge(m, a, q + 2));
        double inner[3];
        potentials(m, b, x, inner);
        for (int k = 0; k < 9; k++)
            p->integrals[k / 3][k % 3] += weight * (k / 3 == q ? 4 : 1) / 6 * inner[k % 3];
    }
    return p;
}

static double entry(mesh *m, int64_t u, int64_t v)
{
    double sum = 0;
    for (const int *a = m->around[u]; a < m->around[u] + m->valence[u]; a++) {
        for (const int *b = m->around[v]; b < m->around[v] + m->valence[v]; b++)
            sum += integrate(m, *a / 3, *b / 3)->integrals[*a % 3][*b % 3];
    }
    return sum;
}

/* The ranks' vertices, laid end to end, are in the mesh's order: an index is a vertex number. */
static int assemble(void *data, const hx_points *rows, const hx_points *columns, void *block)
{
    double *entries = block;
    for (int64_t j = 0; j < columns->count; j++) {
        for (int64_t i = 0; i < rows->count; i++)
            *entries++ = entry(data, rows->index[i], columns->index[j]);
    }
    return 0;
}

/* Solves for the charge density at unit potential, and integrates it. */
static hx_status find_charge(hx_context *context, mesh *m, double *charge)
{
    const int rank = hx_context_rank(context), ranks = hx_context_size(context);
    const int first = VERTICES * rank / ranks, count = VERTICES * (rank + 1) / ranks - first;
    static double radii[VERTICES], load[VERTICES], density[VERTICES];
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < m->valence[first + i]; k++) {
            const int place = m->around[first + i][k];
            radii[i] = fmax(radii[i], norm(edge(m, place / 3, place % 3)));
            load[i] += area(m, place / 3) / 3;
        }
    }
    const hx_cloud cloud = {
        .count = count, .dimension = 3, .coordinates = &m->vertices[first].x, .radii = radii};
    /* Not `thread_safe`. And HX_GENERAL, since the quadrature treats the two sides differently. */
    const hx_kernel kernel = {
        .entries = assemble, .data = m, .symmetry = HX_GENERAL, .smooth = true};
    const hx_options options = {.tolerance = 1e-4};
    hx_solver *solver = NULL;
    hx_status status = hx_solver_create(context, &cloud, &kernel, &options, &solver);
    status = status ? status : hx_solve(solver, HX_PLAIN, 1, load, density);
    hx_solver_destroy(&solver);
    for (int i = 0; i < count; i++)
        *charge += load[i] * density[i];
    return status ? status : hx_allreduce(context, HX_DOUBLE, HX_SUM, 1, charge);
}

int main(void)
{
    static mesh sphere;
    make_sphere(&sphere);
    double charge = 0;
    hx_context *context = NULL;
    hx_status status = hx_context_create_world(&context);
    status = status ? status : find_charge(context, &sphere, &charge);
    if (status)
        fprintf(stderr, "%s\n", hx_error_message());
    else if (hx_context_rank(context) == 0)
        printf("capacitance = %.4f (1 for the true sphere)\n", charge / (4 * PI));
    hx_context_destroy(&context);
    return status != HX_OK;
}
