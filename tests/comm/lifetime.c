/* Programs whose point is how they end, for lifetime.sh, which names one by its argument. */
#include <stdlib.h>
#include <string.h>

#include "support/harness.h"

static int caller_starts_mpi(void)
{
    hx_context *context = NULL;
    hx_context *survivor = NULL;
    int level = MPI_THREAD_SINGLE;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SINGLE, &level);
    if (hx_context_create_world(&context) != HX_OK || hx_context_create_world(&survivor) != HX_OK)
        return EXIT_FAILURE;
    if (level == MPI_THREAD_SINGLE && hx_context_cores(context) != 1)
        return EXIT_FAILURE;
    hx_context_destroy(&context);
    MPI_Finalize(); /* fatal, if the library has done it */
    hx_context_destroy(&survivor);
    return hx_context_create_world(&context) == HX_ERROR_MPI ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void require_finalized(void)
{
    int ended = 0;
    MPI_Finalized(&ended);
    if (!ended)
        _Exit(EXIT_FAILURE);
}

static int library_starts_mpi(void)
{
    static hx_context *context;
    if (atexit(require_finalized) != 0 || hx_context_create_world(&context) != HX_OK)
        return EXIT_FAILURE;
    hx_context_destroy(&context);
    return hx_context_create_world(&context) == HX_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int one_rank_gives_up(void)
{
    static hx_context *context;
    if (hx_context_create_world(&context) == HX_OK && hx_context_rank(context) > 0)
        (void)hx_barrier(context);
    return EXIT_FAILURE;
}

START_TEST(fails_on_the_last_rank)
{
    ck_assert_msg(test_rank() < test_size() - 1, "on purpose");
    if (_i)
        ASSERT_OK(hx_barrier(test_context()));
}
END_TEST

START_TEST(passes)
{
    ASSERT_OK(hx_barrier(test_context()));
}
END_TEST

static int one_rank_fails_tests(void)
{
    TCase *tests = tcase_create("harness");
    tcase_add_loop_test(tests, fails_on_the_last_rank, 0, 2);
    tcase_add_loop_test(tests, passes, 0, 3);
    tcase_add_test(tests, fails_on_the_last_rank);
    return test_run("support", tests);
}

int main(int argc, char **argv)
{
    const char *name = argc == 2 ? argv[1] : "";
    if (strcmp(name, "caller-starts") == 0)
        return caller_starts_mpi();
    if (strcmp(name, "library-starts") == 0)
        return library_starts_mpi();
    return strcmp(name, "gives-up") == 0 ? one_rank_gives_up() : one_rank_fails_tests();
}
