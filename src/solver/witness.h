/* Finding the rows in which a compressed form errs, by a *witness*: a vector whose exact product is
 * known on all rows.
 *
 * Each kernel has one standing witness, of mean square 1. Unless the kernel is declared smooth it
 * has no zero, so its product tells on every entry. Otherwise it is a sample of the columns. A
 * source whose norm lies in a few entries gets a witness of its own, drawn from those. */
#ifndef HIERAX_SOLVER_WITNESS_H
#define HIERAX_SOLVER_WITNESS_H

#include "solver/vectors.h"

/* Local. */
void witness_forget(hx_solver *s);
void witness_forget_part(hx_solver *s, solver_part part);

/* Collective. The part's squared error on the standing witness, for each of this rank's rows. The
 * solver keeps them. */
hx_status witness_errors(hx_solver *s, solver_part part, int side, const double **errors);

/* A sample of the entries of several vectors, as one vector of the same expected effect. */
typedef struct {
    block z;
    position_list list; /* where it is not zero */
} column_sample;

/* Collective. Samples the source's entries that hold at least this many times their even share of
 * its norm, after dividing vector i by units[i]. The result is in the batch's scratch. */
hx_status witness_draw(const batch *b, block source, const double *units, double least_share,
                       column_sample *sample);

/* Collective. The squares by which `image`, a product with the sample, differs from the exact one,
 * for each of the batch's rows. They are in its scratch. */
hx_status witness_compare(const batch *b, const column_sample *sample, block image,
                          double **errors);

/* Collective. y = M_side x, as the part has it. They are different blocks. */
hx_status apply_part(hx_solver *s, solver_part part, int side, block x, block y);

#endif
