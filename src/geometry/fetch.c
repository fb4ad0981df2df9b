/* Getting the records of points that other ranks hold. */
#include <string.h>

#include "comm/veto.h"
#include "geometry/ask.h"
#include "geometry/tree.h"

/* Sorts the positions by holder into one request each. `seats` gets each position's place there. */
static int64_t address_requests(const cluster_tree *tree, int count, const int64_t *positions,
                                int64_t *sorted, int *seats, hx_message *requests)
{
    const int ranks = hx_context_size(tree->context);
    for (int rank = 0; rank < ranks; rank++)
        requests[rank] = (hx_message){.rank = rank};
    for (int i = 0; i < count; i++)
        requests[seats[i] = tree_holder(tree, positions[i])].bytes += (int64_t)sizeof *sorted;
    for (int64_t rank = 0, first = 0; rank < ranks; rank++) {
        requests[rank].data = sorted + first;
        first += requests[rank].bytes / (int64_t)sizeof *sorted;
        requests[rank].bytes = 0;
    }
    for (int i = 0; i < count; i++) {
        hx_message *request = &requests[seats[i]];
        seats[i] =
            (int)((int64_t *)request->data - sorted + request->bytes / (int64_t)sizeof *sorted);
        sorted[seats[i]] = positions[i];
        request->bytes += (int64_t)sizeof *sorted;
    }
    int64_t length = 0;
    for (int rank = 0; rank < ranks; rank++)
        if (requests[rank].bytes > 0)
            requests[length++] = requests[rank];
    return length;
}

static hx_status answer(const void *data, hx_message request, hx_message *reply, hx_arena *scratch)
{
    const cluster_tree *tree = data;
    const int unknowns = tree->options.unknowns;
    const int64_t *positions = request.data;
    const int count = (int)(request.bytes / (int64_t)sizeof *positions) * unknowns;
    const point_set set = point_set_new(scratch, count, tree->points.payload_size);
    int *slots = hx_arena_take(scratch, count, sizeof *slots);
    HX_TRY(hx_arena_status(scratch));
    for (int i = 0; i < count; i++)
        slots[i] = tree_slot(tree, positions[i / unknowns]) + i % unknowns;
    point_set_take(set, tree->points, slots);
    *reply = (hx_message){request.rank, count * point_set_stride(set.payload_size), set.payloads};
    return HX_OK;
}

hx_status tree_fetch(const cluster_tree *tree, int count, const int64_t *positions,
                     point_set *found, hx_arena *arena)
{
    const size_t payload_size = tree->points.payload_size;
    const int unknowns = tree->options.unknowns;
    *found = point_set_new(arena, count * unknowns, payload_size);
    const int64_t mark = arena->bytes;
    const point_set arrived = point_set_new(arena, count * unknowns, payload_size);
    int64_t *sorted = hx_arena_take(arena, count, sizeof *sorted);
    int *seats = hx_arena_take(arena, (int64_t)count * unknowns, sizeof *seats);
    hx_message *outgoing = hx_arena_take(arena, hx_context_size(tree->context), sizeof *outgoing);
    HX_TRY(hx_veto(tree->context, hx_arena_status(arena)));

    hx_inbox replies;
    HX_TRY(ask_ranks(tree->context,
                     address_requests(tree, count, positions, sorted, seats, outgoing), outgoing,
                     answer, tree, &replies, arena));
    for (int m = 0, first = 0; m < replies.count; m++) {
        const int length = (int)(replies.messages[m].bytes / point_set_stride(payload_size));
        point_set_take(point_set_slice(arrived, first, length),
                       point_set_at(replies.messages[m].data, length, payload_size), NULL);
        first += length;
    }
    for (int i = found->count - 1; i >= 0; i--)
        seats[i] = seats[i / unknowns] * unknowns + i % unknowns;
    point_set_take(*found, arrived, seats);
    hx_inbox_free(&replies);
    hx_arena_rewind(arena, mark);
    return HX_OK;
}

int64_t position_rank(position_list list, int64_t position)
{
    int64_t low = 0;
    for (int64_t high = list.count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (position_at(list, middle) < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Each bit is set on one rank at most, so a sum of integers joins them. */
hx_status tree_share(const cluster_tree *tree, position_list list, block values, point_set *points,
                     block *shared, hx_arena *arena)
{
    const int unknowns = tree->options.unknowns;
    const int count = (int)list.count * unknowns;
    const int64_t point_bytes = count * point_set_stride(tree->points.payload_size);
    *shared = block_at(values.type, NULL, values.rows, count);
    const int64_t words = (point_bytes + block_bytes(*shared) + 7) / 8;
    char *memory = hx_arena_take(arena, words, 8);
    HX_TRY(hx_veto(tree->context, hx_arena_status(arena)));
    memset(memory, 0, (size_t)words * 8);
    *points = point_set_at(memory, count, tree->points.payload_size);
    shared->data = memory + point_bytes;
    for (int i = 0; i < list.count; i++) {
        const int slot = tree_slot(tree, position_at(list, i));
        if (slot < 0)
            continue;
        point_set_take(point_set_slice(*points, i * unknowns, unknowns),
                       point_set_slice(tree->points, slot, unknowns), NULL);
        if (values.rows > 0)
            block_copy(block_cols(*shared, i * unknowns, unknowns),
                       block_cols(values, slot, unknowns));
    }
    return hx_allreduce(tree->context, HX_INT64, HX_SUM, words, memory);
}

hx_status tree_list(const cluster_tree *tree, const bool *marks, position_list *list,
                    hx_arena *arena)
{
    const int points = tree->points.count / tree->options.unknowns;
    int64_t count = 0;
    int64_t first = 0;
    for (int i = 0; i < points; i++)
        count += marks[i];
    HX_TRY(hx_array_size(tree->context, count, &first, &count));
    int64_t *positions = hx_arena_take(arena, count, sizeof *positions);
    HX_TRY(hx_veto(tree->context, hx_arena_status(arena)));
    memset(positions, 0, (size_t)count * sizeof *positions);
    for (int i = 0; i < points; i++)
        if (marks[i])
            positions[first++] = tree->first + i;
    *list = (position_list){count, .positions = positions};
    return hx_allreduce(tree->context, HX_INT64, HX_SUM, count, positions);
}
