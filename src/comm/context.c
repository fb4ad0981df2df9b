/* The life of a context. */
#include "comm/context.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/floats.h"
#include "base/memory.h"
#include "comm/cores.h"
#include "comm/farewell.h"
#include "comm/launcher.h"
#include "comm/request.h"
#include "comm/runtime.h"
#include "comm/vote.h"

enum {
    PIECE_BYTES = 1 << 30, /* MPI-3 counts are ints, and MPICH's larger ones fail past 2 GiB */
    MAX_REQUESTS = 1 << 15 /* MPICH aborts at about 2^18 */
};

static hx_status set_up(hx_context *context, const hx_context *parent)
{
    HX_TRY(comm_check(MPI_Comm_rank(context->comm, &context->rank)));
    HX_TRY(comm_check(MPI_Comm_size(context->comm, &context->size)));
    if (!parent)
        return comm_share_cores(context);
    context->cores = parent->cores;
    context->crowded = parent->crowded;
    context->piece_bytes = parent->piece_bytes;
    context->max_requests = parent->max_requests;
    return HX_OK;
}

/* Builds a context in `draft` that owns `comm`, or else frees `comm`. */
static hx_status adopt(MPI_Comm comm, const hx_context *parent, hx_context *draft)
{
    *draft = (hx_context){.comm = comm, .piece_bytes = PIECE_BYTES, .max_requests = MAX_REQUESTS};
    const hx_status status = set_up(draft, parent);
    if (status != HX_OK)
        MPI_Comm_free(&draft->comm);
    return status;
}

/* Moves the draft, if this rank has one, to the heap, provided that all the `voters` can. */
static hx_status publish(hx_context *voters, hx_status status, hx_context *draft,
                         hx_context **result)
{
    hx_context *context = NULL;
    if (status == HX_OK)
        status = comm_check_result(result);
    if (status == HX_OK && draft)
        status = HX_NEW(context, 1);
    status = comm_agree(voters, status);
    if (status != HX_OK || !context || !result) {
        if (draft)
            MPI_Comm_free(&draft->comm);
        free(context);
        return status;
    }
    *context = *draft;
    context->traffic = (hx_traffic){0};
    comm_enlist(context);
    *result = context;
    return HX_OK;
}

/* The caller's error handler may abort, so it is set aside meanwhile. The copy inherits ours. */
static hx_status duplicate_foreign(MPI_Comm comm, MPI_Comm *copy)
{
    int inter = 0;
    if (comm == MPI_COMM_NULL)
        return hx_fail(HX_ERROR_ARGUMENT, "the communicator is MPI_COMM_NULL");
    HX_TRY(comm_check(MPI_Comm_test_inter(comm, &inter)));
    if (inter)
        return hx_fail(HX_ERROR_ARGUMENT, "a context cannot be made on an intercommunicator");
    MPI_Errhandler handler = comm_suspend_handler(comm);
    const int code = MPI_Comm_dup(comm, copy);
    comm_restore_handler(comm, &handler);
    return comm_check(code);
}

static hx_status create_on(MPI_Comm comm, hx_context **context)
{
    MPI_Comm copy = MPI_COMM_NULL;
    hx_context draft;
    HX_TRY(duplicate_foreign(comm, &copy));
    HX_TRY(adopt(copy, NULL, &draft));
    return publish(&draft, HX_OK, &draft, context);
}

/* It lasts from the first context of all ranks until MPI ends. Each later one begins with a vote on
 * it, which a rank that has ended in between can answer. */
static hx_context world;

static hx_status create_on_world(hx_context **context)
{
    if (world.is_internal) {
        HX_TRY(comm_vote(&world, HX_OK, (comm_call){.name = "hx_context_create"}));
    } else {
        MPI_Comm copy = MPI_COMM_NULL;
        HX_TRY(duplicate_foreign(MPI_COMM_WORLD, &copy));
        HX_TRY(adopt(copy, NULL, &world));
        world.is_internal = true;
        comm_enlist(&world);
    }
    return create_on(world.comm, context);
}

void comm_free_world(void)
{
    if (world.is_internal && !comm_mpi_has_ended())
        MPI_Comm_free(&world.comm);
}

