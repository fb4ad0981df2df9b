#include "collectives.h"

static long over_all_ranks;

void collectives_note(MPI_Comm comm)
{
    int members = 0;
    int ranks = 0;
    PMPI_Comm_size(comm, &members);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    over_all_ranks += members == ranks && ranks > 1;
}

long collectives_over_all_ranks(void)
{
    return over_all_ranks;
}

#define LIST(...) __VA_ARGS__

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses) */
#define COUNT(name, parameters, arguments)                                                         \
    int __wrap_MPI_##name parameters                                                               \
    {                                                                                              \
        collectives_note(comm);                                                                    \
        return PMPI_##name arguments;                                                              \
    }

/* A collective that moves data, and its nonblocking form. */
#define COUNT_BOTH(name, nonblocking, parameters, arguments)                                       \
    COUNT(name, (LIST parameters, MPI_Comm comm), (LIST arguments, comm))                          \
    COUNT(nonblocking, (LIST parameters, MPI_Comm comm, MPI_Request * request),                    \
          (LIST arguments, comm, request))
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

COUNT_BOTH(Allgather, Iallgather,
           (const void *from, int sent, MPI_Datatype sent_type, void *to, int count,
            MPI_Datatype type),
           (from, sent, sent_type, to, count, type))
COUNT_BOTH(Allgatherv, Iallgatherv,
           (const void *from, int sent, MPI_Datatype sent_type, void *to, const int *counts,
            const int *places, MPI_Datatype type),
           (from, sent, sent_type, to, counts, places, type))
COUNT_BOTH(Allreduce, Iallreduce,
           (const void *from, void *to, int count, MPI_Datatype type, MPI_Op op),
           (from, to, count, type, op))
COUNT_BOTH(Alltoall, Ialltoall,
           (const void *from, int sent, MPI_Datatype sent_type, void *to, int count,
            MPI_Datatype type),
           (from, sent, sent_type, to, count, type))
COUNT_BOTH(Alltoallv, Ialltoallv,
           (const void *from, const int *sent, const int *starts, MPI_Datatype sent_type, void *to,
            const int *counts, const int *places, MPI_Datatype type),
           (from, sent, starts, sent_type, to, counts, places, type))
COUNT_BOTH(Bcast, Ibcast, (void *to, int count, MPI_Datatype type, int root),
           (to, count, type, root))
COUNT_BOTH(Exscan, Iexscan, (const void *from, void *to, int count, MPI_Datatype type, MPI_Op op),
           (from, to, count, type, op))
COUNT_BOTH(Gather, Igather,
           (const void *from, int sent, MPI_Datatype sent_type, void *to, int count,
            MPI_Datatype type, int root),
           (from, sent, sent_type, to, count, type, root))
COUNT_BOTH(Gatherv, Igatherv,
           (const void *from, int sent, MPI_Datatype sent_type, void *to, const int *counts,
            const int *places, MPI_Datatype type, int root),
           (from, sent, sent_type, to, counts, places, type, root))
COUNT_BOTH(Reduce, Ireduce,
           (const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, int root),
           (from, to, count, type, op, root))
COUNT_BOTH(Reduce_scatter, Ireduce_scatter,
           (const void *from, void *to, const int *counts, MPI_Datatype type, MPI_Op op),
           (from, to, counts, type, op))
COUNT_BOTH(Reduce_scatter_block, Ireduce_scatter_block,
           (const void *from, void *to, int count, MPI_Datatype type, MPI_Op op),
           (from, to, count, type, op))
COUNT_BOTH(Scan, Iscan, (const void *from, void *to, int count, MPI_Datatype type, MPI_Op op),
           (from, to, count, type, op))
COUNT_BOTH(Scatter, Iscatter,
           (const void *from, int sent, MPI_Datatype sent_type, void *to, int count,
            MPI_Datatype type, int root),
           (from, sent, sent_type, to, count, type, root))
COUNT_BOTH(Scatterv, Iscatterv,
           (const void *from, const int *sent, const int *starts, MPI_Datatype sent_type, void *to,
            int count, MPI_Datatype type, int root),
           (from, sent, starts, sent_type, to, count, type, root))

/* polling.c counts MPI_Ibarrier. */
COUNT(Barrier, (MPI_Comm comm), (comm))
COUNT(Comm_dup, (MPI_Comm comm, MPI_Comm *made), (comm, made))
COUNT(Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm *made), (comm, color, key, made))
COUNT(Comm_split_type, (MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm *made),
      (comm, kind, key, info, made))
COUNT(Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win *made), (info, comm, made))
COUNT(Win_create,
      (void *base, MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm, MPI_Win *made),
      (base, bytes, unit, info, comm, made))
