/* Every operation, on every transport, against the serial oracle on random trees. */
#include <stdlib.h>

#include "comm/context.h"
#include "level/mapping.h"
#include "level/trial.h"
#include "support/harness.h"

enum { CROWD = 12 }; /* operations under way at once: more than a ring has slots */

/* One more way to run: with slots so small that most parcels must take the long ones' ways. */
enum { SMALL_SLOTS = HX_TRANSPORT_COLLECTIVE + 1, SMALL_SLOT_BYTES = 2 * NODE_LINE };

static hx_mapping *map_tree(model_tree *tree, uint64_t seed, int way)
{
    hx_mapping *mapping =
        model_map(tree, seed, way == SMALL_SLOTS ? HX_TRANSPORT_SHARED : (hx_transport)way);
    mapping->watch.patience = 0; /* every wait looks for misuse, and must find none */
    if (way == SMALL_SLOTS)
        mapping->node.slot_bytes = SMALL_SLOT_BYTES;
    return mapping;
}

static uint64_t tree_count(void)
{
    return test_size() <= 3 ? 12 : test_size() <= 8 ? 3 : 2;
}

static uint64_t tree_seed(uint64_t index, int way)
{
    return (index * MAX_RANKS + (uint64_t)test_size()) * 4 + (uint64_t)way;
}

/* Odd seeds give most ranks the engine's memory, and the others their own. */
static void try_every_verb(hx_mapping *mapping, const model_graph *model, uint64_t seed)
{
    hx_graph *graph = NULL;
    trial run;
    void *buffer = NULL;
    ASSERT_OK(model_create_graph(model, mapping, &graph));
    ASSERT_OK(trial_plan(&run, model, graph, seed / 2));
    if (seed % 2)
        ASSERT_OK(hx_buffer_create(mapping, run.start[PARTS], &buffer));
    char *own = malloc((size_t)run.start[PARTS]);
    for (uint64_t round = 0; round < 2 * (uint64_t)TRIAL_VERBS; round++) {
        const trial_verb verb = (trial_verb)(round / 2);
        const bool lend = buffer && model_draw(seed, test_rank(), (int64_t)round, 4) > 0;
        if (!trial_allows(&run, verb))
            continue;
        ASSERT_OK(trial_begin(&run, verb, seed + round, lend ? buffer : own));
        ASSERT_OK(hx_plan_end(run.plan));
        trial_verify(&run);
    }
    free(own);
    hx_buffer_destroy(mapping, &buffer);
    hx_plan_destroy(&run.plan);
    hx_graph_destroy(&graph);
}

static void try_tree(uint64_t seed, int way)
{
    model_tree tree;
    model_graph model;
    hx_mapping *mapping = map_tree(&tree, seed, way);
    for (int level = HX_ALL_LEVELS; level < tree.levels; level++) {
        model_draw_graph(&model, &tree, level);
        try_every_verb(mapping, &model, (uint64_t)model_draw(seed, level, 9, 1 << 30));
    }
    hx_mapping_destroy(&mapping);
}

START_TEST(operations_match_the_oracle)
{
    for (uint64_t i = 0; i < tree_count(); i++)
        try_tree(tree_seed(i, _i), _i);
}
END_TEST

START_TEST(long_messages_are_cut)
{
    test_context()->piece_bytes = 1008;
    for (uint64_t i = 0; i < (tree_count() + 3) / 4; i++)
        try_tree(tree_seed(100 + i, _i), _i);
}
END_TEST

START_TEST(many_operations_overlap_and_end_in_any_order)
{
    static trial runs[CROWD];
    model_tree tree;
    model_graph model;
    hx_graph *graph = NULL;
    void *buffer = NULL;
    int64_t places[CROWD + 1] = {0};
    hx_mapping *mapping = map_tree(&tree, tree_seed(200, _i), _i);
    model_draw_graph(&model, &tree, tree.levels - 1 - (tree.levels > 2));
    ASSERT_OK(model_create_graph(&model, mapping, &graph));
    for (int k = 0; k < CROWD; k++) {
        ASSERT_OK(trial_plan(&runs[k], &model, graph, (uint64_t)k));
        places[k + 1] = places[k] + (runs[k].start[PARTS] + 15) / 16 * 16;
    }
    ASSERT_OK(hx_buffer_create(mapping, places[CROWD], &buffer));
    for (int round = 0; round < 4; round++) {
        for (int k = 0; k < CROWD; k++) {
            const trial_verb verb = (trial_verb)(round ? model_draw(0, round, k, TRIAL_VERBS) : 0);
            ASSERT_OK(trial_begin(&runs[k], trial_allows(&runs[k], verb) ? verb : TRIAL_BROADCAST,
                                  (uint64_t)(round * CROWD + k), (char *)buffer + places[k]));
        }
        for (int k = 0; k < CROWD; k++) {
            const trial *run = &runs[(5 * k + 3 * round) % CROWD];
            ASSERT_OK(hx_plan_end(run->plan));
            trial_verify(run);
        }
    }
    for (int k = 0; k < CROWD; k++)
        hx_plan_destroy(&runs[k].plan);
    hx_graph_destroy(&graph);
    hx_mapping_destroy(&mapping);
}
END_TEST

int main(void)
{
    /* Where there is shared memory, the default is the shared transport. */
    const int first = HX_TRANSPORT_P2P;
    const int end = SMALL_SLOTS + 1;
    TCase *tests = tcase_create("operations");
    tcase_add_loop_test(tests, operations_match_the_oracle, first, end);
    tcase_add_loop_test(tests, long_messages_are_cut, first, end);
    tcase_add_loop_test(tests, many_operations_overlap_and_end_in_any_order, first, end);
    return test_run("level", tests);
}
