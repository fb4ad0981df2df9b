/* What a caller can ask of a mapping. */
#include "level/mapping.h"

int hx_mapping_levels(const hx_mapping *mapping)
{
    return mapping ? mapping->tree.levels : 0;
}

hx_role hx_mapping_role(const hx_mapping *mapping, int level)
{
    const mapping_level *at = mapping_at(mapping, level);
    return at ? at->role : HX_IDLE;
}

hx_range hx_mapping_level(const hx_mapping *mapping, int level)
{
    if (level < 0 || level >= hx_mapping_levels(mapping))
        return (hx_range){0, 0};
    const int64_t *first = mapping->tree.level_first + level;
    return (hx_range){first[0], first[1] - first[0]};
}

hx_range hx_mapping_cells(const hx_mapping *mapping, int level)
{
    const mapping_level *at = mapping_at(mapping, level);
    return at ? at->cells : (hx_range){0, 0};
}

hx_range hx_mapping_leaves(const hx_mapping *mapping, int rank)
{
    if (!mapping || rank < 0 || rank >= mapping->tree.ranks)
        return (hx_range){0, 0};
    const int64_t *first = mapping->tree.rank_first + rank;
    return (hx_range){first[0], first[1] - first[0]};
}

int hx_mapping_owner(const hx_mapping *mapping, int64_t cell)
{
    return mapping && cell >= 0 && cell < mapping->tree.cells
               ? partition_owner(&mapping->tree, cell)
               : -1;
}

hx_range hx_mapping_team(const hx_mapping *mapping, int64_t cell)
{
    const int owner = hx_mapping_owner(mapping, cell);
    if (owner < 0)
        return (hx_range){0, 0};
    return partition_team(&mapping->tree, partition_level_of(&mapping->tree, cell), owner);
}

int64_t hx_mapping_foreign_parent(const hx_mapping *mapping, int level)
{
    if (level < 0 || level >= hx_mapping_levels(mapping) - 1)
        return -1;
    const int leader = mapping->levels[level + 1].leader;
    if (leader < 0 || partition_leaving(&mapping->tree, level + 1, leader).count == 0)
        return -1;
    return partition_owned(&mapping->tree, level, leader).first - 1;
}

hx_traffic hx_mapping_verb_traffic(const hx_mapping *mapping, int level, hx_verb verb)
{
    const mapping_level *at = mapping_at(mapping, level);
    return at && hx_verb_name(verb) ? at->traffic[verb] : (hx_traffic){0};
}

hx_traffic hx_mapping_traffic(const hx_mapping *mapping, int level)
{
    hx_traffic all = {0};
    for (hx_verb verb = 0; verb < HX_VERB_COUNT; verb++) {
        const hx_traffic part = hx_mapping_verb_traffic(mapping, level, verb);
        all.seconds += part.seconds;
        all.messages += part.messages;
        all.bytes += part.bytes;
    }
    return all;
}

int64_t hx_mapping_splits(const hx_mapping *mapping)
{
    return mapping ? mapping->cache.splits : 0;
}
