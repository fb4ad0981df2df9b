/* Mends three faults of SimGrid 3.32, through the linker's --wrap:
 * - its pause after a failed poll grows over the whole run, and a short fixed one is too slow to
 *   simulate;
 * - its MPI_Ibarrier ends once rank 0 has entered, which hangs a nonblocking consensus;
 * - it remembers each request that a test completes, and searches them all at every later one. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "collectives.h"

/* Declared here, so that the linters need no SimGrid. */
double simgrid_get_clock(void);
int smpi_usleep(unsigned microseconds);

static const double BARRIER_ROUND_SECONDS = 1.5e-6;
static const double SAME_WAIT_SECONDS = 5e-6; /* polls this close belong to one wait */
static const double PAUSE_SHARE = 0.05;       /* of the wait so far */
enum { LONGEST_PAUSE_MICROSECONDS = 50 };

typedef struct {
    long arrivals;
    double latest;
} barrier;

/* Simulated ranks share an address space, but not their static variables. No rank is more than one
 * barrier ahead of another, so two take turns. */
static barrier *barriers;
static long entered;
static int ranks;
static double waiting_since, last_poll = -1;

static MPI_Request barrier_request(void)
{
    return (MPI_Request)(size_t)&entered;
}

static void pause_unless(bool is_done)
{
    const double now = simgrid_get_clock();
    if (now - last_poll > SAME_WAIT_SECONDS)
        waiting_since = now;
    const double microseconds = 1e6 * PAUSE_SHARE * (now - waiting_since);
    if (!is_done)
        smpi_usleep((unsigned)fmin(fmax(microseconds, 1), LONGEST_PAUSE_MICROSECONDS));
    last_poll = is_done ? -1 : simgrid_get_clock();
}

static bool barrier_has_ended(void)
{
    const barrier *present = &barriers[entered % 2];
    return present->arrivals == (entered + 1) / 2 * ranks &&
           simgrid_get_clock() >= present->latest + BARRIER_ROUND_SECONDS * log2(ranks);
}

/* A test, as a wait for one of the requests or for an empty message from this rank to itself. */
static int test_any(int count, MPI_Request *requests, int *index, int *flag, MPI_Status *status)
{
    static MPI_Request echo;
    static bool has_echo;
    if (!has_echo) {
        PMPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &echo);
        PMPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF);
    }
    MPI_Request all[count + 1];
    bool is_active = false;
    for (int i = 0; i < count; i++)
        is_active |= (all[i] = requests[i]) != MPI_REQUEST_NULL;
    all[count] = echo;
    const int code = PMPI_Waitany(count + 1, all, index, status);
    *flag = *index < count || !is_active;
    has_echo = *index < count;
    if (has_echo)
        requests[*index] = MPI_REQUEST_NULL;
    *index = *index < count ? *index : MPI_UNDEFINED;
    return code;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
int __wrap_MPI_Init(int *argc, char ***argv)
{
    static barrier pair[2];
    PMPI_Init(argc, argv);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    barriers = pair;
    return PMPI_Bcast(&barriers, sizeof barriers, MPI_BYTE, 0, MPI_COMM_WORLD);
}

/* One barrier at a time, which MPI_Test completes. */
int __wrap_MPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
    int members = 0;
    PMPI_Comm_size(comm, &members);
    if (members != ranks) {
        (void)fputs("only a barrier of all ranks can be simulated\n", stderr);
        abort();
    }
    collectives_note(comm);
    smpi_usleep(0); /* charges the computation so far */
    barriers[++entered % 2].arrivals++;
    barriers[entered % 2].latest = simgrid_get_clock();
    *request = barrier_request();
    return MPI_SUCCESS;
}

int __wrap_MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    int code = MPI_SUCCESS;
    if (*request != barrier_request())
        code = test_any(1, request, &(int){0}, flag, status);
    else if ((*flag = barrier_has_ended()))
        *request = MPI_REQUEST_NULL;
    pause_unless(*flag);
    return code;
}

int __wrap_MPI_Testany(int count, MPI_Request *requests, int *index, int *flag, MPI_Status *status)
{
    return test_any(count, requests, index, flag, status);
}

int __wrap_MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    const int code = PMPI_Iprobe(source, tag, comm, flag, status);
    pause_unless(*flag);
    return code;
}
/* NOLINTEND(bugprone-reserved-identifier) */
