#include "comm/cores.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/affinity.h"
#include "base/headroom.h"
#include "base/memory.h"
#include "base/system.h"
#include "comm/runtime.h"

/* A processor is a hardware thread; a core goes by the number of its first processor. */
typedef struct {
    int processors[CPU_SETSIZE], cores[CPU_SETSIZE];
} usage;

static int core_of(int processor)
{
    char folder[64];
    (void)snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu%d/topology", processor);
    const double first = hx_system_number(folder, "thread_siblings_list", "", processor);
    return first >= 0 && first < processor ? (int)first : processor;
}

static void mark_allowed(usage *mine)
{
    cpu_set_t allowed;
    hx_allowed_processors(&allowed);
    for (int i = 0; i < CPU_SETSIZE; i++)
        if (CPU_ISSET(i, &allowed)) {
            mine->processors[i] = 1;
            mine->cores[core_of(i)] = 1;
        }
}

/* The whole part of the sum of 1 / users, over what this rank uses. */
static int share(const int *mine, const int *users)
{
    double sum = 1e-9; /* so that six sixths make one */
    for (int i = 0; i < CPU_SETSIZE; i++)
        if (mine[i])
            sum += 1.0 / users[i];
    return (int)sum;
}

/* This rank's share of the processor time that its cgroup may use. */
static hx_status share_quota(MPI_Comm node, double *processors)
{
    const hx_quota quota = hx_cgroup_quota();
    MPI_Comm group = MPI_COMM_NULL;
    HX_TRY(comm_check(MPI_Comm_split(node, (int)(quota.group % INT_MAX), 0, &group)));
    int users = 1;
    const int code = MPI_Comm_size(group, &users);
    MPI_Comm_free(&group);
    *processors = quota.processors / users;
    return comm_check(code);
}

/* Counts the ranks in each of this rank's memory cgroups, which some launchers make for each. */
static hx_status share_memory(hx_context *context, MPI_Comm node)
{
    hx_sharers sharers = {0};
    HX_TRY(comm_check(MPI_Comm_size(node, &sharers.node_ranks)));
    hx_cgroup_list(&sharers);
    const int64_t count = (int64_t)sharers.node_ranks * HX_CGROUP_DEPTH;
    uint64_t *groups = NULL;
    hx_status status = comm_agree(context, HX_NEW(groups, count));
    if (status == HX_OK)
        status = comm_check(MPI_Allgather(sharers.groups, HX_CGROUP_DEPTH, MPI_UINT64_T, groups,
                                          HX_CGROUP_DEPTH, MPI_UINT64_T, node));
    for (int64_t i = 0; status == HX_OK && i < count; i++)
        for (int level = 0; level < HX_CGROUP_DEPTH; level++)
            sharers.ranks[level] += groups[i] == sharers.groups[level];
    free(groups);
    if (status == HX_OK)
        hx_headroom_share(&sharers);
    return status;
}

static hx_status survey_node(hx_context *context, MPI_Comm node, usage *users, double *quota)
{
    HX_TRY(share_memory(context, node));
    HX_TRY(comm_check(MPI_Allreduce(MPI_IN_PLACE, users, 2 * CPU_SETSIZE, MPI_INT, MPI_SUM, node)));
    return share_quota(node, quota);
}

static hx_status count_users(hx_context *context, usage *users, double *quota)
{
    MPI_Comm node = MPI_COMM_NULL;
    HX_TRY(comm_check(
        MPI_Comm_split_type(context->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node)));
    const hx_status status = survey_node(context, node, users, quota);
    MPI_Comm_free(&node);
    return status;
}

hx_status comm_share_cores(hx_context *context)
{
    usage mine = {0};
    mark_allowed(&mine);
    usage users = mine;
    double quota = INFINITY;
    HX_TRY(count_users(context, &users, &quota));
    const int cores = (int)fmin(share(mine.cores, users.cores), quota);
    int crowded = share(mine.processors, users.processors) == 0 || quota < 1;
    HX_TRY(comm_check(MPI_Allreduce(MPI_IN_PLACE, &crowded, 1, MPI_INT, MPI_MAX, context->comm)));
    /* That level forbids a second thread, even one that calls no MPI. */
    context->cores = cores > 0 && comm_thread_level() != MPI_THREAD_SINGLE ? cores : 1;
    context->crowded = crowded;
    return HX_OK;
}
