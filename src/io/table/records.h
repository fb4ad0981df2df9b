/* Cutting text into records of fields, with libcsv. */
#ifndef HIERAX_IO_TABLE_RECORDS_H
#define HIERAX_IO_TABLE_RECORDS_H

#include <csv.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum { RECORD_MAX_BYTES = 16 << 20, RECORD_MAX_FIELDS = 100000 };

/* Fields have no spaces at their ends, and a record has at least one that is not empty. */
typedef struct {
    int64_t line;
    int count;
    char *text;        /* the fields, each ended by a NUL */
    const int *starts; /* of each field in the text */
    bool starts_quoted;
} record;

static inline const char *record_field(const record *r, int i)
{
    return i < r->count ? r->text + r->starts[i] : "";
}

/* Writes as much of the fields as fits, with `between` between them. */
void record_join(const record *r, const char *between, char *text, int size);

typedef hx_status (*record_handler)(void *data, const record *r);

typedef struct {
    struct csv_parser parser;
    record_handler handle;
    void *data;
    hx_status status;
    int64_t line, first_line; /* being read, and of the open record */
    int64_t bytes;            /* read of the open record */
    bool after_return;        /* the latest byte was a carriage return */
    bool has_content, starts_quoted;
    int count, *starts;
    int length, capacity;
    char *text;
} record_scanner;

/* With a space as the separator, any run of blanks is one. Close the scanner even if this fails. */
hx_status records_open(record_scanner *scanner, char separator, record_handler handle, void *data);
hx_status records_feed(record_scanner *scanner, const char *bytes, size_t count);
hx_status records_finish(record_scanner *scanner);
void records_close(record_scanner *scanner);

/* The start of a table's text, from which its layout is found. */
typedef struct {
    const char *bytes;
    size_t size;
    bool is_whole;
} table_head;

/* Hands over the head's records, and stops soon after the handler sets `*is_over`. */
hx_status records_scan(const table_head *head, char separator, record_handler handle, void *data,
                       const bool *is_over);

#endif
