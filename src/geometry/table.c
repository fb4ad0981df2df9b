#include "geometry/table.h"

#include <string.h>

#include "comm/veto.h"
#include "geometry/ask.h"
#include "geometry/tree.h"

enum { UNKNOWN, WANTED, KNOWN };

static int page_count(const cell_table *t)
{
    return t->top < t->depth ? level_size(t->top) : 0;
}

static int page_cells(const cell_table *t)
{
    return level_first(t->depth - t->top + 1) - 1;
}

static int top_cells(const cell_table *t)
{
    return level_first(t->top + 1);
}

static void *take_zeros(hx_arena *arena, int64_t count, size_t size)
{
    void *memory = hx_arena_take(arena, count, size);
    return memory ? memset(memory, 0, (size_t)count * size) : NULL;
}

hx_status table_create(cell_table *t, const cluster_tree *tree, size_t size, const cell_table *like,
                       hx_arena *arena)
{
    *t = (cell_table){size, tree->top, .depth = tree->depth};
    t->records = take_zeros(arena, top_cells(t) + (int64_t)sizeof(int64_t), size);
    t->pages = take_zeros(arena, page_count(t), sizeof *t->pages);
    t->states = take_zeros(arena, page_count(t), sizeof *t->states);
    HX_TRY(hx_arena_status(arena));
    const hx_range own = tree_touched(tree, t->top);
    for (int page = 0; page < page_count(t); page++) {
        const int root = level_first(t->top) + page;
        const bool is_own = range_has(own, root);
        if (is_own || (like && like->pages[page]))
            t->pages[page] = take_zeros(arena, page_cells(t), size);
        t->states[page] = is_own && !tree_straddles(tree, root) ? KNOWN : UNKNOWN;
    }
    return hx_arena_status(arena);
}

bool table_has_below(const cell_table *t, int cell)
{
    if (cell_level(cell) < t->top || t->top == t->depth)
        return true;
    atomic_uchar *state = &t->states[table_page(t, cell)];
    if (*state == UNKNOWN)
        *state = WANTED;
    return *state == KNOWN;
}

/* Fetching. A page comes whole from each rank that has leaves in it. */

static hx_status lend_page(const void *table, hx_message question, hx_message *answer,
                           hx_arena *scratch)
{
    (void)scratch;
    const cell_table *t = table;
    answer->bytes = page_cells(t) * (int64_t)t->size;
    answer->data = t->pages[*(const int *)question.data];
    return HX_OK;
}

/* Only counts them while `questions` is NULL. */
static int64_t list_questions(const cell_table *t, const cluster_tree *tree, int *pages,
                              hx_message *questions)
{
    int64_t count = 0;
    for (int page = 0; page < page_count(t); page++) {
        const int first = cell_first_descendant(level_first(t->top) + page, t->depth);
        const int end = t->states[page] == WANTED ? first + level_size(t->depth - t->top) : first;
        for (int leaf = first; leaf < end; count++) {
            const int rank = hx_mapping_owner(tree->mapping, leaf);
            const hx_range leaves = hx_mapping_leaves(tree->mapping, rank);
            leaf = level_first(t->depth) + (int)(leaves.first + leaves.count);
            if (questions) {
                pages[count] = page;
                questions[count] = (hx_message){rank, sizeof *pages, &pages[count]};
            }
        }
    }
    return count;
}

static void keep_page(const cell_table *t, const cluster_tree *tree, int page, hx_message answer)
{
    for (int level = t->top + 1; level <= t->depth; level++) {
        const int first = cell_first_descendant(level_first(t->top) + page, level);
        for (int cell = first; cell < first + level_size(level - t->top); cell++) {
            char *record = table_at(t, cell);
            if (hx_mapping_owner(tree->mapping, cell) == answer.rank)
                memcpy(record, (char *)answer.data + (record - t->pages[page]), t->size);
        }
    }
    t->states[page] = KNOWN;
}

