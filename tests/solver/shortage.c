/* shortage [STRIDE [CASE]]: allocations and the kernel's calls fail on one rank of three, every
 * STRIDEth of them in turn, in all cases or in one. */
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/hash.h"
#include "predict/scene.h"
#include "solver/tuning.h"
#include "support/fault.h"

enum { VICTIM = 1, FRAMES = 5, TABLE_SIZE = 1 << 14 };

static int64_t given_stride;
static uint64_t paths[TABLE_SIZE]; /* the hashes of those seen in this attempt */

static bool is_new_path(void)
{
    void *frames[FRAMES];
    uint64_t hash = 0;
    for (int i = backtrace(frames, FRAMES); i-- > 0;)
        hash = hx_hash(hash ^ (uintptr_t)frames[i]);
    uint64_t place = hash % TABLE_SIZE;
    while (paths[place] && paths[place] != hash)
        place = (place + 1) % TABLE_SIZE;
    const bool is_new = !paths[place];
    paths[place] = hash;
    return is_new;
}

void *real_take(hx_arena *arena, int64_t count, size_t size) __asm__("__real_hx_arena_take");
void *wrap_take(hx_arena *arena, int64_t count, size_t size) __asm__("__wrap_hx_arena_take");

/* Few takes allocate a chunk, but any might. So the first on each path of calls counts as one. */
void *wrap_take(hx_arena *arena, int64_t count, size_t size)
{
    if (test_rank() == VICTIM && is_new_path()) {
        void *token = hx_alloc(0, 1);
        if (!token) {
            arena->failed = true;
            return NULL;
        }
        free(token);
    }
    return real_take(arena, count, size);
}

/* Each scenario with failing allocations, and then each with a failing kernel. */
enum { SCENARIOS = 4, CASES = 2 * SCENARIOS };

static void sweep(int index, fault_attempt *attempt, void *data)
{
    static const struct {
        int64_t quick_stride, least_calls;
    } cases[CASES] = {{23, 200}, {23, 200}, {41, 123}, {41, 123},
                      {41, 20},  {23, 20},  {23, 20},  {3, 3}};
    const int64_t stride = given_stride > 0 ? given_stride : cases[index].quick_stride;
    const int64_t failures =
        (index < SCENARIOS ? fault_sweep : fault_sweep_kernel)(VICTIM, stride, attempt, data);
    if (test_rank() == 0)
        (void)fprintf(stderr, "case %d: %d failures were injected\n", index, (int)failures);
    ck_assert_int_gt(failures * stride, cases[index].least_calls);
}

static hx_status call_logdet(hx_solver *solver, hx_operation operation, int64_t count,
                             const void *in, void *out)
{
    (void)operation, (void)count, (void)in, (void)out;
    double modulus = 0;
    return hx_logdet(solver, &modulus, NULL);
}

typedef struct {
    int kind;
    hx_options options;
    solver_call *calls[3];
    problem problem;
} scenario;

/* After a failure, the same solver must give a right answer. */
static hx_status attempt(void *data)
{
    scenario *s = data;
    memset(paths, 0, sizeof paths);
    const hx_kernel sound = problem_kernel(&s->problem);
    const hx_kernel kernel = fault_kernel(&sound);
    trial t = {.problem = &s->problem, .options = s->options, .kernel = &kernel};
    double complex *x = problem_noise(t.problem, 1, 0);
    hx_status status = trial_create(&t);
    ck_assert((status == HX_OK) == (t.solver != NULL));
    for (solver_call **call = s->calls; status == HX_OK && *call; call++)
        status = trial_call_locally(&t, *call, HX_PLAIN, 1, x, x);
    char message[HX_MESSAGE_SIZE];
    (void)snprintf(message, sizeof message, "%s", hx_error_message());
    if (status != HX_OK && t.solver)
        trial_assert(&t, hx_solve, HX_PLAIN, 1, NULL);
    trial_destroy(&t);
    free(x);
    return hx_fail(status, "%s", message);
}

static void sweep_solver(int index)
{
    scenario scenarios[] = {
        {HX_GENERAL,
         {1e-12, HX_METHOD_ITERATIVE, HX_CHECK_SAMPLED, .transport = HX_TRANSPORT_P2P},
         .calls = {hx_solve, hx_multiply}},
        {HX_POSITIVE_DEFINITE,
         {1e-3, .method = HX_METHOD_DIRECT},
         .calls = {call_logdet, trial_sample}},
    };
    scenario *s = &scenarios[index % 2];
    recipe r = recipe_of_kind(s->kind, DENSE_SIZE + 20);
    r.shape = index % 2 ? shape_duplicates : shape_helix;
    r.radius = 0.001;
    s->problem = problem_create(r);
    sweep(index, attempt, s);
    problem_destroy(&s->problem);
}

typedef struct {
    scene scene;
    bool wants_forms;
    double complex *result;
} prediction;

static hx_status predict(void *data)
{
    const prediction *p = data;
    memset(paths, 0, sizeof paths);
    return p->wants_forms ? scene_forms(&p->scene, (double *)p->result)
                          : scene_evaluate(&p->scene, 1, p->result);
}

/* One solver meets all the failures, and must then give a right answer. */
static void sweep_prediction(int index)
{
    prediction p = {
        {{DENSE_SIZE + 10, shape_ruler, .diagonal = 1, .symmetry = HX_POSITIVE_DEFINITE},
         index % 2 ? 70 : 1510,
         shape_ruler,
         .options = {.method = HX_METHOD_DIRECT, .check = HX_CHECK_SAMPLED}},
        .wants_forms = index % 2};
    scene *s = &p.scene;
    ASSERT_OK(scene_create(s));
    const hx_kernel kernel = fault_kernel(&s->kernel);
    ASSERT_OK(hx_solver_set_kernel(s->solver, &kernel));
    p.result = problem_noise(&s->problem, 1, 0);
    ASSERT_OK(predict(&p)); /* what the solver keeps is no leak */
    sweep(index, predict, &p);
    ck_assert_double_le(p.wants_forms ? scene_form_error(s, (double *)p.result)
                                      : scene_product_error(s, 1, p.result),
                        s->options.tolerance);
    free(p.result);
    scene_destroy(s);
}

START_TEST(every_rank_reports_it_and_recovers)
{
    (_i % SCENARIOS < 2 ? sweep_solver : sweep_prediction)(_i);
}
END_TEST

int main(int argc, char **argv)
{
    given_stride = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    const int first = argc > 2 ? (int)(strtoul(argv[2], NULL, 10) % CASES) : 0;
    TCase *tests = tcase_create("failures");
    tcase_add_loop_test(tests, every_rank_reports_it_and_recovers, first,
                        argc > 2 ? first + 1 : CASES);
    return test_run("solver shortage", tests);
}
