/* A hash of the coordinates chooses a rank for each point, and a place in that rank's table. */
#include "geometry/coincident.h"

#include <string.h>

#include "base/hash.h"

typedef struct {
    uint64_t hash;
    int64_t position;
} spot;

static uint64_t hash_point(const cluster_tree *tree, int slot)
{
    uint64_t hash = 0;
    for (int a = 0; a < 3; a++) {
        const double x =
            wrapped(tree->points.x[a][slot], tree->options.periods[a]) + 0.0; /* -0 becomes 0 */
        uint64_t bits;
        memcpy(&bits, &x, sizeof bits);
        hash = hx_hash(hash ^ bits);
    }
    return hash;
}

static hx_status send_spots(const cluster_tree *tree, hx_inbox *inbox, hx_arena *scratch)
{
    const int ranks = hx_context_size(tree->context);
    const int unknowns = tree->options.unknowns;
    const int count = tree->points.count / unknowns;
    spot *spots = hx_arena_take(scratch, count, sizeof *spots);
    hx_message *messages = hx_arena_take(scratch, ranks, sizeof *messages);
    HX_TRY(hx_agree(tree->context, hx_arena_status(scratch)));
    memset(messages, 0, (size_t)ranks * sizeof *messages);
    for (int i = 0; i < count; i++)
        messages[(hash_point(tree, i * unknowns) >> 32) * (uint64_t)ranks >> 32].bytes +=
            sizeof *spots;
    for (int rank = 0; rank < ranks; rank++) {
        const int64_t length = messages[rank].bytes / (int64_t)sizeof *spots;
        messages[rank] = (hx_message){rank, 0, spots};
        spots += length;
    }
    for (int i = 0; i < count; i++) {
        const uint64_t hash = hash_point(tree, i * unknowns);
        hx_message *m = &messages[(hash >> 32) * (uint64_t)ranks >> 32];
        ((spot *)m->data)[m->bytes / (int64_t)sizeof *spots] = (spot){hash, tree->first + i};
        m->bytes += sizeof *spots;
    }
    return hx_exchange(tree->context, ranks, messages, inbox);
}

static hx_status match_spots(const hx_inbox *inbox, int *count, position_pair **pairs,
                             hx_arena *arena)
{
    int64_t total = 0;
    for (int64_t m = 0; m < inbox->count; m++)
        total += inbox->messages[m].bytes / (int64_t)sizeof(spot);
    uint64_t size = 1;
    while (size <= 2 * (uint64_t)total)
        size *= 2;
    const spot **table = hx_arena_take(arena, (int64_t)size, sizeof(spot *));
    *pairs = hx_arena_take(arena, total, sizeof **pairs);
    HX_TRY(hx_arena_status(arena));
    memset(table, 0, size * sizeof(spot *));
    for (const hx_message *m = inbox->messages; m < inbox->messages + inbox->count; m++)
        for (int64_t i = 0; i < m->bytes / (int64_t)sizeof(spot); i++) {
            const spot *s = (const spot *)m->data + i;
            uint64_t place = s->hash & (size - 1);
            while (table[place] && table[place]->hash != s->hash)
                place = (place + 1) & (size - 1);
            if (table[place])
                (*pairs)[(*count)++] = (position_pair){table[place]->position, s->position};
            table[place] = s;
        }
    return HX_OK;
}

hx_status find_coincident(const cluster_tree *tree, int *count, position_pair **pairs,
                          hx_arena *arena)
{
    hx_inbox inbox = {0};
    const int64_t mark = arena->bytes;
    *count = 0;
    HX_TRY(send_spots(tree, &inbox, arena));
    hx_arena_rewind(arena, mark);
    const hx_status status = match_spots(&inbox, count, pairs, arena);
    hx_inbox_free(&inbox);
    return hx_agree(tree->context, status);
}
