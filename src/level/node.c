#include "level/node.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/memory.h"
#include "level/group.h"

enum {
    RING_BUDGET = 512 << 10, /* bytes that a rank spends on its rings, within these bounds: */
    MIN_SLOT_BYTES = 512,
    MAX_SLOT_BYTES = 32 << 10
};

/* Linux backs shared windows with sparse files here, and kills a process that touches a page for
 * which there is no room. MPI's own queues grow there too, so we take at most half of the rest. */
static bool room_for(double bytes)
{
    struct statvfs space;
    return statvfs("/dev/shm", &space) != 0 ||
           2 * bytes <= (double)space.f_bavail * (double)space.f_frsize;
}

/* Zeroes memory through the kernel, which reports a missing page rather than raise SIGBUS. */
static bool claim_pages(char *memory, int64_t bytes)
{
    const int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    if (zeros < 0)
        return false;
    int64_t done = 0;
    for (ssize_t got = 1; got > 0 && done < bytes; done += hx_max(got, 0))
        got = read(zeros, memory + done, (size_t)(bytes - done));
    close(zeros);
    return done == bytes;
}

/* Collective over the node. It also orders each rank's earlier stores before others' later loads.
 */
static bool on_all(const node_memory *node, hx_context *context, bool mine)
{
    int all = mine;
    MPI_Request request = MPI_REQUEST_NULL;
    atomic_thread_fence(memory_order_seq_cst);
    const int code = MPI_Iallreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, node->comm, &request);
    const bool agreed = comm_finish(context, code, &request) == HX_OK && all;
    atomic_thread_fence(memory_order_seq_cst);
    return agreed;
}

/* MPI defines loads and stores in shared windows only in its unified memory model. */
static bool locate_segments(const node_memory *node, node_window *made)
{
    int *model = NULL;
    int known = 0;
    MPI_Win_set_errhandler(made->window, MPI_ERRORS_RETURN);
    MPI_Win_get_attr(made->window, MPI_WIN_MODEL, (void *)&model, &known);
    for (int r = 0; r < node->size; r++) {
        MPI_Aint bytes = 0;
        int unit = 0;
        char *start = NULL;
        if (MPI_Win_shared_query(made->window, r, &bytes, &unit, (void *)&start) != MPI_SUCCESS)
            return false;
        made->segments[r] = start + (-(uintptr_t)start & (NODE_LINE - 1));
    }
    return known && *model == MPI_WIN_UNIFIED;
}

/* Collective over the node. Gives the window shared memory on all of its ranks, or on none. */
static void share(const node_memory *node, hx_context *context, node_window *made)
{
    const int64_t page = sysconf(_SC_PAGESIZE);
    double total = (double)made->bytes + NODE_LINE + (double)page;
    MPI_Request request = MPI_REQUEST_NULL;
    int code = MPI_Iallreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, node->comm, &request);
    if (!on_all(node, context, comm_finish(context, code, &request) == HX_OK && room_for(total)))
        return;
    void *start = NULL;
    const int64_t padded = (made->bytes + NODE_LINE + page - 1) / page * page;
    code = MPI_Win_allocate_shared(padded, 1, MPI_INFO_NULL, node->comm, &start, &made->window);
    if (!on_all(node, context, code == MPI_SUCCESS))
        made->window = MPI_WIN_NULL; /* only all ranks together could free it */
    else if (on_all(node, context,
                    locate_segments(node, made) &&
                        claim_pages(made->segments[node->rank], made->bytes)))
        made->mine = made->segments[node->rank];
    else
        MPI_Win_free(&made->window);
}

static hx_status new_window(const node_memory *node, int64_t bytes, node_window **made)
{
    if (bytes < 0 || bytes > INT64_MAX / 2)
        return hx_fail(HX_ERROR_ARGUMENT, "a buffer cannot have %.3g bytes", (double)bytes);
    *made = hx_alloc(1, sizeof **made + (size_t)node->size * sizeof(char *));
    if (!*made)
        return HX_ERROR_MEMORY;
    (*made)->window = MPI_WIN_NULL;
    (*made)->bytes = bytes;
    return HX_OK;
}

