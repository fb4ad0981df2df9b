/* Windows: what each call completes, and what it refuses. */
#include "values.h"

enum { COUNT = 101 };

START_TEST(a_fence_completes_puts_and_shows_stores)
{
    const hx_type type = use_variant(_i);
    const int me = test_rank();
    test_context()->max_requests = 4;
    void *memory = scratch(type, (int64_t)COUNT * test_size());
    hx_window *window = NULL;
    ASSERT_OK(
        hx_window_create(test_context(), type, (int64_t)COUNT * test_size(), memory, &window));
    for (int rank = 0; rank < test_size(); rank++)
        ASSERT_OK(hx_window_put(window, rank, (int64_t)COUNT * me, COUNT,
                                filled(type, COUNT, MOST_RANKS * rank + me)));
    ASSERT_OK(hx_window_fence(window));
    for (int rank = 0; rank < test_size(); rank++)
        ASSERT_FILLED(type, COUNT, element_at(type, memory, (int64_t)COUNT * rank),
                      MOST_RANKS * me + rank);

    fill(type, COUNT, memory, -me);
    ASSERT_OK(hx_window_fence(window));
    const int next = hx_context_next(test_context());
    void *got = scratch(type, COUNT);
    ASSERT_OK(hx_window_get(window, next, 0, COUNT, got));
    hx_window_destroy(&window);
    ck_assert_ptr_null(window);
    ASSERT_FILLED(type, COUNT, got, -next);
}
END_TEST

START_TEST(a_flush_needs_only_the_origin)
{
    double *memory = filled(HX_DOUBLE, COUNT, test_rank());
    hx_window *window = NULL;
    ASSERT_OK(hx_window_create(test_context(), HX_DOUBLE, COUNT, memory, &window));
    if (on_last(true, false)) {
        double *data = scratch(HX_DOUBLE, COUNT);
        ASSERT_OK(hx_window_get(window, 0, 0, COUNT, data));
        ASSERT_OK(hx_window_flush(window));
        ASSERT_FILLED(HX_DOUBLE, COUNT, data, 0);
        fill(HX_DOUBLE, COUNT, data, 99);
        ASSERT_OK(hx_window_put(window, 0, 0, COUNT, data));
        ASSERT_OK(hx_window_flush(window));
        fill(HX_DOUBLE, COUNT, data, 0);
        ASSERT_OK(hx_window_get(window, 0, 0, COUNT, data));
        ASSERT_OK(hx_window_flush(window));
        ASSERT_FILLED(HX_DOUBLE, COUNT, data, 99);
    }
    hx_window_destroy(&window);
    ASSERT_FILLED(HX_DOUBLE, COUNT, memory, test_rank() == 0 ? 99 : test_rank());
}
END_TEST

START_TEST(ranges_are_checked_against_the_target)
{
    hx_context *c = test_context();
    const int last = test_size() - 1;
    int64_t memory[2] = {5, 6};
    int64_t x[3] = {0};
    hx_window *window = NULL;
    ASSERT_REFUSED(hx_window_create(c, HX_INT64, on_last(-1, 1), memory, &window), "negative");
    ck_assert_ptr_null(window);
    ASSERT_OK(hx_window_create(c, HX_INT64, on_last(2, 0), on_last(true, false) ? memory : NULL,
                               &window));
    ASSERT_REFUSED(hx_window_get(window, last, 0, 3, x), "outside");
    ASSERT_REFUSED(hx_window_put(window, last, -1, 1, x), "outside");
    ASSERT_REFUSED(hx_window_put(window, last, INT64_MAX, 1, x), "outside");
    ASSERT_REFUSED(hx_window_get(window, last + 1, 0, 1, x), "no rank");
    ASSERT_OK(hx_window_put(window, 0, 0, 0, NULL));
    ASSERT_OK(hx_window_get(window, last, 1, 1, x));
    hx_window_destroy(&window);
    ck_assert_int_eq(x[0], 6);
    hx_window_destroy(&window);
    ASSERT_STATUS(hx_window_fence(window), HX_ERROR_ARGUMENT);
}
END_TEST

static bool feigns_separate_model;

/* Through MPI's profiling interface. */
int MPI_Win_get_attr(MPI_Win win, int win_keyval, void *attribute_val, int *flag)
{
    static const int separate = MPI_WIN_SEPARATE;
    const int code = PMPI_Win_get_attr(win, win_keyval, attribute_val, flag);
    if (feigns_separate_model && win_keyval == MPI_WIN_MODEL)
        *(const int **)attribute_val = &separate;
    return code;
}

START_TEST(the_separate_memory_model_is_refused)
{
    int64_t memory = 0;
    hx_window *window = NULL;
    feigns_separate_model = on_last(true, false);
    const hx_status status = hx_window_create(test_context(), HX_INT64, 1, &memory, &window);
    feigns_separate_model = false;
    if (test_size() > 1) /* a lone rank does not ask MPI for a window */
        ASSERT_FAILS(status, HX_ERROR_MPI, "unified");
    ck_assert(!window == (test_size() > 1));
    hx_window_destroy(&window);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("window");
    tcase_add_loop_test(tests, a_fence_completes_puts_and_shows_stores, 0, VARIANTS);
    tcase_add_test(tests, a_flush_needs_only_the_origin);
    tcase_add_test(tests, ranges_are_checked_against_the_target);
    tcase_add_test(tests, the_separate_memory_model_is_refused);
    return run_with_scratch(tests);
}
