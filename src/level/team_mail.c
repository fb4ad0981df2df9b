/* Messages within a team. The mapping has room for a fixed number of requests, so nothing here can
 * run out of memory. */
#include <hierax/mail.h>

#include "base/timer.h"
#include "level/mapping.h"

static hx_status check_level(const hx_mapping *mapping, int level)
{
    HX_TRY(mapping_require(mapping, "mapping"));
    return mapping_check_level(mapping, level);
}

static hx_status complete(hx_mapping *mapping)
{
    comm_batch batch = {mapping->team_requests, mapping->team_request_count};
    mapping->team_request_count = 0;
    return comm_wait(mapping->context, &batch);
}

static hx_status post(hx_mapping *mapping, bool sends, hx_message message)
{
    hx_context *context = mapping->context;
    for (int64_t i = 0; i < comm_pieces(context, message.bytes); i++) {
        if (mapping->team_request_count + COMM_PART_PIECES > MAPPING_TEAM_REQUESTS)
            HX_TRY(complete(mapping));
        comm_batch batch = {mapping->team_requests, mapping->team_request_count};
        HX_TRY((sends ? comm_post_send : comm_post_receive)(
            context, context->comm, comm_part(context, message, i), COMM_TAG_TEAM, &batch));
        mapping->team_request_count = batch.count;
    }
    return HX_OK;
}

static hx_status start(hx_mapping *mapping, int level, bool sends, hx_message message)
{
    HX_TRY(check_level(mapping, level));
    HX_TRY(comm_check_messages(mapping->context, 1, &message));
    const int leader = mapping_at(mapping, level)->leader;
    if (leader < 0 || message.rank == mapping->rank ||
        partition_leader(&mapping->tree, level, message.rank) != leader)
        return hx_fail(HX_ERROR_ARGUMENT, "rank %d is no other member of the team", message.rank);
    const hx_traffic before = mapping->context->traffic;
    const double entered = hx_now();
    const hx_status status = post(mapping, sends, message);
    mapping_charge(mapping, level, HX_VERB_TEAM_MAIL, &before, hx_now() - entered);
    return status;
}

hx_status hx_team_send(hx_mapping *mapping, int level, hx_message message)
{
    return start(mapping, level, true, message);
}

hx_status hx_team_receive(hx_mapping *mapping, int level, hx_message message)
{
    return start(mapping, level, false, message);
}

hx_status hx_team_wait(hx_mapping *mapping, int level)
{
    HX_TRY(check_level(mapping, level));
    const hx_traffic before = mapping->context->traffic;
    const hx_status status = complete(mapping);
    mapping_charge(mapping, level, HX_VERB_TEAM_MAIL, &before,
                   mapping->context->traffic.seconds - before.seconds);
    return status;
}
