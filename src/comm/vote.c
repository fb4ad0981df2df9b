#include "comm/vote.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "comm/reduction.h"
#include "comm/runtime.h"

enum { CALL, TYPE, COUNT, ROOT, REDUCTION, DATA, FIELDS };
enum { SLOTS = 16, NOBODY = INT_MAX, ENDED = INT_MIN };

typedef struct {
    int failed_rank;      /* the first, or ENDED plus one that has ended, which goes before all */
    unsigned differences; /* a bit for each field */
    int64_t fields[FIELDS];
    int64_t used; /* slots, each of one real value */
    uint8_t types[SLOTS], reductions[SLOTS];
    union {
        int64_t integer;
        float single;
        double real;
    } slots[SLOTS];
} ballot;

int64_t comm_digest(int64_t digest, int64_t value)
{
    return (int64_t)hx_hash(hx_hash((uint64_t)digest) + (uint64_t)value);
}

int64_t comm_digest_bytes(const void *data, int64_t bytes)
{
    int64_t digest = bytes;
    for (int64_t offset = 0; offset < bytes; offset += (int64_t)sizeof digest) {
        int64_t word = 0;
        comm_copy(&word, comm_at(data, offset), hx_min(sizeof word, bytes - offset));
        digest = comm_digest(digest, word);
    }
    return digest;
}

static void merge(ballot *into, const ballot *from)
{
    if (from->failed_rank < into->failed_rank)
        into->failed_rank = from->failed_rank;
    into->differences |= from->differences;
    for (int i = 0; i < FIELDS; i++)
        if (into->fields[i] != from->fields[i])
            into->differences |= 1U << i;
    if (into->failed_rank != NOBODY || into->differences)
        return;
    for (int64_t i = 0; i < into->used; i++)
        comm_combine((hx_operand){into->types[i], into->reductions[i], 1, &into->slots[i]},
                     &from->slots[i]);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI_User_function's. */
static void merge_ballots(void *from, void *into, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        merge((ballot *)into + i, (const ballot *)from + i);
}

hx_status comm_create_ballot_op(MPI_Datatype *type, MPI_Op *op)
{
    /* Of 64-bit words, so that MPI aligns its own copies; one element, so that it splits none. */
    HX_TRY(comm_check(MPI_Type_contiguous(sizeof(ballot) / sizeof(int64_t), MPI_INT64_T, type)));
    HX_TRY(comm_check(MPI_Type_commit(type)));
    return comm_check(MPI_Op_create(merge_ballots, true, op));
}

static hx_status check_operands(const comm_call *call)
{
    int64_t bytes = 0;
    HX_TRY(comm_check_buffer(HX_BYTE, call->operand_count, call->operands, &bytes));
    for (int64_t i = 0; i < call->operand_count; i++)
        HX_TRY(comm_check_operand(&call->operands[i]));
    return HX_OK;
}

static void describe(const comm_call *call, int64_t *fields)
{
    fields[CALL] = comm_digest_bytes(call->name, (int64_t)strlen(call->name));
    fields[TYPE] = call->type;
    fields[COUNT] = call->count;
    fields[ROOT] = call->root;
    fields[DATA] = call->data;
    for (int64_t i = 0; i < call->operand_count; i++) {
        fields[TYPE] = comm_digest(fields[TYPE], call->operands[i].type);
        fields[COUNT] = comm_digest(fields[COUNT], call->operands[i].count);
        fields[REDUCTION] = comm_digest(fields[REDUCTION], call->operands[i].reduction);
    }
}

static bool fits_ballot(const comm_call *call)
{
    int64_t used = 0;
    for (int64_t i = 0; i < call->operand_count && used <= SLOTS; i++)
        used += call->operands[i].count * comm_type(call->operands[i].type).parts;
    return used <= SLOTS;
}

/* Copies the operands into the slots, or back. */
static void carry(const comm_call *call, ballot *vote, bool back)
{
    int64_t slot = 0;
    for (int64_t i = 0; i < call->operand_count; i++) {
        const hx_operand *operand = &call->operands[i];
        const comm_type_info type = comm_type(operand->type);
        const int64_t size = type.size / type.parts;
        for (int64_t j = 0; j < operand->count * type.parts; j++, slot++) {
            void *value = comm_at(operand->data, j * size);
            void *place = &vote->slots[slot];
            comm_copy(back ? value : place, back ? place : value, size);
            vote->types[slot] = (uint8_t)type.real;
            vote->reductions[slot] = (uint8_t)operand->reduction;
        }
    }
    vote->used = slot;
}

static hx_status spread_failure(hx_context *context, hx_status status, int rank)
{
    struct {
        hx_status status;
        char message[HX_MESSAGE_SIZE];
    } failure = {status, ""};
    (void)snprintf(failure.message, sizeof failure.message, "%s", hx_error_message());
    MPI_Request request = MPI_REQUEST_NULL;
    const int code = MPI_Ibcast(&failure, sizeof failure, MPI_BYTE, rank, context->comm, &request);
    HX_TRY(comm_finish(context, code, &request));
    return hx_fail(failure.status, "%s", failure.message);
}

static hx_status desert(hx_context *context, const comm_call *call, int rank)
{
    context->is_deserted = true;
    if (call->is_last)
        return HX_OK;
    comm_note_desertion();
    return hx_fail(HX_ERROR_MPI, "rank %d has ended without making this call", rank);
}

static hx_status report_difference(const comm_call *call, unsigned differences)
{
    static const char *const names[FIELDS] = {[TYPE] = "type",
                                              [COUNT] = "count",
                                              [ROOT] = "root",
                                              [REDUCTION] = "reduction",
                                              [DATA] = "data that all share"};
    const int field = __builtin_ctz(differences);
    if (field == CALL)
        return hx_fail(HX_ERROR_ARGUMENT, "the ranks are in different collective calls");
    return hx_fail(HX_ERROR_ARGUMENT, "%s: the %s differs between ranks", call->name, names[field]);
}

hx_status comm_cast_vote(hx_context *context, hx_status status, const comm_call *call)
{
    HX_TRY(comm_require(context));
    if (status == HX_OK)
        status = check_operands(call);
    if (context->size == 1)
        return status;

    ballot vote = {.failed_rank = status == HX_OK ? NOBODY : context->rank};
    if (call->is_last)
        vote.failed_rank = ENDED + context->rank;
    const bool carried = status == HX_OK && !call->defer && fits_ballot(call);
    if (status == HX_OK)
        describe(call, vote.fields);
    if (context->history)
        vote.fields[CALL] ^= (int64_t)comm_close_history(context->history);
    if (carried)
        carry(call, &vote, false);
    const comm_handles *handles = comm_runtime_handles();
    comm_count(context, sizeof vote);
    HX_TRY(comm_allreduce_once(context, &vote, 1, handles->ballot_type, handles->ballot_op));

    if (vote.failed_rank < 0)
        return desert(context, call, vote.failed_rank - ENDED);
    if (vote.failed_rank != NOBODY)
        return spread_failure(context, status, vote.failed_rank);
    if (vote.differences)
        return report_difference(call, vote.differences);
    if (carried)
        carry(call, &vote, true);
    else if (!call->defer)
        for (int64_t i = 0; i < call->operand_count; i++)
            HX_TRY(comm_reduce_pieces(context, call->operands[i], NULL));
    return HX_OK;
}

hx_status hx_agree(hx_context *context, hx_status status)
{
    return comm_vote(context, status, (comm_call){.name = __func__});
}

hx_status hx_barrier(hx_context *context)
{
    return comm_vote(context, HX_OK, (comm_call){.name = __func__});
}
