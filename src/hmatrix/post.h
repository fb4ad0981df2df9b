/* What travels between neighbors within a level: pivots, rows of panels, and whole panels. */
#ifndef HIERAX_HMATRIX_POST_H
#define HIERAX_HMATRIX_POST_H

#include <hierax/mail.h>

#include "hmatrix/eliminate.h"

/* A rank that has failed, or has heard that a neighbor has, does no more work but keeps in step. */
typedef struct {
    panel_table *table;
    hx_mailbox *mailbox;
    hx_status status; /* of this rank's own first failure */
    bool has_failed;
    hx_mail outgoing;
    int64_t capacity;
    hx_arena *memory; /* that lasts until the next exchange is over */
} post;

/* Notes the result of local work. */
void post_note(post *p, hx_status status);

/* Sends what was put since the last time. The letters that arrive go in the arena, and there are
 * none after a failure. It returns only HX_ERROR_MPI, which is final. */
hx_status post_exchange(post *p, hx_arena *arena, hx_mail *incoming);

/* These are for the owners of the cell's near cells. */
void post_pivot(post *p, const pivot_data *pivot);
void post_panel(post *p, int cell);

/* This is for the owner of the pivot's cell. */
void post_rows(post *p, int cell, int slot, const block *rows);

/* Reading such mail. Pivots go in an array in the arena, and panels in the table. */
hx_status read_pivots(const panel_table *t, hx_mail mail, int *count, pivot_data **pivots,
                      hx_arena *arena);
hx_status read_panels(panel_table *t, hx_mail mail);

/* The cell that a letter of rows is for, and then putting them in its candidate. */
int rows_cell(const hx_letter *letter);
void read_rows(const candidate *t, const hx_letter *letter);

#endif
