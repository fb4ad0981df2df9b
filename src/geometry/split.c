#include "geometry/split.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/hash.h"

enum { RADIX = 256 };

/* An extent is the largest x along each axis, then the largest -x: one maximum reduces both. */
enum { EXTENT = 6 };

static void measure(const split_item *items, int count, double extent[EXTENT])
{
    double high[3] = {-INFINITY, -INFINITY, -INFINITY};
    double low[3] = {INFINITY, INFINITY, INFINITY};
    for (int i = 0; i < count; i++)
        for (int a = 0; a < 3; a++) {
            high[a] = items[i].x[a] > high[a] ? items[i].x[a] : high[a];
            low[a] = items[i].x[a] < low[a] ? items[i].x[a] : low[a];
        }
    for (int a = 0; a < 3; a++) {
        extent[a] = high[a];
        extent[3 + a] = -low[a];
    }
}

static int longest_axis(const cluster_tree *tree, const double extent[EXTENT])
{
    double sides[3];
    int axis = 0;
    for (int a = 0; a < 3; a++) {
        sides[a] = (extent[a] + extent[3 + a]) / tree->options.lengths[a];
        axis = sides[a] > sides[axis] ? a : axis;
    }
    return axis;
}

static bool precedes(const split_item *a, const split_item *b, int axis)
{
    return a->x[axis] < b->x[axis] || (a->x[axis] == b->x[axis] && a->index < b->index);
}

static void swap_items(split_item *a, split_item *b)
{
    const split_item kept = *a;
    *a = *b;
    *b = kept;
}

/* Within a rank */

/* Moves the items that precede the pivot to the front, without a branch to mispredict. */
static int partition(split_item *items, int count, split_item pivot, int axis)
{
    int front = 0;
    for (int i = 0; i < count; i++) {
        const double x = items[i].x[axis];
        const int before =
            (x < pivot.x[axis]) | ((x == pivot.x[axis]) & (items[i].index < pivot.index));
        swap_items(&items[front], &items[i]);
        front += before;
    }
    return front;
}

static split_item *middle_of_three(split_item *items, int count, int axis)
{
    split_item *picks[3];
    for (int i = 0; i < 3; i++)
        picks[i] = &items[hx_hash(3 * (uint64_t)count + (uint64_t)i) % (uint64_t)count];
    if (precedes(picks[0], picks[1], axis) == precedes(picks[1], picks[2], axis))
        return picks[1];
    return precedes(picks[1], picks[0], axis) == precedes(picks[0], picks[2], axis) ? picks[0]
                                                                                    : picks[2];
}

/* Quickselect: the `wanted` first items in the order come to the front. */
static void select_first(split_item *items, int count, int wanted, int axis)
{
    while (wanted > 0 && wanted < count) {
        split_item *last = &items[count - 1];
        swap_items(middle_of_three(items, count, axis), last);
        const int front = partition(items, count - 1, *last, axis);
        swap_items(&items[front], last);
        if (wanted <= front) {
            count = front;
        } else {
            items += front + 1;
            wanted -= front + 1;
            count -= front + 1;
        }
    }
}

static void sort_by_index(split_item *items, int count)
{
    for (int i = 1; i < count; i++) {
        const split_item next = items[i];
        int j = i;
        for (; j > 0 && items[j - 1].index > next.index; j--)
            items[j] = items[j - 1];
        items[j] = next;
    }
}

typedef struct {
    const cluster_tree *tree;
    const split_axes *axes;
    split_item *items;
    int count;
    int first_cell; /* of those at this level that have points here */
} local_split;

/* A cell that straddles ranks was split before its points travelled, but they have mixed since. */
static hx_status split_cell(void *data, int64_t index, hx_arena *scratch)
{
    (void)scratch;
    const local_split *job = data;
    const cluster_tree *tree = job->tree;
    const int cell = job->first_cell + (int)index;
    const hx_range all = tree_positions(tree, cell);
    const int64_t first = hx_max(all.first, tree->first);
    const int count = (int)(hx_min(all.first + all.count, tree->first + job->count) - first);
    split_item *items = job->items + (first - tree->first);
    if (cell_level(cell) == tree->depth) {
        sort_by_index(items, count);
        return HX_OK;
    }
    double extent[EXTENT];
    if (count == all.count)
        measure(items, count, extent);
    const int axis = count == all.count ? longest_axis(tree, extent)
                                        : job->axes->of_ends[cell_level(cell)][index > 0];
    const int64_t middle = tree_positions(tree, cell_child(cell, 1)).first;
    select_first(items, count, (int)hx_min(hx_max(middle - first, 0), count), axis);
    return HX_OK;
}

hx_status split_within_rank(const cluster_tree *tree, const split_axes *axes, split_item *items,
                            int count)
{
    for (int level = 0; level <= tree->depth; level++) {
        const hx_range cells = tree_touched(tree, level);
        local_split job = {tree, axes, items, count, (int)cells.first};
        HX_TRY(workers_run(tree->team, cells.count, split_cell, &job));
    }
    return HX_OK;
}

/* Across ranks: a radix selection, a byte a round. A key starts with the point's place within the
 * cell's side, whose few bytes settle most medians. The coordinate and the index break its ties. */

enum { WORDS = 3, PLACE_DIGITS = 4, FIRST_DIGIT = 8 - PLACE_DIGITS, DIGITS = 8 * WORDS };

typedef struct {
    uint64_t words[WORDS];
} key;

/* A cell, and this rank's items in it. */
typedef struct {
    int cell, first, count;
    int axis, index_shift;
    double low, scale; /* of the places */
    key median;        /* its leading digits so far, then zeros */
    int64_t wanted;    /* how many of the keys with those digits go left */
} straddler;

