#include "level/step.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* Unlike HX_NEW it touches no page, so room that a plan never uses costs no time or memory. */
#define RESERVE(pointer, count)                                                                    \
    (((pointer) = hx_realloc(NULL, (count), sizeof *(pointer))) ? HX_OK : HX_ERROR_MEMORY)

hx_status step_create(step *run, hx_mapping *mapping, step_room room)
{
    run->mapping = mapping;
    if (room.parcels == 0 && room.requests == 0)
        return HX_OK;
    for (int direction = 0; direction < STEP_DIRECTIONS; direction++)
        HX_TRY(RESERVE(run->parcels[direction], room.parcels));
    HX_TRY(RESERVE(run->spans, room.spans));
    HX_TRY(RESERVE(run->scratch, room.bytes));
    HX_TRY(RESERVE(run->batch.requests, room.requests));
    if (mapping->transport != HX_TRANSPORT_COLLECTIVE)
        return HX_OK;
    HX_TRY(RESERVE(run->gates, room.parcels));
    return RESERVE(run->shares, 2 * (room.parcels + 1));
}

void step_free(step *run)
{
    for (int direction = 0; direction < STEP_DIRECTIONS; direction++)
        free(run->parcels[direction]);
    free(run->spans);
    free(run->scratch);
    free(run->batch.requests);
    free(run->gates);
    free(run->shares);
}

void step_reset(step *run, add_function add)
{
    run->add = add;
    run->groups = NULL;
    run->counts[STEP_OUT] = run->counts[STEP_IN] = 0;
    run->spans_used = run->scratch_used = run->batch.count = 0;
}

void step_rewind(step *run)
{
    run->scratch_used = run->batch.count = 0;
    for (int direction = 0; direction < STEP_DIRECTIONS; direction++) {
        for (int64_t k = 0; k < run->counts[direction]; k++) {
            run->parcels[direction][k].carrier = STEP_UNCLAIMED;
            run->parcels[direction][k].pack_below = INT64_MAX;
        }
    }
}

static step_parcel new_parcel(const step *run, int rank)
{
    return (step_parcel){
        .rank = rank, .spans = run->spans + run->spans_used, .pack_below = INT64_MAX};
}

/* `number` names the block at both ends. */
static void append(step_parcel *parcel, int64_t number, bool adjacent, const void *base,
                   int64_t offset, int64_t bytes)
{
    if (adjacent)
        parcel->spans[parcel->span_count - 1].bytes += bytes;
    else
        parcel->spans[parcel->span_count++] = (step_span){comm_at(base, offset), bytes};
    parcel->bytes += bytes;
    parcel->content += watch_mix(watch_mix(0, (uint64_t)number), 0);
}

static void list_link(step_parcel *parcel, const route_link *link, const step_blocks *blocks,
                      const bool *subset)
{
    const route_side *side = blocks->side;
    int64_t next_key = -1; /* that would extend the latest span */
    for (int64_t i = link->first; i < link->end; i++) {
        const route_item *item = &side->items[i];
        const bool adjacent = item->key == next_key;
        if (blocks->lengths[i] == 0) {
            next_key += adjacent;
        } else if (!subset || (link->blind ? side->flags[i] : subset[item->flag])) {
            append(parcel, i - link->first, adjacent,
                   blocks->bases ? blocks->bases[item->flag] : blocks->base,
                   blocks->offsets[item->block] * blocks->size, blocks->lengths[i] * blocks->size);
            next_key = item->key + 1;
        }
    }
}

void step_list(step *run, step_direction direction, const step_blocks *blocks, const bool *subset)
{
    for (int64_t k = 0; k < blocks->side->link_count; k++) {
        const route_link *link = &blocks->side->links[k];
        step_parcel *parcel = &run->parcels[direction][run->counts[direction]];
        *parcel = new_parcel(run, link->rank);
        list_link(parcel, link, blocks, subset);
        run->spans_used += parcel->span_count;
        run->counts[direction] += parcel->bytes > 0;
    }
}

static void declare(step *run, step_direction direction, step_parcel *parcel)
{
    if (run->mapping->node.rings)
        shared_admit(run, direction, parcel);
    parcel->transfer = watch_describe(&run->operation, WATCH_DATA, parcel->rank,
                                      direction == STEP_OUT, 0, parcel->content + parcel->ticket);
    watch_declare(&parcel->transfer);
}

