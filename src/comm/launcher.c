#include "comm/launcher.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "comm/vote.h"

/* "connection:process". A launcher that a rank runs gives its own ranks other connections. */
static const char MARK[] = "HIERAX_RANK";

static int64_t number_in(const char *variable, int64_t otherwise)
{
    const char *text = getenv(variable);
    return text && *text ? strtoll(text, NULL, 10) : otherwise;
}

/* The inode of the socket that Hydra or Slurm gave this rank; 0 if there is none. */
static int64_t socket_to_launcher(void)
{
    struct stat about;
    const bool is_open = fstat((int)number_in("PMI_FD", -1), &about) == 0;
    return is_open && S_ISSOCK(about.st_mode) ? (int64_t)about.st_ino : 0;
}

/* A digest of how this process reaches its launcher; 0 if it has none. */
static int64_t connection(void)
{
    static const char *const VARIABLES[] = {"PMI_PORT", "PMI_ID", "PMIX_NAMESPACE", "PMIX_RANK"};
    int64_t digest = socket_to_launcher();
    for (size_t i = 0; i < sizeof VARIABLES / sizeof *VARIABLES; i++) {
        const char *text = getenv(VARIABLES[i]);
        if (text)
            digest = comm_digest(digest, comm_digest_bytes(text, (int64_t)strlen(text)));
    }
    return digest;
}

hx_status comm_refuse_child_of_rank(void)
{
    const char *mark = getenv(MARK);
    const char *process = mark ? strchr(mark, ':') : NULL;
    const bool is_taken = process && strtoll(mark, NULL, 10) == connection() &&
                          strtol(process + 1, NULL, 10) != getpid();
    if (is_taken || (getenv("PMI_FD") && connection() == 0))
        return hx_fail(HX_ERROR_MPI,
                       "a rank of an MPI job started this process, so it cannot start MPI itself; "
                       "use ranks in place of child processes, or run without a launcher");
    return HX_OK;
}

void comm_mark_rank(void)
{
    char mark[48];
    const int64_t digest = connection();
    (void)snprintf(mark, sizeof mark, "%" PRId64 ":%ld", digest, (long)getpid());
    if (digest != 0)
        setenv(MARK, mark, true);
}

/* The variable that tells of several processes, or NULL. An mpiexec may run under Slurm, whose
 * count is then of its daemons. The shell of `srun --pty` is alone, whatever the count. */
static const char *witness_of_others(void)
{
    static const char *const SIZES[] = {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE"};
    const char *witness = NULL;
    for (size_t i = 0; i < sizeof SIZES / sizeof *SIZES; i++) {
        const int64_t count = number_in(SIZES[i], 0);
        if (count == 1)
            return NULL;
        witness = count > 1 ? SIZES[i] : witness;
    }
    if (witness || getenv("SLURM_PTY_PORT"))
        return witness;
    if (number_in("SLURM_STEP_NUM_TASKS", 0) > 1)
        return "SLURM_STEP_NUM_TASKS";
    return number_in("PMIX_RANK", 0) > 0 ? "PMIX_RANK" : NULL;
}

hx_status comm_check_launcher(int world_size)
{
    const char *witness = world_size == 1 ? witness_of_others() : NULL;
    if (!witness)
        return HX_OK;
    return hx_fail(HX_ERROR_MPI,
                   "the launcher started several processes (%s is %s), but MPI sees this one "
                   "alone; use a launcher that suits this MPI, as 'pkg-config --variable=mpiexec "
                   "hierax-comm' names, or unset that variable to run alone",
                   witness, getenv(witness));
}
