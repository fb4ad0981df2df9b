/* The header of GSLIB and Geo-EAS: a title, the number of columns, and a line for each name. */
#ifndef HIERAX_IO_TABLE_GSLIB_H
#define HIERAX_IO_TABLE_GSLIB_H

#include "io/table.h"
#include "io/table/records.h"

/* If the text starts so, hands over the names as one record, on the line of the last. A name is the
 * first word of its line, or all of the line where the request asks for that. */
hx_status gslib_find_header(const table_head *head, const table_request *request,
                            record_handler handle, void *data);

#endif
