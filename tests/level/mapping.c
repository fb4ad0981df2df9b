/* Roles, views, groups and traffic, against their definitions; and what is refused. */
#include <math.h>
#include <string.h>

#include "level/model.h"
#include "support/harness.h"

enum { TREES = 8, HEAP_CELLS = 15, HEAP_LEAVES = 8, LEAF_LEVEL = 3 };

static const int64_t HEAP[HEAP_CELLS] = {-1, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6};

static hx_mapping *map_heap(const double *weights)
{
    const hx_tree tree = {HEAP_CELLS, HEAP, weights, NULL};
    hx_mapping *mapping = NULL;
    ASSERT_OK(hx_mapping_create(test_context(), &tree, HX_TRANSPORT_AUTO, &mapping));
    return mapping;
}

static void check_teams(const model_tree *tree, const hx_mapping *mapping)
{
    for (int64_t c = 0; c < tree->cells; c++) {
        const hx_range team = hx_mapping_team(mapping, c);
        ck_assert_int_eq(hx_mapping_owner(mapping, c), model_owner(tree, c));
        for (int r = 0; r < tree->ranks; r++)
            ck_assert_int_eq(r >= team.first && r < team.first + team.count,
                             model_leader(tree, tree->level[c], r) == model_owner(tree, c));
    }
}

static void check_view(const model_graph *model, const hx_mapping *mapping, const hx_graph *graph)
{
    model_view view;
    model_view_of(model, test_rank(), &view);
    const hx_role role = view.leader == test_rank() ? HX_OWNER : HX_REPLICA;
    ck_assert_int_eq(hx_mapping_role(mapping, model->level), view.leader < 0 ? HX_IDLE : role);
    ck_assert_int_eq(hx_graph_owned(graph), view.owned);
    ck_assert_int_eq(hx_graph_ghosts(graph), view.count - view.owned);
    int64_t seen = 0;
    for (int64_t c = -1; c <= model->tree->cells; c++)
        seen += hx_graph_local(graph, c) >= 0;
    ck_assert_int_eq(seen, view.count);
    for (int64_t i = 0; i < view.count; i++) {
        ck_assert_int_eq(hx_graph_global(graph, i), view.cells[i]);
        ck_assert_int_eq(hx_graph_local(graph, view.cells[i]), i);
    }
    if (model->level == HX_ALL_LEVELS)
        return;
    const hx_range cells = hx_mapping_cells(mapping, model->level);
    ck_assert(cells.count == view.owned && cells.first == view.cells[0]);
    ck_assert_int_eq(hx_mapping_foreign_parent(mapping, model->level),
                     model_foreign_parent(model->tree, model->level, test_rank()));
}

enum { NEIGHBOR = HX_GROUP_DUPLICATE + 1 };

static bool belongs(const model_graph *model, int kind, int root, int rank)
{
    const model_tree *tree = model->tree;
    if (kind == HX_GROUP_ALLREDUCE)
        return model_leader(tree, model->level, rank) == rank;
    if (kind == HX_GROUP_DUPLICATE)
        return model_leader(tree, model->level, rank) == root;
    for (int64_t c = 1; c < tree->cells; c++) {
        if (kind == HX_GROUP_MERGE && tree->level[c] == model->level + 1 &&
            model_owner(tree, c) == rank && model_owner(tree, tree->parent[c]) == root)
            return true;
    }
    for (int64_t c = 0; kind == NEIGHBOR && c < tree->cells; c++)
        if (model_owner(tree, c) == root && model_holds(model, rank, c))
            return true;
    return kind == NEIGHBOR && rank == root;
}

/* The members of an owner's group as bits, or 0 if it has none. */
static uint64_t expected_group(const model_graph *model, int kind, int root)
{
    const uint64_t own = UINT64_C(1) << root;
    uint64_t members = 0;
    if (model_leader(model->tree, model->level, root) != root)
        return 0;
    for (int r = 0; r < test_size(); r++)
        members |= (uint64_t)belongs(model, kind, root, r) << r;
    if (kind == HX_GROUP_ALLREDUCE)
        return members & (own - 1) ? 0 : members;
    return kind != NEIGHBOR && members == own ? 0 : members;
}

typedef struct {
    int count;
    uint64_t members[MAX_CELLS];
    MPI_Comm comms[MAX_CELLS];
} known_groups;

