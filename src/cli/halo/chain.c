/* The chain baseline: a world-wide split for each rank, then one blocking MPI_Bcast or MPI_Reduce
 * for each neighbor group in rank order, of the owner's whole slab. It copies nothing itself:
 * ghosts are read and written where MPI has them. Owners are rank 0 of their groups, since MPICH
 * 4.0 crashes in an in-place reduce to any other. */
#include <stdlib.h>
#include <string.h>

#include "cli/halo/method.h"

typedef struct {
    MPI_Comm comm;
    const grid_peer *owner; /* NULL in this rank's own group */
} chain_group;

typedef struct {
    int count;
    chain_group groups[GRID_MAX_NEIGHBORS + 1];
    char *mine, *theirs, *copies; /* slabs: own, broadcast to us, and zeros but for ghosts */
} chain_state;

static hx_status open_chain(const halo_method *method, halo_grid *grid, void *data, int64_t *splits)
{
    chain_state *state = data;
    hx_context *context = grid->context;
    const int64_t slab = GRID_CELLS * grid->block_bytes;
    (void)method;
    *splits = context->size;
    HX_TRY(grid_allocate(grid, 3 * slab, &state->mine));
    state->theirs = state->mine + slab;
    state->copies = state->theirs + slab;
    for (int rank = 0, next = 0; rank < context->size; rank++) {
        const bool own = rank == context->rank;
        const bool near = next < grid->peer_count && grid->peers[next].rank == rank;
        MPI_Comm comm = MPI_COMM_NULL;
        const int code =
            MPI_Comm_split(context->comm, own || near ? 0 : MPI_UNDEFINED, !own, &comm);
        if (code == MPI_SUCCESS && (own || near))
            state->groups[state->count++] = (chain_group){comm, near ? &grid->peers[next++] : NULL};
        HX_TRY(hx_agree(context, comm_check(code)));
    }
    return HX_OK;
}

static hx_status broadcast(halo_grid *grid, const chain_state *state, const chain_group *group)
{
    const grid_peer *owner = group->owner;
    HX_TRY(comm_check(MPI_Bcast(owner ? state->theirs : state->mine,
                                (int)(GRID_CELLS * grid->block_bytes), MPI_BYTE, 0, group->comm)));
    for (int r = 0; owner && r < owner->ghosts.count; r++)
        grid_check(grid, owner->rank, owner->ghosts.runs[r],
                   state->theirs + owner->ghosts.runs[r].first * grid->block_bytes);
    return HX_OK;
}

static hx_status reduce(halo_grid *grid, const chain_state *state, const chain_group *group)
{
    const grid_peer *owner = group->owner;
    const comm_type_info type = comm_type(grid->type);
    const int count = (int)(GRID_CELLS * grid->block_bytes / type.size) * type.parts;
    if (!owner) {
        HX_TRY(comm_check(
            MPI_Reduce(MPI_IN_PLACE, state->mine, count, type.mpi_real, MPI_SUM, 0, group->comm)));
        grid_check_sums(grid, state->mine);
        return HX_OK;
    }
    const grid_run *runs = owner->ghosts.runs;
    for (int r = 0; r < owner->ghosts.count; r++)
        grid_write(grid, owner->rank, runs[r], state->copies + runs[r].first * grid->block_bytes);
    HX_TRY(
        comm_check(MPI_Reduce(state->copies, NULL, count, type.mpi_real, MPI_SUM, 0, group->comm)));
    for (int r = 0; grid->peer_count > 1 && r < owner->ghosts.count; r++)
        memset(state->copies + runs[r].first * grid->block_bytes, 0,
               (size_t)(runs[r].count * grid->block_bytes));
    return HX_OK;
}

static hx_status repeat_chain(halo_grid *grid, void *data, halo_verb verb)
{
    const chain_state *state = data;
    grid_write_slab(grid, state->mine);
    for (int g = 0; g < state->count; g++)
        HX_TRY((verb == HALO_BROADCAST ? broadcast : reduce)(grid, state, &state->groups[g]));
    return HX_OK;
}

static void close_chain(void *data)
{
    chain_state *state = data;
    for (int g = 0; g < state->count; g++)
        MPI_Comm_free(&state->groups[g].comm);
    free(state->mine);
}

const halo_calls halo_chain = {sizeof(chain_state), open_chain, repeat_chain, close_chain};
