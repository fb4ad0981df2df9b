#include "hmatrix/front.h"

pair *front_pair(const front *f, int a, int b)
{
    const int high = (int)hx_max(a, b);
    const int cell = front_owns(f, high) ? high : a + b - high;
    const int place =
        cell_list_find(relation_list(&f->matrix->neighbors->linked, cell), a + b - cell);
    return place < 0 ? NULL : &f->pairs[f->starts[cell - f->own.first] + place];
}

hx_status front_create(front *f, kernel_matrix *m, const scalar *type, active_level *active)
{
    const hx_arena empty = workers_arena(m->tree.team);
    const relation *linked = &m->neighbors->linked;
    *f = (front){
        m, type, active->level, active->records.own, active, .blocks = empty, .memory = empty};
    for (int cell = (int)f->own.first; front_owns(f, cell); cell++)
        f->count += relation_list(linked, cell).count;
    f->starts = hx_arena_take(&f->memory, f->own.count, sizeof *f->starts);
    f->pairs = hx_arena_take(&f->memory, f->count, sizeof *f->pairs);
    HX_TRY(hx_arena_status(&f->memory));
    pair *p = f->pairs;
    for (int cell = (int)f->own.first; front_owns(f, cell); cell++) {
        const cell_list others = relation_list(linked, cell);
        f->starts[cell - f->own.first] = p - f->pairs;
        for (const int *other = others.cells; other < others.cells + others.count; other++)
            *p++ = (pair){(int)hx_max(cell, *other), (int)hx_min(cell, *other), NULL};
    }
    return HX_OK;
}

void front_destroy(front *f)
{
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
