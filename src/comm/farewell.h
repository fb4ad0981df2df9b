/* A rank that ends while others still count on it.
 *
 * It would wait for them in MPI_Finalize, and they for it in their next collective call. Each such
 * call begins with a vote, so the rank first casts a last ballot on every context that it still
 * has. Ranks that are ending too do the same. Any others fail there with HX_ERROR_MPI. */
#ifndef HIERAX_COMM_FAREWELL_H
#define HIERAX_COMM_FAREWELL_H

#include "comm/context.h"

/* Keep the list of this process's contexts. */
void comm_enlist(hx_context *context);
void comm_delist(hx_context *context);

/* Whether any of them is the program's. */
bool comm_has_contexts(void);

/* Returns once each context's other ranks have ended, or have been told. */
void comm_bid_farewell(void);

#endif