/* All is declared before anything can wait, and so lose the mapping. */
hx_status step_post(step *run, const group_set *groups, bool from_roots)
{
    for (int direction = 0; direction < STEP_DIRECTIONS; direction++)
        for (int64_t k = 0; k < run->counts[direction]; k++)
            declare(run, direction, &run->parcels[direction][k]);
    if (run->mapping->transport == HX_TRANSPORT_COLLECTIVE)
        HX_TRY(collective_post(run, groups, from_roots));
    for (int direction = 0; direction < STEP_DIRECTIONS; direction++)
        for (int64_t k = 0; k < run->counts[direction]; k++)
            if (run->parcels[direction][k].peer)
                HX_TRY(shared_post(run, direction, &run->parcels[direction][k]));
    for (int direction = STEP_IN; direction >= STEP_OUT; direction--)
        for (int64_t k = 0; k < run->counts[direction]; k++)
            if (run->parcels[direction][k].carrier == STEP_UNCLAIMED)
                HX_TRY(p2p_post(run, direction, &run->parcels[direction][k]));
    return HX_OK;
}

hx_status step_send_held(step *run)
{
    for (int64_t k = 0; k < run->counts[STEP_OUT]; k++)
        if (run->parcels[STEP_OUT][k].carrier == STEP_HELD)
            HX_TRY(shared_send_held(run, &run->parcels[STEP_OUT][k]));
    return run->groups ? collective_run(run) : HX_OK;
}

hx_status step_receive_below(step *run, int rank)
{
    for (int64_t k = 0; k < run->counts[STEP_IN] && run->parcels[STEP_IN][k].rank < rank; k++) {
        step_parcel *parcel = &run->parcels[STEP_IN][k];
        if (parcel->carrier == STEP_BY_RING)
            HX_TRY(shared_receive(run, parcel));
        if (parcel->carrier == STEP_BY_MPI)
            HX_TRY(watch_complete(&parcel->transfer, parcel->batch));
        if ((parcel->carrier == STEP_BY_MPI || parcel->carrier == STEP_BY_GROUP) &&
            !parcel->transfer.lost)
            step_unpack(run, parcel);
        parcel->carrier = STEP_UNCLAIMED;
    }
    return HX_OK;
}

hx_status step_finish_sends(step *run)
{
    for (int64_t k = 0; k < run->counts[STEP_OUT]; k++) {
        step_parcel *parcel = &run->parcels[STEP_OUT][k];
        if (parcel->carrier == STEP_BY_MPI)
            HX_TRY(watch_complete(&parcel->transfer, parcel->batch));
        else if (parcel->carrier == STEP_LENT)
            shared_reclaim(run, parcel);
    }
    return HX_OK;
}

hx_status step_replicate(step *run, relay_stream *team, const step_blocks *blocks, int64_t count,
                         const bool *subset)
{
    const int64_t *offsets = blocks->offsets;
    if (!subset)
        return relay_copy(team, comm_at(blocks->base, 0), offsets[count] * blocks->size);
    step_reset(run, NULL);
    step_parcel parcel = new_parcel(run, -1);
    int64_t end = -1;
    for (int64_t i = 0; i < count; i++) {
        if (!subset[i] || offsets[i + 1] == offsets[i])
            continue;
        append(&parcel, i, offsets[i] == end, blocks->base, offsets[i] * blocks->size,
               (offsets[i + 1] - offsets[i]) * blocks->size);
        end = offsets[i + 1];
    }
    team->content = parcel.content;
    return p2p_replicate(run, team, &parcel);
}

char *step_stage(step *run, int64_t bytes)
{
    run->scratch_used += bytes;
    return run->scratch + run->scratch_used - bytes;
}

void step_pack(const step_parcel *parcel)
{
    char *to = parcel->packed;
    for (int64_t s = 0; s < parcel->span_count; s++) {
        const step_span span = parcel->spans[s];
        if (span.bytes < parcel->pack_below) {
            memcpy(to, span.data, (size_t)span.bytes);
            to += span.bytes;
        }
    }
}

void step_deliver(const step *run, void *to, const void *from, int64_t bytes)
{
    if (run->add)
        run->add(to, from, bytes);
    else
        memcpy(to, from, (size_t)bytes);
}

void step_unpack(const step *run, const step_parcel *parcel)
{
    const char *packed = parcel->packed;
    const char *loose = parcel->loose;
    for (int64_t s = 0; s < parcel->span_count; s++) {
        const step_span span = parcel->spans[s];
        if (span.bytes < parcel->pack_below) {
            step_deliver(run, span.data, packed, span.bytes);
            packed += span.bytes;
        } else if (run->add) {
            run->add(span.data, loose, span.bytes);
            loose += span.bytes;
        }
    }
}
