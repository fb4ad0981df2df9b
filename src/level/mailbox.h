/* The inside of a graph's mailbox. */
#ifndef HIERAX_LEVEL_MAILBOX_H
#define HIERAX_LEVEL_MAILBOX_H

#include <hierax/mail.h>

#include "comm/context.h"

struct hx_mailbox {
    hx_graph *graph;
    struct correspondent *correspondents; /* by rank */
    MPI_Request *listening, *sealing;     /* one of each for each */

    /* While it is open */
    int count;
    hx_verb verb;
    hx_allocator allocate;
    void *data;
    bool is_open, is_sealed, heard_failure;
    struct dispatch *oldest, *newest; /* letters on their way out */
};

/* Local. Room for the graph's links so far, and this many more. */
hx_status mailbox_reserve(hx_graph *graph, int64_t more_links);
void mailbox_free(hx_mailbox *box);

#endif
