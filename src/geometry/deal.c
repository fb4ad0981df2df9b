#include "geometry/deal.h"

#include <string.h>

#include "comm/veto.h"
#include "geometry/split.h"

/* A point on its way: this, and then its payload. */
typedef struct {
    double x[3], radius;
    int64_t index;
} traveller;

static size_t traveller_size(const cluster_tree *tree)
{
    const size_t words = (tree->points.payload_size + sizeof(double) - 1) / sizeof(double);
    return sizeof(traveller) + words * sizeof(double);
}

static traveller traveller_of(const hx_cloud *cloud, int64_t first_index, int i)
{
    traveller t = {.radius = cloud->radii ? cloud->radii[i] : 0, .index = first_index + i};
    for (int a = 0; a < cloud->dimension; a++)
        t.x[a] = cloud->coordinates[(int64_t)i * cloud->dimension + a];
    return t;
}

static split_item item_of(const cluster_tree *tree, const traveller *t, int slot)
{
    split_item item = {.index = t->index, .slot = slot};
    for (int a = 0; a < 3; a++)
        item.x[a] = wrapped(t->x[a], tree->options.periods[a]);
    return item;
}

static void seat_travellers(cluster_tree *tree, const hx_cloud *cloud, const split_item *items,
                            char *seats)
{
    const size_t payload_size = tree->points.payload_size;
    for (int i = 0; i < cloud->count; i++) {
        const split_item *item = &items[i];
        traveller *t = (traveller *)(seats + (size_t)i * traveller_size(tree));
        *t = traveller_of(cloud, item->index - item->slot, item->slot);
        if (payload_size > 0)
            memcpy(t + 1, (const char *)cloud->payloads + (size_t)item->slot * payload_size,
                   payload_size);
        shuffle_end_assign(&tree->shuffle.user, i, item->slot, tree->options.unknowns);
    }
}

static hx_status send_points(cluster_tree *tree, const hx_cloud *cloud, int64_t first_index,
                             split_axes *axes, hx_inbox *inbox, hx_arena *scratch)
{
    const int ranks = hx_context_size(tree->context);
    const int count = (int)cloud->count;
    shuffle_end *end = &tree->shuffle.user;
    split_item *items = hx_arena_take(scratch, count, sizeof *items);
    char *seats = hx_arena_take(scratch, count, traveller_size(tree));
    int *counts = hx_arena_take(scratch, ranks, sizeof *counts);
    hx_message *messages = hx_arena_take(scratch, ranks, sizeof *messages);
    hx_status status = hx_arena_status(scratch);
    if (status == HX_OK)
        status = shuffle_end_create(end, count, tree->options.unknowns, ranks, &tree->memory);
    HX_TRY(hx_veto(tree->context, status));

    for (int i = 0; i < count; i++) {
        const traveller t = traveller_of(cloud, first_index, i);
        items[i] = item_of(tree, &t, i);
    }
    HX_TRY(split_across_ranks(tree, items, count, counts, axes, scratch));
    seat_travellers(tree, cloud, items, seats);
    for (int rank = 0; rank < ranks; rank++) {
        const int64_t bytes = counts[rank] * (int64_t)traveller_size(tree);
        if (bytes == 0)
            continue;
        messages[end->peer_count] = (hx_message){rank, bytes, seats};
        end->peers[end->peer_count++] =
            (hx_message){.rank = rank, .bytes = (int64_t)counts[rank] * tree->options.unknowns};
        seats += bytes;
    }
    return hx_exchange(tree->context, end->peer_count, messages, inbox);
}

static void write_unknowns(cluster_tree *tree, int place, const traveller *t)
{
    const point_set *set = &tree->points;
    for (int c = 0; c < tree->options.unknowns; c++) {
        const int i = place * tree->options.unknowns + c;
        memcpy(set->payloads + (size_t)i * set->payload_size, t + 1, set->payload_size);
        for (int a = 0; a < 3; a++)
            set->x[a][i] = t->x[a];
        set->scale[i] = 1;
        set->weight[i] = 1;
        set->index[i] = t->index;
        set->component[i] = c;
        set->origin[i] = i;
    }
}

static hx_status settle_points(cluster_tree *tree, const split_axes *axes, const hx_inbox *inbox,
                               double **radii, hx_arena *scratch)
{
    const int unknowns = tree->options.unknowns;
    const int count = tree->points.count / unknowns;
    shuffle_end *end = &tree->shuffle.tree;
    split_item *items = hx_arena_take(scratch, count, sizeof *items);
    const traveller **seats = hx_arena_take(scratch, count, sizeof(traveller *));
    *radii = hx_arena_take(scratch, count, sizeof **radii);
    HX_TRY(hx_arena_status(scratch));
    HX_TRY(shuffle_end_create(end, count, unknowns, inbox->count, &tree->memory));

    int seat = 0;
    for (const hx_message *m = inbox->messages; m < inbox->messages + inbox->count; m++) {
        const int64_t arrivals = m->bytes / (int64_t)traveller_size(tree);
        end->peers[end->peer_count++] = (hx_message){.rank = m->rank, .bytes = arrivals * unknowns};
        for (int64_t i = 0; i < arrivals; i++, seat++) {
            const traveller *t = (traveller *)((char *)m->data + (size_t)i * traveller_size(tree));
            items[seat] = item_of(tree, t, seat);
            seats[seat] = t;
        }
    }
    HX_TRY(split_within_rank(tree, axes, items, count));

    for (int place = 0; place < count; place++) {
        write_unknowns(tree, place, seats[items[place].slot]);
        shuffle_end_assign(end, items[place].slot, place, unknowns);
        (*radii)[place] = seats[items[place].slot]->radius;
    }
    return HX_OK;
}

hx_status deal_points(cluster_tree *tree, const hx_cloud *cloud, int64_t first_index,
                      double **radii, hx_arena *scratch)
{
    hx_inbox inbox = {0};
    split_axes axes = {0};
    HX_TRY(send_points(tree, cloud, first_index, &axes, &inbox, scratch));
    hx_arena_rewind(scratch, 0);
    const hx_status status = settle_points(tree, &axes, &inbox, radii, scratch);
    hx_inbox_free(&inbox);
    return hx_veto(tree->context, status);
}
