/* The collective transport: one MPI_Iscatterv or MPI_Igatherv a group, in color order. Each member
 * gets only the cells that it needs, and the root adds in order of rank, unlike MPI_Reduce.
 *
 * MPI can neither label a collective nor give it up. So each member first tells the root that it is
 * ready, in an empty message, and starts once the root, having heard them all, tells it to go. */
#include "level/step.h"

enum { READY, GO };

static bool is_root(const step *run, const hx_group *group)
{
    return group->members[group->root] == run->mapping->rank;
}

/* A rank has a gate with each other member of its own group, and with the root of any other. */
static int count_gates(const step *run, const hx_group *group)
{
    return is_root(run, group) ? group->size - 1 : 1;
}

/* A root with a single member has nobody else to hear first. */
static bool goes_at_once(const hx_group *group)
{
    return group->size == 2;
}

static step_parcel *find_parcel(const step *run, step_direction direction, int rank)
{
    for (int64_t k = 0; k < run->counts[direction]; k++)
        if (run->parcels[direction][k].rank == rank)
            return &run->parcels[direction][k];
    return NULL;
}

/* Takes the parcel if the whole group's would fit in one piece. Longer ones are left to the p2p
 * transport, which can cut them without asking the other members. */
static step_parcel *claim(step *run, step_direction direction, step_parcel *parcel,
                          const hx_group *group)
{
    if (!parcel || parcel->bytes > run->mapping->context->piece_bytes / group->size)
        return NULL;
    parcel->carrier = STEP_BY_GROUP;
    parcel->packed = step_stage(run, parcel->bytes);
    if (direction == STEP_OUT)
        step_pack(parcel);
    return parcel;
}

static hx_status signal_gate(step_gate *gate, int which)
{
    return watch_declare(&gate->signals[which])
               ? watch_post(&gate->signals[which], NULL, 0,
                            &(comm_batch){&gate->requests[which], 0})
               : HX_OK;
}

static hx_status await_gate(step_gate *gate, int which)
{
    return watch_complete(&gate->signals[which], (comm_batch){&gate->requests[which], 1});
}

static hx_status open_gate(step *run, step_gate *gate, const hx_group *group, int peer)
{
    const bool root = is_root(run, group);
    const step_direction direction = root == run->from_roots ? STEP_OUT : STEP_IN;
    step_parcel *parcel = find_parcel(run, direction, peer);
    const uint64_t content = parcel ? parcel->content : 0;
    *gate = (step_gate){claim(run, direction, parcel, group),
                        {watch_describe(&run->operation, WATCH_READY, peer, !root, 0, content),
                         watch_describe(&run->operation, WATCH_GO, peer, root, 0, content)},
                        {MPI_REQUEST_NULL, MPI_REQUEST_NULL}};
    gate->signals[GO].late = !root && !goes_at_once(group);
    HX_TRY(signal_gate(gate, READY));
    return !root || goes_at_once(group) ? signal_gate(gate, GO) : HX_OK;
}

hx_status collective_post(step *run, const group_set *groups, bool from_roots)
{
    step_gate *gate = run->gates;
    run->groups = groups;
    run->from_roots = from_roots;
    for (int g = 0; groups && g < groups->count; g++) {
        const hx_group *group = &groups->groups[g];
        for (int m = 0; m < group->size; m++)
            if ((m == group->root) != is_root(run, group))
                HX_TRY(open_gate(run, gate++, group, group->members[m]));
    }
    return HX_OK;
}

static hx_status answer_members(const hx_group *group, step_gate *gates)
{
    for (int k = 0; k < group->size - 1; k++)
        HX_TRY(await_gate(&gates[k], READY));
    for (int k = 0; k < group->size - 1 && !goes_at_once(group); k++)
        HX_TRY(signal_gate(&gates[k], GO));
    return HX_OK;
}

static hx_status start_as_root(step *run, const hx_group *group, const step_gate *gate,
                               MPI_Request *request)
{
    int *counts = run->shares;
    int *places = run->shares + group->size;
    char *all = NULL;
    int total = 0;
    for (int m = 0; m < group->size; m++) {
        const step_parcel *parcel = m == group->root ? NULL : gate++->parcel;
        all = all || !parcel ? all : parcel->packed;
        counts[m] = parcel ? (int)parcel->bytes : 0;
        places[m] = total;
        total += counts[m];
    }
    all = all ? all : run->scratch;
    return comm_check(run->from_roots
                          ? MPI_Iscatterv(all, counts, places, MPI_BYTE, MPI_IN_PLACE, 0, MPI_BYTE,
                                          group->root, group->comm, request)
                          : MPI_Igatherv(MPI_IN_PLACE, 0, MPI_BYTE, all, counts, places, MPI_BYTE,
                                         group->root, group->comm, request));
}

static hx_status start_as_member(const step *run, const hx_group *group, const step_parcel *parcel,
                                 MPI_Request *request)
{
    char *mine = parcel ? parcel->packed : run->scratch;
    const int count = parcel ? (int)parcel->bytes : 0;
    return comm_check(run->from_roots ? MPI_Iscatterv(NULL, NULL, NULL, MPI_BYTE, mine, count,
                                                      MPI_BYTE, group->root, group->comm, request)
                                      : MPI_Igatherv(mine, count, MPI_BYTE, NULL, NULL, NULL,
                                                     MPI_BYTE, group->root, group->comm, request));
}

/* All members start the collective, or none does. */
static hx_status start_group(step *run, const hx_group *group, step_gate *gates, comm_batch *batch)
{
    const bool root = is_root(run, group);
    bool goes = true;
    for (step_gate *gate = gates; gate < gates + count_gates(run, group); gate++) {
        HX_TRY(await_gate(gate, READY));
        HX_TRY(await_gate(gate, GO));
        goes &= !gate->signals[READY].lost && !gate->signals[GO].lost;
    }
    for (step_gate *gate = gates; gate < gates + count_gates(run, group); gate++) {
        if (gate->parcel && !goes)
            gate->parcel->transfer.lost = true;
        else if (gate->parcel && root == run->from_roots)
            comm_count(run->mapping->context, gate->parcel->bytes);
    }
    if (!goes || group->size == 1)
        return HX_OK;
    MPI_Request *request = &batch->requests[batch->count++];
    return root ? start_as_root(run, group, gates, request)
                : start_as_member(run, group, gates->parcel, request);
}

hx_status collective_run(step *run)
{
    const hx_group *first = run->groups->groups;
    comm_batch batch = {run->batch.requests + run->batch.count, 0};
    step_gate *gates = run->gates;
    for (int g = 0; g < run->groups->count; gates += count_gates(run, &first[g++]))
        if (is_root(run, &first[g]))
            HX_TRY(answer_members(&first[g], gates));
    gates = run->gates;
    for (int g = 0; g < run->groups->count; gates += count_gates(run, &first[g++]))
        HX_TRY(start_group(run, &first[g], gates, &batch));
    for (int64_t i = 0; i < batch.count; i++)
        HX_TRY(comm_check(
            comm_wait_one(run->mapping->context, &batch.requests[i], MPI_STATUS_IGNORE)));
    return HX_OK;
}
