/* The all-reduce, whose work the vote does. */
#include "comm/reduction.h"
#include "comm/request.h"
#include "comm/vote.h"

hx_status hx_allreduce(hx_context *context, hx_type type, hx_reduction reduction, int64_t count,
                       void *data)
{
    return comm_vote_on(context, HX_OK, __func__, (hx_operand){type, reduction, count, data});
}

hx_status hx_allreduce_fused(hx_context *context, int64_t count, const hx_operand *operands)
{
    return comm_vote(context, HX_OK,
                     (comm_call){.name = __func__, .operand_count = count, .operands = operands});
}

hx_status hx_allreduce_unchecked(hx_context *context, hx_operand operand)
{
    HX_TRY(comm_require(context));
    HX_TRY(comm_check_operand(&operand));
    return context->size > 1 ? comm_reduce_pieces(context, operand, NULL) : HX_OK;
}

hx_status hx_allreduce_begin(hx_context *context, hx_type type, hx_reduction reduction,
                             int64_t count, void *data, hx_request **request)
{
    const hx_operand operand = {type, reduction, count, data};
    hx_request *started = NULL;
    hx_status status = comm_request_clear(request);
    HX_TRY(comm_require(context));
    if (status == HX_OK)
        status = comm_check_operand(&operand);
    if (status == HX_OK)
        status = comm_request_create(context, comm_pieces(context, count * comm_type(type).size),
                                     &started);
    status = comm_vote(
        context, status,
        (comm_call){.name = __func__, .operand_count = 1, .operands = &operand, .defer = true});
    if (status == HX_OK && context->size > 1)
        status = comm_reduce_pieces(context, operand, &started->batch);
    return comm_request_hand_over(status, started, request);
}
