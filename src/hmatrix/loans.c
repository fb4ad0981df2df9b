/* A loan travels as its own record, and then its parts. */
#include "hmatrix/loans.h"

#include <stdlib.h>
#include <string.h>

#include "comm/veto.h"
#include "geometry/ask.h"

enum { ALIGNMENT = 16, SLACK = 256 }; /* BLAS may read a little beyond a block */

typedef struct {
    lender *lend;
    const void *data;
} library;

static int64_t padded(int64_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* Where a part starts in a message. */
static int64_t offset_of(const loan *l, int part)
{
    int64_t offset = padded(sizeof *l);
    for (int i = 0; i < part; i++)
        offset += padded(l->parts[i].bytes);
    return offset;
}

static hx_status pack(const void *data, hx_message question, hx_message *answer, hx_arena *scratch)
{
    const library *from = data;
    loan l = {.cell = *(const int *)question.data};
    from->lend(from->data, &l);
    answer->bytes = offset_of(&l, LOAN_PARTS) + SLACK;
    char *message = answer->data = hx_arena_take(scratch, answer->bytes, 1);
    HX_TRY(hx_arena_status(scratch));
    memcpy(message, &l, sizeof l);
    for (int i = 0; i < LOAN_PARTS; i++)
        if (l.parts[i].bytes > 0)
            memcpy(message + offset_of(&l, i), l.parts[i].data, (size_t)l.parts[i].bytes);
    return HX_OK;
}

/* A loan starts with its cell. */
static int compare_cells(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

hx_status loans_borrow(loan_list *loans, const cluster_tree *tree, int64_t count, int *cells,
                       lender *lend, const void *data, hx_arena *arena)
{
    *loans = (loan_list){0};
    qsort(cells, (size_t)count, sizeof *cells, compare_cells);
    for (int64_t i = 0; i < count; i++)
        if (i == 0 || cells[i] != cells[loans->count - 1])
            cells[loans->count++] = cells[i];
    loans->items = hx_arena_take(arena, loans->count, sizeof *loans->items);
    hx_message *questions = hx_arena_take(arena, loans->count, sizeof *questions);
    HX_TRY(hx_veto(tree->context, hx_arena_status(arena)));
    const int me = hx_context_rank(tree->context);
    int64_t asked = 0;
    for (int64_t i = 0; i < loans->count; i++) {
        const int owner = hx_mapping_owner(tree->mapping, cells[i]);
        loans->items[i] = (loan){.cell = owner == me ? cells[i] : -1};
        if (owner == me)
            lend(data, &loans->items[i]);
        else
            questions[asked++] = (hx_message){owner, sizeof *cells, &cells[i]};
    }
    HX_TRY(ask_ranks(tree->context, asked, questions, pack, &(library){lend, data}, &loans->inbox,
                     arena));
    const hx_message *answer = loans->inbox.messages;
    for (loan *l = loans->items; l < loans->items + loans->count; l++) {
        if (l->cell >= 0)
            continue;
        memcpy(l, answer->data, sizeof *l);
        for (int i = 0; i < LOAN_PARTS; i++)
            l->parts[i].data = (char *)answer->data + offset_of(l, i);
        answer++;
    }
    return HX_OK;
}

void loans_return(loan_list *loans)
{
    hx_inbox_free(&loans->inbox);
}

const hx_part *loan_parts(const loan_list *loans, int cell)
{
    const loan *l = bsearch(&cell, loans->items, (size_t)loans->count, sizeof *l, compare_cells);
    return l->parts;
}
