#ifndef HIERAX_LEVEL_PLAN_H
#define HIERAX_LEVEL_PLAN_H

#include "level/graph.h"
#include "level/step.h"

/* No sum of a plan's lengths, in bytes, can overflow below this many elements in each. */
#define PLAN_MAX_ELEMENTS (INT64_C(1) << 50)

/* An operation's arguments. Which of the memory it writes depends on the verb. */
typedef struct {
    hx_verb verb;
    const bool *subset;
    const void *buffer;
    const void *other; /* the parents, the share, or a sum's data */
    const void *const *terms;
    int64_t count; /* of a sum */
} plan_call;

struct hx_plan {
    hx_graph *graph;
    uint64_t name; /* the same on all ranks, and no other plan's of the mapping */
    hx_type type;
    int64_t size; /* of an element */
    bool skip_replicas;

    /* Parts of one allocation, which starts with the first. */
    int64_t *offsets, *child_offsets;
    int64_t *term_lengths, *term_offsets; /* by edge, within the giver's terms; NULL for no terms */
    int64_t *lengths[ROUTE_KINDS][ROUTE_ENDS]; /* by item */
    int64_t share_offsets[2];
    hx_range children; /* those in `parents` */

    plan_call call;       /* the latest */
    bool listed;          /* `run` holds its parcels, and they depend on its pointers alone */
    bool busy;            /* from begin to end */
    bool under_way;       /* until a later plan's end, or its own, completes the call */
    double start_seconds; /* that its begin took */
    hx_status status;
    step run;
};

/* Completes a mapping's oldest operations. Each plan keeps its status for hx_plan_end. */
void plan_complete_oldest(hx_mapping *mapping, int count);

/* The parts of operations that stay within this rank. */
void plan_add_own_terms(const hx_plan *plan);
void plan_copy_own_children(const hx_plan *plan);

hx_status plan_check_call(const hx_plan *plan, const plan_call *call, bool adds);

/* The sum over the owners, without the replicate. */
hx_status plan_sum(hx_plan *plan);
/* Whether this rank has a part in the replicate that ends such an operation. */
bool plan_replicates(const hx_plan *plan, hx_verb verb);
hx_status plan_replicate(hx_plan *plan);

#endif
