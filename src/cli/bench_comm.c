/* hierax bench-comm: the engine's transports against two baselines in plain MPI. */
#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/halo/method.h"
#include "cli/options.h"

enum { DEFAULT_SLAB_BYTES = 1024, MAX_SLAB_BYTES = 256 << 20 };
static const halo_effort EFFORT = {.turns = 7, .samples = 5, .seconds = 1e-3};

static const char DOC[] =
    "Time broadcast and reduce on a grid of 64 cells a rank, by each transport and by two "
    "baselines in plain MPI. Every repetition writes the blocks that go out, and reads and checks "
    "all that come in. The last row is that work alone.\v"
    "Examples:\n"
    "  mpiexec -n 2 -bind-to core hierax bench-comm --slab-bytes 1048576\n"
    "  mpiexec -n 8 hierax bench-comm --dim 2 --type float --json";

static const char *const TYPE_NAMES[] = {"int64",         "float",          "double",
                                         "complex-float", "complex-double", NULL};

static hx_status read_type(const char *text, void *target)
{
    int choice = 0;
    HX_TRY(cli_read_choice(text, TYPE_NAMES, &choice));
    *(hx_type *)target = (hx_type)(HX_INT64 + choice);
    return HX_OK;
}

static void report(const cli_session *cli, const halo_result *results)
{
    static const char *const verbs[HALO_VERBS] = {"broadcast", "reduce"};
    json_t *splits = json_object();
    cli_print(cli, "%-20s%14s%10s%14s%10s%8s\n", "", "broadcast, us", "speed-up", "reduce, us",
              "speed-up", "splits");
    for (int m = 0; m < HALO_METHODS; m++) {
        cli_print(cli, "%-20s", halo_methods[m].name);
        for (int verb = 0; verb < HALO_VERBS; verb++)
            cli_print(cli, "%14.3f%10.2f", 1e6 * results[m].seconds[verb],
                      results[0].seconds[verb] / results[m].seconds[verb]);
        cli_print(cli, "%8" PRId64 "\n", results[m].splits);
        json_object_set_new(splits, halo_methods[m].name, json_integer(results[m].splits));
    }
    for (int verb = 0; verb < HALO_VERBS; verb++) {
        json_t *times = json_object();
        for (int m = 0; m < HALO_METHODS; m++)
            json_object_set_new(times, halo_methods[m].name, cli_number(results[m].seconds[verb]));
        cli_set(cli, verbs[verb], times);
    }
    cli_set(cli, "splits", splits);
}

/* MPI_Reduce allocates a slab in each call. If the C library gave that back to the system each
 * time, page faults would make the chain five times slower than it need be. */
static void keep_freed_memory(void)
{
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
}

static hx_status compare_methods(const cli_session *cli, int dimension, hx_type type,
                                 int64_t block_bytes)
{
    halo_result results[HALO_METHODS];
    halo_grid *grid = NULL;
    hx_status status = comm_agree(cli->context, HX_NEW(grid, 1));
    if (status == HX_OK) {
        grid_init(grid, cli->context, dimension, type, block_bytes);
        status = halo_measure(grid, halo_methods, HALO_METHODS, EFFORT, results);
    }
    free(grid);
    if (status == HX_OK)
        report(cli, results);
    return status;
}

hx_status cli_bench_comm(cli_session *cli)
{
    int64_t dimension = 3;
    int64_t slab_bytes = DEFAULT_SLAB_BYTES;
    hx_type type = HX_DOUBLE;
    const cli_option options[] = {
        {"dim", "2|3", "the grid's dimension (default 3)", cli_read_count, &dimension},
        {"slab-bytes", "B",
         "the size of a rank's 64 cells, rounded up to whole elements (default 1024, at most "
         "256 MiB)",
         cli_read_positive_count, &slab_bytes},
        {"type", "T", "int64, float, double (default), complex-float or complex-double", read_type,
         &type},
        {0},
    };
    HX_TRY(cli_parse(cli, &(cli_usage){.doc = DOC, .options = options}));
    if (dimension != 2 && dimension != 3)
        return hx_fail(HX_ERROR_ARGUMENT, "--dim: %" PRId64 " is neither 2 nor 3", dimension);
    if (slab_bytes > MAX_SLAB_BYTES)
        return hx_fail(HX_ERROR_ARGUMENT, "--slab-bytes: %" PRId64 " is above the limit of %d",
                       slab_bytes, MAX_SLAB_BYTES);
    const int64_t size = comm_type(type).size;
    const int64_t block_bytes = ((slab_bytes - 1) / (GRID_CELLS * size) + 1) * size;
    const int ranks = hx_context_size(cli->context);
    cli_set(cli, "ranks", json_integer(ranks));
    cli_set(cli, "dim", json_integer(dimension));
    cli_set(cli, "slab_bytes", json_integer(GRID_CELLS * block_bytes));
    cli_set(cli, "type", json_string(TYPE_NAMES[type - HX_INT64]));
    cli_print(cli, "%d rank%s, a %d-D grid, slabs of %" PRId64 " bytes of %s\n", ranks,
              ranks == 1 ? "" : "s", (int)dimension, GRID_CELLS * block_bytes,
              TYPE_NAMES[type - HX_INT64]);
    keep_freed_memory();
    return compare_methods(cli, (int)dimension, type, block_bytes);
}
