/* The ways of exchanging the grid's ghosts, and their timing. */
#ifndef HIERAX_CLI_HALO_METHOD_H
#define HIERAX_CLI_HALO_METHOD_H

#include <hierax/level.h>

#include "cli/halo/grid.h"

typedef enum { HALO_BROADCAST, HALO_REDUCE, HALO_VERBS } halo_verb;

typedef struct halo_method halo_method;

/* All calls are collective. `state` starts as `state_bytes` zeros, and is closed after a failure
 * too. A repetition writes the blocks that go out, exchanges, and checks the blocks that came in.
 */
typedef struct {
    size_t state_bytes;
    hx_status (*open)(const halo_method *method, halo_grid *grid, void *state, int64_t *splits);
    hx_status (*repeat)(halo_grid *grid, void *state, halo_verb verb);
    void (*close)(void *state);
} halo_calls;

struct halo_method {
    const char *name;
    const halo_calls *calls;
    hx_transport transport;
    bool own_memory; /* rather than the engine's buffer */
};

extern const halo_calls halo_chain, halo_neighbor, halo_engine, halo_alone;

enum { HALO_METHODS = 8 };
extern const halo_method halo_methods[HALO_METHODS];

typedef struct {
    double seconds[HALO_VERBS]; /* a repetition on the slowest rank: the median of the samples */
    int64_t splits;             /* that the level's neighbor groups took */
} halo_result;

enum { HALO_MAX_SAMPLES = 64 };

/* Methods take turns, so that a slow spell of the machine falls on all alike. */
typedef struct {
    int turns, samples; /* samples in each turn; at most HALO_MAX_SAMPLES in all */
    double seconds;     /* for which a sample repeats, at least */
    bool common_clock;  /* all ranks read the same time, as in a simulation */
} halo_effort;

/* Collective. Times `count` methods, at most HALO_METHODS. Fails with HX_ERROR_MPI if any value
 * arrives wrong. */
hx_status halo_measure(halo_grid *grid, const halo_method *methods, int count, halo_effort effort,
                       halo_result *results);

#endif
