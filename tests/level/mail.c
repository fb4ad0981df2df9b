/* Mail between the owners of a line of cells. */
#include <stdlib.h>
#include <string.h>

#include <hierax/mail.h>

#include "comm/context.h"
#include "support/harness.h"

enum { MOST_RANKS = 16, LETTERS = 3, PARTS = 2, ROOM = 8 << 20 };

typedef struct {
    hx_mapping *mapping;
    hx_graph *graph;
    hx_mailbox *box;
    int64_t used;
    bool is_full;
} office;

static _Alignas(64) char room[ROOM];
static char text[2][LETTERS][ROOM / 8];

static void *allocate(void *data, const hx_letter *arriving, int64_t bytes)
{
    office *o = data;
    ck_assert_int_ne(arriving->rank, test_rank());
    if (o->is_full)
        return NULL;
    o->used += (bytes + 63) / 64 * 64;
    ck_assert_int_le(o->used, ROOM);
    return room + o->used - (bytes + 63) / 64 * 64;
}

/* Each rank has one leaf, which lists only the next one: neighbors are mutual all the same. */
static office open_office(void)
{
    office o = {0};
    int64_t parents[MOST_RANKS + 1] = {-1};
    const int64_t next = test_rank() + 2;
    ASSERT_OK(hx_mapping_create(test_context(),
                                &(hx_tree){.cells = test_size() + 1, .parent = parents},
                                HX_TRANSPORT_AUTO, &o.mapping));
    ASSERT_OK(hx_graph_create(o.mapping, 1, (int64_t[]){0, next <= test_size()}, &next, &o.graph));
    return o;
}

static void close_office(office *o)
{
    hx_graph_destroy(&o->graph);
    hx_mapping_destroy(&o->mapping);
}

static void open_box(office *o, hx_mail_scope scope)
{
    o->used = 0;
    ASSERT_OK(hx_mailbox_open(o->graph, scope, allocate, o, &o->box));
}

/* Some parts are empty, and some take several slices. */
static int64_t length_of(int sender, int64_t number, int64_t part)
{
    return number * number * (part ? 150000 + sender : 3);
}

/* Letters to the two sides alternate. Returns their count. */
static int send_letters(const office *o)
{
    int count = 0;
    for (int number = 0; number < LETTERS; number++)
        for (int side = 0; side < 2; side++) {
            const int rank = test_rank() - 1 + 2 * side;
            const hx_part parts[PARTS] = {{length_of(test_rank(), number, 0), text[side][number]},
                                          {length_of(test_rank(), number, 1), text[side][number]}};
            memset(text[side][number], rank + number, sizeof text[side][number]);
            if (rank < 0 || rank == test_size())
                continue;
            ASSERT_OK(hx_mail_send(o->box, (hx_letter){rank, {test_rank(), number}, PARTS, parts}));
            count++;
        }
    return count;
}

static void assert_letter(hx_letter l, int number)
{
    ck_assert(l.label[0] == l.rank && l.label[1] == number && l.count == PARTS);
    for (int i = 0; i < PARTS; i++) {
        const hx_part part = l.parts[i];
        ck_assert(part.bytes == length_of(l.rank, number, i) && (uintptr_t)part.data % 64 == 0);
        int64_t right = 0;
        for (int64_t j = 0; j < part.bytes; j++)
            right += ((const char *)part.data)[j] == test_rank() + number;
        ck_assert_int_eq(right, part.bytes);
    }
}

static void assert_delivery(office *o, bool waits)
{
    open_box(o, HX_MAIL_NEIGHBORS);
    const int count = send_letters(o);
    ASSERT_OK(hx_mailbox_seal(o->box, false));
    hx_letter l;
    for (int seen[2] = {0}; seen[0] + seen[1] < count;) {
        ASSERT_OK(hx_mail_receive(o->box, waits, &l));
        ck_assert(l.rank >= 0 || !waits);
        if (l.rank >= 0)
            assert_letter(l, seen[l.rank > test_rank()]++);
    }
    ASSERT_OK(hx_mail_receive(o->box, true, &l));
    ck_assert(l.rank == -1 && !hx_mailbox_heard_failure(o->box));
    ASSERT_OK(hx_mailbox_close(o->box));
}

START_TEST(letters_arrive_in_order)
{
    office o = open_office();
    assert_delivery(&o, true);
    assert_delivery(&o, false);
    ck_assert_int_eq(hx_mapping_verb_traffic(o.mapping, 1, HX_VERB_NEIGHBOR_MAIL).bytes > 0,
                     test_size() > 1);
    close_office(&o);
}
END_TEST

