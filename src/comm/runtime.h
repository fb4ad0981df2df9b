/* What the library keeps once for the whole process: the life of MPI, and a few of its handles. */
#ifndef HIERAX_COMM_RUNTIME_H
#define HIERAX_COMM_RUNTIME_H

#include "comm/context.h"

typedef struct {
    MPI_Datatype ballot_type;
    MPI_Op ballot_op, min_op, max_op;
} comm_handles;

/* Starts MPI unless it runs, and makes the handles, which MPI_Finalize frees. */
hx_status comm_start_runtime(void);

/* Before the first context, in a program that calls from one thread: spares MPI its locks. */
void comm_expect_one_thread(void);

const comm_handles *comm_runtime_handles(void);
int comm_thread_level(void);

/* Between a call with +1 and one with -1, errors on MPI_COMM_WORLD return, unless the program's
 * other threads may rely on its handler. */
void comm_spare_world(int change);

/* Announces that a rank has ended, so that nothing collective can be freed any more. */
void comm_note_desertion(void);

/* Tells of the start (+1) or the end (-1) of a call that runs the program's callbacks. A rank that
 * exits from one leaves the others in the midst of an exchange, and only the launcher can end them.
 */
void hx_runtime_count_calls(int change);

#endif
