/* Mappings from the ranks' parts of a tree, against those from the whole tree. */
#include "level/model.h"
#include "support/harness.h"

static int64_t allocated; /* bytes */

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
void *__real_hx_alloc(int64_t count, size_t size);
void *__real_hx_realloc(void *memory, int64_t count, size_t size);

void *__wrap_hx_alloc(int64_t count, size_t size)
{
    allocated += count * (int64_t)size;
    return __real_hx_alloc(count, size);
}

void *__wrap_hx_realloc(void *memory, int64_t count, size_t size)
{
    allocated += count * (int64_t)size;
    return __real_hx_realloc(memory, count, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void assert_same_range(hx_range a, hx_range b)
{
    ck_assert(a.first == b.first && a.count == b.count);
}

static void assert_same(const model_tree *tree, const hx_mapping *a, const hx_mapping *b)
{
    ck_assert_int_eq(hx_mapping_levels(a), hx_mapping_levels(b));
    for (int level = HX_ALL_LEVELS; level <= tree->levels; level++) {
        ck_assert_int_eq(hx_mapping_role(a, level), hx_mapping_role(b, level));
        ck_assert_int_eq(hx_mapping_foreign_parent(a, level), hx_mapping_foreign_parent(b, level));
        assert_same_range(hx_mapping_level(a, level), hx_mapping_level(b, level));
        assert_same_range(hx_mapping_cells(a, level), hx_mapping_cells(b, level));
    }
    for (int rank = 0; rank < tree->ranks; rank++)
        assert_same_range(hx_mapping_leaves(a, rank), hx_mapping_leaves(b, rank));
    for (int64_t c = -1; c <= tree->cells; c++) {
        const bool exists = c >= 0 && c < tree->cells;
        ck_assert_int_eq(hx_mapping_owner(b, c), exists ? model_owner(tree, c) : -1);
        assert_same_range(hx_mapping_team(a, c), hx_mapping_team(b, c));
    }
}

/* Each child's length is its number, so that the plan tells which children it has found. */
static void assert_children(const model_tree *tree, hx_mapping *mapping, int level)
{
    const hx_range own = hx_mapping_cells(mapping, level);
    const hx_range above = hx_mapping_cells(mapping, level - 1);
    int64_t lengths[MAX_CELLS];
    hx_graph *graph = NULL;
    hx_plan *plan = NULL;
    for (int64_t i = 0; i < own.count; i++)
        lengths[i] = own.first + i;
    ASSERT_OK(hx_graph_create(mapping, level, NULL, NULL, &graph));
    ASSERT_OK(hx_plan_create(graph, &(hx_layout){.type = HX_BYTE, .lengths = lengths}, &plan));
    const int64_t *offset = hx_plan_child_offsets(plan);
    for (int64_t c = 1; c < tree->cells; c++) {
        if (tree->parent[c] >= above.first && tree->parent[c] < above.first + above.count) {
            ck_assert_int_eq(offset[1] - offset[0], c);
            offset++;
        }
    }
    hx_plan_destroy(&plan);
    hx_graph_destroy(&graph);
}

START_TEST(the_parts_give_the_whole_trees_mapping)
{
    model_tree tree;
    int64_t parent[MAX_CELLS];
    hx_mapping *drawn = model_map(&tree, 1000 + (uint64_t)_i, HX_TRANSPORT_P2P);
    hx_mapping *whole = NULL;
    hx_mapping *joined = NULL;
    const hx_local_tree part = model_local_tree(&tree, parent);
    ASSERT_OK(hx_mapping_create(test_context(),
                                &(hx_tree){tree.cells, tree.parent, NULL, tree.first_leaves},
                                HX_TRANSPORT_P2P, &whole));
    ASSERT_OK(hx_mapping_create_local(test_context(), &part, HX_TRANSPORT_P2P, &joined));
    assert_same(&tree, whole, joined);
    for (int level = 1; level < tree.levels; level++)
        assert_children(&tree, joined, level);
    hx_mapping_destroy(&joined);
    hx_mapping_destroy(&whole);
    hx_mapping_destroy(&drawn);
}
END_TEST

/* Each rank has one cell under the root. Rank 0's has a million leaves, and each other's one. */
START_TEST(a_rank_pays_for_its_own_cells)
{
    enum { MANY = 1000000 };
    static int64_t parent[2 + MANY] = {-1, 0};
    const bool is_first = test_rank() == 0;
    const int64_t last_of_many = test_size() + MANY;
    const hx_local_tree part = {is_first ? 2 + MANY : 3, parent, !is_first};
    hx_mapping *mapping = NULL;
    hx_graph *graph = NULL;
    for (int64_t c = 2; c < part.cells; c++)
        parent[c] = 1;
    allocated = 0;
    ASSERT_OK(hx_mapping_create_local(test_context(), &part, HX_TRANSPORT_P2P, &mapping));
    ASSERT_OK(
        hx_graph_create(mapping, 2, is_first ? NULL : (int64_t[]){0, 1}, &last_of_many, &graph));
    ck_assert(is_first || allocated < MANY / 2);
    ck_assert_int_eq(hx_mapping_owner(mapping, last_of_many), 0);
    ck_assert_int_eq(hx_mapping_owner(mapping, last_of_many + test_size() - 1), test_size() - 1);
    hx_graph_destroy(&graph);
    hx_mapping_destroy(&mapping);
}
END_TEST

static const int64_t CHAIN[] = {-1, 0, 1, 2};

/* The other ranks each have one leaf under the root. */
static void refuse(int rank, const hx_local_tree *bad, const char *words)
{
    const hx_local_tree good = {2, CHAIN, test_rank() > 0};
    hx_mapping *mapping = NULL;
    ASSERT_FAILS(
        hx_mapping_create_local(test_context(), test_rank() == rank ? bad : &good, 0, &mapping),
        HX_ERROR_ARGUMENT, words);
    ck_assert_ptr_null(mapping);
}

START_TEST(parts_that_do_not_fit_fail_on_all)
{
    const int last = test_size() - 1;
    refuse(last, NULL, "NULL");
    refuse(last, &(hx_local_tree){-1, CHAIN, 0}, "root");
    refuse(last, &(hx_local_tree){2, NULL, 0}, "root");
    refuse(last, &(hx_local_tree){2, CHAIN, -1}, "cannot share");
    refuse(last, &(hx_local_tree){2, CHAIN, 2}, "cannot share");
    refuse(last, &(hx_local_tree){4, CHAIN, 2}, "above their last leaf");
    refuse(0, &(hx_local_tree){2, CHAIN, 1}, "above their last leaf");
    refuse(0, &(hx_local_tree){0}, last > 0 ? "above their last leaf" : "no rank has a cell");
    if (last > 0) {
        refuse(last, &(hx_local_tree){2, CHAIN, 0}, "not even the root");
        refuse(0, &(hx_local_tree){1, CHAIN, 0}, "above their last leaf");
    }
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("local trees");
    tcase_add_loop_test(tests, the_parts_give_the_whole_trees_mapping, 0, 24);
    tcase_add_test(tests, a_rank_pays_for_its_own_cells);
    tcase_add_test(tests, parts_that_do_not_fit_fail_on_all);
    return test_run("level", tests);
}
