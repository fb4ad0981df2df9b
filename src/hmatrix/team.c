/* An owner sends a replica an order, and then the order's blocks; the part of the result comes
 * back. Before an order that needs more room than the replica has shown, it asks. Whatever lacks
 * memory is simply not shared. */
#include "hmatrix/team.h"

#include <hierax/mail.h>

#include "hmatrix/tuning.h"

enum { MOST_REPLICAS = 15 };

typedef struct {
    enum { MULTIPLY, MAKE_ROOM, DISMISS } kind;
    int64_t bytes;
    bool is_complex, is_single;
    bool is_gram; /* a is the last columns of b */
    product shape;
} order;

typedef struct {
    const cluster_tree *tree;
    int level;
    hx_range ranks;
    int replicas; /* that are used */
    int64_t rooms[MOST_REPLICAS];
    hx_status status;
    hx_arena memory;
} team;

static void note(team *t, hx_status status)
{
    t->status = t->status == HX_OK ? status : t->status;
}

static void send(team *t, int member, int64_t bytes, const void *data)
{
    note(t, hx_team_send(t->tree->mapping, t->level,
                         (hx_message){(int)t->ranks.first + member, bytes, (void *)data}));
}

static void receive(team *t, int member, int64_t bytes, void *data)
{
    note(t, hx_team_receive(t->tree->mapping, t->level,
                            (hx_message){(int)t->ranks.first + member, bytes, data}));
}

static void wait_for_all(team *t)
{
    note(t, hx_team_wait(t->tree->mapping, t->level));
}

static bool is_gram(const product *p)
{
    return p->is_lower && p->op_a != OP_PLAIN;
}

/* With a line for each block's alignment, and one more for routines that read a little beyond. */
static int64_t room_for(const product *p)
{
    return block_bytes(p->a) + block_bytes(p->b) + block_bytes(p->c) + 256;
}

/* The owner */

/* The count of parts that is done soonest, if the owner's link carries one thing at a time. */
static int choose_parts(const team *t, const product *p)
{
    int best = 1;
    double least = product_operations(p);
    for (int parts = 2; parts <= t->replicas + 1; parts++) {
        double entries = 0;
        for (int i = 0; i < parts - 1; i++) {
            const product part = product_part(p, i, parts);
            entries += (double)(block_bytes(part.b) + (is_gram(p) ? 0 : block_bytes(part.a)) +
                                (p->beta != 0 ? 3 : 2) * block_bytes(part.c));
        }
        const double time =
            product_operations(p) / parts + OPERATIONS_AN_ENTRY * entries / (double)p->c.type->size;
        best = time < least ? parts : best;
        least = time < least ? time : least;
    }
    return best;
}

static bool has_room(team *t, int replica, int64_t bytes)
{
    if (bytes > t->rooms[replica]) {
        const order request = {MAKE_ROOM, .bytes = 2 * bytes};
        send(t, 1 + replica, sizeof request, &request);
        receive(t, 1 + replica, sizeof t->rooms[replica], &t->rooms[replica]);
        wait_for_all(t);
    }
    return bytes <= t->rooms[replica];
}

/* The block with no gaps between its columns: itself, that of the part before, or a copy. */
static block pack(team *t, block b, block before, block packed_before)
{
    if (b.data == before.data && b.rows == before.rows && b.cols == before.cols)
        return packed_before;
    block packed = b;
    if (b.ld != b.rows && b.cols > 0)
        (void)block_clone(b, &packed, &t->memory);
    return packed;
}

