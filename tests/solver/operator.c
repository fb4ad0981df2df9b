/* An operator that is short of room evaluates its blocks on each use, with the same result. */
#include "solver/state.h"
#include "solver/trial.h"
#include "solver/vectors.h"

enum { SIZE = 1100 };

/* Applies each side of an operator that has this much room, and returns its size. */
static int64_t apply(hx_solver *s, accuracy wanted, int64_t room, block x, const block y[2])
{
    h2_operator op;
    ASSERT_OK(operator_create(&op, &s->matrix, wanted, room));
    for (int side = 0; side < 2; side++)
        ASSERT_OK(operator_apply(&op, side % s->matrix.sides, x, y[side]));
    const int64_t bytes = op.bytes;
    operator_destroy(&op);
    return bytes;
}

static void compare_rooms(hx_solver *s, accuracy wanted, hx_arena *scratch)
{
    batch b;
    block stored[2];
    block evaluated[2];
    ASSERT_OK(vectors_random(s, 0, &b, scratch));
    for (int side = 0; side < 2; side++) {
        ASSERT_OK(vectors_new(&b, &stored[side]));
        ASSERT_OK(vectors_new(&b, &evaluated[side]));
    }
    const int64_t whole = apply(s, wanted, INT64_MAX, b.in, stored);
    const int64_t rooms[] = {0, whole / test_size() * 3 / 4};
    int64_t sizes[2];
    for (int i = 0; i < 2; i++) {
        sizes[i] = apply(s, wanted, rooms[i], b.in, evaluated);
        for (int side = 0; side < 2; side++)
            ck_assert_mem_eq(evaluated[side].data, stored[side].data, (size_t)block_bytes(b.in));
    }
    ck_assert_int_lt(sizes[0], whole / 2);
    ck_assert_int_gt(sizes[1], sizes[0]);
    ck_assert_int_le(sizes[1], rooms[1] * test_size());
}

START_TEST(any_room_gives_the_same_bits)
{
    problem p = problem_create(recipe_of_kind(_i, SIZE));
    trial t = {.problem = &p};
    ASSERT_OK(trial_create(&t));
    trial_assert(&t, hx_multiply, HX_PLAIN, 1, NULL); /* which also lays out the samples */
    hx_arena scratch = workers_arena(&t.solver->team);
    solver_enter(t.solver);
    compare_rooms(t.solver, (accuracy){1e-4, .type = scalar_type(p.recipe.is_complex, _i % 2)},
                  &scratch);
    hx_arena_release(&scratch);
    ASSERT_OK(solver_leave(t.solver, HX_OK));
    trial_destroy(&t);
    problem_destroy(&p);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("room");
    tcase_add_loop_test(tests, any_room_gives_the_same_bits, 0, KINDS);
    return test_run("operator", tests);
}