static key key_of(const straddler *s, const split_item *item)
{
    const double x = item->x[s->axis] + 0.0; /* -0 becomes 0 */
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (key){{(uint64_t)(int64_t)((x - s->low) * s->scale),
                  bits >> 63 ? ~bits : bits | (uint64_t)1 << 63,
                  (uint64_t)item->index << s->index_shift}};
}

static int digit_shift(int digit)
{
    return 56 - 8 * (digit % 8);
}

/* The first word in which they differ, or the last. */
static int first_difference(key a, key b)
{
    return a.words[0] != b.words[0] ? 0 : a.words[1] != b.words[1] ? 1 : 2;
}

static void count_digits(const straddler *s, const split_item *items, int digit,
                         int64_t histogram[RADIX])
{
    const int word = digit / 8;
    memset(histogram, 0, RADIX * sizeof *histogram);
    for (int i = s->first; s->wanted > 0 && i < s->first + s->count; i++) {
        const key k = key_of(s, &items[i]);
        const uint64_t value = (k.words[word] ^ s->median.words[word]) >> digit_shift(digit);
        if (value < RADIX && first_difference(k, s->median) >= word)
            histogram[value]++;
    }
}

static void choose_digit(straddler *s, int digit, const int64_t histogram[RADIX])
{
    uint64_t value = 0;
    for (; s->wanted > 0 && s->wanted >= histogram[value]; value++)
        s->wanted -= histogram[value];
    s->median.words[digit / 8] |= value << digit_shift(digit);
}

static hx_status choose_axes(const cluster_tree *tree, straddler *cells, int count,
                             const split_item *items, double (*extents)[EXTENT], split_axes *axes)
{
    for (int i = 0; i < count; i++)
        measure(items + cells[i].first, cells[i].count, extents[i]);
    HX_TRY(hx_allreduce_unchecked(
        tree->context, (hx_operand){HX_DOUBLE, HX_MAX, (int64_t)count * EXTENT, extents}));
    const int level = cell_level(cells->cell);
    const hx_range touched = tree_touched(tree, level);
    for (int i = 0; i < count; i++) {
        straddler *s = &cells[i];
        s->axis = longest_axis(tree, extents[i]);
        s->low = -extents[i][3 + s->axis];
        s->scale =
            fmin((ldexp(1, 8 * PLACE_DIGITS) - 1) / (extents[i][s->axis] - s->low + 0.0), DBL_MAX);
        s->index_shift = __builtin_clzll((uint64_t)tree->size);
        if (range_has(touched, s->cell))
            axes->of_ends[level][s->cell > touched.first] = s->axis;
    }
    return HX_OK;
}

static hx_status find_medians(const cluster_tree *tree, straddler *cells, int count,
                              const split_item *items, int64_t (*histograms)[RADIX])
{
    bool unsettled = true;
    for (int digit = FIRST_DIGIT; unsettled && digit < DIGITS; digit++) {
        for (int s = 0; s < count; s++)
            count_digits(&cells[s], items, digit, histograms[s]);
        HX_TRY(hx_allreduce_unchecked(
            tree->context, (hx_operand){HX_INT64, HX_SUM, (int64_t)count * RADIX, histograms}));
        unsettled = false;
        for (int s = 0; s < count; s++) {
            choose_digit(&cells[s], digit, histograms[s]);
            unsettled |= cells[s].wanted > 0;
        }
    }
    return HX_OK;
}

static int partition_by_key(const straddler *s, split_item *items)
{
    int front = 0;
    for (int i = 0; i < s->count; i++) {
        const key k = key_of(s, &items[i]);
        const int word = first_difference(k, s->median);
        swap_items(&items[front], &items[i]);
        front += k.words[word] < s->median.words[word];
    }
    return front;
}

/* Lists the cell if it straddles ranks; else its items have found their rank. */
static void place(const cluster_tree *tree, straddler s, straddler *list, int *length, int *counts)
{
    const hx_range all = tree_positions(tree, s.cell);
    const int rank = tree_holder(tree, all.first);
    if (rank == tree_holder(tree, all.first + all.count - 1)) {
        counts[rank] += s.count;
        return;
    }
    s.wanted = tree_positions(tree, cell_child(s.cell, 0)).count;
    list[(*length)++] = s;
}

hx_status split_across_ranks(const cluster_tree *tree, split_item *items, int count, int *counts,
                             split_axes *axes, hx_arena *scratch)
{
    const int ranks = hx_context_size(tree->context);
    straddler *cells = hx_arena_take(scratch, ranks, sizeof *cells);
    straddler *children = hx_arena_take(scratch, ranks, sizeof *children);
    double(*extents)[EXTENT] = hx_arena_take(scratch, ranks, sizeof *extents);
    int64_t(*histograms)[RADIX] = hx_arena_take(scratch, ranks, sizeof *histograms);
    HX_TRY(hx_agree(tree->context, hx_arena_status(scratch)));

    memset(counts, 0, (size_t)ranks * sizeof *counts);
    int length = 0;
    place(tree, (straddler){.count = count}, cells, &length, counts);
    while (length > 0) {
        HX_TRY(choose_axes(tree, cells, length, items, extents, axes));
        HX_TRY(find_medians(tree, cells, length, items, histograms));
        int next = 0;
        for (const straddler *s = cells; s < cells + length; s++) {
            const int left = partition_by_key(s, items + s->first);
            const straddler halves[2] = {
                {.cell = cell_child(s->cell, 0), .first = s->first, .count = left},
                {.cell = cell_child(s->cell, 1),
                 .first = s->first + left,
                 .count = s->count - left}};
            for (int side = 0; side < 2; side++)
                place(tree, halves[side], children, &next, counts);
        }
        memcpy(cells, children, (size_t)next * sizeof *cells);
        length = next;
    }
    return HX_OK;
}
