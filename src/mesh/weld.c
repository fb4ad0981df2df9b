/* Joins the vertices that a file gives more than once, exactly or up to its exporter's rounding.
 *
 * Each vertex is a small box. Sorting along an axis splits a set wherever the boxes leave a gap,
 * and a set that no axis splits is one place. Unlike a grid, that suits any spread of scales.
 *
 * The boxes are as large as the file's rounding. Larger ones then find the cracks that an
 * exporter's own errors leave between open edges. */
#include <stdlib.h>

#include "mesh/sets.h"
#include "mesh/soup.h"

/* A crack is closed up to twice this part of the mesh's size. */
static const double PART_OF_MESH = 1e-7;
/* Its width changes along an edge by at least this part, where a gap that was meant is even. */
static const double RAGGED = 0.1;
/* The cosine above which two faces lie on each other, and not side by side. */
static const double FOLDED = 0.999;
enum { MAX_SORTS = 24 };

typedef struct {
    double low; /* along the axis being sorted */
    float reach[3];
    int32_t vertex;
} box;

typedef struct {
    int32_t first, count;
    int16_t sorts, unsplit; /* so far, and in a row without a gap */
} box_set;

static double size_of_mesh(const soup *d)
{
    double square = 0;
    const vec3 origin = d->vertices[d->faces[0].vertex[0]];
    for (int64_t f = 0; f < d->face_count; f++)
        for (int c = 0; c < 3; c++) {
            const vec3 arm = vec3_sub(d->vertices[d->faces[f].vertex[c]], origin);
            square = fmax(square, vec3_dot(arm, arm));
        }
    return sqrt(square);
}

/* A vertex has the least blur of its faces. */
static void size_boxes(const soup *d, const rounding *error, box *boxes)
{
    for (int32_t v = 0; v < d->vertex_count; v++)
        boxes[v] = (box){.reach = {-1, -1, -1}, .vertex = v};
    for (int64_t f = 0; f < d->face_count; f++) {
        const hx_triangle shape = soup_shape(d, f);
        double blur[3];
        vec3_store(rounding_blur(error, &shape), blur);
        for (int i = 0; i < 9; i++) {
            float *reach = &boxes[d->faces[f].vertex[i / 3]].reach[i % 3];
            *reach = *reach < 0 ? (float)blur[i % 3] : fminf(*reach, (float)blur[i % 3]);
        }
    }
}

static int compare_boxes(const void *a, const void *b)
{
    return soup_compare(((const box *)a)->low, ((const box *)b)->low);
}

/* Pushes the runs of overlapping boxes that hold more than one, and returns how many it pushed. */
static int64_t split(const soup *d, box *all, box_set set, box_set *stack)
{
    box *boxes = all + set.first;
    for (int32_t i = 0; i < set.count; i++) {
        double position[3];
        vec3_store(d->vertices[boxes[i].vertex], position);
        boxes[i].low = position[set.sorts % 3] - boxes[i].reach[set.sorts % 3];
    }
    qsort(boxes, (size_t)set.count, sizeof *boxes, compare_boxes);
    int64_t pushed = 0;
    for (int32_t first = 0, last = 0; first < set.count; first = last) {
        for (double high = boxes[first].low; last < set.count && boxes[last].low <= high; last++)
            high = fmax(high, boxes[last].low + 2.0 * boxes[last].reach[set.sorts % 3]);
        const int unsplit = last - first == set.count ? set.unsplit + 1 : 1;
        if (last - first > 1)
            stack[pushed++] = (box_set){set.first + first, last - first, (int16_t)(set.sorts + 1),
                                        (int16_t)unsplit};
    }
    return pushed;
}

/* A set may be a chain whose ends lie apart, so only what is near the first vertex joins it. */
static void join(const soup *d, const box *boxes, int32_t count, int32_t *target)
{
    int32_t first = boxes[0].vertex;
    double reach[3] = {0};
    for (int32_t i = 0; i < count; i++) {
        first = boxes[i].vertex < first ? boxes[i].vertex : first;
        for (int axis = 0; axis < 3; axis++)
            reach[axis] = fmax(reach[axis], 4.0 * boxes[i].reach[axis]);
    }
    for (int32_t i = 0; i < count; i++) {
        const vec3 arm = vec3_sub(d->vertices[boxes[i].vertex], d->vertices[first]);
        if (fabs(arm.x) <= reach[0] && fabs(arm.y) <= reach[1] && fabs(arm.z) <= reach[2])
            target[boxes[i].vertex] = first;
    }
}

/* Side 3 f + c of face f runs from its corner c to the next. */
typedef struct {
    int32_t low, high; /* the places of its ends */
    int32_t side;
} edge;

