#include "hmatrix/letters.h"

#include <string.h>

/* The label's last two numbers: the sizes of the skeleton and the rest; rows have their slot first.
 */
enum { FIRST = 2, REST };

/* A panel's parts. If it holds rows, the multipliers of each side follow, and then the blocks P by
 * slot. */
enum { ORDER, STARTS, WEIGHTS, BLOCKS };

static int owner_of(const panel_table *t, int cell)
{
    return hx_mapping_owner(t->front->matrix->tree.mapping, cell);
}

/* Moves on to the next other rank that owns near cells. `run` is the list of those, and starts
 * empty. */
static bool next_addressee(const panel_table *t, int cell, cell_list *run, int *rank)
{
    const cell_list near = panel_cells(t, cell);
    const int *end = near.cells + near.count;
    const int *first = run->cells ? run->cells + run->count : near.cells;
    while (first < end && front_owns(t->front, *first))
        first++;
    if (first == end)
        return false;
    *rank = owner_of(t, *first);
    *run = (cell_list){1, first};
    while (first + run->count < end && owner_of(t, first[run->count]) == *rank)
        run->count++;
    return true;
}

static hx_part part_of(block b)
{
    return (hx_part){b.data ? block_bytes(b) : 0, b.data};
}

static hx_part part_of_ints(const int *values, int count)
{
    return (hx_part){values ? count * (int64_t)sizeof *values : 0, (void *)values};
}

static void send_copies(post *p, panel_table *t, const pivot_data *pivot, letter_kind kind,
                        hx_part parts[2])
{
    for (int i = 0; i < 2; i++) {
        void *copy = hx_arena_take(&t->memory, parts[i].bytes, 1);
        parts[i].data =
            copy && parts[i].data ? memcpy(copy, parts[i].data, (size_t)parts[i].bytes) : NULL;
    }
    post_note(p, hx_arena_status(&t->memory));
    hx_letter letter = {0, {pivot->cell, kind, pivot->id.t.rows, pivot->id.t.cols}, 2, parts};
    for (cell_list run = {0}; next_addressee(t, pivot->cell, &run, &letter.rank);)
        post_send(p, letter);
}

void send_interpolation(post *p, panel_table *t, const pivot_data *pivot)
{
    const interpolation *id = &pivot->id;
    send_copies(p, t, pivot, LETTER_INTERPOLATION,
                (hx_part[]){part_of_ints(id->order, id->t.rows + id->t.cols), part_of(id->t)});
}

pivot_data read_interpolation(const panel_table *t, const hx_letter *l)
{
    return (pivot_data){
        letter_cell(l),
        .id = {l->parts[0].data, block_at(t->front->type, l->parts[1].data, (int)l->label[FIRST],
                                          (int)l->label[REST])}};
}

void send_pivot(post *p, panel_table *t, const pivot_data *pivot)
{
    send_copies(
        p, t, pivot, LETTER_PIVOT,
        (hx_part[]){part_of_ints(pivot->exchanges, pivot->pivot.rows), part_of(pivot->pivot)});
}

void read_pivot(const hx_letter *l, pivot_data *pivot)
{
    const block t = pivot->id.t;
    pivot->exchanges = l->parts[0].data;
    pivot->pivot = block_at(t.type, l->parts[1].data, t.cols, t.cols);
    pivot->is_factored = true;
}

/* Whether the owner of these cells needs the source's rows of P for `other`. */
static bool needs_p(const panel_table *t, cell_list run, int source, int other)
{
    const bool may_form_rows = comes_before(t, source, other) && is_shareable(t->front, other);
    for (int i = 0; i < run.count; i++)
        if (run.cells[i] == other || (may_form_rows && are_near(t, other, run.cells[i])))
            return true;
    return false;
}

void send_rows(post *p, const panel_table *t, int cell, int slot, const block rows[MOST_BLOCKS])
{
    const kernel_matrix *m = t->front->matrix;
    hx_part parts[MOST_BLOCKS];
    for (int which = 0; which < panel_blocks(m); which++)
        parts[which] = part_of(rows[which]);
    hx_letter letter = {.label = {cell, LETTER_ROWS, slot, rows->cols}, .parts = parts};
    for (cell_list run = {0}; next_addressee(t, cell, &run, &letter.rank);) {
        const bool takes_all = cell_list_find(run, cell) >= 0 ||
                               needs_p(t, run, cell, panel_cells(t, cell).cells[slot]);
        letter.count = takes_all ? panel_blocks(m) : m->sides;
        post_send(p, letter);
    }
}

