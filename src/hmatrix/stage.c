/* A rank reads its mail, runs a batch of the tasks that are ready, and sends the results, again and
 * again. Which tasks go together changes no bit.
 *
 * Where cells are many, one task eliminates a cell while its blocks are in cache. Where they are
 * few, it only compresses the cell. Each near cell's rows of the panel are then a *job*, for that
 * cell's owner or for another thread, and the pivot is formed at the same time. Threads that would
 * be idle take in for cells whose turn has not come. */
#include "hmatrix/stage.h"

#include <string.h>

#include "hmatrix/eliminate.h"
#include "hmatrix/intake.h"
#include "hmatrix/letters.h"
#include "hmatrix/tuning.h"

enum { MOST_BATCHES = 64 }; /* of whole cells, between which mail is read */
enum { LOOKAHEAD = 4 };     /* cells for each thread */

/* An own cell's state, in arenas of its own if it outlasts one task. */
typedef struct cell_work {
    struct cell_work *next; /* of those that wait, by color */
    int cell;
    int missing;    /* slots, while it has jobs */
    int sent_width; /* of the rows that their makers sent; 0 if none did */
    intake *intake;
    candidate *candidate;
    hx_arena memory, rows;
} cell_work;

typedef struct job {
    struct job *next; /* by color */
    enum { FORM, DIVIDE, END } step;
    pivot_data *pivot;
    cell_work *work; /* NULL for another rank's cell */
    int slot;
    block rows[MOST_BLOCKS];
} job;

/* A job, or else a cell that takes in the sources before a color, and is compressed if it is due.
 */
typedef struct {
    job *job;
    cell_work *work;
    int color;
    bool is_due;
} assignment;

typedef struct {
    panel_table *table;
    compressor *compressor;
    const cell_table *eliminations;
    hx_arena *lasting;
    post *post;
    int threads;
    bool has_jobs, sends_jobs;
    int64_t most_due; /* cells in a batch */

    cell_work *works, *waiting;
    job *jobs;
    arrival *arrivals; /* for the view's ghosts */
    int64_t done, missing_panels;
    assignment *batch;
    int64_t count;
} stage;

static const front *front_of(const stage *s)
{
    return s->table->front;
}

static cell_work *work_of(const stage *s, int cell)
{
    return &s->works[cell - front_of(s)->own.first];
}

static int job_cell(const stage *s, const job *j)
{
    return panel_cells(s->table, j->pivot->cell).cells[j->slot];
}

/* Tasks */

static hx_status end_cell(const stage *s, cell_work *w, candidate *t)
{
    const hx_status status = eliminate_end(t, elimination_of(s->eliminations, w->cell));
    w->candidate = NULL;
    hx_arena_release(&w->memory);
    hx_arena_release(&w->rows);
    return status;
}

static hx_status form_pivot(const stage *s, const cell_work *w)
{
    candidate *t = w->candidate;
    HX_TRY(intake_diagonal(w->intake, s->table, color_of(s->table, w->cell), t->scratch));
    return eliminate_pivot(t, w->intake->diagonal);
}

static hx_status advance_cell(const stage *s, const assignment *a, hx_arena *scratch)
{
    cell_work *w = a->work;
    const bool has_jobs = s->has_jobs && is_shareable(front_of(s), w->cell);
    if (has_jobs || w->intake || !a->is_due)
        scratch = &w->memory;
    if (!w->intake) {
        w->intake = hx_arena_take(scratch, 1, sizeof *w->intake);
        w->candidate = hx_arena_take(scratch, 1, sizeof *w->candidate);
        HX_TRY(hx_arena_status(scratch));
        HX_TRY(intake_begin(w->intake, s->table, s->compressor, w->cell, scratch));
    }
    HX_TRY(intake_rows(w->intake, s->table, a->color, scratch));
    if (!a->is_due)
        return intake_diagonal(w->intake, s->table, a->color, scratch);
    interpolation id;
    candidate *t = w->candidate;
    HX_TRY(compression_end(&w->intake->rows, &id));
    HX_TRY(eliminate_begin(t, s->table, w->cell, id, s->lasting, scratch));
    if (has_jobs && t->id.t.cols > 0)
        return s->sends_jobs ? HX_OK : offdiagonal_combine(s->table, &t->shared, scratch);
    HX_TRY(form_pivot(s, w));
    HX_TRY(eliminate_own_rows(t));
    HX_TRY(eliminate_other_rows(t));
    return end_cell(s, w, t);
}

