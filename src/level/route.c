#include "level/route.h"

#include <stdlib.h>

#include "base/memory.h"

static void free_side(route_side *side)
{
    free(side->items);
    free(side->links);
    free(side->flags);
    *side = (route_side){0};
}

hx_status route_reserve(route_side *side, int64_t capacity, int64_t ranks)
{
    free_side(side);
    if (capacity == 0)
        return HX_OK;
    HX_TRY(HX_NEW(side->items, capacity));
    HX_TRY(HX_NEW(side->links, hx_min(capacity, ranks)));
    return HX_NEW(side->flags, capacity);
}

void route_append(route_side *side, route_item item)
{
    side->items[side->item_count++] = item;
}

static int compare_items(const void *left, const void *right)
{
    const route_item *a = left;
    const route_item *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->key > b->key) - (a->key < b->key);
}

static void sort_unique(route_side *side)
{
    route_item *items = side->items;
    int64_t kept = 0;
    qsort(items, (size_t)side->item_count, sizeof *items, compare_items);
    for (int64_t i = 0; i < side->item_count; i++) {
        if (kept > 0 && compare_items(&items[kept - 1], &items[i]) == 0)
            continue;
        side->link_count += kept == 0 || items[kept - 1].rank != items[i].rank;
        items[kept++] = items[i];
    }
    side->item_count = kept;
}

void route_seal(route_side *side)
{
    if (side->item_count == 0)
        return;
    sort_unique(side);
    int64_t i = 0;
    for (int64_t k = 0; k < side->link_count; k++) {
        route_link *link = &side->links[k];
        link->rank = side->items[i].rank;
        link->first = i;
        for (; i < side->item_count && side->items[i].rank == link->rank; i++)
            link->blind |= side->items[i].flag < 0;
        link->end = i;
    }
}

bool route_has(const route_side *side, int rank, int64_t key)
{
    const route_item item = {.rank = rank, .key = key};
    return side->item_count > 0 &&
           bsearch(&item, side->items, (size_t)side->item_count, sizeof item, compare_items);
}

void route_free(route *way)
{
    for (int end = 0; end < ROUTE_ENDS; end++)
        free_side(&way->sides[end]);
}

int64_t route_requests(const hx_context *context, int64_t items, int64_t links)
{
    return links + items * (int64_t)sizeof(int64_t) / context->piece_bytes;
}

/* One value an item, on its way from home. */
typedef struct {
    const watch_operation *operation;
    int64_t size;
    bool blind_only;
    MPI_Request *requests; /* those not yet used */
} telling;

static hx_status start_telling(telling *tell, const route *way, uint64_t index, void *const *values)
{
    for (int end = ROUTE_AWAY; end >= ROUTE_HOME; end--) {
        for (int64_t k = 0; k < way->sides[end].link_count; k++) {
            route_link *link = &way->sides[end].links[k];
            link->batch = (comm_batch){tell->requests, 0};
            if (tell->blind_only && !link->blind)
                continue;
            link->telling = watch_describe(tell->operation, WATCH_TELL, link->rank,
                                           end == ROUTE_HOME, index, 0);
            if (watch_declare(&link->telling))
                HX_TRY(watch_post(&link->telling, comm_at(values[end], link->first * tell->size),
                                  (link->end - link->first) * tell->size, &link->batch));
            tell->requests += link->batch.count;
        }
    }
    return HX_OK;
}

static hx_status end_telling(const route *way)
{
    for (const route_side *side = way->sides; side < way->sides + ROUTE_ENDS; side++)
        for (int64_t k = 0; k < side->link_count; k++)
            HX_TRY(watch_complete(&side->links[k].telling, side->links[k].batch));
    return HX_OK;
}

hx_status route_tell_lengths(const route ways[ROUTE_KINDS], const watch_operation *operation,
                             MPI_Request *requests, int64_t *lengths[ROUTE_KINDS][ROUTE_ENDS])
{
    telling tell = {operation, sizeof(int64_t), false, requests};
    for (int kind = 0; kind < ROUTE_KINDS; kind++)
        HX_TRY(start_telling(&tell, &ways[kind], (uint64_t)kind,
                             (void *[]){lengths[kind][ROUTE_HOME], lengths[kind][ROUTE_AWAY]}));
    for (int kind = 0; kind < ROUTE_KINDS; kind++)
        HX_TRY(end_telling(&ways[kind]));
    return HX_OK;
}

hx_status route_tell_flags(const route *way, const watch_operation *operation,
                           MPI_Request *requests, const bool *subset)
{
    const route_side *home = &way->sides[ROUTE_HOME];
    for (int64_t k = 0; k < home->link_count; k++)
        for (int64_t i = home->links[k].first; home->links[k].blind && i < home->links[k].end; i++)
            home->flags[i] = subset[home->items[i].flag];
    telling tell = {operation, sizeof(bool), true, requests};
    HX_TRY(start_telling(&tell, way, 0, (void *[]){home->flags, way->sides[ROUTE_AWAY].flags}));
    return end_telling(way);
}
