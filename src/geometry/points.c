#include "geometry/points.h"

#include <stdalign.h>
#include <string.h>

static size_t aligned(size_t size)
{
    return (size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
}

int64_t point_set_stride(size_t payload_size)
{
    return (int64_t)(aligned(payload_size) +
                     aligned(5 * sizeof(double) + sizeof(int64_t) + 2 * sizeof(int)));
}

point_set point_set_at(void *memory, int count, size_t payload_size)
{
    const size_t n = (size_t)count;
    double *reals = (double *)((char *)memory + n * aligned(payload_size));
    int64_t *index = (int64_t *)(reals + 5 * n);
    int *integers = (int *)(index + n);
    return (point_set){.count = count,
                       .payload_size = payload_size,
                       .payloads = memory,
                       .x = {reals, reals + n, reals + 2 * n},
                       .scale = reals + 3 * n,
                       .weight = reals + 4 * n,
                       .index = index,
                       .component = integers,
                       .origin = integers + n};
}

point_set point_set_new(hx_arena *arena, int count, size_t payload_size)
{
    void *memory = hx_arena_take(arena, count, (size_t)point_set_stride(payload_size));
    return memory ? point_set_at(memory, count, payload_size) : (point_set){0};
}

point_set point_set_slice(point_set set, int first, int count)
{
    set.count = count;
    set.payloads += (size_t)first * set.payload_size;
    for (int axis = 0; axis < 3; axis++)
        set.x[axis] += first;
    set.scale += first;
    set.weight += first;
    set.index += first;
    set.component += first;
    set.origin += first;
    return set;
}

static void copy_points(point_set to, point_set from)
{
    const size_t n = (size_t)to.count;
    memcpy(to.payloads, from.payloads, n * to.payload_size);
    for (int axis = 0; axis < 3; axis++)
        memcpy(to.x[axis], from.x[axis], n * sizeof(double));
    memcpy(to.scale, from.scale, n * sizeof *to.scale);
    memcpy(to.weight, from.weight, n * sizeof *to.weight);
    memcpy(to.index, from.index, n * sizeof *to.index);
    memcpy(to.component, from.component, n * sizeof *to.component);
}

void point_set_take_either(point_set to, point_set first, point_set second, const int *which)
{
    const size_t size = to.payload_size;
    for (int i = 0; i < to.count; i++) {
        const point_set *from = which[i] < first.count ? &first : &second;
        const int place = which[i] < first.count ? which[i] : which[i] - first.count;
        if (size > 0)
            memcpy(to.payloads + (size_t)i * size, from->payloads + (size_t)place * size, size);
        for (int axis = 0; axis < 3; axis++)
            to.x[axis][i] = from->x[axis][place];
        to.scale[i] = from->scale[place];
        to.weight[i] = from->weight[place];
        to.index[i] = from->index[place];
        to.component[i] = from->component[place];
        to.origin[i] = which[i];
    }
}

void point_set_take(point_set to, point_set from, const int *which)
{
    if (which)
        point_set_take_either(to, from, from, which);
    else if (to.count > 0)
        copy_points(to, from);
}
