/* Reading columns of numbers from a table, as people and spreadsheets save it. */
#ifndef HIERAX_IO_TABLE_H
#define HIERAX_IO_TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

#define TABLE_MAX_BYTES ((int64_t)64 << 30)
enum { TABLE_MAX_ROWS = 200000000, TABLE_MAX_COLUMNS = 4096, TABLE_MAX_NOTES = 6 };

/* Among the spellings of a missing value, this one says that no other number is a code for one. */
#define TABLE_NO_CODES "none"

typedef struct {
    int count;
    const char *const *columns; /* each a name, in any letter case, or a number from 1 */
    bool allow_missing;         /* a missing value is NaN, and not an error */
    int missing_count;
    const char *const *missing; /* further spellings of a missing value: words or numbers */
    int may_be_dates;           /* so many of the first columns */
} table_request;

typedef struct {
    int64_t rows;
    int columns;
    double *values; /* row by row */
    int64_t *lines; /* where each row starts in the file */
    char **names;   /* as the header spells them; without one, "column3" */
    bool *is_date;  /* for each column: it holds dates, as days since 1970-01-01 */
    int note_count;
    char notes[TABLE_MAX_NOTES][HX_MESSAGE_SIZE]; /* what the user must hear of the reading */
} table;

/* Reads at least one row. A fault of the file is HX_ERROR_ARGUMENT, and the message gives its name,
 * the line and the cause. After a failure the table is empty. */
hx_status table_read(const char *path, const table_request *request, table *result);
hx_status table_read_stream(FILE *file, const table_request *request, table *result);

/* Whether the row has a value in each of the first `columns`. */
bool table_row_is_whole(const table *t, int64_t row, int columns);

/* Adds a note, if there is room. */
void table_note(table *t, const char *format, ...) __attribute__((format(printf, 2, 3)));

void table_free(table *t);

#endif
