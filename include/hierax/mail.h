/* Blocks of any length, such as those that belong to a pair of cells. They need no plan, and a rank
 * waits only for the letters that it needs. The rules in level.h apply. */
#ifndef HIERAX_MAIL_H
#define HIERAX_MAIL_H

#include <hierax/level.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int64_t bytes;
    void *data;
} hx_part;

typedef struct {
    int rank;         /* the other end */
    int64_t label[4]; /* the caller's own: which cells the blocks belong to, say, and their shape */
    int64_t count;
    const hx_part *parts;
} hx_letter;

/* Gives memory for a letter that arrives, whose rank, label and count are known: on a 64-byte
 * boundary, or NULL. The caller of the engine owns it. */
typedef void *(*hx_allocator)(void *data, const hx_letter *arriving, int64_t bytes);

/* Whom a rank corresponds with. Replicas have nobody. */
typedef enum {
    HX_MAIL_NEIGHBORS, /* the owners of its ghosts, and those that hold its cells as ghosts */
    HX_MAIL_MERGE      /* the owners of its cells' parents, and of its parents' children */
} hx_mail_scope;

typedef struct hx_mailbox hx_mailbox;

/* Local, and needs no memory. Correspondents open their mailboxes in the same order, and a rank has
 * one open at a time on a context. The graph owns it. */
hx_status hx_mailbox_open(hx_graph *graph, hx_mail_scope scope, hx_allocator allocate, void *data,
                          hx_mailbox **mailbox);

/* Starts a letter. Long parts go from where they lie, so the parts' data must last, unchanged,
 * until hx_mailbox_close. HX_ERROR_ARGUMENT and HX_ERROR_MEMORY send nothing. */
hx_status hx_mail_send(hx_mailbox *mailbox, hx_letter letter);

/* Tells the correspondents that this rank will send no more, and whether that is for a failure. */
hx_status hx_mailbox_seal(hx_mailbox *mailbox, bool has_failed);

/* The next letter; each sender's come in order. Its rank is -1 if there is none: none yet, or, with
 * `waits`, because all correspondents have sealed or one has failed. HX_ERROR_MEMORY loses it. */
hx_status hx_mail_receive(hx_mailbox *mailbox, bool waits, hx_letter *letter);

/* Whether a correspondent has sealed for a failure. Passing that on lets all ranks reach their next
 * hx_agree. */
bool hx_mailbox_heard_failure(const hx_mailbox *mailbox);

/* Seals, unless that is done, and drops letters until all correspondents have sealed. */
hx_status hx_mailbox_close(hx_mailbox *mailbox);

/* Between two members of a level's team, which both know the message's length; no other rank takes
 * part. Messages arrive in the order sent, and their memory is in use until hx_team_wait. A call
 * may first complete the earlier ones. HX_ERROR_ARGUMENT if the other end is no member. */
hx_status hx_team_send(hx_mapping *mapping, int level, hx_message message);
hx_status hx_team_receive(hx_mapping *mapping, int level, hx_message message);
hx_status hx_team_wait(hx_mapping *mapping, int level);

#ifdef __cplusplus
}
#endif
#endif