hx_status hx_context_create(MPI_Comm comm, hx_context **context)
{
    /* Threads must not overlap in collective calls on one communicator, and all have these two. */
    static pthread_mutex_t world_turn = PTHREAD_MUTEX_INITIALIZER;
    static pthread_mutex_t self_turn = PTHREAD_MUTEX_INITIALIZER;
    HX_DEFAULT_FLOATS;
    if (context)
        *context = NULL;
    HX_TRY(comm_start_runtime());
    int launched = 1;
    HX_TRY(comm_check(MPI_Comm_size(MPI_COMM_WORLD, &launched)));
    if (comm != MPI_COMM_SELF)
        HX_TRY(comm_check_launcher(launched));
    if (comm != MPI_COMM_WORLD && comm != MPI_COMM_SELF)
        return create_on(comm, context);
    pthread_mutex_t *turn = comm == MPI_COMM_WORLD ? &world_turn : &self_turn;
    pthread_mutex_lock(turn);
    const hx_status status =
        comm == MPI_COMM_WORLD ? create_on_world(context) : create_on(comm, context);
    pthread_mutex_unlock(turn);
    return status;
}

hx_status hx_context_create_world(hx_context **context)
{
    return hx_context_create(MPI_COMM_WORLD, context);
}

hx_status hx_context_create_fortran(MPI_Fint comm, hx_context **context)
{
    if (context)
        *context = NULL;
    HX_TRY(comm_start_runtime()); /* a handle has no meaning before */
    return hx_context_create(MPI_Comm_f2c(comm), context);
}

/* Finishes a duplicate or a split, given the result of the MPI call that made `comm`. */
static hx_status derive(hx_context *parent, int code, MPI_Comm comm, hx_context **result)
{
    hx_context draft;
    hx_status status = comm_check(code);
    const bool member = status == HX_OK && comm != MPI_COMM_NULL;
    if (member)
        status = adopt(comm, parent, &draft);
    return publish(parent, status, member && status == HX_OK ? &draft : NULL, result);
}

hx_status hx_context_duplicate(hx_context *context, hx_context **copy)
{
    if (copy)
        *copy = NULL;
    HX_TRY(comm_vote(context, HX_OK, (comm_call){.name = __func__}));
    MPI_Comm comm = MPI_COMM_NULL;
    const int code = MPI_Comm_dup(context->comm, &comm);
    return derive(context, code, comm, copy);
}

hx_status hx_context_split(hx_context *context, int color, int key, hx_context **part)
{
    if (part)
        *part = NULL;
    HX_TRY(comm_vote(context, HX_OK, (comm_call){.name = __func__}));
    MPI_Comm comm = MPI_COMM_NULL;
    const int code = MPI_Comm_split(context->comm, color < 0 ? MPI_UNDEFINED : color, key, &comm);
    return derive(context, code, comm, part);
}

void hx_context_destroy(hx_context **context)
{
    if (!context || !*context)
        return;
    /* A rank that is still in another call fails there, and then comes here. */
    hx_status status = HX_OK;
    do
        status = hx_cancel_all(*context, 0, NULL);
    while (status != HX_OK && status != HX_ERROR_MPI);
    if (!comm_mpi_has_ended())
        MPI_Comm_free(&(*context)->comm);
    comm_delist(*context);
    while ((*context)->requests)
        comm_request_free((*context)->requests);
    free(*context);
    *context = NULL;
}

int hx_context_rank(const hx_context *context)
{
    return context->rank;
}

int hx_context_size(const hx_context *context)
{
    return context->size;
}

int hx_context_previous(const hx_context *context)
{
    return (context->rank > 0 ? context->rank : context->size) - 1;
}

int hx_context_next(const hx_context *context)
{
    return (context->rank + 1) % context->size;
}

int hx_context_cores(const hx_context *context)
{
    return context->cores;
}

bool hx_context_congruent(const hx_context *a, const hx_context *b)
{
    int result = MPI_UNEQUAL;
    if (a && b)
        MPI_Comm_compare(a->comm, b->comm, &result);
    return result == MPI_IDENT || result == MPI_CONGRUENT;
}

hx_traffic hx_context_traffic(const hx_context *context)
{
    return context->traffic;
}
