/* Each point goes to the first rank whose boxes in the tree's top hold it, which is usually its
 * own. A hash of the coordinates then stands for its spot. */
#include "geometry/coincident.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "comm/veto.h"

typedef struct {
    uint64_t hash;
    int64_t position;
} tag;

static uint64_t hash_point(const cluster_tree *tree, int slot)
{
    uint64_t hash = 0;
    for (int a = 0; a < 3; a++) { /* -0 becomes 0 */
        const double x = wrapped(tree->points.x[a][slot], tree->options.periods[a]) + 0.0;
        uint64_t bits;
        memcpy(&bits, &x, sizeof bits);
        hash = hx_hash(hash ^ bits);
    }
    return hash;
}

static int home_of(const cluster_tree *tree, int slot)
{
    double x[3];
    for (int a = 0; a < 3; a++)
        x[a] = tree_coordinate(tree, tree->points, slot, a);
    int cell = 0;
    while (cell_level(cell) < tree->top && tree_straddles(tree, cell)) {
        const box *left = tree_box(tree, cell_child(cell, 0));
        bool is_inside = true;
        for (int a = 0; a < 3; a++)
            is_inside &= x[a] >= left->low[a] && x[a] <= left->high[a];
        cell = cell_child(cell, !is_inside);
    }
    return hx_mapping_owner(tree->mapping, cell);
}

static hx_status send_tags(const cluster_tree *tree, hx_inbox *inbox, hx_arena *scratch)
{
    const int unknowns = tree->options.unknowns;
    const int count = tree->points.count / unknowns;
    tag *tags = hx_arena_take(scratch, count, sizeof *tags);
    hx_message *runs = hx_arena_take(scratch, count, sizeof *runs);
    HX_TRY(hx_veto(tree->context, hx_arena_status(scratch)));
    int length = 0;
    for (int i = 0; i < count; i++) {
        const int rank = home_of(tree, i * unknowns);
        tags[i] = (tag){hash_point(tree, i * unknowns), tree->first + i};
        if (length == 0 || runs[length - 1].rank != rank)
            runs[length++] = (hx_message){rank, 0, &tags[i]};
        runs[length - 1].bytes += sizeof *tags;
    }
    return hx_exchange(tree->context, length, runs, inbox);
}

static int compare_tags(const void *left, const void *right)
{
    const tag *a = left;
    const tag *b = right;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/* Lists the tags whose hashes repeat, some of them twice. Returns their count. */
static int64_t find_repeats(const hx_inbox *inbox, const tag **table, uint64_t size, tag *repeats)
{
    int64_t count = 0;
    for (const hx_message *m = inbox->messages; m < inbox->messages + inbox->count; m++)
        for (int64_t i = 0; i < m->bytes / (int64_t)sizeof(tag); i++) {
            const tag *t = (const tag *)m->data + i;
            uint64_t place = t->hash & (size - 1);
            while (table[place] && table[place]->hash != t->hash)
                place = (place + 1) & (size - 1);
            if (table[place]) {
                repeats[count++] = *table[place];
                repeats[count++] = *t;
            }
            table[place] = t;
        }
    return count;
}

static hx_status group_tags(const hx_inbox *inbox, spot_list *spots, hx_arena *arena)
{
    int64_t total = 0;
    for (int64_t m = 0; m < inbox->count; m++)
        total += inbox->messages[m].bytes / (int64_t)sizeof(tag);
    uint64_t size = 1;
    while (size <= 2 * (uint64_t)total)
        size *= 2;
    const tag **table = hx_arena_take(arena, (int64_t)size, sizeof(tag *));
    tag *repeats = hx_arena_take(arena, 2 * total, sizeof *repeats);
    HX_TRY(hx_arena_status(arena));
    memset(table, 0, size * sizeof(tag *));
    const int64_t count = find_repeats(inbox, table, size, repeats);
    qsort(repeats, (size_t)count, sizeof *repeats, compare_tags);
    spots->starts = hx_arena_take(arena, count / 2 + 1, sizeof *spots->starts);
    spots->positions = hx_arena_take(arena, count, sizeof *spots->positions);
    HX_TRY(hx_arena_status(arena));
    int length = 0;
    for (int64_t i = 0; i < count; i++) {
        if (i == 0 || repeats[i].hash != repeats[i - 1].hash)
            spots->starts[spots->count++] = length;
        if (i == 0 || repeats[i].position != repeats[i - 1].position)
            spots->positions[length++] = repeats[i].position;
    }
    spots->starts[spots->count] = length;
    return HX_OK;
}

hx_status find_coincident(const cluster_tree *tree, spot_list *spots, hx_arena *arena)
{
    hx_inbox inbox = {0};
    const int64_t mark = arena->bytes;
    *spots = (spot_list){0};
    HX_TRY(send_tags(tree, &inbox, arena));
    hx_arena_rewind(arena, mark);
    const hx_status status = group_tags(&inbox, spots, arena);
    hx_inbox_free(&inbox);
    HX_TRY(hx_veto(tree->context, status));
    spots->total = spots->count;
    return hx_allreduce(tree->context, HX_INT64, HX_SUM, 1, &spots->total);
}
