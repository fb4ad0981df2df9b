/* Statuses and error messages, shared by libhierax-comm and libhierax. */
#ifndef HIERAX_STATUS_H
#define HIERAX_STATUS_H

#ifdef __cplusplus
extern "C" {
#endif

/* A collective call returns the same status, with the same message, on every rank. The exceptions
 * are HX_ERROR_MPI, and a NULL in place of the context or of the object that the call works on. */
typedef enum {
    HX_OK = 0,
    HX_ERROR_ARGUMENT,   /* a bad argument or input, or arguments that differ between ranks */
    HX_ERROR_MEMORY,     /* an allocation failed, or the problem cannot fit */
    HX_ERROR_MPI,        /* MPI reported an error */
    HX_ERROR_KERNEL,     /* the kernel failed, or gave an entry that is not finite */
    HX_ERROR_SINGULAR,   /* the matrix is singular to working precision */
    HX_ERROR_INDEFINITE, /* a matrix declared positive definite is not */
    HX_ERROR_ACCURACY,   /* the tolerance is out of reach */
    HX_ERROR_SYSTEM,     /* the operating system refused, as on a full disk */
    HX_ERROR_INTERRUPTED /* the program asked to stop, through hx_options */
} hx_status;

/* Local. One line on why this thread's latest failed call failed; the next one overwrites it. */
const char *hx_error_message(void);

#ifdef __cplusplus
}
#endif
#endif
