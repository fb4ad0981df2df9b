/* A binary space partition of one triangle. Its cells are convex, so a cut runs right across the
 * cell that holds its segment, and no further. */
#include "mesh/cut.h"

#include <stdlib.h>

#include "base/memory.h"

enum { CELL_CORNERS = 6, FIRST_CAPACITY = 64 };

convex convex_of(const hx_triangle *triangle)
{
    convex shape;
    shape.count = 3;
    for (int c = 0; c < 3; c++)
        shape.corner[c] = triangle_corner(triangle, c);
    return shape;
}

/* Keeps the corners whose heights are not positive, and adds those where an edge passes zero. */
static void keep_below(convex *shape, const double *heights)
{
    vec3 kept[2 * CONVEX_CORNERS];
    int count = 0;
    for (int c = 0; c < shape->count; c++) {
        const int next = c + 1 < shape->count ? c + 1 : 0;
        if (heights[c] <= 0)
            kept[count++] = shape->corner[c];
        if (heights[c] * heights[next] < 0)
            kept[count++] = vec3_step(shape->corner[c], heights[c] / (heights[c] - heights[next]),
                                      vec3_sub(shape->corner[next], shape->corner[c]));
    }
    shape->count = (int)hx_min(count, CONVEX_CORNERS);
    for (int c = 0; c < shape->count; c++)
        shape->corner[c] = kept[c];
}

void convex_clip(convex *shape, vec3 normal, vec3 point, double offset)
{
    double heights[CONVEX_CORNERS];
    for (int c = 0; c < shape->count; c++)
        heights[c] = vec3_dot(normal, vec3_sub(shape->corner[c], point)) - offset;
    keep_below(shape, heights);
}

hx_status fragments_add(fragments *list, const hx_triangle *triangle, int32_t parent)
{
    if (list->count == MESH_MAX_TRIANGLES)
        return hx_fail(HX_ERROR_ARGUMENT, "cutting makes more triangles than the limit of %d",
                       MESH_MAX_TRIANGLES);
    if (list->count == list->capacity) {
        const int64_t larger = list->count + list->count / 2 + FIRST_CAPACITY;
        hx_triangle *triangles = hx_realloc(list->triangles, larger, sizeof *triangles);
        list->triangles = triangles ? triangles : list->triangles;
        int32_t *parents = hx_realloc(list->parent, larger, sizeof *parents);
        list->parent = parents ? parents : list->parent;
        if (!triangles || !parents)
            return HX_ERROR_MEMORY;
        list->capacity = larger;
    }
    list->triangles[list->count] = *triangle;
    list->parent[list->count++] = parent;
    return HX_OK;
}

static hx_triangle ear_at(const convex *shape, int c)
{
    return triangle_of(shape->corner[(c + shape->count - 1) % shape->count], shape->corner[c],
                       shape->corner[(c + 1) % shape->count]);
}

/* Takes off the ear with the shortest base, again and again. The next corner is then put second, so
 * that the last two triangles are a pair as mesh_is_pair has it. */
hx_status fragments_add_convex(fragments *list, convex shape, int32_t parent)
{
    while (shape.count >= 3) {
        int best = 1;
        double least = INFINITY;
        for (int c = 0; shape.count > 3 && c < shape.count; c++) {
            const hx_triangle ear = ear_at(&shape, c);
            const double base =
                vec3_norm(vec3_sub(triangle_corner(&ear, 0), triangle_corner(&ear, 2)));
            best = base < least ? c : best;
            least = fmin(least, base);
        }
        const hx_triangle ear = ear_at(&shape, best);
        if (hx_triangle_area(&ear) > 0)
            HX_TRY(fragments_add(list, &ear, parent));
        convex rest = {.count = shape.count - 1, .corner = {triangle_corner(&ear, 0)}};
        for (int c = 1; c < rest.count; c++)
            rest.corner[c] = shape.corner[(best + c) % shape.count];
        shape = rest;
    }
    return HX_OK;
}

void fragments_free(fragments *list)
{
    free(list->triangles);
    free(list->parent);
    *list = (fragments){0};
}

hx_status fragments_replace(hx_status status, fragments *list, mesh *surface)
{
    int32_t *piece = NULL;
    mesh_tag *tags = NULL;
    status = status == HX_OK ? HX_NEW(piece, list->count) : status;
    status = status == HX_OK ? HX_NEW(tags, list->count) : status;
    if (status == HX_OK) {
        surface->count = 0;
        for (int64_t i = 0; i < list->count; i++) {
            if (hx_triangle_is_flat(&list->triangles[i]))
                continue;
            piece[surface->count] = surface->piece[list->parent[i]];
            tags[surface->count] = surface->tags[list->parent[i]];
            list->parent[surface->count] = surface->source[list->parent[i]];
            list->triangles[surface->count++] = list->triangles[i];
        }
        const fragments old = {.triangles = surface->triangles, .parent = surface->source};
        free(surface->piece);
        free(surface->tags);
        surface->tags = tags;
        surface->triangles = list->triangles;
        surface->source = list->parent;
        surface->piece = piece;
        *list = old;
    } else {
        free(piece);
    }
    fragments_free(list);
    return status;
}

