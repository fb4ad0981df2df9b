/* The rows that a check looks at. Their chances are unequal, so that those which hold the error are
 * seen, and known, so that dividing by them leaves an estimate unbiased. */
#ifndef HIERAX_SOLVER_DRAWING_H
#define HIERAX_SOLVER_DRAWING_H

#include "base/hash.h"
#include "solver/vectors.h"

/* Each row's squared error on a witness. Either may be NULL. */
typedef struct {
    const double *standing;
    const double *own; /* on the source's own, in tolerances, summed over this many vectors: */
    int vectors;
} error_forecast;

/* Collective. The chance of each of this rank's points, in a check of the usual size. They are in
 * the batch's scratch, and may exceed 1. */
hx_status drawing_chances(const batch *b, error_forecast forecast, double **chances);

/* Each point has a lot of its own, so that a higher chance keeps those that a lower one drew. */
static inline bool is_drawn(int64_t position, double chance)
{
    return hx_noise(~(uint64_t)position) + 1 < 2 * chance;
}

/* Collective. All ranks' drawn points, in the arena. */
hx_status drawing_list(const cluster_tree *tree, const double *chances, position_list *list,
                       hx_arena *arena);

#endif
