#ifndef HIERAX_LEVEL_MAPPING_H
#define HIERAX_LEVEL_MAPPING_H

#include "level/group.h"
#include "level/node.h"
#include "level/partition.h"
#include "level/relay.h"

enum { MAPPING_GROUP_KINDS = HX_GROUP_DUPLICATE + 1, MAPPING_TEAM_REQUESTS = 128 };

typedef struct {
    hx_role role;
    hx_range cells; /* in this rank's view */
    int leader;     /* the owner whose view this rank has, or -1 */
    relay_place team, owners;
    group_set groups[MAPPING_GROUP_KINDS];
    hx_traffic traffic[HX_VERB_COUNT];
} mapping_level;

struct hx_mapping {
    hx_context *context;
    mapping_watch watch;
    int rank;
    hx_transport transport;
    partition tree;
    mapping_level *levels; /* the tree's, and then HX_ALL_LEVELS */
    group_cache cache;
    node_memory node;
    hx_plan *under_way[NODE_SLOTS]; /* oldest first */
    int under_way_count;
    uint64_t graphs_made, plans_made;
    MPI_Request team_requests[MAPPING_TEAM_REQUESTS]; /* of mail within a team */
    int64_t team_request_count;
    void *piece; /* room for a piece of a sum */
    /* Room for any of its plans' lengths, with which a rank that is out of memory can take part. */
    int64_t *spare, spare_count;
};

static inline hx_status mapping_require(const void *handle, const char *name)
{
    return handle ? HX_OK : hx_fail(HX_ERROR_ARGUMENT, "the %s is NULL", name);
}

/* NULL if there is no such mapping or level. */
mapping_level *mapping_at(const hx_mapping *mapping, int level);
hx_status mapping_check_level(const hx_mapping *mapping, int level);
/* Collective. As hx_agree, and fails too unless the digest of `what` is the same on all ranks. On
 * the way it finds the largest of one number and the sum of another. Either may be NULL on all
 * ranks. */
hx_status mapping_agree(hx_context *context, hx_status status, int64_t digest, const char *what,
                        int64_t *largest, int64_t *sum);
/* Charges the time, and what the context has sent since `before`, to a level. */
void mapping_charge(const hx_mapping *mapping, int level, hx_verb verb, const hx_traffic *before,
                    double seconds);
/* Whether this rank is a replica, or has one, at a level of the tree. */
bool mapping_has_team(const hx_mapping *mapping, int level);
/* From this rank's owner at a level of the tree to its replicas, if there are any. */
relay_stream mapping_team_stream(const hx_mapping *mapping, int level,
                                 const watch_operation *operation);

#endif
