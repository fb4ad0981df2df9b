#include "level/partition.h"

#include <stdlib.h>

#include "base/memory.h"

static int64_t entry(const partition *part, int level, int rank)
{
    return (int64_t)level * part->ranks + rank;
}

hx_status partition_allocate(partition *part, int levels)
{
    part->levels = levels;
    HX_TRY(HX_NEW(part->level_first, levels + 1));
    HX_TRY(HX_NEW(part->rank_first, part->ranks + 1));
    HX_TRY(HX_NEW(part->shared, part->ranks));
    HX_TRY(HX_NEW(part->first, entry(part, levels, 0) + 1));
    return HX_NEW(part->leaving, entry(part, levels, 0));
}

/* Until the cells are numbered, `first` holds each count one place on. */
void partition_set(partition *part, int level, int rank, int64_t cells, int64_t leaving)
{
    part->first[entry(part, level, rank) + 1] = cells;
    part->leaving[entry(part, level, rank)] = leaving;
}

void partition_number_cells(partition *part)
{
    for (int64_t i = 0; i < entry(part, part->levels, 0); i++)
        part->first[i + 1] += part->first[i];
    for (int level = 0; level <= part->levels; level++)
        part->level_first[level] = part->first[entry(part, level, 0)];
    part->cells = part->level_first[part->levels];
}

hx_status partition_note_leaves(partition *part, const tree_shape *shape, hx_range leaves,
                                int shared)
{
    int64_t count = -shared;
    for (int level = 0; level < shape->levels; level++)
        count += shape_cell_from(shape, level, leaves.first + leaves.count) -
                 shape_cell_from(shape, level, leaves.first);
    HX_TRY(HX_NEW(part->own_leaves, count));
    int64_t *next = part->own_leaves;
    for (int level = 0; level < shape->levels; level++) {
        const int64_t end = shape_cell_from(shape, level, leaves.first + leaves.count);
        for (int64_t c = shape_cell_from(shape, level, leaves.first) + (level < shared); c < end;
             c++)
            *next++ = shape->first_leaf[c] - leaves.first;
    }
    return HX_OK;
}

void partition_free(partition *part)
{
    free(part->level_first);
    free(part->rank_first);
    free(part->shared);
    free(part->first);
    free(part->leaving);
    free(part->own_leaves);
}

int partition_level_of(const partition *part, int64_t cell)
{
    return (int)search_sorted(part->level_first, part->levels, cell + 1) - 1;
}

int partition_owner(const partition *part, int64_t cell)
{
    const int64_t *first = part->first + entry(part, partition_level_of(part, cell), 0);
    if (cell >= first[part->rank] && cell < first[part->rank + 1])
        return part->rank;
    return (int)search_sorted(first, part->ranks, cell + 1) - 1;
}

hx_range partition_owned(const partition *part, int level, int rank)
{
    const int64_t *first = part->first + entry(part, level, rank);
    return (hx_range){first[0], first[1] - first[0]};
}

hx_range partition_leaving(const partition *part, int level, int rank)
{
    return (hx_range){part->first[entry(part, level, rank)],
                      part->leaving[entry(part, level, rank)]};
}

/* The first child of a rank's first cell at a level, or where it would be. */
static int64_t first_child(const partition *part, int level, int rank)
{
    const hx_range leaving = partition_leaving(part, level + 1, rank);
    return leaving.first + leaving.count;
}

hx_range partition_children(const partition *part, int level, int rank)
{
    if (level + 1 == part->levels)
        return (hx_range){part->cells, 0};
    const hx_range own = partition_owned(part, level, rank);
    const int64_t next = own.first + own.count;
    const int64_t first = first_child(part, level, rank);
    const int64_t end = next < part->level_first[level + 1]
                            ? first_child(part, level, partition_owner(part, next))
                            : part->level_first[level + 2];
    return (hx_range){first, end - first};
}

static bool has_leaves(const partition *part, int rank)
{
    return part->rank_first[rank] < part->rank_first[rank + 1];
}

bool partition_is_owner(const partition *part, int level, int rank)
{
    return level == HX_ALL_LEVELS ? has_leaves(part, rank)
                                  : partition_owned(part, level, rank).count > 0;
}

int partition_leader(const partition *part, int level, int rank)
{
    if (level == HX_ALL_LEVELS)
        return has_leaves(part, rank) ? rank : -1;
    if (!has_leaves(part, rank))
        rank = (int)search_sorted(part->rank_first, rank, part->rank_first[rank]) - 1;
    if (rank < 0)
        return -1;
    const hx_range own = partition_owned(part, level, rank);
    if (own.count > 0)
        return rank;
    return level < part->shared[rank] ? partition_owner(part, own.first - 1) : -1;
}

hx_range partition_team(const partition *part, int level, int owner)
{
    int end = owner + 1;
    while (level != HX_ALL_LEVELS && end < part->ranks &&
           partition_owned(part, level, end).count == 0 &&
           (level < part->shared[end] || !has_leaves(part, end)))
        end++;
    return (hx_range){owner, end - owner};
}