static hx_status form_own_rows(const stage *s, job *j)
{
    const front *f = front_of(s);
    candidate *t = j->work->candidate;
    HX_TRY(eliminate_own_rows(t));
    for (int which = 0; s->sends_jobs && which < panel_blocks(f->matrix); which++) {
        j->rows[which] = block_new(&s->table->memory, f->type, t->id.t.rows, t->id.t.cols);
        HX_TRY(hx_arena_status(&s->table->memory));
        block_convert(j->rows[which], t->own[which]);
    }
    return HX_OK;
}

static hx_status do_job(const stage *s, job *j, hx_arena *scratch)
{
    const kernel_matrix *m = front_of(s)->matrix;
    cell_work *w = j->work;
    hx_arena *arena = s->sends_jobs ? &s->table->memory : &w->rows;
    if (w && j->step == END)
        return end_cell(s, w, w->candidate);
    if (w && job_cell(s, j) == w->cell)
        return j->step == FORM ? form_pivot(s, w) : form_own_rows(s, j);
    if (j->step == DIVIDE) {
        HX_TRY(divide_by_pivot(m, j->pivot->pivot, j->pivot->exchanges, j->rows, arena));
        if (w)
            eliminate_take_rows(w->candidate, j->slot, j->slot + 1, j->rows);
        return HX_OK;
    }
    HX_TRY(offdiagonal_form(s->table, j->pivot, j->slot, j->slot + 1, j->rows, scratch));
    for (int side = 0; side < m->sides; side++)
        HX_TRY(block_clone(j->rows[panel_p(m, side)], &j->rows[panel_p(m, side)], arena));
    return HX_OK;
}

static hx_status run_task(void *data, int64_t index, hx_arena *scratch)
{
    const stage *s = data;
    const assignment *a = &s->batch[index];
    return a->job ? do_job(s, a->job, scratch) : advance_cell(s, a, scratch);
}

/* What follows from a task, or from a letter */

/* The pivot, for which all other rows wait, comes first among its color's. */
static void queue_job(stage *s, job *j)
{
    const int color = color_of(s->table, j->pivot->cell) + (job_cell(s, j) != j->pivot->cell);
    job **link = &s->jobs;
    while (*link && color_of(s->table, (*link)->pivot->cell) < color)
        link = &(*link)->next;
    j->next = *link;
    *link = j;
}

static void add_job(stage *s, job new)
{
    job *j = hx_arena_take(&s->table->memory, 1, sizeof *j);
    post_note(s->post, hx_arena_status(&s->table->memory));
    if (j) {
        *j = new;
        queue_job(s, j);
    }
}

static void add_jobs(stage *s, pivot_data *pivot, cell_work *w)
{
    const cell_list near = panel_cells(s->table, pivot->cell);
    for (int slot = 0; slot < near.count; slot++)
        if (front_owns(front_of(s), near.cells[slot]) || (w && !s->sends_jobs))
            add_job(s, (job){.step = FORM, .pivot = pivot, .work = w, .slot = slot});
}

static void count_rows(stage *s, cell_work *w)
{
    if (--w->missing == 0)
        add_job(s, (job){.step = END,
                         .pivot = &w->candidate->shared,
                         .work = w,
                         .slot = cell_list_find(panel_cells(s->table, w->cell), w->cell)});
}

static void follow_cell(stage *s, cell_work *w)
{
    if (!w->candidate) {
        const elimination *e = elimination_of(s->eliminations, w->cell);
        s->done++;
        send_panel(s->post, s->table, w->cell, e,
                   w->sent_width == 0 || w->sent_width != e->id.t.cols);
        return;
    }
    w->missing = panel_cells(s->table, w->cell).count;
    add_jobs(s, &w->candidate->shared, w);
    if (s->sends_jobs) {
        w->sent_width = w->candidate->id.t.cols;
        send_interpolation(s->post, s->table, &w->candidate->shared);
    }
}

/* Takes in some rows of another rank's panel, or else its letter. */
static void gather(stage *s, int cell, int slot, const block *rows, const hx_letter *l)
{
    const panel *p = panel_of(s->table, cell);
    arrival *a = &s->arrivals[p - s->table->panels - front_of(s)->own.count];
    const bool was_here = p->starts;
    post_note(s->post,
              rows ? gather_rows(s->table, a, cell, slot, rows) : gather_panel(s->table, a, l));
    s->missing_panels -= p->starts && !was_here;
}