/* Rank 0 has no memory for its mail, and each rank passes that on to the next. */
START_TEST(a_failure_reaches_all)
{
    office o = open_office();
    o.is_full = test_rank() == 0;
    open_box(&o, HX_MAIL_NEIGHBORS);
    ASSERT_STATUS(hx_mail_send(o.box, (hx_letter){.rank = test_rank()}), HX_ERROR_ARGUMENT);
    send_letters(&o);
    hx_letter l = {0};
    while (l.rank >= 0)
        ASSERT_STATUS(hx_mail_receive(o.box, true, &l),
                      o.is_full && test_size() > 1 ? HX_ERROR_MEMORY : HX_OK);
    ck_assert_int_eq(hx_mailbox_heard_failure(o.box), test_rank() > 0);
    ASSERT_OK(hx_mailbox_seal(o.box, true));
    ASSERT_OK(hx_mailbox_close(o.box));
    ASSERT_STATUS(hx_mail_receive(o.box, true, &l), HX_ERROR_ARGUMENT);
    o.is_full = false;
    assert_delivery(&o, true);
    close_office(&o);
}
END_TEST

/* Rank 0 owns the root, which is every leaf's parent. */
START_TEST(merge_mail_joins_children_and_parents)
{
    office o = open_office();
    open_box(&o, HX_MAIL_MERGE);
    if (test_rank() > 0)
        ASSERT_OK(hx_mail_send(o.box, (hx_letter){.rank = 0, .label = {1 << test_rank()}}));
    ASSERT_OK(hx_mailbox_seal(o.box, false));
    int64_t senders = 0;
    for (hx_letter l = {0}; l.rank >= 0; senders += l.label[0])
        ASSERT_OK(hx_mail_receive(o.box, true, &l));
    ck_assert_int_eq(senders, test_rank() == 0 ? (1 << test_size()) - 2 : 0);
    ASSERT_OK(hx_mailbox_close(o.box));
    close_office(&o);
}
END_TEST

/* All ranks are the root's team. With short pieces, a message outnumbers the requests. */
START_TEST(a_team_answers_its_owner)
{
    enum { LENGTH = 1000 };
    static int64_t numbers[MOST_RANKS][LENGTH];
    office o = open_office();
    if (_i)
        test_context()->piece_bytes = 16;
    const hx_message own = {0, sizeof numbers[0], numbers[0]};
    for (int i = 0; i < LENGTH; i++)
        numbers[0][i] = test_rank() == 0 ? i : -1;
    for (int rank = 1; test_rank() == 0 && rank < test_size(); rank++) {
        ASSERT_OK(hx_team_send(o.mapping, 0, (hx_message){rank, own.bytes, own.data}));
        ASSERT_OK(hx_team_receive(o.mapping, 0, (hx_message){rank, own.bytes, numbers[rank]}));
    }
    if (test_rank() > 0) {
        ASSERT_OK(hx_team_receive(o.mapping, 0, own));
        ASSERT_OK(hx_team_wait(o.mapping, 0));
        for (int i = 0; i < LENGTH; i++)
            numbers[0][i] += test_rank();
        ASSERT_OK(hx_team_send(o.mapping, 0, own));
    }
    ASSERT_OK(hx_team_wait(o.mapping, 0));
    for (int rank = 1; test_rank() == 0 && rank < test_size(); rank++)
        for (int i = 0; i < LENGTH; i++)
            ck_assert_int_eq(numbers[rank][i], i + rank);
    ASSERT_STATUS(hx_team_send(o.mapping, 1, own), HX_ERROR_ARGUMENT);
    close_office(&o);
}
END_TEST

/* Several graphs and plans come whole, or not at all after one rank's failure. */
START_TEST(a_batch_carries_the_callers_status)
{
    office o = open_office();
    const hx_status own = _i && test_rank() == test_size() - 1 ? HX_ERROR_KERNEL : HX_OK;
    const hx_status expected = _i ? HX_ERROR_KERNEL : HX_OK;
    const int64_t length = 1 + test_rank();
    const hx_layout layouts[] = {{HX_INT64, .lengths = &length}, {HX_DOUBLE, .lengths = &length}};
    hx_graph *graphs[2];
    hx_plan *plans[2];
    ASSERT_STATUS(
        hx_graphs_create(o.mapping, own, 2, (hx_lists[]){{.level = 0}, {.level = 1}}, graphs),
        expected);
    ASSERT_STATUS(hx_plans_create(own, 2, (hx_graph *[]){o.graph, o.graph}, layouts, plans),
                  expected);
    for (int i = 0; i < 2; i++) {
        ck_assert_int_eq(hx_graph_owned(graphs[i]), !_i);
        ck_assert(_i ? !plans[i] : hx_plan_offsets(plans[i])[1] == length);
        hx_plan_destroy(&plans[i]);
        hx_graph_destroy(&graphs[i]);
    }
    close_office(&o);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("mail");
    tcase_add_test(tests, letters_arrive_in_order);
    tcase_add_test(tests, a_failure_reaches_all);
    tcase_add_test(tests, merge_mail_joins_children_and_parents);
    tcase_add_loop_test(tests, a_team_answers_its_owner, 0, 2);
    tcase_add_loop_test(tests, a_batch_carries_the_callers_status, 0, 2);
    return test_run("mail", tests);
}
