/* The context: a group of ranks, with a space of messages of its own.
 *
 * These rules hold for every call that takes a context, or an object made on one.
 * - All ranks make a collective call, in the same order. If an argument is bad on one rank, or
 *   differs where it must not (HX_ERROR_ARGUMENT), or if one rank runs out of memory
 *   (HX_ERROR_MEMORY), all return that status and message, and nothing is left in flight.
 * - A NULL context is HX_ERROR_ARGUMENT, on that rank alone. So is HX_ERROR_MPI, which any call
 *   that communicates can return, and after which the context should be given up.
 * - Counts are in elements and may have any size. A buffer of no elements may be NULL.
 * - A call is HX_ERROR_MPI if another rank has ended without making it, or in a fork of one of
 *   several ranks.
 * - A context takes calls from one thread at a time. Threads may use different contexts at once if
 *   MPI has MPI_THREAD_MULTIPLE. Below MPI_THREAD_SERIALIZED, a second thread gets HX_ERROR_MPI. */
#ifndef HIERAX_CONTEXT_H
#define HIERAX_CONTEXT_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <hierax/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    HX_BYTE,
    HX_INT64,
    HX_FLOAT,
    HX_DOUBLE,
    HX_COMPLEX_FLOAT,
    HX_COMPLEX_DOUBLE
} hx_type;

/* Local. The bytes of one element; 0 if there is no such type. */
size_t hx_type_size(hx_type type);

typedef struct hx_context hx_context;

/* Collective over `comm`, an intracommunicator. The context works on a duplicate, so the caller may
 * use or free `comm` at will. If MPI is not running, this starts it with MPI_THREAD_MULTIPLE and
 * finalizes it when the process exits. The caller owns the context; on failure it is NULL.
 * HX_ERROR_MPI if the launcher is another MPI's, or if a rank started this process. */
hx_status hx_context_create(MPI_Comm comm, hx_context **context);

/* Collective. The same, on all ranks that were launched: one, if there was no launcher. */
hx_status hx_context_create_world(hx_context **context);

/* Collective. The same, from a Fortran handle, such as mpi4py's `comm.py2f()`. */
hx_status hx_context_create_fortran(MPI_Fint comm, hx_context **context);

/* Collective. A new context of the same ranks, which the caller owns. */
hx_status hx_context_duplicate(hx_context *context, hx_context **copy);

/* Collective. A new context, which the caller owns, of the ranks that pass the same color, ordered
 * by key and then by rank. A negative color gives NULL. */
hx_status hx_context_split(hx_context *context, int color, int key, hx_context **part);

/* Collective. Ends and frees the requests still open, whose handles become invalid; then frees the
 * context and clears the handle, which may be empty. Destroy other objects made on it first. */
void hx_context_destroy(hx_context **context);

/* Local. This rank's number, the number of ranks, and this rank's neighbors on their ring. */
int hx_context_rank(const hx_context *context);
int hx_context_size(const hx_context *context);
int hx_context_previous(const hx_context *context);
int hx_context_next(const hx_context *context);

/* Local. This rank's share of the physical cores that it may run on, at least 1. A core that k
 * ranks may use counts 1/k, and a cgroup's CPU quota is shared likewise. Duplicates and splits keep
 * the share of their parent. It is 1 under MPI_THREAD_SINGLE, which allows no other thread. */
int hx_context_cores(const hx_context *context);

/* Local. Whether two contexts have the same ranks in the same order. False if either is NULL. */
bool hx_context_congruent(const hx_context *a, const hx_context *b);

typedef struct {
    double seconds;
    int64_t messages, bytes; /* sent */
} hx_traffic;

/* Local. All that this rank has moved on the context, plans included. A collective operation of MPI
 * counts as one message, of the bytes that this rank gives. */
hx_traffic hx_context_traffic(const hx_context *context);

/* Collective. HX_OK if all ranks pass it; else the status and message of the first that did not. */
hx_status hx_agree(hx_context *context, hx_status status);

/* Collective. Returns once every rank has called it. */
hx_status hx_barrier(hx_context *context);

#ifdef __cplusplus
}
#endif
#endif
