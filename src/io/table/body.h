/* What the first rows add to a header's layout. */
#ifndef HIERAX_IO_TABLE_BODY_H
#define HIERAX_IO_TABLE_BODY_H

#include "io/table/layout.h"

/* Amends the layout for rows of units, for R's row names, for a separator other than the header's,
 * and for a remark in the header after its first `before_hash` fields. May add a note. */
hx_status body_survey(const table_head *head, int before_hash, table_layout *layout, table *result);

#endif
