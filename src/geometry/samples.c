/* Bottom-up, each cell chooses delegates from its children's. Top-down, each thins what it inherits
 * and its far cells' delegates to a field, which its children inherit as their samples. */
#include "geometry/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "geometry/buffer.h"
#include "geometry/cover.h"
#include "geometry/tuning.h"

typedef struct {
    far_samples *result;
    const cluster_tree *tree;
    neighbors *neighbors;
    level_buffer delegates[MOST_LEVELS]; /* on the far graph */
    level_buffer inherited[MOST_LEVELS]; /* from level 2 down */
    int level;
    delegate *children; /* both children's lists, for each own cell of the level */
    int64_t children_room;
    hx_status status; /* of this rank's work; after a failure it only keeps in step */
    hx_arena memory;
} sampler;

static double wanted_length(const far_samples *s, const cluster_tree *tree, int level)
{
    return ldexp(s->budget * pow(SAMPLE_GROWTH, tree->depth - 1 - level), s->doublings[level]);
}

/* The length of a field at this level. */
static int field_length(const sampler *s, int level)
{
    return (int)fmin(wanted_length(s->result, s->tree, level), (double)s->tree->size);
}

/* Enough for this level's fields, and for the parent to choose its own from. */
static int delegate_length(const sampler *s, int level)
{
    const int64_t all = (s->tree->size >> level) + 1;
    const int for_parent = level > 2 ? delegate_length(s, level - 1) * 2 / 3 : 0;
    const int64_t wanted = hx_max(field_length(s, level) / 2 + 1, for_parent);
    return (int)(level == s->tree->depth ? all : hx_min(wanted, all));
}

/* Appends the list's delegates, and returns the new count. */
static int append(delegate *to, int count, const delegate *list, int length)
{
    for (int i = 0; i < length && list[i].count > 0; i++)
        to[count++] = list[i];
    return count;
}

static void list_own_points(const cluster_tree *tree, int cell, delegate *to)
{
    const hx_range positions = tree_positions(tree, cell);
    for (int i = 0; i < positions.count; i++) {
        to[i] = (delegate){.count = 1, .leaf = cell, .position = positions.first + i};
        const int slot = tree_slot(tree, to[i].position);
        for (int a = 0; a < 3; a++)
            to[i].x[a] = tree_coordinate(tree, tree->points, slot, a);
    }
}

static buffer_order order_lists(sampler *s, level_buffer *b, int level, int length)
{
    return (buffer_order){
        b, level, HX_BYTE,
        even_lengths(s->tree, level, length * (int64_t)sizeof(delegate), &s->memory), NULL};
}

static hx_status create_lists(sampler *s)
{
    const cluster_tree *tree = s->tree;
    buffer_order orders[2 * MOST_LEVELS];
    int count = 0;
    for (int level = 1; level <= tree->depth; level++) {
        const int inherited = level > 1 ? field_length(s, level - 1) : 0;
        orders[count++] = order_lists(s, &s->delegates[level], level, delegate_length(s, level));
        orders[count++] = order_lists(s, &s->inherited[level], level, inherited);
        s->children_room =
            hx_max(s->children_room, 2 * tree_owned(tree, level - 1).count *
                                         hx_max(delegate_length(s, level), inherited));
    }
    s->children = hx_arena_take(&s->memory, s->children_room, sizeof *s->children);
    hx_status status = hx_arena_status(&s->memory);
    if (status == HX_OK)
        status =
            table_create(&s->result->lists, tree, sizeof(sample_list), NULL, &s->result->memory);
    if (count > 0)
        HX_TRY(level_buffers_create(tree, status, &s->neighbors->far, count, orders, &s->memory));
    return hx_agree(tree->context, status == HX_OK ? hx_arena_status(&s->memory) : status);
}

static void run_level(sampler *s, task function)
{
    if (s->status == HX_OK)
        s->status = workers_run(s->tree->team, tree_owned(s->tree, s->level).count, function, s);
    if (s->status == HX_OK)
        return;
    /* Other ranks get empty lists. */
    const level_buffer *lists = &s->delegates[s->level];
    memset(lists->data, 0, (size_t)lists->offsets[lists->view]);
    memset(s->children, 0, (size_t)s->children_room * sizeof *s->children);
}

