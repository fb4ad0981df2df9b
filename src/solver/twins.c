/* Rounding can hide an exactly singular pivot, so twins are looked for before any factorization. */
#include "solver/twins.h"

#include <inttypes.h>
#include <stdlib.h>

#include "comm/veto.h"
#include "geometry/coincident.h"

enum { WINDOW = 32 }; /* points of one spot that are all compared with each other */

/* The two points' first unknowns, unscaled so that their entries can be compared. */
static point_set first_unknowns(point_set both, hx_arena *scratch)
{
    const point_set two = point_set_new(scratch, 2, both.payload_size);
    point_set_take(two, both, (int[]){0, both.count / 2});
    for (int i = 0; i < two.count; i++)
        two.scale[i] = both.scale[0];
    return two;
}

/* Whether the two have equal columns in these rows. */
static hx_status compare_columns(const kernel_matrix *m, point_set rows, point_set both,
                                 bool *are_equal, hx_arena *scratch)
{
    const int64_t mark = scratch->bytes;
    const point_set two = first_unknowns(both, scratch);
    block columns;
    HX_TRY(hx_arena_status(scratch));
    HX_TRY(matrix_block(m, 0, rows, two, m->type, &columns, scratch));
    *are_equal = true;
    for (int i = 0; i < rows.count; i++)
        *are_equal &= block_get(columns, i, 0) == block_get(columns, i, 1);
    hx_arena_rewind(scratch, mark);
    return HX_OK;
}

typedef struct {
    double diagonal;
    int place; /* of its first unknown among the fetched */
} member;

static int compare_members(const void *left, const void *right)
{
    const member *a = left;
    const member *b = right;
    return a->diagonal != b->diagonal ? (a->diagonal > b->diagonal ? 1 : -1) : a->place - b->place;
}

/* The unscaled entries among up to WINDOW members. */
static hx_status evaluate_members(const kernel_matrix *m, point_set points, const member *members,
                                  int count, block *entries, hx_arena *scratch)
{
    int places[WINDOW];
    const point_set some = point_set_new(scratch, count, points.payload_size);
    HX_TRY(hx_arena_status(scratch));
    for (int i = 0; i < count; i++)
        places[i] = members[i].place;
    point_set_take(some, points, places);
    for (int i = 0; i < count; i++)
        some.scale[i] = points.scale[0];
    return matrix_block(m, 0, some, some, m->type, entries, scratch);
}

static bool agree_in_own_rows(block a, int i, int j)
{
    return block_get(a, i, i) == block_get(a, i, j) && block_get(a, j, i) == block_get(a, j, j);
}

/* Twins have equal diagonals, so in that order they lie together. `best` is the first pair by
 * position. */
static hx_status search_spot(const kernel_matrix *m, point_set points, const int64_t *positions,
                             int64_t best[2], hx_arena *scratch)
{
    const int unknowns = m->tree.options.unknowns;
    const int count = points.count / unknowns;
    member *members = hx_arena_take(scratch, count, sizeof *members);
    HX_TRY(hx_arena_status(scratch));
    const int64_t mark = scratch->bytes;
    block a;
    for (int i = 0; i < count; i++)
        members[i] = (member){.place = i * unknowns};
    for (int first = 0; count > WINDOW && first < count; first += WINDOW) {
        HX_TRY(evaluate_members(m, points, members + first, (int)hx_min(WINDOW, count - first), &a,
                                scratch));
        for (int i = 0; i < a.rows; i++)
            members[first + i].diagonal = creal(block_get(a, i, i));
        hx_arena_rewind(scratch, mark);
    }
    qsort(members, (size_t)count, sizeof *members, compare_members);
    for (int first = 0; first == 0 || first + WINDOW / 2 < count; first += WINDOW / 2) {
        HX_TRY(evaluate_members(m, points, members + first, (int)hx_min(WINDOW, count - first), &a,
                                scratch));
        for (int j = 1; j < a.rows; j++)
            for (int i = 0; i < j; i++) {
                const int64_t later = positions[members[first + j].place / unknowns];
                if (later < best[1] && agree_in_own_rows(a, i, j)) {
                    best[0] = positions[members[first + i].place / unknowns];
                    best[1] = later;
                }
            }
        hx_arena_rewind(scratch, mark);
    }
    return HX_OK;
}

/* Finds a pair whose columns agree in their own rows. */
static hx_status find_suspects(const kernel_matrix *m, int64_t suspects[2], hx_arena *scratch)
{
    const cluster_tree *tree = &m->tree;
    const int unknowns = tree->options.unknowns;
    spot_list spots;
    point_set points;
    HX_TRY(find_coincident(tree, &spots, scratch));
    suspects[0] = INT64_MAX;
    if (spots.total == 0)
        return HX_OK;
    HX_TRY(tree_fetch(tree, spots.starts[spots.count], spots.positions, &points, scratch));
    int64_t best[2] = {INT64_MAX, INT64_MAX};
    hx_status status = HX_OK;
    for (const int *start = spots.starts; status == HX_OK && start < spots.starts + spots.count;
         start++)
        status = search_spot(
            m, point_set_slice(points, *start * unknowns, (start[1] - *start) * unknowns),
            spots.positions + *start, best, scratch);
    HX_TRY(hx_veto(tree->context, status));
    suspects[1] = best[1];
    HX_TRY(hx_allreduce(tree->context, HX_INT64, HX_MIN, 1, &suspects[1]));
    suspects[0] = suspects[1] == best[1] ? best[0] : INT64_MAX;
    return hx_allreduce(tree->context, HX_INT64, HX_MIN, 1, &suspects[0]);
}

static hx_status vet(hx_solver *s, hx_arena *scratch)
{
    const cluster_tree *tree = solver_tree(s);
    int64_t suspects[2];
    HX_TRY(find_suspects(&s->matrix, suspects, scratch));
    if (suspects[0] == INT64_MAX)
        return HX_OK;
    point_set both;
    bool are_equal = false;
    HX_TRY(tree_fetch(tree, 2, suspects, &both, scratch));
    HX_TRY(
        hx_agree(s->context, compare_columns(&s->matrix, tree->points, both, &are_equal, scratch)));
    int64_t everywhere = are_equal;
    HX_TRY(hx_allreduce(s->context, HX_INT64, HX_MIN, 1, &everywhere));
    if (!everywhere)
        return HX_OK;
    int64_t *twins = s->report.twins;
    twins[0] = hx_min(both.index[0], both.index[both.count - 1]);
    twins[1] = hx_max(both.index[0], both.index[both.count - 1]);
    return hx_fail(HX_ERROR_SINGULAR,
                   "the matrix is singular: points %" PRId64 " and %" PRId64
                   " coincide, and have equal entries",
                   twins[0], twins[1]);
}

hx_status refuse_twins(hx_solver *s)
{
    if (s->is_vetted)
        return HX_OK;
    solver_phase(s, HX_PHASE_TREE);
    hx_arena scratch = workers_arena(&s->team);
    const hx_status status = vet(s, &scratch);
    hx_arena_release(&scratch);
    s->is_vetted = status == HX_OK;
    return status;
}
