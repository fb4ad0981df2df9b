/* Numbers that stand for a missing value, such as -999: those declared, and those that are not. */
#ifndef HIERAX_IO_TABLE_CODES_H
#define HIERAX_IO_TABLE_CODES_H

#include "io/table.h"

typedef struct {
    int count;
    const char *const *texts;
    double *values; /* NaN for a word */
    bool are_all;   /* every other number is data */
} declared_codes;

/* Free the codes even if this fails. */
hx_status codes_create(const table_request *request, declared_codes *codes);
void codes_free(declared_codes *codes);

/* Whether a field with this text and value is one of them. */
bool codes_declare_missing(const declared_codes *codes, const char *text, double value);

/* Refuses a table in which a customary code stands apart from its column. Where the signs are
 * weaker, it adds a note. */
hx_status codes_check(const declared_codes *codes, table *t);

#endif