static void check_shared(known_groups *known, uint64_t members, MPI_Comm comm)
{
    int k = 0;
    while (k < known->count && known->members[k] != members)
        k++;
    if (k == known->count) {
        known->members[k] = members;
        known->comms[known->count++] = comm;
    }
    ck_assert(known->comms[k] == comm);
}

/* Runs a blocking collective on each group in turn, to learn who is really in it. */
static void check_groups(const model_graph *model, int kind, hx_groups groups, known_groups *known)
{
    int expected = 0;
    for (int root = 0; root < test_size(); root++)
        expected += (int)(expected_group(model, kind, root) >> test_rank() & 1);
    ck_assert_int_eq(groups.count, expected);
    for (const hx_group *group = groups.groups; group < groups.groups + groups.count; group++) {
        const int rank = test_rank();
        int ranks[MAX_RANKS];
        uint64_t members = 0;
        MPI_Allgather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, group->comm);
        ck_assert_mem_eq(ranks, group->members, (size_t)group->size * sizeof(int));
        for (int m = 0; m < group->size; m++)
            members |= UINT64_C(1) << ranks[m];
        ck_assert(members == expected_group(model, kind, group->members[group->root]));
        check_shared(known, members, group->comm);
    }
}

START_TEST(views_and_groups_follow_their_definitions)
{
    static known_groups known;
    model_tree tree;
    model_graph model;
    hx_mapping *mapping = model_map(&tree, (uint64_t)_i * MAX_RANKS + (uint64_t)test_size(), 0);
    known.count = 0;
    ck_assert_int_eq(hx_mapping_levels(mapping), tree.levels);
    check_teams(&tree, mapping);
    for (int level = HX_ALL_LEVELS; level < tree.levels; level++) {
        hx_graph *graph = NULL;
        hx_groups groups;
        model_draw_graph(&model, &tree, level);
        ASSERT_OK(model_create_graph(&model, mapping, &graph));
        check_view(&model, mapping, graph);
        for (int kind = HX_GROUP_MERGE; kind <= NEIGHBOR; kind++) {
            ASSERT_OK(kind == NEIGHBOR ? hx_graph_groups(graph, &groups)
                                       : hx_mapping_groups(mapping, level, kind, &groups));
            check_groups(&model, kind, groups, &known);
        }
        hx_graph_destroy(&graph);
    }
    hx_mapping_destroy(&mapping);
}
END_TEST

START_TEST(leaves_are_balanced_by_weight)
{
    static const double weights[HEAP_LEAVES] = {4, 3, 1, 1, 1, 1, 1, 0};
    const double share = 12.0 / test_size();
    hx_mapping *weighted = map_heap(weights);
    hx_mapping *equal = map_heap(NULL);
    double before = 0;
    for (int r = 0; r < test_size(); r++) {
        const hx_range leaves = hx_mapping_leaves(weighted, r);
        ck_assert(r == 0 || before == weights[0] || fabs(before - r * share) <= 1.5);
        for (int64_t i = leaves.first; i < leaves.first + leaves.count; i++)
            before += weights[i];
        ck_assert(fabs((double)hx_mapping_leaves(equal, r).count - 8.0 / test_size()) < 1);
    }
    ck_assert_double_eq(before, 12);
    for (int level = 0; level <= LEAF_LEVEL; level++)
        ck_assert_int_ne(hx_mapping_role(weighted, level), HX_IDLE);
    hx_mapping_destroy(&weighted);
    hx_mapping_destroy(&equal);
}
END_TEST

/* Every leaf lists the first, which rank 0 owns. */
static hx_graph *link_to_first(hx_mapping *mapping)
{
    static const int64_t offsets[] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    static const int64_t neighbors[] = {7, 7, 7, 7, 7, 7, 7, 7};
    hx_graph *graph = NULL;
    ASSERT_OK(hx_graph_create(mapping, LEAF_LEVEL, offsets, neighbors, &graph));
    return graph;
}

static const int64_t THREES[HEAP_LEAVES] = {3, 3, 3, 3, 3, 3, 3, 3};

