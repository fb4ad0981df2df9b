/* The level engine: a tree mapped onto ranks, and blocks moved along and between its levels.
 *
 * A mapping says which rank owns each cell, a graph which cells a rank sees, and a plan how long
 * their blocks are. Each must outlive those made from it, and the context all of them.
 *
 * Collective calls are made by every rank of the context, whatever its role, in the same order.
 * Those that create something return the same status on all ranks: HX_OK, HX_ERROR_ARGUMENT,
 * HX_ERROR_MEMORY or HX_ERROR_MPI. They copy what they need of their arguments. A destroy clears
 * its handle, which may be empty. One thread at a time may use a context's objects.
 *
 * A NULL mapping, graph or plan is HX_ERROR_ARGUMENT on that rank alone, and empty to a query. */
#ifndef HIERAX_LEVEL_H
#define HIERAX_LEVEL_H

#include <stdbool.h>

#include <hierax/comm.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How blocks travel. It changes no bit of any result. */
typedef enum {
    HX_TRANSPORT_AUTO,      /* shared where the system grants shared memory, else p2p */
    HX_TRANSPORT_P2P,       /* messages of only the cells needed, receives posted first */
    HX_TRANSPORT_SHARED,    /* shared memory within a node, p2p between nodes */
    HX_TRANSPORT_COLLECTIVE /* collectives on the groups' communicators, in color order */
} hx_transport;

/* The same on every rank. Cells are numbered level by level from the root, 0, so that `parent`
 * never decreases. Any arity will do, and leaves may lie at any level. */
typedef struct {
    int64_t cells;
    const int64_t *parent;       /* -1 for the root */
    const double *leaf_weights;  /* in depth-first order; NULL for equal ones */
    const int64_t *first_leaves; /* each rank's first leaf, from 0; NULL to balance the weights */
} hx_tree;

/* One rank's part of a tree: its own leaves and all cells above them, which are its subtrees and
 * the top that joins them. It is numbered as a tree of its own, like an hx_tree. The ranks' leaves
 * follow each other in depth-first order. */
typedef struct {
    int64_t cells; /* 0 on a rank without leaves */
    const int64_t *parent;
    int shared; /* how many cells above its first leaf are above an earlier rank's leaf too */
} hx_local_tree;

typedef struct {
    int64_t first, count;
} hx_range;

/* A cell's owner is the rank that has its first leaf. A rank that owns nothing at a level is a
 * replica of the owner of the cell above its first leaf, and has that owner's view. A rank with no
 * leaves mirrors the rank before it. With no such cell or rank it is idle, and sees nothing. */
typedef enum { HX_OWNER, HX_REPLICA, HX_IDLE } hx_role;

/* In place of a level: the whole tree as one, in which no rank is a replica. */
enum { HX_ALL_LEVELS = -1 };

/* The operations of a plan, and those of mail.h. */
typedef enum {
    HX_VERB_BROADCAST,
    HX_VERB_REDUCE,
    HX_VERB_ORDERED_REDUCE,
    HX_VERB_GATHER,
    HX_VERB_SCATTER,
    HX_VERB_MERGE,
    HX_VERB_SPREAD,
    HX_VERB_SUM,
    HX_VERB_REPLICATE,
    HX_VERB_NEIGHBOR_MAIL,
    HX_VERB_MERGE_MAIL,
    HX_VERB_TEAM_MAIL,
    HX_VERB_COUNT
} hx_verb;

/* Local. Such as "ordered_reduce"; NULL if there is no such operation. */
const char *hx_verb_name(hx_verb verb);

typedef struct hx_mapping hx_mapping;

/* Collective. Cuts the leaves into one contiguous range a rank. */
hx_status hx_mapping_create(hx_context *context, const hx_tree *tree, hx_transport transport,
                            hx_mapping **mapping);
/* Collective. The mapping that the whole tree would give with this cut, with the same numbers for
 * its cells. It takes time and memory for this rank's cells, and for each rank at each level. */
hx_status hx_mapping_create_local(hx_context *context, const hx_local_tree *tree,
                                  hx_transport transport, hx_mapping **mapping);
/* Collective. Also frees the mapping's communicators and buffers. */
void hx_mapping_destroy(hx_mapping **mapping);

