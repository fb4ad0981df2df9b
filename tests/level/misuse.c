/* Wrong calls on one rank give errors, on every transport: no crash, no hang and no wrong data. */
#include <stdlib.h>

#include "level/mapping.h"
#include "level/trial.h"
#include "support/harness.h"

enum { LEVEL = 2, CELLS = 2 /* of each rank in the clique */ };

/* In doubles: for a slot, for the outbox or a rendezvous, and for lending. */
static const int64_t LENGTHS[] = {3, 6000, 70000};
enum { SIZES = sizeof LENGTHS / sizeof *LENGTHS };

static bool is_odd_one(int choice)
{
    return test_rank() == choice % test_size();
}

static hx_status finish(hx_plan *plan, hx_status begun)
{
    return begun == HX_OK ? hx_plan_end(plan) : begun;
}

/* A rank may succeed only with the oracle's result, and the next vote fails in any case. */
static void try_two_verbs(hx_transport transport, int choice, trial_verb usual, trial_verb other)
{
    static trial run;
    model_tree tree;
    model_graph model;
    hx_graph *graph = NULL;
    void *memory = NULL;
    hx_mapping *mapping = model_map(&tree, (uint64_t)choice, transport);
    mapping->watch.patience = 0;
    model_draw_graph(&model, &tree, tree.levels > LEVEL ? LEVEL : tree.levels - 1);
    ASSERT_OK(model_create_graph(&model, mapping, &graph));
    ASSERT_OK(trial_plan(&run, &model, graph, (uint64_t)choice));
    ASSERT_OK(hx_buffer_create(mapping, run.start[PARTS], &memory));
    const trial_verb verb = is_odd_one(choice) ? other : usual;
    const hx_status status =
        finish(run.plan, trial_begin(&run, verb, (uint64_t)choice / 2, memory));
    if (status == HX_OK)
        trial_verify(&run);
    ASSERT_STATUS(hx_agree(test_context(), status), HX_ERROR_ARGUMENT);
    hx_plan_destroy(&run.plan);
    hx_graph_destroy(&graph);
    hx_mapping_destroy(&mapping);
}

START_TEST(different_operations_fail)
{
    const int stride = test_size() == 2 ? 1 : 5;
    for (int pair = _i % stride; pair < TRIAL_VERBS * TRIAL_VERBS; pair += stride)
        if (pair / TRIAL_VERBS < pair % TRIAL_VERBS ||
            (stride > 1 && pair / TRIAL_VERBS != pair % TRIAL_VERBS))
            try_two_verbs((hx_transport)_i, pair + _i, pair / TRIAL_VERBS, pair % TRIAL_VERBS);
}
END_TEST

/* Each rank has two leaves under the root, and the first lists every leaf. */
typedef struct {
    hx_mapping *mapping;
    hx_graph *graph;
    hx_plan *plan, *twin;
    int64_t length;
    double *buffer, *other;
} clique;

static clique make_clique(int transport, int64_t length)
{
    const int64_t leaves = (int64_t)CELLS * test_size();
    int64_t parent[1 + CELLS * MAX_RANKS] = {-1};
    int64_t neighbors[CELLS * MAX_RANKS];
    int64_t lengths[CELLS * MAX_RANKS] = {length, length};
    clique all = {.length = length};
    void *memory = NULL;
    for (int64_t i = 0; i < leaves; i++) {
        neighbors[i] = 1 + i;
        lengths[i] = length;
    }
    const hx_layout layout = {HX_DOUBLE, lengths, lengths, false};
    ASSERT_OK(hx_mapping_create(test_context(), &(hx_tree){1 + leaves, parent, NULL, NULL},
                                (hx_transport)transport, &all.mapping));
    ASSERT_OK(
        hx_graph_create(all.mapping, 1, (int64_t[]){0, leaves, leaves}, neighbors, &all.graph));
    ASSERT_OK(hx_plan_create(all.graph, &layout, &all.plan));
    ASSERT_OK(hx_plan_create(all.graph, &layout, &all.twin));
    ASSERT_OK(
        hx_buffer_create(all.mapping, 2 * leaves * length * (int64_t)sizeof(double), &memory));
    all.buffer = memory;
    all.other = all.buffer + leaves * length;
    all.mapping->watch.patience = 0;
    return all;
}

