/* bench-comm's measurements as a program for SimGrid, which has no neighbor collectives to compare
 * with. It prints one line for each method named: halo DIMENSION SLAB_BYTES METHOD... */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cli/halo/method.h"

enum { DIMENSION = 1, SLAB_BYTES, FIRST_METHOD };

static const halo_effort EFFORT = {.turns = 1, .samples = 1, .common_clock = true};

static hx_status measure(halo_grid *grid, char **argv, const char *name)
{
    const halo_method *method = halo_methods;
    halo_result result;
    while (method < halo_methods + HALO_METHODS && strcmp(method->name, name) != 0)
        method++;
    if (method == halo_methods + HALO_METHODS)
        return hx_fail(HX_ERROR_ARGUMENT, "there is no method '%s'", name);
    HX_TRY(halo_measure(grid, method, 1, EFFORT, &result));
    if (grid->context->rank == 0)
        printf("%s %d %s %s %.3f %.3f %d\n", argv[DIMENSION], grid->context->size, argv[SLAB_BYTES],
               name, 1e6 * result.seconds[HALO_BROADCAST], 1e6 * result.seconds[HALO_REDUCE],
               (int)result.splits);
    return HX_OK;
}

static hx_status run(hx_context *context, int argc, char **argv)
{
    const long dimension = argc > FIRST_METHOD ? strtol(argv[DIMENSION], NULL, 10) : 0;
    const long length = dimension ? strtol(argv[SLAB_BYTES], NULL, 10) / GRID_CELLS / 8 : 0;
    if ((dimension != 2 && dimension != 3) || length < 1)
        return hx_fail(HX_ERROR_ARGUMENT, "usage: halo 2|3 SLAB_BYTES METHOD...");
    halo_grid *grid = NULL;
    hx_status status = comm_agree(context, HX_NEW(grid, 1));
    if (status == HX_OK)
        grid_init(grid, context, (int)dimension, HX_DOUBLE, length * 8);
    for (int a = FIRST_METHOD; status == HX_OK && a < argc; a++)
        status = measure(grid, argv, argv[a]);
    free(grid);
    return status;
}

int main(int argc, char **argv)
{
    hx_context *context = NULL;
    MPI_Init(&argc, &argv); /* a simulated rank has no exit at which the context could finalize */
    hx_status status = hx_context_create(MPI_COMM_WORLD, &context);
    if (status == HX_OK)
        status = run(context, argc, argv);
    if (status != HX_OK && (!context || context->rank == 0))
        (void)fprintf(stderr, "%s\n", hx_error_message());
    hx_context_destroy(&context);
    MPI_Finalize();
    return status == HX_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
