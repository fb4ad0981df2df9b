/* Errors that come from MPI. */
#include <string.h>

#include "comm/context.h"

void comm_describe(int code)
{
    /* The code's own text may be a stack of many lines; that of its class is one. Where the
     * class says nothing, as when MPI has no more communicators, the last line has the cause. */
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    int kind = MPI_ERR_UNKNOWN;
    MPI_Error_class(code, &kind);
    MPI_Error_string(kind == MPI_ERR_OTHER ? code : kind, text, &length);
    const char *last_break = strrchr(text, '\n');
    hx_set_message("MPI failed: %s", last_break ? last_break + 1 : text);
}

MPI_Errhandler comm_suspend_handler(MPI_Comm comm)
{
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_get_errhandler(comm, &handler);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    return handler;
}

void comm_restore_handler(MPI_Comm comm, MPI_Errhandler *handler)
{
    MPI_Comm_set_errhandler(comm, *handler);
    MPI_Errhandler_free(handler);
}
