/* What the environment says of the launcher that started this process. */
#ifndef HIERAX_COMM_LAUNCHER_H
#define HIERAX_COMM_LAUNCHER_H

#include <hierax/status.h>

/* Before MPI starts. HX_ERROR_MPI in the child of a rank, which inherits the launcher's variables
 * but not its connection: MPI would abort, or wait forever. */
hx_status comm_refuse_child_of_rank(void);

/* Once MPI runs. Marks the environment, so that this process's children can tell. */
void comm_mark_rank(void);

/* HX_ERROR_MPI if the launcher started several processes, of which MPI sees this one alone. */
hx_status comm_check_launcher(int world_size);

#endif
