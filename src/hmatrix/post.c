#include "hmatrix/post.h"

#include <string.h>

/* A label holds a cell, one of these parts, and two numbers that depend on the part. An order comes
 * before the other parts of its cell. */
enum { CELL, PART, FIRST, SECOND };
enum {
    ORDER, /* its rank, and the rest */
    STARTS,
    WEIGHTS,
    BLOCK, /* which one, and the slot if it has only that one's rows */
    T,
    PIVOT,
    EXCHANGES,
    COMBINED /* the slot, and the side */
};

void post_note(post *p, hx_status status)
{
    p->status = p->status == HX_OK ? status : p->status;
    p->has_failed |= status != HX_OK;
}

static void *take(void *arena, int64_t bytes)
{
    return hx_arena_take(arena, bytes, 1);
}

hx_status post_exchange(post *p, hx_arena *arena, hx_mail *incoming)
{
    char message[HX_MESSAGE_SIZE] = "";
    const bool had_failed = p->status != HX_OK;
    if (had_failed)
        memcpy(message, hx_error_message(), strlen(hx_error_message()) + 1);
    p->outgoing.has_failed = p->has_failed;
    const hx_status status = hx_mailbox_exchange(p->mailbox, p->outgoing, take, arena, incoming);
    if (status == HX_ERROR_MPI)
        return status;
    if (had_failed)
        hx_set_message("%s", message);
    post_note(p, status);
    p->has_failed |= incoming->has_failed;
    p->outgoing = (hx_mail){0};
    p->capacity = 0;
    incoming->count = p->has_failed ? 0 : incoming->count;
    return HX_OK;
}

static void put(post *p, hx_letter letter)
{
    hx_mail *mail = &p->outgoing;
    if (mail->count == p->capacity && !p->has_failed) {
        p->capacity = 2 * p->capacity + 64;
        hx_letter *letters = hx_arena_take(p->memory, p->capacity, sizeof *letters);
        post_note(p, hx_arena_status(p->memory));
        if (letters && mail->count > 0)
            memcpy(letters, mail->letters, (size_t)mail->count * sizeof *letters);
        mail->letters = letters;
    }
    if (!p->has_failed)
        mail->letters[mail->count++] = letter;
}

static int owner_of(const post *p, int cell)
{
    return hx_mapping_owner(p->table->front->matrix->tree.mapping, cell);
}

/* To each other rank that owns a cell near this one, and near `also`. */
static void put_around(post *p, int also, hx_letter letter)
{
    const cell_list near = panel_cells(p->table, (int)letter.label[CELL]);
    letter.rank = -1;
    for (const int *cell = near.cells; cell < near.cells + near.count; cell++)
        if (!front_owns(p->table->front, *cell) && owner_of(p, *cell) != letter.rank &&
            cell_list_find(panel_cells(p->table, also), *cell) >= 0) {
            letter.rank = owner_of(p, *cell);
            put(p, letter);
        }
}

static hx_letter letter_of(int cell, int part, int first, int second, int64_t bytes,
                           const void *data)
{
    return (hx_letter){.label = {cell, part, first, second}, .bytes = bytes, .data = (void *)data};
}

static void put_order(post *p, int cell, const int *order, int rank, int rest)
{
    put_around(p, cell,
               letter_of(cell, ORDER, rank, rest, (rank + rest) * (int64_t)sizeof *order, order));
}

void post_pivot(post *p, const pivot_data *pivot)
{
    const int cell = pivot->cell;
    const block t = pivot->id.t;
    const cell_list near = panel_cells(p->table, cell);
    put_order(p, cell, pivot->id.order, t.rows, t.cols);
    put_around(p, cell, letter_of(cell, T, 0, 0, block_bytes(t), t.data));
    put_around(p, cell, letter_of(cell, PIVOT, 0, 0, block_bytes(pivot->pivot), pivot->pivot.data));
    if (pivot->exchanges)
        put_around(
            p, cell,
            letter_of(cell, EXCHANGES, 0, 0, t.cols * (int64_t)sizeof(int), pivot->exchanges));
    for (int slot = 0; slot < near.count; slot++)
        for (int side = 0; side < p->table->front->matrix->sides; side++) {
            const block b = pivot->combined[slot][side];
            if (b.rows > 0)
                put_around(p, near.cells[slot],
                           letter_of(cell, COMBINED, slot, side, block_bytes(b), b.data));
        }
}

