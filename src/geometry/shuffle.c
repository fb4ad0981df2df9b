#include "geometry/shuffle.h"

#include "comm/veto.h"

hx_status shuffle_end_create(shuffle_end *end, int points, int unknowns, int64_t peers,
                             hx_arena *arena)
{
    *end = (shuffle_end){.count = points * unknowns};
    end->at = hx_arena_take(arena, end->count, sizeof *end->at);
    end->seat = hx_arena_take(arena, end->count, sizeof *end->seat);
    end->peers = hx_arena_take(arena, peers, sizeof *end->peers);
    return hx_arena_status(arena);
}

void shuffle_end_assign(shuffle_end *end, int seat, int place, int unknowns)
{
    for (int c = 0; c < unknowns; c++) {
        end->at[seat * unknowns + c] = place * unknowns + c;
        end->seat[place * unknowns + c] = seat * unknowns + c;
    }
}

/* One message for each peer, cut from the travellers' columns. */
static hx_message *cut_messages(const shuffle_end *end, block travellers, hx_arena *scratch)
{
    hx_message *messages = hx_arena_take(scratch, end->peer_count, sizeof *messages);
    for (int p = 0, first = 0; messages && travellers.data && p < end->peer_count; p++) {
        const block part = block_cols(travellers, first, (int)end->peers[p].bytes);
        messages[p] = (hx_message){end->peers[p].rank, block_bytes(part), part.data};
        first += part.cols;
    }
    return messages;
}

/* Seats op(source)'s columns, and sends them. */
static hx_status travel(hx_context *context, const shuffle_end *from, const shuffle_end *to,
                        block_op op, block source, block *arrived, hx_arena *scratch)
{
    const int width = op == OP_PLAIN ? source.rows : source.cols;
    const block leaving = block_new(scratch, source.type, width, from->count);
    *arrived = block_new(scratch, source.type, width, to->count);
    const hx_message *sends = cut_messages(from, leaving, scratch);
    const hx_message *receives = cut_messages(to, *arrived, scratch);
    HX_TRY(hx_veto(context, hx_arena_status(scratch)));
    block_take(leaving, op, source, NULL, from->at);
    hx_request *request = NULL;
    HX_TRY(hx_transfer_begin(context, from->peer_count, sends, to->peer_count, receives, &request));
    return hx_wait(&request);
}

hx_status shuffle_to_tree(const shuffle *r, hx_context *context, block user, block tree,
                          hx_arena *scratch)
{
    const int64_t mark = scratch->bytes;
    block arrived;
    HX_TRY(travel(context, &r->user, &r->tree, OP_TRANSPOSE, user, &arrived, scratch));
    block_take(tree, OP_PLAIN, arrived, NULL, r->tree.seat);
    hx_arena_rewind(scratch, mark);
    return HX_OK;
}

hx_status shuffle_to_user(const shuffle *r, hx_context *context, block tree, block user,
                          hx_arena *scratch)
{
    const int64_t mark = scratch->bytes;
    block arrived;
    HX_TRY(travel(context, &r->tree, &r->user, OP_PLAIN, tree, &arrived, scratch));
    block_take(user, OP_TRANSPOSE, arrived, r->user.seat, NULL);
    hx_arena_rewind(scratch, mark);
    return HX_OK;
}
