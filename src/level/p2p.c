/* The p2p transport: a parcel's long spans go as they lie, and its short ones in one message. */
#include "level/step.h"

/* Decides which spans are packed, and returns their bytes. */
static int64_t arrange(step *run, step_direction direction, step_parcel *parcel)
{
    int64_t short_spans = 0;
    int64_t packed = 0;
    for (int64_t s = 0; s < parcel->span_count; s++) {
        if (parcel->spans[s].bytes < STEP_LONG_SPAN) {
            short_spans++;
            packed += parcel->spans[s].bytes;
        }
    }
    if (short_spans == 1)
        packed = 0;
    parcel->pack_below = packed ? STEP_LONG_SPAN : 0;
    parcel->packed = step_stage(run, packed);
    parcel->loose =
        direction == STEP_IN && run->add ? step_stage(run, parcel->bytes - packed) : NULL;
    if (direction == STEP_OUT)
        step_pack(parcel);
    return packed;
}

hx_status p2p_post(step *run, step_direction direction, step_parcel *parcel)
{
    const int64_t packed = arrange(run, direction, parcel);
    parcel->carrier = STEP_BY_MPI;
    parcel->batch = (comm_batch){run->batch.requests + run->batch.count, 0};
    if (packed)
        HX_TRY(watch_post(&parcel->transfer, parcel->packed, packed, &parcel->batch));
    char *loose = parcel->loose;
    for (int64_t s = 0; s < parcel->span_count; s++) {
        const step_span span = parcel->spans[s];
        if (span.bytes < parcel->pack_below)
            continue;
        HX_TRY(
            watch_post(&parcel->transfer, loose ? loose : span.data, span.bytes, &parcel->batch));
        loose = loose ? loose + span.bytes : NULL;
    }
    run->batch.count += parcel->batch.count;
    return HX_OK;
}

hx_status p2p_replicate(step *run, relay_stream *team, step_parcel *parcel)
{
    const step_direction direction = team->place->ranks[RELAY_PARENT] < 0 ? STEP_OUT : STEP_IN;
    const int64_t packed = arrange(run, direction, parcel);
    HX_TRY(relay_copy(team, parcel->packed, packed));
    for (int64_t s = 0; s < parcel->span_count; s++)
        if (parcel->spans[s].bytes >= parcel->pack_below)
            HX_TRY(relay_copy(team, parcel->spans[s].data, parcel->spans[s].bytes));
    if (direction == STEP_IN && !run->mapping->watch.lost)
        step_unpack(run, parcel);
    return HX_OK;
}