static void follow_job(stage *s, job *j)
{
    if (j->step == END) {
        follow_cell(s, j->work);
    } else if (j->step == DIVIDE) {
        if (s->sends_jobs)
            send_rows(s->post, s->table, j->pivot->cell, j->slot, j->rows);
        if (j->work)
            count_rows(s, j->work);
        else
            gather(s, j->pivot->cell, j->slot, j->rows, NULL);
    } else {
        const bool is_pivot = job_cell(s, j) == j->pivot->cell;
        j->pivot->is_factored |= is_pivot;
        if (is_pivot && s->sends_jobs)
            send_pivot(s->post, s->table, j->pivot);
        j->step = DIVIDE;
        queue_job(s, j);
    }
}

static void *allocate(void *data, const hx_letter *arriving, int64_t bytes)
{
    const stage *s = data;
    const bool is_brief = front_owns(front_of(s), letter_cell(arriving));
    return hx_arena_take(is_brief ? &work_of(s, letter_cell(arriving))->rows : &s->table->memory,
                         bytes, 1);
}

static void follow_letter(stage *s, const hx_letter *l)
{
    if (letter_kind_of(l) == LETTER_INTERPOLATION) {
        pivot_data *pivot = hx_arena_take(&s->table->memory, 1, sizeof *pivot);
        post_note(s->post, hx_arena_status(&s->table->memory));
        if (pivot) {
            *pivot = read_interpolation(s->table, l);
            add_jobs(s, pivot, NULL);
        }
    } else if (letter_kind_of(l) == LETTER_PIVOT) {
        for (const job *j = s->jobs; j; j = j->next)
            if (j->pivot->cell == letter_cell(l))
                read_pivot(l, j->pivot);
    } else if (letter_kind_of(l) == LETTER_ROWS) {
        block rows[MOST_BLOCKS];
        const int slot = read_rows(s->table, l, rows);
        if (front_owns(front_of(s), letter_cell(l))) {
            eliminate_take_rows(work_of(s, letter_cell(l))->candidate, slot, slot + 1, rows);
            count_rows(s, work_of(s, letter_cell(l)));
        } else {
            gather(s, letter_cell(l), slot, rows, NULL);
        }
    } else {
        gather(s, letter_cell(l), 0, NULL, l);
    }
}

/* Choosing a batch */

/* The first color, up to `color`, of which a panel near this cell is not here. If `also` is not -1,
 * only panels that are near that cell too count. */
static int first_missing_color(const stage *s, int cell, int also, int color)
{
    const cell_list near = panel_cells(s->table, cell);
    for (const int *source = near.cells; source < near.cells + near.count; source++)
        if (color_of(s->table, *source) < color && !panel_of(s->table, *source)->starts &&
            (also < 0 || are_near(s->table, also, *source)))
            color = color_of(s->table, *source);
    return color;
}

static bool is_ready(const stage *s, const job *j)
{
    if (j->step != FORM)
        return j->pivot->is_factored;
    const int color = color_of(s->table, j->pivot->cell);
    return first_missing_color(s, job_cell(s, j), j->pivot->cell, color) == color;
}

static void choose_jobs(stage *s)
{
    for (job **link = &s->jobs; *link && s->count < s->threads;)
        if (is_ready(s, *link)) {
            s->batch[s->count++] = (assignment){.job = *link};
            *link = (*link)->next;
        } else {
            link = &(*link)->next;
        }
}

/* Of the first color that has any. */
static void choose_due_cells(stage *s)
{
    const int64_t most = s->count > 0 ? s->threads : s->most_due;
    int first_color = -1;
    for (cell_work **link = &s->waiting; *link && s->count < most;) {
        cell_work *w = *link;
        const int color = color_of(s->table, w->cell);
        if (first_color >= 0 && color > first_color && s->count >= s->threads)
            return;
        if (first_missing_color(s, w->cell, -1, color) < color) {
            link = &w->next;
            continue;
        }
        first_color = color;
        s->batch[s->count++] = (assignment){NULL, w, color, true};
        *link = w->next;
    }
}

