/* A color takes three steps, each ending in mail to the neighbors:
 *
 *  1. owners compress their cells and factor the pivots;
 *  2. the owners of the near cells form their own rows of the panels;
 *  3. owners put the panels together.
 *
 * A rank with cells enough to keep busy does all three itself, a cell at a time, while the blocks
 * are in cache. One with too few also starts on the cells of later colors. */
#include "hmatrix/stage.h"

#include "hmatrix/tuning.h"

/* A cell's state, if it outlasts one task. */
typedef struct cell_work {
    hx_arena memory;
    intake *intake;
    candidate *candidate;
} cell_work;

typedef struct row_job {
    const pivot_data *pivot;
    int slot;
    block rows[MOST_BLOCKS];
} row_job;

static int color_of(const stage *s, int cell)
{
    return s->table->front->matrix->neighbors.color[cell];
}

static int color_count(const stage *s)
{
    return s->table->front->matrix->neighbors.color_count[s->table->front->level];
}

static cell_work *work_of(const stage *s, int cell)
{
    return &s->works[cell - s->table->front->own.first];
}

static hx_status sort_cells(stage *s)
{
    const front *f = s->table->front;
    hx_arena *memory = &s->table->memory;
    cell_work *works = hx_arena_take(memory, f->own.count, sizeof *works);
    s->sorted = hx_arena_take(memory, f->own.count, sizeof *s->sorted);
    HX_TRY(hx_arena_status(memory));
    s->works = works;
    for (int i = 0; i < f->own.count; i++)
        works[i] = (cell_work){.memory = workers_arena(f->matrix->tree.team)};
    for (int color = 0, count = 0; count < f->own.count; color++)
        for (int cell = (int)f->own.first; front_owns(f, cell); cell++)
            if (color_of(s, cell) == color)
                s->sorted[count++] = cell;
    return HX_OK;
}

hx_status stage_create(stage *s, panel_table *table, compressor *c, elimination *results,
                       hx_arena *lasting)
{
    kernel_matrix *m = table->front->matrix;
    *s = (stage){table, c, results, lasting, .memory = workers_arena(m->tree.team)};
    s->post = (post){table, .memory = &s->memory};
    hx_graph *graph = NULL;
    HX_TRY(relation_graph(&m->neighbors.near, &m->tree, table->front->level, &graph));
    HX_TRY(hx_mailbox_create(graph, &s->post.mailbox));
    post_note(&s->post, sort_cells(s));
    return HX_OK;
}

void stage_destroy(stage *s)
{
    for (int i = 0; s->works && i < s->table->front->own.count; i++)
        hx_arena_release(&s->works[i].memory);
    hx_arena_release(&s->memory);
    hx_mailbox_destroy(&s->post.mailbox);
}

static void run(stage *s, int64_t count, task function)
{
    if (!s->post.has_failed && count > 0)
        post_note(&s->post, workers_run(s->table->front->matrix->tree.team, count, function, s));
}

/* The first step */

static void choose_cells(stage *s)
{
    const front *f = s->table->front;
    const int threads = f->matrix->tree.team->threads;
    const bool has_company = threads > 1 || hx_context_size(f->matrix->tree.context) > 1;
    s->first += s->due;
    s->due = 0;
    while (!s->post.has_failed && s->first + s->due < f->own.count &&
           color_of(s, s->sorted[s->first + s->due]) == s->color)
        s->due++;
    const int64_t usual = hx_max((f->own.count + color_count(s) - 1) / color_count(s), s->due);
    const int64_t rounds = (usual + threads - 1) / threads;
    s->shares = has_company && rounds <= MOST_SHARED_ROUNDS;
    s->early = s->shares ? (int)hx_min(rounds * threads, f->own.count - s->first) - s->due : 0;
}

static hx_status start_cell(void *data, int64_t index, hx_arena *scratch)
{
    stage *s = data;
    const int cell = s->sorted[s->first + index];
    cell_work *w = work_of(s, cell);
    const bool is_shared = s->shares && is_shareable(s->table->front, cell);
    if (is_shared || w->intake || index >= s->due)
        scratch = &w->memory;
    if (!w->intake) {
        w->intake = hx_arena_take(scratch, 1, sizeof *w->intake);
        w->candidate = hx_arena_take(scratch, 1, sizeof *w->candidate);
        HX_TRY(hx_arena_status(scratch));
        HX_TRY(intake_begin(w->intake, s->table, s->compressor, cell, scratch));
    }
    HX_TRY(intake_advance(w->intake, s->table, s->color, scratch));
    if (index >= s->due)
        return HX_OK;
    interpolation id;
    candidate *t = w->candidate;
    HX_TRY(compression_end(&w->intake->rows, &id));
    HX_TRY(eliminate_begin(t, s->table, cell, id, w->intake->diagonal, s->lasting, scratch));
    if (is_shared && t->has_rows)
        return HX_OK;
    w->candidate = NULL;
    const hx_status status = eliminate_end(t, &s->results[cell]);
    hx_arena_release(&w->memory);
    return status;
}

