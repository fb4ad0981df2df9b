/* The vote with which a collective call begins: one all-reduce of a fixed size, which finds the
 * first rank that failed, compares the arguments, and reduces a few values on the way. */
#ifndef HIERAX_COMM_VOTE_H
#define HIERAX_COMM_VOTE_H

#include "comm/context.h"

/* What must be the same on all ranks. */
typedef struct {
    const char *name;
    hx_type type;
    int64_t count; /* or a digest of several */
    int root;
    int64_t data; /* a digest of whatever else */

    /* Checked, compared, and reduced in place if the vote passes. */
    int64_t operand_count;
    const hx_operand *operands;
    bool defer;   /* the caller will reduce the operands itself */
    bool is_last; /* this rank is ending; it need not match */
} comm_call;

hx_status comm_create_ballot_op(MPI_Datatype *type, MPI_Op *op);

/* Folds a value into a digest, which starts at 0. */
int64_t comm_digest(int64_t digest, int64_t value);
int64_t comm_digest_bytes(const void *data, int64_t bytes);

hx_status comm_cast_vote(hx_context *context, hx_status status, const comm_call *call);

/* Collective. As comm_agree, and HX_ERROR_ARGUMENT if the ranks' calls differ. */
static inline hx_status comm_vote(hx_context *context, hx_status status, comm_call call)
{
    const hx_status agreed = comm_cast_vote(context, status, &call);
    return agreed != HX_OK ? agreed : status;
}

/* Collective. A vote that reduces one operand. */
static inline hx_status comm_vote_on(hx_context *context, hx_status status, const char *name,
                                     hx_operand operand)
{
    return comm_vote(context, status,
                     (comm_call){.name = name, .operand_count = 1, .operands = &operand});
}

#endif
