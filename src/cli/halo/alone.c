/* The work of a repetition with no exchange, which no method can beat. A rank writes what it would
 * send, and checks as many of its own blocks as it would check after an exchange. */
#include <stdlib.h>

#include "cli/halo/method.h"

static hx_status open_alone(const halo_method *method, halo_grid *grid, void *data, int64_t *splits)
{
    (void)method;
    *splits = 0;
    return grid_allocate(grid, grid_buffer_bytes(grid), data);
}

static void check_own(halo_grid *grid, const grid_runs *list, const char *slab)
{
    for (const grid_run *run = list->runs; run < list->runs + list->count; run++)
        grid_check(grid, grid->context->rank, (grid_run){run->first, run->count, 0},
                   slab + run->first * grid->block_bytes);
}

static hx_status repeat_alone(halo_grid *grid, void *data, halo_verb verb)
{
    char *buffer = *(char **)data;
    grid_write_slab(grid, buffer);
    if (verb == HALO_BROADCAST) {
        for (int p = 0; p < grid->peer_count; p++)
            check_own(grid, &grid->peers[p].sent, buffer);
        return HX_OK;
    }
    grid_write_ghosts(grid, buffer);
    check_own(grid, &grid->shared, buffer);
    return HX_OK;
}

static void close_alone(void *data)
{
    free(*(char **)data);
}

const halo_calls halo_alone = {sizeof(char *), open_alone, repeat_alone, close_alone};