/* Local queries. A level that the tree lacks is empty, and all ranks are idle there. */
int hx_mapping_levels(const hx_mapping *mapping);
hx_role hx_mapping_role(const hx_mapping *mapping, int level);
/* All cells of one level. */
hx_range hx_mapping_level(const hx_mapping *mapping, int level);
/* This rank's own cells at one level; on a replica, those of its owner. */
hx_range hx_mapping_cells(const hx_mapping *mapping, int level);
/* A rank's leaves, in depth-first numbers. */
hx_range hx_mapping_leaves(const hx_mapping *mapping, int rank);
/* -1 if there is no such cell. */
int hx_mapping_owner(const hx_mapping *mapping, int64_t cell);
/* The cell's owner and that owner's replicas at the cell's level, which follow it in rank. */
hx_range hx_mapping_team(const hx_mapping *mapping, int64_t cell);
/* The cell of this level that another rank owns and that is a parent of this rank's cells at the
 * level below. There is at most one; -1 if there is none. */
int64_t hx_mapping_foreign_parent(const hx_mapping *mapping, int level);
/* What this rank has sent for the level's operations, and its time in them but for local work. */
hx_traffic hx_mapping_traffic(const hx_mapping *mapping, int level);
/* One operation's part of that. The replicate that ends another operation counts as a replicate. */
hx_traffic hx_mapping_verb_traffic(const hx_mapping *mapping, int level, hx_verb verb);
/* How many times the mapping has split a communicator to make groups. */
int64_t hx_mapping_splits(const hx_mapping *mapping);

/* Collective. Zeroed memory, of any size on each rank, that the node's other ranks reach in place
 * during an operation, which saves a copy. Where the transport or the system has no shared memory
 * to give, it is ordinary memory. Costs about as much as a communicator. */
hx_status hx_buffer_create(hx_mapping *mapping, int64_t bytes, void **buffer);
/* Collective. All ranks pass what one call gave them. */
void hx_buffer_destroy(hx_mapping *mapping, void **buffer);

typedef struct hx_graph hx_graph;

/* Collective. Own cell i of the level has neighbors[offsets[i]] to neighbors[offsets[i + 1] - 1],
 * which are cells of that level. Lists need not be symmetric or sorted, and may hold the cell
 * itself. Replicas' lists are ignored. NULL lists give a graph without edges. With HX_ALL_LEVELS,
 * the own cells are all that this rank owns, and their neighbors may be of any level.
 *
 * Ghosts are the neighbors that others own. Local numbers run over the own cells and then the
 * ghosts, each in ascending order.
 *
 * With symmetric lists it takes one all-reduce, and messages between neighbors. */
hx_status hx_graph_create(hx_mapping *mapping, int level, const int64_t *offsets,
                          const int64_t *neighbors, hx_graph **graph);

typedef struct {
    int level;
    const int64_t *offsets, *neighbors;
} hx_lists;

/* Collective. Makes several graphs, or none, for the all-reduce of one. `status` is the caller's
 * own so far: if it is a failure on some rank, whose lists are then not read, all ranks return it.
 */
hx_status hx_graphs_create(hx_mapping *mapping, hx_status status, int count, const hx_lists *lists,
                           hx_graph **graphs);
/* Local. */
void hx_graph_destroy(hx_graph **graph);

/* Local queries. */
int64_t hx_graph_owned(const hx_graph *graph);
int64_t hx_graph_ghosts(const hx_graph *graph);
int64_t hx_graph_global(const hx_graph *graph, int64_t local); /* -1 if out of range */
int64_t hx_graph_local(const hx_graph *graph, int64_t cell);   /* -1 if not in view */

typedef enum {
    HX_GROUP_MERGE,     /* the owners of one cell's children, if they are several */
    HX_GROUP_ALLREDUCE, /* all owners */
    HX_GROUP_DUPLICATE  /* an owner and its replicas, if it has any */
} hx_group_kind;

/* Equal groups of a mapping share one communicator, which the mapping owns. */
typedef struct {
    MPI_Comm comm;
    int size;
    const int *members; /* their ranks in the context, ascending as in `comm` */
    int root;           /* the owner whose group it is (else the first member), ranked in `comm` */
} hx_group;

/* Those that this rank belongs to, in an order in which all members can run blocking collectives.
 */
typedef struct {
    int count;
    const hx_group *groups;
} hx_groups;

/* Collective. A level's groups, built when first asked for. They last as long as the mapping. */
hx_status hx_mapping_groups(hx_mapping *mapping, int level, hx_group_kind kind, hx_groups *groups);
/* Collective. The neighbor groups: each an owner, and the owners that hold one of its cells as a
 * ghost. They are built when first asked for, and last as long as the graph. */
hx_status hx_graph_groups(hx_graph *graph, hx_groups *groups);

/* `type` and `skip_replicas` are the same on every rank. Replicas' lengths are ignored. */
typedef struct {
    hx_type type;
    const int64_t *lengths; /* of the own cells' blocks; the plan learns all others */
    /* For the ordered reduce: the length of the term on each edge, in the order of the graph's
     * lists. A term is added to the leading part of its neighbor's block. NULL for no terms. */
    const int64_t *term_lengths;
    bool skip_replicas; /* operations do not end with a replicate, so replicas need hold no data */
} hx_layout;

