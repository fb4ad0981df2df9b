#include "hmatrix/front.h"

pair *front_pair(const front *f, int a, int b)
{
    const int high = (int)hx_max(a, b);
    const int cell = front_owns(f, high) ? high : a + b - high;
    const int place = cell_list_find(f->matrix->neighbors.linked.lists[cell], a + b - cell);
    return place < 0 ? NULL : &f->pairs[f->starts[cell - f->own.first] + place];
}

static hx_status list_pairs(front *f)
{
    const cell_list *linked = f->matrix->neighbors.linked.lists;
    for (int i = 0; i < f->own.count; i++)
        f->count += linked[f->own.first + i].count;
    f->starts = hx_arena_take(&f->memory, f->own.count, sizeof *f->starts);
    f->pairs = hx_arena_take(&f->memory, f->count, sizeof *f->pairs);
    HX_TRY(hx_arena_status(&f->memory));
    pair *p = f->pairs;
    for (int cell = (int)f->own.first; front_owns(f, cell); cell++) {
        f->starts[cell - f->own.first] = p - f->pairs;
        for (const int *other = linked[cell].cells; other < linked[cell].cells + linked[cell].count;
             other++)
            *p++ = (pair){(int)hx_max(cell, *other), (int)hx_min(cell, *other), NULL};
    }
    return HX_OK;
}

hx_status front_create(front *f, kernel_matrix *m, const scalar *type, int *ranks,
                       const front *below)
{
    const int level = below ? below->level - 1 : m->tree.depth;
    const hx_arena empty = workers_arena(m->tree.team);
    *f = (front){m, type, level, tree_owned(&m->tree, level), .blocks = empty, .memory = empty};
    HX_TRY(hx_agree(m->tree.context, list_pairs(f)));
    return active_create(&f->active, &m->tree, &m->neighbors.linked, ranks,
                         below ? &below->active : NULL);
}

void front_destroy(front *f)
{
    active_destroy(&f->active);
    hx_arena_release(&f->blocks);
    hx_arena_release(&f->memory);
    *f = (front){0};
}

int64_t front_bytes(const front *f, const pair *p)
{
    return pair_bytes(f->matrix, front_type(f, p->high == p->low), front_size(f, p->high),
                      front_size(f, p->low));
}

block front_block(const front *f, const pair *p, int side)
{
    return pair_side(front_type(f, p->high == p->low), p->data, side, front_size(f, p->high),
                     front_size(f, p->low));
}