static hx_status choose_delegates(void *data, int64_t index, hx_arena *scratch)
{
    const sampler *s = data;
    const int cell = (int)(tree_owned(s->tree, s->level).first + index);
    delegate *chosen = level_buffer_at(&s->delegates[s->level], cell);
    const int wanted = delegate_length(s, s->level);
    if (s->level == s->tree->depth) {
        memset(chosen, 0, (size_t)wanted * sizeof *chosen);
        list_own_points(s->tree, cell, chosen);
        return HX_OK;
    }
    const int length = delegate_length(s, s->level + 1);
    delegate *lists = s->children + 2 * index * length;
    const int count = append(lists, append(lists, 0, lists, length), lists + length, length);
    return cover(lists, count, s->tree, cell, COVER_EVENLY, chosen, wanted, scratch);
}

static hx_status ascend(sampler *s)
{
    const int depth = s->tree->depth;
    for (s->level = depth; s->level > 0; s->level--) {
        level_buffer *lists = &s->delegates[s->level];
        if (s->level < depth)
            HX_TRY(level_buffer_gather(&s->delegates[s->level + 1], s->children));
        run_level(s, choose_delegates);
        if (s->level < depth)
            HX_TRY(level_buffer_broadcast(lists, NULL));
    }
    return HX_OK;
}

static hx_status choose_field(void *data, int64_t index, hx_arena *scratch)
{
    const sampler *s = data;
    const int cell = (int)(tree_owned(s->tree, s->level).first + index);
    const cell_list far = relation_list(&s->neighbors->far, cell);
    const int inherited = field_length(s, s->level - 1);
    const int each = delegate_length(s, s->level);
    delegate *candidates =
        hx_arena_take(scratch, inherited + (int64_t)far.count * each, sizeof *candidates);
    HX_TRY(hx_arena_status(scratch));
    int count = 0;
    if (s->level > 1)
        count = append(candidates, 0, level_buffer_at(&s->inherited[s->level], cell), inherited);
    for (int i = 0; i < far.count; i++)
        count =
            append(candidates, count, level_buffer_at(&s->delegates[s->level], far.cells[i]), each);

    const int wanted = field_length(s, s->level);
    delegate *field = s->children + 2 * index * wanted;
    HX_TRY(cover(candidates, count, s->tree, cell, COVER_INVERTED, field, wanted, scratch));
    memcpy(field + wanted, field, (size_t)wanted * sizeof *field);
    return HX_OK;
}

static hx_status descend(sampler *s)
{
    for (s->level = 1; s->level < s->tree->depth; s->level++) {
        level_buffer *below = &s->inherited[s->level + 1];
        run_level(s, choose_field);
        HX_TRY(level_buffer_scatter(below, s->children));
    }
    return HX_OK;
}

static bool is_remote(const cluster_tree *tree, int64_t position)
{
    return tree_slot(tree, position) < 0;
}

