/* Dorfler's rule: the fewest triangles that hold a given part of the error. */
#include "bem/marking.h"

#include <stdlib.h>

#include "base/memory.h"
#include "kernel/facet.h"

/* A cut removes about this part of a triangle's error at a sharp edge, and more elsewhere. */
static const double YIELD = 0.5;
/* Of the accuracy: where a step aims, so that it is the last. */
static const double AIM = 0.8;
static const double LARGEST_BULK = 0.9;
/* A cut is in one direction alone if that gains this many times as much as the other. */
static const double ONE_WAY = 1.5;

/* A triangle, or a pair. */
typedef struct {
    double share;
    int32_t first;
    int8_t way;
} cell;

/* What has no direction is taken to lie along the longer edges. */
static void find_gains(const hx_triangle *triangle, const error_share *share, double gains[3])
{
    const facet f = facet_of(triangle);
    const double longest = fmax(f.length[0], fmax(f.length[1], f.length[2]));
    for (int e = 0; e < 3; e++)
        gains[e] = share->along[e] + share->unseen * pow(f.length[e] / longest, 2);
}

static cell cell_at(const mesh *surface, const error_share *shares, int32_t i)
{
    double gains[3];
    find_gains(&surface->triangles[i], &shares[i], gains);
    if (mesh_is_pair(surface, i)) {
        double second[3];
        find_gains(&surface->triangles[i + 1], &shares[i + 1], second);
        const double ab = gains[0] + second[1];
        const double bc = gains[1] + second[2];
        const int way = ab > ONE_WAY * bc   ? MESH_PAIR_HALVE_AB
                        : bc > ONE_WAY * ab ? MESH_PAIR_HALVE_BC
                                            : MESH_PAIR_QUARTER;
        return (cell){shares[i].share + shares[i + 1].share, i, (int8_t)way};
    }
    int calm = 0;
    for (int e = 1; e < 3; e++)
        calm = gains[e] < gains[calm] ? e : calm;
    const bool one_way = fmin(gains[(calm + 1) % 3], gains[(calm + 2) % 3]) > ONE_WAY * gains[calm];
    return (cell){shares[i].share, i,
                  (int8_t)(one_way ? MESH_CUT_CORNER + (calm + 2) % 3 : MESH_QUARTER)};
}

static int compare_cells(const void *a, const void *b)
{
    const cell *p = a;
    const cell *q = b;
    if (p->share != q->share)
        return p->share > q->share ? -1 : 1;
    return (p->first > q->first) - (p->first < q->first);
}

static void mark(const mesh *surface, const error_share *shares, double bulk, int64_t room,
                 cell *cells, int8_t *ways)
{
    int64_t count = 0;
    double wanted = 0;
    for (int32_t i = 0; i < surface->count; count++) {
        cells[count] = cell_at(surface, shares, i);
        wanted += bulk * cells[count].share;
        i += 1 + (cells[count].way >= MESH_PAIR_HALVE_AB);
    }
    qsort(cells, (size_t)count, sizeof *cells, compare_cells);
    for (const cell *c = cells; c < cells + count && wanted > 0; c++) {
        wanted -= c->share;
        room -= mesh_cut_adds(c->way);
        ways[c->first] = (int8_t)(room >= 0 ? c->way : MESH_KEEP);
    }
}

hx_status estimate_refine(const mesh_estimate *estimate, double accuracy, int64_t limit,
                          mesh *surface)
{
    cell *cells = hx_alloc(surface->count, sizeof *cells);
    int8_t *ways = hx_alloc(surface->count, sizeof *ways);
    hx_status status = cells && ways ? HX_OK : HX_ERROR_MEMORY;
    if (status == HX_OK) {
        const double bulk = fmin(LARGEST_BULK, (1 - AIM * accuracy / estimate->error) / YIELD);
        mark(surface, estimate->shares, bulk, limit - surface->count, cells, ways);
        status = mesh_cut(surface, ways);
    }
    free(cells);
    free(ways);
    return status;
}