static void free_clique(clique *all)
{
    hx_plan_destroy(&all->plan);
    hx_plan_destroy(&all->twin);
    hx_graph_destroy(&all->graph);
    hx_mapping_destroy(&all->mapping);
}

/* Succeeds only with the right ghosts. */
static hx_status broadcast(const clique *all, hx_plan *plan, double value)
{
    const int64_t count = hx_plan_offsets(all->plan)[CELLS * test_size()];
    for (int64_t i = 0; i < count; i++)
        all->buffer[i] = i < CELLS * all->length ? value : -1;
    const hx_status status = finish(plan, hx_plan_broadcast_begin(plan, NULL, all->buffer));
    int64_t wrong = 0;
    for (int64_t i = 0; i < count; i++)
        wrong += all->buffer[i] != value;
    ck_assert(status != HX_OK || wrong == 0);
    return status;
}

enum {
    NO_BUFFER,
    NO_TERMS,
    NO_TERM,
    NO_PARENTS,
    NO_DATA,
    NEGATIVE_COUNT,
    HUGE_COUNT,
    REFUSALS,
    NO_PLAN = REFUSALS,
    OTHER_COUNT,
    NO_COUNT,
    OTHER_PLAN,
    OTHER_SUBSET,
    EMPTY_SUBSET,
    NO_SUBSET,
    NO_CALL,
    OTHER_CALL,
    FAULTS
};

static hx_status call(const clique *all, int fault, bool wrong)
{
    hx_plan *plan = all->plan;
    const void *terms[CELLS] = {wrong ? NULL : all->other};
    bool subset[CELLS * MAX_RANKS];
    for (int64_t i = 0; i < (int64_t)CELLS * test_size(); i++)
        subset[i] = wrong ? fault == OTHER_SUBSET && i % 2 : i % 2 == 0;
    const int64_t counts[] = {[NEGATIVE_COUNT] = -1,
                              [HUGE_COUNT] = INT64_MAX,
                              [OTHER_COUNT] = all->length - 1,
                              [NO_COUNT] = 0};
    switch (fault) {
    case NO_BUFFER:
        return finish(plan, hx_plan_reduce_begin(plan, NULL, wrong ? NULL : all->buffer));
    case NO_TERMS:
    case NO_TERM:
        return finish(plan, hx_plan_ordered_reduce_begin(plan, NULL,
                                                         wrong && fault == NO_TERMS ? NULL : terms,
                                                         all->buffer));
    case NO_PARENTS:
        return finish(plan,
                      hx_plan_gather_begin(plan, NULL, all->buffer, wrong ? NULL : all->other));
    case NO_DATA:
        return finish(plan, hx_plan_sum_begin(plan, NULL, all->length, wrong ? NULL : all->other));
    case NO_PLAN:
    case OTHER_PLAN:
        return broadcast(all, !wrong ? plan : fault == NO_PLAN ? NULL : all->twin, 1);
    case OTHER_SUBSET:
    case EMPTY_SUBSET:
        return finish(plan, hx_plan_broadcast_begin(plan, subset, all->buffer));
    case NO_SUBSET:
        return finish(plan,
                      hx_plan_gather_begin(plan, wrong ? NULL : subset, all->buffer, all->other));
    case NO_CALL:
        return wrong ? HX_OK : broadcast(all, plan, 1);
    case OTHER_CALL:
        return finish(plan, wrong ? hx_plan_merge_begin(plan, NULL, NULL, all->buffer)
                                  : hx_plan_sum_begin(plan, NULL, all->length, all->other));
    default:
        return finish(
            plan, hx_plan_sum_begin(plan, NULL, wrong ? counts[fault] : all->length, all->other));
    }
}

/* Whatever the first call has left on its way must not pass for a later one's data. */
START_TEST(a_wrong_call_on_one_rank_fails)
{
    for (int fault = 0; fault < FAULTS; fault++) {
        clique all = make_clique(_i, LENGTHS[(fault + test_size()) % SIZES]);
        ASSERT_OK(broadcast(&all, all.plan, 0));
        const hx_status status = call(&all, fault, is_odd_one(fault + _i));
        ASSERT_STATUS(hx_agree(test_context(), status), HX_ERROR_ARGUMENT);
        for (int round = 2; round < 4; round++)
            (void)broadcast(&all, all.plan, round);
        (void)hx_barrier(test_context());
        free_clique(&all);
    }
}
END_TEST