static bool spread(void *data, const product *p)
{
    team *t = data;
    const int count = choose_parts(t, p) - 1;
    product parts[MOST_REPLICAS + 1] = {0}; /* from 1 on */
    product packed[MOST_REPLICAS + 1] = {0};
    block results[MOST_REPLICAS + 1];
    order orders[MOST_REPLICAS + 1];
    int sent = 0;
    for (int i = 1; i <= count; i++, sent++) {
        const product *part = &parts[i];
        parts[i] = product_part(p, i - 1, count + 1);
        packed[i].a = is_gram(p) ? (block){0} : pack(t, part->a, part[-1].a, packed[i - 1].a);
        packed[i].b = pack(t, part->b, part[-1].b, packed[i - 1].b);
        packed[i].c = p->beta == 0 ? (block){0} : pack(t, part->c, (block){0}, (block){0});
        results[i] = block_new(&t->memory, p->c.type, part->c.rows, part->c.cols);
        if (t->memory.failed || !has_room(t, i - 1, room_for(part)))
            break;
        orders[i] = (order){MULTIPLY,   0,    p->c.type->is_complex, p->c.type != p->c.type->wide,
                            is_gram(p), *part};
        send(t, i, sizeof orders[i], &orders[i]);
        const block blocks[] = {packed[i].a, packed[i].b, packed[i].c};
        for (int k = 0; k < 3; k++)
            send(t, i, blocks[k].type ? block_bytes(blocks[k]) : 0, blocks[k].data);
        receive(t, i, block_bytes(results[i]), results[i].data);
    }
    for (int i = sent; i <= count; i++) {
        const product part = product_part(p, i, count + 1);
        board_multiply_here(&part);
    }
    wait_for_all(t);
    for (int i = 1; i <= sent; i++)
        block_copy(parts[i].c, results[i]);
    hx_arena_rewind(&t->memory, 0);
    t->memory.failed = false;
    return true;
}

/* A replica */

/* Clears the product once it is done. */
static hx_status multiply(void *data, int64_t index, hx_arena *scratch)
{
    (void)index, (void)scratch;
    product **p = data;
    board_multiply_here(*p);
    *p = NULL;
    return HX_OK;
}

static void carry_out(team *t, const order *o, char *room)
{
    product p = o->shape;
    block *blocks[] = {&p.a, &p.b, &p.c};
    const bool is_sent[] = {!o->is_gram, true, p.beta != 0};
    for (int k = 0; k < 3; k++) {
        block *b = blocks[k];
        *b = block_at(scalar_type(o->is_complex, o->is_single), room, b->rows, b->cols);
        room += (block_bytes(*b) + 63) / 64 * 64;
        receive(t, 0, is_sent[k] ? block_bytes(*b) : 0, b->data);
    }
    wait_for_all(t);
    if (o->is_gram)
        p.a = block_cols(p.b, p.b.cols - p.a.cols, p.a.cols);
    /* The run may be interrupted, which a later one reports, but the owner must have its answer. */
    product *undone = &p;
    (void)workers_run(t->tree->team, 1, multiply, (void *)&undone);
    if (undone)
        product_run(&p);
    send(t, 0, block_bytes(p.c), p.c.data);
    wait_for_all(t);
}

static void serve(team *t)
{
    char *room = NULL;
    while (t->status == HX_OK) {
        order o = {.kind = DISMISS};
        receive(t, 0, sizeof o, &o);
        wait_for_all(t);
        if (o.kind == DISMISS)
            return;
        if (o.kind == MULTIPLY && room) {
            carry_out(t, &o, room);
            continue;
        }
        hx_arena_release(&t->memory);
        room = hx_arena_take(&t->memory, o.bytes, 1);
        o.bytes = room ? o.bytes : 0;
        send(t, 0, sizeof o.bytes, &o.bytes);
        wait_for_all(t);
    }
}

static bool has_large_cell(const active_level *level)
{
    bool has_one = false;
    for (int i = 0; i < level->records.own.count; i++)
        has_one |= level->sizes[i].size >= LARGE_CELL;
    return has_one;
}

hx_status team_run(const active_level *level, void (*function)(void *data), void *data)
{
    const cluster_tree *tree = level->tree;
    workers *threads = tree->team;
    const hx_range cells = hx_mapping_cells(tree->mapping, level->level);
    team t = {tree, level->level, hx_mapping_team(tree->mapping, cells.first),
              .memory = workers_arena(threads)};
    t.replicas = (int)hx_min(t.ranks.count - 1, MOST_REPLICAS);
    const int64_t member = hx_context_rank(tree->context) - t.ranks.first;
    threads->shares_products = member > 0 || has_large_cell(level);
    if (member == 0) {
        threads->remote = (remote_help){t.replicas > 0 ? spread : NULL, &t};
        function(data);
        threads->remote = (remote_help){0};
        const order dismissal = {.kind = DISMISS};
        for (int i = 1; i <= t.replicas; i++)
            send(&t, i, sizeof dismissal, &dismissal);
        wait_for_all(&t);
    } else if (member <= t.replicas) {
        serve(&t);
    }
    threads->shares_products = false;
    hx_arena_release(&t.memory);
    return t.status;
}
