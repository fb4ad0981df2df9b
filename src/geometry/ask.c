#include "geometry/ask.h"

#include "comm/veto.h"

hx_status ask_ranks(hx_context *context, int64_t count, const hx_message *questions,
                    answerer *answer, const void *data, hx_inbox *answers, hx_arena *scratch)
{
    hx_inbox asked;
    HX_TRY(hx_exchange(context, count, questions, &asked));
    hx_message *replies = hx_arena_take(scratch, asked.count, sizeof *replies);
    hx_status status = hx_arena_status(scratch);
    for (int64_t i = 0; status == HX_OK && i < asked.count; i++) {
        replies[i] = (hx_message){.rank = asked.messages[i].rank};
        status = answer(data, asked.messages[i], &replies[i], scratch);
    }
    status = hx_veto(context, status);
    if (status == HX_OK)
        status = hx_exchange(context, asked.count, replies, answers);
    hx_inbox_free(&asked);
    return status;
}