typedef struct hx_plan hx_plan;

/* Collective, and cheap: one all-reduce, and messages between neighbors. */
hx_status hx_plan_create(hx_graph *graph, const hx_layout *layout, hx_plan **plan);
/* Collective. Makes one plan or more, on graphs of one mapping, as hx_graphs_create makes graphs.
 * All ranks pass the same graphs, whatever their status. */
hx_status hx_plans_create(hx_status status, int count, hx_graph *const *graphs,
                          const hx_layout *layouts, hx_plan **plans);
/* Local, unless an operation is under way, which it ends first. */
void hx_plan_destroy(hx_plan **plan);

/* Local queries, in elements. The plan owns the arrays, and a NULL plan has none. */
/* Where each local cell's block starts in a level buffer, and then the total. */
const int64_t *hx_plan_offsets(const hx_plan *plan);
/* Where each child starts in the `parents` of a gather or a scatter, and then the total. */
const int64_t *hx_plan_child_offsets(const hx_plan *plan);
/* The length of the foreign parent's block, which is the `share` of a merge or a spread. */
int64_t hx_plan_share_length(const hx_plan *plan);

/* Operations. Both halves are collective. A plan runs one operation at a time, and any number of
 * plans may be under way at once. From begin to end the arguments must stay alive, what is read
 * must not change, and what is written must not be used. Running a plan allocates nothing.
 *
 * A subset has a flag for each local cell, equal on all ranks that see the cell; NULL on all ranks
 * is all cells. Sums are added in a fixed order. Unless the layout skips them, replicas end with
 * their owner's copy of what an operation writes (of a level buffer, the subset's blocks).
 *
 * A begin returns HX_ERROR_ARGUMENT, and starts nothing, if the plan is busy, if it would sum bytes
 * or move between levels with HX_ALL_LEVELS, or for a negative count or NULL memory that has
 * elements. If all ranks refuse alike, no harm is done.
 *
 * Otherwise, or if ranks differ in their plan, operation, subset or count, hx_plan_end returns
 * HX_ERROR_ARGUMENT on each rank that lacks data for that reason. What it would have written is
 * then unspecified, and the mapping can only be destroyed. Operations do not agree on their status:
 * pass it to hx_agree, which also fails if the ranks' operations differed. HX_ERROR_MPI is final.
 */

/* Ghosts become their owners' blocks. */
hx_status hx_plan_broadcast_begin(hx_plan *plan, const bool *subset, void *buffer);
/* Each own block has the other owners' ghost copies added to it, in order of rank. */
hx_status hx_plan_reduce_begin(hx_plan *plan, const bool *subset, void *buffer);
/* terms[i] holds own cell i's terms, end to end. The subset picks the cells that give terms. Each
 * own block becomes ((block + term) + term) + ..., in ascending order of the giving cells
 * (depth-first with HX_ALL_LEVELS), so its bits do not depend on the ranks. */
hx_status hx_plan_ordered_reduce_begin(hx_plan *plan, const bool *subset, const void *const *terms,
                                       void *buffer);

/* The plan is the children's. `parents` holds the blocks of all children of this rank's own cells
 * at the level above, end to end. Gather fills it from the children's owners; scatter reverses. */
hx_status hx_plan_gather_begin(hx_plan *plan, const bool *subset, const void *buffer,
                               void *parents);
hx_status hx_plan_scatter_begin(hx_plan *plan, const bool *subset, const void *parents,
                                void *buffer);

/* The plan is the parents'. `share` is a block for hx_mapping_foreign_parent(), if there is one.
 * Merge adds the shares to their owner's block, in order of rank; spread copies it into them. */
hx_status hx_plan_merge_begin(hx_plan *plan, const bool *subset, const void *share, void *buffer);
hx_status hx_plan_spread_begin(hx_plan *plan, const bool *subset, const void *buffer, void *share);

/* Sums `count` elements, in place, over the owners; one with no own cell in the subset adds zeros.
 * All ranks give the same count. */
hx_status hx_plan_sum_begin(hx_plan *plan, const bool *subset, int64_t count, void *data);
/* Replicas get their owner's blocks, even where the layout skips them. */
hx_status hx_plan_replicate_begin(hx_plan *plan, const bool *subset, void *buffer);

/* Completes the plan's operation, if it has one, and those begun before it on the mapping. */
hx_status hx_plan_end(hx_plan *plan);

#ifdef __cplusplus
}
#endif
#endif