/* One thread goes a color at a time, so that it soon reads its mail again. */
static void choose_early_cells(stage *s)
{
    int seen = 0;
    for (cell_work *w = s->waiting; w && s->count < s->threads && seen < LOOKAHEAD * s->threads;
         w = w->next, seen++) {
        const int done = w->intake ? w->intake->row_colors : -1;
        const int color = first_missing_color(s, w->cell, -1, color_of(s->table, w->cell));
        if (done < color)
            s->batch[s->count++] = (assignment){NULL, w, s->threads > 1 ? color : done + 1, false};
    }
}

/* The whole */

static bool has_foreign_neighbors(const stage *s, int cell)
{
    const cell_list near = panel_cells(s->table, cell);
    return !front_owns(front_of(s), near.cells[0]) ||
           !front_owns(front_of(s), near.cells[near.count - 1]);
}

/* Within a color, the cells that other ranks wait for come first. */
static hx_status prepare(stage *s)
{
    const front *f = front_of(s);
    s->threads = f->matrix->tree.team->threads;
    s->missing_panels = hx_graph_ghosts(f->matrix->neighbors->near.graphs[f->level]);
    s->has_jobs = s->sends_jobs ||
                  (s->threads > 1 && f->own.count <= (int64_t)FEW_CELLS_A_THREAD * s->threads);
    s->most_due = s->missing_panels == 0 && !s->has_jobs
                      ? f->own.count
                      : s->threads * (1 + f->own.count / MOST_BATCHES / s->threads);
    s->batch = hx_arena_take(&s->table->memory, s->most_due + s->threads, sizeof *s->batch);
    cell_work *works = hx_arena_take(&s->table->memory, f->own.count, sizeof *works);
    const int64_t ghosts = f->active->records.view - f->own.count;
    s->arrivals = hx_arena_take(&s->table->memory, ghosts, sizeof *s->arrivals);
    HX_TRY(hx_arena_status(&s->table->memory));
    memset(s->arrivals, 0, (size_t)ghosts * sizeof *s->arrivals);
    s->works = works;
    const hx_arena empty = workers_arena(f->matrix->tree.team);
    cell_work **link = &s->waiting;
    for (int turn = 0; turn < 2 * f->matrix->neighbors->color_count[f->level]; turn++)
        for (int cell = (int)f->own.first; front_owns(f, cell); cell++)
            if (color_of(s->table, cell) == turn / 2 &&
                has_foreign_neighbors(s, cell) != turn % 2) {
                *link = work_of(s, cell);
                **link = (cell_work){.cell = cell, .memory = empty, .rows = empty};
                link = &(*link)->next;
            }
    return HX_OK;
}

static void run_batch(stage *s)
{
    const front *f = front_of(s);
    const int64_t before = s->done;
    post_note(s->post, workers_run(f->matrix->tree.team, s->count, run_task, s));
    for (const assignment *a = s->batch; !s->post->has_failed && a < s->batch + s->count; a++)
        if (a->job)
            follow_job(s, a->job);
        else if (a->is_due)
            follow_cell(s, a->work);
    if (s->done > before)
        matrix_progress(f->matrix, "factor", f->level, (double)s->done / (double)f->own.count);
}

static void run(stage *s)
{
    while (!s->post->has_failed && (s->done < front_of(s)->own.count || s->missing_panels > 0)) {
        hx_letter letter;
        s->count = 0;
        if (post_receive(s->post, false, &letter)) {
            follow_letter(s, &letter);
            continue;
        }
        choose_jobs(s);
        choose_due_cells(s);
        choose_early_cells(s);
        if (s->count > 0 && !s->post->has_failed)
            run_batch(s);
        else if (post_receive(s->post, true, &letter))
            follow_letter(s, &letter);
    }
}

void stage_run(panel_table *table, compressor *c, const cell_table *eliminations, hx_arena *lasting,
               post *mail)
{
    stage s = {table, c, eliminations, lasting, .post = mail};
    const front *f = table->front;
    const neighbors *n = f->matrix->neighbors;
    const int ranks = hx_context_size(f->matrix->tree.context);
    s.sends_jobs = ranks > 1 && level_size(f->level) <= (int64_t)FEW_CELLS_A_RANK * ranks;
    post_open(mail, (s.sends_jobs ? &n->linked : &n->near)->graphs[f->level], HX_MAIL_NEIGHBORS,
              allocate, &s);
    if (!mail->has_failed)
        post_note(mail, prepare(&s));
    run(&s);
    post_close(mail);
    for (int i = 0; s.works && i < table->front->own.count; i++) {
        hx_arena_release(&s.works[i].memory);
        hx_arena_release(&s.works[i].rows);
    }
}
