/* Typed collectives. The rules in context.h apply. Types, reductions, roots and plain counts must
 * be the same on all ranks. Buffers must not overlap, except where a call allows it. */
#ifndef HIERAX_COLLECTIVE_H
#define HIERAX_COLLECTIVE_H

#include <hierax/message.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Collective. Every rank's data becomes the root's. */
hx_status hx_broadcast(hx_context *context, hx_type type, int64_t count, void *data, int root);

/* Collective. Rank r gets share r of the root's `all`, whose shares lie end to end. Only the root's
 * `all` and `counts` are read, and counts[r] must be rank r's `count`. On the root, `mine` may be
 * its own share of `all`. */
hx_status hx_scatter(hx_context *context, hx_type type, int64_t count, const void *all, void *mine,
                     int root);
hx_status hx_scatterv(hx_context *context, hx_type type, const int64_t *counts, const void *all,
                      int64_t count, void *mine, int root);

/* Collective. The reverse of a scatter. */
hx_status hx_gather(hx_context *context, hx_type type, int64_t count, const void *mine, void *all,
                    int root);
hx_status hx_gatherv(hx_context *context, hx_type type, int64_t count, const void *mine,
                     const int64_t *counts, void *all, int root);

/* Collective. Share s of rank r's `send` becomes share r of rank s's `receive`. Shares lie end to
 * end, and send_counts[s] on rank r must be receive_counts[r] on rank s. */
hx_status hx_alltoall(hx_context *context, hx_type type, int64_t count, const void *send,
                      void *receive);
hx_status hx_alltoallv(hx_context *context, hx_type type, const int64_t *send_counts,
                       const void *send, const int64_t *receive_counts, void *receive);

/* Collective. `all` becomes every rank's `count` elements, in rank order. `mine` may lie anywhere
 * in `all`. */
hx_status hx_allgather(hx_context *context, hx_type type, int64_t count, const void *mine,
                       void *all);

/* Collective. The same, with counts[r] elements from rank r. All ranks pass the same counts. */
hx_status hx_allgatherv(hx_context *context, hx_type type, const int64_t *counts, const void *mine,
                        void *all);

/* Collective. Starts hx_allgather, once all ranks have called. `mine` is free again on return, and
 * `all` must be left alone until the request completes. */
hx_status hx_allgather_begin(hx_context *context, hx_type type, int64_t count, const void *mine,
                             void *all, hx_request **request);

/* Bytes cannot be reduced, and complex values only summed. Sums of integers wrap around. A minimum
 * or maximum is NaN if any of its values is. */
typedef enum { HX_SUM, HX_MIN, HX_MAX } hx_reduction;

/* Collective. Reduces each element over the ranks, in place. */
hx_status hx_allreduce(hx_context *context, hx_type type, hx_reduction reduction, int64_t count,
                       void *data);

typedef struct {
    hx_type type;
    hx_reduction reduction;
    int64_t count;
    void *data;
} hx_operand;

/* Collective. hx_allreduce on each operand: in one pass, if they hold at most 16 real values. */
hx_status hx_allreduce_fused(hx_context *context, int64_t count, const hx_operand *operands);

/* Collective. hx_allreduce as one call of MPI, for the rounds of a loop. Nothing is compared, so a
 * rank with other arguments, or in another call, may hang the others. */
hx_status hx_allreduce_unchecked(hx_context *context, hx_operand operand);

/* Collective. Starts hx_allreduce, once all ranks have called. The data must be left alone until
 * the request completes. */
hx_status hx_allreduce_begin(hx_context *context, hx_type type, hx_reduction reduction,
                             int64_t count, void *data, hx_request **request);

/* Collective. sums[j] = the sum over all ranks and i < count of terms[i * width + j], with bits
 * that depend neither on the order of the terms nor on how they are spread over the ranks. Only the
 * width must be the same on all ranks. Each term is rounded by at most 2^-87 of the largest in its
 * column, and the exact sum of those by one unit in the last place. NaN and infinities give what
 * IEEE addition would. `sums` may overlap `terms`. */
hx_status hx_reproducible_sum(hx_context *context, int64_t width, int64_t count,
                              const double *terms, double *sums);

#ifdef __cplusplus
}
#endif
#endif
