/* What defines a matrix: points, and a kernel that gives the entries between them. */
#ifndef HIERAX_KERNEL_H
#define HIERAX_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <hierax/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* This rank's points: any number of them, in any order. They are copied where they are passed.
 * A point's global index is its place in the ranks' clouds laid end to end. */
typedef struct {
    int64_t count;
    int dimension;             /* 1, 2 or 3 */
    const double *coordinates; /* `dimension` values a point */
    const double *radii;       /* of each point's support; may be NULL */
    const void *payloads;      /* whatever else the kernel needs of a point; may be NULL */
    size_t payload_size;       /* bytes a point */
} hx_cloud;

/* The rows, or the columns, of a block: one item for each unknown. */
typedef struct {
    int64_t count;
    const double *x, *y, *z; /* zero beyond the cloud's dimension */
    const int64_t *index;    /* the point's global index */
    const int *component;    /* which of the point's unknowns */
    const void *payloads;    /* its point's, end to end; NULL if the cloud has none */
} hx_points;

/* Writes entry (i, j) to block[i + j * rows->count], as a double or a double complex, and returns
 * 0. Any other value, or an entry that is not finite, fails the call in progress on every rank with
 * HX_ERROR_KERNEL. Any rank may be asked for any entry, again and again, and must give the same
 * value. The arrays last only for the call, which must not use the solver or communicate. */
typedef int (*hx_entries)(void *data, const hx_points *rows, const hx_points *columns, void *block);

typedef enum {
    HX_GENERAL,
    HX_SYMMETRIC,        /* equal to its transpose, real or complex */
    HX_POSITIVE_DEFINITE /* Hermitian if complex */
} hx_symmetry;

/* Every field but `entries` may be left zero. All but `entries`, `data` and `thread_safe` are the
 * same on every rank. */
typedef struct {
    hx_entries entries;
    void *data; /* passed to `entries`; it must outlive every solver that uses the kernel */
    hx_symmetry symmetry;
    bool is_complex;
    bool thread_safe;  /* `entries` may run on several threads at once; else a rank uses one */
    int unknowns;      /* at each point; 0 means 1 */
    double lengths[3]; /* the kernel's length scale along each axis, if these differ */
    /* Promises that entries between distant points vary smoothly with their coordinates. Without
     * it, every entry is compared with the compressed matrix, in quadratic time. */
    bool smooth;
    double periods[3]; /* of the entries along each axis; 0 for none */
} hx_kernel;

#ifdef __cplusplus
}
#endif
#endif