int read_rows(const panel_table *t, const hx_letter *l, block rows[MOST_BLOCKS])
{
    const scalar *type = t->front->type;
    const int rest = (int)l->label[REST];
    const int count = (int)(l->parts->bytes / (int64_t)type->size / rest);
    for (int which = 0; which < MOST_BLOCKS; which++)
        rows[which] =
            which < l->count ? block_at(type, l->parts[which].data, count, rest) : (block){0};
    return (int)l->label[FIRST];
}

void send_panel(post *p, panel_table *t, int cell, const elimination *e, bool holds_rows)
{
    const kernel_matrix *m = t->front->matrix;
    const cell_list near = panel_cells(t, cell);
    const panel *own = panel_of(t, cell);
    hx_letter letter = {.label = {cell, LETTER_PANEL, own->rank, own->rest}};
    for (cell_list run = {0}; next_addressee(t, cell, &run, &letter.rank);) {
        hx_part *parts =
            hx_arena_take(&t->memory, BLOCKS + (1 + near.count) * m->sides, sizeof *parts);
        post_note(p, hx_arena_status(&t->memory));
        if (!parts)
            return;
        parts[ORDER] = part_of_ints(own->order, own->rank + own->rest);
        parts[STARTS] = part_of_ints(own->starts, near.count + 1);
        parts[WEIGHTS] = (hx_part){own->starts[near.count] * (int64_t)sizeof(double), own->weights};
        letter.parts = parts;
        letter.count = BLOCKS;
        for (int side = 0; holds_rows && side < m->sides; side++)
            parts[letter.count++] = part_of(e->multipliers[side]);
        for (int slot = 0; holds_rows && slot < near.count; slot++)
            for (int which = m->sides; which < panel_blocks(m); which++)
                parts[letter.count++] = needs_p(t, run, cell, near.cells[slot])
                                            ? part_of(own->pieces[slot].blocks[which])
                                            : (hx_part){0};
        post_send(p, letter);
    }
}

static hx_status make_pieces(panel_table *t, arrival *a, int cell)
{
    if (!a->pieces)
        a->pieces = hx_arena_take(&t->memory, panel_cells(t, cell).count, sizeof *a->pieces);
    return hx_arena_status(&t->memory);
}

static void unpack_rows(const panel_table *t, const panel *p, int slots, const hx_part *part)
{
    const kernel_matrix *m = t->front->matrix;
    const scalar *type = t->front->type;
    memset(p->pieces, 0, (size_t)slots * sizeof *p->pieces);
    for (int side = 0; side < m->sides; side++, part++)
        panel_cut(p, slots, side, block_at(type, part->data, p->starts[slots], p->rest));
    for (int slot = 0; slot < slots; slot++)
        for (int which = m->sides; which < panel_blocks(m); which++, part++) {
            const block b =
                block_at(type, part->data, p->starts[slot + 1] - p->starts[slot], p->rest);
            p->pieces[slot].blocks[which] = part->bytes == block_bytes(b) ? b : (block){0};
        }
}

static hx_status enter_if_whole(panel_table *t, const arrival *a, int cell)
{
    const hx_letter *l = &a->panel;
    const int slots = panel_cells(t, cell).count;
    if (l->count == 0 || (l->count == BLOCKS && a->count < slots))
        return HX_OK;
    panel *p = panel_of(t, cell);
    *p = (panel){l->parts[ORDER].data,  (int)l->label[FIRST],   (int)l->label[REST],
                 l->parts[STARTS].data, l->parts[WEIGHTS].data, .pieces = a->pieces};
    if (l->count > BLOCKS)
        unpack_rows(t, p, slots, &l->parts[BLOCKS]);
    return panel_enter(t, cell);
}

hx_status gather_rows(panel_table *t, arrival *a, int cell, int slot, const block rows[MOST_BLOCKS])
{
    if (panel_of(t, cell)->starts)
        return HX_OK;
    HX_TRY(make_pieces(t, a, cell));
    a->pieces[slot] = (panel_piece){.formed = {rows[0], rows[1]}};
    memcpy(a->pieces[slot].blocks, rows, sizeof a->pieces[slot].blocks);
    a->count++;
    return enter_if_whole(t, a, cell);
}

hx_status gather_panel(panel_table *t, arrival *a, const hx_letter *l)
{
    HX_TRY(make_pieces(t, a, letter_cell(l)));
    a->panel = *l;
    return enter_if_whole(t, a, letter_cell(l));
}