START_TEST(a_refusal_on_all_ranks_does_no_harm)
{
    clique all = make_clique(_i, LENGTHS[0]);
    for (int fault = 0; fault < REFUSALS; fault++) {
        ASSERT_STATUS(call(&all, fault, true), HX_ERROR_ARGUMENT);
        ASSERT_OK(call(&all, fault, false));
        ASSERT_OK(hx_agree(test_context(), broadcast(&all, all.plan, fault)));
    }
    free_clique(&all);
}
END_TEST

/* One rank's error passes to the others while they have operations under way. */
START_TEST(overlapping_operations_all_end)
{
    clique all = make_clique(_i, LENGTHS[_i % SIZES]);
    ASSERT_OK(hx_plan_broadcast_begin(all.plan, NULL, all.buffer));
    ASSERT_OK((is_odd_one(1) ? hx_plan_broadcast_begin : hx_plan_reduce_begin)(all.twin, NULL,
                                                                               all.other));
    ASSERT_STATUS(hx_plan_end(all.twin), HX_ERROR_ARGUMENT);
    ASSERT_OK(hx_plan_end(all.plan));
    ASSERT_STATUS(broadcast(&all, all.plan, 1), HX_ERROR_ARGUMENT);
    ASSERT_FAILS(hx_plan_create(all.graph, &(hx_layout){.lengths = LENGTHS}, &(hx_plan *){NULL}),
                 HX_ERROR_ARGUMENT, "only be destroyed");
    free_clique(&all);
}
END_TEST

/* The others may go straight on to a wait of their own, outside Hierax. */
START_TEST(a_rank_need_not_help_to_be_found_out)
{
    clique all = make_clique(_i, LENGTHS[0]);
    ASSERT_STATUS(call(&all, NO_BUFFER, is_odd_one(0)), HX_ERROR_ARGUMENT);
    MPI_Barrier(MPI_COMM_WORLD);
    ASSERT_STATUS(hx_barrier(test_context()), HX_ERROR_ARGUMENT);
    free_clique(&all);
}
END_TEST

START_TEST(ranks_that_make_plans_of_different_graphs_fail)
{
    clique all = make_clique(HX_TRANSPORT_AUTO, 1);
    hx_graph *bare = NULL;
    hx_plan *plan = NULL;
    ASSERT_OK(hx_graph_create(all.mapping, 1, NULL, NULL, &bare));
    ASSERT_STATUS(
        hx_plan_create(is_odd_one(1) ? bare : all.graph, &(hx_layout){.lengths = LENGTHS}, &plan),
        HX_ERROR_ARGUMENT);
    hx_graph_destroy(&bare);
    free_clique(&all);
}
END_TEST

#define OR_NULL(place) (is_odd_one(1) ? NULL : (place))

