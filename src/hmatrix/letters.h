/* What the owners of near cells tell each other about an elimination. */
#ifndef HIERAX_HMATRIX_LETTERS_H
#define HIERAX_HMATRIX_LETTERS_H

#include "hmatrix/eliminate.h"
#include "hmatrix/post.h"

/* In their order. Rows come from the rank that formed them, and the others from the cell's owner.
 * If that forms all rows itself, it sends only the panel, which then holds them. */
typedef enum { LETTER_INTERPOLATION, LETTER_PIVOT, LETTER_ROWS, LETTER_PANEL } letter_kind;

static inline int letter_cell(const hx_letter *l)
{
    return (int)l->label[0];
}

static inline letter_kind letter_kind_of(const hx_letter *l)
{
    return (letter_kind)l->label[1];
}

/* The first two send copies. Rows must last as long as the table. */
void send_interpolation(post *p, panel_table *t, const pivot_data *pivot);
void send_pivot(post *p, panel_table *t, const pivot_data *pivot);
void send_rows(post *p, const panel_table *t, int cell, int slot, const block rows[MOST_BLOCKS]);
void send_panel(post *p, panel_table *t, int cell, const elimination *e, bool holds_rows);

/* What these give lies in the letter. */
pivot_data read_interpolation(const panel_table *t, const hx_letter *l);
void read_pivot(const hx_letter *l, pivot_data *pivot);
/* Returns the slot. */
int read_rows(const panel_table *t, const hx_letter *l, block rows[MOST_BLOCKS]);

/* Another rank's panel, while its letters come. Starts zeroed. */
typedef struct {
    hx_letter panel; /* with no parts until it has come */
    int count;       /* of the pieces so far */
    panel_piece *pieces;
} arrival;

/* Each enters the panel in the table once it is whole. Rows that come after that are out of date.
 */
hx_status gather_rows(panel_table *t, arrival *a, int cell, int slot,
                      const block rows[MOST_BLOCKS]);
hx_status gather_panel(panel_table *t, arrival *a, const hx_letter *l);

#endif