hx_status read_pivots(const panel_table *t, hx_mail mail, int *count, pivot_data **pivots,
                      hx_arena *arena)
{
    const scalar *type = t->front->type;
    *count = 0;
    *pivots = hx_arena_take(arena, mail.count, sizeof **pivots);
    HX_TRY(hx_arena_status(arena));
    pivot_data *p = *pivots;
    for (int64_t i = 0; i < mail.count; i++) {
        const hx_letter *l = &mail.letters[i];
        const int cell = (int)l->label[CELL];
        if (l->label[PART] == ORDER) {
            const size_t bytes = (size_t)panel_cells(t, cell).count * sizeof *p->combined;
            p = &(*pivots)[(*count)++];
            *p = (pivot_data){
                cell,
                {l->data, block_at(type, NULL, (int)l->label[FIRST], (int)l->label[SECOND])},
                .combined = hx_arena_take(arena, 1, bytes)};
            HX_TRY(hx_arena_status(arena));
            memset(p->combined, 0, bytes);
        }
        const int rest = p->id.t.cols;
        if (l->label[PART] == T)
            p->id.t.data = l->data;
        if (l->label[PART] == PIVOT)
            p->pivot = block_at(type, l->data, rest, rest);
        if (l->label[PART] == EXCHANGES)
            p->exchanges = l->data;
        if (l->label[PART] == COMBINED)
            p->combined[l->label[FIRST]][l->label[SECOND]] =
                block_at(type, l->data, (int)(l->bytes / rest / (int64_t)type->size), rest);
    }
    return HX_OK;
}

void post_rows(post *p, int cell, int slot, const block *rows)
{
    for (int which = 0; which < panel_blocks(p->table->front->matrix); which++) {
        hx_letter letter =
            letter_of(cell, BLOCK, which, slot, block_bytes(rows[which]), rows[which].data);
        letter.rank = owner_of(p, cell);
        put(p, letter);
    }
}

int rows_cell(const hx_letter *letter)
{
    return (int)letter->label[CELL];
}

void read_rows(const candidate *t, const hx_letter *letter)
{
    block rows[MOST_BLOCKS];
    candidate_rows(t, (int)letter->label[SECOND], (int)letter->label[SECOND] + 1, rows);
    const block to = rows[letter->label[FIRST]];
    block_copy(to, block_at(to.type, letter->data, to.rows, to.cols));
}

void post_panel(post *p, int cell)
{
    const cell_list near = panel_cells(p->table, cell);
    if (front_owns(p->table->front, near.cells[0]) &&
        front_owns(p->table->front, near.cells[near.count - 1]))
        return;
    const panel *own = panel_of(p->table, cell);
    put_order(p, cell, own->order, own->rank, own->rest);
    put_around(p, cell,
               letter_of(cell, STARTS, 0, 0, (near.count + 1) * (int64_t)sizeof(int), own->starts));
    put_around(p, cell,
               letter_of(cell, WEIGHTS, 0, 0, own->starts[near.count] * (int64_t)sizeof(double),
                         own->weights));
    for (int which = 0; which < panel_blocks(p->table->front->matrix); which++)
        put_around(p, cell,
                   letter_of(cell, BLOCK, which, 0, block_bytes(panel_block(p->table, cell, which)),
                             own->blocks[which]));
}

hx_status read_panels(panel_table *t, hx_mail mail)
{
    for (int64_t i = 0; i < mail.count; i++) {
        const hx_letter *l = &mail.letters[i];
        const int cell = (int)l->label[CELL];
        panel *p = panel_of(t, cell);
        if (l->label[PART] == ORDER) {
            *p = (panel){l->data, (int)l->label[FIRST], .rest = (int)l->label[SECOND]};
            HX_TRY(panel_open(t, cell));
            HX_TRY(panels_keep_skeleton(t, cell));
        }
        if (l->label[PART] == STARTS)
            p->starts = l->data;
        if (l->label[PART] == WEIGHTS)
            p->weights = l->data;
        if (l->label[PART] == BLOCK)
            p->blocks[l->label[FIRST]] = l->data;
    }
    return HX_OK;
}