START_TEST(no_place_for_a_result_fails_on_all)
{
    clique all = make_clique(HX_TRANSPORT_AUTO, 1);
    clique made = {0};
    hx_context *context = test_context();
    hx_groups groups;
    void *memory = NULL;
    const int64_t parent[] = {-1, 0};
    const hx_local_tree part = {2, parent, test_rank() > 0};
    ASSERT_FAILS(hx_mapping_create(context, &(hx_tree){.cells = 2, .parent = parent}, 0,
                                   OR_NULL(&made.mapping)),
                 HX_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(hx_mapping_create_local(context, &part, 0, OR_NULL(&made.mapping)),
                 HX_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(hx_graph_create(all.mapping, 1, NULL, NULL, OR_NULL(&made.graph)),
                 HX_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(hx_plan_create(all.graph, &(hx_layout){.lengths = LENGTHS}, OR_NULL(&made.plan)),
                 HX_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(hx_buffer_create(all.mapping, 1, OR_NULL(&memory)), HX_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(hx_graph_groups(all.graph, OR_NULL(&groups)), HX_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(hx_mapping_groups(all.mapping, 0, HX_GROUP_MERGE, OR_NULL(&groups)),
                 HX_ERROR_ARGUMENT, "NULL");
    ck_assert(!made.mapping && !made.graph && !made.plan && !memory);
    ASSERT_OK(broadcast(&all, all.plan, 1));
    free_clique(&all);
}
END_TEST

START_TEST(null_handles_are_refused_or_empty)
{
    void *memory = &memory;
    ASSERT_STATUS(hx_mapping_create(NULL, NULL, 0, NULL), HX_ERROR_ARGUMENT);
    ASSERT_STATUS(hx_mapping_create_local(NULL, NULL, 0, NULL), HX_ERROR_ARGUMENT);
    ASSERT_STATUS(hx_mapping_groups(NULL, 0, HX_GROUP_MERGE, NULL), HX_ERROR_ARGUMENT);
    ASSERT_STATUS(hx_buffer_create(NULL, 0, NULL), HX_ERROR_ARGUMENT);
    ASSERT_STATUS(hx_graph_create(NULL, 0, NULL, NULL, NULL), HX_ERROR_ARGUMENT);
    ASSERT_STATUS(hx_graph_groups(NULL, NULL), HX_ERROR_ARGUMENT);
    ASSERT_STATUS(hx_plan_create(NULL, NULL, NULL), HX_ERROR_ARGUMENT);
    ASSERT_STATUS(hx_plan_sum_begin(NULL, NULL, 0, NULL), HX_ERROR_ARGUMENT);
    ASSERT_STATUS(hx_plan_end(NULL), HX_ERROR_ARGUMENT);
    hx_buffer_destroy(NULL, NULL);
    hx_buffer_destroy(NULL, &memory);
    hx_plan_destroy(NULL);
    hx_graph_destroy(NULL);
    hx_mapping_destroy(NULL);
    ck_assert(!hx_mapping_levels(NULL) && !hx_mapping_splits(NULL) &&
              !hx_mapping_traffic(NULL, 0).bytes);
    ck_assert(!hx_mapping_level(NULL, 0).count && !hx_mapping_cells(NULL, 0).count);
    ck_assert(!hx_mapping_leaves(NULL, 0).count && !hx_mapping_team(NULL, 0).count);
    ck_assert(hx_mapping_role(NULL, 0) == HX_IDLE && hx_mapping_owner(NULL, 0) == -1);
    ck_assert(hx_mapping_foreign_parent(NULL, 0) == -1 && !hx_graph_owned(NULL) &&
              !hx_graph_ghosts(NULL));
    ck_assert(hx_graph_global(NULL, 0) == -1 && hx_graph_local(NULL, 0) == -1);
    ck_assert(!hx_plan_offsets(NULL) && !hx_plan_child_offsets(NULL) &&
              !hx_plan_share_length(NULL));
}
END_TEST

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define LEAKING(call) (__lsan_disable(), (call), __lsan_enable())
#else
#define LEAKING(call) (call)
#endif

START_TEST(a_program_can_end_without_destroying_its_mapping)
{
    const hx_tree tree = {.cells = 1, .parent = (int64_t[]){-1}};
    hx_context *context = NULL;
    hx_mapping *mapping = NULL;
    LEAKING(ASSERT_OK(hx_context_duplicate(test_context(), &context)));
    LEAKING(ASSERT_OK(hx_mapping_create(context, &tree, HX_TRANSPORT_P2P, &mapping)));
}
END_TEST

int main(void)
{
    const int first = HX_TRANSPORT_P2P;
    const int end = HX_TRANSPORT_COLLECTIVE + 1;
    TCase *tests = tcase_create("misuse");
    tcase_add_loop_test(tests, different_operations_fail, first, end);
    tcase_add_loop_test(tests, a_wrong_call_on_one_rank_fails, first, end);
    tcase_add_loop_test(tests, a_refusal_on_all_ranks_does_no_harm, first, end);
    tcase_add_loop_test(tests, overlapping_operations_all_end, first, end);
    tcase_add_loop_test(tests, a_rank_need_not_help_to_be_found_out, first, end);
    tcase_add_test(tests, ranks_that_make_plans_of_different_graphs_fail);
    tcase_add_test(tests, no_place_for_a_result_fails_on_all);
    tcase_add_test(tests, null_handles_are_refused_or_empty);
    tcase_add_test(tests, a_program_can_end_without_destroying_its_mapping);
    return test_run("level", tests);
}