hx_status cut_list_add(cut_list *cuts, cut_segment segment)
{
    if (cuts->count == cuts->capacity) {
        const int64_t larger = 2 * cuts->count + FIRST_CAPACITY;
        cut_segment *items = hx_realloc(cuts->items, larger, sizeof *items);
        if (!items)
            return HX_ERROR_MEMORY;
        cuts->items = items;
        cuts->capacity = larger;
    }
    cuts->items[cuts->count++] = segment;
    return HX_OK;
}

/* The segments that may run through a cell are a run of the list. A cell's own are added after
 * them, so the list is a stack as well. */
typedef struct {
    convex shape;
    int64_t first, last;
} cell;

typedef struct {
    vec3 normal;
    cut_list *cuts;
    cell *stack;
    int64_t depth, capacity;
} partition;

static vec3 across(const partition *p, vec3 start, vec3 end)
{
    const vec3 side = vec3_cross(vec3_sub(end, start), p->normal);
    const double length = vec3_norm(side);
    return length > 0 ? vec3_scale(1 / length, side) : side;
}

/* Whether some of the segment lies further within the shape than its slack. */
static bool runs_through(const partition *p, const convex *shape, const cut_segment *segment)
{
    double from = 0;
    double to = 1;
    for (int c = 0; c < shape->count && from < to; c++) {
        const vec3 corner = shape->corner[c];
        const vec3 outward = across(p, corner, shape->corner[(c + 1) % shape->count]);
        const double start = vec3_dot(outward, vec3_sub(segment->start, corner)) + segment->slack;
        const double end = vec3_dot(outward, vec3_sub(segment->end, corner)) + segment->slack;
        if (start >= 0 && end >= 0)
            return false;
        from = start > 0 ? fmax(from, start / (start - end)) : from;
        to = end > 0 ? fmin(to, start / (start - end)) : to;
    }
    return from < to;
}

static hx_status push(partition *p, cell next)
{
    if (p->depth == p->capacity) {
        cell *stack = hx_realloc(p->stack, 2 * p->depth + 2, sizeof *stack);
        if (!stack)
            return HX_ERROR_MEMORY;
        p->stack = stack;
        p->capacity = 2 * p->depth + 2;
    }
    p->stack[p->depth++] = next;
    return HX_OK;
}

/* A corner within the slack of the line is taken to lie on it. */
static hx_status split(partition *p, const cell *whole, cut_segment line)
{
    const vec3 normal = across(p, line.start, line.end);
    for (int sign = -1; sign <= 1; sign += 2) {
        double heights[CONVEX_CORNERS];
        bool reaches = false;
        for (int c = 0; c < whole->shape.count; c++) {
            const double height = vec3_dot(normal, vec3_sub(whole->shape.corner[c], line.start));
            heights[c] = fabs(height) > line.slack / 2 ? sign * height : 0;
            reaches = reaches || heights[c] < 0;
        }
        cell half = *whole;
        keep_below(&half.shape, heights);
        if (reaches)
            HX_TRY(push(p, half));
    }
    return HX_OK;
}

/* Cuts by the longest segment, or first by a diagonal if the cell has many corners. */
static hx_status divide(partition *p, cell whole, int32_t parent, fragments *list)
{
    cut_list *cuts = p->cuts;
    cuts->count = whole.last;
    for (int64_t i = whole.first; i < whole.last; i++)
        if (runs_through(p, &whole.shape, &cuts->items[i]))
            HX_TRY(cut_list_add(cuts, cuts->items[i]));
    whole = (cell){whole.shape, whole.last, cuts->count};
    if (whole.first == whole.last)
        return fragments_add_convex(list, whole.shape, parent);
    if (whole.shape.count > CELL_CORNERS) {
        const int half = whole.shape.count / 2;
        cell rest = whole;
        rest.shape.count = whole.shape.count - half + 1;
        for (int c = 1; c < rest.shape.count; c++)
            rest.shape.corner[c] = whole.shape.corner[half + c - 1];
        whole.shape.count = half + 1;
        HX_TRY(push(p, whole));
        return push(p, rest);
    }
    cut_segment *chosen = &cuts->items[whole.first];
    for (cut_segment *s = chosen; s < cuts->items + whole.last; s++)
        if (vec3_norm(vec3_sub(s->end, s->start)) > vec3_norm(vec3_sub(chosen->end, chosen->start)))
            chosen = s;
    const cut_segment line = *chosen;
    *chosen = cuts->items[--whole.last];
    return vec3_norm(across(p, line.start, line.end)) > 0 ? split(p, &whole, line) : push(p, whole);
}

hx_status cut_triangle(const hx_triangle *triangle, int32_t parent, cut_list *cuts, fragments *list)
{
    if (!cuts->count)
        return fragments_add(list, triangle, parent);
    partition p = {.normal = facet_of(triangle).normal, .cuts = cuts};
    hx_status status = push(&p, (cell){convex_of(triangle), 0, cuts->count});
    while (status == HX_OK && p.depth > 0)
        status = divide(&p, p.stack[--p.depth], parent, list);
    free(p.stack);
    cuts->count = 0;
    return status;
}
