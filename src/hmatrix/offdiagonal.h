/* A panel's rows for the near cells other than its own, in the notation of eliminate.h. The owner
 * of such a cell can form them too, with the same bits. */
#ifndef HIERAX_HMATRIX_OFFDIAGONAL_H
#define HIERAX_HMATRIX_OFFDIAGONAL_H

#include "hmatrix/panel.h"

/* What they need of the cell that is eliminated, in the front's type. */
typedef struct {
    int cell;
    interpolation id;
    /* By slot of an earlier source, and side: P*(R) - P*(S) T of its panel. NULL to work these out
     * as they are needed. */
    block (*combined)[2];
    bool is_factored; /* the rest is set */
    block pivot;
    int *exchanges;
} pivot_data;

/* Sets `combined`, in the arena. */
hx_status offdiagonal_combine(const panel_table *t, pivot_data *p, hx_arena *arena);

/* Forms the blocks P for the slots from `first` to before `end`, in the arena. */
hx_status offdiagonal_form(const panel_table *t, const pivot_data *p, int first, int end,
                           block rows[MOST_BLOCKS], hx_arena *arena);

/* Makes the blocks V from the blocks P: in the arena, or in their place if the two are the same. */
hx_status divide_by_pivot(const kernel_matrix *m, block pivot, const int *exchanges,
                          block rows[MOST_BLOCKS], hx_arena *arena);

#endif
