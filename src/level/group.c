#include "level/group.h"

#include <stdlib.h>

#include "base/memory.h"
#include "comm/context.h"

struct group_entry {
    group_entry *next;
    MPI_Comm comm;
    int members[];
};

static int64_t next_group(const int64_t *table, int64_t at)
{
    return at + GROUP_MEMBERS + table[at + GROUP_SIZE];
}

/* One color: takes, in order, each waiting group that shares no rank with those taken before it.
 * Returns this rank's group, or -1. Clears the flags of those taken, and counts them down. */
static int64_t take_color(const int64_t *table, int64_t length, int rank, int color, int *taken_in,
                          bool *waiting, int64_t *left)
{
    int64_t mine = -1;
    for (int64_t at = 0; at < length; at = next_group(table, at)) {
        const int64_t *members = table + at + GROUP_MEMBERS;
        bool fits = waiting[at];
        for (int64_t m = 0; fits && m < table[at + GROUP_SIZE]; m++)
            fits = taken_in[members[m]] != color;
        if (!fits)
            continue;
        for (int64_t m = 0; m < table[at + GROUP_SIZE]; m++) {
            taken_in[members[m]] = color;
            mine = members[m] == rank ? at : mine;
        }
        waiting[at] = false;
        --*left;
    }
    return mine;
}

static hx_status new_entry(int64_t size, group_entry **entry)
{
    *entry = hx_alloc(1, sizeof **entry + (size_t)size * sizeof(int));
    if (!*entry)
        return HX_ERROR_MEMORY;
    (*entry)->comm = MPI_COMM_NULL;
    return HX_OK;
}

hx_status group_check_comm(int code, MPI_Comm *comm)
{
    if (code != MPI_SUCCESS)
        *comm = MPI_COMM_NULL;
    return comm_check(code);
}

void group_free_comm(MPI_Comm *comm)
{
    if (*comm != MPI_COMM_NULL && !comm_mpi_has_ended())
        MPI_Comm_free(comm);
}

static void free_entry(group_entry *entry)
{
    if (entry)
        group_free_comm(&entry->comm);
    free(entry);
}

/* Takes the entry. All members hold the same communicators, so they all keep it or all free it. */
static const group_entry *deduplicate(group_cache *cache, group_entry *entry)
{
    for (const group_entry *old = cache->entries; old; old = old->next) {
        int likeness = MPI_UNEQUAL;
        MPI_Comm_compare(old->comm, entry->comm, &likeness);
        if (likeness == MPI_CONGRUENT) {
            free_entry(entry);
            return old;
        }
    }
    entry->next = cache->entries;
    cache->entries = entry;
    return entry;
}

/* With equal keys, MPI keeps the members in the order of their ranks, as the table has them. */
static hx_status split(MPI_Comm whole, const int64_t *group, group_entry *entry)
{
    MPI_Comm part = MPI_COMM_NULL;
    const int name = group ? (int)group[GROUP_MEMBERS] : MPI_UNDEFINED;
    HX_TRY(comm_check(MPI_Comm_split(whole, name, 0, &part)));
    if (group) {
        entry->comm = part;
        for (int64_t m = 0; m < group[GROUP_SIZE]; m++)
            entry->members[m] = (int)group[GROUP_MEMBERS + m];
    }
    return HX_OK;
}

/* Collective. One split, in which this rank joins `group`, or none if that is NULL. */
static hx_status join(hx_context *context, group_cache *cache, const int64_t *group, group_set *set)
{
    group_entry *entry = NULL;
    hx_status status = comm_agree(context, group ? new_entry(group[GROUP_SIZE], &entry) : HX_OK);
    if (status == HX_OK) {
        cache->splits++;
        status = comm_agree(context, split(context->comm, group, entry));
    }
    if (status != HX_OK || !entry) {
        free_entry(entry);
        return status;
    }
    const group_entry *kept = deduplicate(cache, entry);
    int root = 0;
    while (kept->members[root] != group[GROUP_ROOT])
        root++;
    set->groups[set->count++] = (hx_group){kept->comm, (int)group[GROUP_SIZE], kept->members, root};
    return HX_OK;
}

hx_status group_set_build(hx_context *context, group_cache *cache, const int64_t *table,
                          int64_t length, group_set *set)
{
    const int rank = hx_context_rank(context);
    int *taken_in = hx_alloc(hx_context_size(context), sizeof *taken_in);
    bool *waiting = hx_alloc(length, sizeof *waiting);
    int64_t left = 0;
    int64_t joined = 0;
    for (int64_t at = 0; waiting && at < length; at = next_group(table, at)) {
        waiting[at] = true;
        left++;
        for (int64_t m = 0; m < table[at + GROUP_SIZE]; m++)
            joined += table[at + GROUP_MEMBERS + m] == rank;
    }
    const bool ready = taken_in && waiting && HX_NEW(set->groups, joined) == HX_OK;
    hx_status status = comm_agree(context, ready ? HX_OK : HX_ERROR_MEMORY);
    for (int color = 1; status == HX_OK && left > 0; color++) {
        const int64_t mine = take_color(table, length, rank, color, taken_in, waiting, &left);
        status = join(context, cache, mine < 0 ? NULL : table + mine, set);
    }
    free(taken_in);
    free(waiting);
    set->built = true;
    if (status != HX_OK)
        group_set_free(set);
    return status;
}

void group_set_free(group_set *set)
{
    free(set->groups);
    *set = (group_set){0};
}

void group_cache_free(group_cache *cache)
{
    while (cache->entries) {
        group_entry *entry = cache->entries;
        cache->entries = entry->next;
        free_entry(entry);
    }
}
