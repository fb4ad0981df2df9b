#include "geometry/buffer.h"

enum { MOST_ORDERS = 2 * MOST_LEVELS };

const int64_t *even_lengths(const cluster_tree *tree, int level, int64_t length, hx_arena *arena)
{
    const int64_t count = tree_owned(tree, level).count;
    int64_t *lengths = hx_arena_take(arena, count, sizeof *lengths);
    for (int64_t i = 0; lengths && i < count; i++)
        lengths[i] = length;
    return lengths;
}

hx_status level_buffers_create(const cluster_tree *tree, hx_status status, relation *view,
                               int count, const buffer_order *orders, hx_arena *arena)
{
    hx_graph *graphs[MOST_ORDERS];
    hx_layout layouts[MOST_ORDERS];
    hx_plan *plans[MOST_ORDERS];
    HX_TRY(relation_connect(view, tree));
    for (int i = 0; i < count; i++) {
        const buffer_order *o = &orders[i];
        graphs[i] = view->graphs[o->level];
        layouts[i] = (hx_layout){o->type, o->lengths, o->term_lengths, .skip_replicas = true};
    }
    HX_TRY(hx_plans_create(status, count, graphs, layouts, plans));
    for (int i = 0; i < count; i++) {
        level_buffer *b = orders[i].buffer;
        *b = (level_buffer){graphs[i], plans[i], hx_type_size(orders[i].type),
                            hx_plan_offsets(plans[i]), .own = tree_owned(tree, orders[i].level)};
        b->view = b->own.count > 0 ? (int)(b->own.count + hx_graph_ghosts(b->graph)) : 0;
        b->data = hx_arena_take(arena, b->offsets[b->view], b->unit);
    }
    return HX_OK;
}

void level_buffer_destroy(level_buffer *b)
{
    hx_plan_destroy(&b->plan);
}

hx_status level_buffer_broadcast(const level_buffer *b, const bool *subset)
{
    HX_TRY(hx_plan_broadcast_begin(b->plan, subset, b->data));
    return hx_plan_end(b->plan);
}

hx_status level_buffer_gather(const level_buffer *b, void *parents)
{
    HX_TRY(hx_plan_gather_begin(b->plan, NULL, b->data, parents));
    return hx_plan_end(b->plan);
}

hx_status level_buffer_scatter(const level_buffer *b, const void *parents)
{
    HX_TRY(hx_plan_scatter_begin(b->plan, NULL, parents, b->data));
    return hx_plan_end(b->plan);
}