static void free_window(node_window *old)
{
    if (old && old->window == MPI_WIN_NULL)
        free(old->mine);
    else if (old && !comm_mpi_has_ended())
        MPI_Win_free(&old->window);
    free(old);
}

/* Lists the ranks in `whole` of the members of `part`. */
static void read_members(MPI_Comm part, MPI_Comm whole, int *members)
{
    MPI_Group some = MPI_GROUP_NULL;
    MPI_Group all = MPI_GROUP_NULL;
    int size = 0;
    MPI_Comm_size(part, &size);
    MPI_Comm_group(part, &some);
    MPI_Comm_group(whole, &all);
    for (int m = 0; m < size; m++)
        MPI_Group_translate_ranks(some, 1, &m, all, &members[m]);
    MPI_Group_free(&some);
    MPI_Group_free(&all);
}

static hx_status find_node(node_memory *node, const hx_context *context)
{
    const int code =
        MPI_Comm_split_type(context->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node->comm);
    HX_TRY(group_check_comm(code, &node->comm));
    MPI_Comm_rank(node->comm, &node->rank);
    MPI_Comm_size(node->comm, &node->size);
    const int64_t share = RING_BUDGET / NODE_SLOTS / node->size / NODE_LINE * NODE_LINE;
    node->slot_bytes = hx_min(hx_max(share, MIN_SLOT_BYTES), MAX_SLOT_BYTES);
    HX_TRY(HX_NEW(node->members, node->size));
    HX_TRY(HX_NEW(node->peers, node->size));
    read_members(node->comm, context->comm, node->members);
    return new_window(node, node->size * node_ring_bytes(node), &node->rings);
}

hx_status node_open(node_memory *node, hx_context *context, bool required)
{
    if (context->size == 1)
        return HX_OK;
    HX_TRY(comm_agree(context, find_node(node, context)));
    hx_status status = HX_OK;
    if (node->size > 1)
        share(node, context, node->rings);
    if (required && node->size > 1 && !node->rings->mine)
        status = hx_fail(HX_ERROR_MEMORY, "the shared transport finds no room in /dev/shm");
    if (!node->rings->mine)
        node_close(node);
    return comm_agree(context, status);
}

void node_close(node_memory *node)
{
    while (node->buffers)
        node_buffer_destroy(node, node->buffers->mine);
    free_window(node->rings);
    free(node->members);
    free(node->peers);
    group_free_comm(&node->comm);
    *node = (node_memory){.comm = MPI_COMM_NULL};
}

hx_status node_buffer_create(node_memory *node, hx_context *context, int64_t bytes, void **buffer)
{
    node_window *made = NULL;
    hx_status status = comm_check_result(buffer);
    status = comm_agree(context, status == HX_OK ? new_window(node, bytes, &made) : status);
    if (status == HX_OK) {
        if (node->rings)
            share(node, context, made);
        status = comm_agree(context, made->mine ? HX_OK : HX_NEW(made->mine, bytes));
    }
    if (status != HX_OK) {
        free_window(made);
        return status;
    }
    made->id = node->buffers_made++;
    made->next = node->buffers;
    node->buffers = made;
    node->shared_buffers += made->window != MPI_WIN_NULL;
    *buffer = made->mine;
    return HX_OK;
}

hx_status node_open_outbox(node_memory *node, hx_context *context)
{
    void *memory = NULL;
    if (node->outbox)
        return HX_OK;
    HX_TRY(node_buffer_create(node, context, node->rings ? NODE_OUTBOX_BYTES : 0, &memory));
    node->outbox = node->buffers;
    return HX_OK;
}

void node_buffer_destroy(node_memory *node, const void *buffer)
{
    for (node_window **place = &node->buffers; *place; place = &(*place)->next) {
        node_window *old = *place;
        if (old->mine == buffer) {
            *place = old->next;
            node->shared_buffers -= old->window != MPI_WIN_NULL;
            free_window(old);
            return;
        }
    }
}
