/* Blocks of any length between the owners of neighboring cells, such as those that belong to a pair
 * of cells. They need no plan, and a rank waits for its neighbors alone. The rules in level.h
 * apply.
 */
#ifndef HIERAX_MAIL_H
#define HIERAX_MAIL_H

#include <hierax/level.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int rank;         /* the other end */
    int64_t label[4]; /* the caller's own: which cells the block belongs to, say, and its shape */
    int64_t bytes;
    void *data;
} hx_letter;

typedef struct {
    int64_t count;
    hx_letter *letters;
    /* Going out: this rank has failed, and sends nothing. Coming in: some neighbor said so. Passing
     * it on lets all ranks keep in step until they next agree on a status. */
    bool has_failed;
} hx_mail;

/* Gives memory on a 64-byte boundary, or NULL. The caller of the engine owns it. */
typedef void *(*hx_allocator)(void *data, int64_t bytes);

typedef struct hx_mailbox hx_mailbox;

/* Collective. A rank's neighbors are the owners of its ghosts, and those that hold its cells as
 * ghosts. Replicas have none. The graph must outlive the mailbox. */
hx_status hx_mailbox_create(hx_graph *graph, hx_mailbox **mailbox);
/* Local. */
void hx_mailbox_destroy(hx_mailbox **mailbox);

/* Called by all neighbors alike. Sends letters to neighbors from where they lie, and receives
 * theirs, by rank and then in the order sent, into memory from the allocator.
 *
 * HX_ERROR_ARGUMENT, for a bad letter, and HX_ERROR_MEMORY are local. The exchange has then run to
 * its end, but letters are missing, and the caller should pass `has_failed` from there on. */
hx_status hx_mailbox_exchange(hx_mailbox *mailbox, hx_mail outgoing, hx_allocator allocate,
                              void *data, hx_mail *incoming);

#ifdef __cplusplus
}
#endif
#endif
