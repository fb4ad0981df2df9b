/* Mail between the owners of a line of cells. */
#include <stdlib.h>
#include <string.h>

#include <hierax/mail.h>

#include "comm/context.h"
#include "support/harness.h"

enum { MOST_RANKS = 16, LETTERS = 3, ROOM = 1 << 20 };

typedef struct {
    hx_mapping *mapping;
    hx_graph *graph;
    hx_mailbox *box;
    bool is_full;
} office;

static _Alignas(64) char room[ROOM];
static char text[2][LETTERS][ROOM / 8];

static void *allocate(void *data, int64_t bytes)
{
    return ((const office *)data)->is_full || bytes > ROOM ? NULL : room;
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
    ASSERT_OK(hx_mailbox_create(o.graph, &o.box));
    return o;
}

static void close_office(office *o)
{
    hx_mailbox_destroy(&o->box);
    hx_graph_destroy(&o->graph);
    hx_mapping_destroy(&o->mapping);
}

static int64_t length_of(int sender, int64_t number)
{
    return number * number * (20000 + sender);
}

/* Letters to the two sides alternate. */
static hx_mail write_letters(hx_letter *letters)
{
    hx_mail mail = {.letters = letters};
    for (int number = 0; number < LETTERS; number++)
        for (int side = 0; side < 2; side++) {
            const int rank = test_rank() - 1 + 2 * side;
            memset(text[side][number], rank + number, sizeof text[side][number]);
            if (rank >= 0 && rank < test_size())
                letters[mail.count++] = (hx_letter){rank,
                                                    {test_rank(), number},
                                                    length_of(test_rank(), number),
                                                    text[side][number]};
        }
    return mail;
}

static void assert_delivery(office *o)
{
    hx_letter letters[2 * LETTERS];
    const hx_mail outgoing = write_letters(letters);
    hx_mail in;
    ASSERT_OK(hx_mailbox_exchange(o->box, outgoing, allocate, o, &in));
    ck_assert(in.count == outgoing.count && !in.has_failed);
    for (int64_t i = 0; i < in.count; i++) {
        const hx_letter *l = &in.letters[i];
        ck_assert_int_eq(l->rank, test_rank() + (i < LETTERS && test_rank() > 0 ? -1 : 1));
        ck_assert(l->label[0] == l->rank && l->label[1] == i % LETTERS);
        ck_assert(l->bytes == length_of(l->rank, i % LETTERS) && (uintptr_t)l->data % 64 == 0);
        int64_t right = 0;
        for (int64_t j = 0; j < l->bytes; j++)
            right += ((const char *)l->data)[j] == test_rank() + i % LETTERS;
        ck_assert_int_eq(right, l->bytes);
    }
}

START_TEST(letters_arrive_in_order)
{
    office o = open_office();
    if (_i)
        test_context()->piece_bytes = 4096;
    assert_delivery(&o);
    assert_delivery(&o);
    ck_assert_int_eq(hx_mapping_verb_traffic(o.mapping, 1, HX_VERB_MAIL).bytes > 0,
                     test_size() > 1);
    close_office(&o);
}
END_TEST

/* Rank 0 says that it has failed, gives a bad letter, or has no memory. */
START_TEST(a_failure_leaves_all_in_step)
{
    office o = open_office();
    hx_letter letters[2 * LETTERS];
    hx_mail outgoing = write_letters(letters);
    const bool is_culprit = test_rank() == 0 && test_size() > 1;
    const hx_status expected[] = {HX_OK, HX_ERROR_ARGUMENT, HX_ERROR_MEMORY};
    outgoing.has_failed = is_culprit && _i == 0;
    if (is_culprit && _i == 1)
        letters[0].rank = 0;
    o.is_full = is_culprit && _i == 2;
    hx_mail in;
    ASSERT_STATUS(hx_mailbox_exchange(o.box, outgoing, allocate, &o, &in),
                  is_culprit ? expected[_i] : HX_OK);
    ck_assert_int_eq(in.has_failed, test_rank() == 1 && _i < 2);
    o.is_full = false;
    assert_delivery(&o);
    close_office(&o);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("mail");
    tcase_add_loop_test(tests, letters_arrive_in_order, 0, 2);
    tcase_add_loop_test(tests, a_failure_leaves_all_in_step, 0, 3);
    return test_run("mail", tests);
}
