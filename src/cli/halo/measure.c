#include <stdlib.h>

#include "base/memory.h"
#include "base/timer.h"
#include "cli/halo/method.h"

static const double NOTICE_SECONDS = 1e-3;

const halo_method halo_methods[HALO_METHODS] = {
    {"chain", &halo_chain, HX_TRANSPORT_AUTO, true},
    {"neighbor_alltoallv", &halo_neighbor, HX_TRANSPORT_AUTO, true},
    {"collective", &halo_engine, HX_TRANSPORT_COLLECTIVE, true},
    {"p2p", &halo_engine, HX_TRANSPORT_P2P, true},
    {"shared", &halo_engine, HX_TRANSPORT_SHARED, false},
    {"default_own_memory", &halo_engine, HX_TRANSPORT_AUTO, true},
    {"default", &halo_engine, HX_TRANSPORT_AUTO, false},
    {"no_exchange", &halo_alone, HX_TRANSPORT_AUTO, true},
};

typedef struct {
    const halo_method *method;
    halo_grid *grid;
    void *state;
    halo_verb verb;
    bool common_clock;
} halo_trial;

/* Ranks leave a barrier some latencies apart. Where they share a clock, they start at a set time.
 */
static hx_status line_up(hx_context *context, bool common_clock)
{
    if (!common_clock)
        return hx_barrier(context);
    double start = hx_now() + NOTICE_SECONDS;
    HX_TRY(hx_allreduce(context, HX_DOUBLE, HX_MAX, 1, &start));
    const struct timespec rest = {0, (long)(1e9 * (start - hx_now()))};
    nanosleep(&rest, NULL);
    return HX_OK;
}

static hx_status sample(const halo_trial *trial, int64_t repetitions, double *seconds)
{
    halo_grid *grid = trial->grid;
    HX_TRY(line_up(grid->context, trial->common_clock));
    const double start = hx_now();
    for (int64_t i = 0; i < repetitions; i++) {
        grid->round++;
        HX_TRY(trial->method->calls->repeat(grid, trial->state, trial->verb));
    }
    *seconds = (hx_now() - start) / (double)repetitions;
    return hx_allreduce(grid->context, HX_DOUBLE, HX_MAX, 1, seconds);
}

static int compare_seconds(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

static hx_status time_verb(const halo_trial *trial, halo_effort effort, double *seconds)
{
    int64_t repetitions = 1;
    for (int s = 0; s < effort.samples; s++) {
        HX_TRY(sample(trial, repetitions, &seconds[s]));
        while (seconds[s] * (double)repetitions < effort.seconds) {
            repetitions *= 2;
            HX_TRY(sample(trial, repetitions, &seconds[s]));
        }
    }
    hx_status status = HX_OK;
    if (trial->grid->wrong > 0)
        status = hx_fail(HX_ERROR_MPI, "%s delivered wrong values", trial->method->name);
    return hx_agree(trial->grid->context, status);
}

typedef struct {
    int count;
    double seconds[HALO_VERBS][HALO_MAX_SAMPLES];
} halo_samples;

static hx_status take_turn(halo_grid *grid, const halo_method *method, halo_effort effort,
                           halo_samples *samples, int64_t *splits)
{
    halo_trial trial = {method, grid, hx_alloc(1, method->calls->state_bytes), HALO_BROADCAST,
                        effort.common_clock};
    hx_status status = comm_agree(grid->context, trial.state ? HX_OK : HX_ERROR_MEMORY);
    if (status == HX_OK) {
        status = method->calls->open(method, grid, trial.state, splits);
        for (; status == HX_OK && trial.verb < HALO_VERBS; trial.verb++)
            status = time_verb(&trial, effort, samples->seconds[trial.verb] + samples->count);
        method->calls->close(trial.state);
    }
    free(trial.state);
    samples->count += effort.samples;
    return status;
}

hx_status halo_measure(halo_grid *grid, const halo_method *methods, int count, halo_effort effort,
                       halo_result *results)
{
    halo_samples samples[HALO_METHODS] = {0};
    for (int turn = 0; turn < effort.turns; turn++)
        for (int m = 0; m < count; m++)
            HX_TRY(take_turn(grid, &methods[m], effort, &samples[m], &results[m].splits));
    for (int m = 0; m < count; m++) {
        for (int verb = 0; verb < HALO_VERBS; verb++) {
            double *seconds = samples[m].seconds[verb];
            qsort(seconds, (size_t)samples[m].count, sizeof *seconds, compare_seconds);
            results[m].seconds[verb] = seconds[samples[m].count / 2];
        }
    }
    return HX_OK;
}
