/* How many collectives over all ranks it takes to make graphs and plans, and to run them. */
#include "level/model.h"
#include "support/harness.h"

static int collectives;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
int __wrap_MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                         MPI_Comm comm)
{
    collectives++;
    return PMPI_Allreduce(from, to, count, type, op, comm);
}

int __wrap_MPI_Iallreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                          MPI_Comm comm, MPI_Request *request)
{
    collectives++;
    return PMPI_Iallreduce(from, to, count, type, op, comm, request);
}

int __wrap_MPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
    collectives++;
    return PMPI_Ibarrier(comm, request);
}
/* NOLINTEND(bugprone-reserved-identifier) */

#define ASSERT_TAKES(most, call)                                                                   \
    do {                                                                                           \
        collectives = 0;                                                                           \
        ASSERT_OK(call);                                                                           \
        ck_assert_int_le(collectives, most);                                                       \
    } while (0)

/* Neighbors are the cells before and after, or only the one after. */
static hx_status link_in_a_row(hx_mapping *mapping, int level, bool symmetric, hx_graph **graph)
{
    const hx_range all = hx_mapping_level(mapping, level);
    const hx_range own = hx_mapping_cells(mapping, level);
    int64_t offsets[MAX_CELLS + 1] = {0};
    int64_t neighbors[2 * MAX_CELLS];
    for (int64_t i = 0, edges = 0; i < own.count; offsets[++i] = edges) {
        if (symmetric && own.first + i > all.first)
            neighbors[edges++] = own.first + i - 1;
        if (own.first + i + 1 < all.first + all.count)
            neighbors[edges++] = own.first + i + 1;
    }
    return hx_graph_create(mapping, level, offsets, neighbors, graph);
}

START_TEST(a_graph_and_a_plan_take_one_each)
{
    model_tree tree;
    int64_t lengths[MAX_CELLS];
    double buffer[MAX_CELLS] = {0};
    for (int i = 0; i < MAX_CELLS; i++)
        lengths[i] = 1;
    hx_mapping *mapping =
        model_map(&tree, (uint64_t)_i, _i % 2 ? HX_TRANSPORT_P2P : HX_TRANSPORT_AUTO);
    for (int level = 0; level < tree.levels; level++) {
        hx_graph *graph = NULL;
        hx_plan *plan = NULL;
        ASSERT_TAKES(5, link_in_a_row(mapping, level, false, &graph));
        hx_graph_destroy(&graph);
        ASSERT_TAKES(1, link_in_a_row(mapping, level, true, &graph));
        ASSERT_TAKES(
            1, hx_plan_create(graph, &(hx_layout){.type = HX_DOUBLE, .lengths = lengths}, &plan));
        ASSERT_TAKES(0, hx_plan_sum_begin(plan, NULL, 1, buffer));
        ASSERT_TAKES(0, hx_plan_end(plan));
        hx_plan_destroy(&plan);
        hx_graph_destroy(&graph);
    }
    hx_mapping_destroy(&mapping);
}
END_TEST

/* Rank 0 has one cell, of which rank 1 is a replica, and the last rank the many that it lists. */
START_TEST(a_replica_can_have_any_number_of_ghosts)
{
    enum { MANY = 3000 };
    static int64_t parent[1 + MANY + 1] = {-1};
    static int64_t offsets[MANY + 1];
    static int64_t neighbors[MANY];
    int64_t first_leaves[MAX_RANKS] = {0};
    const bool is_first = test_rank() == 0;
    for (int r = 1; r < test_size(); r++)
        first_leaves[r] = 1;
    for (int i = 0; i < MANY; i++) {
        offsets[i + 1] = is_first ? MANY : i + 1;
        neighbors[i] = is_first ? 2 + i : 1;
    }
    hx_mapping *mapping = NULL;
    hx_graph *graph = NULL;
    ASSERT_OK(hx_mapping_create(test_context(), &(hx_tree){2 + MANY, parent, NULL, first_leaves}, 0,
                                &mapping));
    ASSERT_TAKES(2, hx_graph_create(mapping, 1, offsets, neighbors, &graph));
    if (test_rank() < test_size() - 1)
        ck_assert_int_eq(hx_graph_global(graph, MANY), 1 + MANY);
    hx_graph_destroy(&graph);
    hx_mapping_destroy(&mapping);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("votes");
    tcase_add_loop_test(tests, a_graph_and_a_plan_take_one_each, 0, 6);
    tcase_add_test(tests, a_replica_can_have_any_number_of_ghosts);
    return test_run("level", tests);
}
