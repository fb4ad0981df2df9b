#include "comm/hangup.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>

/* The handler leads to its library, which an MPI's plugin may have loaded out of our sight. */
__attribute__((constructor)) void comm_reclaim_hangup(void)
{
    struct sigaction action;
    Dl_info handler;
    if (getenv("UCX_DEBUG_SIGNO") || sigaction(SIGHUP, NULL, &action) != 0 ||
        !dladdr(*(void **)&action.sa_handler, &handler))
        return;
    void *library = dlopen(handler.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return;
    void (*disable)(int) = NULL; /* of <ucs/debug/debug.h> */
    Dl_info found;
    *(void **)&disable = dlsym(library, "ucs_debug_disable_signal");
    if (disable && dladdr(*(void **)&disable, &found) && found.dli_fbase == handler.dli_fbase)
        disable(SIGHUP);
    dlclose(library);
}
