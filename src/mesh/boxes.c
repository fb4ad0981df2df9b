#include "mesh/boxes.h"

#include <stdlib.h>

#include "base/memory.h"

enum { LEAF_SIZE = 4, MAX_DEPTH = 64 };

static void include(bounds *box, const double point[3])
{
    for (int axis = 0; axis < 3; axis++) {
        box->low[axis] = point[axis] < box->low[axis] ? point[axis] : box->low[axis];
        box->high[axis] = point[axis] > box->high[axis] ? point[axis] : box->high[axis];
    }
}

bounds bounds_of_points(vec3 a, vec3 b)
{
    bounds box = {{a.x, a.y, a.z}, {a.x, a.y, a.z}};
    include(&box, (const double[]){b.x, b.y, b.z});
    return box;
}

bounds bounds_of_triangle(const hx_triangle *triangle)
{
    bounds box = bounds_of_points(triangle_corner(triangle, 0), triangle_corner(triangle, 1));
    include(&box, triangle->corners[2]);
    return box;
}

double bounds_distance(const bounds *a, const bounds *b)
{
    double square = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double above = a->low[axis] - b->high[axis];
        const double below = b->low[axis] - a->high[axis];
        const double gap = above > below ? above : below;
        square += gap > 0 ? gap * gap : 0;
    }
    return sqrt(square);
}

static double middle(const hx_triangle *triangle, int axis)
{
    return triangle->corners[0][axis] + triangle->corners[1][axis] + triangle->corners[2][axis];
}

/* Hoare's selection: puts the lower half of a run before the upper. */
static void halve(const hx_triangle *triangles, int axis, int32_t *run, int32_t count)
{
    for (int32_t low = 0, high = count - 1; low < high;) {
        const double pivot = middle(&triangles[run[count / 2]], axis);
        int32_t i = low;
        int32_t j = high;
        while (i <= j) {
            while (middle(&triangles[run[i]], axis) < pivot)
                i++;
            while (middle(&triangles[run[j]], axis) > pivot)
                j--;
            if (i > j)
                break;
            const int32_t moved = run[i];
            run[i++] = run[j];
            run[j--] = moved;
        }
        low = j < count / 2 ? i : low;
        high = i > count / 2 ? j : high;
    }
}

/* Returns the axis along which the centroids spread most. */
static int measure(const hx_triangle *triangles, const int32_t *piece, const int32_t *run,
                   box_node *node)
{
    const vec3 first = triangle_centroid(&triangles[run[0]]);
    bounds centers = bounds_of_points(first, first);
    node->box = centers;
    node->piece = piece ? piece[run[0]] : -1;
    for (int32_t i = 0; i < node->count; i++) {
        const vec3 center = triangle_centroid(&triangles[run[i]]);
        include(&centers, (const double[]){center.x, center.y, center.z});
        for (int c = 0; c < 3; c++)
            include(&node->box, triangles[run[i]].corners[c]);
        node->piece = piece && piece[run[i]] == node->piece ? node->piece : -1;
    }
    const vec3 spread = vec3_sub(vec3_load(centers.high), vec3_load(centers.low));
    return spread.z > fmax(spread.x, spread.y) ? 2 : spread.y > spread.x;
}

hx_status box_tree_build(int64_t count, const hx_triangle *triangles, const int32_t *piece,
                         box_tree *tree)
{
    *tree = (box_tree){0};
    int64_t leaves = 1;
    while (leaves * LEAF_SIZE < count)
        leaves *= 2;
    HX_TRY(HX_NEW(tree->nodes, 2 * leaves - 1));
    HX_TRY(HX_NEW(tree->order, count));
    for (int32_t i = 0; i < count; i++)
        tree->order[i] = i;
    tree->nodes[0].count = (int32_t)count;
    for (int64_t n = 0; n < 2 * leaves - 1; n++) {
        box_node *node = &tree->nodes[n];
        if (!node->count)
            continue;
        const int axis = measure(triangles, piece, tree->order + node->first, node);
        if (node->count <= LEAF_SIZE)
            continue;
        halve(triangles, axis, tree->order + node->first, node->count);
        const int32_t half = node->count / 2;
        tree->nodes[2 * n + 1] = (box_node){.first = node->first, .count = half};
        tree->nodes[2 * n + 2] =
            (box_node){.first = node->first + half, .count = node->count - half};
    }
    return HX_OK;
}

void box_tree_free(box_tree *tree)
{
    free(tree->nodes);
    free(tree->order);
    *tree = (box_tree){0};
}

static double distance_along_ray(const box_search *search, const bounds *box)
{
    const double ray[] = {search->ray.x, search->ray.y, search->ray.z};
    double entry = 0;
    double exit = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        const double low = box->low[axis] - search->margin - search->around.low[axis];
        const double high = box->high[axis] + search->margin - search->around.low[axis];
        if (ray[axis] == 0 && (low > 0 || high < 0))
            return INFINITY;
        if (ray[axis] == 0)
            continue;
        const double near = (ray[axis] > 0 ? low : high) / ray[axis];
        const double far = (ray[axis] > 0 ? high : low) / ray[axis];
        entry = near > entry ? near : entry;
        exit = far < exit ? far : exit;
    }
    return entry <= exit ? entry : INFINITY;
}

typedef struct {
    int64_t node;
    double distance;
} stop;

static stop stop_at(const box_tree *tree, const box_search *search, int64_t n)
{
    const box_node *node = &tree->nodes[n];
    if (search->avoid && node->piece == *search->avoid)
        return (stop){n, INFINITY};
    return (stop){n, vec3_dot(search->ray, search->ray) > 0
                         ? distance_along_ray(search, &node->box)
                         : bounds_distance(&search->around, &node->box)};
}

void box_tree_search(const box_tree *tree, box_search *search)
{
    stop stack[MAX_DEPTH];
    stack[0] = stop_at(tree, search, 0);
    for (int depth = 1; depth > 0;) {
        const stop at = stack[--depth];
        if (isinf(at.distance) || at.distance > search->limit)
            continue;
        const box_node *node = &tree->nodes[at.node];
        if (node->count <= LEAF_SIZE) {
            for (int32_t i = 0; i < node->count; i++)
                search->visit(search, tree->order[node->first + i]);
            continue;
        }
        const stop left = stop_at(tree, search, 2 * at.node + 1);
        const stop right = stop_at(tree, search, 2 * at.node + 2);
        stack[depth++] = left.distance <= right.distance ? right : left;
        stack[depth++] = left.distance <= right.distance ? left : right;
    }
}
