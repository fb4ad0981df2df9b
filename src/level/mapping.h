#ifndef HIERAX_LEVEL_MAPPING_H
#define HIERAX_LEVEL_MAPPING_H

#include "level/group.h"
#include "level/node.h"
#include "level/partition.h"

enum { MAPPING_GROUP_KINDS = HX_GROUP_DUPLICATE + 1 };

typedef struct {
    hx_role role;
    hx_range cells;  /* in this rank's view */
    int leader;      /* the owner whose view this rank has, or -1 */
    bool replicated; /* some rank is a replica */
    group_set groups[MAPPING_GROUP_KINDS];
    hx_traffic traffic;
} mapping_level;

struct hx_mapping {
    hx_context *context;
    MPI_Comm comm; /* its own, so that no tag can collide with another mapping's */
    int rank;
    hx_transport transport;
    partition tree;
    mapping_level *levels; /* the tree's, and then HX_ALL_LEVELS */
    group_cache cache;
    node_memory node;
    hx_plan *under_way[NODE_SLOTS]; /* oldest first */
    int under_way_count;
};

static inline hx_status mapping_require(const void *handle, const char *name)
{
    return handle ? HX_OK : hx_fail(HX_ERROR_ARGUMENT, "the %s is NULL", name);
}

/* NULL if there is no such level. */
mapping_level *mapping_at(const hx_mapping *mapping, int level);
hx_status mapping_check_level(const hx_mapping *mapping, int level);
/* Collective. As hx_agree, and fails too unless the digest of `what` is the same on all ranks. */
hx_status mapping_agree(hx_context *context, hx_status status, int64_t digest, const char *what);
/* This rank's duplicate group at a level of the tree, or NULL. */
const hx_group *mapping_duplicates(const hx_mapping *mapping, int level);
/* Collective over that group, if there is one: its replicas get their owner's bytes. */
hx_status mapping_replicate(const hx_mapping *mapping, int level, void *data, int64_t bytes);

#endif
