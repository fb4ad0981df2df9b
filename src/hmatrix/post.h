/* A rank's mail during a factorization. One that has failed, or has heard that another has, does no
 * more work but opens and closes each mailbox, until the ranks next agree on its status. */
#ifndef HIERAX_HMATRIX_POST_H
#define HIERAX_HMATRIX_POST_H

#include <hierax/mail.h>

/* Starts zeroed. */
typedef struct {
    hx_mailbox *mailbox;
    hx_status status; /* of this rank's own first failure */
    bool has_failed;
} post;

/* Notes the result of local work. */
static inline void post_note(post *p, hx_status status)
{
    p->status = p->status == HX_OK ? status : p->status;
    p->has_failed |= status != HX_OK;
}

static inline void post_open(post *p, hx_graph *graph, hx_mail_scope scope, hx_allocator allocate,
                             void *data)
{
    post_note(p, hx_mailbox_open(graph, scope, allocate, data, &p->mailbox));
}

static inline void post_send(post *p, hx_letter letter)
{
    if (!p->has_failed)
        post_note(p, hx_mail_send(p->mailbox, letter));
}

/* False if there is no letter. */
static inline bool post_receive(post *p, bool waits, hx_letter *letter)
{
    if (p->has_failed)
        return false;
    post_note(p, hx_mail_receive(p->mailbox, waits, letter));
    p->has_failed |= hx_mailbox_heard_failure(p->mailbox);
    return !p->has_failed && letter->rank >= 0;
}

static inline void post_seal(post *p)
{
    post_note(p, hx_mailbox_seal(p->mailbox, p->has_failed));
}

static inline void post_close(post *p)
{
    post_seal(p);
    post_note(p, hx_mailbox_close(p->mailbox));
}

#endif
