#include "io/mesh/draft.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { FIRST_CAPACITY = 64 };

void *draft_grow(draft *d, void *items, size_t size, int64_t count, int64_t *capacity)
{
    if (count < *capacity || !scan_ok(&d->in))
        return items;
    const int64_t larger = count + count / 2 + FIRST_CAPACITY;
    void *moved = hx_realloc(items, larger, size);
    if (!moved) {
        scan_check(&d->in, HX_ERROR_MEMORY);
        return items;
    }
    *capacity = larger;
    return moved;
}

void draft_add_vertex(draft *d, vec3 position)
{
    position = vec3_add(position, d->shift);
    if (!soup_is_in_range(position))
        scan_fail(&d->in, "the vertex (%g, %g, %g) is not a finite point within %g of the origin",
                  position.x, position.y, position.z, MESH_MAX_COORDINATE);
    if (d->vertex_count == MESH_MAX_VERTICES)
        scan_fail(&d->in, "there are more vertices than the limit of %d", MESH_MAX_VERTICES);
    d->vertices =
        draft_grow(d, d->vertices, sizeof *d->vertices, d->vertex_count, &d->vertex_capacity);
    if (scan_ok(&d->in))
        d->vertices[d->vertex_count++] = position;
}

void draft_scan_vertex(draft *d, scan_type type)
{
    double position[3];
    for (int axis = 0; axis < 3; axis++)
        position[axis] = scan_real(&d->in, type);
    draft_add_vertex(d, vec3_load(position));
}

void draft_add_corner(draft *d, int64_t number, int64_t first)
{
    if (number < first || number - first >= d->vertex_count)
        scan_fail(&d->in,
                  "a face uses vertex %" PRId64 ", but %" PRId64
                  " vertices come before it, numbered from %" PRId64,
                  number, d->vertex_count, first);
    else if (d->corner_count == MESH_MAX_CORNERS)
        scan_fail(&d->in, "a polygon has more corners than the limit of %d", MESH_MAX_CORNERS);
    else
        d->corners[d->corner_count++] = (int32_t)(number - first);
}

static int compare_groups(const void *a, const void *b)
{
    return strcmp(((const draft_group *)a)->name, ((const draft_group *)b)->name);
}

int32_t draft_find_group(draft *d, scan_word name)
{
    if (name.length >= MESH_NAME_SIZE)
        scan_fail(&d->in, "a name is longer than the limit of %d bytes", MESH_NAME_SIZE - 1);
    d->names = draft_grow(d, d->names, sizeof *d->names, d->group_count, &d->group_capacity);
    if (!name.length || !scan_ok(&d->in))
        return SOUP_NO_GROUP;
    draft_group *group = hx_alloc(1, sizeof *group + name.length + 1);
    draft_group **found = NULL;
    if (group) {
        group->index = (int32_t)d->group_count;
        memcpy(group->name, name.text, name.length);
        found = tsearch(group, &d->group_tree, compare_groups);
    }
    if (found && *found == group)
        d->names[d->group_count++] = group->name;
    else
        free(group);
    if (!found)
        scan_check(&d->in, hx_fail(HX_ERROR_MEMORY, "out of memory for the names of groups"));
    if (d->group_count > MESH_MAX_GROUPS)
        scan_fail(&d->in, "there are more groups than the limit of %d", MESH_MAX_GROUPS);
    return found ? (*found)->index : SOUP_NO_GROUP;
}

int32_t draft_find_conductor(draft *d, scan_word name)
{
    char whole[2 * MESH_NAME_SIZE + 2] = "";
    if (!d->nameless && name.length)
        (void)snprintf(whole, sizeof whole, "%.*s%s",
                       (int)hx_min((int64_t)name.length, MESH_NAME_SIZE), name.text, d->suffix);
    return draft_find_group(d, (scan_word){whole, strlen(whole)});
}

static void renumber(const void *node, VISIT order, void *change)
{
    draft_group *group = *(draft_group *const *)node;
    const int32_t *numbers = change;
    if ((order == postorder || order == leaf) && group->index == numbers[0])
        group->index = numbers[1];
}

void draft_rename_group(draft *d, int32_t group, int32_t other)
{
    twalk_r(d->group_tree, renumber, (int32_t[]){other, group});
    for (soup_face *face = d->faces; face < d->faces + d->face_count; face++)
        face->group = face->group == other ? group : face->group;
    d->names[group] = d->names[other];
}

void draft_free(draft *d)
{
    free(d->vertices);
    free(d->faces);
    free(d->names);
    tdestroy(d->group_tree, free);
}
