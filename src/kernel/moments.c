#include "kernel/fused.h"

#include "base/memory.h"
#include "base/vectorize.h"
#include "kernel/moments.h"

VECTOR_INLINE void put_vector(double field[3][MOMENTS_BATCH], int i, vec3 v)
{
    field[0][i] = v.x;
    field[1][i] = v.y;
    field[2][i] = v.z;
}

/* For corners a, b and c about the centroid, M = (a a' + b b' + c c') / 12 and
 * E[|y|^2 y] = (|a|^2 a + |b|^2 b + |c|^2 c) / 30. */
HX_VECTORIZED static void derive_moments(moments *batch)
{
    const moments *known = batch;
    const int lanes = batch->lanes;
    for (int i = 0; i < lanes; i++) {
        const vec3 a = moments_vector(known->first, i);
        const vec3 b = moments_vector(known->second, i);
        const vec3 c = vec3_scale(-1, vec3_add(a, b));
        const vec3 x = {a.x, b.x, c.x};
        const vec3 y = {a.y, b.y, c.y};
        const vec3 z = {a.z, b.z, c.z};
        const vec3 squares = {vec3_dot(a, a), vec3_dot(b, b), vec3_dot(c, c)};
        batch->covariance[0][i] = vec3_dot(x, x) * (1.0 / 12);
        batch->covariance[1][i] = vec3_dot(y, y) * (1.0 / 12);
        batch->covariance[2][i] = vec3_dot(z, z) * (1.0 / 12);
        batch->covariance[3][i] = vec3_dot(x, y) * (1.0 / 12);
        batch->covariance[4][i] = vec3_dot(x, z) * (1.0 / 12);
        batch->covariance[5][i] = vec3_dot(y, z) * (1.0 / 12);
        const vec3 skew = {vec3_dot(squares, x), vec3_dot(squares, y), vec3_dot(squares, z)};
        put_vector(batch->skew, i, vec3_scale(1.0 / 30, skew));
        const double spread = (squares.x + squares.y + squares.z) * (1.0 / 12);
        batch->spread[i] = spread;
        batch->kurtosis[i] = 0.8 * spread * spread + 1.6 * moments_overlap(batch, i, batch, i);
        const double larger = squares.x > squares.y ? squares.x : squares.y;
        batch->reach[i] = MOMENTS_REACH * sqrt(larger > squares.z ? larger : squares.z);
    }
}

void moments_compute(int64_t count, const hx_triangle *triangles, moments *batch)
{
    batch->count = (int)hx_min(count, MOMENTS_BATCH);
    batch->lanes = moments_lanes(batch->count);
    batch->triangles = triangles;
    for (int i = 0; i < batch->lanes; i++) {
        const hx_triangle *triangle = &triangles[hx_min(i, count - 1)];
        const vec3 center = triangle_centroid(triangle);
        put_vector(batch->center, i, center);
        put_vector(batch->first, i, vec3_sub(triangle_corner(triangle, 0), center));
        put_vector(batch->second, i, vec3_sub(triangle_corner(triangle, 1), center));
    }
    derive_moments(batch);
}

hx_cloud moments_cloud(int64_t count, const void *payloads, size_t size, double *storage)
{
    double *radii = storage + 3 * count;
    for (int64_t i = 0; i < count; i++) {
        const hx_triangle *shape = (const hx_triangle *)((const char *)payloads + i * size);
        vec3_store(triangle_centroid(shape), &storage[3 * i]);
        radii[i] = MOMENTS_REACH * triangle_radius(shape);
    }
    return (hx_cloud){.count = count,
                      .dimension = 3,
                      .coordinates = storage,
                      .radii = radii,
                      .payloads = payloads,
                      .payload_size = size};
}

hx_cloud hx_triangle_cloud(int64_t count, const hx_triangle *triangles, double *storage)
{
    return moments_cloud(count, triangles, sizeof *triangles, storage);
}