typedef struct {
    box *boxes;
    box_set *stack;
    edge *edges;
    int32_t *place;  /* the first vertex near each */
    int32_t *sealed; /* sets of the vertices across cracks */
} workspace;

static void find_places(const soup *d, const rounding *error, const workspace *w)
{
    size_boxes(d, error, w->boxes);
    int32_t used = 0;
    for (int32_t v = 0; v < d->vertex_count; v++) {
        w->place[v] = v;
        if (w->boxes[v].reach[0] >= 0)
            w->boxes[used++] = w->boxes[v];
    }
    w->stack[0] = (box_set){.count = used};
    for (int64_t depth = 1; depth > 0;) {
        const box_set set = w->stack[--depth];
        if (set.unsplit == 3 || set.sorts == MAX_SORTS)
            join(d, w->boxes + set.first, set.count, w->place);
        else
            depth += split(d, w->boxes, set, w->stack + depth);
    }
}

static int compare_edges(const void *a, const void *b)
{
    const edge *p = a;
    const edge *q = b;
    return 2 * soup_compare(p->low, q->low) + soup_compare(p->high, q->high);
}

/* Joins the ends of two sides that are alone at one place, if a crack is what parts them. */
static void seal(const soup *d, const workspace *w, const edge pair[2])
{
    int32_t ends[2][2];
    vec3 pages[2];
    for (int i = 0; i < 2; i++) {
        const int32_t *v = d->faces[pair[i].side / 3].vertex;
        const int c = pair[i].side % 3;
        const bool reversed = w->place[v[c]] != pair[i].low;
        ends[i][reversed] = v[c];
        ends[i][!reversed] = v[(c + 1) % 3];
        pages[i] = vec3_span(d->vertices[ends[i][0]], d->vertices[ends[i][1]],
                             d->vertices[v[(c + 2) % 3]]);
    }
    const vec3 low = vec3_sub(d->vertices[ends[1][0]], d->vertices[ends[0][0]]);
    const vec3 high = vec3_sub(d->vertices[ends[1][1]], d->vertices[ends[0][1]]);
    if (vec3_norm(vec3_sub(low, high)) <= RAGGED * fmax(vec3_norm(low), vec3_norm(high)) ||
        vec3_dot(pages[0], pages[1]) > FOLDED * vec3_norm(pages[0]) * vec3_norm(pages[1]) ||
        d->faces[pair[0].side / 3].group != d->faces[pair[1].side / 3].group)
        return;
    for (int end = 0; end < 2; end++)
        sets_join(w->sealed, ends[0][end], ends[1][end]);
}

static void seal_cracks(const soup *d, const workspace *w)
{
    const int64_t sides = 3 * d->face_count;
    for (int32_t side = 0; side < sides; side++) {
        const int32_t a = w->place[d->faces[side / 3].vertex[side % 3]];
        const int32_t b = w->place[d->faces[side / 3].vertex[(side + 1) % 3]];
        w->edges[side] = (edge){a < b ? a : b, a < b ? b : a, side};
    }
    qsort(w->edges, (size_t)sides, sizeof *w->edges, compare_edges);
    for (int64_t first = 0, last = 0; first < sides; first = last) {
        while (last < sides && !compare_edges(&w->edges[first], &w->edges[last]))
            last++;
        if (last - first == 2 && w->edges[first].low != w->edges[first].high)
            seal(d, w, &w->edges[first]);
    }
}

static hx_status weld(soup *d, const rounding *error, workspace *w)
{
    HX_TRY(HX_NEW(w->boxes, d->vertex_count));
    HX_TRY(HX_NEW(w->stack, d->vertex_count / 2 + 1));
    HX_TRY(HX_NEW(w->edges, 3 * d->face_count));
    HX_TRY(HX_NEW(w->place, d->vertex_count));
    HX_TRY(sets_create(d->vertex_count, &w->sealed));
    find_places(d, error, w);
    for (int64_t f = 0; f < d->face_count; f++)
        for (int c = 0; c < 3; c++)
            d->faces[f].vertex[c] = w->place[d->faces[f].vertex[c]];
    find_places(d, &(rounding){.absolute = PART_OF_MESH * size_of_mesh(d)}, w);
    seal_cracks(d, w);
    for (int64_t f = 0; f < d->face_count; f++)
        for (int c = 0; c < 3; c++)
            d->faces[f].vertex[c] = sets_find(w->sealed, d->faces[f].vertex[c]);
    return HX_OK;
}

hx_status soup_weld(soup *d, const rounding *error)
{
    workspace w = {0};
    const hx_status status = weld(d, error, &w);
    free(w.boxes);
    free(w.stack);
    free(w.edges);
    free(w.place);
    free(w.sealed);
    return status;
}
