/* Questions to ranks that do not know who will ask. */
#ifndef HIERAX_GEOMETRY_ASK_H
#define HIERAX_GEOMETRY_ASK_H

#include <hierax/comm.h>

#include "base/arena.h"

/* Sets the answer's length and data, which may go in scratch. */
typedef hx_status answerer(const void *data, hx_message question, hx_message *answer,
                           hx_arena *scratch);

/* Collective. Questions in ascending order of rank get their answers in the same order. The caller
 * frees those, unless this fails. */
hx_status ask_ranks(hx_context *context, int64_t count, const hx_message *questions,
                    answerer *answer, const void *data, hx_inbox *answers, hx_arena *scratch);

#endif
