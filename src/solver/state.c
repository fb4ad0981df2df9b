#include "solver/state.h"

#include "base/timer.h"
#include "comm/runtime.h"
#include "solver/room.h"

enum { MOST_COMPARED = 12 };

void solver_phase(hx_solver *s, hx_phase phase)
{
    const double now = hx_now();
    const double traffic = hx_context_traffic(s->context).seconds;
    if (s->phase != HX_PHASE_COUNT) {
        s->report.phases[s->phase].seconds += now - s->phase_start;
        s->report.phases[s->phase].communication_seconds += traffic - s->phase_traffic;
        s->flops[s->phase] += s->team.flops - s->phase_flops;
    }
    s->phase = (int)phase;
    s->phase_start = now;
    s->phase_traffic = traffic;
    s->phase_flops = s->team.flops;
}

void solver_enter(hx_solver *s)
{
    hx_runtime_count_calls(+1);
    workers_enter(&s->team);
    s->check_doublings = 0;
    room_forget(s);
    solver_phase(s, HX_PHASE_SOLVE);
}

static hx_status conclude(hx_solver *s, hx_status status)
{
    solver_phase(s, HX_PHASE_COUNT);
    hx_pool_drain(&s->team.pool);
    s->report.threads = s->team.threads;
    if (status == HX_ERROR_MEMORY)
        return room_explain(s);
    HX_TRY(status);
    double flops[HX_PHASE_COUNT];
    for (int phase = 0; phase < HX_PHASE_COUNT; phase++)
        flops[phase] = s->flops[phase];
    HX_TRY(hx_allreduce(s->context, HX_DOUBLE, HX_SUM, HX_PHASE_COUNT, flops));
    for (int phase = 0; phase < HX_PHASE_COUNT; phase++)
        s->report.phases[phase].flops = flops[phase];
    return HX_OK;
}

hx_status solver_leave(hx_solver *s, hx_status status)
{
    status = conclude(s, status);
    workers_leave(&s->team);
    hx_runtime_count_calls(-1);
    return status;
}

hx_status solver_compare(hx_context *context, const char *what, int count, const double *values)
{
    double bounds[MOST_COMPARED][2];
    for (int i = 0; i < count; i++) {
        bounds[i][0] = values[i];
        bounds[i][1] = -values[i];
    }
    HX_TRY(hx_allreduce(context, HX_DOUBLE, HX_MAX, 2 * (int64_t)count, bounds));
    for (int i = 0; i < count; i++)
        if (bounds[i][0] != -bounds[i][1])
            return hx_fail(HX_ERROR_ARGUMENT, "the ranks disagree on %s", what);
    return HX_OK;
}

void solver_drop_factor(hx_solver *s)
{
    sweeper_destroy(&s->sweeper);
    factorization_destroy(&s->factor);
    s->is_tight = s->is_proven = false;
}

void solver_drop_operator(hx_solver *s)
{
    operator_destroy(&s->operator);
    s->has_operator = false;
}
