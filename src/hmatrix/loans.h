/* Lending what owners keep of their cells to the ranks whose targets need it. */
#ifndef HIERAX_HMATRIX_LOANS_H
#define HIERAX_HMATRIX_LOANS_H

#include <hierax/mail.h>

#include "geometry/tree.h"

enum { LOAN_PARTS = 7 };

typedef struct {
    int cell;
    hx_part parts[LOAN_PARTS];
} loan;

/* Sets the parts of an own cell. */
typedef void lender(const void *data, loan *l);

typedef struct {
    int64_t count;
    loan *items; /* by cell */
    hx_inbox inbox;
} loan_list;

/* Collective. Borrows cells of one level, which may repeat in the list, and which it sorts. What it
 * needs goes in the arena. Return the loans whether or not this succeeds. */
hx_status loans_borrow(loan_list *loans, const cluster_tree *tree, int64_t count, int *cells,
                       lender *lend, const void *data, hx_arena *arena);
void loans_return(loan_list *loans);

const hx_part *loan_parts(const loan_list *loans, int cell);

/* For a whole set, not a slice of one. */
static inline hx_part loan_points(point_set set)
{
    return (hx_part){set.count * point_set_stride(set.payload_size), set.payloads};
}

static inline point_set loaned_points(hx_part part, size_t payload_size)
{
    return point_set_at(part.data, (int)(part.bytes / point_set_stride(payload_size)),
                        payload_size);
}

/* For a block with no gaps between its columns. */
static inline hx_part loan_block(block a)
{
    return (hx_part){block_bytes(a), a.data};
}

#endif
