#include "comm/runtime.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/floats.h"
#include "comm/farewell.h"
#include "comm/hangup.h"
#include "comm/launcher.h"
#include "comm/reduction.h"
#include "comm/vote.h"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static comm_handles handles;
static atomic_int calls_under_way;
static atomic_bool has_lost_a_rank;

static struct {
    bool is_running, is_ours, is_over;
    bool is_forked; /* from one of several ranks, whose connections are not this process's */
    int thread_level, world_size;
    pid_t process;
    pthread_t thread; /* that came first */
} mpi = {.thread_level = MPI_THREAD_MULTIPLE};

static bool is_finalized(void)
{
    int ended = 0;
    MPI_Finalized(&ended);
    return ended;
}

bool comm_mpi_has_ended(void)
{
    return mpi.is_forked || has_lost_a_rank || is_finalized();
}

hx_status comm_check_caller(void)
{
    if (mpi.is_over)
        return hx_fail(HX_ERROR_MPI, "MPI has been finalized");
    if (mpi.is_forked)
        return hx_fail(HX_ERROR_MPI, "this process is a fork of a rank, and so cannot use MPI");
    if (mpi.thread_level < MPI_THREAD_SERIALIZED && !pthread_equal(pthread_self(), mpi.thread))
        return hx_fail(HX_ERROR_MPI, "MPI was started for one thread, and this is another; "
                                     "ask MPI_Init_thread for MPI_THREAD_MULTIPLE");
    return HX_OK;
}

/* MPI cannot be started twice, so it runs until exit. A rank that exits in the midst of its work
 * leaves MPI unfinalized, on which the launcher ends the job. From a callback and with status 0,
 * the job would then pass for a success, so that goes to MPI's error handler. */
static void end_mpi(int exit_status, void *unused)
{
    (void)unused;
    if (getpid() != mpi.process || is_finalized() || (exit_status != 0 && comm_has_contexts()))
        return;
    if (calls_under_way > 0) {
        (void)fflush(NULL);
        if (mpi.world_size > 1)
            MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_OTHER);
        return;
    }
    mpi.thread = pthread_self();
    comm_bid_farewell();
    MPI_Finalize();
}

static void note_fork(void)
{
    mpi.is_forked = mpi.world_size > 1;
}

static bool start_mpi(void)
{
    int started = 0;
    MPI_Initialized(&started);
    mpi.is_ours = !started;
    mpi.process = getpid();
    mpi.thread = pthread_self();
    if (!started &&
        (MPI_Init_thread(NULL, NULL, mpi.thread_level, &mpi.thread_level) != MPI_SUCCESS ||
         on_exit(end_mpi, NULL) != 0))
        return false;
    comm_reclaim_hangup();
    comm_mark_rank();
    return MPI_Query_thread(&mpi.thread_level) == MPI_SUCCESS &&
           MPI_Comm_size(MPI_COMM_WORLD, &mpi.world_size) == MPI_SUCCESS &&
           pthread_atfork(NULL, NULL, note_fork) == 0;
}

static int finish(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    if (calls_under_way == 0)
        comm_bid_farewell();
    comm_free_world();
    mpi.is_over = true;
    MPI_Op_free(&handles.max_op);
    MPI_Op_free(&handles.min_op);
    MPI_Op_free(&handles.ballot_op);
    return MPI_Type_free(&handles.ballot_type);
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF. */
static hx_status make_handles(void)
{
    int key = MPI_KEYVAL_INVALID;
    HX_TRY(comm_create_ballot_op(&handles.ballot_type, &handles.ballot_op));
    HX_TRY(comm_create_extreme_ops(&handles.min_op, &handles.max_op));
    HX_TRY(comm_check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish, &key, NULL)));
    HX_TRY(comm_check(MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL)));
    return comm_check(MPI_Comm_free_keyval(&key));
}

static void start_once(void)
{
    HX_DEFAULT_FLOATS;
    mpi.is_running = start_mpi() && make_handles() == HX_OK;
}

hx_status comm_start_runtime(void)
{
    int started = 0;
    if (is_finalized())
        return hx_fail(HX_ERROR_MPI, "MPI has been finalized, and cannot start again");
    MPI_Initialized(&started);
    if (!started)
        HX_TRY(comm_refuse_child_of_rank());
    pthread_once(&once, start_once);
    return mpi.is_running ? comm_check_caller() : hx_fail(HX_ERROR_MPI, "MPI could not start");
}

void comm_expect_one_thread(void)
{
    mpi.thread_level = MPI_THREAD_SERIALIZED;
}

const comm_handles *comm_runtime_handles(void)
{
    return &handles;
}

int comm_thread_level(void)
{
    return mpi.thread_level;
}

void comm_spare_world(int change)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static MPI_Errhandler handler;
    static int count;
    if (mpi.thread_level == MPI_THREAD_MULTIPLE && !mpi.is_ours)
        return;
    pthread_mutex_lock(&lock);
    if (count == 0)
        handler = comm_suspend_handler(MPI_COMM_WORLD);
    count += change;
    if (count == 0)
        comm_restore_handler(MPI_COMM_WORLD, &handler);
    pthread_mutex_unlock(&lock);
}

void comm_note_desertion(void)
{
    has_lost_a_rank = true;
}

void hx_runtime_count_calls(int change)
{
    calls_under_way += change;
}
