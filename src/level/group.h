/* Groups of ranks as communicators: split by colors, and shared where they are equal. */
#ifndef HIERAX_LEVEL_GROUP_H
#define HIERAX_LEVEL_GROUP_H

#include <hierax/level.h>

typedef struct group_entry group_entry;

/* The distinct communicators that this rank belongs to. */
typedef struct {
    group_entry *entries;
    int64_t splits;
} group_cache;

/* This rank's groups of one kind, by color. */
typedef struct {
    bool built;
    int count;
    hx_group *groups;
} group_set;

/* Collective. `table`, the same on all ranks, lists group after group: its size, its root, and its
 * members in ascending order. Groups that share no rank are made in one split. */
hx_status group_set_build(hx_context *context, group_cache *cache, const int64_t *table,
                          int64_t length, group_set *set);
/* The status of an MPI call that makes `comm`. MPI leaves it undefined on failure; here it is null.
 */
hx_status group_check_comm(int code, MPI_Comm *comm);
/* Collective. Frees a communicator, unless it is null or MPI has ended. */
void group_free_comm(MPI_Comm *comm);
void group_set_free(group_set *set);
/* Collective. */
void group_cache_free(group_cache *cache);

enum { GROUP_SIZE, GROUP_ROOT, GROUP_MEMBERS }; /* the fields of a group in a table */

#endif
