#include "hmatrix/front.h"

int pair_holder(const cluster_tree *tree, int high, int low)
{
    const int home = pair_home(high, low);
    const hx_range team = hx_mapping_team(tree->mapping, home);
    return (int)(team.first + (high - low + (home == high ? 0 : 1)) / 2 % team.count);
}

static bool is_mine(const front *f, int cell)
{
    return cell >= f->cells.first && cell < f->cells.first + f->cells.count;
}

pair *front_pair(const front *f, int a, int b)
{
    const int high = (int)hx_max(a, b);
    const int cell = is_mine(f, high) ? high : a + b - high;
    const int place = cell_list_find(f->matrix->neighbors.linked.lists[cell], a + b - cell);
    return &f->pairs[f->starts[cell - f->cells.first] + place];
}

static hx_status list_pairs(front *f)
{
    const cluster_tree *tree = &f->matrix->tree;
    const cell_list *linked = f->matrix->neighbors.linked.lists;
    int64_t count = 0;
    for (int i = 0; i < f->cells.count; i++)
        count += linked[f->cells.first + i].count;
    f->starts = hx_arena_take(&f->memory, f->cells.count + 1, sizeof *f->starts);
    f->pairs = hx_arena_take(&f->memory, count, sizeof *f->pairs);
    f->held = hx_arena_take(&f->memory, count, sizeof(pair *));
    HX_TRY(hx_arena_status(&f->memory));

    const int rank = hx_context_rank(tree->context);
    pair *p = f->pairs;
    for (int cell = (int)f->cells.first; is_mine(f, cell); cell++) {
        f->starts[cell - f->cells.first] = p - f->pairs;
        for (int i = 0; i < linked[cell].count; i++, p++) {
            const int other = linked[cell].cells[i];
            *p = (pair){(int)hx_max(cell, other), (int)hx_min(cell, other), NULL};
            const bool is_listed_later = other > cell && is_mine(f, other);
            if (!is_listed_later && pair_holder(tree, p->high, p->low) == rank)
                f->held[f->held_count++] = p;
        }
    }
    f->starts[f->cells.count] = count;
    return HX_OK;
}

static hx_status prepare(front *f)
{
    HX_TRY(list_pairs(f));
    f->until = hx_arena_take(&f->memory, f->colors + 1, sizeof *f->until);
    HX_TRY(hx_arena_status(&f->memory));
    for (int color = 0; color <= f->colors; color++)
        f->until[color] = workers_arena(f->matrix->tree.team);
    return HX_OK;
}

hx_status front_create(front *f, kernel_matrix *m, const scalar *type, int *ranks,
                       const front *below)
{
    const int level = below ? below->level - 1 : m->tree.depth;
    *f = (front){.matrix = m,
                 .type = type,
                 .level = level,
                 .colors = m->neighbors.color_count[level],
                 .cells = hx_mapping_cells(m->tree.mapping, level),
                 .memory = workers_arena(m->tree.team)};
    HX_TRY(hx_agree(m->tree.context, prepare(f)));
    return active_create(&f->active, &m->tree, &m->neighbors.linked, ranks,
                         below ? &below->active : NULL);
}

void front_destroy(front *f)
{
    active_destroy(&f->active);
    for (int color = 0; f->until && color <= f->colors; color++)
        hx_arena_release(&f->until[color]);
    hx_arena_release(&f->memory);
    *f = (front){0};
}

int64_t front_bytes(const front *f, const pair *p)
{
    return pair_bytes(f->matrix, front_type(f, p->high == p->low),
                      active_count(&f->active, p->high), active_count(&f->active, p->low));
}

hx_status front_allocate(front *f, pair *p, int color)
{
    const int ends[2] = {f->matrix->neighbors.color[p->high], f->matrix->neighbors.color[p->low]};
    int next = f->colors;
    for (int end = 0; end < 2; end++)
        next = ends[end] > color && ends[end] < next ? ends[end] : next;
    p->data = hx_arena_take(&f->until[next], front_bytes(f, p), 1);
    return hx_arena_status(&f->until[next]);
}

block front_block(const front *f, const pair *p, int side)
{
    return pair_side(front_type(f, p->high == p->low), p->data, side,
                     active_count(&f->active, p->high), active_count(&f->active, p->low));
}

hx_status front_evaluate(front *f, pair *p, int color, hx_arena *scratch)
{
    HX_TRY(front_allocate(f, p, color));
    for (int side = 0; side < f->matrix->sides; side++)
        HX_TRY(matrix_evaluate(f->matrix, side, active_points(&f->active, p->high),
                               active_points(&f->active, p->low), front_block(f, p, side),
                               scratch));
    return HX_OK;
}
