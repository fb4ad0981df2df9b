/* Finding a table's separator, its header and the wanted columns, from the start of the file. */
#ifndef HIERAX_IO_TABLE_LAYOUT_H
#define HIERAX_IO_TABLE_LAYOUT_H

#include "io/table.h"
#include "io/table/records.h"

/* Commas come after the separators that allow decimal commas. */
#define LAYOUT_SEPARATORS "\t;, "

typedef struct {
    char separator;
    int64_t first_line;                   /* of the data */
    int width;                            /* of the header, or else of the first row */
    int count, places[TABLE_MAX_COLUMNS]; /* of the wanted columns */
    bool has_header;
    bool ends_in_number; /* so that text after the last column cannot have shifted out of it */
} table_layout;

/* Fills the result's names with new strings, which the caller frees even after a failure, and may
 * add notes to it. */
hx_status layout_find(const table_head *head, const table_request *request, table_layout *layout,
                      table *result);

static inline bool layout_wants(const table_layout *layout, int place)
{
    int j = 0;
    while (j < layout->count && layout->places[j] != place)
        j++;
    return j < layout->count;
}

#endif
