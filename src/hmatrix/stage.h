/* Compressing and eliminating one level's cells, color by color. */
#ifndef HIERAX_HMATRIX_STAGE_H
#define HIERAX_HMATRIX_STAGE_H

#include "hmatrix/intake.h"
#include "hmatrix/post.h"

typedef struct {
    panel_table *table;
    compressor *compressor;
    elimination *results; /* by cell */
    hx_arena *lasting;
    post post;
    struct cell_work *works; /* by own cell */
    int *sorted;             /* the own cells, by color */

    /* Of the present color */
    int color;
    int first, due,
        early;   /* in `sorted`: its cells, and the later ones that idle threads start on */
    bool shares; /* its cells are so few that others help to form their panels */
    struct row_job *jobs;
    hx_arena memory;
} stage;

/* Collective. Starts on an empty table. Destroy it whether or not this succeeds. */
hx_status stage_create(stage *s, panel_table *table, compressor *c, elimination *results,
                       hx_arena *lasting);
void stage_destroy(stage *s);

/* For all ranks, for each color in turn, but a rank waits for its neighbors alone. A failure is
 * left in s->post.status, for the caller to agree on. */
hx_status stage_run(stage *s, int color);

#endif
