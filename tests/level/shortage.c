/* The engine when memory, shared memory or communicators run out. */
#include <stdlib.h>
#include <sys/statvfs.h>

#include "level/trial.h"
#include "support/fault.h"
#include "support/harness.h"

enum { SEED = 2, LONG_BLOCKS = 8, MAX_COMMS = 2100 };

static int64_t shared_room = -1; /* bytes, where a test pretends to know */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
int __real_statvfs(const char *path, struct statvfs *space);
int __wrap_statvfs(const char *path, struct statvfs *space);

int __wrap_statvfs(const char *path, struct statvfs *space)
{
    const int result = __real_statvfs(path, space);
    if (result == 0 && shared_room >= 0)
        space->f_bavail = (uint64_t)shared_room / space->f_frsize;
    return result;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

typedef struct {
    model_tree tree;
    model_graph model;
    hx_transport transport;
} problem;

static void draw_problem(problem *drawn, int level, hx_transport transport)
{
    hx_mapping *mapping = model_map(&drawn->tree, SEED, HX_TRANSPORT_P2P);
    hx_mapping_destroy(&mapping);
    ck_assert_int_gt(drawn->tree.levels, 3);
    model_draw_graph(&drawn->model, &drawn->tree, level);
    drawn->transport = transport;
}

static hx_status run_every_verb(trial *run, char *memory)
{
    for (trial_verb verb = 0; verb < TRIAL_VERBS; verb++) {
        if (!trial_allows(run, verb))
            continue;
        const hx_status status = trial_begin(run, verb, (uint64_t)verb, memory);
        if (status != HX_OK)
            return status;
        ASSERT_OK(hx_plan_end(run->plan));
        trial_verify(run);
    }
    return HX_OK;
}

static hx_status whole_life(void *data)
{
    static trial run;
    const problem *drawn = data;
    const hx_tree tree = {drawn->tree.cells, drawn->tree.parent, NULL, drawn->tree.first_leaves};
    hx_mapping *mapping = NULL;
    hx_graph *graph = NULL;
    void *buffer = NULL;
    run.plan = NULL;
    int64_t parent[MAX_CELLS];
    const hx_local_tree part = model_local_tree(&drawn->tree, parent);
    hx_status status =
        drawn->model.level % 2
            ? hx_mapping_create_local(test_context(), &part, drawn->transport, &mapping)
            : hx_mapping_create(test_context(), &tree, drawn->transport, &mapping);
    if (status == HX_OK)
        status = model_create_graph(&drawn->model, mapping, &graph);
    if (status == HX_OK)
        status = trial_plan(&run, &drawn->model, graph, LONG_BLOCKS);
    if (status == HX_OK)
        status = hx_buffer_create(mapping, run.start[PARTS], &buffer);
    if (status == HX_OK)
        status = run_every_verb(&run, buffer);
    hx_plan_destroy(&run.plan);
    hx_graph_destroy(&graph);
    hx_mapping_destroy(&mapping);
    return status;
}

START_TEST(any_allocation_may_fail_on_one_rank)
{
    static problem drawn;
    static const int levels[] = {1, HX_ALL_LEVELS, 3, 2};
    draw_problem(&drawn, levels[_i], (hx_transport)_i);
    ck_assert_int_gt(fault_sweep(_i % test_size(), 1, whole_life, &drawn), 30);
}
END_TEST

START_TEST(running_a_plan_again_allocates_nothing)
{
    static trial run;
    model_tree tree;
    model_graph model;
    hx_graph *graph = NULL;
    hx_mapping *mapping = model_map(&tree, SEED, (hx_transport)_i);
    model_draw_graph(&model, &tree, 2);
    ASSERT_OK(model_create_graph(&model, mapping, &graph));
    ASSERT_OK(trial_plan(&run, &model, graph, LONG_BLOCKS));
    char *memory = malloc((size_t)run.start[PARTS]);
    ASSERT_OK(run_every_verb(&run, memory));
    fault_arm(0);
    ASSERT_OK(run_every_verb(&run, memory));
    ck_assert(!fault_disarm());
    free(memory);
    hx_plan_destroy(&run.plan);
    hx_graph_destroy(&graph);
    hx_mapping_destroy(&mapping);
}
END_TEST

START_TEST(the_default_does_without_shared_memory)
{
    static problem drawn;
    const int64_t rings_only = (int64_t)test_size() * (2 << 20);
    draw_problem(&drawn, HX_ALL_LEVELS, HX_TRANSPORT_AUTO);
    shared_room = test_rank() == 1 ? 0 : -1;
    ASSERT_OK(whole_life(&drawn));
    drawn.transport = HX_TRANSPORT_SHARED;
    ASSERT_FAILS(whole_life(&drawn), HX_ERROR_MEMORY, "/dev/shm");
    shared_room = rings_only;
    ASSERT_OK(whole_life(&drawn));
    shared_room = -1;
}
END_TEST

/* MPICH has 2048 of them; a library with more never runs out here. */
START_TEST(running_out_of_communicators_is_an_error)
{
    static problem drawn;
    static MPI_Comm hoard[MAX_COMMS];
    int held = 0;
    draw_problem(&drawn, 2, HX_TRANSPORT_COLLECTIVE);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    while (held < MAX_COMMS && MPI_Comm_dup(MPI_COMM_SELF, &hoard[held]) == MPI_SUCCESS)
        held++;
    hx_status status = whole_life(&drawn);
    ck_assert_int_eq(status, held < MAX_COMMS ? HX_ERROR_MPI : HX_OK);
    while (held > 0) {
        MPI_Comm_free(&hoard[--held]);
        if (status != HX_OK)
            status = whole_life(&drawn);
    }
    ASSERT_OK(status);
}
END_TEST

int main(void)
{
    const int end = HX_TRANSPORT_COLLECTIVE + 1;
    TCase *tests = tcase_create("shortage");
    tcase_add_loop_test(tests, any_allocation_may_fail_on_one_rank, HX_TRANSPORT_AUTO, end);
    tcase_add_loop_test(tests, running_a_plan_again_allocates_nothing, HX_TRANSPORT_P2P, end);
    tcase_add_test(tests, the_default_does_without_shared_memory);
    tcase_add_test(tests, running_out_of_communicators_is_an_error);
    return test_run("level", tests);
}