/* The candidate of the color's own cell i, if its rows are left to the second step. */
static candidate *open_candidate(const stage *s, int64_t i)
{
    return s->post.has_failed ? NULL : work_of(s, s->sorted[s->first + i])->candidate;
}

/* The second step */

/* Appends the jobs for this rank's own near cells, and returns the new count. */
static int add_jobs(stage *s, int count, const pivot_data *p, const candidate *t)
{
    const front *f = s->table->front;
    const cell_list near = panel_cells(s->table, p->cell);
    for (int slot = 0; slot < near.count; slot++) {
        const int other = near.cells[slot];
        if (other == p->cell || !front_owns(f, other))
            continue;
        row_job *job = &s->jobs[count++];
        *job = (row_job){p, .slot = slot};
        if (t)
            candidate_rows(t, slot, slot + 1, job->rows);
        for (int which = 0; !t && which < panel_blocks(f->matrix); which++)
            job->rows[which] =
                block_new(&s->memory, f->type, count_for(s->table, p->cell, other), p->id.t.cols);
    }
    return count;
}

/* The jobs for other ranks come first. */
static hx_status list_jobs(stage *s, hx_mail mail, int *foreign, int *all)
{
    int count = 0;
    pivot_data *pivots = NULL;
    HX_TRY(read_pivots(s->table, mail, &count, &pivots, &s->memory));
    int64_t most = 0;
    for (int i = 0; i < count + s->due; i++)
        most += panel_cells(s->table, i < count ? pivots[i].cell : s->sorted[s->first + i - count])
                    .count;
    s->jobs = hx_arena_take(&s->memory, s->shares || count > 0 ? most : 0, sizeof *s->jobs);
    HX_TRY(hx_arena_status(&s->memory));
    for (int i = 0; i < count; i++)
        *all = *foreign = add_jobs(s, *all, &pivots[i], NULL);
    for (int i = 0; i < s->due; i++)
        if (open_candidate(s, i))
            *all = add_jobs(s, *all, &open_candidate(s, i)->shared, open_candidate(s, i));
    return hx_arena_status(&s->memory);
}

static hx_status do_job(void *data, int64_t index, hx_arena *scratch)
{
    const stage *s = data;
    const row_job *job = &s->jobs[index];
    return eliminate_rows(s->table, job->pivot, job->slot, job->slot + 1, job->rows, scratch);
}

static hx_status share_rows(stage *s)
{
    hx_mail mail;
    for (int i = 0; i < s->due; i++)
        if (open_candidate(s, i))
            post_pivot(&s->post, &open_candidate(s, i)->shared);
    HX_TRY(post_exchange(&s->post, &s->memory, &mail));
    int foreign = 0;
    int all = 0;
    if (!s->post.has_failed)
        post_note(&s->post, list_jobs(s, mail, &foreign, &all));
    run(s, all, do_job);
    for (int i = 0; !s->post.has_failed && i < foreign; i++)
        post_rows(&s->post, s->jobs[i].pivot->cell, s->jobs[i].slot, s->jobs[i].rows);
    HX_TRY(post_exchange(&s->post, &s->memory, &mail));
    for (int64_t i = 0; i < mail.count; i++)
        read_rows(work_of(s, rows_cell(&mail.letters[i]))->candidate, &mail.letters[i]);
    return HX_OK;
}

/* The third step */

static hx_status finish_cell(void *data, int64_t index, hx_arena *scratch)
{
    (void)scratch;
    const stage *s = data;
    const int cell = s->sorted[s->first + index];
    cell_work *w = work_of(s, cell);
    if (!w->candidate)
        return HX_OK;
    w->candidate->has_rows = false;
    const hx_status status = eliminate_end(w->candidate, &s->results[cell]);
    hx_arena_release(&w->memory);
    return status;
}

hx_status stage_run(stage *s, int color)
{
    s->color = color;
    hx_arena_rewind(&s->memory, 0);
    choose_cells(s);
    run(s, s->due + s->early, start_cell);
    HX_TRY(share_rows(s));
    run(s, s->shares ? s->due : 0, finish_cell);
    for (int i = 0; !s->post.has_failed && i < s->due; i++)
        post_panel(&s->post, s->sorted[s->first + i]);
    hx_mail mail;
    HX_TRY(post_exchange(&s->post, &s->table->memory, &mail));
    post_note(&s->post, read_panels(s->table, mail));
    return HX_OK;
}