START_TEST(traffic_is_counted_by_level)
{
    double buffer[3 * HEAP_LEAVES] = {0};
    hx_mapping *mapping = map_heap(NULL);
    hx_graph *graph = link_to_first(mapping);
    hx_plan *plan = NULL;
    ASSERT_OK(hx_plan_create(graph, &(hx_layout){HX_DOUBLE, THREES, NULL, true}, &plan));
    const hx_traffic before = hx_context_traffic(test_context());
    ASSERT_OK(hx_plan_broadcast_begin(plan, NULL, buffer));
    ASSERT_OK(hx_plan_end(plan));
    const hx_traffic level = hx_mapping_traffic(mapping, LEAF_LEVEL);
    ck_assert_int_eq(level.messages, test_rank() == 0 ? test_size() - 1 : 0);
    ck_assert_int_eq(level.bytes, level.messages * 3 * (int64_t)sizeof(double));
    ck_assert(test_size() == 1 || level.seconds > 0);
    ck_assert_int_eq(hx_context_traffic(test_context()).bytes - before.bytes, level.bytes);
    ck_assert_int_eq(hx_mapping_traffic(mapping, LEAF_LEVEL - 1).messages, 0);
    hx_plan_destroy(&plan);
    hx_graph_destroy(&graph);
    hx_mapping_destroy(&mapping);
}
END_TEST

/* Rank 0 owns the root, and all others are its replicas. */
START_TEST(traffic_is_counted_by_operation)
{
    double buffer[3 * HEAP_LEAVES] = {0};
    hx_mapping *mapping = map_heap(NULL);
    hx_graph *graphs[] = {link_to_first(mapping), NULL};
    ASSERT_OK(hx_graph_create(mapping, 0, NULL, NULL, &graphs[1]));
    for (int k = 0; k < 2; k++) {
        hx_plan *plan = NULL;
        ASSERT_OK(hx_plan_create(graphs[k], &(hx_layout){HX_DOUBLE, THREES, NULL, false}, &plan));
        ASSERT_OK(hx_plan_reduce_begin(plan, NULL, buffer));
        hx_plan_destroy(&plan);
        hx_graph_destroy(&graphs[k]);
    }
    for (hx_verb verb = 0; verb <= HX_VERB_COUNT; verb++) {
        int64_t bytes[] = {hx_mapping_verb_traffic(mapping, LEAF_LEVEL, verb).bytes,
                           hx_mapping_verb_traffic(mapping, 0, verb).bytes};
        const int64_t all = (test_size() - 1) * (int64_t)sizeof(double[3]);
        ASSERT_OK(hx_allreduce(test_context(), HX_INT64, HX_SUM, 2, bytes));
        ck_assert_int_eq(bytes[0], verb == HX_VERB_REDUCE ? all : 0);
        ck_assert_int_eq(bytes[1], verb == HX_VERB_REPLICATE ? all : 0);
    }
    ck_assert_int_eq(hx_mapping_traffic(mapping, 0).bytes,
                     hx_mapping_verb_traffic(mapping, 0, HX_VERB_REPLICATE).bytes);
    ck_assert_str_eq(hx_verb_name(HX_VERB_ORDERED_REDUCE), "ordered_reduce");
    ck_assert_ptr_null(hx_verb_name(HX_VERB_COUNT));
    hx_mapping_destroy(&mapping);
}
END_TEST

static bool is_last(void)
{
    return test_rank() == test_size() - 1;
}

static void refuse_tree(hx_tree bad, const char *words)
{
    const hx_tree good = {HEAP_CELLS, HEAP, NULL, NULL};
    hx_mapping *mapping = NULL;
    ASSERT_FAILS(hx_mapping_create(test_context(), is_last() ? &bad : &good, 0, &mapping),
                 HX_ERROR_ARGUMENT, words);
    ck_assert_ptr_null(mapping);
}

START_TEST(a_bad_tree_on_one_rank_fails_on_all)
{
    refuse_tree((hx_tree){0, HEAP, NULL, NULL}, "root");
    refuse_tree((hx_tree){4, (int64_t[]){-1, 0, 1, 0}, NULL, NULL}, "level by level");
    refuse_tree((hx_tree){2, (int64_t[]){-1, 1}, NULL, NULL}, "level by level");
    refuse_tree((hx_tree){3, HEAP, (double[]){1, NAN}, NULL}, "weight");
    refuse_tree((hx_tree){3, HEAP, (double[]){1, -1}, NULL}, "weight");
    refuse_tree((hx_tree){3, HEAP, NULL, (int64_t[MAX_RANKS]){1}}, "first lea");
    if (test_size() > 1)
        refuse_tree((hx_tree){7, HEAP, NULL, NULL}, "differs between ranks");
}
END_TEST

