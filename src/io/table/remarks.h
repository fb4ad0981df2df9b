/* What people write between the rows of a table, and after them. */
#ifndef HIERAX_IO_TABLE_REMARKS_H
#define HIERAX_IO_TABLE_REMARKS_H

#include "io/table/layout.h"

/* Whether a record among the data is a remark, and not a row that starts with a #. */
bool remarks_is_line(const table_layout *layout, const record *r);

/* Takes a remark off the end of a row. It fails if a quote in it has swallowed further lines. */
hx_status remarks_cut(const table_layout *layout, record *row);

/* The same before the table's width is known, when only a # that stands alone starts a remark. */
void remarks_cut_unsized(record *row);

#endif