static int compare_positions(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* Whether the cell's list is its sibling's, on this rank. */
static bool shares_list(hx_range own, int cell)
{
    return cell_side(cell) == 1 && cell > own.first;
}

/* Counts the samples on other ranks, repeats included, and writes their positions unless NULL. */
static int64_t find_remote(const sampler *s, int64_t *positions)
{
    int64_t count = 0;
    for (int level = 2; level <= s->tree->depth; level++) {
        const hx_range own = tree_owned(s->tree, level);
        const int length = field_length(s, level - 1);
        for (int cell = (int)own.first; cell < own.first + own.count; cell++) {
            const delegate *list = level_buffer_at(&s->inherited[level], cell);
            for (int i = 0; !shares_list(own, cell) && i < length && list[i].count > 0; i++) {
                if (positions && is_remote(s->tree, list[i].position))
                    positions[count] = list[i].position;
                count += is_remote(s->tree, list[i].position);
            }
        }
    }
    return count;
}

static hx_status list_remote(sampler *s)
{
    far_samples *result = s->result;
    const int64_t count = find_remote(s, NULL);
    int64_t *positions = hx_arena_take(&s->memory, count, sizeof *positions);
    HX_TRY(hx_arena_status(&s->memory));
    find_remote(s, positions);
    qsort(positions, (size_t)count, sizeof *positions, compare_positions);
    for (int64_t i = 0; i < count; i++)
        if (i == 0 || positions[i] != positions[result->remote_count - 1])
            positions[result->remote_count++] = positions[i];
    result->remote = hx_arena_take(&result->memory, result->remote_count, sizeof *positions);
    HX_TRY(hx_arena_status(&result->memory));
    memcpy(result->remote, positions, (size_t)result->remote_count * sizeof *positions);
    return HX_OK;
}

static int find_slot(const sampler *s, int64_t position)
{
    if (!is_remote(s->tree, position))
        return (int)(position - s->tree->first);
    const int64_t *found = bsearch(&position, s->result->remote, (size_t)s->result->remote_count,
                                   sizeof position, compare_positions);
    return s->tree->points.count / s->tree->options.unknowns + (int)(found - s->result->remote);
}

static hx_status keep_list(void *data, int64_t index, hx_arena *scratch)
{
    (void)scratch;
    const sampler *s = data;
    const hx_range own = tree_owned(s->tree, s->level);
    const int cell = (int)(own.first + index);
    if (shares_list(own, cell))
        return HX_OK;
    const delegate *field = level_buffer_at(&s->inherited[s->level], cell);
    const int length = field_length(s, s->level - 1);
    sample *items = hx_arena_take(&s->result->memory, length, sizeof *items);
    HX_TRY(hx_arena_status(&s->result->memory));
    sample_list list = {.items = items};
    for (const delegate *d = field; d < field + length && d->count > 0; d++) {
        items[list.count++] = (sample){find_slot(s, d->position), d->leaf, sqrtf(d->count)};
        list.is_thinned |= d->count > 1;
    }
    *samples_of(s->result, cell) = list;
    if (cell_side(cell) == 0)
        *samples_of(s->result, cell + 1) = list;
    return HX_OK;
}

static hx_status choose_samples(sampler *s)
{
    HX_TRY(create_lists(s));
    HX_TRY(ascend(s));
    HX_TRY(descend(s));
    HX_TRY(hx_agree(s->tree->context, s->status));
    s->status = list_remote(s);
    for (s->level = 2; s->level <= s->tree->depth; s->level++)
        run_level(s, keep_list);
    return hx_agree(s->tree->context, s->status);
}

/* Fills in samples that have only their sizes. */
static hx_status build(far_samples *samples, const cluster_tree *tree, neighbors *n)
{
    const hx_arena empty = workers_arena(tree->team);
    samples->memory = samples->fetched_memory = empty;
    sampler s = {.result = samples, .tree = tree, .neighbors = n, .memory = empty};
    const hx_status status = choose_samples(&s);
    for (int level = 0; level <= tree->depth; level++) {
        level_buffer_destroy(&s.delegates[level]);
        level_buffer_destroy(&s.inherited[level]);
    }
    hx_arena_release(&s.memory);
    return status;
}

hx_status samples_create(far_samples *s, const cluster_tree *tree, neighbors *n, int budget)
{
    *s = (far_samples){.budget = budget, .thoroughness = 1};
    return build(s, tree, n);
}

bool samples_can_grow(const far_samples *s, const cluster_tree *tree, int level)
{
    const double length = level >= 2 ? wanted_length(s, tree, level - 1) : INFINITY;
    return length < (double)tree->size &&
           4 * length * length <= MOST_COVERING * (double)(tree->size >> (level - 1));
}

hx_status samples_grow(far_samples *s, const cluster_tree *tree, neighbors *n, int level)
{
    far_samples larger = {.budget = s->budget, .thoroughness = s->thoroughness};
    for (int l = 0; l <= tree->depth; l++)
        larger.doublings[l] =
            (int)hx_max(s->doublings[l], l < level ? s->doublings[level - 1] + 1 : 0);
    hx_status status = build(&larger, tree, n);
    if (status == HX_OK)
        status = samples_fetch(&larger, tree);
    samples_destroy(status == HX_OK ? s : &larger);
    if (status == HX_OK)
        *s = larger;
    return status;
}

void samples_destroy(far_samples *s)
{
    hx_arena_release(&s->memory);
    hx_arena_release(&s->fetched_memory);
    *s = (far_samples){0};
}

hx_status samples_fetch(far_samples *s, const cluster_tree *tree)
{
    hx_arena_release(&s->fetched_memory);
    return tree_fetch(tree, s->remote_count, s->remote, &s->fetched, &s->fetched_memory);
}

void samples_points(const far_samples *s, const cluster_tree *tree, sample_list list,
                    point_set points, int *slots)
{
    const int unknowns = tree->options.unknowns;
    for (int i = 0; i < list.count; i++)
        for (int c = 0; c < unknowns; c++)
            slots[i * unknowns + c] = list.items[i].slot * unknowns + c;
    point_set_take_either(points, tree->points, s->fetched, slots);
    for (int i = 0; i < list.count; i++)
        for (int c = 0; c < unknowns; c++)
            points.weight[i * unknowns + c] = list.items[i].weight;
}