static void refuse_layout(hx_graph *graph, hx_layout bad, const char *words)
{
    const hx_layout good = {HX_DOUBLE, THREES, NULL, false};
    hx_plan *plan = NULL;
    ASSERT_FAILS(hx_plan_create(graph, is_last() ? &bad : &good, &plan), HX_ERROR_ARGUMENT, words);
    ck_assert_ptr_null(plan);
}

START_TEST(a_bad_graph_or_layout_on_one_rank_fails_on_all)
{
    static const int64_t one[HEAP_LEAVES + 1] = {0, 1, 1, 1, 1, 1, 1, 1, 1};
    hx_mapping *mapping = map_heap(NULL);
    hx_graph *graph = NULL;
    ASSERT_FAILS(hx_graph_create(mapping, is_last() ? 4 : 3, NULL, NULL, &graph), HX_ERROR_ARGUMENT,
                 "no level 4");
    ASSERT_FAILS(hx_graph_create(mapping, 3, one, (int64_t[]){is_last() ? 6 : 7}, &graph),
                 HX_ERROR_ARGUMENT, "neighbor 6");
    ASSERT_FAILS(hx_graph_create(mapping, 3, is_last() ? one : NULL, NULL, &graph),
                 HX_ERROR_ARGUMENT, "offsets");
    graph = link_to_first(mapping);
    refuse_layout(graph, (hx_layout){HX_DOUBLE, NULL, NULL, false}, "no lengths");
    refuse_layout(graph, (hx_layout){HX_DOUBLE, (int64_t[8]){-1}, NULL, false}, "negative");
    refuse_layout(graph, (hx_layout){HX_DOUBLE, (int64_t[8]){INT64_MAX}, NULL, false}, "memory");
    refuse_layout(graph, (hx_layout){HX_DOUBLE, THREES, (int64_t[8]){4}, false}, "longer");
    if (test_size() > 1)
        refuse_layout(graph, (hx_layout){HX_FLOAT, THREES, NULL, false}, "differs between ranks");
    hx_graph_destroy(&graph);
    hx_mapping_destroy(&mapping);
}
END_TEST

START_TEST(a_plan_refuses_what_it_cannot_do_and_stays_usable)
{
    char buffer[3 * HEAP_LEAVES];
    hx_mapping *mapping = map_heap(NULL);
    hx_graph *graph = link_to_first(mapping);
    hx_plan *plan = NULL;
    memset(buffer, 'a' + test_rank(), sizeof buffer);
    ASSERT_OK(hx_plan_create(graph, &(hx_layout){HX_BYTE, THREES, NULL, false}, &plan));
    ASSERT_FAILS(hx_plan_reduce_begin(plan, NULL, buffer), HX_ERROR_ARGUMENT, "bytes");
    ASSERT_OK(hx_plan_broadcast_begin(plan, NULL, buffer));
    ASSERT_FAILS(hx_plan_broadcast_begin(plan, NULL, buffer), HX_ERROR_ARGUMENT, "not been ended");
    hx_plan_destroy(&plan);
    ASSERT_FAILS(hx_plan_broadcast_begin(plan, NULL, buffer), HX_ERROR_ARGUMENT, "NULL");
    ck_assert_int_eq(buffer[3 * hx_graph_local(graph, 7)], 'a');
    hx_graph_destroy(&graph);
    hx_mapping_destroy(&mapping);
}
END_TEST

/* An argument leaves out the tests on the heap, which need a leaf for each rank. */
int main(int argc, char **argv)
{
    (void)argv;
    TCase *tests = tcase_create("mapping");
    tcase_add_loop_test(tests, views_and_groups_follow_their_definitions, 0, TREES);
    if (argc > 1)
        return test_run("level", tests);
    tcase_add_test(tests, leaves_are_balanced_by_weight);
    tcase_add_test(tests, traffic_is_counted_by_level);
    tcase_add_test(tests, traffic_is_counted_by_operation);
    tcase_add_test(tests, a_bad_tree_on_one_rank_fails_on_all);
    tcase_add_test(tests, a_bad_graph_or_layout_on_one_rank_fails_on_all);
    tcase_add_test(tests, a_plan_refuses_what_it_cannot_do_and_stays_usable);
    return test_run("level", tests);
}
