#include "geometry/colors.h"

hx_status color_class_create(color_class *c, const level_buffer *view, hx_arena *arena)
{
    *c = (color_class){.view = view};
    c->subset = hx_arena_take(arena, view->view, sizeof *c->subset);
    c->own = hx_arena_take(arena, view->own.count, sizeof *c->own);
    return hx_arena_status(arena);
}

void color_class_select(color_class *c, const neighbors *n, int color)
{
    c->color = color;
    c->count = 0;
    for (int local = 0; local < c->view->view; local++) {
        const int cell = (int)hx_graph_global(c->view->graph, local);
        c->subset[local] = cell_color(n, cell) == color;
        if (c->subset[local] && local < c->view->own.count)
            c->own[c->count++] = cell;
    }
}
