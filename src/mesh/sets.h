/* Disjoint sets, each known by its least member. */
#ifndef HIERAX_MESH_SETS_H
#define HIERAX_MESH_SETS_H

#include "base/memory.h"

/* For free(). */
static inline hx_status sets_create(int64_t count, int32_t **parent)
{
    HX_TRY(HX_NEW(*parent, count));
    for (int32_t i = 0; i < count; i++)
        (*parent)[i] = i;
    return HX_OK;
}

static inline int32_t sets_find(int32_t *parent, int32_t member)
{
    while (parent[member] != member)
        member = parent[member] = parent[parent[member]];
    return member;
}

static inline void sets_join(int32_t *parent, int32_t a, int32_t b)
{
    a = sets_find(parent, a);
    b = sets_find(parent, b);
    parent[hx_max(a, b)] = (int32_t)hx_min(a, b);
}

#endif
