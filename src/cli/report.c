#include "cli/report.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "base/timer.h"

static const double MIB = 1 << 20;
static const double GIGA = 1e9;

static double ratio(double numerator, double denominator)
{
    return denominator > 0 ? numerator / denominator : 0;
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

hx_status cli_start_clock(cli_session *cli)
{
    const hx_status status = hx_agree(cli->context, HX_OK);
    cli->start = hx_now();
    return status;
}

static json_t *seconds_of(const hx_report *report, double total)
{
    double communication = 0;
    for (int i = 0; i < HX_PHASE_COUNT; i++)
        communication += report->phases[i].communication_seconds;
    json_t *seconds = json_pack("{sfsf}", "total", total, "communication", communication);
    for (int i = 0; i < HX_PHASE_COUNT; i++)
        (void)json_object_set_new(seconds, report->phases[i].name,
                                  json_real(report->phases[i].seconds));
    return seconds;
}

hx_status cli_report(const cli_session *cli, const hx_report *report)
{
    struct rusage usage = {0};
    (void)getrusage(RUSAGE_SELF, &usage);
    double largest[] = {hx_now() - cli->start, 1024.0 * (double)usage.ru_maxrss};
    HX_TRY(hx_allreduce(cli->context, HX_DOUBLE, HX_MAX, 2, largest));
    const double total = largest[0];
    const double peak_bytes = largest[1];
    const int ranks = hx_context_size(cli->context);
    const char *method = report->method == HX_METHOD_ITERATIVE ? "iterative" : "direct";

    cli_set(cli, "n", json_integer(report->unknowns));
    cli_set(cli, "ranks", json_integer(ranks));
    cli_set(cli, "threads", json_integer(report->threads));
    cli_set(cli, "method", json_string(method));
    cli_set(cli, "iterations", json_integer(report->iterations));
    cli_set(cli, "factorizations", json_integer(report->factorizations));
    cli_set(cli, "precision", json_string(report->single_precision ? "single" : "double"));
    cli_set(cli, "residual", cli_number(report->residual));
    cli_set(cli, "factor_bytes", json_integer(report->factor_bytes));
    cli_set(cli, "operator_bytes", json_integer(report->operator_bytes));
    cli_set(cli, "peak_bytes", json_integer((json_int_t)peak_bytes));
    cli_set(cli, "seconds", seconds_of(report, total));

    cli_print(cli, "%" PRId64 " unknown%s in %.3g s on %d rank%s of %d thread%s, peak %.0f MiB\n",
              report->unknowns, plural(report->unknowns), total, ranks, plural(ranks),
              report->threads, plural(report->threads), peak_bytes / MIB);
    cli_print(cli, "residual %.2g (%s, %d iteration%s)\n", report->residual, method,
              report->iterations, plural(report->iterations));
    return HX_OK;
}

static void report_phases(const cli_session *cli, const hx_report *report)
{
    json_t *phases = json_object();
    cli_print(cli, "\nphase       seconds  communicating     Gflop   Gflop/s\n");
    for (const hx_phase_report *p = report->phases; p < report->phases + HX_PHASE_COUNT; p++) {
        cli_print(cli, "%-9s %9.3f %13.0f%% %9.2f %9.1f\n", p->name, p->seconds,
                  100 * ratio(p->communication_seconds, p->seconds), p->flops / GIGA,
                  ratio(p->flops / GIGA, p->seconds));
        (void)json_object_set_new(phases, p->name,
                                  json_pack("{sfsfsf}", "seconds", p->seconds, "communication",
                                            p->communication_seconds, "flops", p->flops));
    }
    cli_set(cli, "phases", phases);
}

static json_t *level_object(const hx_level_report *level)
{
    json_t *verbs = json_object();
    for (hx_verb verb = 0; verb < HX_VERB_COUNT; verb++)
        (void)json_object_set_new(verbs, hx_verb_name(verb), json_integer(level->verb_bytes[verb]));
    return json_pack("{sIsIsfsfsIsIsfsfsIsIso}", "cells", (json_int_t)level->cells, "colors",
                     (json_int_t)level->colors, "mean_size", level->mean_size, "mean_rank",
                     level->mean_rank, "max_rank", (json_int_t)level->max_rank, "bytes",
                     (json_int_t)level->bytes, "flops", level->flops, "critical_flops",
                     level->critical_flops, "messages_sent", (json_int_t)level->traffic.messages,
                     "bytes_sent", (json_int_t)level->traffic.bytes, "operation_bytes", verbs);
}

static void report_levels(const cli_session *cli, const hx_report *report)
{
    json_t *levels = json_array();
    double flops = 0;
    double critical = 0;
    cli_print(cli, "\nlevel     cells  colors  mean size  mean rank  max rank       MiB     Gflop"
                   "  messages  MiB sent\n");
    for (int i = 0; i < report->level_count; i++) {
        const hx_level_report *l = &report->levels[i];
        (void)json_array_append_new(levels, level_object(l));
        flops += l->flops;
        critical += l->critical_flops;
        cli_print(cli,
                  "%5d %9" PRId64 " %7" PRId64 " %10.1f %10.1f %9" PRId64 " %9.1f %9.2f %9" PRId64
                  " %9.1f\n",
                  i, l->cells, l->colors, l->mean_size, l->mean_rank, l->max_rank,
                  (double)l->bytes / MIB, l->flops / GIGA, l->traffic.messages,
                  (double)l->traffic.bytes / MIB);
    }
    const double efficiency = ratio(flops, critical * hx_context_size(cli->context));
    cli_set(cli, "levels", levels);
    cli_set(cli, "critical_flops", cli_number(critical));
    cli_set(cli, "critical_efficiency", cli_number(efficiency));
    cli_print(cli, "\nthe levels' busiest ranks do %.2f of %.2f Gflop, a balance of %.0f%%\n",
              critical / GIGA, flops / GIGA, 100 * efficiency);
}

static void report_operations(const cli_session *cli, const hx_report *report)
{
    if (hx_context_size(cli->context) == 1)
        return;
    cli_print(cli, "\nlevel  MiB that all ranks sent, by the engine's operation\n");
    for (int i = 0; i < report->level_count; i++) {
        cli_print(cli, "%5d", i);
        for (hx_verb verb = 0; verb < HX_VERB_COUNT; verb++)
            if (report->levels[i].verb_bytes[verb] > 0)
                cli_print(cli, "  %s %.3f", hx_verb_name(verb),
                          (double)report->levels[i].verb_bytes[verb] / MIB);
        cli_print(cli, "\n");
    }
}

void cli_report_details(const cli_session *cli, const hx_report *report)
{
    report_phases(cli, report);
    report_levels(cli, report);
    report_operations(cli, report);
}

void cli_report_logdet(const cli_session *cli, double log_modulus, double phase)
{
    cli_set(cli, "logdet", cli_number(log_modulus));
    cli_set(cli, "logdet_phase", cli_number(phase));
    cli_print(cli, "log-determinant %.14g", log_modulus);
    if (phase != 0)
        cli_print(cli, ", phase %.10g", phase);
    cli_print(cli, "\n");
}
