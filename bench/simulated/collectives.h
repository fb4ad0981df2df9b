/* A count of MPI's collective calls, taken through the linker's --wrap. */
#ifndef HIERAX_BENCH_COLLECTIVES_H
#define HIERAX_BENCH_COLLECTIVES_H

#include <mpi.h>

/* Counts a call, if its communicator holds all ranks and they are several. */
void collectives_note(MPI_Comm comm);
/* This rank's count so far. */
long collectives_over_all_ranks(void);

#endif