static hx_status fetch_pages(cell_table *t, const cluster_tree *tree, bool *has_fetched,
                             hx_arena *arena, hx_arena *scratch)
{
    const int64_t count = list_questions(t, tree, NULL, NULL);
    int64_t most = count;
    HX_TRY(hx_allreduce(tree->context, HX_INT64, HX_MAX, 1, &most));
    if (!(*has_fetched = most > 0))
        return HX_OK;
    int *pages = hx_arena_take(scratch, count, sizeof *pages);
    hx_message *questions = hx_arena_take(scratch, count, sizeof *questions);
    for (int page = 0; page < page_count(t); page++)
        if (t->states[page] == WANTED && !t->pages[page])
            t->pages[page] = take_zeros(arena, page_cells(t), t->size);
    HX_TRY(hx_veto(tree->context, hx_arena_status(arena->failed ? arena : scratch)));
    list_questions(t, tree, pages, questions);
    hx_inbox answers;
    HX_TRY(ask_ranks(tree->context, count, questions, lend_page, t, &answers, scratch));
    for (int64_t i = 0; i < count; i++)
        keep_page(t, tree, pages[i], answers.messages[i]);
    hx_inbox_free(&answers);
    return HX_OK;
}

hx_status table_fetch(cell_table *t, const cluster_tree *tree, bool *has_fetched, hx_arena *arena)
{
    *has_fetched = false;
    hx_arena scratch = workers_arena(tree->team);
    const hx_status status =
        page_count(t) > 0 ? fetch_pages(t, tree, has_fetched, arena, &scratch) : HX_OK;
    hx_arena_release(&scratch);
    return status;
}

/* Each bit is set on one rank at most, so a sum of integers joins them. */
hx_status table_share_top(cell_table *t, const cluster_tree *tree)
{
    const int64_t words = (top_cells(t) * (int64_t)t->size + 7) / 8;
    return hx_allreduce(tree->context, HX_INT64, HX_SUM, words, t->records);
}

/* Boxes */

static void for_each_box(const cell_table *t, void (*function)(const void *data, box *b),
                         const void *data, bool takes_empty)
{
    for (int page = -1; page < page_count(t); page++) {
        box *boxes = (box *)(page < 0 ? t->records : t->pages[page]);
        for (int i = 0; boxes && i < (page < 0 ? top_cells(t) : page_cells(t)); i++)
            if (takes_empty || boxes[i].low[0] <= boxes[i].high[0])
                function(data, &boxes[i]);
    }
}

void boxes_map(const cell_table *t, void (*function)(const void *data, box *b), const void *data)
{
    for_each_box(t, function, data, false);
}

static void empty(const void *unused, box *b)
{
    (void)unused;
    *b = box_empty();
}

hx_status boxes_create(cell_table *t, const cluster_tree *tree, hx_arena *arena)
{
    HX_TRY(table_create(t, tree, sizeof(box), NULL, arena));
    for_each_box(t, empty, NULL, true);
    return HX_OK;
}

static void enclose_below(const cell_table *t, int cell, int last_level)
{
    for (int side = 0; side < 2 && cell_level(cell) < last_level; side++) {
        enclose_below(t, cell_child(cell, side), last_level);
        box_enclose(table_box(t, cell), table_box(t, cell_child(cell, side)));
    }
}

static void enclose_pages(const cell_table *t)
{
    for (int page = 0; page < page_count(t); page++)
        if (t->pages[page])
            enclose_below(t, level_first(t->top) + page, t->depth);
}

/* With their upper ends negated, one minimum encloses boxes. */
static void negate_highs(const cell_table *t)
{
    for (int cell = 0; cell < top_cells(t); cell++)
        for (int a = 0; a < 3; a++)
            table_box(t, cell)->high[a] *= -1;
}

hx_status boxes_share_top(cell_table *t, const cluster_tree *tree)
{
    enclose_pages(t);
    negate_highs(t);
    HX_TRY(hx_allreduce(tree->context, HX_DOUBLE, HX_MIN, 6 * (int64_t)top_cells(t), t->records));
    negate_highs(t);
    enclose_below(t, 0, t->top);
    return HX_OK;
}

hx_status boxes_fetch(cell_table *t, const cluster_tree *tree, bool *has_fetched, hx_arena *arena)
{
    HX_TRY(table_fetch(t, tree, has_fetched, arena));
    if (*has_fetched)
        enclose_pages(t);
    return HX_OK;
}
